/* Reading, writing and counting the cells of the tiled layout. */
#include "tiled.h"

#include "base/heartbeat.h"

#include <assert.h>

/* The ash of a soup has one live cell in 35. A tile with twice that many is likely to be awake. */
enum { CROWDED_ABOVE_ONE_IN = 16 };

void tiled_get(const Tiled *tiled, int phase, int bitplane, Region region, uint64_t *values)
{
    assert(rows_in_tile(region, region.row) == region.rows);
    Cell place = tile_with(region.row, region.column);
    const uint8_t *order = tiled->word_of_row + (region.row & (TILE_ROWS - 1));
    int64_t shift = region.column & (TILE_COLUMNS - 1), first_word = (int64_t)bitplane * TILE_ROWS;
    uint64_t mask = low_bits(region.columns);
    const uint64_t *words = tile_cells(tiled, phase, pool_find(&tiled->pool, place)) + first_word;
    for (int64_t row = 0; row < region.rows; row++)
        values[row] = words[order[row]] >> shift & mask;
    if (shift + region.columns <= TILE_COLUMNS)
        return;
    words =
        tile_cells(tiled, phase, pool_find(&tiled->pool, (Cell){place.row, place.column + 1})) + first_word;
    for (int64_t row = 0; row < region.rows; row++)
        values[row] |= words[order[row]] << (TILE_COLUMNS - shift) & mask;
}

/* Writes the bits (value << left >> right) into rows of one tile. If that changes a cell, it makes the tile
 * if need be, and wakes the tiles around the change. */
static void put_in_tile(Tiled *tiled, int phase, int bitplane, Cell place, Region region,
                        const uint64_t *values, int64_t left, int64_t right)
{
    int64_t top = region.row & (TILE_ROWS - 1), first_word = (int64_t)bitplane * TILE_ROWS;
    const uint8_t *order = tiled->word_of_row + top;
    TileId id = pool_find(&tiled->pool, place);
    uint64_t *words = tile_cells(tiled, phase, id) + first_word;
    uint64_t mask = low_bits(region.columns) << left >> right, differs = 0;
    for (int64_t row = 0; row < region.rows; row++)
        differs |= (words[order[row]] ^ values[row] << left >> right) & mask;
    if (!differs)
        return;
    if (!id)
        id = pool_make(tiled, place);
    if (!id)
        return;
    words = tile_cells(tiled, phase, id) + first_word;
    for (int64_t row = 0; row < region.rows; row++)
        words[order[row]] ^= (words[order[row]] ^ values[row] << left >> right) & mask;

    bool is_own = !region_is_empty(region_intersection(region, tiled->own));
    Tile *tile = &tiled->pool.arrays.tiles[id];
    if (is_own && !tile->is_written) {
        tile->is_written = true;
        tiled->pool.written.ids[tiled->pool.written.count++] = id;
    }
    if (tiled->plan->is_copy)
        return;
    tiled_wake_around(tiled, phase, id, (TileMask){low_bits(region.rows) << top, differs});
    /* The written cells do not follow from the other phase, so the step that overwrites them must not be
     * skipped. A lone block's ghosts are the exception, because it never steps them. */
    if (is_own || !tiled->is_lone)
        tiled_wake(tiled, !phase, region);
}

void tiled_put(Tiled *tiled, int phase, int bitplane, Region region, const uint64_t *values)
{
    Cell place = tile_with(region.row, region.column);
    int64_t shift = region.column & (TILE_COLUMNS - 1);
    put_in_tile(tiled, phase, bitplane, place, region, values, shift, 0);
    if (shift + region.columns > TILE_COLUMNS)
        put_in_tile(tiled, phase, bitplane, (Cell){place.row, place.column + 1}, region, values, 0,
                    TILE_COLUMNS - shift);
}

/* Returns the piece of a region that begins so many rows and words into it, and is small enough for tiled_get
 * and tiled_put. */
static Region piece_at(Region region, int64_t row, int64_t word)
{
    return (Region){region.row + row, region.column + 64 * word, rows_in_tile(region, region.row + row),
                    min64(64, region.columns - 64 * word)};
}

void tiled_write(void *cells, Region region, const uint64_t *plain, int64_t pitch)
{
    Tiled *tiled = cells;
    int bitplanes = tiled->plan->stencil->bitplanes;
    for (int64_t done = 0; done < region.rows; done += piece_at(region, done, 0).rows)
        for (int bitplane = 0; bitplane < bitplanes; bitplane++)
            for (int64_t word = 0; word < words_for(region.columns); word++) {
                uint64_t values[TILE_ROWS];
                Region piece = piece_at(region, done, word);
                for (int64_t row = 0; row < piece.rows; row++)
                    values[row] = plain[((done + row) * bitplanes + bitplane) * pitch + word];
                tiled_put(tiled, tiled->now, bitplane, piece, values);
            }
}

void tiled_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Tiled *tiled = cells;
    int bitplanes = tiled->plan->stencil->bitplanes;
    for (int64_t done = 0; done < region.rows; done += piece_at(region, done, 0).rows)
        for (int bitplane = 0; bitplane < bitplanes; bitplane++)
            for (int64_t word = 0; word < words_for(region.columns); word++) {
                uint64_t values[TILE_ROWS];
                Region piece = piece_at(region, done, word);
                tiled_get(tiled, tiled->now, bitplane, piece, values);
                for (int64_t row = 0; row < piece.rows; row++)
                    plain[((done + row) * bitplanes + bitplane) * pitch + word] = values[row];
            }
}

