/* Finds the pattern files of a project that has been renamed or moved. */
#pragma once

#include "layer.h"
#include "list.h"

/* If `layer` was read from a used.ini or a study.h5, and the folder of its pattern or of its listed patterns
 * is gone, gives it the files' new paths, with a warning. A file that is not found keeps its path, and is
 * reported when it is opened. */
bool layer_follow_move(Layer *layer, const char *path, Error *error);

/* Makes a copy of `earlier` in which each file has the path in `present` whose end is most like its own. The
 * caller has to compare their contents. */
bool list_follow_move(const List *earlier, const List *present, List *moved, Error *error);
