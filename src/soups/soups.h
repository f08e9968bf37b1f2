/* Settles small soups on the plane and counts their objects, far faster than a job could. It gives just what
 * the job would, and leaves to the job every soup whose end it cannot prove. Nothing here is collective. */
#pragma once

#include "config/settings.h"
#include "engine/plan.h"
#include "model/checksum.h"
#include "model/settled.h"

typedef struct Soups Soups;

/* Whether runs with these settings are such soups, whatever their seed. */
bool soups_take(const Settings *settings, const Plan *plan);

/* The settings and the plan must outlive it. NULL on failure. */
Soups *soups_create(const Settings *settings, const Plan *plan, Error *error);
void soups_free(Soups *soups);

/* Runs the soup of a seed. `latest` is a generation by which it has settled, or -1 if it is left to a job. */
bool soups_settle(Soups *soups, uint64_t seed, int64_t *latest, Error *error);

/* All that is to be known of a soup. */
typedef struct {
    Settled settled;          /* its period is 0 if the soup is left to a job */
    int64_t generation;       /* at which its run ends */
    const LifeCounts *counts; /* of each generation up to that, until the next call; all changes are births */
    CellSum last;
} SoupLife;

/* As soups_settle, at about half its speed. It may repeat a soup that has settled there. */
bool soups_follow(Soups *soups, uint64_t seed, bool has_settled_before, SoupLife *life, Error *error);

/* Adds the objects of the soup that has just settled to those that wait to be reported. */
void soups_count(Soups *soups);

/* The count is of all such objects, and the seed is the least that made one. A kind may come several times.
 */
typedef bool (*SpeciesReport)(void *context, LifeSpecies species, uint64_t seed, Error *error);

/* Reports the objects that were counted since the last call. */
bool soups_report(Soups *soups, SpeciesReport report, void *context, Error *error);
