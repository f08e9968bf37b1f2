/* Rules with B0, whose files Golly saves with the live and the dead cells exchanged. */
#pragma once

#include "base/error.h"
#include "model/universe.h"

/* Whether Golly has a notation for the rule, and keeps the negative of some generations: B0 with two states.
 */
bool rule_is_inverted_by_golly(const Rule *rule, const Neighbourhood *neighbours);

/* Whether a live cell survives when all its neighbours are alive. */
bool rule_keeps_full_universe(const Rule *rule, const Neighbourhood *neighbours);

/* For a rule that Golly inverts: the rule that the dead cells follow, to be passed to free(). NULL on
 * failure. */
char *rule_reversed(const Rule *rule, const Neighbourhood *neighbours, Error *error);
