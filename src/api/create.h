/* Makes simulations on any team, for <life.h> and for <life_mpi.h>. Calls are collective, and take the
 * settings and the log of rank 0. */
#pragma once

#include "engine/simulation.h"
#include "engine/start.h"

/* Makes a simulation at generation 0, or returns NULL. `format` reads a saved state that is given as
 * start.pattern. It is NULL in the library without HDF5. */
LifeSimulation *create_from_settings(Team *team, const char *const *settings, const StateFormat *format,
                                     const Log *log, Error *error);

/* The same for a request, which only rank 0 has, and its open pattern. */
LifeSimulation *create_at_start(Team *team, const Request *request, StartPattern *pattern, const Log *log,
                                Error *error);

/* What a saved state says about its run. Only rank 0 has the config. */
typedef struct {
    const char *name; /* for messages */
    const char *config;
    uint64_t pattern_digest;
    int64_t population;
} SavedRun;

/* A simulation of that run, whose cells are still to be filled in. NULL on failure. */
LifeSimulation *create_continuation(Team *team, SavedRun run, const char *const *settings, const Log *log,
                                    Error *error);

/* Brings the simulation's config and pattern digest up to date, before it is saved. */
bool describe_start(LifeSimulation *simulation, Error *error);
