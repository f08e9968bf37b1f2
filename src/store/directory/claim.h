/* Keeps two jobs out of one output directory. Only rank 0 holds a claim. */
#pragma once

#include "base/log.h"
#include "store/files.h"

#define CLAIM_NAME ".life-mpi.claim"

typedef struct Claim Claim;

/* Claims a directory. It refuses one that a live job has, and takes over from a dead job. NULL on failure. */
Claim *claim_take(const char *directory, const Log *log, Error *error);

/* Fails if the claim is no longer this job's. That happens if this job stood still for so long that another
 * took it for dead. */
bool claim_confirm(Claim *claim, Error *error);

enum { CLAIM_RECORD_BYTES = 512 };

/* A copy of what identifies a claim. It has no pointers, so it can be sent to any rank, which can then
 * confirm the claim. */
typedef struct {
    Path path;
    char owner[CLAIM_RECORD_BYTES]; /* the text that the claim's file begins with */
} ClaimMark;

ClaimMark claim_mark(const Claim *claim);
bool claim_mark_confirm(const ClaimMark *mark, Error *error);

void claim_release(Claim *claim);
