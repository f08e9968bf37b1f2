/* Describes which CPUs and nodes the ranks are bound to. A bad binding is the commonest cause of a slow
 * job. */
#pragma once

#include "base/words.h"
#include "engine/team.h"

/* Collective. The number of nodes that the team's ranks run on. */
int64_t binding_count_nodes(Team *team);

/* Collective. A phrase for the log, such as "each rank is bound to 1 CPU, on 2 nodes". */
Excerpt binding_describe(Team *team);
