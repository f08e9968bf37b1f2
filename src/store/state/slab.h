/* Cells go between a block and /cells a few rows at a time: memory stays small, and no transfer comes near
 * the 2 GiB at which MPI-IO fails. */
#pragma once

#include "base/bits.h"
#include "model/planes.h"
#include "relay.h"
#include "state.h"

#define STATE_FORMAT "life-mpi state"
#define NUMBERS_NAME "search/numbers"

int64_t measures_checksum(const int64_t *measures, int64_t count);

/* The layers of cells are the state itself, then the search's copies. Each has a dataset for every plane. */
enum { MOST_LAYERS = 1 + MOST_SEARCH_COPIES };
ShortText layer_name(int64_t layer, int plane);

typedef struct {
    int planes;
    hid_t datasets[MAX_PLANES];
} LayerCells;

/* It tries every plane, so that all ranks make the same calls. Close it after a failure too. */
bool layer_open(LayerCells *cells, hid_t file, int64_t layer, const Universe *universe);
void layer_close(const LayerCells *cells);

/* Over the whole sums of the search's layers, which follow that of the state, and its numbers. */
int64_t search_checksum(const CellSum *layer_sums, const SearchRecord *record);

/* The names for the generation, the period, and whether that generation is an upper bound. */
const char *const *settled_attributes(bool is_population_only);

enum { SLAB_BYTES = 1 << 20 };

/* Who joins up the pieces of a row of the file, where blocks share it. */
typedef enum { MERGED_BY_NONE, MERGED_BY_MPI_IO, MERGED_BY_RELAY } Merging;

/* One rank's block, in the same number of rounds on every rank. */
typedef struct {
    Region block;
    int64_t rounds, rows_per_round, pitch;
    Merging merging;
    Relay relay;
    uint64_t *words; /* one plane of a round's rows */
    uint64_t *rows;  /* all their planes; the same memory if there is only one */
    int64_t stride;  /* from one of those rows to the next */
} Slabs;

bool slabs_create(Slabs *slabs, Team *team, const Decomposition *cut, int planes, Error *error);
void slabs_free(Slabs *slabs);

/* In the universe's coordinates; empty when this rank has run out of rows. */
Region slabs_region(const Slabs *slabs, int64_t round);

/* Between the slab's bytes and the file. If they are merged, a rank must not leave out a round, even after a
 * failure. */
bool slabs_transfer(const Slabs *slabs, HdfDirection direction, hid_t cells, int64_t round);

/* The bytes of /cells that hold a region which starts on a byte. */
HdfBox cells_box(Region region);

/* Collective: from each rank's part to the whole. */
void sum_over_ranks(Team *team, CellSum *sum);
