#include "species.h"

#include "names.h"

#include "base/memory.h"
#include "base/text.h"
#include "engine/collect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int by_code(const void *a, const void *b)
{
    return strcmp(((const LifeSpecies *)a)->apgcode, ((const LifeSpecies *)b)->apgcode);
}

static int commonest_first(const void *a, const void *b)
{
    int64_t one = ((const LifeSpecies *)a)->count, other = ((const LifeSpecies *)b)->count;
    return one == other ? by_code(a, b) : COMPARE(other, one);
}

static void sort_and_merge(SpeciesList *list)
{
    if (list->count == 0)
        return;
    qsort(list->items, (size_t)list->count, sizeof *list->items, by_code);
    LifeSpecies *items = list->items;
    int64_t last = 0;
    for (int64_t i = 1; i < list->count; i++)
        if (by_code(&items[last], &items[i]) == 0) {
            items[last].count += items[i].count;
            free((char *)items[i].apgcode);
        } else {
            items[++last] = items[i];
        }
    list->count = list->merged = last + 1;
}

bool species_add(SpeciesList *list, const char *code, int64_t period, int64_t count, Error *error)
{
    if (list->count >= 2 * list->merged + 64)
        sort_and_merge(list);
    TRY(RESERVE(error, list->items, list->room, list->count + 1));
    char *copy = memory_copy_text(code, error);
    if (copy)
        list->items[list->count++] = (LifeSpecies){copy, "", period, count};
    return copy != NULL;
}

void species_free(SpeciesList *list)
{
    for (int64_t i = 0; i < list->count; i++)
        free((char *)list->items[i].apgcode);
    free(list->items);
    *list = (SpeciesList){0};
}

/* Between ranks, a list travels as a line "period count code" for each species. */
static char *pack(void *context, Error *error)
{
    SpeciesList *list = context;
    sort_and_merge(list);
    Text text = {0};
    for (int64_t i = 0; i < list->count; i++)
        text_printf(&text, "%" PRId64 " %" PRId64 " %s\n", list->items[i].period, list->items[i].count,
                    list->items[i].apgcode);
    species_free(list);
    return text_finish(&text, error);
}

static bool add_packed(void *list, char *text, Error *error)
{
    for (char *end; (end = strchr(text, '\n')); text = end + 1) {
        *end = '\0';
        int64_t period = strtoll(text, &text, 10);
        int64_t count = strtoll(text, &text, 10);
        TRY(species_add(list, text + 1, period, count, error));
    }
    return true;
}

bool species_sum(Team *team, SpeciesList *list, Error *error)
{
    TRY(team_agree(team, !list->unsettled || species_add(list, UNSETTLED, 0, list->unsettled, error), error));
    return collect_texts(team, pack, add_packed, list, error);
}

LifeCensus *species_finish(SpeciesList *list, const Rule *rule, Error *error)
{
    LifeCensus *census = memory_allocate(1, sizeof *census, error);
    if (!census)
        return NULL;
    sort_and_merge(list);
    for (int64_t i = 0; i < list->count; i++)
        list->items[i].name = list->items[i].period ? common_name(list->items[i].apgcode, rule) : UNSETTLED;
    sort_items(list->items, list->count, sizeof *list->items, commonest_first);
    *census = (LifeCensus){list->count, list->items};
    *list = (SpeciesList){0};
    return census;
}

void life_census_free(LifeCensus *census)
{
    if (census)
        species_free(&(SpeciesList){.items = census->species, .count = census->count});
    free(census);
}
