/* Prints the tables that open and close the log, with notes on settings that would be faster. */
#include "report.h"

#include "advice.h"
#include "job/timings.h"
#include "space.h"
#include "view/printer.h"

#include "base/version.h"
#include "model/chance.h"
#include "model/spelling.h"

#include <inttypes.h>

/* A block of more cells than this, which is 16 MiB, does not fit in the cache. With passes of one generation,
 * memory bandwidth then limits its speed. */
static const int64_t CACHED_BLOCK_CELLS = INT64_C(8) * 16 << 20;

static void report_rule(const Job *job)
{
    const Universe *universe = &job->settings->universe;
    Shape shape = job->plan->stencil.shape;
    static const char *const shapes[] = {
        [SHAPE_SQUARE] = "square", [SHAPE_DIAMOND] = "diamond", [SHAPE_DISC] = "disc"};
    Spelling rule = rule_spelling(&universe->rule);
    if (universe->rule.kind != RULE_TOTALISTIC)
        log_note(job->log, "rule      %s", rule.text);
    else if (shape.range)
        log_note(job->log, "rule      %s, neighbours in a %s of range %d%s", rule.text, shapes[shape.kind],
                 shape.range, shape.middle ? ", with the cell itself" : "");
    else
        log_note(job->log, "rule      %s, neighbours %s", rule.text,
                 neighbourhood_spelling(&universe->neighbours).text);
    const Chance *chance = &universe->chance;
    if (chance_matters(chance))
        log_note(job->log, "chance    update probability %g, noise %g, seed %" PRIu64,
                 chance_update_probability(chance), chance->noise, chance->seed);
    for (int which = 0; which < CASES; which++)
        if (chance_draws_case(chance, which))
            log_note(job->log, "          %s = %g", case_name(which).text, chance->of_case[which]);
}

static void report_start(const Origin *origin)
{
    const Job *job = origin->job;
    const StartSettings *start = &job->settings->start;
    if (origin->has_state)
        log_note(job->log, "start     generation %" PRId64 ", from %s", origin->header.generation,
                 origin->path.text);
    else
        log_note(job->log, "start     %s%s%sdensity %g, seed %" PRIu64, start->pattern ? "pattern " : "",
                 start->pattern ? pattern_label(start->pattern).text : "", start->pattern ? ", " : "soup of ",
                 start->density, start->seed);
    if (job->settings->run.generations == FOREVER)
        log_note(job->log, "run       until it %s", job->plan->max_period ? "settles" : "is stopped");
    else
        log_note(job->log, "run       to generation %" PRId64, job->settings->run.generations);
}

static void report_devices(const Job *job)
{
    const char *own = backend_device(job->plan->backend);
    log_note(job->log, "device    %s for rank 0; a GPU for %" PRId64 " of %" PRId64 " ranks",
             own ? own : "the CPU", job->plan->devices, job->team->size);
}

static bool would_gain_from_deeper_halos(const Job *job)
{
    return job->settings->run.halo_depth == 1 && plan_automatic_depth(job->plan) >= 4;
}

/* Whether a halo of depth 1 makes memory bandwidth the limit. That is not so on a CPU for a rule with two
 * states, where the rim lets a block take several generations in each trip to memory. */
static bool is_bound_by_memory(const Job *job)
{
    const Plan *plan = job->plan;
    Extent block = decomposition_largest(&plan->cut);
    return block.rows * block.columns > CACHED_BLOCK_CELLS && !plan->starts_mostly_empty &&
           !plan->is_sparse &&
           (plan->devices || (plan->stencil.bitplanes > 1 && decomposition_blocks(&plan->cut) > 1));
}

bool report_opening(const Origin *origin, const Options *options, const char *binding, Error *error)
{
    const Job *job = origin->job;
    const char *directory = job->settings->output.directory;
    const Plan *plan = job->plan;
    const Universe *universe = &job->settings->universe;
    Extent block = decomposition_largest(&plan->cut);
    log_note(job->log, "life-mpi  %s", SOFTWARE_VERSION);
    log_note(job->log, "universe  %" PRId64 " x %" PRId64 ", %s", universe->rows, universe->columns,
             universe->boundary == BOUNDARY_TORUS ? "torus"
             : plan->is_plane                     ? "a box on the unbounded plane"
                                                  : "dead edges");
    report_rule(job);
    report_start(origin);
    log_note(job->log, "grid      %" PRId64 "x%" PRId64 " on %" PRId64 " rank%s%s%s", plan->cut.grid.rows,
             plan->cut.grid.columns, plan->ranks, plural(plan->ranks),
             plan->is_plane ? "" : ", blocks of up to ",
             plan->is_plane ? "" : short_text("%" PRId64 " x %" PRId64, block.rows, block.columns).text);
    /* With --check for another number of ranks, this job's binding says nothing about that job's. */
    if (!options->check_ranks)
        log_note(job->log, "binding   %s", binding);
    if (plan->leaps)
        log_note(job->log, "kernel    hashlife, leaping over the generations that nothing records");
    else
        log_note(job->log, "kernel    %s, halo depth %" PRId64 ", %s", backend_name(plan->backend),
                 plan->depth, plan->skips ? "skipping settled regions" : "stepping every cell");
    if (!options->check_ranks && !plan->lacks_device && starts_with(job->settings->run.kernel, "cuda"))
        report_devices(job);
    if (plan->leaps)
        log_note(job->log, "memory    up to %s, within which garbage is collected",
                 bytes_text(plan->most_bytes).text);
    else if (plan->is_sparse && backend_can_skip(plan->backend))
        log_note(job->log,
                 "memory    about %s per rank at the start; it grows with the cells, which may take %s",
                 bytes_text(plan_bytes_per_rank(plan)).text,
                 bytes_text((int64_t)(FULL_SHARE * (double)plan->most_bytes)).text);
    else
        log_note(job->log, "memory    up to %s per rank", bytes_text(plan_bytes_per_rank(plan)).text);
    log_note(job->log, "output    %s", *directory ? directory : "none");
    if (options->check && !*directory)
        log_note(job->log, "disk      nothing is written");
    TRY(!*directory || space_check(origin, options->check, error));
    if (would_gain_from_deeper_halos(job) && is_bound_by_memory(job))
        log_note(
            job->log,
            "Note: blocks this large run much faster with run.halo_depth=auto, and give the same result.");
    advice_give(origin);
    if (!options->check || options->quiet)
        return true;
    log_note(job->log, "The settings are valid. Nothing was written.");
    return print_whole(error, "\n%s", job->provenance.config);
}

