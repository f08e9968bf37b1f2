/* Checkpoints and snapshots. Unless it says otherwise, a call is collective and its result is the same on all
 * ranks. A damaged or unreadable file gives STATUS_FAILED, and a missing, foreign or newer one
 * STATUS_BAD_INPUT. */
#pragma once

#include "backend/block.h"
#include "engine/search_calls.h"
#include "engine/start.h"
#include "model/checksum.h"
#include "model/decomposition.h"
#include "model/settled.h"
#include "store/hdf/provenance.h"

typedef struct {
    Provenance provenance;
    int64_t generation, population;
    ShortText checksum;
    Settled settled;
    int64_t search_copies, search_numbers, search_checksum; /* the first two are counts */
    bool is_chunked;                                        /* as h5repack may leave its cells */
    Verdict verdict;                                        /* the calls below set it even when they fail */
} StateHeader;

void state_header_free(StateHeader *header);

/* Not collective: whether the file begins as HDF5 files do. It is also true if the system cannot tell just
 * now, so that opening it as a state reports that. */
bool state_has_signature(const char *path);

/* Not collective. Checks all but the cells. */
bool state_read_header(const char *path, StateHeader *header, Error *error);

/* The same on rank 0, which tells the others all but the config. */
bool state_share_header(Team *team, const char *path, StateHeader *header, Error *error);

/* Checks the cells against the header without keeping them. `sum` may be NULL. */
bool state_verify(Team *team, const char *path, StateHeader *header, CellSum *sum, Error *error);

/* Fills each rank's block, which is NULL on an idle rank, and checks the cells on the way. */
bool state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut, Block *block,
                Error *error);

/* The same for the search's copies and numbers. The record has room for as many as the header says. */
bool state_load_search(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                       const SearchRecord *record, Error *error);

/* Not collective: reads the numbers that a study has measured of a member. The verdict is FILE_DAMAGED unless
 * there are exactly so many, and they match their checksum. */
Verdict state_read_measures(const char *path, int64_t *measures, int64_t count, Error *error);

/* For reading any part of a state, as a pattern or for a census. Opening verifies it. */
extern const StateFormat state_format;

/* Opens a state as state_format does, but checks only its header, and leaves the sum 0. */
bool state_open_unverified(Team *team, const char *path, SavedState *state, Error *error);

/* What to write. The blocks may be a simulation's own or copies of them; an idle rank's is NULL. */
typedef struct {
    Team *team;
    const Provenance *provenance;
    const Decomposition *cut;
    const Block *block;
    int64_t generation;
    Settled settled;
    SearchRecord search;
    int64_t *measures, measure_count; /* of a study's member; only rank 0's are saved */
} LiveState;

/* Writes the partial file of `path` and reads it back, leaving it for rank 0 to publish. A failure leaves
 * nothing. */
bool state_write_partial(const char *path, const LiveState *state, CellSum *sum, Error *error);
