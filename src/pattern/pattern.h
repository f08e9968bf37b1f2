/* Patterns: a built-in name, a file in any supported format, or the text itself. */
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

/* Whether a run that recorded `digest` started from this pattern. Release 1.0.0 centred every file but RLE,
 * so if the digest is one of those, the pattern drops its position and again gives that run's start. Likewise
 * an array's items count only as alive or dead if they did so in that run. */
bool pattern_adopt_digest(Pattern *pattern, uint64_t digest);

/* Reads the pattern again, in memory that does not grow with the number of cells. */
bool pattern_stream(Pattern *pattern, PatternSink sink, void *context, Error *error);

/* Whether the pattern is a quadtree already. If so, and it has two states, the second call gives it as one,
 * with its box at row 0 and column 0. Pass that to packed_tree_free after a failure too. */
bool pattern_is_tree(const Pattern *pattern);
bool pattern_pack(const Pattern *pattern, PackedTree *packed, Error *error);

void pattern_close(Pattern *pattern);
