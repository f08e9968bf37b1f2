/* Keeps two jobs out of one output directory. Only rank 0 holds a claim. */
#pragma once

#include "base/log.h"

#define CLAIM_NAME ".life-mpi.claim"

typedef struct Claim Claim;

/* Refuses a directory that a live job has, and takes it over from a dead one. NULL on failure. */
Claim *claim_take(const char *directory, const Log *log, Error *error);

/* Fails if this job stood still for so long that another took it for dead. */
bool claim_confirm(Claim *claim, Error *error);

void claim_release(Claim *claim);
