/* The benchmark has two cases. The strong case has a fixed universe, and the weak case has a fixed block for
 * each rank.
 *
 * Each case is an ordinary job, with statistics and a last checkpoint in a temporary directory, so what is
 * timed is what users run. The case is then computed again by other means, and all cells must come out the
 * same. */
#include "benchmark.h"

#include "base/clock.h"
#include "base/version.h"
#include "config/study_request.h"
#include "job/binding.h"
#include "model/spelling.h"
#include "run/run.h"
#include "store/hdf/provenance.h"

#include <ftw.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

typedef struct {
    Outcome outcome;
    Plan plan;
    bool has_block;
    /* Counted by the kernels. The outcome's population is counted separately, together with the checksum. */
    int64_t counted_population;
} JobResult;

enum { BENCHMARK_CASES = 2 };

typedef struct {
    const char *name;
    Settings settings;
    JobResult result;
    bool is_verified;
} BenchmarkCase;

/* The strong case. Changing it would make new results incomparable with old ones. */
static const char *const WORK[] = {"universe.rows=16384", "universe.columns=16384", "run.generations=2048",
                                   "run.halo_depth=auto", "run.skip_settled=no",    "output.directory=."};

/* The second computation uses the kernel in plain C, and a halo depth whose passes end in other generations
 * than those of the first. */
static const char CHECKING_KERNEL[] = "portable";
enum { CHECKING_DEPTH = 29 };

static bool read_work(Request *request, Settings *work, Error *error)
{
    const Options *options = request_options(request);
    for (int i = 0; i < COUNT_OF(WORK); i++)
        TRY(request_set_default(request, WORK[i], error));
    if (request_is_study(request))
        return refuse(error, "--benchmark runs one universe, and no study");
    TRY(request_resolve(request, NULL, work, error));
    if (work->universe.boundary == BOUNDARY_OPEN)
        return refuse(error, "--benchmark counts updates of a fixed area, so it needs a torus or dead edges");
    if (options->check || options->overwrite || work->run.restart != RESTART_NO ||
        work->run.stop_when_settled || work->run.generations == FOREVER || work->run.generations == 0 ||
        strcmp(work->display.mode, "none") != 0)
        return refuse(error,
                      "--benchmark computes a fixed number of generations, above 0, from the start. It does "
                      "not go with --check, --overwrite, --restart, run.stop_when_settled or a display");
    return true;
}

static bool compute(Job *job, JobResult *result, Error *error)
{
    const Settings *settings = job->settings;
    Team *team = job->team;
    TRY(start_pattern_open(job->pattern, team, settings->start.pattern, &state_format, job->log, error));
    TRY(team_root_does(team, start_pattern_place(job->pattern, settings, error), error));
    TRY(plan_make(&result->plan, team, settings, team->size, settings->start.density, job->log, error));
    bool has_run = job_start_in_directory(job, error) && job_evolve(job, error) && job_finish(job, error);
    TRY(has_run || error->status == LIFE_INTERRUPTED);
    if (!stop_is_complete(job->outcome.stop))
        return fail(error, "the benchmark was stopped by %s", stop_name(job->outcome.stop));
    result->outcome = job->outcome;
    result->has_block = job->simulation->own.block != NULL;
    result->counted_population = life_population(job->simulation, error);
    return result->counted_population >= 0;
}

