/* Keeps two jobs out of one output directory. Only rank 0 holds a claim. */
#pragma once

#include "base/log.h"
#include "store/files.h"

#define CLAIM_NAME ".life-mpi.claim"

typedef struct Claim Claim;

/* Refuses a directory that a live job has, and takes it over from a dead one. NULL on failure. */
Claim *claim_take(const char *directory, const Log *log, Error *error);

/* Fails if this job stood still for so long that another took it for dead. */
bool claim_confirm(Claim *claim, Error *error);

/* Plain data with which any rank can confirm a claim. */
enum { CLAIM_RECORD_BYTES = 512 };

typedef struct {
    Path path;
    char owner[CLAIM_RECORD_BYTES]; /* how the file begins */
} ClaimMark;

ClaimMark claim_mark(const Claim *claim);
bool claim_mark_confirm(const ClaimMark *mark, Error *error);

void claim_release(Claim *claim);
