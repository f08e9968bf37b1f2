/* Steps the rowwise layout, by the method that rowwise.h describes. */
#include "rowwise.h"

#include <string.h>

/* A stage is one generation on its way down the block. */
typedef struct {
    int64_t index, count; /* it runs `index` bands behind the first of `count` stages */
    int64_t generation;   /* the generation that it starts from */
    int64_t rings;        /* the rings of ghosts that it steps too, each a reach deep */
    const uint64_t *changed_before;
    uint64_t *changed;
    int64_t above_row;  /* the row of which the stage's `above` is a copy */
    int64_t summed_end; /* `sums` is set up for the bands before this one */
    Turnover turnover;
    uint64_t can_change; /* not 0 if any cell has changed, or would have but for chance */
    uint64_t drawn;      /* not 0 if a draw was made for any cell */
} RowwiseStage;

/* Draws the fates of the cells in `place` whose cases are drawn, and returns `after` with those fates.
 * `digits` points to one word of a band's `cases`, which is shifted east by `shift` to line up with
 * `place`. */
static uint64_t draw_cases(const Drawing *drawing, CellWord place, const uint64_t *digits, int64_t pitch,
                           int64_t shift, uint64_t after)
{
    for (uint32_t rest = drawing->chance->drawn_cases; rest; rest &= rest - 1) {
        int which = __builtin_ctz(rest);
        uint64_t same = ~UINT64_C(0);
        for (int digit = 0; digit < CASE_DIGITS; digit++)
            same &= which >> digit & 1 ? digits[digit * pitch] : ~digits[digit * pitch];
        CellWord cells = {place.row, place.column, place.bits & (shift < 0 ? same >> -shift : same << shift)};
        after = (after & ~cells.bits) | chance_of_case(drawing->chance, which, drawing->generation, cells);
    }
    return after;
}

/* Makes the draws for a panel's ghost columns from `first` to `end`, which lie beyond the seam (see
 * rowwise_has_seam). Their words do not line up with the universe's, so they draw one piece at a time. */
static void draw_beyond_seam(const Rowwise *rowwise, const RowwiseBand *band, const Drawing *drawing,
                             int64_t panel, int64_t first, int64_t end)
{
    const BlockPlan *plan = rowwise->plan;
    const RowwiseShape *shape = &rowwise->shape;
    int64_t vector_words = cpu_kernel(plan)->words;
    int64_t row =
        (plan->origin.row + panel * shape->panel_rows + drawing->rows_down) % drawing->universe_rows;
    /* Each piece lies within one of the block's words, and within one of the universe's. */
    for (int64_t count; first < end; first += count) {
        int64_t at = shape->lead + panel * shape->panel_pitch + first, word = at / 64,
                segment = word / vector_words;
        int64_t column = wrap64(plan->origin.column + first, plan->stencil->universe.columns);
        count = min64(end - first, 64 - max64(at % 64, column % 64));
        if (!(band->awake & segment_bit(band, segment)))
            continue;
        uint64_t *next = band->next + (segment * BAND_VECTORS + 1) * vector_words + word % vector_words;
        CellWord place = {row, column - column % 64, low_bits(count) << column % 64};
        for (int64_t i = 0; i < band->rows; i++, next += vector_words) {
            uint64_t before = bits_get(band->cells + i * band->row_pitch, at, count) << column % 64;
            uint64_t after = bits_get(next, at % 64, count) << column % 64;
            if (band->cases)
                after =
                    draw_cases(drawing, place,
                               band->cases + (segment * BAND_VECTORS + 1 + i) * vector_words * CASE_DIGITS +
                                   word % vector_words,
                               vector_words, column % 64 - at % 64, after);
            after = chance_apply(drawing->chance, drawing->generation, place, before, after);
            bits_put(next, at % 64, count, after >> column % 64);
            place.row = place.row + 1 == drawing->universe_rows ? 0 : place.row + 1;
        }
    }
}

/* Applies chance to a band that begins at this stored row. Returns the segments in which a draw could have
 * changed a cell. */
static uint64_t draw_band(const Rowwise *rowwise, const RowwiseStage *stage, const RowwiseBand *band,
                          int64_t row)
{
    const BlockPlan *plan = rowwise->plan;
    Extent universe = plan->stencil->universe;
    Drawing drawing = {.chance = &plan->stencil->chance,
                       .generation = stage->generation,
                       .rows_down = wrap64(row, universe.rows),
                       .universe_rows = universe.rows,
                       .places = rowwise->places,
                       .columns = rowwise_mask(rowwise, MASK_BEFORE_SEAM)};
    uint64_t unsettled = rowwise->kernel->apply_chance(band, &drawing);
    int64_t columns = plan->size.columns, beyond = stage->rings * plan->stencil->reach.columns;
    for (int64_t panel = 0; beyond && rowwise_has_seam(plan) && panel < rowwise->shape.panels; panel++) {
        if (!plan->is_wall[SIDE_WEST] && plan->origin.column == 0)
            draw_beyond_seam(rowwise, band, &drawing, panel, -beyond, 0);
        if (!plan->is_wall[SIDE_EAST] && plan->origin.column + columns == universe.columns)
            draw_beyond_seam(rowwise, band, &drawing, panel, columns, columns + beyond);
    }
    return unsettled;
}

