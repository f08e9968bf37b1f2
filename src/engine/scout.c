#include "scout.h"

#include "base/arithmetic.h"

#include <stdlib.h>

/* All are in generations. A STRETCH is long enough for its copy to cost almost nothing, and short enough to
 * compute twice. At its end the scout peeks up to PEEK generations ahead for a draw, in passes of PEEK_PASS.
 * Once the scout knows that no cycle begins in the next LEAST_LEAD generations, it stops seeking and lets the
 * run go on. With a shorter lead, the run would have to stop for the scout more often. */
enum { STRETCH = 256, PEEK = 64, PEEK_PASS = 4, FIRST_PERIOD_TO_TRY = 16, LEAST_LEAD = 1000 };

Scout *scout_create(Subdomain *own, Subdomain *twin, int64_t max_period, Error *error)
{
    Scout *scout = team_allocate(own->team, 1, sizeof *scout, error);
    if (!scout)
        return NULL;
    *scout = (Scout){.own = own,
                     .twin = twin,
                     .max_period = max_period,
                     .earliest = own->generation,
                     .stretch_end = NO_GENERATION};
    bool ok = copy_create(&scout->start, own, error) && copy_create(&scout->mark, own, error) &&
              (!twin || copy_create(&scout->twin_start, twin, error));
    if (team_agree(own->team, ok, error))
        return scout;
    scout_free(scout);
    return NULL;
}

void scout_free(Scout *scout)
{
    if (!scout)
        return;
    copy_free(&scout->start);
    copy_free(&scout->twin_start);
    copy_free(&scout->mark);
    free(scout);
}

int64_t scout_begin_pass(Scout *scout)
{
    int64_t present = scout->own->generation;
    if (scout->stage == SCOUT_FOUND)
        return present < scout->earliest ? scout->earliest : INT64_MAX;
    if (scout->stretch_end == NO_GENERATION) {
        copy_take(&scout->start);
        if (scout->twin)
            copy_take(&scout->twin_start);
        scout->stretch_end = max64(scout->earliest, present + STRETCH);
    }
    return scout->stretch_end;
}

void scout_note_pass(Scout *scout, const Pass *pass)
{
    int64_t steps = pass->generations;
    while (steps && !pass->counts[steps - 1].has_draws)
        steps--;
    if (steps)
        scout->earliest = max64(scout->earliest, pass->generation + steps);
}

/* Gives all ranks the latest `earliest` of any. They compare distances from the present, because team_max
 * works on doubles and a generation may be too large for one. */
static void share_earliest(Scout *scout)
{
    double ahead = (double)(scout->earliest - scout->own->generation);
    team_max(scout->own->team, &ahead, 1);
    scout->earliest = scout->own->generation + (int64_t)ahead;
}

/* Computes one pass of at most `most` generations, and returns it. */
static Pass step(Subdomain *subdomain, int64_t most)
{
    Pass pass = {.generations = min64(subdomain_longest_pass(subdomain), most)};
    subdomain_pass(subdomain, &pass);
    return pass;
}

static void step_and_share_earliest(Scout *scout, int64_t most)
{
    Pass pass = step(scout->own, most);
    scout_note_pass(scout, &pass);
    share_earliest(scout);
}

/* Steps ahead until a step has a draw, which rules out a cycle up to there, and then goes back. */
static void peek_for_a_draw(Scout *scout)
{
    int64_t present = scout->own->generation;
    copy_take(&scout->mark);
    while (scout->earliest < present && scout->own->generation < present + PEEK)
        step_and_share_earliest(scout, PEEK_PASS);
    copy_restore(&scout->mark);
}

static void compute_again(const Copy *start, int64_t generation)
{
    copy_restore(start);
    while (start->own->generation < generation)
        step(start->own, generation - start->own->generation);
}

void scout_end_stretch(Scout *scout)
{
    if (scout->stretch_end == NO_GENERATION)
        return;
    scout->stretch_end = NO_GENERATION;
    share_earliest(scout);
    if (scout->earliest < scout->own->generation)
        peek_for_a_draw(scout);
    if (scout->earliest >= scout->own->generation)
        return;
    compute_again(&scout->start, scout->earliest);
    if (scout->twin)
        compute_again(&scout->twin_start, scout->earliest);
    copy_take(&scout->start);
    copy_take(&scout->mark);
    scout->stage = SCOUT_SEEKING_PERIOD;
    scout->period = min64(FIRST_PERIOD_TO_TRY, scout->max_period);
}

static bool mark_recurs(const Scout *scout)
{
    Block *block = scout->own->block;
    double differs = block && block_differs(block, scout->mark.block);
    team_max(scout->own->team, &differs, 1);
    return differs == 0;
}

static void return_to_present(Scout *scout, ScoutStage stage)
{
    copy_restore(&scout->start);
    scout->stage = stage;
}

/* Starts the next step of the bisection for the cycle's first generation, or ends it if that is known. */
static void begin_halving(Scout *scout)
{
    return_to_present(scout, scout->earliest == scout->latest ? SCOUT_FOUND : SCOUT_SEEKING_ENTRY);
}

/* Takes one step of Brent's method for finding a period. Each try compares the generations with a mark. It is
 * twice as long as the last try, and begins where that one ended. Only a try of the longest period proves
 * that its mark is on no cycle. */
static void seek_period(Scout *scout)
{
    int64_t marked = scout->mark.generation;
    step_and_share_earliest(scout, 1);
    int64_t tried = scout->own->generation - marked;
    if (scout->earliest > marked) {
        return_to_present(scout, SCOUT_WATCHING);
    } else if (mark_recurs(scout)) {
        scout->period = tried;
        scout->latest = marked;
        begin_halving(scout);
    } else if (tried == scout->period) {
        if (tried == scout->max_period)
            scout->earliest = marked + 1;
        scout->period = min64(2 * tried, scout->max_period);
        copy_take(&scout->mark);
        if (scout->earliest - scout->start.generation > LEAST_LEAD)
            return_to_present(scout, SCOUT_WATCHING);
    }
}

/* Takes one pass of the bisection for the cycle's first generation, and returns the generations computed.
 * There are no draws from the present on, so a generation is on the cycle if it recurs after one period. */
static int64_t seek_entry(Scout *scout)
{
    Subdomain *own = scout->own;
    int64_t middle = scout->earliest + (scout->latest - scout->earliest) / 2;
    if (own->generation == middle)
        copy_take(&scout->mark);
    int64_t target = own->generation < middle ? middle : middle + scout->period;
    int64_t steps = step(own, target - own->generation).generations;
    if (own->generation < middle + scout->period)
        return steps;
    if (mark_recurs(scout))
        scout->latest = middle;
    else
        scout->earliest = middle + 1;
    begin_halving(scout);
    return steps;
}

void scout_seek(Scout *scout, int64_t *budget)
{
    if (scout->is_paused)
        copy_swap(&scout->start);
    scout->is_paused = false;
    if (scout->stage == SCOUT_SEEKING_ENTRY) {
        *budget -= seek_entry(scout);
    } else {
        seek_period(scout);
        *budget -= 1;
    }
}

void scout_pause(Scout *scout)
{
    if (!scout_is_seeking(scout) || scout->is_paused)
        return;
    copy_swap(&scout->start);
    scout->is_paused = true;
}
