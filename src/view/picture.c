#include "view/picture.h"

#include "base/bits.h"
#include "base/memory.h"
#include "model/planes.h"
#include "model/tree.h"

#include <stdlib.h>
#include <string.h>

enum { BAND_WORDS = 1 << 15 };

/* One block, and the tiles of the picture that hold its cells. */
typedef struct {
    const Block *block;
    const Rule *rule;
    Region region, tiles;
    int64_t tile;
    float *live;
} PicturePart;

static Region cells_seen(Viewport viewport, Region region)
{
    Region tiles = viewport.tiles;
    int64_t tile = viewport.tile;
    return region_intersection(
        region, (Region){tiles.row * tile, tiles.column * tile, tiles.rows * tile, tiles.columns * tile});
}

/* The tiles of the viewport that hold cells of `region`. */
static Region tiles_with(Viewport viewport, Region region)
{
    Region cells = cells_seen(viewport, region);
    if (region_is_empty(cells))
        return (Region){0};
    int64_t row = cells.row / viewport.tile, column = cells.column / viewport.tile;
    return (Region){row, column, divide_up(cells.row + cells.rows, viewport.tile) - row,
                    divide_up(cells.column + cells.columns, viewport.tile) - column};
}

/* The block's own map has no left or right edge: its whole width is counted, and the middle kept. */
static bool count_by_map(const PicturePart *part, Error *error)
{
    Region tiles = part->tiles;
    int64_t lead = part->region.column % part->tile;
    int64_t pitch = divide_up(lead + part->region.columns, part->tile);
    int64_t hidden = tiles.column - part->region.column / part->tile;
    int64_t band_rows = clamp64(BAND_WORDS / pitch, 1, tiles.rows);
    int64_t *counts = memory_allocate(band_rows * pitch, sizeof *counts, error);
    if (!counts)
        return false;
    for (int64_t first = 0; first < tiles.rows; first += band_rows) {
        int64_t rows = min64(band_rows, tiles.rows - first);
        Cell origin = {part->region.row - (tiles.row + first) * part->tile, lead};
        memset(counts, 0, (size_t)(rows * pitch) * sizeof *counts);
        block_count_map(part->block, &(MapWindow){counts, pitch, part->tile, origin, rows});
        for (int64_t row = 0; row < rows; row++)
            for (int64_t column = 0; column < tiles.columns; column++)
                part->live[(first + row) * tiles.columns + column] =
                    (float)counts[row * pitch + hidden + column];
    }
    free(counts);
    return true;
}

/* The row's first cell is `lead` cells into the first tile. */
static void add_row(float *live, const uint64_t *plain, int64_t words, int64_t lead, int64_t tile)
{
    int shift = __builtin_ctzll((uint64_t)tile);
    for (int64_t word = 0; word < words; word++, lead += 64)
        for (uint64_t bits = plain[word]; bits;) {
            int64_t index = (lead + __builtin_ctzll(bits)) >> shift;
            uint64_t inside = bits & low_bits(((index + 1) << shift) - lead);
            live[index] += (float)__builtin_popcountll(inside);
            bits ^= inside;
        }
}

/* For tiles of one cell. */
static void add_ages(float *live, const uint64_t *plain, int64_t columns, const Rule *rule)
{
    for (int plane = 1; plane < rule_planes(rule); plane++)
        for (int64_t column = 0; column < columns; column++)
            if (bits_get(plain + plane * words_for(columns), column, 1))
                live[column] -= (float)(1 << (plane - 1)) / (float)rule->dying_states;
}

static bool count_by_reading(const PicturePart *part, Region cells, Error *error)
{
    int64_t pitch = words_for(cells.columns), stride = pitch * rule_planes(part->rule);
    int64_t band_rows = clamp64(BAND_WORDS / stride, 1, cells.rows);
    uint64_t *plain = memory_allocate(band_rows * stride, sizeof *plain, error);
    if (!plain)
        return false;
    for (int64_t first = cells.row, end = cells.row + cells.rows; first < end; first += band_rows) {
        Region piece = {first - part->region.row, cells.column - part->region.column,
                        min64(band_rows, end - first), cells.columns};
        block_read(part->block, piece, plain, pitch);
        for (int64_t row = 0; row < piece.rows; row++) {
            float *live = part->live + ((first + row) / part->tile - part->tiles.row) * part->tiles.columns;
            add_row(live, plain + row * stride, pitch, cells.column % part->tile, part->tile);
            if (part->tile == 1)
                add_ages(live, plain + row * stride, cells.columns, part->rule);
        }
    }
    free(plain);
    return true;
}

/* Counts the block that lies at `region` into its tiles, row by row. `live` starts as zeros. */
static bool count_block(const Block *block, const Rule *rule, Region region, Viewport viewport, float *live,
                        Error *error)
{
    Region cells = cells_seen(viewport, region);
    if (region_is_empty(cells))
        return true;
    PicturePart part = {block, rule, region, tiles_with(viewport, region), viewport.tile, live};
    /* The map adds up a tile's rows before it looks at them, so it gains with the tile, and loses with the
     * width that is out of sight. */
    bool map_is_faster = viewport.tile > 1 && region.columns / cells.columns <= viewport.tile / 2;
    return map_is_faster ? count_by_map(&part, error) : count_by_reading(&part, cells, error);
}

static Region tiles_under(Viewport viewport, const Decomposition *cut, int64_t rank)
{
    return tiles_with(viewport, tree_region(cut, rank));
}

static int64_t bytes_for(Region tiles)
{
    return tiles.rows * tiles.columns * (int64_t)sizeof(float);
}

/* Parts overlap where a tile lies across blocks. */
static void add_part(float *live, Region tiles, const float *values, Region part)
{
    for (int64_t row = part.row; row < part.row + part.rows; row++) {
        float *target = live + (row - tiles.row) * tiles.columns + (part.column - tiles.column);
        for (int64_t column = 0; column < part.columns; column++)
            target[column] += *values++;
    }
}

bool picture_take(Picture *picture, Team *team, Viewport viewport, const Decomposition *cut, const Rule *rule,
                  const Block *block, Error *error)
{
    int64_t rank = team->rank, parent = tree_parent(cut, rank), child;
    Region own = decomposition_block(cut, rank), tiles = tiles_under(viewport, cut, rank);
    *picture = (Picture){viewport, cut->universe, memory_allocate(bytes_for(tiles), 1, error)};
    float *values = picture->live ? memory_allocate(bytes_for(tiles), 1, error) : NULL;
    if (!team_agree(team, values && count_block(block, rule, own, viewport, values, error), error)) {
        free(values);
        return false;
    }
    add_part(picture->live, tiles, values, tiles_with(viewport, own));
    for (int i = 0; (child = tree_child(cut, rank, i)) != NO_RANK; i++) {
        Region part = tiles_under(viewport, cut, child);
        team_receive(team, values, bytes_for(part), child);
        add_part(picture->live, tiles, values, part);
    }
    if (parent != NO_RANK)
        team_send(team, picture->live, bytes_for(tiles), parent);
    free(values);
    return true;
}
