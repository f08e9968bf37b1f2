/* Puts the soup, the pattern and the flips into a block. */
#include "engine/start.h"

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

/* Lays cells of any state over those of a block. A block edits only live cells in place. So under a rule with
 * dying cells, a band is read, changed, and written back when cells come for another. */
typedef struct {
    const Subdomain *own;
    Band band; /* without memory if the rule has two states */
} Overlay;

static bool overlay_open(Overlay *overlay, const Subdomain *own, Error *error)
{
    *overlay = (Overlay){.own = own};
    Band like = block_bands(own->block);
    Extent size = {own->region.rows, own->region.columns};
    return like.planes <= 1 || band_create(&overlay->band, size, like.planes, like.most_rows, error);
}

/* Only now has the block all the cells. */
static void overlay_close(Overlay *overlay)
{
    band_write(&overlay->band, overlay->own->block);
    band_free(&overlay->band);
}

static uint64_t *fetch_row(Overlay *overlay, int64_t row)
{
    Band *band = &overlay->band;
    if (row < band->region.row || row >= band->region.row + band->region.rows) {
        band_write(band, overlay->own->block);
        band_seek(band, row - row % band->most_rows);
        band_next(band);
        band_read(band, overlay->own->block);
    }
    return band->words + (row - band->region.row) * band->stride;
}

/* Up to 64 cells from `first` on, as a word for each plane, `pitch` words apart. Dead ones change nothing. */
static void overlay_put_planes(Overlay *overlay, Cell first, const uint64_t *bits, int planes, int64_t pitch)
{
    const Subdomain *own = overlay->own;
    uint64_t touched = 0;
    for (int plane = 0; plane < planes; plane++)
        touched |= bits[plane * pitch];
    if (!touched)
        return;
    if (!overlay->band.words) {
        block_edit(own->block, (CellWord){first.row, first.column, touched}, CELLS_ADD);
        return;
    }
    uint64_t *plain = fetch_row(overlay, first.row);
    int64_t count = min64(64, own->region.columns - first.column);
    for (int plane = 0; plane < overlay->band.planes; plane++, plain += overlay->band.pitch)
        bits_put(plain, first.column, count,
                 (bits_get(plain, first.column, count) & ~touched) |
                     (plane < planes ? bits[plane * pitch] : 0));
}

static void overlay_put(Overlay *overlay, CellWord word, int state)
{
    uint64_t bits[MAX_PLANES];
    int planes = 0;
    for (unsigned rest = state_to_bits((unsigned)state); rest; rest /= 2)
        bits[planes++] = rest % 2 ? word.bits : 0;
    overlay_put_planes(overlay, (Cell){word.row, word.column}, bits, planes, 1);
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
static bool add_state(Overlay *overlay, const StartPattern *pattern, Error *error)
{
    Extent universe = overlay->own->plan->cut.universe;
    for (int wraps = 0; wraps < 4; wraps++) {
        Region placed = {pattern->corner.row - wraps / 2 * universe.rows,
                         pattern->corner.column - wraps % 2 * universe.columns, pattern->size.rows,
                         pattern->size.columns};
        TRY(add_state_at(overlay, &pattern->state, placed, error));
    }
    return true;
}

/* Rank 0 reads the cells of a pattern, and broadcasts them in batches. Each rank takes those in its block.
 * The last batch is the first that is not full. */
enum { BATCH_WORDS = 1 << 14, FLIPPED = 0 };

typedef struct {
    Overlay *overlay;
    Cell corner;
    int64_t count;
    CellWord words[BATCH_WORDS];
    uint8_t states[BATCH_WORDS]; /* that their cells get, or FLIPPED */
} Batch;

/* Rows and columns wrap around the universe. A word begins less than one universe past its edge. */
static void take_own_cells(Batch *batch, CellWord word, int state)
{
    Extent universe = batch->overlay->own->plan->cut.universe;
    Region own = batch->overlay->own->region;
    int64_t row = batch->corner.row + word.row;
    row -= (row >= universe.rows ? universe.rows : 0) + own.row;
    int64_t column = batch->corner.column + word.column - own.column;
    for (; row >= 0 && row < own.rows && column > -64; column -= universe.columns) {
        uint64_t inside = word.bits & bit_range(-column, own.columns - column);
        if (!inside)
            continue;
        CellWord part = {row, max64(column, 0), inside >> max64(-column, 0)};
        if (state == FLIPPED)
            block_edit(batch->overlay->own->block, part, CELLS_FLIP);
        else
            overlay_put(batch->overlay, part, state);
    }
}

/* Returns whether more batches follow. */
static bool share_batch(Batch *batch)
{
    Team *team = batch->overlay->own->team;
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

/* Only rank 0 has the text and the flips. Where it fails, the others still get a last batch. */
static bool add_text_and_flips(Overlay *overlay, const StartSettings *start, const StartPattern *pattern,
                               Error *error)
{
    Batch *batch = memory_allocate(1, sizeof *batch, error);
    bool ok = team_agree(overlay->own->team, batch != NULL, error);
    if (ok) {
        batch->overlay = overlay;
        batch->corner = pattern->corner;
        ok = !pattern->text || pattern_stream(pattern->text, add_to_batch, batch, error);
        finish_batches(batch);
        overlay_close(overlay);
        batch->corner = (Cell){0};
        for (int64_t i = 0; start->flips && i < start->flip_count; i++)
            add_to_batch(batch, &(CellWord){start->flips[i].row, start->flips[i].column, 1}, 1, FLIPPED,
                         error);
        finish_batches(batch);
    }
    free(batch);
    return team_agree(overlay->own->team, ok, error);
}

bool start_fill(Subdomain *own, const StartSettings *start, StartPattern *pattern, Error *error)
{
    if (subdomain_to_change(own) && start->density > 0)
        block_fill_soup(own->block, start->seed, start->density);
    if (pattern->kind == PATTERN_ABSENT && start->flip_count == 0)
        return true;
    team_broadcast(own->team, &pattern->corner, sizeof pattern->corner);
    Overlay overlay;
    bool ok = overlay_open(&overlay, own, error) &&
              (pattern->kind != PATTERN_STATE || add_state(&overlay, pattern, error));
    ok = team_agree(own->team, ok, error) && add_text_and_flips(&overlay, start, pattern, error);
    overlay_close(&overlay);
    return ok;
}
