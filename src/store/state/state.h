/* Checkpoints and snapshots. Unless it says otherwise, a call is collective and its result is the same on all
 * ranks. A corrupt or unreadable file gives STATUS_FAILED, and a missing, foreign or newer one
 * STATUS_BAD_INPUT. */
#pragma once

#include "backend/block.h"
#include "base/memory.h"
#include "engine/finder_calls.h"
#include "engine/start.h"
#include "model/checksum.h"
#include "model/decomposition.h"
#include "model/settled.h"
#include "store/draft.h"
#include "store/hdf/provenance.h"

typedef struct {
    Provenance provenance;
    Region box; /* the cells that the file covers; all others are dead */
    int64_t generation, population;
    ShortText checksum, twin_checksum;
    Settled settled;
    int64_t finder_copies, finder_numbers, finder_checksum; /* the first two are counts */
    bool is_chunked; /* as a mostly empty state is, or a repacked one */
    bool is_tree;    /* see tree.h; the checksum is then the tree's */
    Verdict verdict; /* the calls below set it even when they fail */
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

/* Before a state is loaded into an empty simulation, moves the cuts to where its cells are. A sparse state
 * may fit the ranks' memory only if they share it evenly. */
bool state_spread_over_ranks(LifeSimulation *simulation, const char *path, const StateHeader *header,
                             Error *error);

/* Fills each rank's block and any twin's, which are NULL on an idle rank, and checks the cells on the way. */
bool state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut, Block *block,
                Block *twin, Error *error);

/* The same for the search's copies and numbers. The record has room for as many as the header says. */
bool state_load_finder(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                       const FinderRecord *record, Error *error);

/* Not collective: reads the numbers that a study has measured of a member. The verdict is FILE_CORRUPT unless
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
    const Block *block, *twin; /* the provenance says whether there is a twin */
    Region box;                /* holds all the cells, and begins on a byte; empty for the whole universe */
    int64_t generation;
    Settled settled;
    FinderRecord finder;
    int64_t *measures, measure_count; /* of a study's member; only rank 0's are saved */
} LiveState;

/* About what one plane of one generation would take on disk. */
bool state_measure(const LiveState *state, int64_t *bitplane_bytes, Error *error);

/* Writes a state, reads it back and publishes it. A failure leaves nothing. */
bool state_save(const char *path, const LiveState *state, Error *error);

/* A state on its way into a draft. */
typedef struct StateWriter StateWriter;

/* Takes all it needs of the state, which may then change. This rank's cells wait in `copy`, which must
 * outlive the writer; those that do not fit there are written at once. NULL on failure, which leaves nothing.
 */
StateWriter *state_write_begin(const FileDraft *draft, const LiveState *state, Pages copy, CellSum *sum,
                               Error *error);

/* Takes the steps that all ranks are ready for, or waits for them. A whole file has been synced and read
 * back, and is rank 0's to publish. */
bool state_write_continue(StateWriter *writer, bool waits, bool *is_whole, Error *error);

/* Not collective: for how long this rank's thread has been held up by the disk, and how long it took for a
 * whole state. */
double state_writer_idle_seconds(const StateWriter *writer);
double state_writer_busy_seconds(const StateWriter *writer);

/* Not collective, but all ranks pass the same. */
void state_writer_free(StateWriter *writer, bool discards);
