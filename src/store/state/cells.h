/* Moves the cells of one layer between a file and the ranks. Each call is collective. A rank with no part of
 * the cut has NULL as its block. */
#pragma once

#include "chunks.h"
#include "spool.h"

/* Where each plane of a layer begins in the file. */
typedef int64_t BitplaneOffsets[MAX_BITPLANES];

bool cells_write(Spool *spool, const LiveState *state, int layer, const OwnChunks *chunks,
                 const BitplaneOffsets offsets, Error *error);

/* These return the sum of the whole layer. The block's cells must all be dead. The second keeps no cells. The
 * list is NULL for a state that has none. */
CellSum cells_read(HdfFile *file, const StoredLayer *layer, ChunkList *chunks, const Decomposition *cut,
                   Block *block);
CellSum cells_sum(HdfFile *file, const StoredLayer *layer, ChunkList *chunks);
