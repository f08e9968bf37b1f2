/* Counts the still lifes, oscillators and spaceships in a universe. */
#pragma once

#include "base/text.h"
#include "rule/stencil.h"
#include "species.h"

/* Whether a universe under this rule can be counted. */
bool census_takes(const Stencil *stencil);

/* Refuses one that cannot, and says why. The message begins with `subject`, such as a file's name. */
bool census_check(const Universe *universe, const char *subject, Error *error);

/* What a census counts. All ranks call the reader equally often, also after a failure, so that it may be
 * collective. A rank that needs nothing asks for an empty region. */
typedef struct {
    const Universe *universe;
    const Stencil *stencil; /* the universe's compiled rule */
    RegionReader reader;
    int64_t max_period; /* what has a longer one is unsettled */
} CensusSubject;

/* Collective. Every rank gets the whole census, to be passed to life_census_free. NULL on failure. */
LifeCensus *census_take(Team *team, const CensusSubject *subject, Error *error);

/* As census_take, but it lists the cells of the spaceships. The max_period must not be above
 * TRACED_GENERATIONS. Every rank gets all of them, or none if they are more than `most`. Start the list as
 * {0}, and pass its cells to free() after a failure too. */
bool census_find_ships(Team *team, const CensusSubject *subject, int64_t most, ShipCells *ships,
                       Error *error);

/* As census_take, but every rank gets a sighting of everything on the plane, in no particular order. Start
 * the list with `most`, and with `swings` as zeros if they are wanted. Pass `at` to free() after a failure
 * too. */
bool census_sight(Team *team, const CensusSubject *subject, Sightings *sightings, Error *error);

/* The neighbourhood is an index of Stencil.next. */
typedef struct {
    bool (*visit)(void *context, Cell cell, int neighbourhood, Error *error);
    void *context;
} NeighbourhoodVisitor;

/* Collective, with a reader as in CensusSubject. Each cell that has a live one among its 3 x 3 is visited
 * once, by one of the ranks. */
bool census_visit_neighbourhoods(Team *team, const Universe *universe, RegionReader reader,
                                 NeighbourhoodVisitor visitor, Error *error);

/* A line of apgcode,name,period,count for each species. */
void census_write_rows(const LifeCensus *census, Text *text);

enum { WHOLE_CODE_SIZE = 8192 };

/* Collective, with a reader as above: the apgcode of a whole pattern on the plane, whatever objects it
 * consists of. The pattern has these bounds, and comes back after `period` generations. Rank 0 gets the code,
 * which is empty for a pattern that is too large to have one. */
bool census_spell(Team *team, const Stencil *stencil, RegionReader reader, Region bounds, int period,
                  bool moves, char code[WHOLE_CODE_SIZE], Error *error);
