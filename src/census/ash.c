/* The whole window is stepped twice on bitmaps. Every cell that is alive in any of the three generations
 * begins as ash. Then these are taken out again:
 *
 *   - cells that differ between generations 0 and 2;
 *   - cells at an edge or a seam of the universe, which the bitmaps know nothing of;
 *   - connected pieces that do not fit into 8 x 8 cells, or that need a neighbour to stay as they are.
 *
 * Each takes with it all that shares a neighbour with it, and so on, so the rest never depends on what was
 * taken out. Each piece of the rest is one object. A few shapes make up nearly all of them, so a shape is run
 * alone and spelt only when it is first met. */
#include "ash.h"

#include "apgcode.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum {
    SHAPE_SIDE = 8,
    SHAPE_CODE_SIZE = 32,
    /* Shapes are looked up one by one, since the first few are nearly always the answer. Under a rule with
     * more than these, the others are traced. */
    MOST_SHAPES = 1024,
    /* The bitmaps may be wrong this near an edge: there is the frame, two steps, and one cell of distance. */
    EDGE_LINES = 4,
    /* Whole bytes, which with a neighbour on each side still fit into one peek. */
    CELLS_PER_STEP = 48,
};

struct AshShape {
    uint64_t phases[2]; /* a byte for each row */
    int period;         /* 0 if it is not an object by itself */
    int64_t count;
    char code[SHAPE_CODE_SIZE];
};

struct AshObject {
    CellIndex cell;
    int32_t shape;
};

bool ash_create(Ash *ash, Extent largest_window, Error *error)
{
    *ash = (Ash){.largest_window = largest_window};
    TRY(bitmap_create(&ash->cells, largest_window, error));
    TRY(bitmap_create(&ash->next, largest_window, error));
    TRY(bitmap_create(&ash->active, largest_window, error));
    TRY(bitmap_create(&ash->unjudged, largest_window, error));
    return cell_list_create(&ash->flood, largest_window.rows * largest_window.columns, error);
}

void ash_free(Ash *ash)
{
    bitmap_free(ash->cells, ash->largest_window);
    bitmap_free(ash->next, ash->largest_window);
    bitmap_free(ash->active, ash->largest_window);
    bitmap_free(ash->unjudged, ash->largest_window);
    free(ash->flood.at);
    free(ash->shapes);
    free(ash->objects);
}

/* Whether the rule needs three live cells or more among the nine to give a live one, as Life does. */
static bool needs_three(const Stencil *stencil)
{
    bool fewer_will_do = false;
    for (int i = 0; i < AROUND; i++)
        for (int j = 0; j <= i; j++)
            fewer_will_do |= stencil->next[1 << i | 1 << j];
    return !fewer_will_do;
}

/* Bit i says whether there are three live cells or more in bits i to i + 2 of the rows. */
static uint64_t has_three(const uint64_t rows[3])
{
    uint64_t one = rows[0] | rows[1] | rows[2], three = rows[0] & rows[1] & rows[2];
    uint64_t two = (rows[0] & rows[1]) | (rows[2] & (rows[0] | rows[1]));
    uint64_t one_in_pair = one | one >> 1, two_in_pair = two | two >> 1 | (one & one >> 1);
    uint64_t three_in_pair = three | three >> 1 | (two & one >> 1) | (one & two >> 1);
    return three_in_pair | (two_in_pair & one >> 2) | (one_in_pair & two >> 2) | three >> 2;
}

/* A cell can only change if a cell around it has just changed. Only those are looked up in the rule, and of
 * those only the ones that have a chance to live. */
static void step(const Window *window, const uint8_t *before, const uint8_t *now, Bitmap next)
{
    int64_t width = window->across.size, area = window_area(window);
    const Stencil *stencil = window->stencil;
    uint64_t all_have_a_chance = needs_three(stencil) ? 0 : UINT64_MAX;
    for (int64_t first = 0; first < area; first += CELLS_PER_STEP) {
        uint64_t rows[3], changed = 0;
        for (int64_t i = 0; i < 3; i++) {
            rows[i] = bitmap_peek(now, first + (i - 1) * width - 1);
            changed |= rows[i] ^ bitmap_peek(before, first + (i - 1) * width - 1);
        }
        uint64_t due =
            (changed | changed >> 1 | changed >> 2) & low_bits(min64(area - first, CELLS_PER_STEP));
        uint64_t cells = rows[1] >> 1 & ~due;
        for (due &= has_three(rows) | all_have_a_chance; due; due &= due - 1) {
            int at = __builtin_ctzll(due);
            cells |= (uint64_t)stencil_next(stencil, rows[0] >> at, rows[1] >> at, rows[2] >> at) << at;
        }
        memcpy(next + first / 8, &cells, CELLS_PER_STEP / 8);
    }
}

