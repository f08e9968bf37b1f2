/* Each case is an ordinary job, with statistics and a last checkpoint in a temporary directory, so what is
 * timed is what users run. It is then computed again by other means, and all cells must come out the same. */
#include "benchmark.h"

#include "base/write.h"
#include "config/study_request.h"
#include "engine/start.h"
#include "report.h"
#include "store/files.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The strong case. Changing it would make new results incomparable with old ones. */
static const char *const WORK[] = {"universe.rows=16384", "universe.columns=16384", "run.generations=2048",
                                   "run.halo_depth=auto", "run.skip_settled=no",    "output.directory=."};

/* For the second computation: plain C, and passes that end in other generations than the first one's. */
static const char CHECKING_KERNEL[] = "portable";
enum { CHECKING_DEPTH = 29 };

bool benchmark_is_asked_for(const Program *program, int argc, char **argv)
{
    bool asked = false;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        asked |= same_word(argv[i], "--benchmark");
    team_broadcast(program->launch.team, &asked, sizeof asked);
    return asked;
}

static bool read_work(const Program *program, int argc, char **argv, Settings *work, Options *options,
                      Error *error)
{
    Request *request = request_read(argc, argv, &program->printer.log, error);
    bool ok = request != NULL;
    if (ok)
        *options = *request_options(request);
    for (int i = 0; ok && i < COUNT_OF(WORK); i++)
        ok = request_set_default(request, WORK[i], error);
    ok = ok && (!request_is_study(request) || refuse(error, "--benchmark runs one universe, and no study")) &&
         request_resolve(request, NULL, work, error);
    request_free(request);
    if (!ok || options->help || options->version)
        return ok;
    if (options->check || options->overwrite || work->run.restart != RESTART_NO ||
        work->run.stop_when_settled || work->run.generations == FOREVER || work->run.generations == 0 ||
        strcmp(work->display.mode, "none") != 0)
        return refuse(error,
                      "--benchmark computes a fixed number of generations, above 0, from the start. It does "
                      "not go with --check, --overwrite, --restart, run.stop_when_settled or a display");
    return true;
}

static bool run_arguments(Program *program, int argc, char **argv, JobResult *result, Error *error)
{
    Request *request;
    bool ok = program_read_request(program, argc, argv, &request, error) &&
              job_run(program, request, result, error);
    request_free(request);
    return ok;
}

/* The settings reach the job as any config file does. Only rank 0 reads it. */
static bool run_job(Program *program, const Settings *settings, JobResult *result, Error *error)
{
    Team *team = program->launch.team;
    int file = -1;
    bool ok = true;
    if (team_is_root(team)) {
        char *text = settings_text(settings, error);
        ok =
            text &&
            (((file = memfd_create("settings", MFD_CLOEXEC)) >= 0 && write_whole(file, text, strlen(text))) ||
             fail_errno(error, "cannot hold the benchmark's settings"));
        free(text);
    }
    ShortText path = short_text("/dev/fd/%d", file);
    ok = team_agree(team, ok, error) &&
         run_arguments(program, 3, (char *[]){"life-mpi", path.text, "--quiet", NULL}, result, error);
    if (file >= 0)
        (void)close(file);
    return ok && (stop_is_complete(result->outcome.stop) ||
                  fail(error, "the benchmark was stopped by %s", stop_name(result->outcome.stop)));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool make_temporary_directory(char directory[PATH_MAX], Error *error)
{
    Path inside = path_join(directory, "life-benchmark-XXXXXX");
    if (!directory_make(directory, error))
        return false;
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
    if (!team_agree(team, !has_directory || make_temporary_directory(directory, error), error))
        return false;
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
    if (!run_timed(program, work->settings, &work->result, error) ||
        !run_job(program, &again, &checked, error))
        return false;
    const Outcome *timed = &work->result.outcome;
    work->is_verified = strcmp(timed->checksum.text, checked.outcome.checksum.text) == 0 &&
                        work->result.counted_population == checked.outcome.population;
    return true;
}

/* Each rank has a block of half the strong universe's sides, on the squarest grid unless one is given. */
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

static bool run_cases(Program *program, BenchmarkCase cases[BENCHMARK_CASES], Error *error)
{
    if (!run_case(program, &cases[0], error))
        return false;
    cases[1].settings = weak_work(&cases[0]);
    return run_case(program, &cases[1], error) && benchmark_report(program, cases, error) &&
           ((cases[0].is_verified && cases[1].is_verified) ||
            fail(error, "the benchmark is not verified: computing it again gave other cells"));
}

bool benchmark_run(Program *program, int argc, char **argv, Error *error)
{
    Team *team = program->launch.team;
    BenchmarkCase cases[BENCHMARK_CASES] = {{.name = "strong"}, {.name = "weak"}};
    Settings *work = &cases[0].settings;
    Options options = {0};
    /* Standard output is for the JSON alone. */
    if (team_is_root(team))
        program->printer.verbosity = PRINT_WARNINGS;
    bool ok =
        team_agree(team, !team_is_root(team) || read_work(program, argc, argv, work, &options, error), error);
    team_broadcast(team, &options, sizeof options);
    start_share_settings(team, work);
    if (ok)
        ok = options.help || options.version ? run_arguments(program, argc, argv, NULL, error)
                                             : run_cases(program, cases, error);
    settings_free(work);
    return ok;
}
