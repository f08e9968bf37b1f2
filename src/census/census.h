/* Counts the still lifes, oscillators and spaceships in a universe. */
#pragma once

#include "base/text.h"
#include "rule/stencil.h"
#include "species.h"

/* Whether a universe under this rule can be counted. */
bool census_supports(const Stencil *stencil);

/* Refuses a universe whose rule the census cannot count, and says why. The message begins with `subject`,
 * such as a file's name. */
bool census_check(const Universe *universe, const char *subject, Error *error);

/* What a census counts. All ranks call the reader equally often, also after a failure, so that it may be
 * collective. A rank that needs nothing asks for an empty region. */
typedef struct {
    const Universe *universe;
    const Stencil *stencil; /* the universe's compiled rule */
    RegionReader reader;
    int64_t max_period; /* anything with a longer period counts as unsettled */
} CensusSubject;

/* Collective. Every rank gets the whole census, to be passed to life_census_free. NULL on failure. */
LifeCensus *census_take(Team *team, const CensusSubject *subject, Error *error);

/* Collective. Lists the cells of the spaceships, on every rank. If they are more than `most`, the list is
 * empty. The subject's max_period must not be above TRACED_GENERATIONS. Initialise the list as {0}, and free
 * its cells after a failure too. */
bool census_find_ships(Team *team, const CensusSubject *subject, int64_t most, ShipCells *ships,
                       Error *error);

/* Collective. Gives every rank a sighting (see species.h) of everything on the plane, in no particular order.
 * Set `most` in the list first. If swings are wanted, also set `generations`, and point `swings` to that many
 * zeros. Free `at` after a failure too. */
bool census_sight(Team *team, const CensusSubject *subject, Sightings *sightings, Error *error);

/* A function to call for each cell, with the cell's 3 x 3 neighbourhood as an index of Stencil.next. */
typedef struct {
    bool (*visit)(void *context, Cell cell, int neighbourhood, Error *error);
    void *context;
} NeighbourhoodVisitor;

/* Collective, with a reader as in CensusSubject. Each cell that has a live one among its 3 x 3 is visited
 * once, by one of the ranks. */
bool census_visit_neighbourhoods(Team *team, const Universe *universe, RegionReader reader,
                                 NeighbourhoodVisitor visitor, Error *error);

/* Appends a CSV line of apgcode,name,period,count for each species. */
void census_write_rows(const LifeCensus *census, Text *text);

enum { WHOLE_CODE_SIZE = 8192 };

/* Collective, with a reader as above. Writes the apgcode of a whole pattern on the plane, whatever objects it
 * consists of. The pattern must have these bounds, and come back after `period` generations. Only rank 0 gets
 * the code, which is empty if the pattern is too large to have one. */
bool census_spell(Team *team, const Stencil *stencil, RegionReader reader, Region bounds, int period,
                  bool moves, char code[WHOLE_CODE_SIZE], Error *error);
