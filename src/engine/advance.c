/* The generation loop, which the programs, the C library and the Python package all run.
 *
 * Time goes in passes of up to `halo_depth` generations, with one halo exchange for each. A pass needs no
 * collective call. The ranks only meet for a poll, and once at the end to add up their counts.
 * HashLife takes leaps in place of passes. */
#include "simulation.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/heartbeat.h"
#include "base/host.h"
#include "bounds.h"
#include "model/chance.h"

#include <inttypes.h>
#include <math.h>

/* The time that should lie between two polls. */
static const double POLL_SECONDS = 0.1;

/* A sparse pattern gets slower to step as it grows. The generations between two polls are limited so that it
 * can grow by at most this many cells in each direction. */
enum { MOST_GROWTH_BETWEEN_POLLS = 2048 };

void life_set_poll(LifeSimulation *simulation, bool (*poll)(void *context), void *context)
{
    simulation->polling.poll = poll;
    simulation->polling.context = context;
}

/* Returns the block's fullness, which is the memory of its tiles as a share of what the block may take.
 *
 * Memory that was free at the start may have gone to others since, such as a study's other members or a
 * library's caller. The other ranks of the node may be growing too, so each rank counts only on its share of
 * what is left. Asking the system for the free memory is slow, so a small block relies on the plan alone. */
static double fullness_of(const Subdomain *own)
{
    enum { LEAST_BYTES_TO_ASK = 1 << 21 };
    double used = (double)block_tile_bytes(own->block), most = fmax(1, (double)own->plan->most_bytes);
    if (used > LEAST_BYTES_TO_ASK) {
        double left = fmin((double)host_memory_limit().bytes / fmax(1, own->plan->node_ranks),
                           (double)process_memory_limit().bytes);
        most = fmin(most, used + TILES_SHARE * left / plan_copies_factor(own->plan));
    }
    return used / most;
}

static void note_full_memory(LifeSimulation *simulation)
{
    error_set(&simulation->limit_error, STATUS_FAILED,
              "the pattern has outgrown the memory at generation %" PRId64 ". Continue it with %s",
              simulation->generation,
              simulation->plan.leaps ? "more memory, or with another run.kernel" : "more nodes or memory");
}

/* Stops a growing sparse block while it still has room to grow until the next poll, by setting `limit_error`.
 * A pattern that does not grow may go on. So may one whose cells the caller has set since the last poll, as
 * its growth is not known yet. `fullness` is that of the fullest block. Returns the most generations that may
 * be computed before the next poll. */
static int64_t watch_memory(LifeSimulation *simulation, double fullness)
{
    const Subdomain *own = &simulation->own;
    double growth = own->measured_pace ? fullness - simulation->polling.fullness : 0;
    if (growth > 0 && fullness > FULL_SHARE) {
        note_full_memory(simulation);
        return 1;
    }
    simulation->polling.fullness = fullness;
    /* `rounds` is the number of intervals between polls that fit, at the present growth, before the block is
     * halfway from FULL_SHARE to full. It is divided by 4 because a spreading pattern grows ever faster. */
    double rounds = growth > 0 ? ((1 + FULL_SHARE) / 2 - fullness) / growth / 4 : INFINITY;
    return rounds < 4 ? max64(1, (int64_t)(rounds * (double)own->unmeasured)) : INT64_MAX;
}

