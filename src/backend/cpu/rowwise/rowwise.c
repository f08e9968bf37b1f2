/* The rowwise layout's memory, and the ways in which cells get in and out. */
#include "rowwise.h"

#include <stdlib.h>
#include <string.h>

enum { SCRATCH_WORDS = 3 * BAND_VECTORS * LINE_WORDS };

/* Points the layout's arrays into its pages, if it has those yet, and returns the number of words that they
 * take. Loads reach a cache line before the first row and after the last. */
static int64_t lay_out(Rowwise *rowwise)
{
    const RowwiseShape *shape = &rowwise->shape;
    Arena arena = {rowwise->pages.words, LINE_WORDS + shape->halo.rows * shape->row_pitch};
    rowwise->cells = arena_take(&arena, (shape->panel_rows + shape->halo.rows) * shape->row_pitch);
    rowwise->scratch = arena_take(&arena, SCRATCH_WORDS);
    rowwise->masks = arena_take(&arena, (MASK_OWN_COLUMNS + shape->depth) * shape->words);
    rowwise->places = arena_take(&arena, shape->words);
    for (int stage = 0; stage < MOST_STAGES; stage++)
        rowwise->above[stage] = arena_take(&arena, shape->words);
    rowwise->band.next = arena_take(&arena, BAND_VECTORS * shape->words);
    if (rowwise->plan->stencil->chance.drawn_cases)
        rowwise->band.cases = arena_take(&arena, shape->words * CASE_DIGITS * BAND_VECTORS);
    for (int i = 0; i < 2; i++)
        rowwise->changed[i] = arena_take(&arena, shape->bands);
    rowwise->changed_in_pass = arena_take(&arena, shape->bands);
    rowwise->is_written = arena_take(&arena, shape->bands);
    return arena.used;
}

/* The memory depends on where the block's first column lies in a word. Unless the block is lone, that may
 * change with the cuts, so this takes the worst case. */
static int64_t rowwise_bytes(const BlockPlan *plan)
{
    BlockPlan moved = *plan;
    int64_t most = 0;
    for (moved.origin.column = block_is_lone(plan) ? 0 : 63; moved.origin.column >= 0;
         moved.origin.column--) {
        Rowwise rowwise = {.plan = plan, .shape = rowwise_shape(&moved)};
        most = max64(most, saturating_add(lay_out(&rowwise), sums_words(plan->stencil, rowwise.shape.words)));
    }
    return saturating_multiply(most, sizeof(uint64_t));
}

static void rowwise_free(void *cells)
{
    Rowwise *rowwise = cells;
    program_free(rowwise->program);
    sums_free(rowwise->sums);
    pages_free(&rowwise->pages);
    free(rowwise);
}

static void *rowwise_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Rowwise *rowwise = memory_allocate(1, sizeof *rowwise, error);
    if (!rowwise)
        return NULL;
    const Kernel *kernel = cpu_kernel(plan);
    RowwiseShape shape = rowwise_shape(plan);
    *rowwise = (Rowwise){.plan = plan, .edges = edges, .kernel = kernel->rowwise, .shape = shape};
    rowwise->band = (RowwiseBand){.row_pitch = shape.row_pitch,
                                  .bitplane_pitch = shape.words,
                                  .segments = shape.words / kernel->words,
                                  .dying_states = plan->stencil->rule.dying_states};
    while ((rowwise->band.segments - 1) >> rowwise->band.grouping >= 64)
        rowwise->band.grouping++;
    rowwise->segment_shift = __builtin_ctzll(64 * (uint64_t)kernel->words) + rowwise->band.grouping;
    if (sums_are_needed(plan->stencil))
        rowwise->sums = sums_create(plan->stencil, rowwise->kernel, shape.words, error);
    else
        rowwise->program = program_for(plan, error);
    if (!(rowwise->sums || rowwise->program) ||
        !pages_allocate(&rowwise->pages, lay_out(rowwise), PAGES_FULLY_USED, error)) {
        rowwise_free(rowwise);
        return NULL;
    }
    lay_out(rowwise);
    rowwise_mark(rowwise);
    return rowwise;
}

