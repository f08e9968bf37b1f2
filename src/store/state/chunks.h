/* A sparse state is cut into square chunks, and only the chunks with cells are stored. All layers and
 * bitplanes of a state have the same chunks. docs/reference/file-format.md defines how they are listed and
 * checked.
 *
 * The list can have tens of millions of rows, so no rank ever holds all of it. */
#pragma once

#include "layout.h"

enum { LONGEST_CHUNK_SIDE = 2048 };

/* The list is handled in batches of so many rows. */
enum { CHUNK_BATCH = 4096 };

/* A row of the list, /chunks, gives one chunk's position and size in cells. */
enum { LIST_ROW, LIST_COLUMN, LIST_HEIGHT, LIST_WIDTH, LIST_COLUMNS };
typedef int64_t ListRow[LIST_COLUMNS];

/* ---- Writing ---- */

/* The chunks in which this rank has cells. A chunk's number gives its position in the state's box, counted in
 * chunks: the row times 2^32, plus the column. */
typedef struct {
    Extent shape; /* of each chunk in the file, in rows and bytes; 0 for a state that is stored whole */
    Region box;
    int64_t side;
    int64_t *numbers, count, room; /* in rising order */
    int64_t *places;               /* each chunk's index in the file's list, once chunks_create has run */
    int64_t total;                 /* the length of the file's list */
} OwnChunks;

/* Collective. Decides whether the state is stored in chunks, and if so finds this rank's chunks. Call
 * own_chunks_free after a failure too. */
bool own_chunks_find(OwnChunks *chunks, const LiveState *state, Error *error);
void own_chunks_free(OwnChunks *chunks);

/* The cells of the chunk with this number. */
static inline Region chunk_region(const OwnChunks *chunks, int64_t number)
{
    Region square = {(number >> 32) * chunks->side, (number & UINT32_MAX) * chunks->side, chunks->side,
                     chunks->side};
    return region_intersection(region_moved(square, chunks->box.row, chunks->box.column), chunks->box);
}

/* Goes through the chunks of all ranks in reading order, and visits each once. Set the first two fields, and
 * leave the others 0. */
typedef struct {
    Team *team;
    const OwnChunks *own;
    int64_t own_done;     /* this rank's chunks in earlier batches */
    int64_t first, count; /* the batch's place in the list, and its length */
    int64_t numbers[CHUNK_BATCH];
} ChunkWalk;

/* Collective. Gives all ranks the next batch, or false if there is none. */
bool chunk_walk_next(ChunkWalk *walk);

/* Collective. Adds the list, the index, and room for the cells to a new file, which only rank 0 has open.
 * Nothing may be added after this. On rank 0 it returns the offset at which the cells begin. They lie without
 * gaps, sorted by layer, then by bitplane, then by chunk. */
int64_t chunks_create(HdfFile *file, OwnChunks *chunks, const LiveState *state);

/* The bytes that one bitplane takes on disk in `count` chunks, with its part of the index and the list. */
static inline int64_t chunks_bytes(int64_t count, Extent shape)
{
    return count * (shape.rows * shape.columns + (int64_t)sizeof(ListRow)) + hdf_index_bytes(count);
}

/* ---- Reading ---- */

/* The list of chunks in an open file, which must not be open through MPI-IO. */
typedef struct {
    HdfFile *file;
    HdfDataset dataset;
    Region box;
    int64_t count;
    int64_t first, loaded; /* the rows that are in memory */
    ListRow *batch;
} ChunkList;

/* Returns NULL if the state has no list, or if the file has failed. The caller passes the result to
 * free(). */
ChunkList *chunk_list_open(HdfFile *file, Region box);

/* The region of the chunk at `index`. It is empty once the file has failed. */
Region chunk_list_at(ChunkList *list, int64_t index);

/* How many chunks begin above this row of cells. */
int64_t chunk_list_count_above(ChunkList *list, int64_t row);

/* Checks the whole list and HDF5's index, and returns whether there is a list. HDF5 may crash or hang on a
 * corrupt index, so this comes before any cell is read. */
bool chunks_check(HdfFile *file, Region box);
