/* Where every reader puts its live cells. The first scan only measures them; the second also hands
 * them to the sink. Readers keep their coordinates from 0 to 2^62. */
#pragma once

#include "digest.h"

/* `bottom` and `right` are one past the last. */
typedef struct {
    int64_t top, left, bottom, right;
} PatternBounds;

enum { CELLS_BATCH = 4096 };

typedef struct {
    CellWord open;            /* still being filled; bit 0 is set unless it is empty */
    int state, highest_state; /* of the cells that come next, and so far */
    PatternBounds live;       /* around the live cells, if there are any */
    bool any;
    int64_t population;
    uint64_t sum; /* see digest.h */
    const DigestTables *tables;
    Error *error;

    PatternSink sink; /* NULL in the first scan */
    void *context;
    PatternBounds expected; /* from the first scan */
    int highest_expected;
    bool sink_failed;
    int batched;
    CellWord batch[CELLS_BATCH];
} Cells;

/* Bit 0 of the word is set. */
bool cells_add_word(Cells *cells, CellWord word);

bool cells_start_run(Cells *cells, int64_t row, int64_t column, int64_t length);

/* `length` live cells, 1 or more, from (row, column) to the right. */
static inline bool cells_add(Cells *cells, int64_t row, int64_t column, int64_t length)
{
    int64_t offset = column - cells->open.column;
    if (row != cells->open.row || offset < 0 || offset + length > 64 || !cells->open.bits)
        return cells_start_run(cells, row, column, length);
    cells->open.bits |= UINT64_MAX >> (64 - length) << offset;
    return true;
}

/* The cells that follow have this state, which is above 0. At first it is 1. */
bool cells_change_state(Cells *cells, int state);

static inline bool cells_use_state(Cells *cells, int state)
{
    return state == cells->state || cells_change_state(cells, state);
}

bool cells_finish(Cells *cells);

/* Reports that the second scan differs from the first. Always false. */
bool cells_changed(Error *error);
