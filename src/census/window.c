#include "window.h"

#include "number_set.h"

#include "base/heartbeat.h"
#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>

enum { OVERLAP = WINDOW_MARGIN + WINDOW_FRINGE };

/* A long, thin universe may fit into one window too. */
static int64_t parts_along(const Universe *universe, int64_t length)
{
    int64_t framed_side = LONGEST_WHOLE_SIDE + 2;
    bool all_fits = (universe->rows + 2) * (universe->columns + 2) <= framed_side * framed_side;
    return all_fits || length <= LONGEST_WHOLE_SIDE ? 1 : divide_up(length, WINDOW_STRIDE);
}

static WindowAxis axis_of(const Universe *universe, int64_t length, int64_t part)
{
    bool is_torus = universe->boundary == BOUNDARY_TORUS, is_cut = parts_along(universe, length) > 1;
    if (is_torus && !is_cut)
        return (WindowAxis){.size = (int32_t)length, .own_end = (int32_t)length, .wraps = true};
    int64_t own_low = part * WINDOW_STRIDE,
            own_end = is_cut ? min64(own_low + WINDOW_STRIDE, length) : length;
    int64_t low = own_low - OVERLAP, end = own_end + OVERLAP;
    if (!is_torus) {
        low = max64(low, 0);
        end = min64(end, length);
    }
    int64_t origin = low - 1;
    return (WindowAxis){.origin = origin,
                        .size = (int32_t)(end + 1 - origin),
                        .own_low = (int32_t)(own_low - origin),
                        .own_end = (int32_t)(own_end - origin),
                        .is_cut = is_cut};
}

static int64_t window_count(const Universe *universe)
{
    return parts_along(universe, universe->rows) * parts_along(universe, universe->columns);
}

static void move_window(Window *window, int64_t number)
{
    const Universe *universe = window->universe;
    int64_t across = parts_along(universe, universe->columns);
    window->down = axis_of(universe, universe->rows, number / across);
    window->across = axis_of(universe, universe->columns, number % across);
    window->rows_per_cell = 1.0 / window->across.size;
}

static int64_t most_lines(const Universe *universe, int64_t length)
{
    return (parts_along(universe, length) > 1 ? WINDOW_STRIDE + 2 * OVERLAP : length) + 2;
}

Extent window_largest(const Universe *universe)
{
    return (Extent){most_lines(universe, universe->rows), most_lines(universe, universe->columns)};
}

bool window_poll(const Window *window, Error *error)
{
    heartbeat();
    return !window->poll || window->poll->read(window->poll->context, (Region){0}, NULL, 0, error);
}

BoundingBox window_box(const Window *window, CellList cells)
{
    assert(cells.count > 0);
    BoundingBox box = {INT32_MAX, INT32_MAX, 0, 0};
    for (int64_t i = 0; i < cells.count; i++) {
        Offset at = window_place(window, cells.at[i]);
        box = (BoundingBox){(int32_t)min64(box.top, at.row), (int32_t)min64(box.left, at.column),
                            (int32_t)max64(box.bottom, at.row), (int32_t)max64(box.right, at.column)};
    }
    return box;
}

bool window_is_outgrown(const Window *window, BoundingBox box)
{
    return (window->down.is_cut && box.bottom - box.top >= WIDEST_OBJECT) ||
           (window->across.is_cut && box.right - box.left >= WIDEST_OBJECT);
}

bool window_owns(const Window *window, BoundingBox box)
{
    return box.top >= window->down.own_low && box.top < window->down.own_end &&
           box.left >= window->across.own_low && box.left < window->across.own_end;
}

Cell window_locate(const Window *window, CellIndex cell)
{
    Offset at = window_place(window, cell);
    return (Cell){wrap64(window->down.origin + at.row, window->universe->rows),
                  wrap64(window->across.origin + at.column, window->universe->columns)};
}

static int32_t shifted_line(const WindowAxis *axis, int32_t line)
{
    if (line >= 0 && line < axis->size)
        return line;
    return axis->wraps ? (int32_t)wrap64(line, axis->size) : -1;
}

CellIndex window_shift(const Window *window, CellIndex cell, Offset shift)
{
    Offset at = window_place(window, cell);
    int32_t row = shifted_line(&window->down, at.row + shift.row);
    int32_t column = shifted_line(&window->across, at.column + shift.column);
    return row < 0 || column < 0 ? -1 : row * window->across.size + column;
}

bool cell_list_create(CellList *list, int64_t most_cells, Error *error)
{
    *list = (CellList){.at = malloc((size_t)(most_cells + 1) * sizeof(CellIndex))};
    return list->at || fail(error, "out of memory while telling objects apart; put fewer ranks on a node");
}

int compare_cells(const void *a, const void *b)
{
    return *(const CellIndex *)a - *(const CellIndex *)b;
}

/* Lines that follow each other in both the window and the universe. */
typedef struct {
    int64_t in_window, in_universe, count;
} Stretch;