static Spread report_time(const Job *job, const char *name, double seconds)
{
    Spread spread = team_spread(job->team, seconds, job->simulation->own.block != NULL);
    log_note(job->log, "%-12s %10.3f %10.3f %10.3f", name, spread.least, spread.mean, spread.most);
    return spread;
}

/* Notes in the log if the ranks lost at least a tenth of the time in waiting for the busiest rank, and
 * returns whether they did. */
static bool report_imbalance(const Job *job)
{
    static const double LEAST_LOST_SECONDS = 0.01;
    const Outcome *outcome = &job->outcome;
    double lost = outcome->computing.most - outcome->computing.mean;
    if (lost < LEAST_LOST_SECONDS || lost < 0.1 * outcome->seconds.evolve)
        return false;
    log_note(job->log,
             "Note: %.0f%% of the time went to imbalance: the busiest rank computed %.2f times as long as "
             "the mean. %s",
             100 * lost / outcome->seconds.evolve, outcome_imbalance(outcome),
             job->settings->run.balance ? "life-analysis timeline shows where."
                                        : "run.balance=yes moves the cuts, and gives the same result.");
    return true;
}

void report_closing(Job *job)
{
    timings_sum_up(job);
    const Outcome *outcome = &job->outcome;
    if (outcome->settled.period)
        log_note(job->log, "%s %s generation %" PRId64 ", with period %" PRId64 ".",
                 outcome->settled.is_population_only ? "The population became steady" : "Settled",
                 outcome->settled.is_upper_bound ? "by" : "at", outcome->settled.generation,
                 outcome->settled.period);
    if (outcome->settled.growth_period)
        log_note(job->log, "The population keeps growing, with period %" PRId64 ". The growth's code is %s.",
                 outcome->settled.growth_period, growth_text(outcome->settled.growth).text);
    else if (outcome->settled.is_growing)
        log_note(job->log,
                 "The population keeps growing, with no period, as an explosion or a replicator does.");
    ShortText checksum =
        short_text("%s%s", *outcome->checksum.text ? ", checksum " : "", outcome->checksum.text);
    if (stop_is_complete(outcome->stop))
        log_note(job->log, "Finished at generation %" PRId64 ": population %" PRId64 "%s.",
                 outcome->generation, outcome->population, checksum.text);
    else
        log_note(job->log, "Stopped by %s at generation %" PRId64 ": population %" PRId64 "%s.%s",
                 stop_text(outcome->stop).text, outcome->generation, outcome->population, checksum.text,
                 *job->settings->output.directory && settings_write_checkpoints(job->settings)
                     ? " Continue with --restart."
                     : "");
    log_note(job->log, "%.3g cell updates per second, over %" PRId64 " generations in %.3f s.",
             outcome_rate(outcome, job->plan), outcome->generation - outcome->first_generation,
             outcome->seconds.evolve);
    log_note(job->log, "%-12s %10s %10s %10s", "seconds", "min", "mean", "max");
    Seconds times = outcome->seconds;
    report_time(job, "setup", times.setup);
    Spread compute = report_time(job, "compute", times.compute);
    if (job->plan->max_period)
        report_time(job, "search", times.finder);
    Spread halo = report_time(job, "halo", times.halo);
    report_time(job, "statistics", times.statistics);
    report_time(job, "checkpoint", times.checkpoint);
    if (outcome->rebalances)
        report_time(job, "balance", times.balance);
    report_time(job, "other", times.other + (outcome->rebalances ? 0 : times.balance));
    report_time(job, "total", times.total);
    if (!report_imbalance(job) && would_gain_from_deeper_halos(job) && !is_bound_by_memory(job) &&
        halo.least > 1 && halo.least > compute.most)
        log_note(job->log,
                 "Note: most of the time went to messages. run.halo_depth=auto sends far fewer, and gives "
                 "the same result.");
}
