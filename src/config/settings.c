/* Copies and frees settings. */
#include "settings.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void settings_free(Settings *settings)
{
    StartSettings *start = &settings->start;
    free(start->pattern);
    free(start->flips);
    free(start->damage);
    start->pattern = NULL;
    start->flips = start->damage = NULL;
    start->flip_count = start->damage_count = 0;
}

static Cell *copy_cells(const Cell *cells, int64_t count, Error *error)
{
    Cell *copy = cells ? memory_allocate(count, sizeof *copy, error) : NULL;
    if (copy)
        memcpy(copy, cells, (size_t)count * sizeof *copy);
    return copy;
}

bool settings_copy(Settings *copy, const Settings *settings, Error *error)
{
    const StartSettings *start = &settings->start;
    *copy = *settings;
    copy->start.pattern = start->pattern ? memory_copy_text(start->pattern, error) : NULL;
    copy->start.flips = copy_cells(start->flips, start->flip_count, error);
    copy->start.damage = copy_cells(start->damage, start->damage_count, error);
    bool ok = !copy->start.pattern == !start->pattern && !copy->start.flips == !start->flips &&
              !copy->start.damage == !start->damage;
    if (!ok)
        settings_free(copy);
    return ok;
}

void rule_invert_cases(Rule *rule, uint32_t cases)
{
    for (int which = 0; which < CASES; which++)
        (which < CASE_ALIVE ? rule->birth : rule->survival)[which % CASE_ALIVE] ^= cases >> which & 1;
}