bool simulation_poll(LifeSimulation *simulation, Error *error)
{
    Polling *polling = &simulation->polling;
    Subdomain *own = &simulation->own;
    enum { ELAPSED, INTERRUPTS, FULLNESS, MAXIMA };
    double maxima[MAXIMA], began = clock_seconds();
    heartbeat();
    /* An idle rank reaches the poll early, so its clock would count its wait for the others twice. */
    maxima[ELAPSED] = own->block ? began - polling->last_time : 0;
    maxima[INTERRUPTS] = polling->poll && polling->poll(polling->context);
    maxima[FULLNESS] = fmax(fullness_of(own), simulation->twin ? fullness_of(simulation->twin) : 0);
    team_max(simulation->team, maxima, MAXIMA);
    simulation->limit_error.status = STATUS_OK;
    /* The generations until the next poll are scaled so as to take POLL_SECONDS, but at most quadrupled. */
    double growth = fmin(4, POLL_SECONDS / (polling->is_eager ? 10 : 1) / fmax(maxima[ELAPSED], 1e-9));
    Extent reach = simulation->plan.stencil.reach;
    /* However its pattern grows, a block cannot get slower than when it steps every cell. */
    int64_t most = max64(MOST_GROWTH_BETWEEN_POLLS / max64(reach.rows, reach.columns),
                         simulation->plan.is_sparse ? 0 : own->estimated_pace);
    most = min64(most, watch_memory(simulation, maxima[FULLNESS]));
    polling->left = own->measured_pace = clamp64((int64_t)((double)own->unmeasured * growth), 1, most);
    own->unmeasured = 0;
    simulation->balance.new_seconds += maxima[ELAPSED];
    polling->last_time = clock_seconds();
    TRY(subdomain_is_sound(own, error));
    if (maxima[INTERRUPTS] > 0)
        error_set(error, LIFE_INTERRUPTED, "interrupted at generation %" PRId64, simulation->generation);
    return maxima[INTERRUPTS] == 0;
}

/* Returns the generation of the series' next row, after a generation that has a row. For evenly spaced rows
 * this avoids the division in schedule_next, which would slow a tiny universe down. */
static int64_t next_row(const LifeSeries *series, int64_t generation)
{
    return series->every > 0 ? generation + series->every : schedule_next(series->every, generation);
}

/* Returns the mask for Pass.counted, for a pass of `length` generations from the present one. A row's births
 * and deaths follow from its changes and from the population one generation earlier, so that earlier
 * generation is counted too. */
static uint64_t generations_to_count(const LifeSimulation *simulation, const LifeSeries *series,
                                     int64_t length)
{
    if (simulation->finder || (series && (series->every == 1 || series->every == 2)))
        return ~UINT64_C(0);
    if (!series)
        return 0;
    uint64_t wanted = 0;
    int64_t first = simulation->generation + 1;
    for (int64_t due = schedule_next(series->every, first - 1); due - first <= length;
         due = next_row(series, due))
        wanted |= bit_range(due - first - 1, due - first + 1);
    return wanted;
}

/* Appends a row to the series. `before` is the population one generation earlier. The rows hold this rank's
 * share until the ranks add them up, so only rank 0 fills in the generation. */
static void add_row(const LifeSimulation *simulation, LifeSeries *series, int64_t generation, Counts counts,
                    int64_t before)
{
    int64_t births = (counts.changes + counts.population - before) / 2;
    series->rows[series->count++] =
        (LifeCounts){team_is_root(simulation->team) ? generation : 0, counts.population, births,
                     counts.changes - births, counts.dying};
}

/* Adds the rows that fell due during a pass, and remembers the last population if the pass counted it. */
static void note_counts(LifeSimulation *simulation, const Pass *pass, LifeSeries *series)
{
    int64_t due = series ? schedule_next(series->every, pass->generation) : INT64_MAX;
    int64_t before = simulation->population;
    for (int64_t i = 0; i < pass->generations; i++) {
        Counts counts = pass->counts[i];
        if (series && pass->generation + i + 1 == due) {
            add_row(simulation, series, due, counts, before);
            due = next_row(series, due);
        }
        before = pass->counted >> i & 1 ? counts.population : -1;
    }
    simulation->population = before;
}

/* Records the last step of a pass in which a cell could have changed, if there was one. */
static void note_possible_changes(Absorption *absorption, const Pass *pass)
{
    int64_t steps = pass->generations;
    while (steps && !pass->counts[steps - 1].can_change)
        steps--;
    if (steps)
        absorption->can_change_until = max64(absorption->can_change_until, pass->generation + steps);
}