/* Removes a cell from a bitmap, with all that are connected to it by steps of up to `reach` cells, and lists
 * them in `ash->flood`. */
static inline void flood(Ash *ash, const Window *window, Bitmap bitmap, CellIndex seed, int reach)
{
    CellIndex width = window->across.size, *cells = ash->flood.at;
    int64_t count = 0;
    bitmap_remove(bitmap, cells[count++] = seed);
    for (int64_t done = 0; done < count; done++)
        for (int row = -reach; row <= reach; row++) {
            CellIndex first = cells[done] + row * width - reach;
            for (uint64_t near = bitmap_peek(bitmap, first) & low_bits(2 * reach + 1); near; near &= near - 1)
                bitmap_remove(bitmap, cells[count++] = first + __builtin_ctzll(near));
        }
    ash->flood.count = count;
}

static void take_out(Ash *ash, const Window *window, CellIndex cell)
{
    if (bitmap_has(ash->cells, cell))
        flood(ash, window, ash->cells, cell, 2);
}

/* The lines that the window answers for, and so many more on each side. */
static Region own_region(const Window *window, int32_t more)
{
    const WindowAxis *down = &window->down, *across = &window->across;
    return region_intersection((Region){0, 0, down->size, across->size},
                               (Region){down->own_low - more, across->own_low - more,
                                        down->own_end - down->own_low + 2 * more,
                                        across->own_end - across->own_low + 2 * more});
}

/* What happens in the window's fringe cannot reach its own objects in time, and is left alone. */
static void take_out_all(Ash *ash, const Window *window, const uint8_t *cells, Region region)
{
    region = region_intersection(region, own_region(window, WINDOW_MARGIN));
    for (int64_t row = region.row; row < region.row + region.rows; row++) {
        CellIndex cell = (CellIndex)(row * window->across.size + region.column);
        for (CellIndex end = cell + (CellIndex)region.columns; (cell = bitmap_next(cells, cell, end)) < end;)
            take_out(ash, window, cell++);
    }
}

/* Whether the isolation has just the cells that the flooded piece has in a generation. */
static bool isolation_matches(const Ash *ash, const Isolation *isolation, const uint8_t *generation)
{
    int64_t count = 0;
    for (int64_t i = 0; i < ash->flood.count; i++) {
        bool is_alive = bitmap_has(generation, ash->flood.at[i]);
        if (is_alive != isolation_has(isolation, ash->flood.at[i], (Offset){0, 0}))
            return false;
        count += is_alive;
    }
    return count == isolation->cells.count;
}

/* Runs the flooded piece alone, and gives its shape a period and a code if it does what it does in the
 * window. */
static bool examine(const Ash *ash, const Window *window, Isolation *isolation, AshShape *shape, Error *error)
{
    CellIndex room[SHAPE_SIDE * SHAPE_SIDE];
    Object object = {.cells.at = room, .period = shape->phases[0] == shape->phases[1] ? 1 : 2};
    for (int64_t i = 0; i < ash->flood.count; i++)
        if (bitmap_has(window->state, ash->flood.at[i]))
            room[object.cells.count++] = ash->flood.at[i];
    isolation_run(isolation, window, object.cells, 0);
    for (int generation = 1; generation <= object.period; generation++) {
        isolation_step(isolation);
        if (!isolation_matches(ash, isolation, generation % 2 ? ash->next : window->state))
            return true;
    }
    char code[APGCODE_SIZE];
    TRY(apgcode_of(isolation, window, &object, code, error));
    assert(strlen(code) < SHAPE_CODE_SIZE);
    memcpy(shape->code, code, strlen(code) + 1);
    shape->period = object.period;
    return true;
}

/* Sets `number` to that of the flooded piece's shape, or leaves it if there is no room for a new one. */
static bool find_shape(Ash *ash, const Window *window, Isolation *isolation, BoundingBox box, int32_t *number,
                       Error *error)
{
    uint64_t phases[2] = {0, 0};
    for (int64_t i = 0; i < ash->flood.count; i++) {
        Offset at = window_place(window, ash->flood.at[i]);
        int bit = (at.row - box.top) * SHAPE_SIDE + at.column - box.left;
        phases[0] |= (uint64_t)bitmap_has(window->state, ash->flood.at[i]) << bit;
        phases[1] |= (uint64_t)bitmap_has(ash->next, ash->flood.at[i]) << bit;
    }
    int32_t i = 0;
    while (i < ash->shape_count && memcmp(ash->shapes[i].phases, phases, sizeof phases) != 0)
        i++;
    if (i < MOST_SHAPES)
        *number = i;
    if (i < ash->shape_count || i == MOST_SHAPES)
        return true;
    TRY(APPEND(error, ash->shapes, ash->shape_count, ash->shape_room,
               (AshShape){.phases = {phases[0], phases[1]}}));
    return examine(ash, window, isolation, &ash->shapes[i], error);
}

