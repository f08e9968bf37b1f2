/* A spool takes one rank's part of a state to the disk. The cells wait in a copy as far as that has room, and
 * a thread writes them later. Cells that do not fit are written at once. The thread also syncs the cells and
 * reads them back. It calls neither MPI nor HDF5, and nothing here is collective. */
#pragma once

#include "base/memory.h"
#include "base/ticker.h"
#include "layout.h"
#include "store/shared_file.h"

#include <stdatomic.h>

/* A region of one bitplane, and where it lies in the file. */
typedef struct {
    Region region;
    int layer, bitplane;
    int64_t offset, pitch; /* the offset of its first row, and the bytes from one row to the next */
    const uint8_t *bytes;  /* as in model/packed.h */
} FilePart;

/* Short pieces that wait to be written together. */
typedef struct {
    uint8_t *bytes;
    int64_t count, offset;
} Gathered;

/* A spool must not be moved while its thread runs. */
typedef struct {
    FileDraft draft;
    bool has_company; /* other ranks write to the draft too */
    Pages copy;
    SharedFile file;
    Gathered gathered[MAX_BITPLANES];
    int fault; /* the errno of the first failure, after which nothing more is done */
    FilePart *parts;
    int64_t count, room, copied_bytes;
    /* Of the cells that were put; after the reading back, of those that were found. */
    CellSum sums[MOST_LAYERS];
    double seconds; /* how long the thread has worked */

    pthread_t thread;
    bool has_thread;
    Latch has_ended;
    atomic_bool is_busy;
    _Atomic double last_progress;
} Spool;

/* The draft must exist, and be closed in HDF5, before the first part comes. */
Spool spool_create(const FileDraft *draft, bool has_company, Pages copy);

/* Copies or writes a part, whose bytes the caller may then reuse. A failure is reported by spool_wait. */
void spool_put(Spool *spool, FilePart part);

/* Each starts the thread. Writing takes what waits in the copy to the file, and syncs and closes the file.
 * Reading gets all parts back from the disk, and leaves their sums in `sums`. */
void spool_start_writing(Spool *spool);
void spool_start_reading(Spool *spool);

/* Waits for the thread, whose progress counts as this rank's for the watchdog. It fails if any of the spool's
 * work has failed so far. */
bool spool_wait(Spool *spool, Error *error);

/* Waits for the thread, and frees the spool. The copy stays the caller's. */
void spool_close(Spool *spool);
