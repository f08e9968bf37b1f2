#include "bitmap.h"

#include <stdatomic.h>

/* Clearing up to so many bytes takes less time than getting fresh pages from the system. */
enum { MOST_CLEARED_BYTES = 1 << 17 };

bool sector_pages_allocate(Pages *memory, int64_t bytes, bool is_crowded, Error *error)
{
    PageUse use = is_crowded || bytes <= MOST_CLEARED_BYTES ? PAGES_FULLY_USED : PAGES_SPARSELY_USED;
    return pages_allocate(memory, divide_up(bytes, 8), use, error);
}

/* The first touch of a fresh page takes longer than all the work that a lone glider needs there. So the
 * memory of freed bitmaps is kept here for the next census, on any thread. That is never more than a few MiB.
 * A spare has its size in bytes in its first word, and zeros in all others. */
static _Atomic(uint64_t *) spares[MOST_BITMAPS + 1];

static Pages pages_of(uint64_t *spare)
{
    if (!spare)
        return (Pages){0};
    Pages pages = {.words = spare, .bytes = (int64_t)*spare};
    *spare = 0;
    return pages;
}

/* Takes over a spare if it has just this size. Each user asks for a different number of bitmaps, so that
 * number picks the slot. */
static bool take_spare(Pages *memory, int count, int64_t bytes)
{
    Pages spare = pages_of(atomic_exchange(&spares[count], NULL));
    if (spare.bytes == bytes) {
        *memory = spare;
        return true;
    }
    pages_free(&spare);
    return false;
}

void bitmaps_free(BitmapMemory *memory)
{
    Pages *pages = &memory->pages;
    if (pages->words && !pages->is_on_heap) {
        *pages->words = (uint64_t)pages->bytes;
        *pages = pages_of(atomic_exchange(&spares[memory->count], pages->words));
    }
    pages_free(pages);
}

bool bitmaps_create(BitmapMemory *memory, Bitmap *const *bitmaps, int count, Extent size, Error *error)
{
    int64_t padding = words_for(4 * size.columns) + 3, stride = words_for(size.rows * size.columns) + padding;
    int64_t bytes = 8 * (padding + count * stride);
    memory->count = count;
    TRY(take_spare(&memory->pages, count, bytes) ||
        sector_pages_allocate(&memory->pages, bytes, false, error));
    for (int i = 0; i < count; i++)
        *bitmaps[i] = (Bitmap)(memory->pages.words + padding + i * stride);
    return true;
}
