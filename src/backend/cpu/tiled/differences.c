/* Counts the cells in which two tiled blocks differ, without turning them into plain rows. */
#include "tiled.h"

#include <string.h>

static bool has_own_cells(const Tiled *tiled, TileId id)
{
    TileCounts counts = tiled->pool.arrays.tiles[id].counts[tiled->now];
    return counts.population || counts.dying;
}

/* Returns the tile at a place. Two blocks that have had the same history number their tiles alike, so `guess`
 * is tried before the hash table. */
static TileId tile_like(const Tiled *tiled, TileId guess, Cell place)
{
    bool is_right = guess < tiled->pool.count && tile_place(tiled, guess).row == place.row &&
                    tile_place(tiled, guess).column == place.column;
    return is_right ? guess : pool_find(&tiled->pool, place);
}

static int64_t tile_differences(const Tiled *a, TileId in_a, const Tiled *b, TileId in_b,
                                const uint64_t *all_rows)
{
    TileMask own = tile_mask(tile_place(a, in_a), a->own);
    uint64_t own_rows[TILE_ROWS];
    bool has_all_rows = own.rows == low_bits(TILE_ROWS);
    for (int64_t row = 0; !has_all_rows && row < TILE_ROWS; row++)
        own_rows[a->word_of_row[row]] = -(own.rows >> row & 1);
    Comparison tile = {.first = tile_cells(a, a->now, in_a),
                       .second = tile_cells(b, b->now, in_b),
                       .mask = has_all_rows ? all_rows : own_rows,
                       .lanes = own.columns,
                       .words = TILE_ROWS,
                       .bitplanes = a->plan->stencil->bitplanes,
                       .bitplane_pitch = TILE_ROWS};
    return cpu_kernel(a->plan)->count_differences(&tile);
}

/* This starts as if all of the second block's cells differed, and corrects that for each tile that has cells
 * in the first block. */
int64_t tiled_differences(const void *cells, const void *other)
{
    const Tiled *a = cells, *b = other;
    if (memcmp(a->word_of_row, b->word_of_row, sizeof a->word_of_row) != 0)
        return -1;
    uint64_t all_rows[TILE_ROWS];
    memset(all_rows, 0xFF, sizeof all_rows);
    int64_t count = b->totals[b->now].population + b->totals[b->now].dying;
    for (TileId in_a = 1; in_a < a->pool.count; in_a++) {
        if (!has_own_cells(a, in_a))
            continue;
        TileId in_b = tile_like(b, in_a, tile_place(a, in_a));
        TileCounts compared = b->pool.arrays.tiles[in_b].counts[b->now];
        count += tile_differences(a, in_a, b, in_b, all_rows) - compared.population - compared.dying;
    }
    return count;
}
