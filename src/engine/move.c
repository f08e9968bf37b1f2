/* New blocks are made and filled beside the old ones, so a move can be given up until its very end.
 *
 * Only occupied cells travel, as parcels. One rank may have cells for all others, so parcels don't go
 * straight to their owners. In round k, a rank passes on to the one 2^k places ahead all parcels whose
 * remaining distance has bit k set. That takes log2(ranks) messages, wherever the cells are. */
#include "move.h"

#include "base/bits.h"
#include "base/memory.h"
#include "trees.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* The header of some travelling cells, which follow it in memory as plain rows without gaps. `rank` is their
 * new owner, and `bytes` includes the header. The region is in the coordinates of the owner's new block. */
typedef struct {
    int64_t rank, bytes;
    Region region;
} Parcel;

typedef struct {
    char *data;
    int64_t bytes, room;
} Parcels;

/* Makes room for `bytes` more bytes after the last parcel, and returns their address. Returns NULL if there
 * is no memory. */
static Parcel *make_room(Parcels *parcels, int64_t bytes)
{
    bool has_room = RESERVE(&(Error){0}, parcels->data, parcels->room, max64(1, parcels->bytes + bytes));
    return has_room ? (Parcel *)(parcels->data + parcels->bytes) : NULL;
}

/* One block's cells on their way to another. `own` still has the old region, and its plan the new cuts. */
typedef struct {
    const Subdomain *own;
    const Block *source;
    Block *target;
    Parcels held, leaving;
} Move;

/* Writes a parcel into the new block. Returns false if a sparse block's old and new tiles no longer fit in
 * memory together, which only shows as the new block is filled. */
static bool deliver(const Move *move, const Parcel *parcel)
{
    const Plan *plan = move->own->plan;
    block_write(move->target, parcel->region, (const uint64_t *)(parcel + 1),
                words_for(parcel->region.columns));
    return !plan->is_sparse ||
           block_tile_bytes(move->source) + block_tile_bytes(move->target) + move->held.bytes <=
               plan->most_bytes / 8 * 7;
}

/* Makes a parcel of the part of a band that belongs in `rank`'s new block. The band lies at `placed` in the
 * universe. A parcel for this rank is delivered at once. */
static bool pack(Move *move, const Band *band, Region placed, int64_t rank)
{
    const Subdomain *own = move->own;
    Region block = decomposition_block(&own->plan->cut, rank), part = region_intersection(placed, block);
    int64_t pitch = words_for(part.columns), bitplanes = own->plan->stencil.bitplanes,
            lines = part.rows * bitplanes;
    int64_t bytes = (int64_t)sizeof(Parcel) + 8 * lines * pitch;
    Parcel *parcel = make_room(&move->held, bytes);
    TRY(parcel);
    *parcel = (Parcel){rank, bytes, region_moved(part, -block.row, -block.column)};
    uint64_t *words = (uint64_t *)(parcel + 1);
    const uint64_t *source = band->words + (part.row - placed.row) * band->stride;
    for (int64_t line = 0; line < lines; line++) {
        memset(words + line * pitch, 0, (size_t)pitch * sizeof *words);
        if (line % bitplanes < band->bitplanes)
            bits_copy(words + line * pitch, 0,
                      source + line / bitplanes * band->stride + line % bitplanes * band->pitch,
                      part.column - placed.column, part.columns);
    }
    if (rank == own->team->rank)
        return deliver(move, parcel);
    move->held.bytes += bytes;
    return true;
}

/* Reads the next band that has to travel, which is normally the next occupied one. A GPU writes a small
 * region as slowly as whole rows, so if any rank has a GPU, all rows travel whole. */
static bool next_to_pack(Band *band, const Block *source, const Plan *plan)
{
    if (!plan->devices)
        return band_next_occupied(band, source);
    TRY(band_next(band));
    band_read(band, source);
    return true;
}

static bool pack_block(Move *move)
{
    const Subdomain *own = move->own;
    const Decomposition *cut = &own->plan->cut;
    int64_t across = cut->grid.columns;
    for (Band band = block_bands(move->source); next_to_pack(&band, move->source, own->plan);) {
        Region placed = region_moved(band.region, own->region.row, own->region.column);
        int64_t first = decomposition_owner(cut, placed.row, placed.column);
        int64_t last =
            decomposition_owner(cut, placed.row + placed.rows - 1, placed.column + placed.columns - 1);
        for (int64_t row = first / across; row <= last / across; row++)
            for (int64_t column = first % across; column <= last % across; column++)
                TRY(pack(move, &band, placed, row * across + column));
    }
    return true;
}

