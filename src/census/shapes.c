#include "shapes.h"

#include "base/bits.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void shapes_clear(Shapes *shapes)
{
    for (int64_t i = 0; i < shapes->count; i++) {
        life_census_free(shapes->all[i]->census);
        free(shapes->all[i]->notes);
        free(shapes->all[i]);
    }
    free(shapes->all);
    *shapes = (Shapes){.stencil = shapes->stencil, .max_period = shapes->max_period};
}

static uint64_t bucket_of(const Island *island)
{
    uint64_t hash = 0;
    for (int64_t i = 0; i < bounds_length(island->bounds, 0); i++)
        hash = hash * 67 + island->rows[i];
    return mix64(hash) % SHAPE_BUCKETS;
}

static bool has_rows(const Island *island, Bounds bounds, const uint64_t *rows)
{
    int64_t count = bounds_length(bounds, 0);
    uint64_t differences = count != bounds_length(island->bounds, 0);
    for (int64_t i = 0; i < count && !differences; i++)
        differences = rows[i] ^ island->rows[i];
    return !differences;
}

KnownShape *shapes_find(const Shapes *shapes, const Island *island)
{
    KnownShape *shape = shapes->buckets[bucket_of(island)];
    while (shape && !has_rows(island, shape->bounds, shape->rows))
        shape = shape->same_hash;
    return shape;
}

static KnownShape *find_or_add(Shapes *shapes, const Island *island, Error *error)
{
    KnownShape *shape = shapes_find(shapes, island);
    if (shape)
        return shape;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    if (!RESERVE(error, shapes->all, shapes->room, shapes->count + 1))
        return NULL;
    int64_t bytes = 8 * bounds_length(island->bounds, 0);
    shape = memory_allocate(1, (int64_t)sizeof *shape + bytes, error);
    if (!shape)
        return NULL;
    shape->bounds = bounds_moved(island->bounds, island->bounds.low, -1);
    memcpy(shape->rows, island->rows, (size_t)bytes);
    shape->same_hash = shapes->buckets[bucket_of(island)];
    shapes->buckets[bucket_of(island)] = shape;
    shapes->all[shapes->count++] = shape;
    return shape;
}

int64_t shape_list_cells(const KnownShape *shape, int64_t corner, int64_t width, int32_t *cells)
{
    int64_t count = 0;
    for (int64_t row = 0; row < bounds_length(shape->bounds, 0); row++)
        for (uint64_t bits = shape->rows[row]; bits; bits &= bits - 1)
            cells[count++] = (int32_t)(corner + row * width + __builtin_ctzll(bits));
    return count;
}

/* Steps an island by one generation. Returns false if it dies or grows too large. `counts` gets its
 * population before the step, and the number of changes in `births`. */
static bool step_alone(const Stencil *stencil, Island *island, LifeCounts *counts)
{
    int64_t height = bounds_length(island->bounds, 0) + 2;
    uint64_t old[ISLAND_ROWS + 4] = {0}, rows[ISLAND_ROWS + 2] = {0};
    for (int64_t i = 0; i < height - 2; i++)
        old[i + 2] = island->rows[i] << 2;
    *counts = (LifeCounts){0};
    for (int64_t i = 0; i < height; i++) {
        uint64_t any = old[i] | old[i + 1] | old[i + 2];
        for (uint64_t near = any | any >> 1 | any >> 2; near; near &= near - 1) {
            int j = __builtin_ctzll(near);
            rows[i] |= (uint64_t)stencil_next(stencil, old[i] >> j, old[i + 1] >> j, old[i + 2] >> j) << j;
        }
        counts->population += __builtin_popcountll(old[i + 1]);
        counts->births += __builtin_popcountll(rows[i] ^ old[i + 1] >> 1);
    }
    return island_from_rows(island, rows, height, island->bounds.low[0] - 1, island->bounds.low[1] - 1);
}

/* Returns the island's period, or 0 if it does not come back within max_period. */
static int64_t period_of(const Shapes *shapes, const Island *island)
{
    Island later = *island;
    LifeCounts counts;
    for (int64_t period = 1; period <= shapes->max_period && step_alone(shapes->stencil, &later, &counts);
         period++)
        if (has_rows(&later, island->bounds, island->rows))
            return period;
    return 0;
}

static bool is_connected(const KnownShape *shape)
{
    int64_t height = bounds_length(shape->bounds, 0);
    uint64_t found[ISLAND_ROWS + 2] = {0, shape->rows[0] & -shape->rows[0]};
    for (uint64_t added = 1; added;) {
        added = 0;
        for (int64_t i = 0; i < height; i++) {
            uint64_t near = found[i] | found[i + 1] | found[i + 2];
            near = (near | near << 1 | near >> 1) & shape->rows[i];
            added |= near ^ found[i + 1];
            found[i + 1] = near;
        }
    }
    return memcmp(found + 1, shape->rows, (size_t)height * sizeof *found) == 0;
}