/* Counts the block's own cells in a stored row that have a bit in any of the bitplanes from `first` to
 * `end`. */
static int64_t count_in_bitplanes(const Rowwise *rowwise, int64_t row, int first, int end)
{
    int64_t words = rowwise->shape.words, count = 0;
    const uint64_t *columns = rowwise_mask(rowwise, MASK_OWN_COLUMNS),
                   *panels = rowwise_own_panels(rowwise, row);
    uint64_t *any = rowwise->above[0];
    memset(any, 0, (size_t)words * sizeof *any);
    for (const uint64_t *line = rowwise_row(rowwise, row) + first * words; first < end;
         first++, line += words)
        for (int64_t word = 0; word < words; word++)
            any[word] |= line[word] & columns[word] & panels[word];
    rowwise->kernel->count_tiles(&count, &(MapPart){.tile = INT64_C(1) << 62}, any, 0,
                                 (Region){0, 0, 1, 64 * words});
    return count;
}

/* Adds the own cells of a band to the totals, or with a sign of -1 takes them off. */
static void add_band_to_totals(Rowwise *rowwise, int64_t band, int sign)
{
    int bitplanes = rowwise->plan->stencil->bitplanes;
    int64_t top = rowwise->shape.first_band_row + band * BAND_ROWS;
    for (int64_t row = max64(top, 0); row < min64(top + BAND_ROWS, rowwise->shape.panel_rows); row++) {
        rowwise->totals.population += sign * count_in_bitplanes(rowwise, row, 0, 1);
        rowwise->totals.dying += bitplanes > 1 ? sign * count_in_bitplanes(rowwise, row, 1, bitplanes) : 0;
    }
}

/* Returns a stored row that is about to be written, and takes its band off the totals. The next start counts
 * only such bands again, so changing a few cells of a large block is cheap. */
static uint64_t *row_to_write(Rowwise *rowwise, int64_t row)
{
    int64_t band = rowwise_band_with(rowwise, row);
    if (!rowwise->is_written[band] && rowwise->has_started)
        add_band_to_totals(rowwise, band, -1);
    rowwise->is_written[band] = true;
    return rowwise_row(rowwise, row);
}

static void rowwise_write_part(void *cells, Region region, const uint64_t *plain, int64_t pitch)
{
    Rowwise *rowwise = cells;
    for (int64_t row = region.row; row < region.row + region.rows; row++) {
        Cell at = rowwise_locate(rowwise, row, region.column);
        uint64_t *line = row_to_write(rowwise, at.row);
        for (int bitplane = 0; bitplane < rowwise->plan->stencil->bitplanes; bitplane++, plain += pitch)
            rowwise_copy_bits(line + bitplane * rowwise->shape.words, at.column, plain, 0, region.columns);
    }
}

static void rowwise_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Rowwise *rowwise = cells;
    for (int64_t row = region.row; region.columns > 0 && row < region.row + region.rows; row++) {
        Cell at = rowwise_locate(rowwise, row, region.column);
        const uint64_t *line = rowwise_row(rowwise, at.row);
        for (int bitplane = 0; bitplane < rowwise->plan->stencil->bitplanes; bitplane++, plain += pitch) {
            plain[(region.columns - 1) >> 6] = 0;
            rowwise_copy_bits(plain, 0, line + bitplane * rowwise->shape.words, at.column, region.columns);
        }
    }
}

static void rowwise_edit(void *cells, CellWord word, CellEdit edit)
{
    Rowwise *rowwise = cells;
    for (uint64_t bits = word.bits; bits; bits &= bits - 1) {
        Cell at = rowwise_locate(rowwise, word.row, word.column + __builtin_ctzll(bits));
        uint64_t *alive = row_to_write(rowwise, at.row);
        bits_put(alive, at.column, 1, edit == CELLS_ADD || !bits_get(alive, at.column, 1));
        for (int bitplane = 1; bitplane < rowwise->plan->stencil->bitplanes; bitplane++)
            bits_put(alive + bitplane * rowwise->shape.words, at.column, 1, 0);
    }
}

