/* Sorts, joins and subtracts spans of numbers. */
#include "spans.h"

#include "arithmetic.h"
#include "memory.h"

#include <stdlib.h>

bool spans_add(Spans *spans, NumberSpan span, Error *error)
{
    if (spans->count && span.first && spans->items[spans->count - 1].last == span.first - 1) {
        spans->items[spans->count - 1].last = span.last;
        return true;
    }
    return APPEND(error, spans->items, spans->count, spans->room, span);
}

static int by_first(const void *a, const void *b)
{
    return COMPARE(((const NumberSpan *)a)->first, ((const NumberSpan *)b)->first);
}

bool spans_sort(Spans *spans, uint64_t *twice)
{
    if (!spans->count)
        return true;
    qsort(spans->items, (size_t)spans->count, sizeof(NumberSpan), by_first);
    NumberSpan *kept = spans->items;
    for (const NumberSpan *span = kept + 1; span < spans->items + spans->count; span++) {
        *twice = span->first;
        TRY(span->first > kept->last);
        if (span->first == kept->last + 1)
            kept->last = span->last;
        else
            *++kept = *span;
    }
    spans->count = kept + 1 - spans->items;
    return true;
}

static bool add_what_is_left(Spans *left, NumberSpan span, const Spans *removed, Error *error)
{
    NumberSpan gap;
    while (spans_next_gap(removed, span.first, &gap) && gap.first <= span.last) {
        if (gap.last >= span.last)
            return spans_add(left, (NumberSpan){gap.first, span.last}, error);
        TRY(spans_add(left, gap, error));
        span.first = gap.last + 1;
    }
    return true;
}

bool spans_remove(Spans *spans, const Spans *removed, Error *error)
{
    Spans left = {0};
    for (int64_t i = 0; i < spans->count; i++)
        if (!add_what_is_left(&left, spans->items[i], removed, error)) {
            free(left.items);
            return false;
        }
    free(spans->items);
    *spans = left;
    return true;
}

int64_t spans_total(const Spans *spans)
{
    int64_t total = 0;
    for (int64_t i = 0; i < spans->count; i++) {
        uint64_t more = spans->items[i].last - spans->items[i].first;
        total = saturating_add(total, more < INT64_MAX ? (int64_t)more + 1 : INT64_MAX);
    }
    return total;
}

bool spans_next_gap(const Spans *spans, uint64_t from, NumberSpan *gap)
{
    int64_t next = 0; /* the first span that begins after `from` */
    for (int64_t end = spans->count; next < end;) {
        int64_t middle = (next + end) / 2;
        if (spans->items[middle].first <= from)
            next = middle + 1;
        else
            end = middle;
    }
    bool is_inside = next > 0 && spans->items[next - 1].last >= from;
    *gap = (NumberSpan){is_inside ? spans->items[next - 1].last + 1 : from,
                        next < spans->count ? spans->items[next].first - 1 : UINT64_MAX};
    return !is_inside || gap->first != 0;
}