/* Stores this rank's share of the present damage for the rows from `first` on. */
static void note_damage(LifeSimulation *simulation, const LifeSeries *series, int64_t first)
{
    int64_t distance = first < series->count ? subdomain_differences(&simulation->own, simulation->twin) : 0;
    for (int64_t row = first; row < series->count; row++)
        simulation->damage[row] = distance;
}

/* Computes one pass of the universe and of any twin. The pass ends at `target`, or earlier if the plane's
 * limits, the finder, the scout or the damage need to see a generation. */
static void take_pass(LifeSimulation *simulation, int64_t target, LifeSeries *series)
{
    Subdomain *own = &simulation->own;
    if (simulation->balance.new_seconds > 0)
        balance_consider(simulation);
    if (simulation->plan.is_plane)
        target = min64(target, simulation->next_limit_check);
    if (simulation->finder)
        target = min64(target, finder_calls(simulation->finder)->next_look(simulation->finder));
    if (simulation->scout && !simulation->absorption.is_reached)
        target = min64(target, scout_begin_pass(simulation->scout));
    if (series && simulation->damage)
        target = min64(target, schedule_next(series->every, simulation->generation));
    if (series && simulation->population < 0 && falls_due(simulation->generation + 1, series->every))
        simulation->population = subdomain_population(own);
    Pass pass;
    pass.generations = min64(subdomain_longest_pass(own), target - simulation->generation);
    pass.counted = generations_to_count(simulation, series, pass.generations);
    subdomain_pass(own, &pass);
    simulation->generation = own->generation;
    simulation->polling.left -= pass.generations;
    note_counts(simulation, &pass, series);
    if (simulation->finder)
        finder_calls(simulation->finder)->note(simulation->finder, &pass);
    if (simulation->scout)
        scout_note_pass(simulation->scout, &pass);
    bool can_absorb = chance_can_absorb(&simulation->plan.stencil.chance);
    if (can_absorb)
        note_possible_changes(&simulation->absorption, &pass);
    if (!simulation->twin)
        return;
    pass.counted = 0;
    subdomain_pass(simulation->twin, &pass);
    if (can_absorb)
        note_possible_changes(&simulation->twin_absorption, &pass);
}

/* Collective. Finds the last step in which a cell could change on any rank. If that was not the latest step,
 * the universe is absorbed. The ranks compare distances from the present generation, because team_max works
 * on doubles and a generation may be too large for one. */
static void look_for_absorption(LifeSimulation *simulation, Absorption *absorption)
{
    if (absorption->is_reached || !chance_can_absorb(&simulation->plan.stencil.chance))
        return;
    double ahead = (double)(absorption->can_change_until - simulation->generation);
    team_max(simulation->team, &ahead, 1);
    absorption->can_change_until = simulation->generation + (int64_t)ahead;
    absorption->is_reached = ahead < 0;
}

static void look_for_absorptions(LifeSimulation *simulation)
{
    look_for_absorption(simulation, &simulation->absorption);
    if (simulation->twin)
        look_for_absorption(simulation, &simulation->twin_absorption);
}

static void drop_rows_after(const LifeSimulation *simulation, int64_t generation, LifeSeries *series)
{
    if (series && generation < simulation->generation)
        series->count -= life_series_rows(series->every, generation, simulation->generation - generation);
}

/* Sets the generation to `target` without computing anything, and adds or drops rows to match. This is right
 * for an absorbed universe, which is the same in every generation. Without a series, it is also right for
 * whole periods of a cycle. */
static void jump_to(LifeSimulation *simulation, int64_t target, LifeSeries *series)
{
    if (series && simulation->population < 0)
        simulation->population = subdomain_population(&simulation->own);
    for (int64_t due = series ? schedule_next(series->every, simulation->generation) : INT64_MAX;
         series && due <= target; due = next_row(series, due))
        series->rows[series->count++] = (LifeCounts){.generation = team_is_root(simulation->team) ? due : 0,
                                                     .population = simulation->population};
    drop_rows_after(simulation, target, series);
    simulation->polling.left -= max64(0, target - simulation->generation);
    simulation->generation = simulation->own.generation = target;
    if (simulation->twin)
        simulation->twin->generation = target;
}

