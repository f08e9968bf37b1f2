#include "start.h"
#include "overlay.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "model/planes.h"

#include <stdlib.h>

void start_share_settings(Team *team, Settings *settings)
{
    team_broadcast(team, settings, sizeof *settings);
    if (!team_is_root(team)) {
        settings->start.pattern = NULL;
        settings->start.flips = NULL;
    }
}

/* Adds what this block has of the state, when that lies at `placed`. */
static bool add_state_at(Overlay *overlay, const SavedState *state, Region placed, Error *error)
{
    const Subdomain *own = overlay->own;
    int planes = rule_planes(&state->universe.rule);
    Region part = region_intersection(placed, own->region);
    /* The band is only memory here: it takes rows of the state, which has planes and columns of its own. */
    Band band = block_bands(own->block);
    for (int64_t done = 0, rows; !region_is_empty(part) && done < part.rows; done += rows) {
        rows = min64(band.most_rows, part.rows - done);
        heartbeat();
        Region source = {part.row + done - placed.row, part.column - placed.column, rows, part.columns};
        TRY(state->reader.read(state->reader.context, source, band.words, band.pitch, error));
        for (int64_t row = 0; row < rows; row++)
            for (int64_t word = 0; word < words_for(part.columns); word++)
                overlay_put_planes(overlay,
                                   (Cell){part.row + done + row - own->region.row,
                                          part.column + 64 * word - own->region.column},
                                   band.words + row * planes * band.pitch + word, planes, band.pitch);
    }
    return true;
}

/* What sticks out past the bottom or the right comes in again at the top or the left. */
static bool add_state(const Subdomain *own, const StartPattern *pattern, Error *error)
{
    Extent universe = own->plan->cut.universe;
    Overlay overlay;
    bool ok = overlay_open(&overlay, own, error);
    for (int wraps = 0; ok && wraps < 4; wraps++) {
        Region placed = {pattern->corner.row - wraps / 2 * universe.rows,
                         pattern->corner.column - wraps % 2 * universe.columns, pattern->size.rows,
                         pattern->size.columns};
        ok = add_state_at(&overlay, &pattern->state, placed, error);
    }
    overlay_close(&overlay);
    return team_agree(own->team, ok, error);
}

/* Rank 0 reads the cells of a pattern, and broadcasts them in batches. Each rank takes those in its block.
 * The last batch is the first that is not full. */
enum { BATCH_WORDS = 1 << 14, FLIPPED = 0 };

typedef struct {
    const Subdomain *own;
    Overlay overlay;
    Cell corner;
    int64_t count;
    CellWord words[BATCH_WORDS];
    uint8_t states[BATCH_WORDS]; /* that their cells get, or FLIPPED */
} Batch;

/* Rows and columns wrap around the universe. A word begins less than one universe past its edge. */
static void take_own_cells(Batch *batch, CellWord word, int state)
{
    Extent universe = batch->own->plan->cut.universe;
    Region own = batch->own->region;
    int64_t row = batch->corner.row + word.row;
    row -= (row >= universe.rows ? universe.rows : 0) + own.row;
    int64_t column = batch->corner.column + word.column - own.column;
    for (; row >= 0 && row < own.rows && column > -64; column -= universe.columns) {
        uint64_t inside = word.bits & bit_range(-column, own.columns - column);
        if (!inside)
            continue;
        CellWord part = {row, max64(column, 0), inside >> max64(-column, 0)};
        if (state == FLIPPED)
            block_edit(batch->own->block, part, CELLS_FLIP);
        else
            overlay_put(&batch->overlay, part, state);
    }
}

/* Returns whether more batches follow. */
static bool share_batch(Batch *batch)
{
    Team *team = batch->own->team;
    heartbeat();
    team_broadcast(team, &batch->count, sizeof batch->count);
    team_broadcast(team, batch->words, batch->count * (int64_t)sizeof(CellWord));
    team_broadcast(team, batch->states, batch->count);
    for (int64_t i = 0; i < batch->count; i++)
        take_own_cells(batch, batch->words[i], batch->states[i]);
    bool is_full = batch->count == BATCH_WORDS;
    batch->count = 0;
    return is_full;
}

static bool add_to_batch(void *context, const CellWord *words, int64_t count, int state, Error *error)
{
    (void)error;
    Batch *batch = context;
    for (int64_t i = 0; i < count; i++) {
        batch->states[batch->count] = (uint8_t)state;
        batch->words[batch->count++] = words[i];
        if (batch->count == BATCH_WORDS)
            share_batch(batch);
    }
    return true;
}

static void finish_batches(Batch *batch)
{
    while (share_batch(batch)) {
    }
}

static bool add_text_and_flips(const Subdomain *own, const StartSettings *start, const StartPattern *pattern,
                               Error *error)
{
    Batch *batch = memory_allocate(1, sizeof *batch, error);
    bool ok = team_agree(own->team, batch && overlay_open(&batch->overlay, own, error), error);
    if (ok) {
        batch->own = own;
        batch->corner = pattern->corner;
        ok = !pattern->text || pattern_stream(pattern->text, add_to_batch, batch, error);
        finish_batches(batch);
        overlay_close(&batch->overlay);
        batch->corner = (Cell){0};
        for (int64_t i = 0; start->flips && i < start->flip_count; i++)
            add_to_batch(batch, &(CellWord){start->flips[i].row, start->flips[i].column, 1}, 1, FLIPPED,
                         error);
        finish_batches(batch);
    }
    if (batch)
        overlay_close(&batch->overlay);
    free(batch);
    return team_agree(own->team, ok, error);
}

bool start_fill(Subdomain *own, const StartSettings *start, StartPattern *pattern, Error *error)
{
    subdomain_to_change(own);
    team_broadcast(own->team, &pattern->corner, sizeof pattern->corner);
    if (start->density > 0 && own->block)
        block_sow(own->block, start->seed, start->density);
    if (pattern->kind == PATTERN_STATE && !add_state(own, pattern, error))
        return false;
    return (pattern->kind != PATTERN_TEXT && start->flip_count == 0) ||
           add_text_and_flips(own, start, pattern, error);
}
