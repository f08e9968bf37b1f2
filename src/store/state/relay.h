/* Merges the rows of blocks that lie side by side, where a collective transfer would cost too much. A few
 * neighbours trade their slabs, so that each has some of the rows in one long piece to write, or to read. */
#pragma once

#include "model/decomposition.h"
#include "store/hdf/hdf.h"

typedef struct {
    Team *team;
    const Decomposition *cut;
    int64_t first_rank, ranks; /* the group: consecutive ranks in one row of the grid */
    int64_t first_byte, width; /* its part of a row of the file */
    uint8_t *merged, *parcel;  /* this rank's share of a slab's rows: of the whole group, and of one block */
} Relay;

/* For a rank with a block, and slabs of up to `slab_rows`. It takes about twice a slab's memory. */
bool relay_create(Relay *relay, Team *team, const Decomposition *cut, int64_t slab_rows, Error *error);
void relay_free(Relay *relay);

/* All ranks of the group call it, for the same rows. One whose transfer fails still trades with the others.
 */
bool relay_transfer(const Relay *relay, HdfDirection direction, hid_t cells, HdfBox slab, uint8_t *bytes);
