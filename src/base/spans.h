/* Sets of whole numbers that mostly follow each other, such as seeds. A set is a list of spans, and a span
 * is all numbers from its first through its last. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint64_t first, last;
} NumberSpan;

/* Start it as {0}, and pass its items to free(). */
typedef struct {
    NumberSpan *items;
    int64_t count, room;
} Spans;

/* Appends a span, or makes the last one longer if it goes on from there. */
bool spans_add(Spans *spans, NumberSpan span, Error *error);

/* Sorts the spans, and joins those that touch. If a number is in two spans, it returns false and sets
 * `twice` to such a number. */
bool spans_sort(Spans *spans, uint64_t *twice);

/* Takes the numbers of `removed` out of the spans. Both must be sorted. */
bool spans_remove(Spans *spans, const Spans *removed, Error *error);

/* How many numbers they hold, or INT64_MAX if that is more. */
int64_t spans_total(const Spans *spans);

/* Finds the first span of numbers, from `from` on, that the sorted spans lack. Returns false if there is
 * none. */
bool spans_next_gap(const Spans *spans, uint64_t from, NumberSpan *gap);

static inline bool spans_have(const Spans *spans, uint64_t number)
{
    NumberSpan gap;
    return !spans_next_gap(spans, number, &gap) || gap.first != number;
}
