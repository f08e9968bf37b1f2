/* Allocates from the heap and with mmap. */
#include "base/memory.h"

#include "base/arithmetic.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static void report_shortage(int64_t bytes, Error *error)
{
    error_set(error, STATUS_FAILED, "out of memory while asking for %s; use more nodes or a smaller universe",
              bytes_text(bytes).text);
}

void *memory_allocate(int64_t count, int64_t item_size, Error *error)
{
    int64_t bytes = saturating_multiply(count, item_size);
    void *memory = bytes == INT64_MAX ? NULL : calloc((size_t)max64(bytes, 1), 1);
    if (!memory)
        report_shortage(bytes, error);
    return memory;
}

void *memory_grow(void *items, int64_t *room, int64_t needed, int64_t item_size, Error *error)
{
    if (needed <= *room)
        return items;
    int64_t more = max64(max64(2 * *room, 64), needed);
    void *larger = realloc(items, (size_t)(more * item_size));
    if (!larger) {
        report_shortage(more * item_size, error);
        return items;
    }
    *room = more;
    return larger;
}

void sort_items(void *items, int64_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 0)
        qsort(items, (size_t)count, item_size, compare);
}

char *memory_copy_text(const char *text, Error *error)
{
    size_t size = strlen(text) + 1;
    char *copy = memory_allocate((int64_t)size, 1, error);
    if (copy)
        memcpy(copy, text, size);
    return copy;
}

/* Mapping memory takes microseconds, which would be much of the time of a study's tiny member. */
enum { MOST_HEAP_BYTES = 1 << 16, CACHE_LINE_BYTES = 64 };

bool pages_allocate(Pages *pages, int64_t words, PageUse use, Error *error)
{
    int64_t bytes = saturating_multiply(max64(words, 1), sizeof(uint64_t));
    if (use == PAGES_FULLY_USED && bytes <= MOST_HEAP_BYTES) {
        bytes = round_up(bytes, CACHE_LINE_BYTES);
        uint64_t *line = aligned_alloc(CACHE_LINE_BYTES, (size_t)bytes);
        if (line) {
            memset(line, 0, (size_t)bytes);
            *pages = (Pages){line, bytes, .is_on_heap = true};
            return true;
        }
    }
    void *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        report_shortage(bytes, error);
        return false;
    }
#ifdef MADV_HUGEPAGE
    /* Only advice: without huge pages the memory works all the same. */
    (void)madvise(memory, (size_t)bytes, use == PAGES_FULLY_USED ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#else
    (void)use;
#endif
    *pages = (Pages){memory, bytes, .is_on_heap = false};
    return true;
}

bool pages_resize(Pages *pages, int64_t words, PageUse use, Error *error)
{
    if (pages->words && !pages->is_on_heap) {
        int64_t bytes = saturating_multiply(words, sizeof(uint64_t));
        void *moved = mremap(pages->words, (size_t)pages->bytes, (size_t)bytes, MREMAP_MAYMOVE);
        if (moved == MAP_FAILED) {
            report_shortage(bytes, error);
            return false;
        }
        *pages = (Pages){moved, bytes, .is_on_heap = false};
        return true;
    }
    Pages resized;
    TRY(pages_allocate(&resized, words, use, error));
    if (pages->words)
        memcpy(resized.words, pages->words, (size_t)min64(pages->bytes, resized.bytes));
    pages_free(pages);
    *pages = resized;
    return true;
}

void pages_free(Pages *pages)
{
    if (pages->is_on_heap)
        free(pages->words);
    else if (pages->words)
        (void)munmap(pages->words, (size_t)pages->bytes);
    *pages = (Pages){0};
}
