/* Reading, writing and counting the cells of the tiled layout. */
#include "tiled.h"

#include <assert.h>

/* The ash of a soup has one live cell in 35. A tile with twice that many is likely to be awake. */
enum { CROWDED_ABOVE_ONE_IN = 16 };

/* The first word of the tile that has this cell. */
static uint64_t *tile_words(const Tiled *tiled, int phase, Cell cell)
{
    const Tiling *tiling = &tiled->tiling;
    return tiled->phases[phase].cells +
           (uint64_t)(cell.column + tiling->margin.columns) / TILE_COLUMNS * tiling->stride +
           ((cell.row + tiling->margin.rows) & -TILE_ROWS);
}

void tiled_get(const Tiled *tiled, int phase, Region region, uint64_t *values)
{
    assert(rows_in_tile(region, region.row) == region.rows);
    const uint64_t *words = tile_words(tiled, phase, (Cell){region.row, region.column});
    const uint8_t *order = tiled->tiling.word_of_row + (region.row & (TILE_ROWS - 1));
    int64_t shift = region.column & (TILE_COLUMNS - 1), stride = tiled->tiling.stride;
    uint64_t mask = low_bits(region.columns);
    for (int64_t row = 0; row < region.rows; row++)
        values[row] = words[order[row]] >> shift & mask;
    if (shift + region.columns > TILE_COLUMNS)
        for (int64_t row = 0; row < region.rows; row++)
            values[row] |= words[stride + order[row]] << (TILE_COLUMNS - shift) & mask;
}

/* Writes (value << left >> right) into rows of one tile. */
static void put_in_tile(Tiled *tiled, int phase, int64_t tile_column, Region region, const uint64_t *values,
                        int64_t left, int64_t right)
{
    int64_t first_row = region.row + tiled->tiling.margin.rows, top = first_row % TILE_ROWS;
    uint64_t *words = tiled->phases[phase].cells + tile_column * tiled->tiling.stride + first_row - top;
    const uint8_t *order = tiled->tiling.word_of_row + top;
    uint64_t mask = low_bits(region.columns) << left >> right, differs = 0;
    for (int64_t row = 0; row < region.rows; row++)
        differs |= (words[order[row]] ^ values[row] << left >> right) & mask;
    if (!differs)
        return; /* and untouched memory stays unmapped */
    for (int64_t row = 0; row < region.rows; row++)
        words[order[row]] ^= (words[order[row]] ^ values[row] << left >> right) & mask;

    const TileSet *awake = &tiled->phases[phase].awake;
    Extent size = tiled->plan->size, reach = tiled->plan->stencil->reach;
    Cell tile = {first_row / TILE_ROWS, tile_column};
    uint64_t three =
        (uint64_t)(top < reach.rows) | 2U | (uint64_t)(top + region.rows + reach.rows > TILE_ROWS) << 2;
    tile_set_add_three(awake, tile, three);
    if (differs & low_bits(reach.columns))
        tile_set_add_three(awake, (Cell){tile.row, tile.column - 1}, three);
    if (differs & ~low_bits(TILE_COLUMNS - reach.columns))
        tile_set_add_three(awake, (Cell){tile.row, tile.column + 1}, three);
    bool is_own =
        region.row >= 0 && region.row < size.rows && region.column >= 0 && region.column < size.columns;
    if (is_own)
        tile_set_add_three(&tiled->written, tile, 2);
    /* These cells don't follow from the other phase, so the step that overwrites them must not be skipped. A
     * lone block never steps its ghosts. */
    if (is_own || !tiled->is_lone)
        tile_set_add_three(&tiled->phases[!phase].awake, tile, 2);
}

void tiled_put(Tiled *tiled, int phase, Region region, const uint64_t *values)
{
    int64_t column = region.column + tiled->tiling.margin.columns, shift = column % TILE_COLUMNS;
    put_in_tile(tiled, phase, column / TILE_COLUMNS, region, values, shift, 0);
    if (shift + region.columns > TILE_COLUMNS)
        put_in_tile(tiled, phase, column / TILE_COLUMNS + 1, region, values, 0, TILE_COLUMNS - shift);
}

void tiled_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch)
{
    Tiled *tiled = cells;
    int64_t columns = tiled->plan->size.columns;
    for (int64_t done = 0, count; done < rows; done += count) {
        count = min64(rows - done, TILE_ROWS - (first_row + done) % TILE_ROWS);
        for (int64_t word = 0; word < words_for(columns); word++) {
            uint64_t values[TILE_ROWS];
            for (int64_t row = 0; row < count; row++)
                values[row] = plain[(done + row) * pitch + word];
            tiled_put(tiled, tiled->now,
                      (Region){first_row + done, 64 * word, count, min64(64, columns - 64 * word)}, values);
        }
    }
}

