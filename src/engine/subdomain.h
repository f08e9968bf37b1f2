/* This rank's part of a universe: its block of cells, and the halo that ties it to its neighbours. A rank may
 * be idle, with no block; it makes the same calls as the others. Calls are collective unless they say
 * otherwise. */
#pragma once

#include "backend/band.h"
#include "halo.h"
#include "model/checksum.h"
#include "plan.h"

enum { SUBDOMAIN_COPIES = 4 };

typedef struct {
    Team *team;
    const Plan *plan;
    Region region; /* empty on an idle rank */
    Block *block;  /* NULL on an idle rank */
    Halo *halo;
    struct Copy *copies[SUBDOMAIN_COPIES]; /* the copies that follow when the cuts move; NULL in free slots */
    bool is_running;                       /* false while its cells are being changed */
    int64_t generation;

    /* How many generations take about a tenth of a second. The same on all ranks. */
    int64_t estimated_pace; /* if no cell is skipped */
    int64_t measured_pace; /* at the last poll; 0 once the cells are changed, as new ones may be far slower */
    int64_t unmeasured;    /* the generations computed since the last poll or change */

    int64_t stepped, exchanges, halo_bytes; /* over all passes: generations, and what this rank sent */
    double halo_seconds;
    double busy_seconds; /* the rest of the passes' time; measured only if the plan balances */
} Subdomain;

/* Makes a subdomain whose cells are all dead. The team and the plan must outlive it. Call subdomain_free
 * after a failure too. */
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

/* Not collective, and the same on all ranks. subdomain_pace is the number of generations that should take at
 * most about a tenth of a second. subdomain_longest_pass is the most that the next pass may have. Nothing can
 * interrupt a pass, so a pass is never longer than the pace. */
int64_t subdomain_pace(const Subdomain *own);
int64_t subdomain_longest_pass(const Subdomain *own);

/* Computes `pass->generations` generations. The counts that it leaves in the pass are this rank's. */
void subdomain_pass(Subdomain *own, Pass *pass);

/* Takes one leap, which needs a plan that leaps. All ranks learn how far it went and whether the memory ran
 * out. Returns whether rank 0's deadline has passed. The counts are this rank's. */
bool subdomain_leap(Subdomain *own, Leap *leap);

/* The number of this rank's live cells. */
int64_t subdomain_population(Subdomain *own);

/* The number of this rank's dying cells, under a rule with several states. */
int64_t subdomain_dying(Subdomain *own);

/* The number of this rank's cells that differ between two subdomains with the same plan. */
int64_t subdomain_differences(Subdomain *a, Subdomain *b);

/* The same over the whole universe, or -1 on failure. */
int64_t subdomain_distance(Subdomain *a, Subdomain *b, Error *error);

/* The checksum's sum and the population, over the whole universe. */
CellSum subdomain_sum(Subdomain *own);
