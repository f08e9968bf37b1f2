/* Changes run.generations of a search, whose totals must stay those that a fresh search would have.
 *
 * A member that the new limit could end differently is taken out of the totals, and so is computed again.
 * The totals are the lines of a tally (tally_lines.h). Most members are only counted there. A few are named
 * by their seeds: the longest-lived, and some that grow or reach the limit. Only a named member can be taken
 * out, and its objects cannot be taken out of the census.
 *
 * - A higher limit concerns the members that the old one cut off. Those that had not settled must all be
 *   named, and must have added no objects. Those that had settled keep their objects, and matter only if they
 *   are among the longest-lived.
 * - A lower limit may concern any member. It concerns none if every member ended before the new limit.
 *
 * Where that is not enough, a whole combination begins again. That needs --overwrite, unless the totals name
 * all the combination's members, in which case little work is lost. */
#include "roster.h"
#include "tally.h"
#include "tally_lines.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Tally *tally;
    const StudyHeader *header;
    NewLimit limit;
    Spans redone;     /* the members that begin again */
    Spans unfinished; /* the members that keep their objects, and need only their ends again */
} Change;

/* The lines of one combination. */
typedef struct {
    TallyLine *first, *end;
    Choices choices;
    /* How many members the combination has, and how many of those the lines name by their seeds. Then the
     * same two counts for the members that reached the limit without settling. */
    uint64_t members, named, at_limit, named_at_limit;
} CombinationLines;

static int compare_combinations(const TallyLine *one, const TallyLine *other)
{
    size_t length = strcspn(one->key, ","), other_length = strcspn(other->key, ",");
    return length != other_length ? COMPARE(length, other_length) : memcmp(one->key, other->key, length);
}

/* The line of the kind LATEST belongs to no combination, and comes first. */
static int compare_for_sorting(const void *a, const void *b)
{
    const TallyLine *one = a, *other = b;
    int order = COMPARE(one->kind != LATEST, other->kind != LATEST);
    return order ? order : compare_combinations(one, other);
}

static CombinationLines combination_from(const Tally *tally, TallyLine *first)
{
    CombinationLines lines = {.first = first, .end = first, .choices = roster_parse_combination(first->key)};
    for (; lines.end < tally->lines + tally->count && !compare_combinations(first, lines.end); lines.end++) {
        LineKind kind = lines.end->kind;
        lines.members += kind == MEMBERS ? lines.end->numbers[0] : 0;
        lines.at_limit += kind == LIMIT ? lines.end->numbers[0] : 0;
        lines.named += kind == LONGEST || kind == GROWING_SEED || kind == LIMIT_SEED;
        lines.named_at_limit += kind == LIMIT_SEED;
    }
    return lines;
}

static void drop_line(TallyLine *line)
{
    free(line->key);
    line->key = NULL;
}

/* Takes a whole combination out of the totals. */
static bool redo_combination(Change *change, CombinationLines lines, Error *error)
{
    const Lists *lists = &change->header->lists;
    for (int64_t seed = 0, seeds; seed < lists_length(lists, SETTING(start.seed)); seed += seeds) {
        roster_choose(lists, &lines.choices, SETTING(start.seed), seed);
        int64_t member = roster_member(change->header, &lines.choices);
        seeds = roster_seeds_left(change->header, member);
        TRY(spans_add(&change->redone, (NumberSpan){member, member + seeds - 1}, error));
    }
    for (TallyLine *line = lines.first; line < lines.end; line++)
        drop_line(line);
    return true;
}

static bool redo_seed(Change *change, Choices choices, uint64_t seed, Error *error)
{
    const Lists *lists = &change->header->lists;
    int64_t place = lists_find(lists, SETTING(start.seed));
    if (place >= 0 && (choices.of[place] = list_find_seed(&lists->items[place], seed)) < 0)
        return fail(error, "its totals have a seed that its lists lack");
    int64_t member = roster_member(change->header, &choices);
    return spans_add(&change->redone, (NumberSpan){member, member}, error);
}

