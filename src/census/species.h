/* What a census finds: how many objects there are of each apgcode, and where the ships are. */
#pragma once

#include "engine/team.h"
#include "model/universe.h"

#define UNSETTLED "unsettled"

/* The longest period of an object that the census recognises. */
enum { LONGEST_PERIOD = 64 };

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

/* New counts are appended, and whenever the list has doubled, it is sorted and equal codes are merged. Start
 * it as {0}. */
typedef struct {
    LifeSpecies *items;
    int64_t count, room;
    int64_t merged; /* the count after the last merge */
} SpeciesList;

bool species_add(SpeciesList *list, const char *code, int64_t period, int64_t count, Error *error);
void species_free(SpeciesList *list);

/* Collective. Every rank gets the sum of all ranks' counts. */
bool species_sum(Team *team, SpeciesList *list, Error *error);

/* Moves the list into a census, sorted and named, to be passed to life_census_free. NULL on failure. */
LifeCensus *species_finish(SpeciesList *list, const Rule *rule, Error *error);
