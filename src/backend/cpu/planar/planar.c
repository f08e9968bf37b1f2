/* The planar layout's memory, and the ways in which cells get in and out. */
#include "planar.h"

#include <stdlib.h>
#include <string.h>

/* A deep halo keeps the rows in the cache for some generations, and the sides are copied less often. That
 * pays while the ghosts are a small share of the block. */
static BlockPlan with_own_depth(BlockPlan plan)
{
    enum { LEAST_HALO = 4, MOST_HALO = 32, ROWS_PER_GHOST = 64 };
    Extent size = plan.size, reach = plan.stencil->reach;
    int64_t halo = clamp64(size.rows / ROWS_PER_GHOST, LEAST_HALO, MOST_HALO);
    if (block_is_lone(&plan))
        plan.depth = clamp64(halo / max64(reach.rows, reach.columns), 1,
                             min64(size.rows / reach.rows, size.columns / reach.columns));
    return plan;
}

static PlanarShape shape_of(const BlockPlan *plan)
{
    PlanarShape shape = {.halo = frame_shape(plan).halo};
    int64_t margin = shape.halo.columns + sums_dead_margin(plan->stencil);
    shape.lead = margin + ((plan->origin.column - margin) & 63);
    shape.words = round_up(words_for(shape.lead + plan->size.columns + margin), LINE_WORDS);
    /* With an odd number of lines from row to row, the rows of a segment fall in different sets of the cache.
     */
    shape.row_pitch = plan->stencil->planes * shape.words;
    shape.row_pitch |= shape.row_pitch > 4 * (int64_t)LINE_WORDS ? LINE_WORDS : 0;
    shape.first_band_row = -round_up(shape.halo.rows, BAND_ROWS);
    shape.bands = divide_up(plan->size.rows + shape.halo.rows - shape.first_band_row, BAND_ROWS);
    return shape;
}

/* Loads reach a vector before the first row and after the last. */
static int64_t cell_words(const BlockPlan *plan, const PlanarShape *shape)
{
    return saturating_add(saturating_multiply(plan->size.rows + 2 * shape->halo.rows, shape->row_pitch),
                          2 * (int64_t)LINE_WORDS);
}

enum { MARKING_ROWS = 4, SCRATCH_WORDS = 3 * BAND_VECTORS * LINE_WORDS };

static int64_t work_words(const PlanarShape *shape)
{
    return (MARKING_ROWS + MOST_STAGES + BAND_VECTORS) * shape->words + SCRATCH_WORDS + 2 * shape->bands;
}

static int64_t planar_bytes(const BlockPlan *plan)
{
    /* The answer must hold for a block at any column. */
    BlockPlan widest = with_own_depth(*plan);
    FrameShape frame = frame_shape(&widest);
    widest.origin.column = frame.halo.columns + sums_dead_margin(plan->stencil) + 63;
    PlanarShape shape = shape_of(&widest);
    int64_t words = work_words(&shape) + sums_words(plan->stencil, shape.words) +
                    (block_is_lone(plan) ? 2 * frame_words(&frame) : 0);
    return saturating_multiply(saturating_add(cell_words(plan, &shape), words), sizeof(uint64_t));
}

static void planar_free(void *cells)
{
    Planar *planar = cells;
    program_free(planar->program);
    sums_free(planar->sums);
    pages_free(&planar->pages);
    pages_free(&planar->work);
    edges_free(&planar->lone_edges);
    free(planar);
}

static uint64_t *take_words(uint64_t **memory, int64_t count)
{
    *memory += count;
    return *memory - count;
}

static uint64_t *mark_columns(const PlanarShape *shape, uint64_t **memory, int64_t first, int64_t end)
{
    uint64_t *row = take_words(memory, shape->words);
    for (int64_t word = 0; word < shape->words; word++)
        row[word] = bit_range(shape->lead + first - 64 * word, shape->lead + end - 64 * word);
    return row;
}

static void divide_work(Planar *planar)
{
    const BlockPlan *plan = planar->plan;
    const PlanarShape *shape = &planar->shape;
    uint64_t *memory = planar->work.words;
    int64_t first = plan->is_wall[SIDE_WEST] ? 0 : -shape->halo.columns;
    int64_t end = plan->size.columns + (plan->is_wall[SIDE_EAST] ? 0 : shape->halo.columns);
    PlanarBand *band = &planar->band;
    *band = (PlanarBand){.row_pitch = shape->row_pitch,
                         .plane_pitch = shape->words,
                         .segments = shape->words / cpu_kernel(plan)->words,
                         .dying_states = plan->stencil->rule.dying_states,
                         .inside = mark_columns(shape, &memory, first, end)};
    while ((band->segments - 1) >> band->grouping >= 64)
        band->grouping++;
    planar->own = mark_columns(shape, &memory, 0, plan->size.columns);
    int64_t columns = plan->stencil->universe.columns, origin = plan->origin.column;
    planar->drawn = planar_has_seam(plan)
                        ? mark_columns(shape, &memory, max64(first, -origin), min64(end, columns - origin))
                        : mark_columns(shape, &memory, first, end);
    planar->universe_words = take_words(&memory, shape->words);
    for (int64_t word = 0; word < shape->words; word++)
        planar->universe_words[word] =
            (uint64_t)wrap64((origin - shape->lead) / 64 + word, words_for(columns));
    for (int stage = 0; stage < MOST_STAGES; stage++)
        planar->above[stage] = take_words(&memory, shape->words);
    band->next = take_words(&memory, BAND_VECTORS * shape->words);
    planar->scratch = take_words(&memory, SCRATCH_WORDS);
    for (int i = 0; i < 2; i++)
        planar->changed[i] = take_words(&memory, shape->bands);
}

