/* Where a state's file keeps what, for the code that reads and writes it. docs/reference/file-format.md
 * defines the format. */
#pragma once

#include "model/bitplanes.h"
#include "state.h"
#include "store/hdf/file.h"

#define STATE_FORMAT "life-mpi state"
#define TREE_CHECKSUM "tree_checksum"
#define FINDER_NUMBERS "search/numbers"

/* A layer is one set of cells in a state's file. Layer 0 has the state's own cells. After it come either the
 * finder's copies or the twin. */
enum { MOST_LAYERS = 1 + MOST_FINDER_COPIES };

typedef struct {
    int bitplanes;
    HdfDataset datasets[MAX_BITPLANES];
    Region box; /* the cells that the datasets cover */
} StoredLayer;

static inline int state_layers(const LiveState *state)
{
    return 1 + (int)state->finder.copy_count + state->provenance->universe.has_twin;
}

static inline int64_t header_last_layer(const StateHeader *header)
{
    return header->provenance.universe.has_twin ? 1 : header->finder_copies;
}

static inline const Block *state_layer(const LiveState *state, int layer)
{
    if (layer == 0)
        return state->block;
    return state->twin ? state->twin : state->finder.copies[layer - 1];
}

static inline Region state_box(const LiveState *state)
{
    Extent universe = state->cut->universe;
    return region_is_empty(state->box) ? (Region){0, 0, universe.rows, universe.columns} : state->box;
}

static inline int64_t region_bytes(Region region)
{
    return region.rows * divide_up(region.columns, 8);
}

/* Creates a layer's datasets. `chunk` is the shape of a chunk in rows and bytes, or 0 for contiguous
 * datasets. */
StoredLayer layer_create(HdfFile *file, int64_t index, const LiveState *state, Extent chunk);

/* Opens a layer's datasets. If one does not have the box's shape, the file is marked as corrupt. */
StoredLayer layer_open(HdfFile *file, int64_t index, const Universe *universe, Region box);

/* Reads a region of the box, which must start on a byte. The bytes are packed as model/packed.h describes. */
void layer_read(HdfFile *file, const StoredLayer *layer, int bitplane, Region region, void *bytes);

/* Not collective. Checks a file's checksums against these sums of its layers, without reading the layers. */
bool state_check_sums(const char *path, const CellSum sums[MOST_LAYERS], Error *error);

/* Rewords an error from reading a draft back as a failure to write it. It always returns false. */
static inline bool explain_wrong_read_back(const FileDraft *draft, Error *error)
{
    return fail(error,
                "cannot write %s: it did not read back as written; the disk may be full or failing (%s)",
                draft->path.text, error->message);
}

/* The values of the attributes search_checksum and measures_checksum. `sums` has an entry for each layer. */
int64_t finder_checksum(const CellSum *sums, int64_t copies, const int64_t *numbers, int64_t count);
int64_t measures_checksum(const int64_t *measures, int64_t count);

/* Write and read the attributes that say when the universe settled. A state has them only if that is
 * known. */
void settled_write(HdfFile *file, Settled settled);
Settled settled_read(HdfFile *file);
