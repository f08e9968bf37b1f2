/* Moves the cells of one layer between a file and the ranks. Each call is collective. An idle rank has NULL
 * as its block. */
#pragma once

#include "chunks.h"
#include "spool.h"

/* Where each bitplane of a layer begins in the file. */
typedef int64_t BitplaneOffsets[MAX_BITPLANES];

/* Hands this rank's cells of one layer to the spool. A failed write is not reported here, but by
 * spool_wait. */
bool cells_write(Spool *spool, const LiveState *state, int layer, const OwnChunks *chunks,
                 const BitplaneOffsets offsets, Error *error);

/* Both return the whole layer's population and the sum from which its checksum is made. cells_read fills a
 * block, whose cells must all be dead. cells_sum keeps no cells. `chunks` is NULL for a state without a list
 * of chunks. */
CellSum cells_read(HdfFile *file, const StoredLayer *layer, ChunkList *chunks, const Decomposition *cut,
                   Block *block);
CellSum cells_sum(HdfFile *file, const StoredLayer *layer, ChunkList *chunks);
