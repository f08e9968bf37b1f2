/* One bit for each cell of a window. The rows follow each other with no gap, so that a cell's index is also
 * the number of its bit. There are dead cells before and after it, for bitmap_peek. */
#pragma once

#include "base/bits.h"
#include "base/memory.h"
#include "model/geometry.h"

#include <stdlib.h>
#include <string.h>

/* A cell of a window, counted row by row. Windows are small enough for 32 bits. */
typedef int32_t CellIndex;

typedef uint8_t *Bitmap;

/* These five take the size of the largest window that the bitmap is for. */
static inline int64_t bitmap_padding(Extent size)
{
    return 8 * (words_for(2 * size.columns) + 2);
}

static inline int64_t bitmap_bytes(Extent size)
{
    return 8 * words_for(size.rows * size.columns) + bitmap_padding(size);
}

static inline bool bitmap_create(Bitmap *bitmap, Extent size, Error *error)
{
    uint8_t *memory = memory_allocate(bitmap_padding(size) + bitmap_bytes(size), 1, error);
    *bitmap = memory ? memory + bitmap_padding(size) : NULL;
    return memory != NULL;
}

static inline void bitmap_free(Bitmap bitmap, Extent size)
{
    if (bitmap)
        free(bitmap - bitmap_padding(size));
}

static inline void bitmap_clear(Bitmap bitmap, Extent size)
{
    memset(bitmap, 0, (size_t)bitmap_bytes(size));
}

enum { PEEKED_CELLS = 57 };

/* At least PEEKED_CELLS cells, with `first` in bit 0. */
static inline uint64_t bitmap_peek(const uint8_t *bitmap, int64_t first)
{
    uint64_t word;
    memcpy(&word, bitmap + (first >> 3), sizeof word);
    return word >> (first & 7);
}

static inline bool bitmap_has(const uint8_t *bitmap, CellIndex cell)
{
    return bitmap[cell >> 3] >> (cell & 7) & 1;
}

static inline void bitmap_remove(Bitmap bitmap, CellIndex cell)
{
    bitmap[cell >> 3] &= (uint8_t) ~(1 << (cell & 7));
}

/* The first cell from `cell` on whose bit is set. It is `end` or more if there is none before that. */
static inline CellIndex bitmap_next(const uint8_t *bitmap, CellIndex cell, CellIndex end)
{
    for (; cell < end; cell += PEEKED_CELLS) {
        uint64_t word = bitmap_peek(bitmap, cell);
        if (word)
            return cell + __builtin_ctzll(word);
    }
    return end;
}
