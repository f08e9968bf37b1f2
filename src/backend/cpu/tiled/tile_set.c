#include "backend/cpu/tiled/kernel/tile_set.h"

#include "base/memory.h"

#include <stdlib.h>

static TileSet shape_for(Extent tiles)
{
    TileSet set = {0};
    while ((int64_t)GROUP_TILES << set.column_shift < tiles.rows)
        set.column_shift++;
    set.groups = tile_set_column_start(&set, tiles.columns + RIM_COLUMNS);
    return set;
}

/* A search may begin just past the last group, so each level has a word to spare. */
static int64_t level_words(const TileSet *set, int level)
{
    return (set->groups >> 6 * level) + 1;
}

int64_t tile_set_bytes(Extent tiles)
{
    TileSet set = shape_for(tiles);
    int64_t words = 0;
    for (int level = 0; level < TILE_SET_LEVELS; level++)
        words += level_words(&set, level);
    return words * (int64_t)sizeof(uint64_t);
}

bool tile_set_create(TileSet *set, Extent tiles, Error *error)
{
    *set = shape_for(tiles);
    set->levels[0] = memory_allocate(tile_set_bytes(tiles), 1, error);
    for (int level = 1; set->levels[0] && level < TILE_SET_LEVELS; level++)
        set->levels[level] = set->levels[level - 1] + level_words(set, level - 1);
    return set->levels[0] != NULL;
}

void tile_set_free(TileSet *set)
{
    free(set->levels[0]);
}