void tiled_edit(void *cells, CellWord word, CellEdit edit)
{
    Tiled *tiled = cells;
    int64_t skipped = __builtin_ctzll(word.bits);
    uint64_t bits = word.bits >> skipped, value;
    Region region = {word.row, word.column + skipped, 1, 64 - __builtin_clzll(bits)};
    for (int bitplane = 0; bitplane < tiled->plan->stencil->bitplanes; bitplane++) {
        tiled_get(tiled, tiled->now, bitplane, region, &value);
        value = bitplane ? value & ~bits : edit == CELLS_FLIP ? value ^ bits : value | bits;
        tiled_put(tiled, tiled->now, bitplane, region, &value);
    }
}

bool tiled_next_occupied(const void *cells, int64_t *cursor, Region *region)
{
    const Tiled *tiled = cells;
    while (++*cursor < tiled->pool.count) {
        const Tile *tile = &tiled->pool.arrays.tiles[*cursor];
        *region = region_intersection(tile_region((Cell){tile->row, tile->column}), tiled->own);
        TileCounts counts = tile->counts[tiled->now];
        if ((tile->is_written || counts.population || counts.dying) && !region_is_empty(*region))
            return true;
    }
    return false;
}

bool tiled_is_awake(const void *cells, int64_t cursor)
{
    const Tiled *tiled = cells;
    return !tiled->pool.arrays.is_asleep[tiled->now][cursor];
}

/* Counts the cells that have a bit in any of the bitplanes from `first` to `end`. The region must lie within
 * one tile. */
static uint16_t count_in_bitplanes(const Tiled *tiled, Region region, int first, int end)
{
    uint64_t any[TILE_ROWS] = {0}, values[TILE_ROWS];
    for (int bitplane = first; bitplane < end; bitplane++) {
        tiled_get(tiled, tiled->now, bitplane, region, values);
        for (int64_t row = 0; row < region.rows; row++)
            any[row] |= values[row];
    }
    return first < end ? (uint16_t)tiled->kernel->count_columns(any, region.rows, ~UINT64_C(0)) : 0;
}

int64_t tiled_note_written(Tiled *tiled)
{
    TileList *written = &tiled->pool.written;
    Counts *total = &tiled->totals[tiled->now];
    int64_t crowded = 0;
    for (int64_t i = 0; i < written->count; i++) {
        Tile *tile = &tiled->pool.arrays.tiles[written->ids[i]];
        Cell place = {tile->row, tile->column};
        Region part = region_intersection(tile_region(place), tiled->own);
        TileCounts *counts = &tile->counts[tiled->now], before = *counts;
        counts->population = count_in_bitplanes(tiled, part, 0, 1);
        counts->dying = count_in_bitplanes(tiled, part, 1, tiled->plan->stencil->bitplanes);
        total->population += counts->population - before.population;
        total->dying += counts->dying - before.dying;
        crowded += (int64_t)counts->population * CROWDED_ABOVE_ONE_IN > part.rows * part.columns;
        tile->is_written = false;
        if (!tiled->plan->is_copy)
            tiled_border_changed(tiled, tiled->now, place);
        heartbeat();
    }
    tiled->work += written->count;
    written->count = 0;
    return crowded;
}

/* Adds the cells of a tile that lie in `part` to the counts of the map. is_whole says that `part` has all of
 * the tile's own cells. */
static void count_tile(const Tiled *tiled, const MapPart *map_part, const Tile *tile, Region part,
                       bool is_whole)
{
    int shift = __builtin_ctzll((uint64_t)map_part->tile);
    Cell origin = map_part->origin, from = {origin.row + part.row, origin.column + part.column};
    Cell first = {from.row >> shift, from.column >> shift};
    Cell last = {(from.row + part.rows - 1) >> shift, (from.column + part.columns - 1) >> shift};
    if (is_whole && first.row == last.row && first.column == last.column) {
        map_part->counts[first.row * map_part->pitch + first.column] += tile->counts[tiled->now].population;
        return;
    }
    uint64_t values[TILE_ROWS];
    tiled_get(tiled, tiled->now, 0, part, values);
    for (int64_t row = first.row; row <= last.row; row++)
        for (int64_t column = first.column; column <= last.column; column++) {
            Region square = {(row << shift) - origin.row, (column << shift) - origin.column, map_part->tile,
                             map_part->tile};
            square = region_intersection(part, square);
            map_part->counts[row * map_part->pitch + column] +=
                tiled->kernel->count_columns(values + (square.row - part.row), square.rows,
                                             low_bits(square.columns) << (square.column - part.column));
        }
}

void tiled_count_part(const void *cells, const MapPart *map_part, Region wanted)
{
    const Tiled *tiled = cells;
    if (map_is_one_total(map_part, wanted, tiled->plan->size)) {
        map_part->counts[0] += tiled->totals[tiled->now].population;
        return;
    }
    for (TileId id = 1; id < tiled->pool.count; id++) {
        const Tile *tile = &tiled->pool.arrays.tiles[id];
        Region own = region_intersection(tile_region(tile_place(tiled, id)), tiled->own);
        Region part = region_intersection(own, wanted);
        if (tile->counts[tiled->now].population && !region_is_empty(part))
            count_tile(tiled, map_part, tile, part, region_holds(wanted, own));
    }
}
