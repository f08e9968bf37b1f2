/* An object's apgcode: its kind, and the shortest spelling of any phase in any orientation. */
#pragma once

#include "isolation.h"
#include "shapes.h"

enum { STRIP_HEIGHT = 5, MOST_STRIPS = WIDEST_OBJECT / STRIP_HEIGHT + 1 };
enum { APGCODE_SIZE = MOST_STRIPS * (WIDEST_OBJECT + 1) + 32 };

/* Cells that come back to their first shape when they are left alone. */
typedef struct {
    CellList cells;
    int period;
    Offset shift;        /* in one period; none unless it is a spaceship */
    bool may_be_several; /* see CellGroup.may_be_several */
} Object;

static inline bool object_moves(const Object *object)
{
    return object->shift.row || object->shift.column;
}

/* A bit for each of the eight turns and reflections that change the rule, as they may a MAP rule. An object
 * turned in such a way would behave otherwise, so its code never uses one. */
unsigned apgcode_foreign_orientations(const Stencil *stencil);

/* The isolation is used to run the object through its phases. */
bool apgcode_of(Isolation *isolation, const Sector *sector, const Object *object, char code[APGCODE_SIZE],
                Error *error);

/* The code of a known shape that has a period, taken as one object. */
void apgcode_of_shape(const KnownShape *shape, unsigned foreign_orientations, char code[APGCODE_SIZE]);
