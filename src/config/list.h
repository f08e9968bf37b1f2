/* The values that a study gives one setting, such as `256 | 512` or `0.1 .. 0.5 by 0.1`. */
#pragma once

#include "base/spans.h"
#include "table.h"

enum { MOST_LISTS = 40, MOST_VALUES = 10000000, MOST_SPANS = 100000 };

/* The values are spelt as used.ini spells them. Each takes `width` bytes, padded with
 * zeros, so that a million seeds are one small block to send or to store. */
typedef struct {
    int64_t setting; /* its index in setting_table */
    int64_t count, width;
    char *values;
    /* A soup search may have any number of seeds, so its list of seeds is stored as spans (base/spans.h).
     * Then this is the number of spans, `values` points to them, and `width` is 0. In any other list it is
     * 0. */
    int64_t spans;
    /* Lists may vary together, and one of them then leads the others (together.h). This is the list's place
     * minus its leader's place, or 0 if it follows no other list. */
    int64_t leader_distance;
} List;

/* All lists of a study. They are in the order of the table of settings, except that start.seed is last. A
 * list's index here is called its place. Start it as {0}. */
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

/* Returns the text of one value. The text lasts as long as the list. For a list of spans, it lasts only to
 * the closing brace around the call. */
#define list_value(list, index) list_value_in(list, index, &(ShortText){0})
const char *list_value_in(const List *list, int64_t index, ShortText *room);

/* The index of a seed in a list of spans, or -1. */
int64_t list_find_seed(const List *list, uint64_t seed);

static inline int64_t list_bytes(const List *list)
{
    return list->count * list->width + list->spans * (int64_t)sizeof(NumberSpan);
}

/* These two build a list. list_add collects the values in `waiting`, because the list's width is not known
 * until the last one. list_finish copies them into the list, and empties `waiting`. */
void list_add(List *list, Text *waiting, const char *value);
bool list_finish(List *list, Text *waiting, Error *error);

/* Whether the setting's values are numbers, so that it may have ranges. */
bool setting_is_numeric(const Setting *setting);

bool setting_is_fraction(const Setting *setting);
bool setting_is_seed(const Setting *setting);

/* Parses the values and ranges of a list. `as_spans` asks for a list of spans, and is only for seeds. A
 * message gives only the cause, and the caller adds the setting's name. Free the list's values after a
 * failure too. */
bool list_parse(List *list, const Setting *setting, Value value, bool as_spans, Error *error);

/* Refuses a value that comes twice. */
bool list_check_all_differ(const List *list, Error *error);

/* Reorders the list so that it begins with the values of `earlier`, in their order. It fails if the list
 * lacks any of those values. Either both lists must have spans, or neither. */
bool list_put_first(List *list, const List *earlier, Error *error);

/* The place of a setting's list, or -1. */
int64_t lists_find(const Lists *lists, const Setting *setting);

/* The number of values in a setting's list, or 1 for a setting without a list. */
int64_t lists_length(const Lists *lists, const Setting *setting);

void lists_free(Lists *lists);
