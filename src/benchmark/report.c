#include "report.h"

#include "base/clock.h"
#include "base/version.h"
#include "job/binding.h"
#include "job/print.h"
#include "model/spelling.h"
#include "store/hdf/provenance.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

/* Arm's kernel gives no model name, and then the architecture has to do. */
static Excerpt processor_name(void)
{
    struct utsname system;
    Excerpt name = excerpt(uname(&system) == 0 ? system.machine : "unknown");
    FILE *file = fopen("/proc/cpuinfo", "re");
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (starts_with(line, "model name") && strchr(line, ':')) {
            name = excerpt(trim(strchr(line, ':') + 1));
            break;
        }
    if (file)
        (void)fclose(file);
    return name;
}

/* These are collective, and give NULL if memory runs out, which json_pack passes on. */

static json_t *machine_json(Team *team)
{
    Excerpt binding = binding_describe(team);
    json_int_t nodes = binding_count_nodes(team);
    return json_pack("{ss ss ss ss ss sI}", "cpu", processor_name().text, "compiler", COMPILER, "mpi",
                     launch_library().text, "hdf5", store_library(), "binding", binding.text, "nodes", nodes);
}

static json_t *seconds_json(Team *team, const JobResult *result)
{
    Seconds seconds = result->outcome.seconds;
    const double own[] = {seconds.compute, seconds.halo, seconds.statistics, seconds.checkpoint};
    json_t *spreads[COUNT_OF(own)];
    for (int i = 0; i < COUNT_OF(own); i++) {
        Spread spread = team_spread(team, own[i], result->has_block);
        spreads[i] = json_pack("{sf sf sf}", "least", spread.least, "mean", spread.mean, "most", spread.most);
    }
    return json_pack("{sf sf so so so so}", "evolve", seconds.evolve, "total", seconds.total, "compute",
                     spreads[0], "halo", spreads[1], "statistics", spreads[2], "io", spreads[3]);
}

/* All ranks measure their peak at once, as all were computing at once. */
static json_t *share_json(Team *team, const JobResult *result, double rate)
{
    const Plan *plan = &result->plan;
    Spread peak = team_spread(team, backend_logic_peak(plan->backend, &plan->stencil), result->has_block);
    return peak.least > 0 ? json_real(rate / (peak.mean * (double)decomposition_blocks(&plan->cut)))
                          : json_null();
}

static json_t *case_json(Team *team, const BenchmarkCase *work)
{
    const Universe *universe = &work->settings.universe;
    const JobResult *result = &work->result;
    const Plan *plan = &result->plan;
    double rate = outcome_rate(&result->outcome, plan);
    int64_t every = work->settings.output.statistics_every;
    json_t *share = share_json(team, result, rate), *seconds = seconds_json(team, result);
    return json_pack(
        "{ss sI sI sI ss ss ss s[II] sI so sb sb ss sf so so}", "name", work->name, "rows",
        (json_int_t)universe->rows, "columns", (json_int_t)universe->columns, "generations",
        (json_int_t)result->outcome.generation, "rule", rule_spelling(&universe->rule).text, "neighbours",
        neighbourhood_spelling(&universe->neighbours).text, "boundary", boundary_name(universe->boundary),
        "grid", (json_int_t)plan->cut.grid.rows, (json_int_t)plan->cut.grid.columns, "halo_depth",
        (json_int_t)plan->depth, "statistics_every",
        every > 0 ? json_integer(every) : json_sprintf("%d per decade", (int)-every), "skip_settled",
        plan->skips, "verified", work->is_verified, "checksum", result->outcome.checksum.text,
        "cell_updates_per_second", rate, "share_of_logic_peak", share, "seconds", seconds);
}

bool benchmark_report(const Program *program, const BenchmarkCase cases[BENCHMARK_CASES], Error *error)
{
    Team *team = program->launch.team;
    json_t *first = case_json(team, &cases[0]), *second = case_json(team, &cases[1]),
           *machine = machine_json(team);
    json_t *all = json_pack("{sb sI ss sO sO sO so ss ss s[oo]}", "verified",
                            cases[0].is_verified && cases[1].is_verified, "ranks", (json_int_t)team->size,
                            "kernel", backend_name(cases[0].result.plan.backend), "cell_updates_per_second",
                            json_object_get(first, "cell_updates_per_second"), "share_of_logic_peak",
                            json_object_get(first, "share_of_logic_peak"), "seconds",
                            json_object_get(first, "seconds"), "machine", machine, "software_version",
                            SOFTWARE_VERSION, "date", clock_date().text, "cases", first, second);
    char *text = json_dumps(all, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    bool ok = !team_is_root(team) || (text ? print_whole(error, "%s\n", text)
                                           : fail(error, "cannot put the benchmark's report together"));
    free(text);
    json_decref(all);
    return team_agree(team, ok, error);
}
