/* Steps the planar layout. planar.h has the method. */
#include "planar.h"

#include <string.h>

/* One generation on its way down the block. */
typedef struct {
    int64_t index;      /* how many bands it is behind the first stage */
    int64_t generation; /* that it starts from */
    int64_t first_row, end_row;
    const uint64_t *changed_before;
    uint64_t *changed;
    uint64_t *above;
    int64_t above_row; /* of which `above` is a copy */
    Turnover turnover;
} Stage;

/* Ghosts beyond the seam lie across the universe's words, so they draw apart. */
static void draw_beyond_seam(const Planar *planar, const PlanarBand *band, const Drawing *drawing,
                             int64_t first, int64_t end)
{
    const BlockPlan *plan = planar->plan;
    int64_t vector_words = cpu_kernel(plan)->words;
    /* Each piece lies within one of the block's words, and within one of the universe's. */
    for (int64_t count; first < end; first += count) {
        int64_t at = planar->shape.lead + first, word = at / 64, segment = word / vector_words;
        int64_t column = wrap64(plan->origin.column + first, plan->stencil->universe.columns);
        count = min64(end - first, 64 - max64(at % 64, column % 64));
        if (!(band->awake & segment_bit(band, segment)))
            continue;
        uint64_t *next = band->next + (segment * BAND_VECTORS + 1) * vector_words + word % vector_words;
        CellWord place = {drawing->first_row, column - column % 64, low_bits(count) << column % 64};
        for (int64_t i = 0; i < band->rows; i++, next += vector_words) {
            uint64_t before = bits_get(band->cells + i * band->row_pitch, at, count) << column % 64;
            uint64_t after = bits_get(next, at % 64, count) << column % 64;
            after = chance_apply(drawing->chance, drawing->generation, place, before, after);
            bits_put(next, at % 64, count, after >> column % 64);
            place.row = place.row + 1 == drawing->universe_rows ? 0 : place.row + 1;
        }
    }
}

static uint64_t draw_band(const Planar *planar, const PlanarBand *band, int64_t generation, int64_t row)
{
    const BlockPlan *plan = planar->plan;
    Extent universe = plan->stencil->universe;
    Drawing drawing = {.chance = &plan->stencil->chance,
                       .generation = generation,
                       .first_row = wrap64(plan->origin.row + row, universe.rows),
                       .universe_rows = universe.rows,
                       .words = planar->universe_words,
                       .columns = planar->drawn};
    uint64_t restless = planar->kernel->apply_chance(band, &drawing);
    if (!planar_has_seam(plan))
        return restless;
    int64_t columns = plan->size.columns, halo = planar->shape.halo.columns;
    if (!plan->is_wall[SIDE_WEST] && plan->origin.column == 0)
        draw_beyond_seam(planar, band, &drawing, -halo, 0);
    if (!plan->is_wall[SIDE_EAST] && plan->origin.column + columns == universe.columns)
        draw_beyond_seam(planar, band, &drawing, columns, columns + halo);
    return restless;
}

/* Sums are made for whole rows, so with them a band wakes as one. */
static uint64_t awake_segments(const Planar *planar, const Stage *stage, int64_t index)
{
    const Stencil *stencil = planar->plan->stencil;
    if (!planar->plan->may_skip || stencil->chance.noise > 0)
        return ~UINT64_C(0);
    int64_t reach = divide_up(stencil->reach.rows, BAND_ROWS);
    uint64_t near = 0;
    for (int64_t i = max64(0, index - reach); i < min64(planar->shape.bands, index + reach + 1); i++)
        near |= stage->changed_before[i];
    return near && planar->sums ? ~UINT64_C(0) : near | near << 1 | near >> 1;
}

