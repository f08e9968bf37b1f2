/* What a census finds: how many objects there are of each apgcode, and where the ships are. */
#pragma once

#include "engine/team.h"
#include "model/geometry.h"
#include "model/universe.h"

#define UNSETTLED "unsettled"

/* The census traces the cells that it does not know for this many generations. That is also the longest
 * period of a ship whose cells it lists. */
enum { TRACED_GENERATIONS = 64 };

/* A live cell of a spaceship, which is `shift` further on after each period. The cells of one ship follow
 * each other in a list, and `population` says how many they are. */
typedef struct {
    Cell cell, shift;
    int64_t period, population;
} ShipCell;

typedef struct {
    ShipCell *cells;
    int64_t count, room;
} ShipCells;

/* A sighting says where an object or an unsettled group is on the plane. */
typedef struct {
    Region bounds;  /* of all its phases, from the present one on for a period */
    uint64_t shape; /* a hash of its cells. That of an oscillator is the same in all phases. */
    int64_t period; /* 0 for an unsettled group */
    Cell shift;     /* in one period */
} Sighting;

typedef struct {
    Sighting *at;
    int64_t count, room;
    int64_t most;      /* the most sightings that are worth keeping */
    bool are_too_many; /* there were more than that, and so none are kept */
    /* `swings` has an entry for each of the last `generations` up to the present one. It says by how much the
     * population of all objects then exceeded its present value, assuming that each has always been in its
     * cycle. */
    int64_t *swings, generations;
} Sightings;

/* The counts of the species. New counts are appended. Whenever the list has doubled, it is sorted and equal
 * codes are merged. Initialise it as {0}. */
typedef struct {
    LifeSpecies *items;
    int64_t count, room;
    int64_t merged;    /* the count after the last merge */
    int64_t unsettled; /* groups that are not among the items until species_sum */
} SpeciesList;

bool species_add(SpeciesList *list, const char *code, int64_t period, int64_t count, Error *error);
void species_free(SpeciesList *list);

/* Collective. Every rank gets the sum of all ranks' counts. */
bool species_sum(Team *team, SpeciesList *list, Error *error);

/* Moves the list into a census, sorted and named, to be passed to life_census_free. NULL on failure. */
LifeCensus *species_finish(SpeciesList *list, const Rule *rule, Error *error);