/* Sets a shape's envelope, shift and period. All its phases must have their `next` and `step`. */
static void follow_phases(KnownShape *shape, int64_t period)
{
    Placed later = {.shape = shape};
    for (int64_t i = 0; i < period; i++, placed_step(&later)) {
        Bounds bounds = placed_bounds(later);
        for (int axis = 0; axis < AXES; axis++) {
            shape->envelope.low[axis] = min64(shape->envelope.low[axis], bounds.low[axis]);
            shape->envelope.high[axis] = max64(shape->envelope.high[axis], bounds.high[axis]);
        }
    }
    for (int axis = 0; axis < AXES; axis++)
        shape->shift[axis] = later.corner[axis];
    shape->period = period;
}

/* All phases of an island that comes back are learnt together. */
KnownShape *shapes_learn(Shapes *shapes, const Island *island, Error *error)
{
    KnownShape *shape = shapes_find(shapes, island);
    if (shape)
        return shape;
    shape = find_or_add(shapes, island, error);
    if (!shape)
        return NULL;
    int64_t period = period_of(shapes, island);
    bool has_connected_phase = false;
    Island phase = *island;
    for (int64_t i = 0; i < period; i++, shape = shape->next) {
        Bounds before = phase.bounds;
        LifeCounts counts;
        step_alone(shapes->stencil, &phase, &counts);
        shape->population = counts.population;
        shape->changes = counts.births;
        for (int axis = 0; axis < AXES; axis++)
            shape->step[axis] = phase.bounds.low[axis] - before.low[axis];
        has_connected_phase = has_connected_phase || is_connected(shape);
        shape->next = find_or_add(shapes, &phase, error);
        if (!shape->next)
            return NULL;
    }
    for (int64_t i = 0; i < period; i++, shape = shape->next) {
        follow_phases(shape, period);
        shape->has_connected_phase = has_connected_phase;
        for (int axis = 0; axis < AXES && shape_moves(shape); axis++)
            shapes->longest_ship = max64(shapes->longest_ship, bounds_length(shape->bounds, axis));
    }
    return shape;
}

bool placed_is(Placed placed, const Island *island)
{
    return placed.corner[0] == island->bounds.low[0] && placed.corner[1] == island->bounds.low[1] &&
           has_rows(island, placed.shape->bounds, placed.shape->rows);
}

Placed placed_at(Placed placed, int64_t generation)
{
    int64_t period = placed.shape->period, steps = wrap64(generation - placed.generation, period);
    for (int axis = 0; axis < AXES; axis++)
        placed.corner[axis] += (generation - placed.generation - steps) / period * placed.shape->shift[axis];
    for (; steps > 0; steps--)
        placed_step(&placed);
    placed.generation = generation;
    return placed;
}

/* Whether the first rectangle comes within two cells of the second, if it moves by the step again and again.
 * Along each axis, that holds for one range of times. */
static bool comes_near(Bounds one, Bounds other, const int64_t step[AXES])
{
    double first = 0, last = 1e18;
    for (int axis = 0; axis < AXES; axis++) {
        double low = (double)(other.low[axis] - 2 - one.high[axis]), speed = (double)step[axis];
        double high = (double)(other.high[axis] + 2 - one.low[axis]);
        if (!step[axis] && (low > 0 || high < 0))
            return false;
        if (!step[axis])
            continue;
        double enters = (speed > 0 ? low : high) / speed, leaves = (speed > 0 ? high : low) / speed;
        first = enters > first ? enters : first;
        last = leaves < last ? leaves : last;
    }
    return first <= last;
}

/* It compares rectangles, which are far coarser than the footprints of settle/ships but take only
 * nanoseconds. A false alarm only sends the ships the slower way. */
bool placed_may_meet(Placed one, Placed other)
{
    int64_t period = saturating_lcm(one.shape->period, other.shape->period), step[AXES];
    for (int axis = 0; axis < AXES; axis++)
        step[axis] = period / one.shape->period * one.shape->shift[axis] -
                     period / other.shape->period * other.shape->shift[axis];
    other = placed_at(other, one.generation);
    for (int64_t i = 0; i < period; i++, placed_step(&one), placed_step(&other))
        if (comes_near(placed_bounds(one), placed_bounds(other), step))
            return true;
    return false;
}
