/* Where a state keeps what, for the files that read and write one. docs/file-format.md defines it. */
#pragma once

#include "model/planes.h"
#include "state.h"
#include "store/hdf/file.h"

#define STATE_FORMAT "life-mpi state"
#define SEARCH_NUMBERS "search/numbers"

/* A layer is the cells of one generation. Layer 0 is the state's own, and the search's copies follow. */
enum { MOST_LAYERS = 1 + MOST_SEARCH_COPIES };

typedef struct {
    int planes;
    HdfDataset datasets[MAX_PLANES];
} Layer;

void layer_create(HdfFile *file, int64_t index, const Universe *universe);

/* A dataset that does not have the universe's shape is damage. */
Layer layer_open(HdfFile *file, int64_t index, const Universe *universe);

/* The bytes of a plane that hold a region which starts on a byte. */
static inline HdfBox box_of_region(Region region)
{
    return (HdfBox){{region.row, region.column / 8}, {region.rows, divide_up(region.columns, 8)}};
}

/* `sums` has one for each layer. */
int64_t search_checksum(const CellSum *sums, int64_t copies, const int64_t *numbers, int64_t count);
int64_t measures_checksum(const int64_t *measures, int64_t count);

/* The attributes that say when the universe settled, which a state has only if that is known. */
void settled_write(HdfFile *file, Settled settled);
Settled settled_read(HdfFile *file);
