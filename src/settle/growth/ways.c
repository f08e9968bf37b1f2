/* Linear growth comes from engines, such as guns and puffers. Two generations are compared, and the time
 * between them is the lead. After the lead, an engine is the same again, and so is all that it has made
 * lately. Its shift in that time is its stride. The census cannot name an engine, and reports it as unsettled
 * groups of cells. So the shifts of those groups give the strides.
 *
 * A thing is an object or an unsettled group. A thing of the later generation may have an elder: the same
 * thing, one stride back, in the earlier generation. Two things that have elders by the same stride will do
 * to each other what their elders have done, and need no test. That covers all that goes on inside an engine.
 * For any other two, the question is whether they can come near each other:
 *
 *                 . . . . . . . .           A product that the engine has just made stands for all those
 *               . . . . . . . .             that are yet to come. They begin along the engine's way, and fly
 *             o . . . . . . .               on at their own velocity, so they fill a wedge.
 *       [engine] - - - - - - - >
 *
 * Things are taken as boxes, so a near miss counts as a meeting. That only delays the verdict until they have
 * passed each other. Velocities are in cells per lead. */
#include "ways.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_STRIDES = 64,
    MOST_UNSETTLED = 1024,
    MOST_PAIRS = 1 << 28,
    /* Cells that are further apart share no neighbour. */
    NEAR = 2,
    /* An engine is seen in one phase. In the others it may reach so much further. */
    ENGINE_MARGIN = 32
};

typedef struct {
    double down, across;
} Vector;

typedef struct {
    Region bounds;
    uint64_t elders; /* bit i is set if it has an elder by stride i */
    Vector velocity;
    Vector stride;   /* of its engine, if it has an elder */
    bool is_product; /* the engine has made it within the lead, and its elder still lasts */
} Thing;

typedef struct {
    const Sightings *earlier, *later;
    int64_t lead;
    Cell strides[MOST_STRIDES]; /* the first is zero, for everything that stays in place */
    int stride_count;
} Scene;

static int compare_kinds(const Sighting *a, const Sighting *b)
{
    return a->period != b->period ? COMPARE(a->period, b->period) : COMPARE(a->shape, b->shape);
}

static int compare_cells(const void *one, const void *other)
{
    const Cell *a = one, *b = other;
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->column, b->column);
}

/* The unsettled groups come first. */
static int compare_sightings(const void *one, const void *other)
{
    const Sighting *a = one, *b = other;
    int order = compare_kinds(a, b);
    return order ? order
                 : compare_cells(&(Cell){a->bounds.row, a->bounds.column},
                                 &(Cell){b->bounds.row, b->bounds.column});
}

/* Whether the sorted sightings include this one, moved by `down` rows and `across` columns. */
static bool has_shifted(const Sightings *sightings, Sighting sighting, int64_t down, int64_t across)
{
    sighting.bounds = region_moved(sighting.bounds, down, across);
    return sightings->count &&
           bsearch(&sighting, sightings->at, (size_t)sightings->count, sizeof sighting, compare_sightings);
}

/* ---- The engines' strides ---- */

static int64_t count_unsettled(const Sightings *sightings)
{
    int64_t count = 0;
    while (count < sightings->count && !sightings->at[count].period)
        count++;
    return count;
}

/* How many unsettled groups are there again after this shift. */
static int64_t support_for(const Scene *scene, Cell shift)
{
    int64_t support = 0;
    for (int64_t i = 0; i < scene->earlier->count && !scene->earlier->at[i].period; i++)
        support += has_shifted(scene->later, scene->earlier->at[i], shift.row, shift.column);
    return support;
}

/* Returns the shift by which an unsettled group appears again in the later generation, or zero if it does
 * not. Equal groups, such as sparks or a pair of engines, offer several shifts. A stride that is already
 * known is preferred, then the shift that most groups share, and then the shortest. */
static Cell stride_of(const Scene *scene, const Sighting *group)
{
    for (int i = 0; i < scene->stride_count; i++)
        if (has_shifted(scene->later, *group, scene->strides[i].row, scene->strides[i].column))
            return scene->strides[i];
    Cell best = {0, 0};
    int64_t best_support = 0, best_length = 0;
    for (int64_t i = 0; i < scene->later->count && !scene->later->at[i].period; i++) {
        const Sighting *match = &scene->later->at[i];
        Cell shift = {match->bounds.row - group->bounds.row, match->bounds.column - group->bounds.column};
        int64_t length = max64(labs(shift.row), labs(shift.column));
        if (compare_kinds(group, match) || length > scene->lead)
            continue;
        int64_t support = support_for(scene, shift);
        if (support > best_support || (support == best_support && length < best_length)) {
            best = shift;
            best_support = support;
            best_length = length;
        }
    }
    return best;
}

/* Lists the different strides in the scene. Returns false if there are too many groups or strides. */
static bool find_strides(Scene *scene)
{
    int64_t groups = count_unsettled(scene->earlier);
    TRY(groups <= MOST_UNSETTLED && count_unsettled(scene->later) <= MOST_UNSETTLED);
    scene->stride_count = 1;
    for (int64_t i = 0; i < groups; i++) {
        Cell stride = stride_of(scene, &scene->earlier->at[i]);
        int known = 0;
        while (known < scene->stride_count && compare_cells(&stride, &scene->strides[known]))
            known++;
        TRY(known < MOST_STRIDES);
        scene->strides[known] = stride;
        scene->stride_count += known == scene->stride_count;
    }
    return true;
}

/* ---- Things ---- */

/* Works out the elders and the velocity of a sighting in the later generation, and whether it is a product or
 * a part of an engine. */