/* Counts in runs of rows that lie in one panel and in one row of the map. */
static void rowwise_count_part(const void *cells, const MapPart *map_part, Region part)
{
    const Rowwise *rowwise = cells;
    if (map_is_one_total(map_part, part, rowwise->plan->size)) {
        map_part->counts[0] += rowwise->totals.population;
        return;
    }
    MapPart moved = *map_part;
    moved.origin.column += part.column;
    for (int64_t row = part.row, end_row = part.row + part.rows, rows; row < end_row; row += rows) {
        Cell at = rowwise_locate(rowwise, row, part.column);
        int64_t in_map = map_part->origin.row + row;
        rows = min64(min64(end_row - row, rowwise->shape.panel_rows - at.row),
                     map_part->tile - in_map % map_part->tile);
        rowwise->kernel->count_tiles(map_part->counts + in_map / map_part->tile * map_part->pitch, &moved,
                                     rowwise->cells, rowwise->shape.row_pitch,
                                     (Region){at.row, at.column, rows, part.columns});
    }
}

/* Wakes the segments that have cells or ghosts. Under B0 it wakes all, because empty space does not stay
 * empty. */
static void wake_occupied(Rowwise *rowwise)
{
    const RowwiseShape *shape = &rowwise->shape;
    const Stencil *stencil = rowwise->plan->stencil;
    for (int64_t row = -shape->halo.rows; row < shape->panel_rows + shape->halo.rows; row++) {
        uint64_t occupied = stencil->births_alone ? ~UINT64_C(0) : 0;
        for (int bitplane = 0; bitplane < stencil->bitplanes; bitplane++) {
            const uint64_t *line = rowwise_row(rowwise, row) + bitplane * shape->words;
            for (int64_t word = 0; word < shape->words; word++)
                occupied |= (uint64_t)(line[word] != 0) << (64 * word >> rowwise->segment_shift);
        }
        rowwise->changed_in_pass[rowwise_band_with(rowwise, row)] |= occupied;
    }
}

/* Counts the written bands, and wakes them. From here on, each generation's changes keep the totals up to
 * date. With chance it wakes all occupied segments, because the chances may have been changed since the last
 * pass. */
static void rowwise_start(void *cells)
{
    Rowwise *rowwise = cells;
    for (int64_t band = 0; band < rowwise->shape.bands; band++) {
        if (!rowwise->is_written[band])
            continue;
        add_band_to_totals(rowwise, band, 1);
        rowwise->changed_in_pass[band] = rowwise->has_started ? ~UINT64_C(0) : 0;
        rowwise->is_written[band] = false;
    }
    if (!rowwise->has_started || chance_matters(&rowwise->plan->stencil->chance))
        wake_occupied(rowwise);
    rowwise->has_started = true;
}

static int64_t rowwise_differences(const void *cells, const void *other)
{
    const Rowwise *a = cells, *b = other;
    const RowwiseShape *shape = &a->shape;
    if (memcmp(shape, &b->shape, sizeof *shape) != 0)
        return -1;
    uint64_t *own = a->above[0];
    Comparison line = {.mask = own,
                       .lanes = ~UINT64_C(0),
                       .words = shape->words,
                       .bitplanes = a->plan->stencil->bitplanes,
                       .bitplane_pitch = shape->words};
    int64_t count = 0;
    for (int64_t row = 0; row < shape->panel_rows; row++) {
        for (int64_t word = 0; (row == 0 || row == shape->last_rows) && word < shape->words; word++)
            own[word] = rowwise_mask(a, MASK_OWN_COLUMNS)[word] & rowwise_own_panels(a, row)[word];
        line.first = rowwise_row(a, row);
        line.second = rowwise_row(b, row);
        count += cpu_kernel(a->plan)->count_differences(&line);
    }
    return count;
}

const Layout rowwise_layout = {
    .bytes = rowwise_bytes,
    .create = rowwise_create,
    .free = rowwise_free,
    .write_part = rowwise_write_part,
    .edit = rowwise_edit,
    .start = rowwise_start,
    .publish = rowwise_publish,
    .read = rowwise_read,
    .count_part = rowwise_count_part,
    .differences = rowwise_differences,
    .pass_continue = rowwise_pass,
};
