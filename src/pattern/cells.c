/* Runs of live cells are gathered into a word of up to 64 cells, so that the box, the digest and the sink
 * cost one step a word. A longer run is measured as a whole, and only cut into words for the sink. */
#include "cells.h"

#include "base/arithmetic.h"
#include "base/heartbeat.h"

bool cells_changed(Error *error)
{
    return refuse(error, "it changed while it was being read; start again once it is complete");
}

/* Adds a run of cells to the box and to the digest. `sum` is the run's digest at row 0 and column 0. In
 * the second scan, it fails if the run lies outside the box of the first. */
static bool measure(Cells *cells, int64_t row, int64_t column, int64_t length, uint64_t sum)
{
    PatternBounds run = {row, column, row + 1, column + length}, live = cells->any ? cells->live : run;
    cells->any = true;
    cells->live = (PatternBounds){min64(live.top, run.top), min64(live.left, run.left),
                                  max64(live.bottom, run.bottom), max64(live.right, run.right)};
    cells->sum =
        digest_add(cells->sum, digest_moved(cells->tables, sum, digest_row((uint64_t)row, cells->state),
                                            (uint64_t)column));
    const PatternBounds *box = &cells->expected;
    return !cells->sink ||
           (row >= box->top && row < box->bottom && column >= box->left && run.right <= box->right) ||
           cells_changed(cells->error);
}

static bool send_batch(Cells *cells)
{
    int count = cells->batched;
    heartbeat(); /* A long run or a macrocell node gives many cells without reading anything. */
    cells->batched = 0;
    cells->sink_failed =
        count > 0 && !cells->sink(cells->context, cells->batch, count, cells->state, cells->error);
    return !cells->sink_failed;
}

static bool queue(Cells *cells, int64_t row, int64_t column, uint64_t bits)
{
    cells->batch[cells->batched++] =
        (CellWord){row - cells->expected.top, column - cells->expected.left, bits};
    return cells->batched < CELLS_BATCH || send_batch(cells);
}

bool cells_add_word(Cells *cells, CellWord word)
{
    cells->population += __builtin_popcountll(word.bits);
    return measure(cells, word.row, word.column, 64 - __builtin_clzll(word.bits),
                   digest_of_bits(cells->tables, word.bits)) &&
           (!cells->sink || queue(cells, word.row, word.column, word.bits));
}

static bool close_word(Cells *cells)
{
    CellWord word = cells->open;
    cells->open.bits = 0;
    return !word.bits || cells_add_word(cells, word);
}

bool cells_start_run(Cells *cells, int64_t row, int64_t column, int64_t length)
{
    TRY(close_word(cells));
    if (length <= 64) {
        cells->open = (CellWord){row, column, UINT64_MAX >> (64 - length)};
        return true;
    }
    cells->population = saturating_add(cells->population, length);
    TRY(measure(cells, row, column, length, digest_of_run(cells->tables, length)));
    for (int64_t done = 0; cells->sink && done < length; done += 64)
        TRY(queue(cells, row, column + done, UINT64_MAX >> (64 - min64(length - done, 64))));
    return true;
}

bool cells_finish(Cells *cells)
{
    return close_word(cells) && send_batch(cells);
}

bool cells_change_state(Cells *cells, int state)
{
    TRY(cells_finish(cells));
    cells->state = state;
    cells->highest_state = (int)max64(cells->highest_state, state);
    return !cells->sink || state <= cells->highest_expected || cells_changed(cells->error);
}