/* Ends the scout's stretch, a few generations that the run computes on trial (see scout.h), if its last
 * generation is reached, or if `is_about_to_be_seen` says that a poll or the caller is about to see the
 * present generation. Ending a stretch may take the run back, and nobody outside must have seen the
 * generations that are undone. */
static void end_stretch_if_due(LifeSimulation *simulation, bool is_about_to_be_seen, LifeSeries *series)
{
    Scout *scout = simulation->scout;
    if (!scout || scout->stretch_end == NO_GENERATION ||
        (!is_about_to_be_seen && simulation->generation < scout->stretch_end))
        return;
    look_for_absorptions(simulation);
    if (simulation->absorption.is_reached)
        return;
    scout_end_stretch(scout);
    if (!scout_is_seeking(scout))
        return;
    drop_rows_after(simulation, scout->earliest, series);
    simulation->generation = scout->earliest;
    simulation->population = -1;
}

/* Records the cycle that the scout has found, once the run is about to step from the cycle's first
 * generation, and returns whether that happened now. A cycle of period 1 is an absorbing state, and is left
 * to look_for_absorption. */
static bool arrive_at_cycle(LifeSimulation *simulation)
{
    const Scout *scout = simulation->scout;
    if (!scout || scout->stage != SCOUT_FOUND || scout->period == 1 ||
        simulation->generation != scout->earliest || simulation->chance_cycle.period)
        return false;
    simulation->chance_cycle = (LifeCycle){scout->earliest, scout->period};
    return true;
}

/* Returns the generations in the whole periods of the scout's cycle that fit before `target`. Returns 0 if
 * they must be computed, as for a series or a twin. */
static int64_t generations_to_skip(const LifeSimulation *simulation, int64_t target, const LifeSeries *series)
{
    int64_t period = simulation->chance_cycle.period;
    bool may_skip = period && simulation->plan.skips && !series && !simulation->twin;
    return may_skip ? (target - simulation->generation) / period * period : 0;
}

/* The finder lets the run go on for a while after it has found the cycle. This function skips the whole
 * periods of that time, and returns whether there were any. Their rows are copied from the last period. That
 * period must lie after the generation `from`, where this advance began, because earlier rows have already
 * been added up over the ranks. */
static bool repeat_periods(LifeSimulation *simulation, int64_t from, int64_t target, LifeSeries *series)
{
    Finder *finder = simulation->finder;
    int64_t period = finder && simulation->plan.skips ? finder_calls(finder)->known_period(finder) : 0;
    TRY(period && (!series || (series->every == 1 && simulation->generation - from >= period)));
    target = min64(target, finder_calls(finder)->next_look(finder));
    int64_t skipped = (target - simulation->generation) / period * period;
    TRY(skipped);
    if (series) {
        int64_t later = team_is_root(simulation->team) ? period : 0;
        LifeCounts *rows = series->rows + series->count;
        for (int64_t phase = 0; phase < period; phase++) {
            LifeCounts row = rows[phase - period];
            for (int64_t i = phase; i < skipped; i += period) {
                row.generation += later;
                rows[i] = row;
            }
        }
        series->count += skipped;
    }
    jump_to(simulation, simulation->generation + skipped, NULL);
    finder_calls(finder)->note_skip(finder, skipped);
    return true;
}

static bool has_ended(const LifeSimulation *simulation)
{
    const Finder *finder = simulation->finder;
    return finder ? finder_calls(finder)->is_finished(finder)
                  : simulation->absorption.ends_advance &&
                        (simulation_is_absorbed(simulation) || simulation->chance_cycle.period);
}

