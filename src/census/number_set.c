#include "number_set.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "engine/collect.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void number_set_sort(NumberSet *set)
{
    if (set->count == 0)
        return;
    qsort(set->numbers, (size_t)set->count, sizeof *set->numbers, compare_numbers);
    int64_t last = 0;
    for (int64_t i = 1; i < set->count; i++)
        if (set->numbers[i] != set->numbers[last])
            set->numbers[++last] = set->numbers[i];
    set->count = last + 1;
}

bool number_set_add(NumberSet *set, int64_t number, Error *error)
{
    return (set->count > 0 && set->numbers[set->count - 1] == number) ||
           APPEND(error, set->numbers, set->count, set->room, number);
}

static char *pack(void *context, Error *error)
{
    NumberSet *set = context;
    number_set_sort(set);
    Text text = {0};
    for (int64_t i = 0; i < set->count; i++)
        text_printf(&text, " %" PRId64, set->numbers[i]);
    set->count = 0;
    return text_finish(&text, error);
}

static bool add_packed(void *set, char *text, Error *error)
{
    while (*text)
        TRY(number_set_add(set, strtoll(text, &text, 10), error));
    return true;
}

bool number_set_unite(Team *team, NumberSet *set, Error *error)
{
    TRY(collect_texts(team, pack, add_packed, set, error));
    number_set_sort(set);
    return true;
}