/* Nothing can be skipped under noise, because noise can change any cell. */
static bool may_skip(const Rowwise *rowwise)
{
    return rowwise->plan->may_skip && !(rowwise->plan->stencil->chance.noise > 0);
}

/* Returns the segments of a band that are within reach of a change in the generation before. */
static uint64_t awake_segments(const Rowwise *rowwise, const RowwiseStage *stage, int64_t index)
{
    uint64_t all = low_bits(((rowwise->band.segments - 1) >> rowwise->band.grouping) + 1), near = 0;
    if (!may_skip(rowwise))
        return all;
    Extent reach = rowwise->plan->stencil->reach;
    int64_t bands = divide_up(reach.rows, BAND_ROWS);
    for (int64_t i = max64(0, index - bands); i < min64(rowwise->shape.bands, index + bands + 1); i++)
        near |= stage->changed_before[i];
    for (int64_t covered = 0; covered < reach.columns; covered += INT64_C(1) << rowwise->segment_shift)
        near |= near << 1 | near >> 1;
    return near & all;
}

/* Sets up the sums from this band on. Sums run down the block in a fixed range of columns, so the range must
 * cover all awake bands up to the next deep gap. Below a gap as deep as the reach, the sums can begin afresh
 * from rows that have not been overwritten. */
static void begin_sums(const Rowwise *rowwise, RowwiseStage *stage, int64_t index)
{
    int64_t gap = divide_up(rowwise->plan->stencil->reach.rows, BAND_ROWS);
    uint64_t segments = 0;
    for (stage->summed_end = index; index < min64(rowwise->shape.bands, stage->summed_end + gap); index++) {
        uint64_t awake = awake_segments(rowwise, stage, index);
        segments |= awake;
        stage->summed_end = awake ? index + 1 : stage->summed_end;
    }
    sums_begin(rowwise->sums, (int64_t)__builtin_ctzll(segments) << rowwise->segment_shift,
               (int64_t)(64 - __builtin_clzll(segments)) << rowwise->segment_shift);
}

/* Steps rowwise->band, which begins at `row`. Returns the segments that changed, or that other draws could
 * have changed. */
static uint64_t step_rows(Rowwise *rowwise, RowwiseStage *stage, int64_t row)
{
    const RowwiseBand *band = &rowwise->band;
    if (rowwise->sums) {
        sums_apply(rowwise->sums, band, row);
    } else {
        uint64_t *above = rowwise->above[stage->index];
        const uint64_t *before = stage->above_row == row - 1 ? above : rowwise_row(rowwise, row - 1);
        rowwise->kernel->apply_program(band, rowwise->program, before, rowwise->scratch);
        if (band->cases)
            rowwise->kernel->find_cases(band, rowwise->plan->stencil->counted, before);
        stage->above_row = row + band->rows - 1;
        memcpy(above, rowwise_row(rowwise, stage->above_row), (size_t)rowwise->shape.words * sizeof *above);
    }
    uint64_t changed =
        chance_matters(&rowwise->plan->stencil->chance) ? draw_band(rowwise, stage, band, row) : 0;
    stage->drawn |= changed;
    return changed | rowwise->kernel->commit(band, &stage->turnover);
}