static bool work_on_finder(LifeSimulation *simulation, Error *error)
{
    double began = clock_seconds() - simulation->own.halo_seconds;
    bool ok = finder_calls(simulation->finder)->work(simulation->finder, &simulation->polling.left, error);
    /* The finder may have gone back to earlier cells, which can be far slower to step. */
    simulation->polling.left = min64(simulation->polling.left, subdomain_pace(&simulation->own));
    simulation->finder_steps++;
    simulation->finder_seconds += clock_seconds() - simulation->own.halo_seconds - began;
    return ok;
}

/* Fails if the pattern has outgrown the memory or left the plane. A later advance then begins with a poll,
 * which checks the limit again. */
static bool check_limit_error(LifeSimulation *simulation, Error *error)
{
    if (simulation->limit_error.status == STATUS_OK)
        return true;
    simulation->polling.left = 0;
    *error = simulation->limit_error;
    return false;
}

/* Fails if a cell has left the plane. The bounds are only measured again when a cell could have got there. */
static bool check_plane_limits(LifeSimulation *simulation, Error *error)
{
    if (!simulation->plan.is_plane || simulation->generation < simulation->next_limit_check)
        return true;
    int64_t clearance =
        subdomain_clearance(&simulation->own, universe_limits(&simulation->settings.universe));
    simulation->next_limit_check = simulation->generation + 1 + clearance;
    if (clearance < 0)
        error_set(&simulation->limit_error, STATUS_FAILED,
                  "the pattern has left the plane at generation %" PRId64
                  ": rows and columns go from -2^30 to 2^30",
                  simulation->generation);
    return check_limit_error(simulation, error);
}

/* Leaps towards the generation before the next row, or takes and counts the single step to that row. HashLife
 * cannot tell how long a leap will take, so a leap ends at a deadline, and a poll then follows. */
static bool take_leap(LifeSimulation *simulation, int64_t target, LifeSeries *series, Error *error)
{
    int64_t from = simulation->generation, due = series ? schedule_next(series->every, from) : INT64_MAX;
    Leap leap = {.generations = min64(target, max64(due - 1, from + 1)) - from,
                 .safe_generations = simulation->next_limit_check - from,
                 .deadline = simulation->polling.last_time + POLL_SECONDS,
                 .is_counted = due == from + 1};
    if (leap.is_counted && simulation->population < 0)
        simulation->population = subdomain_population(&simulation->own);
    bool is_late = subdomain_leap(&simulation->own, &leap);
    simulation->polling.left = is_late ? 0 : 1;
    if (leap.generations) {
        if (leap.is_counted)
            add_row(simulation, series, due, leap.counts, simulation->population);
        simulation->generation = simulation->own.generation;
        simulation->population = leap.is_counted ? leap.counts.population : -1;
    }
    /* Measuring the pattern's bounds again lets the next leap be as long as possible. */
    if (simulation->next_limit_check < min64(target, due))
        simulation->next_limit_check = 0;
    if (leap.is_out_of_memory)
        note_full_memory(simulation);
    return check_limit_error(simulation, error);
}

/* The loop itself. Each turn polls if that is due, and then does one piece of work: a jump, a leap, a pass,
 * or some of the scout's or the finder's work. It fails if a poll interrupts it, if the pattern outgrows the
 * memory or the plane, or if the finder fails. */
static bool run_until(LifeSimulation *simulation, int64_t target, LifeSeries *series, Error *error)
{
    int64_t from = simulation->generation;
    for (Finder *finder = simulation->finder;;) {
        bool is_finding = finder && finder_calls(finder)->is_busy(finder);
        bool polls = simulation->polling.left <= 0;
        if (polls || simulation->team->size == 1)
            look_for_absorptions(simulation);
        end_stretch_if_due(simulation, polls || simulation->generation == target, series);
        if (!is_finding && (simulation->generation == target || has_ended(simulation)))
            return true;
        if (polls) {
            double began = clock_seconds();
            bool goes_on = simulation_poll(simulation, error);
            simulation->advance_seconds -= clock_seconds() - began;
            TRY(goes_on && check_limit_error(simulation, error));
        }
        TRY(is_finding || check_plane_limits(simulation, error));
        int64_t rows = series ? series->count : 0;
        if (arrive_at_cycle(simulation) || repeat_periods(simulation, from, target, series))
            continue;
        int64_t skipped = generations_to_skip(simulation, target, series);
        if (simulation->plan.skips && simulation_is_absorbed(simulation))
            jump_to(simulation, target, series);
        else if (simulation->plan.leaps)
            TRY(take_leap(simulation, target, series, error));
        else if (skipped)
            jump_to(simulation, simulation->generation + skipped, NULL);
        else if (simulation->scout && scout_is_seeking(simulation->scout))
            scout_seek(simulation->scout, &simulation->polling.left);
        else if (!is_finding)
            take_pass(simulation, target, series);
        else if (!work_on_finder(simulation, error))
            return false;
        if (series && simulation->damage)
            note_damage(simulation, series, rows);
    }
}

