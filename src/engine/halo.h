/* The halo exchange, which sends a block's edges to its neighbours and receives theirs as ghosts. Between
 * passes, an exchange is always under way. */
#pragma once

#include "backend/neighbours.h"
#include "team.h"

typedef struct Halo Halo;

/* Not collective. The team and the block must outlive the result. NULL on failure. */
Halo *halo_create(Team *team, Block *block, const Decomposition *cut, Boundary boundary, Error *error);

/* The rest are collective over the ranks that have blocks. */

/* Sends the first edges, once the block has started. */
void halo_start(Halo *halo);

/* Takes the block through a pass of any length, with an exchange for each depth of generations. Returns the
 * seconds spent on messages. */
double halo_run_pass(Halo *halo, Pass *pass);

/* Waits for the exchange that is under way, if any. After that the block may be changed and started again. */
void halo_stop(Halo *halo);

void halo_free(Halo *halo);