static Thing thing_of(const Scene *scene, Sighting sighting)
{
    double periods = sighting.period ? (double)scene->lead / (double)sighting.period : 0;
    Thing thing = {
        .bounds = sighting.bounds,
        .velocity = {periods * (double)sighting.shift.row, periods * (double)sighting.shift.column}};
    for (int i = 0; i < scene->stride_count; i++)
        thing.elders |=
            (uint64_t)has_shifted(scene->earlier, sighting, -scene->strides[i].row, -scene->strides[i].column)
            << i;
    if (!thing.elders)
        return thing;
    Cell stride = scene->strides[__builtin_ctzll(thing.elders)];
    Cell travel = {llround(thing.velocity.down), llround(thing.velocity.across)};
    thing.stride = (Vector){(double)stride.row, (double)stride.column};
    /* An engine may eat a line of still objects, and meets each as it met the one before. So for an object
     * that does not move, an equal object one stride back in the later generation counts as an elder too. */
    for (int i = 1; i < scene->stride_count && sighting.period && !travel.row && !travel.column; i++)
        thing.elders |=
            (uint64_t)has_shifted(scene->later, sighting, -scene->strides[i].row, -scene->strides[i].column)
            << i;
    if (sighting.period && has_shifted(scene->earlier, sighting, -travel.row, -travel.column))
        return thing;
    thing.is_product = sighting.period && has_shifted(scene->later, sighting, travel.row - stride.row,
                                                      travel.column - stride.column);
    if (!thing.is_product) {
        /* It does not last, so it is a part of the engine. */
        thing.velocity = thing.stride;
        thing.bounds = region_widened(thing.bounds, (Extent){ENGINE_MARGIN, ENGINE_MARGIN});
    }
    return thing;
}

static Vector minus(Vector a, Vector b)
{
    return (Vector){a.down - b.down, a.across - b.across};
}

static double dot(Vector a, Vector b)
{
    return a.down * b.down + a.across * b.across;
}

static Vector normal_of(Vector vector)
{
    return (Vector){vector.across, -vector.down};
}

static bool is_zero(Vector vector)
{
    return dot(vector, vector) == 0;
}

/* Whether the first thing's box can come near the second's. The first box is moved by `start`, and then by
 * any positive multiples of the two sides, so it sweeps a wedge. If they never come near, a line along an
 * axis or along one of the sides separates them. */
static bool wedge_meets(const Thing *one, const Thing *other, Vector start, Vector side, Vector second_side)
{
    Region a = one->bounds, b = other->bounds;
    Vector apart = {start.down + (double)(2 * (a.row - b.row) + a.rows - b.rows) / 2,
                    start.across + (double)(2 * (a.column - b.column) + a.columns - b.columns) / 2};
    Vector reach = {(double)(a.rows + b.rows - 2) / 2 + NEAR, (double)(a.columns + b.columns - 2) / 2 + NEAR};
    const Vector normals[] = {normal_of(side), normal_of(second_side), {1, 0}, {0, 1}};
    for (int i = 0; i < COUNT_OF(normals); i++) {
        Vector normal = normals[i];
        double distance = dot(normal, apart), sign = distance > 0 ? 1 : -1;
        if (sign * distance > fabs(normal.down) * reach.down + fabs(normal.across) * reach.across &&
            sign * dot(normal, side) >= 0 && sign * dot(normal, second_side) >= 0)
            return false;
    }
    return true;
}

/* Whether a thing, or the products that it stands for, may run into another. */
static bool may_run_into(const Thing *one, const Thing *other)
{
    if (one->elders & other->elders)
        return false;
    Vector own = minus(one->velocity, other->velocity), engine = minus(one->stride, other->velocity);
    /* An elder that goes ahead in the same lane meets whatever this thing would. */
    if (one->elders && dot(normal_of(own), engine) == 0 && dot(own, minus(own, engine)) > 0)
        return false;
    return (!is_zero(own) && wedge_meets(one, other, (Vector){0, 0}, own, own)) ||
           (one->is_product && !is_zero(engine) && wedge_meets(one, other, engine, engine, own));
}

/* Whether a thing moves, or stands for products yet to come. Only such a thing can run into another. */
static bool can_hit(const Thing *thing)
{
    return thing->is_product || !is_zero(thing->velocity);
}

static WaysVerdict judge_things(const Thing *things, int64_t count)
{
    int64_t pairs = 0;
    for (const Thing *one = things; one < things + count; one++) {
        if (!can_hit(one))
            continue;
        pairs += count;
        if (pairs > MOST_PAIRS)
            return WAYS_ARE_UNKNOWN;
        for (const Thing *other = things; other < things + count; other++)
            if (other != one && may_run_into(one, other))
                return WAYS_ARE_BLOCKED;
    }
    return WAYS_ARE_CLEAR;
}

bool ways_judge(Sightings *earlier, Sightings *later, int64_t lead, WaysVerdict *verdict, Error *error)
{
    sort_items(earlier->at, earlier->count, sizeof(Sighting), compare_sightings);
    sort_items(later->at, later->count, sizeof(Sighting), compare_sightings);
    Scene scene = {.earlier = earlier, .later = later, .lead = lead};
    *verdict = WAYS_ARE_UNKNOWN;
    if (earlier->are_too_many || later->are_too_many || !find_strides(&scene))
        return true;
    Thing *things = memory_allocate(later->count, sizeof *things, error);
    TRY(things);
    for (int64_t i = 0; i < later->count; i++)
        things[i] = thing_of(&scene, later->at[i]);
    *verdict = judge_things(things, later->count);
    free(things);
    return true;
}
