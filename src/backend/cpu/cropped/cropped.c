/* The calls of the cropped layout. Each call is passed on both to the inner block and to the tiles outside
 * the crop. */
#include "cropped.h"

#include "backend/cpu/tiled/tiled.h"
#include "model/bitplanes.h"

#include <stdlib.h>
#include <string.h>

enum { CACHED_ROWS = 256 };

/* Reading a few columns of a dense block costs nearly as much as reading whole rows. But a mostly empty block
 * is read in narrow regions, from west to east. So when two reads in a row fall in the same CACHED_ROWS rows,
 * those rows are read whole and kept. */
typedef struct RowCache {
    Band band; /* its region is empty unless it holds the present cells */

    /* The first of the CACHED_ROWS rows in which the last read fell that the cache could not serve, or -1. */
    int64_t missed_row;
} RowCache;

static void forget_rows(const Cropped *cropped)
{
    cropped->cache->band.region = (Region){0};
    cropped->cache->missed_row = -1;
}

static Region in_crop(const Cropped *cropped, Region region)
{
    return region_moved(region, -cropped->crop.row, -cropped->crop.column);
}

static Region in_block(const Cropped *cropped, Region region)
{
    return region_moved(region, cropped->crop.row, cropped->crop.column);
}

static void cropped_free(void *cells)
{
    Cropped *cropped = cells;
    block_free(cropped->inner);
    if (cropped->outside)
        tiled_layout.free(cropped->outside);
    survey_free(&cropped->survey);
    if (cropped->cache)
        band_free(&cropped->cache->band);
    free(cropped->cache);
    free(cropped);
}

Cropped *cropped_create(const BlockPlan *plan, Edges *edges, Region crop, bool is_rowwise, Error *error)
{
    Cropped *cropped = memory_allocate(1, sizeof *cropped, error);
    if (!cropped)
        return NULL;
    *cropped = (Cropped){.plan = plan, .edges = edges, .crop = crop, .least_gap = crop_least_gap(plan, crop)};
    BlockPlan inner = crop_plan(plan, crop, is_rowwise);
    cropped->cache = memory_allocate(1, sizeof *cropped->cache, error);
    if (cropped->cache &&
        band_create(&cropped->cache->band, inner.size, plan->stencil->bitplanes,
                    min64(CACHED_ROWS, crop.rows), error) &&
        survey_create(&cropped->survey, inner.size, error))
        cropped->inner = block_create(&inner, error);
    if (cropped->inner)
        cropped->outside = tiled_layout.create(plan, edges, error);
    if (cropped->outside)
        return cropped;
    cropped_free(cropped);
    return NULL;
}

void cropped_take(Cropped *cropped, const Layout *layout, const void *cells)
{
    for (Band band = block_bands(cropped->inner); band_next(&band);) {
        layout->read(cells, in_block(cropped, band.region), band.words, band.pitch);
        band_write(&band, cropped->inner);
    }
    forget_rows(cropped);
    /* A crop is made of whole tiles and holds any earlier crop, so a region that it does not hold is one
     * tile. */
    Region tile;
    for (int64_t cursor = 0; layout->next_occupied && layout->next_occupied(cells, &cursor, &tile);)
        if (!region_holds(cropped->crop, tile)) {
            uint64_t words[MAX_BITPLANES * TILE_ROWS];
            layout->read(cells, tile, words, 1);
            tiled_write(cropped->outside, tile, words, 1);
        }
}

void *cropped_give_tiles(Cropped *cropped)
{
    void *tiles = cropped->outside;
    for (Band band = block_bands(cropped->inner); band_next_occupied(&band, cropped->inner);)
        tiled_write(tiles, in_block(cropped, band.region), band.words, band.pitch);
    cropped->outside = NULL;
    return tiles;
}

/* The written cells may lie nearer to a wall than any that the last survey saw. */
static void note_writing(Cropped *cropped, Region region)
{
    forget_rows(cropped);
    if (!cropped_allow_for(cropped, region))
        cropped->safe_generations = 0;
}

static void cropped_write(void *cells, Region region, const uint64_t *plain, int64_t pitch)
{
    Cropped *cropped = cells;
    note_writing(cropped, region);
    block_write(cropped->inner, in_crop(cropped, region), plain, pitch);
}

static void cropped_edit(void *cells, CellWord word, CellEdit edit)
{
    Cropped *cropped = cells;
    note_writing(cropped, (Region){word.row, word.column, 1, 64});
    block_edit(cropped->inner,
               (CellWord){word.row - cropped->crop.row, word.column - cropped->crop.column, word.bits}, edit);
}

static void cropped_start(void *cells)
{
    Cropped *cropped = cells;
    block_start(cropped->inner);
    tiled_layout.start(cropped->outside);
}

static void cropped_publish(void *cells)
{
    Cropped *cropped = cells;
    tiled_publish(cropped->outside);
    cropped_relay_edges(cropped);
}

/* Reads the part of a region that lies in one set of cached rows, which begins at `top`. Both are in the
 * crop's coordinates. The plain rows are those of the whole region, and keep their other cells. */
