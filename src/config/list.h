/* The values that a study gives one setting, such as `256 | 512` or `0.1 .. 0.5 by 0.1`. */
#pragma once

#include "base/spans.h"
#include "table.h"

enum { MOST_LISTS = 40, MOST_VALUES = 10000000, MOST_SPANS = 100000 };

/* The values are spelt as used.ini spells them. Each takes `width` bytes, padded with
 * zeros, so that a million seeds are one small block to send or to store. */
typedef struct {
    int64_t setting; /* its row in the table */
    int64_t count, width;
    char *values;
    /* A study that keeps no members may have any number of seeds. Its list has so many spans as its `values`,
     * and no width. */
    int64_t spans;
    int64_t leader_distance; /* how many places before it is the list that it follows; see together.h */
} List;

/* In the order of the table, but for start.seed, which is last. Start it as {0}. */
typedef struct {
    int64_t count;
    List items[MOST_LISTS];
} Lists;

static inline const Setting *list_setting(const List *list)
{
    return &setting_table[list->setting];
}

static inline Spans list_spans(const List *list)
{
    return (Spans){(NumberSpan *)list->values, list->spans, list->spans};
}

/* The text lasts as long as the list, or for a list of spans to the end of the caller's block. */
#define list_value(list, index) list_value_in(list, index, &(ShortText){0})
const char *list_value_in(const List *list, int64_t index, ShortText *room);

/* The index of a seed in a list of spans, or -1. */
int64_t list_find_seed(const List *list, uint64_t seed);

static inline int64_t list_bytes(const List *list)
{
    return list->count * list->width + list->spans * (int64_t)sizeof(NumberSpan);
}

/* Builds a list. The values wait in `waiting` until the longest is known; list_finish empties that. */
void list_add(List *list, Text *waiting, const char *value);
bool list_finish(List *list, Text *waiting, Error *error);

/* Whether the setting's values are numbers, so that it may have ranges. */
bool setting_is_numeric(const Setting *setting);

bool setting_is_fraction(const Setting *setting);
bool setting_is_seed(const Setting *setting);

/* The error gives only the cause. Free the list's values after a failure too. */
bool list_parse(List *list, const Setting *setting, Value value, bool as_spans, Error *error);

/* Refuses a value that comes twice. */
bool list_check_all_differ(const List *list, Error *error);

/* Reorders the list so that it begins with the values of `earlier`. Refuses one that lacks any of those.
 * Either both have spans, or neither. */
bool list_put_first(List *list, const List *earlier, Error *error);

/* The place of a setting's list, or -1. */
int64_t lists_find(const Lists *lists, const Setting *setting);

/* The number of its values, which is 1 for a setting without a list. */
int64_t lists_length(const Lists *lists, const Setting *setting);

void lists_free(Lists *lists);
