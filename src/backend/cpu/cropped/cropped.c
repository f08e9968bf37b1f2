/* The calls of the cropped layout, which pass the crop's share of each on to the inner block. */
#include "cropped.h"

#include "backend/cpu/tiled/tiled.h"

#include <stdlib.h>
#include <string.h>

enum { CACHED_ROWS = 256 };

/* Reading a few columns of a dense block costs nearly as much as reading whole rows. But a mostly empty block
 * is read in narrow regions, from west to east. So when two reads in a row fall in the same CACHED_ROWS rows,
 * those rows are read whole and kept. */
typedef struct RowCache {
    Band band;          /* its region is empty unless it holds the present cells */
    int64_t missed_row; /* the first of the rows in which the last read fell that it could not serve */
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
    survey_free(&cropped->survey);
    if (cropped->cache)
        band_free(&cropped->cache->band);
    free(cropped->cache);
    free(cropped);
}

Cropped *cropped_create(const BlockPlan *plan, Edges *edges, Region crop, bool is_planar, Error *error)
{
    Cropped *cropped = memory_allocate(1, sizeof *cropped, error);
    if (!cropped)
        return NULL;
    *cropped = (Cropped){.plan = plan, .edges = edges, .crop = crop};
    BlockPlan inner = crop_plan(plan, crop, is_planar);
    if ((cropped->cache = memory_allocate(1, sizeof *cropped->cache, error)) &&
        band_create(&cropped->cache->band, inner.size, plan->stencil->planes, min64(CACHED_ROWS, crop.rows),
                    error) &&
        survey_create(&cropped->survey, inner.size, error) && (cropped->inner = block_create(&inner, error)))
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
}

void cropped_give(const Cropped *cropped, const Layout *layout, void *cells)
{
    for (Band band = block_bands(cropped->inner); band_next_occupied(&band, cropped->inner);)
        layout->write_part(cells, in_block(cropped, band.region), band.words, band.pitch);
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
}

/* Reads a part of the inner block that lies within one set of cached rows, which begins at `top`. The plain
 * rows get it from their bit `lead` on, and are zero before the call. */
static void read_part(const Cropped *cropped, Region part, int64_t top, uint64_t *plain, int64_t pitch,
                      int64_t lead)
{
    RowCache *cache = cropped->cache;
    Band *band = &cache->band;
    if (!band->region.rows || band->region.row != top) {
        bool is_whole = part.columns == cropped->crop.columns;
        if (lead % 64 == 0 && (is_whole || cache->missed_row != top)) {
            cache->missed_row = top;
            block_read(cropped->inner, part, plain + lead / 64, pitch);
            return;
        }
        band_move_to(band, (Region){top, 0, CACHED_ROWS, cropped->crop.columns});
        band_read(band, cropped->inner);
    }
    const uint64_t *lines = band->words + (part.row - top) * band->stride;
    for (int64_t line = 0; line < part.rows * band->planes; line++)
        bits_copy(plain + line * pitch, lead, lines + line * band->pitch, part.column, part.columns);
}

static void cropped_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Cropped *cropped = cells;
    int planes = cropped->plan->stencil->planes;
    for (int64_t line = 0; line < region.rows * planes; line++)
        memset(plain + line * pitch, 0, (size_t)words_for(region.columns) * sizeof *plain);
    Region inside = in_crop(cropped, region_intersection(region, cropped->crop));
    if (region_is_empty(inside))
        return;
    region = in_crop(cropped, region);
    for (int64_t top = inside.row - inside.row % CACHED_ROWS; top < inside.row + inside.rows;
         top += CACHED_ROWS) {
        Region part = region_intersection(inside, (Region){top, 0, CACHED_ROWS, cropped->crop.columns});
        read_part(cropped, part, top, plain + (part.row - region.row) * planes * pitch, pitch,
                  part.column - region.column);
    }
}

static bool cropped_lists_occupied(const void *cells)
{
    (void)cells;
    return true;
}

/* It goes through the whole crop in reading order. */
static bool cropped_next_occupied(const void *cells, int64_t *cursor, Region *region)
{
    Region crop = ((const Cropped *)cells)->crop;
    int64_t across = divide_up(crop.columns, NARROW_BAND_COLUMNS), index = (*cursor)++;
    Region next = {crop.row + index / across * NARROW_BAND_ROWS,
                   crop.column + index % across * NARROW_BAND_COLUMNS, NARROW_BAND_ROWS, NARROW_BAND_COLUMNS};
    *region = region_intersection(next, crop);
    return !region_is_empty(*region);
}

static void cropped_count_part(const void *cells, const MapWindow *window, Region part)
{
    const Cropped *cropped = cells;
    MapWindow moved = *window;
    moved.origin.row += cropped->crop.row;
    moved.origin.column += cropped->crop.column;
    block_count_map_in(cropped->inner, in_crop(cropped, part), &moved);
}

static int64_t cropped_differences(const void *cells, const void *other)
{
    const Cropped *a = cells, *b = other;
    return memcmp(&a->crop, &b->crop, sizeof a->crop) == 0 ? block_differences(a->inner, b->inner) : -1;
}

/* The block must be able to go back to tiles at any time, so it counts as if it had them all over its crop.
 */
static int64_t cropped_tile_bytes(const void *cells)
{
    const Cropped *cropped = cells;
    return tiles_in(cropped->crop) * tiled_bytes_per_tile(cropped->plan);
}

static int64_t cropped_longest_pass(const void *cells)
{
    const Cropped *cropped = cells;
    return block_is_lone(cropped->plan) ? min64(cropped->safe_generations, MAX_PASS_GENERATIONS)
                                        : cropped->plan->depth;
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
    .publish = cropped_relay_edges,
    .read = cropped_read,
    .lists_occupied = cropped_lists_occupied,
    .next_occupied = cropped_next_occupied,
    .count_part = cropped_count_part,
    .differences = cropped_differences,
    .longest_pass = cropped_longest_pass,
    .pass_continue = cropped_pass,
};
