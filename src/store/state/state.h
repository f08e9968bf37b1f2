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
    /* How many copies and numbers the finder has stored, and their checksum. */
    int64_t finder_copies, finder_numbers, finder_checksum;
    bool is_chunked; /* true for a sparse state, or for one that h5repack has chunked */
    bool is_tree;    /* see tree.h; the checksum is then the tree's */
    Verdict verdict; /* the calls below set it even when they fail */
} StateHeader;

void state_header_free(StateHeader *header);

/* Not collective. Whether the file begins as HDF5 files do. It is also true if the system cannot tell just
 * now, so that the caller goes on to open the file as a state, which reports the error. */
bool state_has_signature(const char *path);

/* Not collective. Reads the header, and checks everything but the cells. */
bool state_read_header(const char *path, StateHeader *header, Error *error);

/* Rank 0 reads the header, and gives the other ranks all of it but the config. */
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

/* As state_load, for the finder's copies and numbers. The record must have room for as many as the header
 * says. */
bool state_load_finder(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                       const FinderRecord *record, Error *error);

/* Not collective. Reads the numbers that a study has measured of a member. The verdict is FILE_CORRUPT unless
 * the file has exactly `count` numbers, and they match their checksum. */
Verdict state_read_measures(const char *path, int64_t *measures, int64_t count, Error *error);

/* The calls for reading any region of a state, as a pattern or for a census. Opening a state verifies its
 * cells. */
extern const StateFormat state_format;

/* Opens a state as state_format does, but checks only its header, and leaves the sum 0. */
bool state_open_unverified(Team *team, const char *path, SavedState *state, Error *error);

/* A state that is to be written. The blocks may be a simulation's own, or copies. An idle rank's block is
 * NULL. */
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

/* Estimates the bytes that one bitplane of the state would take on disk. */
bool state_measure(const LiveState *state, int64_t *bitplane_bytes, Error *error);

/* Writes a state, reads it back and publishes it. After a failure, no file is left behind. */
bool state_save(const char *path, const LiveState *state, Error *error);

/* A state that is being written to a draft. write.c lists the steps. */
typedef struct StateWriter StateWriter;

/* Begins to write a state, and takes all that it needs, so the caller may go on computing. This rank's cells
 * wait in `copy`, which must outlive the writer. Cells that do not fit there are written at once. `sum` gets
 * the sum of the state's cells. A failure gives NULL, and leaves no file behind. */
StateWriter *state_write_begin(const FileDraft *draft, const LiveState *state, Pages copy, CellSum *sum,
                               Error *error);

/* Takes the steps that all ranks are ready for, or with `waits` all steps. It sets *is_whole once the draft
 * has been synced and read back. Rank 0 may then publish the draft. */
bool state_write_continue(StateWriter *writer, bool waits, bool *is_whole, Error *error);

/* Not collective. The idle seconds are how long this rank's thread has now gone without progress. The busy
 * seconds are how long the thread has worked on the whole state. */
double state_writer_idle_seconds(const StateWriter *writer);
double state_writer_busy_seconds(const StateWriter *writer);

/* Frees the writer, and with `discards` removes the draft. It is not collective, but all ranks pass the same
 * value. */
void state_writer_free(StateWriter *writer, bool discards);
