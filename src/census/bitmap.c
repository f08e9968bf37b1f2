#include "bitmap.h"

/* Clearing up to so many bytes takes less time than getting fresh pages from the system. */
enum { MOST_CLEARED_BYTES = 1 << 17 };

bool window_pages_allocate(Pages *memory, int64_t bytes, Error *error)
{
    PageUse use = bytes <= MOST_CLEARED_BYTES ? PAGES_FULLY_USED : PAGES_SPARSELY_USED;
    return pages_allocate(memory, divide_up(bytes, 8), use, error);
}

bool bitmaps_create(Pages *memory, Bitmap *const *bitmaps, int count, Extent size, Error *error)
{
    /* The evolution reads and writes 32 bytes at a time. */
    int64_t padding = round_up(words_for(2 * size.columns) + 8, 8);
    int64_t stride = round_up(words_for(size.rows * size.columns), 8) + padding;
    TRY(window_pages_allocate(memory, 8 * (padding + count * stride), error));
    for (int i = 0; i < count; i++)
        *bitmaps[i] = (Bitmap)(memory->words + padding + i * stride);
    return true;
}
