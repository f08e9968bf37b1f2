#include "bitmap.h"

/* Clearing up to so many bytes takes less time than getting fresh pages from the system. */
enum { MOST_CLEARED_BYTES = 1 << 17 };

bool sector_pages_allocate(Pages *memory, int64_t bytes, bool is_crowded, Error *error)
{
    PageUse use = is_crowded || bytes <= MOST_CLEARED_BYTES ? PAGES_FULLY_USED : PAGES_SPARSELY_USED;
    return pages_allocate(memory, divide_up(bytes, 8), use, error);
}

bool bitmaps_create(Pages *memory, Bitmap *const *bitmaps, int count, Extent size, Error *error)
{
    int64_t padding = words_for(4 * size.columns) + 3, stride = words_for(size.rows * size.columns) + padding;
    int64_t bytes = 8 * (padding + count * stride);
    TRY(sector_pages_allocate(memory, bytes, false, error));
    for (int i = 0; i < count; i++)
        *bitmaps[i] = (Bitmap)(memory->words + padding + i * stride);
    return true;
}

Bitmap bitmap_for_words(int64_t words, Error *error)
{
    /* The last word is there because bitmap_peek reads past the end. */
    return memory_allocate(words_for(words) + 1, sizeof(uint64_t), error);
}
