/* What reading a pattern yields. */
#pragma once

#include "base/error.h"
#include "base/words.h"
#include "model/universe.h"

typedef struct {
    int64_t rows, columns;  /* the box, which holds every cell that is not dead */
    int64_t population;     /* the cells that are not dead; a cell that is given twice counts twice */
    int highest_state;      /* at least 1 */
    bool has_position;      /* whether the file says where its box lies */
    Cell position;          /* the box's top-left cell, counted from the middle of the universe */
    const char *rule;       /* as the file spells it, or NULL; owned by the pattern */
    const char *neighbours; /* the list of offsets that goes with the rule, or NULL; owned by the pattern */
    bool is_odd_generation; /* the file says that it was saved at an odd generation */
    uint64_t digest;        /* of the box, the position and the cells, however they are written */
} PatternInfo;

/* Receives cells of one state above 0, counted from the top-left cell of the box, in any order. Words may
 * overlap, and a cell may come twice. */
typedef bool (*PatternSink)(void *context, const CellWord *words, int64_t count, int state, Error *error);

static inline bool is_rle_header(const char *line)
{
    return lower_case(*line) == 'x' && *skip_spaces(line + 1) == '=';
}
