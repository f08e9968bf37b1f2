/* The part of the universe that a screen shows, as live cells per square tile. */
#pragma once

#include "backend/block.h"
#include "engine/team.h"
#include "model/decomposition.h"

/* What a screen shows. The scene is the region in which the view can move, and tiles are laid over it from
 * its top-left corner. */
typedef struct {
    Region scene; /* the universe, or on the plane a box around its cells or most of them */
    int64_t tile; /* cells along a side, a power of two */
    Region tiles; /* those that are seen; each holds some of the scene */
} Viewport;

typedef struct {
    Viewport viewport;
    /* The number of live cells in each tile, row by row, on rank 0. A float is exact up to 2^24 cells,
     * which is more than an eye can tell apart. A tile that is a single dying cell holds minus its age.
     * The age rises to 1 in the last dying state. */
    float *live;
} Picture;

/* Collective. Each rank counts its own tiles, and they are added up in a tree, so no rank holds more than the
 * screen shows, whatever the universe's size and the rank count. `block` is NULL on an idle rank. Pass `live`
 * to free(), also after a failure. */
bool picture_take(Picture *picture, Team *team, Viewport viewport, const Decomposition *cut, const Rule *rule,
                  const Block *block, Error *error);

/* The share of a tile's cells that live. The row and the column count from the picture's corner. */
static inline float picture_density(const Picture *picture, int64_t row, int64_t column)
{
    int64_t tile = picture->viewport.tile;
    Region tiles = picture->viewport.tiles;
    int64_t height = min64(tile, picture->viewport.scene.rows - (tiles.row + row) * tile);
    int64_t width = min64(tile, picture->viewport.scene.columns - (tiles.column + column) * tile);
    float live = picture->live[row * tiles.columns + column];
    return live > 0 ? live / (float)(height * width) : 0;
}

/* 0 unless the tile is a single dying cell. */
static inline float picture_age(const Picture *picture, int64_t row, int64_t column)
{
    Region tiles = picture->viewport.tiles;
    float live = row < tiles.rows && column < tiles.columns ? picture->live[row * tiles.columns + column] : 0;
    return live < 0 ? -live : 0;
}

/* As 0xRRGGBB. A dying cell cools from orange to blue. */
static inline uint32_t colour_of_age(float age)
{
    return (uint32_t)(250 - 190 * age) << 16 | (uint32_t)(110 - 60 * age) << 8 | (uint32_t)(20 + 150 * age);
}
