/* The planar layout's memory, and the ways in which cells get in and out. */
#include "planar.h"

#include <stdlib.h>
#include <string.h>

enum { SCRATCH_WORDS = 3 * BAND_VECTORS * LINE_WORDS };

/* Returns the number of words. Loads reach a cache line before the first row and after the last. */
static int64_t lay_out(Planar *planar)
{
    const PlanarShape *shape = &planar->shape;
    Arena arena = {planar->pages.words, LINE_WORDS + shape->halo.rows * shape->row_pitch};
    planar->cells = arena_take(&arena, (shape->panel_rows + shape->halo.rows) * shape->row_pitch);
    planar->scratch = arena_take(&arena, SCRATCH_WORDS);
    planar->masks = arena_take(&arena, (MASK_OWN_COLUMNS + shape->depth) * shape->words);
    planar->places = arena_take(&arena, shape->words);
    for (int stage = 0; stage < MOST_STAGES; stage++)
        planar->above[stage] = arena_take(&arena, shape->words);
    planar->band.next = arena_take(&arena, BAND_VECTORS * shape->words);
    if (planar->plan->stencil->chance.drawn_cases)
        planar->band.cases = arena_take(&arena, shape->words * CASE_DIGITS * BAND_VECTORS);
    for (int i = 0; i < 2; i++)
        planar->changed[i] = arena_take(&arena, shape->bands);
    planar->changed_in_pass = arena_take(&arena, shape->bands);
    planar->is_written = arena_take(&arena, shape->bands);
    return arena.used;
}

/* The answer must hold for a block at any column, unless it is the only one. */
static int64_t planar_bytes(const BlockPlan *plan)
{
    BlockPlan moved = *plan;
    int64_t most = 0;
    for (moved.origin.column = block_is_lone(plan) ? 0 : 63; moved.origin.column >= 0;
         moved.origin.column--) {
        Planar planar = {.plan = plan, .shape = planar_shape(&moved)};
        most = max64(most, saturating_add(lay_out(&planar), sums_words(plan->stencil, planar.shape.words)));
    }
    return saturating_multiply(most, sizeof(uint64_t));
}

static void planar_free(void *cells)
{
    Planar *planar = cells;
    program_free(planar->program);
    sums_free(planar->sums);
    pages_free(&planar->pages);
    free(planar);
}

static void *planar_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Planar *planar = memory_allocate(1, sizeof *planar, error);
    if (!planar)
        return NULL;
    const Kernel *kernel = cpu_kernel(plan);
    PlanarShape shape = planar_shape(plan);
    *planar = (Planar){.plan = plan, .edges = edges, .kernel = kernel->planar, .shape = shape};
    planar->band = (PlanarBand){.row_pitch = shape.row_pitch,
                                .plane_pitch = shape.words,
                                .segments = shape.words / kernel->words,
                                .dying_states = plan->stencil->rule.dying_states};
    while ((planar->band.segments - 1) >> planar->band.grouping >= 64)
        planar->band.grouping++;
    planar->segment_shift = __builtin_ctzll(64 * (uint64_t)kernel->words) + planar->band.grouping;
    if (sums_are_needed(plan->stencil))
        planar->sums = sums_create(plan->stencil, planar->kernel, shape.words, error);
    else
        planar->program = program_for(plan, error);
    if (!(planar->sums || planar->program) ||
        !pages_allocate(&planar->pages, lay_out(planar), PAGES_FULLY_USED, error)) {
        planar_free(planar);
        return NULL;
    }
    lay_out(planar);
    planar_mark(planar);
    return planar;
}

/* The own cells of a stored row that have a bit in any of the planes from `first` to `end`. */
static int64_t count_in_planes(const Planar *planar, int64_t row, int first, int end)
{
    int64_t words = planar->shape.words, count = 0;
    const uint64_t *columns = planar_mask(planar, MASK_OWN_COLUMNS), *panels = planar_own_panels(planar, row);
    uint64_t *any = memset(planar->above[0], 0, (size_t)words * sizeof *any);
    for (const uint64_t *line = planar_row(planar, row) + first * words; first < end; first++, line += words)
        for (int64_t word = 0; word < words; word++)
            any[word] |= line[word] & columns[word] & panels[word];
    planar->kernel->count_tiles(&count, &(MapWindow){.tile = INT64_C(1) << 62}, any, 0,
                                (Region){0, 0, 1, 64 * words});
    return count;
}

/* Adds the own cells of a band to the totals, or with a sign of -1 takes them off. */
static void add_band_to_totals(Planar *planar, int64_t band, int sign)
{
    int planes = planar->plan->stencil->planes;
    int64_t top = planar->shape.first_band_row + band * BAND_ROWS;
    for (int64_t row = max64(top, 0); row < min64(top + BAND_ROWS, planar->shape.panel_rows); row++) {
        planar->totals.population += sign * count_in_planes(planar, row, 0, 1);
        planar->totals.dying += planes > 1 ? sign * count_in_planes(planar, row, 1, planes) : 0;
    }
}

/* Only the bands that were written are counted again, so that changing a few cells of a large block is cheap.
 */
static uint64_t *row_to_write(Planar *planar, int64_t row)
{
    int64_t band = planar_band_with(planar, row);
    if (!planar->is_written[band] && planar->has_started)
        add_band_to_totals(planar, band, -1);
    planar->is_written[band] = true;
    return planar_row(planar, row);
}

