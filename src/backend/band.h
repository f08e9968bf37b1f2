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
 * NULL, and has no bands. */
#pragma once

#include "backend/block.h"

typedef struct {
    Region region; /* the cells that it stands on, in the block's coordinates */
    Region area;   /* those that it goes through */
    int64_t most_rows, most_columns;
    int64_t next_occupied; /* see block_next_occupied() */
    int planes;

    /* Plain rows without gaps, `stride` words apart. The planes of one row are `pitch` words apart. */
    uint64_t *words;
    int64_t pitch, stride;

    /* One plane of those rows as files have it (model/packed.h). With a single plane this is the memory of
     * `words`, so packing and unpacking overwrite what they read. */
    uint8_t *bytes;
} Band;

/* A band with memory of its own, for a block of this size, which may be empty. It stands before the first
 * row. Pass it to band_free after a failure too. */
bool band_create(Band *band, Extent block, int planes, int64_t most_rows, Error *error);
void band_free(Band *band);

/* The same in memory that belongs to the block, so a block has only one of these in use at a time. */
Band block_bands(const Block *block);

/* It goes through only this part of the block, which may be empty. */
Band block_bands_in(const Block *block, Region area);

/* Moves on to the next cells, in reading order. After the last it returns false, and the region is empty. */
bool band_next(Band *band);

/* Moves on and reads, but passes over empty space, which in a sparse block costs nothing. The bands do not
 * overlap, and come in no particular order. Each begins on a multiple of 64 columns, or where the area does.
 * The block must not be changed or stepped on the way. */
bool band_next_occupied(Band *band, const Block *block);

/* Neither does anything with an empty band. */
void band_read(const Band *band, const Block *block);
void band_write(const Band *band, Block *block);

/* From `words` to `bytes`, and back. */
void band_pack_plane(const Band *band, int plane);
void band_unpack_plane(const Band *band, int plane);

/* As block_count_map, for only this part of the block. It reads the cells, which takes longer. */
void block_count_map_in(const Block *block, Region area, const MapWindow *window);
