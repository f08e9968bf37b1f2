/* The table of shapes says what an island does when it is alone. A few hundred shapes make up nearly all that
 * soups leave, so each is run only when it is first met. */
#pragma once

#include "island.h"
#include "rule/stencil.h"

/* One phase of a still life, an oscillator or a ship, or of several such objects. Its places count from its
 * top-left corner. */
typedef struct KnownShape KnownShape;
struct KnownShape {
    KnownShape *same_hash;       /* the next in its bucket of the table */
    int64_t period;              /* 0 if it does not come back, and then only its cells are filled in */
    int64_t shift[AXES];         /* in one period */
    Bounds envelope;             /* of all phases, from this one on for a period */
    KnownShape *next;            /* phase */
    int64_t step[AXES];          /* to the corner of the next phase */
    int64_t population, changes; /* the changes are those on the way to the next phase */

    bool has_connected_phase; /* all cells touch in some phase, so it is one object */

    /* For the table's user. The table frees the pointers. */
    int64_t count;
    LifeCensus *census;
    void *notes;

    Bounds bounds;
    uint64_t rows[];
};

static inline bool shape_moves(const KnownShape *shape)
{
    return shape->shift[0] || shape->shift[1];
}

/* Lists the shape's cells as indices in a box of this width, in which its corner has the index `corner`.
 * Returns their number, which is at most ISLAND_CELLS. */
int64_t shape_list_cells(const KnownShape *shape, int64_t corner, int64_t width, int32_t *cells);

/* The user should clear a table with more than MOST_SHAPES shapes, to bound its memory. */
enum { SHAPE_BUCKETS = 1 << 12, MOST_SHAPES = 1 << 16 };

/* Set the first two fields, and the rest to 0. */
typedef struct {
    const Stencil *stencil;
    int64_t max_period;
    KnownShape *buckets[SHAPE_BUCKETS], **all;
    int64_t count, room;
    int64_t longest_ship; /* the longest side of any ship in the table */
} Shapes;

/* Frees all shapes. The table can still be used. */
void shapes_clear(Shapes *shapes);

/* Returns the island's shape, or NULL if that has not been learnt. */
KnownShape *shapes_find(const Shapes *shapes, const Island *island);

/* Returns the island's shape. A new one is run alone and added, with all its phases. Returns NULL on
 * failure. */
KnownShape *shapes_learn(Shapes *shapes, const Island *island, Error *error);

/* A shape with a period, whose corner is at a cell in some generation. */
typedef struct {
    KnownShape *shape;
    int64_t corner[AXES], generation;
} Placed;

static inline Placed placed_island(KnownShape *shape, const Island *island, int64_t generation)
{
    return (Placed){shape, {island->bounds.low[0], island->bounds.low[1]}, generation};
}

/* Whether it has just the island's cells. */
bool placed_is(Placed placed, const Island *island);

static inline void placed_step(Placed *placed)
{
    for (int axis = 0; axis < AXES; axis++)
        placed->corner[axis] += placed->shape->step[axis];
    placed->shape = placed->shape->next;
    placed->generation++;
}

/* Returns the same object in any other generation, assuming that nothing disturbs it. */
Placed placed_at(Placed placed, int64_t generation);

static inline Bounds placed_bounds(Placed placed)
{
    return bounds_moved(placed.shape->bounds, placed.corner, 1);
}

static inline Bounds placed_envelope(Placed placed)
{
    return bounds_moved(placed.shape->envelope, placed.corner, 1);
}

/* False only if the two never share a neighbour from the first one's generation on. */
bool placed_may_meet(Placed one, Placed other);
