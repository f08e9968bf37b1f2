/* Makes any part of a soup from its seed. A symmetric soup is put together from mirrored and transposed
 * images of the plain soup, which is the one without symmetry. A cell's orbit is the set of places to
 * which the symmetry's maps take it. */
#include "model/soup.h"

#include "base/bits.h"
#include "model/soup_group.h"

#include <string.h>

void soup_row(uint64_t seed, double density, int64_t row, int64_t first_column, int64_t columns,
              uint64_t *cells)
{
    enum { BATCH_GROUPS = 32 };
    uint64_t batch[BATCH_GROUPS * SOUP_GROUP_WORDS];
    cells[words_for(columns) - 1] = 0;
    for (int64_t done = 0; done < columns;) {
        int64_t group = (first_column + done) / SOUP_GROUP_CELLS,
                skipped = (first_column + done) % SOUP_GROUP_CELLS;
        int64_t count = min64(columns - done, (int64_t)BATCH_GROUPS * SOUP_GROUP_CELLS - skipped);
        if (density >= 1)
            memset(batch, 0xFF, sizeof batch);
        else
            for (int64_t i = 0; i * SOUP_GROUP_CELLS < skipped + count; i++)
                soup_draw_group(seed, soup_threshold(density), row, group + i, batch + i * SOUP_GROUP_WORDS);
        bits_copy(cells, done, batch, skipped, count);
        done += count;
    }
}

enum { MIRRORS_COLUMNS = 1, MIRRORS_ROWS = 2, TRANSPOSES = 4, MAP_COUNT = 8 };

static Cell image_of(const Soup *soup, int map, Cell cell)
{
    int64_t row = map & MIRRORS_ROWS ? soup->box.rows - 1 - cell.row : cell.row;
    int64_t column = map & MIRRORS_COLUMNS ? soup->box.columns - 1 - cell.column : cell.column;
    return map & TRANSPOSES ? (Cell){column, row} : (Cell){row, column};
}

/* The map that takes a cell to the first place of its orbit. */
static int map_to_first(const Soup *soup, Cell cell)
{
    int best = 0;
    Cell first = cell;
    for (unsigned maps = soup->symmetry; maps; maps &= maps - 1) {
        Cell image = image_of(soup, __builtin_ctz(maps), cell);
        if (image.row < first.row || (image.row == first.row && image.column < first.column)) {
            first = image;
            best = __builtin_ctz(maps);
        }
    }
    return best;
}

/* Along a row, that map can change only at the middle column and at the two diagonals. This returns the first
 * column after the cell's in which it may be another. */
static int64_t end_of_stretch(const Soup *soup, Cell cell)
{
    int64_t last = soup->box.columns - 1, end = INT64_MAX;
    const int64_t crossings[] = {last / 2, cell.row, last - cell.row};
    for (int i = 0; i < COUNT_OF(crossings); i++)
        if (crossings[i] >= cell.column)
            end = min64(end, max64(crossings[i], cell.column + 1));
    return end;
}

/* A symmetric soup is made in square pieces that are as wide as a group of draws. */
typedef uint64_t Piece[SOUP_GROUP_CELLS][SOUP_GROUP_WORDS];

/* Draws a row of the plain soup from east to west, beginning at the cell `east`. */
static void draw_backwards(const Soup *soup, Cell east, int64_t columns, uint64_t *cells)
{
    uint64_t forwards[SOUP_GROUP_WORDS] = {0}, backwards[SOUP_GROUP_WORDS];
    soup_row(soup->seed, soup->density, east.row, east.column + 1 - columns, columns, forwards);
    for (int word = 0; word < SOUP_GROUP_WORDS; word++)
        backwards[word] = __builtin_bswap64(forwards[SOUP_GROUP_WORDS - 1 - word]);
    bits_mirror_bytes(backwards, SOUP_GROUP_WORDS);
    bits_copy(cells, 0, backwards, SOUP_GROUP_CELLS - columns, columns);
}

/* Gives each cell of a piece the plain soup's cell at its image, under a map that does not transpose. */
static void draw_mirrored(const Soup *soup, int map, Region region, Piece cells)
{
    for (int64_t row = 0; row < region.rows; row++) {
        Cell from = image_of(soup, map, (Cell){region.row + row, region.column});
        memset(cells[row], 0, sizeof cells[row]);
        if (map & MIRRORS_COLUMNS)
            draw_backwards(soup, from, region.columns, cells[row]);
        else
            soup_row(soup->seed, soup->density, from.row, from.column, region.columns, cells[row]);
    }
}

/* The same under a map that transposes. The box is then square, and the two mirrors swap their parts. */
static void draw_transposed(const Soup *soup, int map, Region region, Piece cells)
{
    Piece drawn;
    int mirrors = (map & MIRRORS_ROWS ? MIRRORS_COLUMNS : 0) | (map & MIRRORS_COLUMNS ? MIRRORS_ROWS : 0);
    draw_mirrored(soup, mirrors, (Region){region.column, region.row, region.columns, region.rows}, drawn);
    for (int64_t row = 0; row < region.rows; row += 64)
        for (int64_t column = 0; column < region.columns; column += 64) {
            uint64_t square[64];
            for (int64_t i = 0; i < 64; i++)
                square[i] = column + i < region.columns ? drawn[column + i][row / 64] : 0;
            bits_transpose(square);
            for (int64_t i = 0; i < 64; i++)
                cells[row + i][column / 64] = square[i];
        }
}

/* Each stretch of a row is copied from the piece's image under one map. Most pieces need only one image. */
static void symmetric_piece(const Soup *soup, Region region, uint64_t *cells, int64_t pitch)
{
    Piece images[MAP_COUNT];
    bool is_drawn[MAP_COUNT] = {false};
    for (int64_t row = 0; row < region.rows; row++, cells += pitch) {
        cells[words_for(region.columns) - 1] = 0;
        for (int64_t column = 0, end; column < region.columns; column = end) {
            Cell cell = {region.row + row, region.column + column};
            int map = map_to_first(soup, cell);
            if (!is_drawn[map])
                (map & TRANSPOSES ? draw_transposed : draw_mirrored)(soup, map, region, images[map]);
            is_drawn[map] = true;
            end = min64(end_of_stretch(soup, cell) - region.column, region.columns);
            bits_copy(cells, column, images[map][row], column, end - column);
        }
    }
}

static void symmetric_region(const Soup *soup, Region region, uint64_t *cells, int64_t pitch)
{
    for (int64_t row = 0; row < region.rows; row += SOUP_GROUP_CELLS)
        for (int64_t column = 0; column < region.columns; column += SOUP_GROUP_CELLS) {
            Region piece = {region.row + row, region.column + column, SOUP_GROUP_CELLS, SOUP_GROUP_CELLS};
            symmetric_piece(soup, region_intersection(piece, region), cells + row * pitch + column / 64,
                            pitch);
        }
}

void soup_region(const Soup *soup, Region region, uint64_t *cells, int64_t pitch)
{
    if (soup->symmetry)
        symmetric_region(soup, region, cells, pitch);
    for (int64_t row = 0; !soup->symmetry && row < region.rows; row++)
        soup_row(soup->seed, soup->density, region.row + row, region.column, region.columns,
                 cells + row * pitch);
}
