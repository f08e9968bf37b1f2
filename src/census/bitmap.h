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

/* Zeroed memory for something that each cell of a sector has, to be passed to pages_free. Unless the sector
 * is crowded, it costs nothing where it is not used. */
bool sector_pages_allocate(Pages *memory, int64_t bytes, bool is_crowded, Error *error);

enum { MOST_BITMAPS = 5 };

typedef struct {
    Pages pages;
    int count;
} BitmapMemory;

/* Makes so many empty bitmaps in such memory, for windows of up to this size. */
bool bitmaps_create(BitmapMemory *memory, Bitmap *const *bitmaps, int count, Extent size, Error *error);

/* The bitmaps must be empty again. */
void bitmaps_free(BitmapMemory *memory);

/* A word is 64 cells. */
static inline uint64_t *bitmap_words(Bitmap bitmap)
{
    return (uint64_t *)bitmap;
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

static inline void bitmap_add(Bitmap bitmap, CellIndex cell)
{
    bitmap[cell >> 3] |= (uint8_t)(1 << (cell & 7));
}

/* Inverts up to PEEKED_CELLS cells, with `first` in bit 0. */
static inline void bitmap_flip(Bitmap bitmap, int64_t first, uint64_t cells)
{
    uint64_t word;
    memcpy(&word, bitmap + (first >> 3), sizeof word);
    word ^= cells << (first & 7);
    memcpy(bitmap + (first >> 3), &word, sizeof word);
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

/* Goes through the bits that are set in the words that hold the first `end` bits. `break` does not leave it.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_SET(index, bitmap, end)                                                    \
    for (CellIndex first_ = 0, index, end_ = (CellIndex)(end); first_ < end_; first_ += 64) \
        for (uint64_t set_ = bitmap_words(bitmap)[first_ >> 6];                             \
             set_ && (index = first_ + __builtin_ctzll(set_), true); set_ &= set_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */
