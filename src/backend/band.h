/* A band is some whole rows of a block, in host memory. It is the one way of going through a block's cells,
 * in little memory and wherever the back end keeps them:
 *
 *     for (Band band = block_bands(block); band_next_occupied(&band, block);)
 *         look at the band;
 *
 *     for (Band band = block_bands(block); band_next(&band);)
 *         fill the band, and band_write(&band, block);
 *
 * An idle rank's block is NULL, and has no bands. */
#pragma once

#include "backend/block.h"

typedef struct {
    Region region; /* the rows that it stands on, in the block's coordinates */
    int64_t most_rows, end_row;
    int planes;

    /* Plain rows, `stride` words apart. The planes of one row are `pitch` words apart. */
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

/* Moves it to just before this row. */
void band_seek(Band *band, int64_t row);

/* Moves on to the next rows. From `end_row` on it returns false, and the region is empty. */
bool band_next(Band *band);

/* Moves on and reads, but may pass over rows in which every cell is dead. Whatever only looks at cells goes
 * through a block with this call, so this is the one place that has to know where space is empty. */
bool band_next_occupied(Band *band, const Block *block);

/* Neither does anything with an empty band. */
void band_read(const Band *band, const Block *block);
void band_write(const Band *band, Block *block);

/* From `words` to `bytes`, and back. */
void band_pack_plane(const Band *band, int plane);
void band_unpack_plane(const Band *band, int plane);
