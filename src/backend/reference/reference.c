/* The reference back end, which the others are checked against. It keeps each cell's state in a byte, and
 * steps each cell by itself, straight from the rule. The own cells lie inside a frame of ghosts, which are
 * stepped too. The outermost ghosts lack some neighbours, so each generation leaves one more ring out of
 * date. A pass ends before that reaches the own cells. */
#include "backend/backend.h"
#include "model/bitplanes.h"
#include "model/chance.h"
#include "model/shape.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    Extent halo;
    int64_t width;
    uint8_t *present, *next;
} Reference;

static int64_t generation_bytes(const BlockPlan *plan)
{
    Extent halo = frame_shape(plan).halo;
    return saturating_multiply(plan->size.rows + 2 * halo.rows, plan->size.columns + 2 * halo.columns);
}

static int64_t reference_bytes(const BlockPlan *plan)
{
    return saturating_multiply(2, generation_bytes(plan));
}

static void reference_free(void *cells)
{
    Reference *block = cells;
    free(block->present);
    free(block->next);
    free(block);
}

static void *reference_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    Reference *block = memory_allocate(1, sizeof *block, error);
    if (!block)
        return NULL;
    Extent halo = edges->shape.halo;
    *block = (Reference){plan, edges, halo, plan->size.columns + 2 * halo.columns, NULL, NULL};
    block->present = memory_allocate(generation_bytes(plan), 1, error);
    if (block->present)
        block->next = memory_allocate(generation_bytes(plan), 1, error);
    if (block->next)
        return block;
    reference_free(block);
    return NULL;
}

static int64_t index_of(const Reference *block, int64_t row, int64_t column)
{
    return (row + block->halo.rows) * block->width + column + block->halo.columns;
}

/* pack and unpack copy a region to and from lines of bits. There is a line for each bitplane of each row, and
 * the lines are `width` bits apart. */
static void pack(const Reference *block, Region region, uint64_t *bits, int64_t width)
{
    int bitplanes = block->plan->stencil->bitplanes;
    for (int64_t line = 0; line < region.rows * bitplanes; line++) {
        const uint8_t *cells = block->present + index_of(block, region.row + line / bitplanes, region.column);
        int bitplane = (int)(line % bitplanes);
        for (int64_t column = 0; column < region.columns; column++)
            bits_put(bits, line * width + column, 1, state_to_bits(cells[column]) >> bitplane & 1);
    }
}

static void unpack(Reference *block, Region region, const uint64_t *bits, int64_t width)
{
    int bitplanes = block->plan->stencil->bitplanes;
    for (int64_t row = 0; row < region.rows; row++)
        for (int64_t column = 0; column < region.columns; column++) {
            unsigned cell = 0;
            for (int bitplane = 0; bitplane < bitplanes; bitplane++)
                cell |= (unsigned)bits_get(bits, (row * bitplanes + bitplane) * width + column, 1)
                        << bitplane;
            block->present[index_of(block, region.row + row, region.column + column)] =
                (uint8_t)state_from_bits(cell);
        }
}

static void reference_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain,
                                 int64_t pitch)
{
    Reference *block = cells;
    unpack(block, (Region){first_row, 0, rows, block->plan->size.columns}, plain, 64 * pitch);
}

static void reference_edit(void *cells, CellWord word, CellEdit edit)
{
    Reference *block = cells;
    for (int bit = 0; bit < 64; bit++)
        if (word.bits >> bit & 1) {
            uint8_t *cell = block->present + index_of(block, word.row, word.column + bit);
            *cell = edit == CELLS_ADD || *cell != 1;
        }
}

static void reference_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    const Reference *block = cells;
    for (int64_t line = 0; line < region.rows * block->plan->stencil->bitplanes; line++)
        memset(plain + line * pitch, 0, (size_t)words_for(region.columns) * sizeof *plain);
    pack(block, region, plain, 64 * pitch);
}

static void reference_count_map(const void *cells, const MapPart *map_part, int64_t first_row,
                                int64_t end_row)
{
    const Reference *block = cells;
    for (int64_t row = first_row; row < end_row; row++)
        for (int64_t column = 0; column < block->plan->size.columns; column++)
            if (block->present[index_of(block, row, column)] == 1)
                map_part->counts[(map_part->origin.row + row) / map_part->tile * map_part->pitch +
                                 (map_part->origin.column + column) / map_part->tile]++;
}

static void reference_publish(void *cells)
{
    Reference *block = cells;
    for (int part = 0; part < FRAME_PARTS; part++) {
        FramePart edge = edges_part(block->edges, &block->edges->own, part);
        pack(block, edge.cells, edge.bits, edge.width);
    }
}

static bool is_alive_by_map(const Rule *rule, const uint8_t *cell, int64_t width)
{
    int nine_cells = 0;
    for (int place = 0; place < 9; place++)
        nine_cells |= (cell[(place / 3 - 1) * width + place % 3 - 1] == 1) << place;
    return rule->map[nine_cells];
}

static bool is_alive_by_shape(const Rule *rule, const uint8_t *cell, int64_t width)
{
    int neighbours = -(*cell == 1 && !rule->shape.middle);
    for (int row = -rule->shape.range; row <= rule->shape.range; row++)
        for (int side = shape_half_width(rule->shape, row), column = -side; column <= side; column++)
            neighbours += cell[row * width + column] == 1;
    return intervals_hold(*cell == 1 ? &rule->survivals : &rule->births, neighbours);
}

