#include "early_look.h"

/* A larger universe takes many epochs to settle, so little is lost by waiting for the end of one. */
enum { MOST_CELLS = 1 << 18 };

/* The periods of nearly all oscillators in ash divide COMMON_PERIOD. The population looks periodic if in
 * EQUAL_POPULATIONS generations in a row it equals the population COMMON_PERIOD generations earlier. */
enum { COMMON_PERIOD = 12, EQUAL_POPULATIONS = 6 };

/* Taking a copy costs about as much as 20 generations. So `before` is renewed only after LEAST_COPY_SPACING
 * generations, and after 1 / COPIES_PER_DOUBLING of all generations so far. */
enum { LEAST_COPY_SPACING = 128, COPIES_PER_DOUBLING = 8 };

bool early_look_create(EarlyLook *look, Subdomain *own, int64_t max_period, Error *error)
{
    const Plan *plan = own->plan;
    Extent size = plan->cut.universe;
    *look = (EarlyLook){0};
    if (own->team->size > 1 || !plan->skips || plan->is_sparse || size.rows * size.columns > MOST_CELLS ||
        max_period < COMMON_PERIOD)
        return true;
    look->max_period = max_period;
    return copy_create(&look->compared, own, error) && copy_create(&look->before, own, error);
}

void early_look_free(EarlyLook *look)
{
    copy_free(&look->compared);
    copy_free(&look->before);
}

/* Whether each of the last `count` populations equals the one `period` generations before it. */
static bool ends_periodic(PopulationHistory history, int64_t period, int64_t count)
{
    int64_t from = history.last + 1 - count - period;
    return from >= history.first && history_periodic_from(history, period, from) == from;
}

/* Returns whether the block equals the copy. If not, the next comparison is set for a glider's lap after the
 * copy, unless that time has passed or exceeds max_period. */
static bool compare(EarlyLook *look)
{
    Subdomain *own = look->compared.own;
    look->due = 0;
    if (!block_differs(own->block, look->compared.block))
        return true;
    Extent size = own->plan->cut.universe;
    int64_t lap = 4 * max64(size.rows, size.columns);
    look->has_given_up = look->compared.generation + lap <= own->generation || lap > look->max_period;
    if (!look->has_given_up)
        look->due = look->compared.generation + lap;
    return false;
}

bool early_look_take(EarlyLook *look, PopulationHistory history)
{
    int64_t present = history.last;
    if (!look->max_period)
        return false;
    if (!ends_periodic(history, COMMON_PERIOD, EQUAL_POPULATIONS)) {
        look->due = 0;
        look->has_given_up = false;
        int64_t spacing = max64(LEAST_COPY_SPACING, present / COPIES_PER_DOUBLING);
        if (present - max64(look->before.generation, 0) >= spacing && !ends_periodic(history, 2, 1))
            copy_take(&look->before);
        return false;
    }
    if (look->due == present)
        return compare(look);
    if (look->due < present && !look->has_given_up) {
        copy_take(&look->compared);
        look->due = present + COMMON_PERIOD;
    }
    return false;
}

void early_look_lend_anchor(EarlyLook *look, Copy *anchor, int64_t earliest)
{
    Copy newer = look->before;
    if (!look->max_period || newer.generation <= anchor->generation || newer.generation >= earliest)
        return;
    look->before = *anchor;
    *anchor = newer;
}
