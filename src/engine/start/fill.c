/* Puts the soup, the pattern and the flips into a block. */
#include "engine/start.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "engine/trees.h"
#include "model/bitplanes.h"
#include "stoppable.h"

#include <stdlib.h>
#include <string.h>

void start_share_settings(Team *team, Settings *settings)
{
    team_broadcast(team, settings, sizeof *settings);
    if (!team_is_root(team)) {
        settings->start.pattern = NULL;
        settings->start.flips = settings->start.damage = NULL;
    }
}

/* Lays up to 64 cells over those of the block, from the cell `first` on. `bits` has one word for each
 * bitplane, and those words are `pitch` words apart. A dead cell leaves the block's cell as it is. */
static void lay_bitplanes(const Subdomain *own, Cell first, const uint64_t *bits, int bitplanes,
                          int64_t pitch)
{
    uint64_t touched = 0, cells[MAX_BITPLANES];
    for (int bitplane = 0; bitplane < bitplanes; bitplane++)
        touched |= bits[bitplane * pitch];
    if (!touched)
        return;
    if (own->plan->stencil.bitplanes == 1) {
        block_edit(own->block, (CellWord){first.row, first.column, touched}, CELLS_ADD);
        return;
    }
    Region region = {first.row, first.column, 1, 64 - __builtin_clzll(touched)};
    block_read(own->block, region, cells, 1);
    for (int bitplane = 0; bitplane < own->plan->stencil.bitplanes; bitplane++)
        cells[bitplane] = (cells[bitplane] & ~touched) | (bitplane < bitplanes ? bits[bitplane * pitch] : 0);
    block_write(own->block, region, cells, 1);
}

static void lay_state(const Subdomain *own, CellWord word, int state)
{
    uint64_t bits[MAX_BITPLANES];
    int bitplanes = 0;
    for (unsigned rest = state_to_bits((unsigned)state); rest; rest /= 2)
        bits[bitplanes++] = rest % 2 ? word.bits : 0;
    lay_bitplanes(own, (Cell){word.row, word.column}, bits, bitplanes, 1);
}

/* Adds what this block has of a region of the state, when the state's box lies at `placed`. */
static bool add_region(const Subdomain *own, const SavedState *state, Region region, Region placed,
                       Error *error)
{
    int bitplanes = rule_bitplanes(&state->universe.rule);
    Cell shift = {placed.row - own->region.row - state->box.row,
                  placed.column - own->region.column - state->box.column};
    region = region_moved(region_intersection(region, state->box), shift.row, shift.column);
    /* The band only serves as a buffer here. It takes rows of the state, which may have another number of
     * bitplanes than the block. */
    for (Band band = block_bands_in(own->block, region); band_next(&band);) {
        TRY(!work_is_cancelled() || setup_was_stopped(error));
        Region part = band.region;
        Region source = region_moved(part, -shift.row, -shift.column);
        TRY(state->reader.read(state->reader.context, source, band.words, band.pitch, error));
        for (int64_t row = 0; row < part.rows; row++)
            for (int64_t word = 0; word < band.pitch; word++)
                lay_bitplanes(own, (Cell){part.row + row, part.column + 64 * word},
                              band.words + row * bitplanes * band.pitch + word, bitplanes, band.pitch);
    }
    return true;
}

static bool add_state_at(const Subdomain *own, const SavedState *state, Region placed, Error *error)
{
    RegionReader reader = state->reader;
    Region region = state->box;
    if (!reader.next_occupied)
        return add_region(own, state, region, placed, error);
    for (int64_t cursor = 0; reader.next_occupied(reader.context, &cursor, &region);)
        TRY(add_region(own, state, region, placed, error));
    return true;
}

/* Whether the block keeps a quadtree that is still empty, so that a pattern's tree can become its own. */
static bool adopts_trees(const Subdomain *own, const StartSettings *start)
{
    return block_quadtree(own->block) && start->density == 0;
}

/* Adds this block's part of a saved state that is used as a pattern. What sticks out past the bottom or the
 * right comes in again at the top or the left. */
static bool add_state(const Subdomain *own, const StartSettings *start, const StartPattern *pattern,
                      Error *error)
{
    const SavedState *state = &pattern->state;
    if (!own->block)
        return true;
    if (state->tree && adopts_trees(own, start))
        return tree_copy(block_quadtree(own->block), state->tree, pattern->corner.row - state->box.row,
                         pattern->corner.column - state->box.column, error);
    TRY(tree_check_cells_fit(state->tree, own->plan->ranks, "this start", error));
    Extent universe = own->plan->cut.universe;
    for (int wraps = 0; wraps < 4; wraps++) {
        Region placed = {pattern->corner.row - wraps / 2 * universe.rows,
                         pattern->corner.column - wraps % 2 * universe.columns, pattern->size.rows,
                         pattern->size.columns};
        TRY(add_state_at(own, state, placed, error));
    }
    return true;
}

/* Rank 0 reads the cells of a pattern, and broadcasts them in batches. Each rank takes those in its block.
 * Rank 0 also says what is to follow each batch, since only it knows when a poll is due. */
enum { BATCH_WORDS = 1 << 14, FLIPPED = 0 };

typedef enum { THEN_MORE, THEN_POLL, THEN_END } Sequel;

typedef struct {
    const Subdomain *own;
    Cell corner;
    bool is_stopped; /* by a poll; no batch follows that */
    int64_t count;
    CellWord words[BATCH_WORDS];
    uint8_t states[BATCH_WORDS]; /* the cell's state that each word's cells get, or FLIPPED */
} Batch;

