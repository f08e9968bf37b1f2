/* Where a state keeps what, for the files that read and write one. docs/reference/file-format.md defines it.
 */
#pragma once

#include "model/bitplanes.h"
#include "state.h"
#include "store/hdf/file.h"

#define STATE_FORMAT "life-mpi state"
#define TREE_CHECKSUM "tree_checksum"
#define FINDER_NUMBERS "search/numbers"

/* A layer is the cells of one generation. Layer 0 is the state's own, and the search's copies follow, or else
 * its twin. */
enum { MOST_LAYERS = 1 + MOST_FINDER_COPIES };

typedef struct {
    int bitplanes;
    HdfDataset datasets[MAX_BITPLANES];
    Region box; /* the cells that they cover */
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
    return !layer ? state->block : state->twin ? state->twin : state->finder.copies[layer - 1];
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

/* `chunk` is in rows and bytes, or 0 for contiguous datasets. */
StoredLayer layer_create(HdfFile *file, int64_t index, const LiveState *state, Extent chunk);

/* A dataset that does not have the box's shape is damage. */
StoredLayer layer_open(HdfFile *file, int64_t index, const Universe *universe, Region box);

/* A region of the box, which starts on a byte. It comes as in model/packed.h. */
void layer_read(HdfFile *file, const StoredLayer *layer, int bitplane, Region region, void *bytes);

/* Not collective: checks a file against the sums of its layers, without reading those. */
bool state_check_sums(const char *path, const CellSum sums[MOST_LAYERS], Error *error);

/* Turns the error of reading a draft back into that of writing it. Always false. */
static inline bool explain_wrong_read_back(const FileDraft *draft, Error *error)
{
    return fail(error,
                "cannot write %s: it did not read back as written; the disk may be full or failing (%s)",
                draft->path.text, error->message);
}

/* `sums` has one for each layer. */
int64_t finder_checksum(const CellSum *sums, int64_t copies, const int64_t *numbers, int64_t count);
int64_t measures_checksum(const int64_t *measures, int64_t count);

/* The attributes that say when the universe settled, which a state has only if that is known. */
void settled_write(HdfFile *file, Settled settled);
Settled settled_read(HdfFile *file);