static void *planar_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Planar *planar = memory_allocate(1, sizeof *planar, error);
    if (!planar)
        return NULL;
    const Kernel *kernel = cpu_kernel(plan);
    bool is_lone = block_is_lone(plan);
    planar->lone_plan = with_own_depth(*plan);
    planar->plan = plan = is_lone ? &planar->lone_plan : plan;
    planar->edges = is_lone ? &planar->lone_edges : edges;
    planar->kernel = kernel->planar;
    planar->shape = shape_of(plan);
    if (sums_are_needed(plan->stencil))
        planar->sums = sums_create(plan->stencil, planar->kernel, planar->shape.words, error);
    else
        planar->program = program_create(plan->stencil, kernel->machine, kernel->words, error);
    if ((planar->sums || planar->program) && (!is_lone || edges_create(planar->edges, plan, error)) &&
        pages_allocate(&planar->pages, cell_words(plan, &planar->shape), PAGES_FULLY_USED, error) &&
        pages_allocate(&planar->work, work_words(&planar->shape), PAGES_SPARSELY_USED, error)) {
        divide_work(planar);
        return planar;
    }
    planar_free(planar);
    return NULL;
}

/* Line `line` of some rows is one plane of one of them, as block.h numbers them. */
static uint64_t *line_at(const Planar *planar, int64_t first_row, int64_t line)
{
    int planes = planar->plan->stencil->planes;
    return planar_row(planar, first_row + line / planes) + line % planes * planar->shape.words;
}

static void planar_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain,
                              int64_t pitch)
{
    Planar *planar = cells;
    for (int64_t line = 0; line < rows * planar->plan->stencil->planes; line++)
        bits_copy(line_at(planar, first_row, line), planar->shape.lead, plain + line * pitch, 0,
                  planar->plan->size.columns);
}

static void planar_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Planar *planar = cells;
    for (int64_t line = 0; region.columns > 0 && line < region.rows * planar->plan->stencil->planes; line++) {
        plain[line * pitch + words_for(region.columns) - 1] = 0;
        bits_copy(plain + line * pitch, 0, line_at(planar, region.row, line),
                  planar->shape.lead + region.column, region.columns);
    }
}

static void planar_edit(void *cells, CellWord word, CellEdit edit)
{
    Planar *planar = cells;
    for (uint64_t bits = word.bits; bits; bits &= bits - 1) {
        int64_t at = planar->shape.lead + word.column + __builtin_ctzll(bits);
        uint64_t *alive = planar_row(planar, word.row);
        bits_put(alive, at, 1, edit == CELLS_ADD || !bits_get(alive, at, 1));
        for (int plane = 1; plane < planar->plan->stencil->planes; plane++)
            bits_put(line_at(planar, word.row, plane), at, 1, 0);
    }
}

static void planar_count_map(const void *cells, const MapWindow *window, int64_t first_row, int64_t end_row)
{
    const Planar *planar = cells;
    int64_t lead = planar->shape.lead;
    for (int64_t row = first_row; row < end_row; row++)
        planar->kernel->count_tiles(window->counts +
                                        (window->origin.row + row) / window->tile * window->pitch,
                                    planar_row(planar, row), lead, lead + planar->plan->size.columns,
                                    window->origin.column, window->tile);
}

/* From here on, the totals are kept up by what changes. */
static void planar_start(void *cells)
{
    Planar *planar = cells;
    int64_t words = planar->shape.words, lead = planar->shape.lead, end = lead + planar->plan->size.columns;
    int planes = planar->plan->stencil->planes;
    uint64_t *dying = planar->above[0];
    planar->totals = (Counts){0};
    for (int64_t row = 0; row < planar->plan->size.rows; row++) {
        const uint64_t *alive = planar_row(planar, row);
        planar->kernel->count_tiles(&planar->totals.population, alive, lead, end, 0, MAX_SIDE + 1);
        if (planes == 1)
            continue;
        memset(dying, 0, (size_t)words * sizeof *dying);
        for (int plane = 1; plane < planes; plane++)
            for (int64_t word = 0; word < words; word++)
                dying[word] |= alive[plane * words + word];
        planar->kernel->count_tiles(&planar->totals.dying, dying, lead, end, 0, MAX_SIDE + 1);
    }
    memset(planar->changed[planar->now], 0xFF, (size_t)planar->shape.bands * sizeof(uint64_t));
}

const Layout planar_layout = {
    .bytes = planar_bytes,
    .create = planar_create,
    .free = planar_free,
    .write_rows = planar_write_rows,
    .edit = planar_edit,
    .start = planar_start,
    .publish = planar_publish,
    .read = planar_read,
    .count_map = planar_count_map,
    .pass_continue = planar_pass,
    .wraps_itself = true,
};
