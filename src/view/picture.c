/* Each rank counts the live cells of its block into the tiles that are seen. The counts are then added up
 * along the tree of model/tree.h. */
#include "view/picture.h"

#include "base/bits.h"
#include "base/memory.h"
#include "model/tree.h"

#include <stdlib.h>
#include <string.h>

/* A block is counted in map parts of about this many tiles at most. */
enum { MOST_COUNTS = 1 << 15 };

/* Regions here count from the corner of the viewport's scene. */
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

/* Gives each dying cell minus its age, as Picture describes. This is only for tiles of one cell. `area` is
 * the part of the block that the tiles cover. */
static void add_ages(float *live, const Block *block, Region area, const Rule *rule)
{
    for (Band band = block_bands_in(block, area); band_next_occupied(&band, block);)
        for (int64_t line = 0; line < band.region.rows * band.bitplanes; line++) {
            int bitplane = (int)(line % band.bitplanes);
            float *first = live + (band.region.row + line / band.bitplanes - area.row) * area.columns +
                           band.region.column - area.column;
            for (int64_t column = 0; bitplane && column < band.region.columns; column++)
                if (bits_get(band.words + line * band.pitch, column, 1))
                    first[column] -= (float)(1 << (bitplane - 1)) / (float)rule->dying_states;
        }
}

/* Counts the block that lies at `region` into its tiles, row by row. `live` starts as zeros.
 *
 * There are two ways to count. block_count_map adds up a tile's rows before it counts them, so it is
 * faster for large tiles. But it always counts the block's whole width, of which only the visible part is
 * kept. block_count_map_in counts only the visible part. */
static bool count_block(const Block *block, const Rule *rule, Region region, Viewport viewport, float *live,
                        Error *error)
{
    Region cells = cells_seen(viewport, region), tiles = tiles_with(viewport, region);
    if (region_is_empty(cells))
        return true;
    Region area = region_moved(cells, -region.row, -region.column);
    int64_t tile = viewport.tile;
    bool uses_map = region.columns / cells.columns <= tile / 2 &&
                    region_holds((Region){0, 0, viewport.scene.rows, viewport.scene.columns}, region);
    int64_t first_tile = uses_map ? region.column / tile : tiles.column;
    int64_t pitch = uses_map ? divide_up(region.column + region.columns, tile) - first_tile : tiles.columns;
    int64_t most_rows = clamp64(MOST_COUNTS / pitch, 1, tiles.rows);
    int64_t *counts = memory_allocate(most_rows * pitch, sizeof *counts, error);
    TRY(counts);
    for (int64_t first = 0; first < tiles.rows; first += most_rows) {
        MapPart map_part = {counts,
                            pitch,
                            tile,
                            {region.row - (tiles.row + first) * tile, region.column - first_tile * tile},
                            min64(most_rows, tiles.rows - first)};
        memset(counts, 0, (size_t)(map_part.rows * pitch) * sizeof *counts);
        if (uses_map)
            block_count_map(block, &map_part);
        else
            block_count_map_in(block, area, &map_part);
        for (int64_t row = 0; row < map_part.rows; row++)
            for (int64_t column = 0; column < tiles.columns; column++)
                live[(first + row) * tiles.columns + column] =
                    (float)counts[row * pitch + tiles.column - first_tile + column];
    }
    free(counts);
    if (tile == 1 && rule->dying_states)
        add_ages(live, block, area, rule);
    return true;
}

static Region in_scene(Viewport viewport, Region region)
{
    return region_moved(region, -viewport.scene.row, -viewport.scene.column);
}

static Region tiles_under(Viewport viewport, const Decomposition *cut, int64_t rank)
{
    return tiles_with(viewport, in_scene(viewport, tree_region(cut, rank)));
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
    Region own = in_scene(viewport, decomposition_block(cut, rank)), tiles = tiles_under(viewport, cut, rank);
    *picture = (Picture){viewport, memory_allocate(bytes_for(tiles), 1, error)};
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