void tiled_edit(void *cells, CellWord word, CellEdit edit)
{
    Tiled *tiled = cells;
    if (!word.bits)
        return;
    int64_t skipped = __builtin_ctzll(word.bits);
    uint64_t bits = word.bits >> skipped, value;
    Region region = {word.row, word.column + skipped, 1, 64 - __builtin_clzll(bits)};
    tiled_get(tiled, tiled->now, region, &value);
    value = edit == CELLS_FLIP ? value ^ bits : value | bits;
    tiled_put(tiled, tiled->now, region, &value);
}

void tiled_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Tiled *tiled = cells;
    for (int64_t done = 0, rows; done < region.rows; done += rows) {
        rows = rows_in_tile(region, region.row + done);
        for (int64_t word = 0; word < words_for(region.columns); word++) {
            uint64_t values[TILE_ROWS];
            Region part = {region.row + done, region.column + 64 * word, rows,
                           min64(64, region.columns - 64 * word)};
            tiled_get(tiled, tiled->now, part, values);
            for (int64_t row = 0; row < rows; row++)
                plain[(done + row) * pitch + word] = values[row];
        }
    }
}

static TileCounts *counts_of(const Tiled *tiled, Cell tile)
{
    return &tiled->phases[tiled->now].counts[tile.column * tiled->tiling.tiles.rows + tile.row];
}

int64_t tiled_note_written(Tiled *tiled)
{
    const TileSet *written = &tiled->written;
    Region own = {0, 0, tiled->plan->size.rows, tiled->plan->size.columns};
    int64_t crowded = 0;
    for (int64_t group = 0; (group = tile_set_next(written, group)) < written->groups; group++) {
        Cell first = tile_set_place(written, group);
        uint64_t members = tile_set_take(written, group);
        tile_set_add(&tiled->occupied, group, members);
        for (; members; members &= members - 1) {
            Cell tile = {first.row + __builtin_ctzll(members), first.column};
            Region part = region_intersection(tile_region(&tiled->tiling, tile), own);
            uint64_t values[TILE_ROWS];
            tiled_get(tiled, tiled->now, part, values);
            int64_t population =
                cpu_kernel(tiled->plan)->tiles->count_columns(values, part.rows, ~UINT64_C(0));
            int64_t growth = population - (uint32_t)*counts_of(tiled, tile);
            tiled->phases[tiled->now].total.population += growth;
            *counts_of(tiled, tile) += (uint64_t)growth;
            crowded += population * CROWDED_ABOVE_ONE_IN > part.rows * part.columns;
            tiled_border_changed(tiled, tiled->now, tile);
        }
    }
    return crowded;
}

/* Adds those cells of a tile that lie in `wanted` to the squares of the map that they fall in. */
static void count_tile(const Tiled *tiled, const MapWindow *window, Cell tile, Region wanted)
{
    int shift = __builtin_ctzll((uint64_t)window->tile);
    Region part = region_intersection(tile_region(&tiled->tiling, tile), wanted);
    Cell origin = window->origin, from = {origin.row + part.row, origin.column + part.column};
    Cell first = {from.row >> shift, from.column >> shift};
    Cell last = {(from.row + part.rows - 1) >> shift, (from.column + part.columns - 1) >> shift};
    if (part.rows == TILE_ROWS && first.row == last.row && first.column == last.column) {
        window->counts[first.row * window->pitch + first.column] += (uint32_t)*counts_of(tiled, tile);
        return;
    }
    uint64_t values[TILE_ROWS];
    tiled_get(tiled, tiled->now, part, values);
    for (int64_t row = first.row; row <= last.row; row++)
        for (int64_t column = first.column; column <= last.column; column++) {
            Region square = {(row << shift) - origin.row, (column << shift) - origin.column, window->tile,
                             window->tile};
            square = region_intersection(part, square);
            window->counts[row * window->pitch + column] +=
                cpu_kernel(tiled->plan)
                    ->tiles->count_columns(values + (square.row - part.row), square.rows,
                                           low_bits(square.columns) << (square.column - part.column));
        }
}

void tiled_count_map(const void *cells, const MapWindow *window, int64_t first_row, int64_t end_row)
{
    const Tiled *tiled = cells;
    const TileSet *occupied = &tiled->occupied;
    Extent size = tiled->plan->size;
    if (window->tile > MAX_SIDE && end_row - first_row == size.rows) {
        window->counts[0] += tiled->phases[tiled->now].total.population;
        return;
    }
    Region wanted = {first_row, 0, end_row - first_row, size.columns};
    int64_t top = (tiled->tiling.margin.rows + first_row) / TILE_ROWS;
    int64_t bottom = divide_up(tiled->tiling.margin.rows + end_row, TILE_ROWS);
    for (int64_t group = 0; (group = tile_set_next(occupied, group)) < occupied->groups; group++) {
        Cell first = tile_set_place(occupied, group);
        uint64_t members = occupied->levels[0][group] & bit_range(top - first.row, bottom - first.row);
        for (; members; members &= members - 1) {
            Cell tile = {first.row + __builtin_ctzll(members), first.column};
            if ((uint32_t)*counts_of(tiled, tile))
                count_tile(tiled, window, tile, wanted);
        }
    }
}