static void read_part(const Cropped *cropped, Region region, int64_t top, uint64_t *plain, int64_t pitch)
{
    RowCache *cache = cropped->cache;
    Band *band = &cache->band;
    Region rows = region_intersection((Region){top, 0, CACHED_ROWS, cropped->crop.columns}, band->area);
    Region part = region_intersection(region, rows);
    int64_t lead = part.column - region.column;
    plain += (part.row - region.row) * band->bitplanes * pitch;
    if (!band->region.rows || band->region.row != top) {
        bool has_own_words =
            lead % 64 == 0 && (part.columns % 64 == 0 || lead + part.columns == region.columns);
        if (has_own_words && (part.columns == rows.columns || cache->missed_row != top)) {
            cache->missed_row = top;
            block_read(cropped->inner, part, plain + lead / 64, pitch);
            return;
        }
        band_move_to(band, rows);
        band_read(band, cropped->inner);
    }
    const uint64_t *lines = band->words + (part.row - top) * band->stride;
    for (int64_t line = 0; line < part.rows * band->bitplanes; line++)
        bits_copy(plain + line * pitch, lead, lines + line * band->pitch, part.column, part.columns);
}

static void cropped_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Cropped *cropped = cells;
    int bitplanes = cropped->plan->stencil->bitplanes;
    if (tiled_made_tiles(cropped->outside) && !region_holds(cropped->crop, region))
        tiled_read(cropped->outside, region, plain, pitch);
    else
        for (int64_t line = 0; line < region.rows * bitplanes; line++)
            memset(plain + line * pitch, 0, (size_t)words_for(region.columns) * sizeof *plain);
    Region inside = in_crop(cropped, region_intersection(region, cropped->crop));
    if (region_is_empty(inside))
        return;
    for (int64_t top = inside.row - inside.row % CACHED_ROWS; top < inside.row + inside.rows;
         top += CACHED_ROWS)
        read_part(cropped, in_crop(cropped, region), top, plain, pitch);
}

static bool cropped_lists_occupied(const void *cells)
{
    (void)cells;
    return true;
}

/* Goes through the whole crop in reading order, and then through the tiles outside it. */
static bool cropped_next_occupied(const void *cells, int64_t *cursor, Region *region)
{
    const Cropped *cropped = cells;
    Region crop = cropped->crop;
    int64_t across = divide_up(crop.columns, NARROW_BAND_COLUMNS);
    int64_t among_tiles = *cursor - across * divide_up(crop.rows, NARROW_BAND_ROWS);
    if (among_tiles >= 0) {
        *cursor -= among_tiles;
        bool is_found = tiled_next_occupied(cropped->outside, &among_tiles, region);
        *cursor += among_tiles;
        return is_found;
    }
    Region next = {crop.row + *cursor / across * NARROW_BAND_ROWS,
                   crop.column + *cursor % across * NARROW_BAND_COLUMNS, NARROW_BAND_ROWS,
                   NARROW_BAND_COLUMNS};
    *region = region_intersection(next, crop);
    (*cursor)++;
    return true;
}

static void cropped_count_part(const void *cells, const MapPart *map_part, Region part)
{
    const Cropped *cropped = cells;
    MapPart moved = *map_part;
    moved.origin.row += cropped->crop.row;
    moved.origin.column += cropped->crop.column;
    block_count_map_in(cropped->inner, in_crop(cropped, part), &moved);
    tiled_count_part(cropped->outside, map_part, part);
}

static int64_t cropped_differences(const void *cells, const void *other)
{
    const Cropped *a = cells, *b = other;
    if (memcmp(&a->crop, &b->crop, sizeof a->crop) != 0)
        return -1;
    int64_t outside = tiled_differences(a->outside, b->outside);
    return outside < 0 ? -1 : outside + block_differences(a->inner, b->inner);
}

/* The block must be able to go back to tiles at any time. So its memory is counted as if tiles covered the
 * whole crop. */
static int64_t cropped_tile_bytes(const void *cells)
{
    const Cropped *cropped = cells;
    return tiles_in(cropped->crop) * tiled_bytes_per_tile(cropped->plan) +
           tiled_layout.tile_bytes(cropped->outside);
}

static int64_t cropped_longest_pass(const void *cells)
{
    const Cropped *cropped = cells;
    return block_is_lone(cropped->plan) ? min64(cropped->safe_generations, MAX_PASS_GENERATIONS)
                                        : cropped->plan->depth;
}

/* The tiles are stepped with a pass of their own, whose counts are then added. */
static void step_outside(Cropped *cropped, Pass *pass)
{
    Pass own;
    own.generations = pass->generations;
    tiled_pass_begin(cropped->outside, &own);
    tiled_pass_continue(cropped->outside, &own);
    for (int64_t i = 0; i < pass->generations; i++) {
        pass->counts[i].population += own.counts[i].population;
        pass->counts[i].changes += own.counts[i].changes;
        pass->counts[i].dying += own.counts[i].dying;
    }
}

/* The whole pass waits for the ghosts, because only they tell whether the crop is large enough. */
static void cropped_pass(void *cells, Pass *pass)
{
    Cropped *cropped = cells;
    bool is_lone = block_is_lone(cropped->plan);
    forget_rows(cropped);
    if (!is_lone)
        cropped_relay_ghosts(cropped);
    block_pass_begin(cropped->inner, pass);
    block_pass_continue(cropped->inner, pass);
    block_pass_finish(cropped->inner, pass);
    step_outside(cropped, pass);
    if (!is_lone)
        cropped_relay_edges(cropped);
    cropped->safe_generations -= pass->generations;
    cropped->survey.age += pass->generations;
}

const Layout cropped_layout = {
    .tile_bytes = cropped_tile_bytes,
    .free = cropped_free,
    .write_part = cropped_write,
    .edit = cropped_edit,
    .start = cropped_start,
    .publish = cropped_publish,
    .read = cropped_read,
    .lists_occupied = cropped_lists_occupied,
    .next_occupied = cropped_next_occupied,
    .count_part = cropped_count_part,
    .differences = cropped_differences,
    .longest_pass = cropped_longest_pass,
    .pass_continue = cropped_pass,
};
