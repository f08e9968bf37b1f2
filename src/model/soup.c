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

static Cell first_of_orbit(const Soup *soup, Cell cell)
{
    Cell first = cell;
    for (unsigned maps = soup->symmetry; maps; maps &= maps - 1) {
        int map = __builtin_ctz(maps);
        int64_t row = map & 2 ? soup->box.rows - 1 - cell.row : cell.row,
                column = map & 1 ? soup->box.columns - 1 - cell.column : cell.column;
        Cell image = map & 4 ? (Cell){column, row} : (Cell){row, column};
        if (image.row < first.row || (image.row == first.row && image.column < first.column))
            first = image;
    }
    return first;
}

/* A quarter turn makes 64 columns the copies of 64 rows. So the region goes by strips of that width, and the
 * last word drawn is kept for each of 64 rows. */
static void symmetric_region(const Soup *soup, Region region, uint64_t *cells, int64_t pitch)
{
    CellWord drawn[64];
    memset(drawn, -1, sizeof drawn);
    for (int64_t strip = 0; strip < words_for(region.columns); strip++)
        for (int64_t row = 0; row < region.rows; row++) {
            uint64_t bits = 0;
            for (int64_t i = 0; i < min64(64, region.columns - 64 * strip); i++) {
                Cell source = first_of_orbit(soup, (Cell){region.row + row, region.column + 64 * strip + i});
                CellWord *word = &drawn[source.row % 64];
                if (word->row != source.row || word->column != source.column / 64 * 64) {
                    *word = (CellWord){source.row, source.column / 64 * 64, 0};
                    soup_row(soup->seed, soup->density, word->row, word->column, 64, &word->bits);
                }
                bits |= (word->bits >> source.column % 64 & 1) << i;
            }
            cells[row * pitch + strip] = bits;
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
