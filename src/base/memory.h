/* Allocation that reports a shortage as an Error: plain memory, growing arrays, and pages for cells. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Zeroed memory for `count` items, to be passed to free(). NULL, with the error set, if there is none. */
void *memory_allocate(int64_t count, int64_t item_size, Error *error);

/* A growing array is a pointer and its room, which start as NULL and 0. RESERVE gives it room for so many
 * items, and APPEND puts one more after the `count` that it has. Both are false, with the error set, if there
 * is no memory, and then the array is as it was. */
#define RESERVE(error, items, room, needed) \
    ((items) = memory_grow(items, &(room), needed, sizeof(items)[0], error), (room) >= (needed))
#define APPEND(error, items, count, room, ...) \
    (RESERVE(error, items, room, (count) + 1) && ((items)[(count)++] = (__VA_ARGS__), true))
void *memory_grow(void *items, int64_t *room, int64_t needed, int64_t item_size, Error *error);

/* As qsort, but an empty array may be NULL. */
void sort_items(void *items, int64_t count, size_t item_size, int (*compare)(const void *, const void *));

/* A copy of `text`, to be passed to free(). */
char *memory_copy_text(const char *text, Error *error);

/* Zeroed and page-aligned memory for cells. A page costs nothing until it is touched, and goes straight
 * back to the system when it is freed. Small allocations that are PAGES_FULLY_USED come from the heap
 * instead, and are aligned only to a cache line. */
typedef struct {
    uint64_t *words;
    int64_t bytes;
    bool is_on_heap;
} Pages;

/* Whether most of the pages will be touched. Only then is the system asked for huge pages. */
typedef enum { PAGES_SPARSELY_USED, PAGES_FULLY_USED } PageUse;

bool pages_allocate(Pages *pages, int64_t words, PageUse use, Error *error);

/* Keeps the words that there were, though they may move. New ones are zero. On failure nothing changes. */
bool pages_resize(Pages *pages, int64_t words, PageUse use, Error *error);

void pages_free(Pages *pages);
