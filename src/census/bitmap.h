/* A bitmap has one bit for each cell of a sector. The rows follow each other with no gap, so a cell's index
 * is also the number of its bit. Dead cells lie before and after the bitmap, so that bitmap_peek may read
 * past its ends. */
#pragma once

#include "base/bits.h"
#include "base/memory.h"
#include "model/geometry.h"

#include <stdlib.h>
#include <string.h>

/* A cell of a sector, counted row by row. Sectors are small enough for 32 bits. */
typedef int32_t CellIndex;

typedef uint8_t *Bitmap;

/* Allocates zeroed memory for an array with an item for each cell of a sector. Free it with pages_free.
 * Unless the sector is crowded, the parts that are never used cost nothing. */
bool sector_pages_allocate(Pages *memory, int64_t bytes, bool is_crowded, Error *error);

/* Makes `count` empty bitmaps for sectors of up to this size. Free their memory with pages_free. */
bool bitmaps_create(Pages *memory, Bitmap *const *bitmaps, int count, Extent size, Error *error);

/* Makes an empty bitmap with a bit for each of another bitmap's words. It is small and is read whole, so it
 * comes from the heap. Pass it to free(). Returns NULL on failure. */
Bitmap bitmap_for_words(int64_t words, Error *error);

/* The bitmap as words of 64 cells. */
static inline uint64_t *bitmap_words(Bitmap bitmap)
{
    return (uint64_t *)bitmap;
}

enum { PEEKED_CELLS = 57 };

/* Returns the cells from `first` on, with that one in bit 0. At least PEEKED_CELLS of them are valid. */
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

/* As bitmap_flip, but sets the cells. */
static inline void bitmap_add_cells(Bitmap bitmap, int64_t first, uint64_t cells)
{
    uint64_t word;
    memcpy(&word, bitmap + (first >> 3), sizeof word);
    word |= cells << (first & 7);
    memcpy(bitmap + (first >> 3), &word, sizeof word);
}

static inline void bitmap_remove(Bitmap bitmap, CellIndex cell)
{
    bitmap[cell >> 3] &= (uint8_t) ~(1 << (cell & 7));
}

/* Returns the first cell from `cell` on whose bit is set. If there is none before `end`, the result is at
 * least `end`. */
static inline CellIndex bitmap_next(const uint8_t *bitmap, CellIndex cell, CellIndex end)
{
    for (; cell < end; cell += PEEKED_CELLS) {
        uint64_t word = bitmap_peek(bitmap, cell);
        if (word)
            return cell + __builtin_ctzll(word);
    }
    return end;
}

/* A loop that sets `index` to each set bit in the words that hold the first `end` bits. It is two nested
 * loops, so `break` does not leave it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_SET(index, bitmap, end)                                                    \
    for (CellIndex first_ = 0, index, end_ = (CellIndex)(end); first_ < end_; first_ += 64) \
        for (uint64_t set_ = bitmap_words(bitmap)[first_ >> 6];                             \
             set_ && (index = first_ + __builtin_ctzll(set_), true); set_ &= set_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */
