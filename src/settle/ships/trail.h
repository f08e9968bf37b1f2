/* Where and when two things that move for ever come close enough to share a neighbour, and whether that
 * changes either of them. It is arithmetic on a torus, and its cost does not depend on how far off the
 * meeting is. The plane is a torus so large that nothing gets round it.
 *
 * Nothing here is collective. Generations count from the present one. */
#pragma once

#include "rule/stencil.h"

#define NO_MEETING INT64_MAX

/* Every `period` generations, the same shape is `shift` further on. Ash has no shift. */
typedef struct {
    int64_t period;
    Cell shift;
} Motion;

/* A cell that has live cells of the thing among its 3 x 3, in a generation of the first period. */
typedef struct {
    int64_t generation;
    Cell cell;
    int64_t neighbourhood; /* those live cells, as an index of Stencil.next */
} Footprint;

/* All that a thing ever touches: its footprints, repeated by its motion. Free `prints` with free(). */
typedef struct {
    Motion motion;
    Footprint *prints;
    int64_t count, room;
} Trail;

bool trail_add(Trail *trail, Footprint print, Error *error);

/* For qsort and bsearch: by generation, row and column. */
int footprint_compare(const void *one, const void *other);

/* Where a cell is after so many periods, which may be negative. */
Cell motion_carry(Motion motion, Cell cell, int64_t periods, Extent torus);

/* The generations in which the motion comes back to where it began, or INT64_MAX if that is more. */
int64_t motion_lap(Motion motion, Extent torus);

/* Solves k * step = x (mod modulus) for k. */
typedef struct {
    int64_t divisor; /* of the step and the modulus, the greatest; x must be a multiple of it */
    int64_t order;   /* the solutions are so far apart */
    int64_t inverse; /* of step / divisor, modulo the order */
} Congruence;

typedef struct Passage Passage;

/* A trail, sorted so that its meetings with any footprint of another motion can be looked up. */
typedef struct {
    const Trail *trail;
    Motion other, relative; /* the second is the trail's, as seen from the other */
    Motion joint;           /* of a place where the two meet */
    Extent torus;
    Congruence time, rows, columns;
    Passage *passages;
} Timetable;

/* The least common multiple of the two laps must be at most MAX_GENERATION. The trail must outlive the
 * timetable. Pass that to timetable_free after a failure too. */
bool timetable_create(Timetable *table, const Trail *trail, Motion other, Extent torus, Error *error);
void timetable_free(Timetable *table);

/* Lowers `*collision` to the first generation in which the trail and this footprint of the other motion
 * change what either would do alone. The harmless meetings before that are added to `contacts`, unless it is
 * NULL: a third thing could still make a difference there. */
bool timetable_look_up(const Timetable *table, Footprint print, const Stencil *stencil, int64_t *collision,
                       Trail *contacts, Error *error);