static void step_band(Rowwise *rowwise, RowwiseStage *stage, int64_t index)
{
    const RowwiseShape *shape = &rowwise->shape;
    const BlockPlan *plan = rowwise->plan;
    int64_t top = shape->first_band_row + index * BAND_ROWS,
            beyond = stage->rings * plan->stencil->reach.rows;
    int64_t row = max64(top, -beyond), end = min64(top + BAND_ROWS, shape->panel_rows + beyond);
    RowwiseBand *band = &rowwise->band;
    stage->changed[index] = 0;
    if (row >= end)
        return;
    band->awake = awake_segments(rowwise, stage, index);
    if (!band->awake)
        return;
    if (rowwise->sums && index >= stage->summed_end)
        begin_sums(rowwise, stage, index);
    for (uint64_t awake = band->awake; awake; awake &= awake - 1)
        rowwise->stepped_words += (end - row) << (rowwise->segment_shift - 6);
    /* The stages share the prefetching of the band that the first stage will come to next. */
    int64_t row_bytes = band->row_pitch * (int64_t)sizeof(uint64_t),
            share = BAND_ROWS * row_bytes / stage->count;
    band->upcoming = (const char *)rowwise_row(rowwise, top) + (stage->index + 1) * BAND_ROWS * row_bytes +
                     stage->index * share;
    band->upcoming_stride = row_bytes / (band->segments * stage->count);
    band->stepped.columns = rowwise_mask(rowwise, MASK_OWN_COLUMNS + stage->rings);
    band->own.columns = rowwise_mask(rowwise, MASK_OWN_COLUMNS);
    /* The band is split where the last panel's own rows end, where its ghosts end, and where the others' own
     * rows end, so that the same panels take part in all rows of a piece. */
    int64_t last_end = shape->last_rows + (plan->is_wall[SIDE_SOUTH] ? 0 : beyond);
    const int64_t splits[] = {shape->last_rows, last_end, shape->panel_rows};
    for (; row < end; row += band->rows) {
        band->cells = rowwise_row(rowwise, row);
        band->rows = end - row;
        for (int i = 0; i < COUNT_OF(splits); i++)
            band->rows = splits[i] > row ? min64(band->rows, splits[i] - row) : band->rows;
        band->stepped.panels =
            rowwise_mask(rowwise, row < 0 && plan->is_wall[SIDE_NORTH] ? MASK_BUT_FIRST_PANEL
                                  : row >= last_end                    ? MASK_BUT_LAST_PANEL
                                                                       : MASK_ALL_PANELS);
        band->own.panels = rowwise_own_panels(rowwise, row);
        stage->changed[index] |= step_rows(rowwise, stage, row);
    }
    rowwise->changed_in_pass[index] |= stage->changed[index];
    stage->can_change |= stage->changed[index];
}

static Counts add_turnover(Rowwise *rowwise, Turnover turnover)
{
    Counts *totals = &rowwise->totals;
    totals->population += turnover.births - turnover.deaths;
    totals->changes = turnover.births + turnover.deaths;
    if (rowwise->band.dying_states)
        totals->dying += turnover.deaths - turnover.expired;
    return *totals;
}

/* Steps the pass's generations from `first` to `end` on one set of ghosts. Even a short pass begins with all
 * the rings of ghosts, so that a ghost which could change is noticed whatever the next pass's length. */
static void step_on_ghosts(Rowwise *rowwise, Pass *pass, int64_t first, int64_t end)
{
    for (int64_t done = first, count; done < end; done += count) {
        RowwiseStage stages[MOST_STAGES];
        count = rowwise->sums ? 1 : min64(MOST_STAGES, end - done);
        for (int64_t i = 0; i < count; i++, rowwise->now = !rowwise->now)
            stages[i] = (RowwiseStage){.index = i,
                                       .count = count,
                                       .generation = pass->generation + done + i,
                                       .rings = rowwise->shape.depth - 1 - (done + i - first),
                                       .changed_before = rowwise->changed[rowwise->now],
                                       .changed = rowwise->changed[!rowwise->now],
                                       .above_row = INT64_MIN};
        for (int64_t front = 0; front < rowwise->shape.bands + count - 1; front++)
            for (int64_t i = max64(0, front - rowwise->shape.bands + 1); i < min64(count, front + 1); i++)
                step_band(rowwise, &stages[i], front - i);
        for (int64_t i = 0; i < count; i++) {
            pass->counts[done + i] = add_turnover(rowwise, stages[i].turnover);
            pass->counts[done + i].can_change = stages[i].can_change;
            pass->counts[done + i].has_draws = stages[i].drawn;
        }
    }
}

/* Wakes every segment that changed at any time in the last pass, because the ghosts missed that pass's last
 * generations. Returns whether anything is awake. If nothing is, no cell of the block can change until a
 * ghost does. */
static bool wake_for_pass(Rowwise *rowwise)
{
    uint64_t any = 0;
    for (int64_t index = 0; index < rowwise->shape.bands; index++) {
        rowwise->changed[rowwise->now][index] = rowwise->changed_in_pass[index];
        any |= rowwise->changed_in_pass[index];
        rowwise->changed_in_pass[index] = 0;
    }
    return any || !may_skip(rowwise);
}

void rowwise_pass(void *cells, Pass *pass)
{
    Rowwise *rowwise = cells;
    int64_t done = 0;
    for (; done < pass->generations; done += rowwise->shape.depth) {
        rowwise_fill_ghosts(rowwise);
        if (!wake_for_pass(rowwise))
            break;
        step_on_ghosts(rowwise, pass, done, min64(done + rowwise->shape.depth, pass->generations));
        if (!block_is_lone(rowwise->plan))
            rowwise_publish(rowwise);
    }
    for (; done < pass->generations; done++)
        pass->counts[done] = add_turnover(rowwise, (Turnover){0});
}
