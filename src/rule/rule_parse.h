/* Reads rules as people and Golly write them. A message gives only the cause, and the caller adds the
 * rule's text. */
#pragma once

#include "rule/neighbourhood.h"
#include "rule/parsed_rule.h"

/* What life-analysis names as the rule of an RLE file if Golly has no notation for its neighbours. */
#define LISTED_NEIGHBOURS "ListedNeighbours"

/* Whatever the notation, the rule comes out in its simplest form, so "R1,C0,M0,S2..3,B3..3,NM" is B3/S23.
 * Rule tables and other topologies are refused by name. */
bool rule_parse(const char *text, ParsedRule *parsed, Error *error);

/* Refuses a count above the number of neighbours, and other neighbours for a rule that has its own. */
bool rule_check(const Rule *rule, const Neighbourhood *neighbours, Error *error);

/* Reads the canonical spellings of model/spelling.h, as files store them. It leaves the size alone. */
bool universe_from_spellings(Universe *universe, const char *boundary, const char *rule,
                             const char *neighbours, Error *error);