int64_t life_series_rows(int64_t every, int64_t from, int64_t generations)
{
    if (every == NEVER || !schedule_is_valid(every) || from < 0 || generations < 0 ||
        generations > MAX_GENERATION - from)
        return -1;
    return schedule_count(every, from + generations) - schedule_count(every, from);
}

static bool check_request(int64_t from, int64_t generations, const LifeSeries *series, Error *error)
{
    if (generations < 0 || generations > MAX_GENERATION - from)
        return refuse(error, "cannot advance by %" PRId64 " generations; give a number from 0 to %" PRId64,
                      generations, MAX_GENERATION - from);
    if (!series)
        return true;
    int64_t rows = life_series_rows(series->every, from, generations);
    if (rows < 0 || series->count < 0)
        return refuse(error,
                      "a series needs an `every` from 1 to 10^18, or LIFE_PER_DECADE of 1 to %d, and a "
                      "`count` of at least 0",
                      MAX_PER_DECADE);
    return rows <= series->room - series->count ||
           refuse(error, "the series needs room for %" PRId64 " more rows", rows);
}

bool life_advance(LifeSimulation *simulation, int64_t generations, LifeSeries *series, LifeError *error)
{
    return life_advance_with_damage(simulation, generations, series, NULL, error);
}

bool life_advance_with_damage(LifeSimulation *simulation, int64_t generations, LifeSeries *series,
                              int64_t *damage, LifeError *error)
{
    if (damage && !(simulation->twin && series))
        return refuse(error, "the damage needs a series, and a twin from start.damage");
    return simulation_advance(simulation, generations, series, damage, COUNTS_AS_TOTALS, error);
}

bool simulation_advance(LifeSimulation *simulation, int64_t generations, LifeSeries *series, int64_t *damage,
                        CountForm form, Error *error)
{
    TRY(check_request(simulation->generation, generations, series, error));
    int64_t from = simulation->generation, first_row = series ? series->count : 0;
    double began = clock_seconds();
    simulation->damage = damage;
    bool ok = run_until(simulation, from + generations, series, error);
    simulation->damage = NULL;
    if (simulation->scout)
        scout_pause(simulation->scout);
    look_for_absorptions(simulation);
    int64_t last_possible_change =
        max64(simulation->absorption.can_change_until, simulation->twin_absorption.can_change_until);
    if (simulation->absorption.ends_advance && simulation_is_absorbed(simulation))
        jump_to(simulation, max64(from, last_possible_change), series);
    simulation->advance_seconds += clock_seconds() - began;
    if (form == COUNTS_AS_TOTALS && series && series->count > first_row)
        team_sum(simulation->team, (uint64_t *)(series->rows + first_row),
                 (series->count - first_row) * (int64_t)(sizeof(LifeCounts) / sizeof(uint64_t)));
    if (form == COUNTS_AS_TOTALS && damage)
        team_sum(simulation->team, (uint64_t *)damage + first_row, series->count - first_row);
    /* A failure of a rank takes precedence over the loop's own error. */
    TRY(!simulation->twin || subdomain_is_sound(simulation->twin, error));
    return subdomain_is_sound(&simulation->own, error) && ok;
}