/* Delivers the parcels that have arrived, takes out those that leave in this round, and closes the gaps. */
static bool sort_out(Move *move, int64_t step)
{
    const Team *team = move->own->team;
    Parcels *held = &move->held, *leaving = &move->leaving;
    int64_t end = held->bytes;
    held->bytes = leaving->bytes = 0;
    for (int64_t at = 0, bytes; at < end; at += bytes) {
        const Parcel *parcel = (const Parcel *)(held->data + at);
        bytes = parcel->bytes;
        int64_t distance = wrap64(parcel->rank - team->rank, team->size);
        if (!distance) {
            TRY(deliver(move, parcel));
            continue;
        }
        Parcels *pile = distance & step ? leaving : held;
        Parcel *place = make_room(pile, bytes);
        TRY(place);
        memmove(place, parcel, (size_t)bytes);
        pile->bytes += bytes;
    }
    return true;
}

/* Collective. Sends the source's cells to the targets of their new owners. Returns false on all ranks if any
 * rank ran out of memory. */
static bool move_cells(const Subdomain *own, const Block *source, Block *target)
{
    Team *team = own->team;
    Move move = {.own = own, .source = source, .target = target};
    bool ok = pack_block(&move);
    for (int64_t step = 1; step < team->size; step *= 2) {
        int64_t to = (team->rank + step) % team->size, from = wrap64(team->rank - step, team->size),
                bytes = 0;
        ok = ok && sort_out(&move, step);
        team_trade(team, &move.leaving.bytes, sizeof bytes, to, &bytes, sizeof bytes, from);
        Parcel *arriving = make_room(&move.held, bytes);
        ok = !team_any(team, !ok || !arriving);
        if (!ok)
            break;
        team_trade(team, move.leaving.data, move.leaving.bytes, to, arriving, bytes, from);
        move.held.bytes += bytes;
    }
    ok = ok && team_is_sound(team, &(Error){0}) && sort_out(&move, 0);
    free(move.held.data);
    free(move.leaving.data);
    return !team_any(team, !ok);
}

bool subdomain_assign(Subdomain *target, Subdomain *source, Error *error)
{
    subdomain_to_read(source);
    if (source->plan->leaps && target->plan->leaps) {
        Quadtree *tree = block_quadtree(subdomain_to_change(target));
        return team_root_does(target->team, tree_copy(tree, block_quadtree(source->block), 0, 0, error),
                              error);
    }
    Subdomain leaving = *source;
    leaving.plan = target->plan;
    TRY(move_cells(&leaving, source->block, subdomain_to_change(target)) ||
        fail(error, "out of memory for a copy of the cells"));
    return subdomain_is_sound(source, error) && subdomain_is_sound(target, error);
}

/* A subdomain's blocks under the new cuts. */
typedef struct {
    Subdomain own;
    Block *copies[SUBDOMAIN_COPIES];
} Successor;

/* Collective. Makes the blocks of a subdomain and its copies under the new cuts, and moves the cells in. */
static bool fill_successor(Successor *next, const Subdomain *own)
{
    Error ignored;
    TRY(subdomain_create(&next->own, own->team, own->plan, &ignored));
    TRY(move_cells(own, own->block, next->own.block));
    for (int i = 0; i < SUBDOMAIN_COPIES; i++) {
        const Copy *copy = own->copies[i];
        if (!copy)
            continue;
        next->copies[i] = own->block ? block_create_copy(next->own.block, &ignored) : NULL;
        TRY(team_agree(own->team, next->copies[i] || !own->block, &ignored));
        TRY(copy->generation == NO_GENERATION || move_cells(own, copy->block, next->copies[i]));
    }
    return true;
}

/* Gives the subdomain its successor's blocks. The old blocks are left in the successor, to be freed. */
static void take_over(Subdomain *own, Successor *next)
{
    subdomain_to_change(own);
    Subdomain old = *own;
    own->region = next->own.region;
    own->block = next->own.block;
    own->halo = next->own.halo;
    own->estimated_pace = next->own.estimated_pace;
    next->own = old;
    for (int i = 0; i < SUBDOMAIN_COPIES; i++)
        if (own->copies[i]) {
            Block *block = own->copies[i]->block;
            own->copies[i]->block = next->copies[i];
            next->copies[i] = block;
        }
    subdomain_to_read(own);
}

bool move_cuts(Plan *plan, const Decomposition *cut, Subdomain *const *subdomains, int count)
{
    Successor successors[2] = {0};
    assert(count <= COUNT_OF(successors));
    Plan old = *plan;
    plan->cut = *cut;
    /* Nobody knows yet how full a new block will be. Tiles cost nothing where it is empty, and a crowded
     * block leaves them at once. */
    plan->starts_mostly_empty |= plan->skips && !plan->stencil.shape.range;
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = fill_successor(&successors[i], subdomains[i]);
    if (!ok)
        *plan = old;
    for (int i = 0; i < count; i++) {
        if (ok)
            take_over(subdomains[i], &successors[i]);
        subdomain_free(&successors[i].own);
        for (int copy = 0; copy < SUBDOMAIN_COPIES; copy++)
            block_free(successors[i].copies[copy]);
    }
    return ok;
}
