/* One rank's way to the disk for its part of a state. The cells wait in a copy as far as that has room, and a
 * thread writes them later; the rest is written at once. A thread also syncs them and reads them back.
 * Neither calls MPI or HDF5, and nothing here is collective. */
#pragma once

#include "base/memory.h"
#include "base/ticker.h"
#include "layout.h"
#include "store/shared_file.h"

#include <stdatomic.h>

/* A region of one plane, and where it lies in the file. */
typedef struct {
    Region region;
    int layer, bitplane;
    int64_t offset, pitch; /* of its first row, and from one row to the next */
    const uint8_t *bytes;  /* as in model/packed.h */
} FilePart;

/* Short pieces that wait to be written together. */
typedef struct {
    uint8_t *bytes;
    int64_t count, offset;
} Gathered;

/* A busy one must stay where it is. */
typedef struct {
    FileDraft draft;
    bool has_company; /* other ranks write to it too */
    Pages copy;
    SharedFile file;
    Gathered gathered[MAX_BITPLANES];
    int fault; /* the errno of the first failure, after which nothing more is done */
    FilePart *parts;
    int64_t count, room, copied_bytes;
    CellSum sums[MOST_LAYERS]; /* of what was put, and once it is read back, of what was found */
    double seconds;            /* for which the thread has worked */

    pthread_t thread;
    bool has_thread;
    Latch has_ended;
    atomic_bool is_busy;
    _Atomic double last_progress;
} Spool;

/* The draft must exist, and be closed in HDF5, before the first part comes. */
Spool spool_create(const FileDraft *draft, bool has_company, Pages copy);

/* The part's bytes may be reused afterwards. */
void spool_put(Spool *spool, FilePart part);

/* Each sets the thread going. The first writes what waits in the copy, and syncs and closes the file. */
void spool_start_writing(Spool *spool);
void spool_start_reading(Spool *spool);

/* Waits for the thread, whose progress is this rank's meanwhile. False if anything has failed so far. */
bool spool_wait(Spool *spool, Error *error);

/* Waits too. The copy stays the caller's. */
void spool_close(Spool *spool);
