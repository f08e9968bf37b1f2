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

int64_t numbers_sort_uniquely(int64_t *numbers, int64_t count)
{
    sort_items(numbers, count, sizeof *numbers, compare_numbers);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (kept == 0 || numbers[i] != numbers[kept - 1])
            numbers[kept++] = numbers[i];
    return kept;
}

void number_set_sort(NumberSet *set)
{
    set->count = numbers_sort_uniquely(set->numbers, set->count);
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