/* The second is empty unless the window lies across the torus's seam. */
static void find_stretches(const WindowAxis *axis, int64_t length, Stretch stretches[2])
{
    int64_t frame = !axis->wraps, lines = axis->size - 2 * frame,
            first = wrap64(axis->origin + frame, length);
    int64_t before_seam = min64(lines, length - first);
    stretches[0] = (Stretch){frame, first, before_seam};
    stretches[1] = (Stretch){frame + before_seam, 0, lines - before_seam};
}

static bool read_part(const Window *window, RegionReader reader, Stretch rows, Stretch columns, Error *error)
{
    int64_t pitch = words_for(columns.count);
    uint64_t *words = memory_allocate(rows.count * pitch, sizeof *words, error);
    Region region = {rows.in_universe, columns.in_universe, words ? rows.count : 0, columns.count};
    bool ok = reader.read(reader.context, region, words, pitch, error) && words;
    for (int64_t row = 0; ok && window && pitch > 0 && row < rows.count; row++)
        bits_copy((uint64_t *)window->state, (rows.in_window + row) * window->across.size + columns.in_window,
                  words + row * pitch, 0, columns.count);
    free(words);
    return ok;
}

/* Fills the window's state. A window across the seams of a torus has four parts, so the reader is called four
 * times whatever happens, also for a NULL window, which has no cells. */
static bool read_window(const Window *window, RegionReader reader, Error *error)
{
    Stretch rows[2] = {0}, columns[2] = {0};
    if (window) {
        find_stretches(&window->down, window->universe->rows, rows);
        find_stretches(&window->across, window->universe->columns, columns);
    }
    bool ok = true;
    for (int i = 0; i < 4; i++)
        ok &= read_part(window, reader, rows[i / 2], columns[i % 2], error);
    return ok;
}

/* Goes through the parts of an axis whose windows show any of some lines. */
typedef struct {
    int64_t line, end, length;
    bool is_cut;
} PartsOver;

static PartsOver parts_over(const Universe *universe, int64_t length, int64_t first, int64_t count)
{
    PartsOver parts = {first - OVERLAP, first + count + OVERLAP, length, parts_along(universe, length) > 1};
    if (universe->boundary != BOUNDARY_TORUS)
        parts = (PartsOver){max64(parts.line, 0), min64(parts.end, length), length, parts.is_cut};
    return parts;
}

static int64_t next_part(PartsOver *parts)
{
    int64_t line = wrap64(parts->line, parts->length), part = parts->is_cut ? line / WINDOW_STRIDE : 0;
    parts->line =
        parts->is_cut ? parts->line + min64((part + 1) * WINDOW_STRIDE, parts->length) - line : parts->end;
    return part;
}

static bool list_own_windows(const Universe *universe, RegionReader reader, NumberSet *windows, Error *error)
{
    int64_t cursor = 0, across = parts_along(universe, universe->columns);
    for (Region region; reader.next_occupied(reader.context, &cursor, &region);)
        for (PartsOver rows = parts_over(universe, universe->rows, region.row, region.rows);
             rows.line < rows.end;) {
            int64_t first = next_part(&rows) * across;
            PartsOver columns = parts_over(universe, universe->columns, region.column, region.columns);
            while (columns.line < columns.end)
                TRY(number_set_add(windows, first + next_part(&columns), error));
        }
    return true;
}

/* Windows are dealt out in turn, which spreads a busy region over the ranks. Without `numbers`, they are all
 * that there are. */
static bool visit_windows(Team *team, Window window, const int64_t *numbers, int64_t windows,
                          RegionReader reader, WindowVisit visit, void *context, Error *error)
{
    /* Several ranks must call the reader equally often, so only a lone one may call it in between. */
    window.poll = team->size == 1 ? &reader : NULL;
    bool ok = team->rank >= windows || bitmap_create(&window.state, window_largest(window.universe), error);
    for (int64_t number = team->rank; number - team->rank < windows; number += team->size) {
        bool has_work = ok && number < windows;
        if (has_work) {
            move_window(&window, numbers ? numbers[number] : number);
            bitmap_clear(window.state, window_largest(window.universe));
        }
        Error later;
        ok &= read_window(has_work ? &window : NULL, reader, ok ? error : &later);
        CellIndex area = (CellIndex)window_area(&window);
        if (ok && has_work && bitmap_next(window.state, 0, area) < area)
            ok = visit(context, &window, error);
        heartbeat();
    }
    bitmap_free(window.state, window_largest(window.universe));
    return team_agree(team, ok, error);
}

bool windows_visit(Team *team, Window window, RegionReader reader, WindowVisit visit, void *context,
                   Error *error)
{
    Extent size = universe_extent(window.universe);
    window.universe =
        &(Universe){.rows = size.rows, .columns = size.columns, .boundary = window.universe->boundary};
    int64_t all = window_count(window.universe);
    if (!reader.next_occupied || all <= team->size)
        return visit_windows(team, window, NULL, all, reader, visit, context, error);
    NumberSet occupied = {0};
    bool ok = team_agree(team, list_own_windows(window.universe, reader, &occupied, error), error) &&
              number_set_unite(team, &occupied, error) &&
              visit_windows(team, window, occupied.numbers, occupied.count, reader, visit, context, error);
    free(occupied.numbers);
    return ok;
}
