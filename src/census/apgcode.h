/* Works out an object's apgcode, which is its standard name. The code gives the object's kind, and the
 * shortest spelling of any of its phases in any orientation. */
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

/* Returns a bit for each of the eight turns and reflections under which the rule is not symmetric, as a MAP
 * rule may not be. An object turned in such a way would behave differently, so its code never uses that
 * orientation. */
unsigned apgcode_foreign_orientations(const Stencil *stencil);

/* Writes an object's code. It uses the isolation to run the object through its phases. An object that is too
 * large to be spelt gets a code that begins with "ov_". */
bool apgcode_of(Isolation *isolation, const Sector *sector, const Object *object, char code[APGCODE_SIZE],
                Error *error);

/* Writes the code of a known shape, taken as one object. The shape must have a period. */
void apgcode_of_shape(const KnownShape *shape, unsigned foreign_orientations, char code[APGCODE_SIZE]);
