/* This rank's part of a universe: its block of cells, and the halo that ties it to its neighbours. A rank may
 * be idle, with no block; it makes the same calls as the others. Calls are collective unless they say
 * otherwise. */
#pragma once

#include "backend/band.h"
#include "halo.h"
#include "model/checksum.h"
#include "plan.h"

typedef struct {
    Team *team;
    const Plan *plan;
    Region region; /* empty on an idle rank, */
    Block *block;  /* where this is NULL */
    Halo *halo;
    bool is_running; /* or else its cells are being changed */
    int64_t generation;

    int64_t exchanges;
    double halo_seconds;
} Subdomain;

/* All cells are dead. The team and the plan must outlive it. Pass it to subdomain_free after a failure too.
 */
bool subdomain_create(Subdomain *own, Team *team, const Plan *plan, Error *error);
void subdomain_free(Subdomain *own);

/* Kills every cell, by making the block anew, and goes back to generation 0. */
bool subdomain_clear(Subdomain *own, Error *error);

/* Fails if a call of the team has failed, or if a rank's device has. Ask it before handing out what was read
 * or counted. */
bool subdomain_is_sound(const Subdomain *own, Error *error);

/* The block, ready to be written to, or ready to be read and counted. NULL on an idle rank. */
Block *subdomain_to_change(Subdomain *own);
Block *subdomain_to_read(Subdomain *own);

/* Not collective: the most generations in a pass, which is the same on all ranks. */
int64_t subdomain_longest_pass(const Subdomain *own);

/* One pass. The counts are this rank's. */
void subdomain_pass(Subdomain *own, Pass *pass);

/* The number of this rank's live cells. */
int64_t subdomain_population(Subdomain *own);

/* The number of its dying ones. */
int64_t subdomain_dying(Subdomain *own);

/* Over the whole universe. */
CellSum subdomain_sum(Subdomain *own);