/* Puts into the block those cells of a pattern's word that belong there. Rows and columns wrap around the
 * universe. The word must begin less than one universe past the universe's edge. */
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
            lay_state(batch->own, part, state);
    }
}

/* Collective. Broadcasts rank 0's batch and its `sequel`, and puts the cells into the blocks. Returns whether
 * more batches follow. */
static bool share_batch(Batch *batch, Sequel sequel)
{
    Team *team = batch->own->team;
    heartbeat();
    struct {
        int64_t count, sequel;
    } head = {batch->count, sequel};
    team_broadcast(team, &head, sizeof head);
    batch->count = head.count;
    team_broadcast(team, batch->words, batch->count * (int64_t)sizeof(CellWord));
    team_broadcast(team, batch->states, batch->count);
    for (int64_t i = 0; i < batch->count; i++)
        take_own_cells(batch, batch->words[i], batch->states[i]);
    batch->count = 0;
    batch->is_stopped = head.sequel == THEN_POLL && setup_poll(team);
    return head.sequel != THEN_END && !batch->is_stopped;
}

static bool poll_after_batch(void *batch)
{
    return !share_batch(batch, THEN_POLL);
}

static bool add_to_batch(void *context, const CellWord *words, int64_t count, int state, Error *error)
{
    Batch *batch = context;
    TRY(!work_is_cancelled() || setup_was_stopped(error));
    for (int64_t i = 0; i < count; i++) {
        batch->states[batch->count] = (uint8_t)state;
        batch->words[batch->count++] = words[i];
        if (batch->count == BATCH_WORDS)
            share_batch(batch, THEN_MORE);
    }
    return true;
}

/* Rank 0 sends its last batch here. The other ranks receive all batches here. */
static void finish_batches(Batch *batch)
{
    while (!batch->is_stopped && share_batch(batch, THEN_END)) {
    }
}

/* On rank 0: reads a pattern's cells into batches, with a poll whenever one is due. */
static bool stream_text(Batch *batch, Pattern *text, Error *error)
{
    Cancellation cancellation;
    cancellation_begin(&cancellation, poll_after_batch, batch);
    bool ok = pattern_stream(text, add_to_batch, batch, error);
    cancellation_end();
    return ok;
}

/* On rank 0: adds a text pattern. An empty HashLife block takes a macrocell file's tree as it is. */
static bool add_text(Batch *batch, const StartSettings *start, Pattern *text, Error *error)
{
    if (!adopts_trees(batch->own, start) || !pattern_is_tree(text))
        return stream_text(batch, text, error);
    PackedTree tree;
    bool ok = pattern_pack(text, &tree, error);
    tree.row += batch->corner.row - PLANE_ORIGIN;
    tree.column += batch->corner.column - PLANE_ORIGIN;
    ok = ok && quadtree_unpack(block_quadtree(batch->own->block), &tree, error);
    packed_tree_free(&tree);
    return ok;
}

/* Collective. Only rank 0 has the text and the flips. If it fails, it still sends a last batch, so that the
 * others do not wait for ever. */
static bool add_text_and_flips(const Subdomain *own, const StartSettings *start, const StartPattern *pattern,
                               Error *error)
{
    Batch *batch = memory_allocate(1, sizeof *batch, error);
    bool ok = team_agree(own->team, batch != NULL, error);
    if (ok) {
        batch->own = own;
        batch->corner = pattern->corner;
        ok = !pattern->text || add_text(batch, start, pattern->text, error);
        finish_batches(batch);
        batch->corner = (Cell){own->plan->box.row, own->plan->box.column};
        for (int64_t i = 0; start->flips && !batch->is_stopped && i < start->flip_count; i++)
            add_to_batch(batch, &(CellWord){start->flips[i].row, start->flips[i].column, 1}, 1, FLIPPED,
                         error);
        finish_batches(batch);
        ok = batch->is_stopped ? setup_was_stopped(error) : ok;
    }
    free(batch);
    return team_agree(own->team, ok, error);
}

/* The back end draws a soup that has no symmetry and fills the block. Other soups are drawn here, band by
 * band. No cell of a soup is dying. */
static void add_soup(const Subdomain *own, const StartSettings *start)
{
    if (!start->symmetry && !own->plan->is_plane) {
        block_fill_soup(own->block, start->seed, start->density);
        return;
    }
    Region box = region_moved(own->plan->box, -own->region.row, -own->region.column);
    Soup soup = {start->seed, start->density, start->symmetry, {box.rows, box.columns}};
    for (Band band = block_bands_in(own->block, box); band_next(&band) && !work_is_cancelled();) {
        memset(band.words, 0, (size_t)(band.region.rows * band.stride) * sizeof *band.words);
        soup_region(&soup, region_moved(band.region, -box.row, -box.column), band.words, band.stride);
        band_write(&band, own->block);
    }
}

bool start_fill(Subdomain *own, const StartSettings *start, StartPattern *pattern, Error *error)
{
    bool has_block = subdomain_to_change(own) != NULL;
    if (pattern->kind != PATTERN_ABSENT)
        team_broadcast(own->team, &pattern->corner, sizeof pattern->corner);
    Stoppable filling;
    stoppable_begin(&filling, own->team);
    if (has_block && start->density > 0)
        add_soup(own, start);
    TRY(stoppable_end(&filling, pattern->kind != PATTERN_STATE || add_state(own, start, pattern, error),
                      error));
    return (pattern->kind != PATTERN_TEXT && start->flip_count == 0) ||
           add_text_and_flips(own, start, pattern, error);
}
