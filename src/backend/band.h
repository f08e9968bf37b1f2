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
    Region region; /* the cells that it holds now, in the block's coordinates */
    Region area;   /* all the cells that it goes through */
    int64_t most_rows, most_columns;
    int64_t next_occupied; /* the cursor for block_next_occupied() */
    int bitplanes;

    /* The region's cells as plain rows, `stride` words apart. The bitplanes of one row are `pitch` words
     * apart. */
    uint64_t *words;
    int64_t pitch, stride;

    /* One bitplane of the same rows, packed as in a file (model/packed.h). If there is only one bitplane,
     * this is the same memory as `words`, so packing and unpacking overwrite what they read. */
    uint8_t *bytes;
} Band;

/* Makes a band with memory of its own, for a block of this size, which may be empty. The band starts before
 * the first row, so call band_next() first. It fails if memory is short. Pass the band to band_free() after a
 * failure too. */
bool band_create(Band *band, Extent block, int bitplanes, int64_t most_rows, Error *error);
void band_free(Band *band);

/* Moves the band to the next cells, in reading order, without reading them. After the last cells it returns
 * false, and the band's region is empty. */
bool band_next(Band *band);

/* Moves the band to the part of a region that lies in the band's area. Returns false if that part is
 * empty. */
bool band_move_to(Band *band, Region region);

/* Packing copies one bitplane from `words` to `bytes`, and unpacking copies it back. */
void band_pack_bitplane(const Band *band, int bitplane);
void band_unpack_bitplane(const Band *band, int bitplane);
