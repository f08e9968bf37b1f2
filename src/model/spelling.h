/* The written forms of rules, neighbourhoods and boundaries. These forms are canonical: files
 * store them and checksums cover them, so they never change. */
#pragma once

#include "base/error.h"
#include "model/universe.h"

/* Holds the longest rule, and the longest list of offsets. */
typedef struct {
    char text[4096];
} Spelling;

/* Refuses a cell, in the user's rows and columns, that the universe does not have. */
bool universe_check_cell(const Universe *universe, Cell cell, Error *error);

/* "torus", "dead" or "open". */
const char *boundary_name(Boundary boundary);
bool boundary_parse(const char *text, Boundary *boundary, Error *error);

/* Spells a rule, with no suffix for its neighbours or grid. Examples: "B3/S23", "B34-45/S33-57" where a count
 * has two digits, "B2-a/S12", "MAPmyYTzA", "345/2/4", "R10,C0,M1,S123..212,B123..170,NM",
 * "R9,C2,S6-9,12,B7-8,NC". */
Spelling rule_spelling(const Rule *rule);

/* "moore", "von-neumann", "hexagonal", or sorted offsets such as "[[0,-1],[1,0]]". */
Spelling neighbourhood_spelling(const Neighbourhood *neighbours);