/* For a higher limit: takes out only those members of a combination that ended at the old limit. */
static bool redo_members_cut_off(Change *change, CombinationLines lines, Error *error)
{
    for (TallyLine *line = lines.first; line < lines.end; line++) {
        const uint64_t *numbers = line->numbers;
        bool is_longest_cut_off =
            line->kind == LONGEST && numbers[LONGEST_GENERATION] == (uint64_t)change->limit.before;
        if (is_longest_cut_off)
            TRY(spans_add(&change->unfinished, (NumberSpan){numbers[LONGEST_MEMBER], numbers[LONGEST_MEMBER]},
                          error));
        if (line->kind == LIMIT_SEED)
            TRY(redo_seed(change, lines.choices, numbers[0], error));
        if (line->kind == MEMBERS)
            line->numbers[0] -= lines.at_limit;
        if (is_longest_cut_off || line->kind == LIMIT || line->kind == LIMIT_SEED ||
            (line->kind == MEMBERS && !numbers[0]))
            drop_line(line);
    }
    return true;
}

static bool change_combination(Change *change, CombinationLines lines, Error *error)
{
    NewLimit limit = change->limit;
    bool is_raised = limit.after > limit.before;
    bool are_all_named = lines.named_at_limit == lines.at_limit;
    if (is_raised && are_all_named && !(lines.at_limit && limit.counts_unsettled))
        return redo_members_cut_off(change, lines, error);
    if (limit.may_discard || lines.named == lines.members)
        return redo_combination(change, lines, error);
    if (!is_raised)
        return refuse(error,
                      "some of its members took until generation %" PRId64 ", and it does not know them all",
                      tally_latest(change->tally));
    return refuse(error, "%" PRIu64 " of its members reached generation %" PRId64 ", and %s", lines.at_limit,
                  limit.before,
                  are_all_named ? "their objects cannot be taken out of the census"
                                : "it does not know them all");
}

static bool change_lines(Change *change, Error *error)
{
    Tally *tally = change->tally;
    sort_items(tally->lines, tally->count, sizeof(TallyLine), compare_for_sorting);
    TallyLine *line = tally->lines, *end = tally->lines + tally->count;
    while (line < end && line->kind == LATEST)
        line++;
    TallyLine *after_latest = line;
    while (line < end) {
        CombinationLines lines = combination_from(tally, line);
        if (!roster_has(&change->header->lists, &lines.choices))
            return fail(error, "its totals have a combination that its lists lack");
        TRY(change_combination(change, lines, error));
        line = lines.end;
    }
    /* A lower limit has made all combinations begin again, so the latest end of any member is dropped too. */
    for (line = tally->lines; change->limit.after < change->limit.before && line < after_latest; line++)
        drop_line(line);
    return true;
}

static bool change_members(Change *change, Error *error)
{
    Tally *tally = change->tally;
    uint64_t twice;
    if (!spans_sort(&change->redone, &twice) || !spans_sort(&change->unfinished, &twice))
        return fail(error, "its totals name member %" PRIu64 " twice", twice);
    TRY(spans_remove(&tally->done, &change->redone, error));
    TRY(spans_remove(&tally->counted, &change->redone, error));
    TRY(spans_remove(&tally->done, &change->unfinished, error));
    for (int64_t i = 0; i < change->unfinished.count; i++)
        TRY(spans_add(&tally->counted, change->unfinished.items[i], error));
    return tally_sort_members(tally, error);
}

bool tally_change_limit(Tally *tally, const StudyHeader *header, NewLimit limit, Error *error)
{
    if (!tally->count || (limit.after < limit.before && limit.after > tally_latest(tally)))
        return true;
    Change change = {.tally = tally, .header = header, .limit = limit};
    bool ok = change_lines(&change, error) && change_members(&change, error);
    int64_t kept = 0;
    for (int64_t i = 0; i < tally->count; i++)
        if (tally->lines[i].key)
            tally->lines[kept++] = tally->lines[i];
    tally->count = tally->merged = kept;
    free(change.redone.items);
    free(change.unfinished.items);
    return ok;
}
