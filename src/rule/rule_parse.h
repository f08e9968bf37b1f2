/* Rules and neighbourhoods as people and Golly write them. Messages give the cause, not the text. */
#pragma once

#include "base/error.h"
#include "model/universe.h"

/* What life-analysis names as the rule of an RLE file if Golly has no notation for its neighbours. */
#define LISTED_NEIGHBOURS "ListedNeighbours"

/* A rule, and what its suffixes say. */
typedef struct {
    Rule rule;
    Neighbourhood neighbours; /* Moore's, unless the rule says otherwise */
    bool has_own_neighbours;  /* the notation allows no others: Hensel's, MAP, and Larger than Life */
    bool has_marks;           /* it ends in History or Super: a file's further states only mark cells */
    bool has_grid;            /* it ends in :T or :P, which give the next three */
    int64_t rows, columns;
    Boundary boundary;
} ParsedRule;

/* Whatever the notation, the rule comes out in its simplest form, so "R1,C0,M0,S2..3,B3..3,NM" is B3/S23.
 * Rule tables and other topologies are refused by name. */
bool rule_parse(const char *text, ParsedRule *parsed, Error *error);

/* Refuses a count above the number of neighbours, and other neighbours for a rule that has its own. */
bool rule_check(const Rule *rule, const Neighbourhood *neighbours, Error *error);

/* Whether Golly has a notation for the rule, and keeps the negative of some generations: B0 with two states.
 */
bool rule_is_inverted_by_golly(const Rule *rule, const Neighbourhood *neighbours);

/* Whether a live cell survives when all its neighbours are alive. */
bool rule_keeps_full_universe(const Rule *rule, const Neighbourhood *neighbours);

/* For a rule that Golly inverts: the rule that the dead cells follow, to be passed to free(). NULL on
 * failure. */
char *rule_reversed(const Rule *rule, const Neighbourhood *neighbours, Error *error);

/* For any kind but NEIGHBOURS_OFFSETS. */
Neighbourhood neighbourhood_named(NeighbourhoodKind kind);

/* A name or a list of offsets. The offsets come out sorted by row, then column. */
bool neighbourhood_parse(const char *text, Neighbourhood *neighbours, Error *error);

/* Reads the canonical spellings of model/spelling.h, as files store them. It leaves the size alone. */
bool universe_from_spellings(Universe *universe, const char *boundary, const char *rule,
                             const char *neighbours, Error *error);