static void step_band(Planar *planar, Stage *stage, int64_t index)
{
    const PlanarKernel *kernel = planar->kernel;
    int64_t top = planar->shape.first_band_row + index * BAND_ROWS;
    int64_t row = max64(top, stage->first_row), end = min64(top + BAND_ROWS, stage->end_row);
    stage->changed[index] = 0;
    uint64_t awake = row < end ? awake_segments(planar, stage, index) : 0;
    if (!awake)
        return;
    PlanarBand band = planar->band;
    band.cells = planar_row(planar, row);
    band.rows = end - row;
    band.awake = awake;
    /* The stages share the fetching of the band that the first will come to next. */
    int64_t band_bytes = BAND_ROWS * band.row_pitch * (int64_t)sizeof(uint64_t);
    band.upcoming =
        (const char *)band.cells + (stage->index + 1) * band_bytes + stage->index * band_bytes / MOST_STAGES;
    band.upcoming_stride = divide_up(band_bytes, band.segments * MOST_STAGES * BAND_ROWS);
    if (planar->sums) {
        sums_apply(planar->sums, &band, row);
    } else {
        kernel->apply_program(&band, planar->program,
                              stage->above_row == row - 1 ? stage->above : planar_row(planar, row - 1),
                              planar->scratch);
        stage->above_row = end - 1;
        memcpy(stage->above, planar_row(planar, end - 1), (size_t)planar->shape.words * sizeof(uint64_t));
    }
    if (chance_matters(&planar->plan->stencil->chance))
        stage->changed[index] = draw_band(planar, &band, stage->generation, row);
    int64_t own_rows = row < 0 ? 0 : clamp64(planar->plan->size.rows - row, 0, band.rows);
    stage->changed[index] |= kernel->commit(&band, planar->own, own_rows, &stage->turnover);
}

/* A generation must be right for the own cells, and for the ghosts that the `later` ones need. */
static Stage begin_stage(Planar *planar, int64_t generation, int64_t later, int64_t index)
{
    const BlockPlan *plan = planar->plan;
    int64_t beyond = later * plan->stencil->reach.rows;
    planar->now = !planar->now;
    return (Stage){.generation = generation,
                   .first_row = plan->is_wall[SIDE_NORTH] ? 0 : -beyond,
                   .end_row = plan->size.rows + (plan->is_wall[SIDE_SOUTH] ? 0 : beyond),
                   .changed_before = planar->changed[!planar->now],
                   .changed = planar->changed[planar->now],
                   .index = index,
                   .above = planar->above[index],
                   .above_row = INT64_MIN};
}

static Counts end_stage(Planar *planar, Turnover turnover)
{
    Counts *totals = &planar->totals;
    totals->population += turnover.births - turnover.deaths;
    totals->changes = turnover.births + turnover.deaths;
    if (planar->band.dying_states)
        totals->dying += turnover.deaths - turnover.expired;
    return *totals;
}

/* The pass's generations from `done` to `end`, on one set of ghosts. */
static void step_on_ghosts(Planar *planar, Pass *pass, int64_t done, int64_t end)
{
    planar_take_ghosts(planar);
    for (int64_t count; done < end; done += count) {
        Stage stages[MOST_STAGES];
        count = planar->sums ? 1 : min64(MOST_STAGES, end - done);
        for (int64_t i = 0; i < count; i++)
            stages[i] = begin_stage(planar, pass->generation + done + i, end - 1 - done - i, i);
        if (planar->sums)
            sums_forget(planar->sums);
        for (int64_t front = 0; front < planar->shape.bands + count - 1; front++)
            for (int64_t i = max64(0, front - planar->shape.bands + 1); i < min64(count, front + 1); i++)
                step_band(planar, &stages[i], front - i);
        for (int64_t i = 0; i < count; i++)
            pass->counts[done + i] = end_stage(planar, stages[i].turnover);
    }
}

void planar_pass(void *cells, Pass *pass)
{
    Planar *planar = cells;
    const BlockPlan *plan = planar->plan;
    if (!block_is_lone(plan)) {
        step_on_ghosts(planar, pass, 0, pass->generations);
        planar_publish(planar);
        return;
    }
    for (int64_t done = 0; done < pass->generations; done += plan->depth) {
        planar_publish(planar);
        edges_wrap(planar->edges, plan);
        step_on_ghosts(planar, pass, done, min64(done + plan->depth, pass->generations));
    }
}
