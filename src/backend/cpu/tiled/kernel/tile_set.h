/* A set of tiles, which costs time in proportion to its members however large the block is.
 *
 * A group is a piece of a column of tiles. It has a word, with a bit for each tile. The groups are numbered
 * column by column. Above those words stand levels of summaries, where a bit says that a word of the level
 * below is not zero. Around the tiles is a rim of spare groups, so that adding needs no check of bounds. */
#pragma once

#include "base/bits.h"
#include "model/geometry.h"
#include "model/universe.h"

/* A word has room for a group, and for one more tile at each of its ends. */
enum { GROUP_TILES = 62 };

/* A word of the top level covers 16 million tiles. */
enum { TILE_SET_LEVELS = 4, RIM_COLUMNS = 2 };

typedef struct {
    uint64_t *levels[TILE_SET_LEVELS];
    int column_shift; /* a column has a power of two of groups */
    int64_t groups;
} TileSet;

int64_t tile_set_bytes(Extent tiles);
bool tile_set_create(TileSet *set, Extent tiles, Error *error);
void tile_set_free(TileSet *set);

static inline int64_t tile_set_column_start(const TileSet *set, int64_t column)
{
    return (column + RIM_COLUMNS) << set->column_shift;
}

/* The first tile of a group. */
static inline Cell tile_set_place(const TileSet *set, int64_t group)
{
    return (Cell){(group & ((INT64_C(1) << set->column_shift) - 1)) * GROUP_TILES,
                  (group >> set->column_shift) - RIM_COLUMNS};
}

/* Whether there are any `tiles` cannot be foreseen, so the two lowest levels are written without a branch. */
static inline void tile_set_add(const TileSet *set, int64_t group, uint64_t tiles)
{
    set->levels[0][group] |= tiles;
    uint64_t summary = set->levels[1][group >> 6];
    set->levels[1][group >> 6] = summary | (uint64_t)(tiles != 0) << (group & 63);
    if (__builtin_expect(summary != 0, true) || !tiles)
        return;
    for (int level = 2; level < TILE_SET_LEVELS; level++) {
        group >>= 6;
        set->levels[level][group >> 6] |= UINT64_C(1) << (group & 63);
    }
}

/* Here tile i of the group is bit i + 1, and the outermost bits are tiles of the groups above and below. */
static inline void tile_set_add_around(const TileSet *set, int64_t group, uint64_t tiles)
{
    tile_set_add(set, group, tiles >> 1 & low_bits(GROUP_TILES));
    if (tiles & 1)
        tile_set_add(set, group - 1, UINT64_C(1) << (GROUP_TILES - 1));
    if (tiles >> 63)
        tile_set_add(set, group + 1, 1);
}

/* Tiles in and around a group, as for tile_set_add_around: in its own column, and in the two beside it. Those
 * beside it have none in a row where the middle has none. */
typedef struct {
    uint64_t west, middle, east;
} Reached;

static inline void tile_set_add_reached(const TileSet *set, int64_t group, Reached reached)
{
    int64_t apart = INT64_C(1) << set->column_shift;
    if (__builtin_expect((reached.middle & (UINT64_C(1) << 63 | 1)) != 0, false)) {
        tile_set_add_around(set, group - apart, reached.west);
        tile_set_add_around(set, group, reached.middle);
        tile_set_add_around(set, group + apart, reached.east);
        return;
    }
    tile_set_add(set, group - apart, reached.west >> 1);
    tile_set_add(set, group, reached.middle >> 1);
    tile_set_add(set, group + apart, reached.east >> 1);
}

/* Bits 0, 1 and 2 of `three` stand for the tiles above, at and below the given one. */
static inline void tile_set_add_three(const TileSet *set, Cell tile, uint64_t three)
{
    tile_set_add_around(set,
                        tile_set_column_start(set, tile.column) + (int64_t)((uint64_t)tile.row / GROUP_TILES),
                        three << (uint64_t)tile.row % GROUP_TILES);
}

/* Removes a group's members, and returns them. */
static inline uint64_t tile_set_take(const TileSet *set, int64_t group)
{
    uint64_t members = set->levels[0][group];
    set->levels[0][group] = 0;
    for (int level = 1; level < TILE_SET_LEVELS; level++, group >>= 6)
        if ((set->levels[level][group >> 6] &= ~(UINT64_C(1) << (group & 63))))
            break;
    return members;
}

/* The first group from this one on that has members, or else `groups`. */
static inline int64_t tile_set_next(const TileSet *set, int64_t group)
{
    int level = 1;
    uint64_t rest = set->levels[1][group >> 6] >> (group & 63);
    if (rest)
        return group + __builtin_ctzll(rest);
    while (!(rest = set->levels[level][group >> 6] >> (group & 63))) {
        group = (group >> 6) + 1;
        if (group << 6 * level >= set->groups)
            return set->groups;
        if (level + 1 < TILE_SET_LEVELS)
            level++;
        else
            group <<= 6;
    }
    for (group += __builtin_ctzll(rest); --level > 0;)
        group = group << 6 | __builtin_ctzll(set->levels[level][group]);
    return group;
}
