/* Settles small soups on the plane and counts their objects, far faster than a job could. It gives just what
 * the job would, and leaves to the job every soup whose end it cannot prove. Nothing here is collective. */
#pragma once

#include "config/settings.h"
#include "engine/plan.h"
#include "haul.h"
#include "model/checksum.h"
#include "model/settled.h"

typedef struct Soups Soups;

/* Whether runs with these settings are such soups, whatever their seed. */
bool soups_take(const Settings *settings, const Plan *plan);

/* The settings and the plan must outlive it. NULL on failure. */
Soups *soups_create(const Settings *settings, const Plan *plan, Error *error);
void soups_free(Soups *soups);

/* All that is to be known of a soup. */
typedef struct {
    int64_t latest;     /* a generation by which it has settled, or -1 if it is left to a job */
    Settled settled;    /* its period is 0, and the rest is unknown, if the life is too short to matter */
    int64_t generation; /* at which its run ends */
    const LifeCounts *counts; /* up to that, until the next call; all changes are births */
    CellSum last;
} SoupLife;

/* Runs the soup of a seed. Counting halves the speed, so the counts begin only at generation `shortest`, and
 * a life that is shorter gets no more than its objects and `latest`. */
bool soups_settle(Soups *soups, uint64_t seed, int64_t shortest, SoupLife *life, Error *error);

/* Adds the lifespan (settle/lifespan.h) to the whole life of the soup that has just settled. That takes about
 * as long again. */
bool soups_find_lifespan(Soups *soups, SoupLife *life, Error *error);

/* Adds the objects of the soup that has just settled to those that wait to be reported. */
void soups_count(Soups *soups);

/* Reports the objects that were counted since the last call. */
bool soups_report(Soups *soups, SpeciesReport report, void *context, Error *error);