/* Notes the flooded piece as an object, or takes it out of the ash. */
static bool judge_piece(Ash *ash, const Window *window, Isolation *isolation, Error *error)
{
    BoundingBox box = window_box(window, ash->flood);
    AshObject object = {.cell = ash->flood.at[0], .shape = -1};
    if (box.bottom - box.top < SHAPE_SIDE && box.right - box.left < SHAPE_SIDE &&
        !find_shape(ash, window, isolation, box, &object.shape, error))
        return false;
    if (object.shape < 0 || !ash->shapes[object.shape].period) {
        take_out(ash, window, object.cell);
        return true;
    }
    /* An object belongs to the window by the box of its present phase, as in objects.c. */
    uint64_t phase = ash->shapes[object.shape].phases[0], columns = phase;
    for (int half = 32; half >= SHAPE_SIDE; half /= 2)
        columns |= columns >> half;
    box.top += __builtin_ctzll(phase) / SHAPE_SIDE;
    box.left += __builtin_ctzll(columns);
    return !window_owns(window, box) ||
           APPEND(error, ash->objects, ash->object_count, ash->object_room, object);
}

bool ash_find(Ash *ash, const Window *window, Isolation *isolation, Error *error)
{
    Bitmap state = window->state, second = ash->next, third = ash->active;
    Bitmap cells = ash->cells;
    int64_t bytes = bitmap_bytes(ash->largest_window), rows = window->down.size,
            columns = window->across.size;
    ash->object_count = 0;
    bitmap_clear(cells, ash->largest_window);
    bitmap_clear(second, ash->largest_window);
    bitmap_clear(third, ash->largest_window);
    step(window, cells, state, second);
    step(window, state, second, third);
    for (int64_t i = 0; i < bytes; i++) {
        cells[i] = state[i] | second[i] | third[i];
        third[i] ^= state[i];
    }
    take_out_all(ash, window, ash->active, (Region){0, 0, rows, columns});
    for (int64_t end = 0; end < 2; end++) {
        take_out_all(ash, window, cells, (Region){end * (rows - EDGE_LINES), 0, EDGE_LINES, columns});
        take_out_all(ash, window, cells, (Region){0, end * (columns - EDGE_LINES), rows, EDGE_LINES});
    }

    /* Only pieces that could share a neighbour with one of the window's own objects need judging. */
    Bitmap unjudged = memcpy(ash->unjudged, cells, (size_t)bytes);
    Region region = own_region(window, SHAPE_SIDE + 2);
    for (int64_t row = region.row; row < region.row + region.rows; row++) {
        CellIndex cell = (CellIndex)(row * columns + region.column), end = cell + (CellIndex)region.columns;
        while ((cell = bitmap_next(unjudged, cell, end)) < end) {
            flood(ash, window, unjudged, cell, 1);
            TRY(judge_piece(ash, window, isolation, error));
        }
    }
    return true;
}

void ash_retreat(Ash *ash, const Window *window)
{
    const int reach = LONGEST_PERIOD + 2;
    CellIndex area = (CellIndex)window_area(window);
    for (CellIndex cell = 0; (cell = bitmap_next(ash->active, cell, area)) < area;) {
        flood(ash, window, ash->active, cell, 2);
        BoundingBox box = window_box(window, ash->flood);
        take_out_all(ash, window, ash->cells,
                     (Region){box.top - reach, box.left - reach, box.bottom - box.top + 1 + 2 * reach,
                              box.right - box.left + 1 + 2 * reach});
    }
}

bool ash_count(Ash *ash, SpeciesList *species, Error *error)
{
    /* Some of the objects have been taken out since they were noted. */
    for (int64_t i = 0; i < ash->object_count; i++)
        ash->shapes[ash->objects[i].shape].count += bitmap_has(ash->cells, ash->objects[i].cell);
    for (int64_t i = 0; i < ash->shape_count; i++) {
        AshShape *shape = &ash->shapes[i];
        if (shape->count > 0 && !species_add(species, shape->code, shape->period, shape->count, error))
            return false;
        shape->count = 0;
    }
    return true;
}
