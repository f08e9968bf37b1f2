/* Every reader puts its cells into a Cells. A pattern's text is scanned twice. The first scan only
 * measures the cells. The second scan also hands them to a sink, which is the caller's function that
 * stores them. Readers keep their coordinates from 0 to 2^62. */
#pragma once

#include "digest.h"

/* `bottom` and `right` are one past the last. */
typedef struct {
    int64_t top, left, bottom, right;
} PatternBounds;

enum { CELLS_BATCH = 4096 };

typedef struct {
    CellWord open;            /* the word that is being filled; its bit 0 is set unless it is empty */
    int state, highest_state; /* the state of the cells that come next, and the highest so far */
    PatternBounds live;       /* around the live cells, if there are any */
    bool any;
    int64_t population;
    uint64_t sum; /* see digest.h */
    const DigestTables *tables;
    Error *error;

    PatternSink sink; /* NULL in the first scan */
    void *context;
    PatternBounds expected; /* the box that the first scan found */
    int highest_expected;
    bool sink_failed;
    int batched;
    CellWord batch[CELLS_BATCH];
} Cells;

/* Adds up to 64 cells of one row. Bit 0 of the word must be set. */
bool cells_add_word(Cells *cells, CellWord word);

/* The slow path of cells_add, for a run that does not fit in the open word. */
bool cells_start_run(Cells *cells, int64_t row, int64_t column, int64_t length);

/* Adds `length` cells, 1 or more, from (row, column) to the right. */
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

/* Measures the open word, and hands all waiting cells to the sink. Call it after the last cell. */
bool cells_finish(Cells *cells);

/* Reports that the second scan differs from the first. Always false. */
bool cells_changed(Error *error);
