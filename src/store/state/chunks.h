/* A mostly empty state is cut into square chunks, and only those with cells are stored. All its layers and
 * planes have the same ones. docs/file-format.md defines how they are listed and checked. */
#pragma once

#include "layout.h"

enum { LONGEST_CHUNK_SIDE = 2048 };

/* All zeros stands for a state that is stored whole. */
typedef struct {
    Region *at; /* in reading order, and cut to the state's box, at whose corner they begin; for free() */
    int64_t count;
    Extent shape; /* of each one in the file, in rows and bytes; known only to a writer */
} Chunks;

/* Collective. Every rank gets the whole list. */
bool chunks_find(Chunks *chunks, const LiveState *state, Error *error);

/* On rank 0, as the last thing that is added to a new file: the list, the index, and room for the cells. It
 * returns where those begin. They follow each other without gaps: layers, then planes, then chunks. */
int64_t chunks_create(HdfFile *file, Chunks *chunks, const LiveState *state);

/* The file must not be shared. */
Chunks chunks_read(HdfFile *file, Region box);

/* HDF5 may crash or hang on a damaged index, so this comes before any cell is read. The list is of no use
 * afterwards. */
void chunks_check_index(HdfFile *file, Chunks *chunks, Region box);

/* What one plane takes on disk in so many chunks, with its part of the index and the list. */
static inline int64_t chunks_bytes(int64_t count, Extent shape)
{
    return count * (shape.rows * shape.columns + (int64_t)sizeof(Region)) + hdf_index_bytes(count);
}