static bool run_job(Program *program, const Settings *settings, JobResult *result, Error *error)
{
    StartPattern pattern = {0};
    Job job = program_job(program, settings, &result->plan, &pattern);
    bool ok = compute(&job, result, error);
    job_close(&job);
    start_pattern_close(&pattern);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool make_temporary_directory(char directory[PATH_MAX], Error *error)
{
    Path inside = path_join(directory, "life-benchmark-XXXXXX");
    TRY(directory_make(directory, error));
    if (strlen(inside.text) >= PATH_MAX || !mkdtemp(inside.text))
        return fail_errno(error,
                          "cannot make a temporary directory in %s; give another output.directory, or none",
                          directory);
    memcpy(directory, inside.text, strlen(inside.text) + 1);
    return true;
}

static bool run_timed(Program *program, Settings settings, JobResult *result, Error *error)
{
    Team *team = program->launch.team;
    char *directory = settings.output.directory;
    bool has_directory = team_is_root(team) && *directory;
    TRY(team_agree(team, !has_directory || make_temporary_directory(directory, error), error));
    team_broadcast(team, directory, sizeof settings.output.directory);
    bool ok = run_job(program, &settings, result, error);
    if (has_directory && nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS) != 0)
        log_warning(&program->printer.log, "cannot remove %s", directory);
    return ok;
}

static bool run_case(Program *program, BenchmarkCase *work, Error *error)
{
    Settings again = work->settings;
    again.output.directory[0] = '\0';
    again.run.halo_depth = CHECKING_DEPTH;
    memcpy(again.run.kernel, CHECKING_KERNEL, sizeof CHECKING_KERNEL);
    JobResult checked;
    TRY(run_timed(program, work->settings, &work->result, error));
    TRY(run_job(program, &again, &checked, error));
    const Outcome *timed = &work->result.outcome;
    work->is_verified = strcmp(timed->checksum.text, checked.outcome.checksum.text) == 0 &&
                        work->result.counted_population == checked.outcome.population;
    return true;
}

/* The settings of the weak case. Each rank has a block of half the strong universe's sides. The grid is the
 * squarest one, unless run.grid gives another. */
static Settings weak_work(const BenchmarkCase *strong)
{
    Settings weak = strong->settings;
    Extent block = {divide_up(weak.universe.rows, 2), divide_up(weak.universe.columns, 2)};
    int64_t ranks = strong->result.plan.ranks;
    Extent grid = weak.run.grid_rows == AUTOMATIC ? best_grid(block, (Extent){ranks, ranks}, ranks)
                                                  : (Extent){weak.run.grid_rows, weak.run.grid_columns};
    weak.universe.rows = grid.rows * block.rows;
    weak.universe.columns = grid.columns * block.columns;
    weak.run.grid_rows = grid.rows;
    weak.run.grid_columns = grid.columns;
    return weak;
}

/* ---- The JSON that it prints ---- */

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

/* On Arm, Linux gives no model name, so the architecture's name is used. */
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

/* The next four functions are collective. They return NULL if memory runs out, and json_pack then fails
 * too. */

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

/* The rate as a share of the most that the CPUs' logic units could do. All ranks measure that peak at the
 * same time, because they also computed at the same time. */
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

/* Collective; rank 0 prints. The first case gives the headline figures. */
static bool print_report(const Program *program, const BenchmarkCase cases[BENCHMARK_CASES], Error *error)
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

static bool run_cases(Program *program, BenchmarkCase cases[BENCHMARK_CASES], Error *error)
{
    TRY(run_case(program, &cases[0], error));
    cases[1].settings = weak_work(&cases[0]);
    TRY(run_case(program, &cases[1], error));
    TRY(print_report(program, cases, error));
    return (cases[0].is_verified && cases[1].is_verified) ||
           fail(error, "the benchmark is not verified: computing it again gave other cells");
}

bool benchmark_run(Program *program, Request *request, Error *error)
{
    Team *team = program->launch.team;
    BenchmarkCase cases[BENCHMARK_CASES] = {{.name = "strong"}, {.name = "weak"}};
    Settings *work = &cases[0].settings;
    /* Standard output is for the JSON alone. */
    if (team_is_root(team))
        program->printer.verbosity = PRINT_WARNINGS;
    bool ok = team_root_does(team, read_work(request, work, error), error);
    if (ok) {
        start_share_settings(team, work);
        launch_limit_stalls(&program->launch, work->run.stall_limit);
        ok = run_cases(program, cases, error);
    }
    settings_free(work);
    return ok;
}
