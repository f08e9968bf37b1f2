/* Sets of whole numbers that mostly follow each other, such as seeds, as lists of their runs. */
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

/* Sorts them, and joins those that touch. False if a number was there twice, and `twice` is then one such. */
bool spans_sort(Spans *spans, uint64_t *twice);

/* Takes the numbers of `removed` out of the spans. Both must be sorted. */
bool spans_remove(Spans *spans, const Spans *removed, Error *error);

/* How many numbers they hold, or INT64_MAX if that is more. */
int64_t spans_total(const Spans *spans);

/* Of sorted spans: the first run of numbers from this one on that they lack. False if there is none. */
bool spans_next_gap(const Spans *spans, uint64_t from, NumberSpan *gap);

static inline bool spans_have(const Spans *spans, uint64_t number)
{
    NumberSpan gap;
    return !spans_next_gap(spans, number, &gap) || gap.first != number;
}