static int count_neighbours(const Stencil *stencil, const uint8_t *cell, int64_t width)
{
    int neighbours = 0;
    for (int i = 0; i < stencil->offset_count; i++)
        neighbours += cell[stencil->offsets[i].row * width + stencil->offsets[i].column] == 1;
    return neighbours;
}

/* Whether a cell that is not dying is born or survives. */
static bool is_alive_after(const Stencil *stencil, const uint8_t *cell, int64_t width)
{
    const Rule *rule = &stencil->rule;
    if (rule->kind != RULE_TOTALISTIC)
        return rule->kind == RULE_MAP ? is_alive_by_map(rule, cell, width)
                                      : is_alive_by_shape(rule, cell, width);
    return (*cell == 1 ? rule->survival : rule->birth)[count_neighbours(stencil, cell, width)];
}

/* Returns a cell's state in the next generation. With chance, it also sets the flags in `counts`. */
static int state_after(const Reference *block, int64_t generation, int64_t row, int64_t column,
                       Counts *counts)
{
    const Stencil *stencil = block->plan->stencil;
    const uint8_t *cell = block->present + index_of(block, row, column);
    bool is_alive = *cell <= 1 && is_alive_after(stencil, cell, block->width);
    if (!chance_matters(&stencil->chance)) {
        if (is_alive)
            return 1;
        return *cell ? (*cell + 1) % rule_states(&stencil->rule) : 0;
    }
    /* A ghost gets the same draws as the cell that it is a copy of. */
    Cell origin = block->plan->origin;
    column = wrap64(origin.column + column, stencil->universe.columns);
    uint64_t bit = UINT64_C(1) << column % 64;
    CellWord place = {wrap64(origin.row + row, stencil->universe.rows), column - column % 64, bit};
    int which =
        stencil->chance.drawn_cases ? CASE_ALIVE * *cell + count_neighbours(stencil, cell, block->width) : 0;
    bool is_drawn = chance_draws_case(&stencil->chance, which);
    counts->has_draws |= is_drawn;
    counts->can_change |= (is_drawn || is_alive != *cell) && chance_ever_updates(&stencil->chance);
    if (is_drawn)
        is_alive = chance_of_case(&stencil->chance, which, generation, place);
    return chance_apply(&stencil->chance, generation, place, *cell ? bit : 0, is_alive ? bit : 0) != 0;
}

/* Steps the own cells, and `rings` times the reach beyond each side that is not a wall. */
static Counts step(Reference *block, int64_t generation, int64_t rings)
{
    const Stencil *stencil = block->plan->stencil;
    const bool *is_wall = block->plan->is_wall;
    Extent size = block->plan->size, beyond = {rings * stencil->reach.rows, rings * stencil->reach.columns};
    Cell first = {is_wall[SIDE_NORTH] ? 0 : -beyond.rows, is_wall[SIDE_WEST] ? 0 : -beyond.columns};
    Cell end = {size.rows + (is_wall[SIDE_SOUTH] ? 0 : beyond.rows),
                size.columns + (is_wall[SIDE_EAST] ? 0 : beyond.columns)};
    Counts counts = {0};
    for (int64_t row = first.row; row < end.row; row++)
        for (int64_t column = first.column; column < end.column; column++) {
            int64_t index = index_of(block, row, column);
            int before = block->present[index], after = state_after(block, generation, row, column, &counts);
            block->next[index] = (uint8_t)after;
            if (row >= 0 && row < size.rows && column >= 0 && column < size.columns) {
                counts.population += after == 1;
                counts.changes += (after == 1) != (before == 1);
                counts.dying += after > 1;
            }
        }
    uint8_t *past = block->present;
    block->present = block->next;
    block->next = past;
    return counts;
}

/* A lone block's ghosts are its own cells from the far side. */
static void wrap_round(Reference *block)
{
    const BlockPlan *plan = block->plan;
    Extent size = plan->size;
    Extent halo = {plan->wraps_rows ? block->halo.rows : 0, plan->wraps_columns ? block->halo.columns : 0};
    for (int64_t row = -halo.rows; row < size.rows + halo.rows; row++)
        for (int64_t column = -halo.columns; column < size.columns + halo.columns; column++)
            block->present[index_of(block, row, column)] =
                block->present[index_of(block, wrap64(row, size.rows), wrap64(column, size.columns))];
}

/* Ghosts beyond a wall are never written, and so they stay dead. */
static void reference_pass(void *cells, Pass *pass)
{
    Reference *block = cells;
    bool is_lone = block_is_lone(block->plan);
    for (int part = 0; !is_lone && part < FRAME_PARTS; part++) {
        FramePart ghost = edges_part(block->edges, &block->edges->ghost, part);
        unpack(block, ghost.cells, ghost.bits, ghost.width);
    }
    for (int64_t i = 0; i < pass->generations; i++) {
        if (is_lone)
            wrap_round(block);
        pass->counts[i] = step(block, pass->generation + i, is_lone ? 0 : pass->generations - 1 - i);
    }
    if (!is_lone)
        reference_publish(block);
}

static const Layout reference_layout = {
    .bytes = reference_bytes,
    .create = reference_create,
    .free = reference_free,
    .write_rows = reference_write_rows,
    .edit = reference_edit,
    .publish = reference_publish,
    .read = reference_read,
    .count_map = reference_count_map,
    .pass_continue = reference_pass,
};

const Backend reference_backends[] = {
    {.name = "reference", .layout = &reference_layout, .slowdown = 1000},
    {0},
};
