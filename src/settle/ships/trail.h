/* Works out where and when two things that move for ever come close enough to share a neighbour, and whether
 * that changes either of them. It is arithmetic on a torus, and its cost does not depend on how far off the
 * meeting is. The plane is treated as a torus so large that nothing gets round it.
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

/* A footprint is a cell whose 3 x 3 neighbourhood has live cells of the thing, in one generation of the
 * thing's first period. */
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

/* Returns where the motion takes a cell in `periods` periods, which may be a negative number. */
Cell motion_carry(Motion motion, Cell cell, int64_t periods, Extent torus);

/* Returns the motion's lap: the generations after which it is back where it began. It saturates at
 * INT64_MAX. */
int64_t motion_lap(Motion motion, Extent torus);

/* Solves k * step = x (mod modulus) for k. */
typedef struct {
    int64_t divisor; /* the greatest common divisor of step and modulus; it must divide x */
    int64_t order;   /* the distance between two solutions */
    int64_t inverse; /* of step / divisor, modulo the order */
} Congruence;

typedef struct Passage Passage;

/* A trail, sorted so that its meetings with any footprint of another motion can be looked up. */
typedef struct {
    const Trail *trail;
    Motion other, relative; /* the other thing's motion, and the trail's as seen from that thing */
    Motion joint;           /* the motion of a place where the two meet */
    Extent torus;
    Congruence time, rows, columns;
    Passage *passages;
} Timetable;

/* The least common multiple of the two motions' laps must be at most MAX_GENERATION. The trail must outlive
 * the timetable. Call timetable_free after a failure too. */
bool timetable_create(Timetable *table, const Trail *trail, Motion other, Extent torus, Error *error);
void timetable_free(Timetable *table);

/* Lowers `*collision` to the first generation in which the trail and this footprint of the other motion
 * change what either would do alone. The harmless meetings before that are added to `contacts`, unless it is
 * NULL: a third thing could still make a difference there. */
bool timetable_look_up(const Timetable *table, Footprint print, const Stencil *stencil, int64_t *collision,
                       Trail *contacts, Error *error);
