/* Runs members that are small soups on the plane on the fast path of src/soups, where they need no job.
 *
 * A study that keeps no members needs only their objects, and the whole results of the few that live longest.
 * So a soup's cells are counted only once the soup is about to outlive the shortest of those few. */
#include "parts.h"

#include "base/memory.h"
#include "census/species.h"
#include "soups/soups.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    LifespanClue clue; /* it has the seed */
    int64_t settled_generation;
    /* Most entries are soon pushed out by longer lives, so the lifespan is found only at the next flush. */
    bool lacks_lifespan;
} LongLife;

/* A group's fast path for one combination. */
struct SoupSearch {
    Soups *soups;
    int64_t members;                  /* that have been run since the last flush */
    LongLife longest[TALLY_EXAMPLES]; /* the longest lives that this group has entered, shortest first */
};

void search_close(Group *group)
{
    if (group->search)
        soups_free(group->search->soups);
    free(group->search);
    group->search = NULL;
}

static Outcome outcome_of(const Group *group, const SoupLife *life)
{
    return (Outcome){.stop = {STOP_SETTLED, 0},
                     .settled = life->settled,
                     .generation = life->generation,
                     .population = (int64_t)life->last.population,
                     .checksum = checksum_text(life->last, life->generation, &group->settings.universe)};
}

/* ---- With keep_members = yes ---- */

static bool list_species(void *list, LifeSpecies species, const LeastSeeds *seeds, Error *error)
{
    (void)seeds;
    return species_add(list, species.apgcode, species.period, species.count, error);
}

static bool keep_soup(Group *group, bool *is_done, Error *error)
{
    Soups *soups = group->search->soups;
    SoupLife life;
    TRY(soups_settle(soups, group->settings.start.seed, 0, &life, error));
    *is_done = life.latest >= 0;
    if (!*is_done)
        return true;
    soups_count(soups);
    SpeciesList species = {0};
    LifeCensus *census = NULL;
    Outcome outcome = outcome_of(group, &life);
    measures_replay(&group->measures, &group->settings, &group->plan, life.counts, life.generation + 1);
    bool ok = soups_find_lifespan(soups, life.clue, &outcome.settled, error) &&
              soups_report(soups, list_species, &species, error) &&
              (census = species_finish(&species, &group->settings.universe.rule, error)) &&
              group_add_member(group, &outcome, group->settings.study.census ? census : NULL, error);
    species_free(&species);
    life_census_free(census);
    group->updates += group_updates(group, life.generation);
    return ok;
}

/* ---- With keep_members = no ---- */

/* Whether a life is longer than another. As in the tally, the smaller seed wins a tie. An unused place in
 * `longest` has the generation -1. */
static bool outlives(LongLife one, LongLife other)
{
    return one.settled_generation != other.settled_generation
               ? one.settled_generation > other.settled_generation
               : one.clue.seed < other.clue.seed;
}

/* Enters a soup in the tally if it is among the group's longest lives. */
static bool enter_life(Group *group, const SoupLife *life, Error *error)
{
    LongLife *longest = group->search->longest, entry = {life->clue, life->settled.generation, true};
    int64_t place = 0;
    while (place < TALLY_EXAMPLES && outlives(entry, longest[place]))
        place++;
    if (!place)
        return true;
    memmove(longest, longest + 1, (size_t)(place - 1) * sizeof *longest);
    longest[place - 1] = entry;

    Outcome outcome = outcome_of(group, life);
    MemberResult result = {.samples = life->settled.count_period};
    group_describe_end(group, &outcome, &result);
    for (int64_t i = life->generation - result.samples + 1; i <= life->generation; i++) {
        result.population_sum += life->counts[i].population;
        result.changes_sum += life->counts[i].births;
    }
    return tally_add_ending(&group->tally, group->combination.text, group->member, group->settings.start.seed,
                            &result, life->settled, error);
}

static bool enter_objects(void *context, LifeSpecies species, const LeastSeeds *seeds, Error *error)
{
    Group *group = context;
    if (!group->settings.study.census)
        return true;
    group->objects += species.count;
    return tally_add_objects(&group->tally, group->combination.text, species, seeds, error);
}

static bool enter_lifespans(Group *group, Error *error)
{
    SoupSearch *search = group->search;
    for (LongLife *each = search->longest; each < search->longest + TALLY_EXAMPLES; each++) {
        if (!each->lacks_lifespan)
            continue;
        Settled settled = {.generation = each->settled_generation};
        TRY(soups_find_lifespan(search->soups, each->clue, &settled, error));
        TRY(tally_add_lifespan(&group->tally, group->combination.text, each->clue.seed, settled, error));
        each->lacks_lifespan = false;
    }
    return true;
}

static bool flush(Group *group, Error *error)
{
    SoupSearch *search = group->search;
    TRY(enter_lifespans(group, error));
    TRY(soups_report(search->soups, enter_objects, group, error));
    TRY(tally_add_members(&group->tally, group->combination.text, search->members, error));
    search->members = 0;
    return true;
}

bool search_flush(Group *group, Error *error)
{
    bool ok = !group->search || !group->search->members || flush(group, error);
    group->is_tally_torn |= !ok;
    return ok;
}

static bool tally_soup(Group *group, bool *is_done, Error *error)
{
    SoupSearch *search = group->search;
    SoupLife life;
    TRY(soups_settle(search->soups, group->settings.start.seed,
                     max64(0, search->longest[0].settled_generation), &life, error));
    *is_done = life.latest >= 0;
    if (!*is_done)
        return true;
    TRY(spans_add(&group->tally.done, (NumberSpan){group->member, group->member}, error));
    soups_count(search->soups);
    search->members++;
    group->updates += group_updates(group, life.latest);
    bool ok = !life.settled.period || enter_life(group, &life, error);
    group->is_tally_torn |= !ok;
    return ok;
}

bool search_run_member(Group *group, bool *is_done, Error *error)
{
    *is_done = false;
    if (group->team->size > 1 || group->settings.study.keep_runs ||
        !soups_can_run(&group->settings, &group->plan) ||
        spans_have(&group->counted, (uint64_t)group->member))
        return true;
    if (!group->search) {
        TRY(group->search = memory_allocate(1, sizeof *group->search, error));
        for (int64_t i = 0; i < TALLY_EXAMPLES; i++)
            group->search->longest[i].settled_generation = -1;
    }
    if (!group->search->soups)
        TRY(group->search->soups = soups_create(&group->settings, &group->plan, error));
    if (group->settings.study.drops_members)
        return tally_soup(group, is_done, error);
    return keep_soup(group, is_done, error);
}
