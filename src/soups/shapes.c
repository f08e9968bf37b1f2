#include "shapes.h"

#include "base/bits.h"
#include "base/memory.h"
#include "census/census.h"
#include "settle/ships/trail.h"

#include <stdlib.h>
#include <string.h>

void shapes_clear(Shapes *shapes)
{
    for (int64_t i = 0; i < shapes->count; i++) {
        life_census_free(shapes->all[i]->census);
        free(shapes->all[i]);
    }
    free(shapes->all);
    *shapes = (Shapes){.stencil = shapes->stencil};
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
    if (!(shape = memory_allocate(1, (int64_t)sizeof *shape + bytes, error)))
        return NULL;
    shape->bounds = bounds_moved(island->bounds, island->bounds.low, -1);
    memcpy(shape->rows, island->rows, (size_t)bytes);
    shape->same_hash = shapes->buckets[bucket_of(island)];
    return shapes->buckets[bucket_of(island)] = shapes->all[shapes->count++] = shape;
}

/* False if it dies or grows too large. The counts are the island's population and its changes. */
static bool step_alone(const Stencil *stencil, const Island *island, Island *next, LifeCounts *counts)
{
    int64_t height = bounds_length(island->bounds, 0) + 2, width = bounds_length(island->bounds, 1) + 2;
    uint64_t old[ISLAND_ROWS + 4] = {0}, rows[ISLAND_ROWS + 2] = {0};
    for (int64_t i = 0; i < height - 2; i++)
        old[i + 2] = island->rows[i] << 2;
    for (int64_t i = 0; i < height; i++) {
        for (int64_t j = 0; j < width; j++)
            rows[i] |= (uint64_t)stencil_next(stencil, old[i] >> j, old[i + 1] >> j, old[i + 2] >> j) << j;
        counts->population += __builtin_popcountll(old[i + 1]);
        counts->births += __builtin_popcountll(rows[i] ^ old[i + 1] >> 1);
    }
    return island_from_rows(next, rows, height, island->bounds.low[0] - 1, island->bounds.low[1] - 1);
}

/* All phases of an island that comes back are learnt together. */
KnownShape *shapes_learn(Shapes *shapes, const Island *island, Error *error)
{
    KnownShape *first = shapes_find(shapes, island), *cycle[LONGEST_PERIOD];
    if (first)
        return first;
    Island phases[LONGEST_PERIOD + 1];
    LifeCounts counts[LONGEST_PERIOD] = {0};
    int64_t period = 0;
    phases[0] = *island;
    do {
        if (period == LONGEST_PERIOD ||
            !step_alone(shapes->stencil, &phases[period], &phases[period + 1], &counts[period]))
            return find_or_add(shapes, island, error);
    } while (!has_rows(&phases[++period], island->bounds, island->rows));

    for (int64_t i = 0; i < period; i++)
        if (!(cycle[i] = find_or_add(shapes, &phases[i], error)))
            return NULL;
    for (int64_t i = 0; i < period; i++) {
        KnownShape *shape = cycle[i];
        shape->period = period;
        shape->next = cycle[(i + 1) % period];
        shape->population = counts[i].population;
        shape->changes = counts[i].births;
        for (int axis = 0; axis < AXES; axis++) {
            shape->shift[axis] = phases[period].bounds.low[axis] - island->bounds.low[axis];
            shape->step[axis] = phases[i + 1].bounds.low[axis] - phases[i].bounds.low[axis];
            for (int64_t j = i; j < i + period; j++) {
                Bounds later = bounds_moved(phases[j % period].bounds, shape->shift, j / period);
                int64_t corner = phases[i].bounds.low[axis];
                shape->envelope.low[axis] = min64(shape->envelope.low[axis], later.low[axis] - corner);
                shape->envelope.high[axis] = max64(shape->envelope.high[axis], later.high[axis] - corner);
            }
        }
        for (int axis = 0; axis < AXES && shape_moves(shape); axis++)
            shapes->longest_ship = max64(shapes->longest_ship, bounds_length(shape->bounds, axis));
    }
    return cycle[0];
}

/* The census runs what it is given for 64 generations, so what moves or sparks needs that much room. */
static int64_t margin_for(const KnownShape *shape)
{
    return 8 + (shape->period > 2 || shape_moves(shape) ? LONGEST_PERIOD : 0);
}

/* So small a universe is read in one piece. */
static bool read_shape(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    (void)error;
    const KnownShape *shape = context;
    int64_t margin = margin_for(shape);
    if (region_is_empty(region))
        return true;
    memset(cells, 0, 8 * (size_t)(region.rows * pitch));
    for (int64_t i = 0; i < bounds_length(shape->bounds, 0); i++)
        bits_put(cells + (margin + i) * pitch, margin, bounds_length(shape->bounds, 1), shape->rows[i]);
    return true;
}

bool shapes_take_census(const Shapes *shapes, KnownShape *shape, Error *error)
{
    if (shape->census)
        return true;
    Universe box = {.rows = bounds_length(shape->bounds, 0) + 2 * margin_for(shape),
                    .columns = bounds_length(shape->bounds, 1) + 2 * margin_for(shape),
                    .boundary = BOUNDARY_DEAD,
                    .rule = shapes->stencil->rule};
    Team *alone = team_alone(error);
    if (alone)
        shape->census =
            census_take(alone, &box, shapes->stencil, (RegionReader){read_shape, .context = shape}, error);
    team_free(alone);
    return shape->census != NULL;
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

/* Rectangles are far coarser than the footprints of settle/ships, but take nanoseconds. Ships that they
 * cannot tell apart simply stay on the field. */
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
