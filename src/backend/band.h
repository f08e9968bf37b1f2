/* A band is some rows of a block, in host memory. It is the one way of going through a block's cells, in
 * little memory and wherever the back end keeps them:
 *
 *     for (Band band = block_bands(block); band_next_occupied(&band, block);)
 *         look at the band;
 *
 *     for (Band band = block_bands_in(block, region); band_next(&band);)
 *         fill the band, and band_write(&band, block);
 *
 * A band need not be as wide as its block, so always look at `region.column` too. An idle rank's block is
 * NULL, and has no bands. The calls that take a block are in block.h. */
#pragma once

#include "model/universe.h"

typedef struct {
    Region region; /* the cells that it stands on, in the block's coordinates */
    Region area;   /* those that it goes through */
    int64_t most_rows, most_columns;
    int64_t next_occupied; /* see block_next_occupied() */
    int bitplanes;

    /* Plain rows without gaps, `stride` words apart. The planes of one row are `pitch` words apart. */
    uint64_t *words;
    int64_t pitch, stride;

    /* One plane of those rows as files have it (model/packed.h). With a single plane this is the memory of
     * `words`, so packing and unpacking overwrite what they read. */
    uint8_t *bytes;
} Band;

/* A band with memory of its own, for a block of this size, which may be empty. It stands before the first
 * row. Pass it to band_free after a failure too. */
bool band_create(Band *band, Extent block, int bitplanes, int64_t most_rows, Error *error);
void band_free(Band *band);

/* Moves on to the next cells, in reading order. After the last it returns false, and the region is empty. */
bool band_next(Band *band);

/* Moves to the part of a region that lies in its area. False if there is none. */
bool band_move_to(Band *band, Region region);

/* From `words` to `bytes`, and back. */
void band_pack_bitplane(const Band *band, int bitplane);
void band_unpack_bitplane(const Band *band, int bitplane);
