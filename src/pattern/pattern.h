/* Reads the value of start.pattern, which is a built-in name, a file in any supported format, or a
 * pattern's own text. */
#pragma once

#include "base/log.h"
#include "base/words.h"
#include "model/packed_tree.h"
#include "pattern/info.h"

typedef struct Pattern Pattern;

/* Whether `value` is a pattern in itself, that is a built-in name, an apgcode or pattern text, and not a
 * path. */
bool pattern_is_inline(const char *value);

/* `value` cut to a length that suits a message. A path keeps its end. */
Excerpt pattern_label(const char *value);

/* Reads the pattern through once, so that every fault is found here. NULL on failure. */
Pattern *pattern_open(const char *value, const Log *log, Error *error);

const PatternInfo *pattern_info(const Pattern *pattern);

/* Tells the pattern how many states the run's rule has. That decides whether the items of a NumPy array are
 * states, or only alive or dead. Once they have been taken as states, the digest covers their values. */
bool pattern_fit_states(Pattern *pattern, int states, Error *error);

/* Returns whether a run that recorded `digest` started from this pattern, and makes the pattern give that
 * run's start again. Release 1.0.0 centred every file but RLE, so the pattern drops its position if that
 * makes the digest match. Likewise, an array's items count only as alive or dead if they did so in that
 * run. */
bool pattern_adopt_digest(Pattern *pattern, uint64_t digest);

/* Reads the pattern again, and hands its cells to the sink. The memory for this does not grow with the
 * number of cells. It fails if the file has changed since pattern_open. */
bool pattern_stream(Pattern *pattern, PatternSink sink, void *context, Error *error);

/* pattern_is_tree says whether the pattern is a quadtree already. If it is, and has two states,
 * pattern_pack returns it as a packed tree, with its box at row 0 and column 0. Call packed_tree_free
 * after a failure too. */
bool pattern_is_tree(const Pattern *pattern);
bool pattern_pack(const Pattern *pattern, PackedTree *packed, Error *error);

void pattern_close(Pattern *pattern);