static void planar_write_part(void *cells, Region region, const uint64_t *plain, int64_t pitch)
{
    Planar *planar = cells;
    for (int64_t row = region.row; row < region.row + region.rows; row++) {
        Cell at = planar_locate(planar, row, region.column);
        uint64_t *line = row_to_write(planar, at.row);
        for (int plane = 0; plane < planar->plan->stencil->planes; plane++, plain += pitch)
            planar_copy_bits(line + plane * planar->shape.words, at.column, plain, 0, region.columns);
    }
}

static void planar_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Planar *planar = cells;
    for (int64_t row = region.row; region.columns > 0 && row < region.row + region.rows; row++) {
        Cell at = planar_locate(planar, row, region.column);
        const uint64_t *line = planar_row(planar, at.row);
        for (int plane = 0; plane < planar->plan->stencil->planes; plane++, plain += pitch) {
            plain[(region.columns - 1) >> 6] = 0;
            planar_copy_bits(plain, 0, line + plane * planar->shape.words, at.column, region.columns);
        }
    }
}

static void planar_edit(void *cells, CellWord word, CellEdit edit)
{
    Planar *planar = cells;
    for (uint64_t bits = word.bits; bits; bits &= bits - 1) {
        Cell at = planar_locate(planar, word.row, word.column + __builtin_ctzll(bits));
        uint64_t *alive = row_to_write(planar, at.row);
        bits_put(alive, at.column, 1, edit == CELLS_ADD || !bits_get(alive, at.column, 1));
        for (int plane = 1; plane < planar->plan->stencil->planes; plane++)
            bits_put(alive + plane * planar->shape.words, at.column, 1, 0);
    }
}

/* Takes together the rows that lie in one panel and in one row of the map. */
static void planar_count_part(const void *cells, const MapWindow *window, Region part)
{
    const Planar *planar = cells;
    if (map_is_one_total(window, part, planar->plan->size)) {
        window->counts[0] += planar->totals.population;
        return;
    }
    MapWindow moved = *window;
    moved.origin.column += part.column;
    for (int64_t row = part.row, end_row = part.row + part.rows, rows; row < end_row; row += rows) {
        Cell at = planar_locate(planar, row, part.column);
        int64_t in_map = window->origin.row + row;
        rows = min64(min64(end_row - row, planar->shape.panel_rows - at.row),
                     window->tile - in_map % window->tile);
        planar->kernel->count_tiles(window->counts + in_map / window->tile * window->pitch, &moved,
                                    planar->cells, planar->shape.row_pitch,
                                    (Region){at.row, at.column, rows, part.columns});
    }
}

/* Empty space stays empty, unless the rule has B0, so only the segments with cells or ghosts are woken. */
static void wake_occupied(Planar *planar)
{
    const PlanarShape *shape = &planar->shape;
    const Stencil *stencil = planar->plan->stencil;
    for (int64_t row = -shape->halo.rows; row < shape->panel_rows + shape->halo.rows; row++) {
        uint64_t occupied = stencil->births_alone ? ~UINT64_C(0) : 0;
        for (int plane = 0; plane < stencil->planes; plane++) {
            const uint64_t *line = planar_row(planar, row) + plane * shape->words;
            for (int64_t word = 0; word < shape->words; word++)
                occupied |= (uint64_t)(line[word] != 0) << (64 * word >> planar->segment_shift);
        }
        planar->changed_in_pass[planar_band_with(planar, row)] |= occupied;
    }
}

/* From here on, the totals are kept up by what changes. The chances may have been changed since the last
 * pass, and then any cell may be able to change again. */
static void planar_start(void *cells)
{
    Planar *planar = cells;
    for (int64_t band = 0; band < planar->shape.bands; band++) {
        if (!planar->is_written[band])
            continue;
        add_band_to_totals(planar, band, 1);
        planar->changed_in_pass[band] = planar->has_started ? ~UINT64_C(0) : 0;
        planar->is_written[band] = false;
    }
    if (!planar->has_started || chance_matters(&planar->plan->stencil->chance))
        wake_occupied(planar);
    planar->has_started = true;
}

static int64_t planar_differences(const void *cells, const void *other)
{
    const Planar *a = cells, *b = other;
    const PlanarShape *shape = &a->shape;
    if (memcmp(shape, &b->shape, sizeof *shape) != 0)
        return -1;
    uint64_t *own = a->above[0];
    Comparison line = {.mask = own,
                       .lanes = ~UINT64_C(0),
                       .words = shape->words,
                       .planes = a->plan->stencil->planes,
                       .plane_pitch = shape->words};
    int64_t count = 0;
    for (int64_t row = 0; row < shape->panel_rows; row++) {
        for (int64_t word = 0; (row == 0 || row == shape->last_rows) && word < shape->words; word++)
            own[word] = planar_mask(a, MASK_OWN_COLUMNS)[word] & planar_own_panels(a, row)[word];
        line.first = planar_row(a, row);
        line.second = planar_row(b, row);
        count += cpu_kernel(a->plan)->count_differences(&line);
    }
    return count;
}

const Layout planar_layout = {
    .bytes = planar_bytes,
    .create = planar_create,
    .free = planar_free,
    .write_part = planar_write_part,
    .edit = planar_edit,
    .start = planar_start,
    .publish = planar_publish,
    .read = planar_read,
    .count_part = planar_count_part,
    .differences = planar_differences,
    .pass_continue = planar_pass,
};
