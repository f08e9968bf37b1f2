/* Patterns: a built-in name, a file in any supported format, or the text itself. */
#pragma once

#include "base/log.h"
#include "base/words.h"
#include "model/universe.h"

typedef struct Pattern Pattern;

typedef struct {
    int64_t rows, columns;  /* the box, which holds every cell that is not dead */
    int highest_state;      /* at least 1 */
    bool has_position;      /* the file places its box: */
    Cell position;          /* the top-left cell, counted from the middle of the universe */
    const char *rule;       /* as the file spells it, or NULL; owned by the pattern */
    const char *neighbours; /* likewise, the list of offsets that goes with the rule */
    bool is_odd_generation; /* the file says that it was saved at one */
    uint64_t digest;        /* of the box, the position and the cells, however they are written */
} PatternInfo;

/* Whether `value` is a pattern in itself, that is a built-in name or pattern text, and not a path. */
bool pattern_is_inline(const char *value);

static inline bool is_rle_header(const char *line)
{
    return lower_case(*line) == 'x' && *skip_spaces(line + 1) == '=';
}

/* The built-in names, from index 0; NULL past the last. */
const char *pattern_builtin_name(int index);

/* `value` cut to a length that suits a message. A path keeps its end. */
Excerpt pattern_label(const char *value);

/* Reads the pattern through once, so that every fault is found here. NULL on failure. */
Pattern *pattern_open(const char *value, const Log *log, Error *error);

const PatternInfo *pattern_info(const Pattern *pattern);

/* Tells the pattern how many states the run's rule has. That decides whether the items of a NumPy array are
 * states, or only alive or dead. The digest stays, as it must not depend on the rule. */
bool pattern_fit_states(Pattern *pattern, int states, Error *error);

/* Whether a run that recorded `digest` started from this pattern. Release 1.0.0 centred every file but RLE,
 * so if the digest is one of those, the pattern drops its position and again gives that run's start. */
bool pattern_adopt_digest(Pattern *pattern, uint64_t digest);

/* Receives cells of one state above 0, counted from the top-left cell of the box, in any order. Words may
 * overlap, and a cell may come twice. */
typedef bool (*PatternSink)(void *context, const CellWord *words, int64_t count, int state, Error *error);

/* Reads the pattern again, in memory that does not grow with the number of cells. */
bool pattern_stream(Pattern *pattern, PatternSink sink, void *context, Error *error);

void pattern_close(Pattern *pattern);
