#include "haul.h"

#include "base/bits.h"
#include "base/memory.h"
#include "census/census.h"

#include <string.h>

typedef struct {
    KnownShape *counted_as; /* the shape itself, or another phase of the same object */
    LeastSeeds seeds;
} ShapeNotes;

/* The census runs what it is given for 64 generations, so what moves or sparks needs that much room. */
static Bounds room_for(const KnownShape *shape)
{
    int64_t margin = 8 + (shape->period > 2 || shape_moves(shape) ? TRACED_GENERATIONS : 0);
    Bounds room = shape->envelope;
    for (int axis = 0; axis < AXES; axis++) {
        room.low[axis] -= margin;
        room.high[axis] += margin;
    }
    return room;
}

/* The RegionReader of a box that holds one shape. So small a box is always read in one piece. */
static bool read_shape(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    (void)error;
    const KnownShape *shape = context;
    Bounds room = room_for(shape);
    if (region_is_empty(region))
        return true;
    memset(cells, 0, 8 * (size_t)(region.rows * pitch));
    for (int64_t i = 0; i < bounds_length(shape->bounds, 0); i++)
        bits_put(cells + (i - room.low[0]) * pitch, -room.low[1], bounds_length(shape->bounds, 1),
                 shape->rows[i]);
    return true;
}

static bool take_census(const Shapes *shapes, KnownShape *shape, Error *error)
{
    Universe box = {.rows = bounds_length(room_for(shape), 0),
                    .columns = bounds_length(room_for(shape), 1),
                    .boundary = BOUNDARY_DEAD,
                    .rule = shapes->stencil->rule};
    CensusSubject subject = {&box, shapes->stencil, {read_shape, .context = shape}, shapes->max_period};
    Team *alone = team_alone(error);
    if (alone)
        shape->census = census_take(alone, &subject, error);
    team_free(alone);
    return shape->census != NULL;
}

/* Returns a phase in which the census has seen the whole shape as one object, or NULL. The shape is then one
 * object in all its phases. */
static KnownShape *phase_seen_whole(KnownShape *shape)
{
    for (int64_t i = shape->period; i > 0; i--, shape = shape->next)
        if (shape->census && shape->census->count == 1 && shape->census->species->count == 1)
            return shape;
    return NULL;
}

bool haul_prepare(const Shapes *shapes, KnownShape *shape, Error *failure)
{
    if (!shape->notes) {
        KnownShape *whole = phase_seen_whole(shape);
        TRY(whole || take_census(shapes, shape, failure));
        shape->notes = memory_allocate(1, sizeof(ShapeNotes), failure);
        TRY(shape->notes);
        ((ShapeNotes *)shape->notes)->counted_as = whole ? whole : shape;
    }
    const LifeCensus *census = ((const ShapeNotes *)shape->notes)->counted_as->census;
    for (int64_t i = 0; i < census->count; i++)
        TRY(census->species[i].period);
    return true;
}

static void add_seed(LeastSeeds *seeds, uint64_t seed)
{
    int64_t place = seeds->count;
    while (place > 0 && seeds->at[place - 1] > seed)
        place--;
    if (place == EXAMPLE_SEEDS || (place > 0 && seeds->at[place - 1] == seed))
        return;
    seeds->count = min64(seeds->count + 1, EXAMPLE_SEEDS);
    memmove(seeds->at + place + 1, seeds->at + place, (size_t)(seeds->count - 1 - place) * sizeof seed);
    seeds->at[place] = seed;
}

void haul_add(KnownShape *shape, uint64_t seed)
{
    shape = ((ShapeNotes *)shape->notes)->counted_as;
    shape->count++;
    add_seed(&((ShapeNotes *)shape->notes)->seeds, seed);
}

bool haul_report(Shapes *shapes, SpeciesReport report, void *context, Error *error)
{
    for (int64_t i = 0; i < shapes->count; i++) {
        KnownShape *shape = shapes->all[i];
        if (!shape->count)
            continue;
        LeastSeeds *seeds = &((ShapeNotes *)shape->notes)->seeds;
        for (int64_t j = 0; j < shape->census->count; j++) {
            LifeSpecies species = shape->census->species[j];
            species.count *= shape->count;
            TRY(report(context, species, seeds, error));
        }
        shape->count = seeds->count = 0;
    }
    if (shapes->count > MOST_SHAPES)
        shapes_clear(shapes);
    return true;
}
