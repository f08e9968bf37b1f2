/* Rank 0 reads and decides, and tells the other ranks. Nothing is changed until all input has been read and
 * checked.
 *
 * A state's cells are read only once, straight into the blocks, and the blocks need the plan. So a corrupt
 * checkpoint may show itself only in the last step. The settings and the plan are then made again from the
 * checkpoint before it. */
#include "command.h"

#include "advice.h"
#include "edge.h"
#include "job/binding.h"
#include "report.h"
#include "run.h"
#include "watch.h"

typedef struct {
    Program *program;
    const Request *request; /* on rank 0 */
    Options options;
    Settings settings;
    Settings stored; /* on rank 0: the settings that the checkpoint records */
    StartPattern pattern;
    Plan plan;
    Job job;
    Run *run;
    Watch watch;
    EdgeWatch edge;
    Advice advice;
} Command;

/* On rank 0: the pattern to open, or NULL. A continued run does not need its pattern file. If the file is
 * still there, it is opened, so that a changed pattern can be refused. */
static bool choose_pattern(const Command *command, const char **pattern, Error *error)
{
    *pattern = request_preview(command->request)->start.pattern;
    if (!*pattern || !command->run->origin.has_state || pattern_is_inline(*pattern))
        return true;
    FileStatus status;
    TRY(file_status(*pattern, &status, error));
    if (!status.exists)
        *pattern = NULL;
    return true;
}

static bool resolve_continued(Command *command, Error *error)
{
    const Origin *origin = &command->run->origin;
    const Provenance *stored = &origin->header.provenance;
    TRY(settings_from_text(&command->stored, stored->config, origin->path.text, error));
    TRY(!origin->passed_over || origin_take_last_goal(origin, &command->stored, error));
    TRY(request_resolve(command->request, &(Inheritance){.checkpoint = &command->stored}, &command->settings,
                        error));
    if (command->pattern.kind == PATTERN_ABSENT)
        command->pattern.digest = stored->pattern_digest;
    return start_pattern_adopt_digest(&command->pattern, stored->pattern_digest) ||
           refuse(
               error,
               "start.pattern %s has other cells than the pattern that %s started from. Leave start.pattern "
               "out to continue that run, or start a new one",
               pattern_label(request_preview(command->request)->start.pattern).text, origin->path.text);
}

/* On rank 0: makes the settings of a new run. It refuses a start.pattern that is a state which this run would
 * replace. */
static bool resolve_new(Command *command, Error *error)
{
    const Settings *settings = &command->settings;
    const char *directory = settings->output.directory;
    TRY(start_resolve(&command->pattern, command->request, &command->settings, error));
    if (!*directory || command->pattern.kind != PATTERN_STATE)
        return true;
    bool is_replaced =
        command->run->directory.holds_study && directory_owns_state(directory, settings->start.pattern);
    for (NameKind kind = NAME_CHECKPOINT; !is_replaced && kind <= NAME_SNAPSHOT; kind++)
        TRY(files_compare(settings->start.pattern,
                          state_path(directory, kind, command->pattern.state.generation).text, &is_replaced,
                          error));
    return !is_replaced ||
           refuse(error,
                  "start.pattern %s is part of the run that would be replaced. Choose another "
                  "output.directory, or copy the file elsewhere first",
                  settings->start.pattern);
}

static bool make_plan(Command *command, Error *error)
{
    const Origin *origin = &command->run->origin;
    const Settings *settings = &command->settings;
    Team *team = command->job.team;
    double cells = (double)settings->universe.rows * (double)settings->universe.columns;
    double density = origin->has_state ? (double)origin->header.population / cells
                                       : start_density(&command->pattern, settings);
    int64_t ranks = command->options.check_ranks ? command->options.check_ranks : team->size;
    if (command->options.check)
        TRY(plan_check(&command->plan, team, settings, ranks, density, command->job.log, error));
    else
        TRY(plan_make(&command->plan, team, settings, ranks, density, command->job.log, error));
    return team_root_does(team, viewer_check(&settings->display, error), error);
}

/* Resets the settings to the request's [run] and [output]. Those are enough to find the checkpoint, which
 * supplies the other settings. */
static void take_preview(Command *command)
{
    settings_free(&command->settings);
    settings_free(&command->stored);
    provenance_free(&command->job.provenance);
    if (command->request) {
        const Settings *preview = request_preview(command->request);
        command->settings = (Settings){.run = preview->run, .output = preview->output};
    }
    start_share_settings(command->job.team, &command->settings);
}

/* Makes the settings and the plan for the newest state that has not been passed over, and loads that state. A
 * job that will compute nothing only verifies the state. */
static bool try_newest_state(Command *command, Error *error)
{
    Origin *origin = &command->run->origin;
    Job *job = &command->job;
    Team *team = job->team;
    const char *pattern = NULL;
    TRY(origin_find(origin, error));
    TRY(team_root_does(team, choose_pattern(command, &pattern, error), error));
    if (command->pattern.kind == PATTERN_ABSENT)
        TRY(job_open_pattern(job, pattern, error));
    TRY(team_root_does(
        team, origin->has_state ? resolve_continued(command, error) : resolve_new(command, error), error));
    start_share_settings(team, &command->settings);
    TRY(origin_decide(origin, error));
    bool is_check = command->options.check, is_finished = origin->decided.is_finished;
    TRY((is_finished && !is_check) || make_plan(command, error));
    if (!origin->has_state)
        return true;
    return is_check || is_finished ? state_verify(team, origin->path.text, &origin->header, NULL, error)
                                   : job_resume(job, origin->path.text, &origin->header, error);
}

static bool prepare(Command *command, Error *error)
{
    Team *team = command->job.team;
    TRY(command->run = run_observe(&command->job, command->options.overwrite, error));
    Origin *origin = &command->run->origin;
    take_preview(command);
    launch_limit_stalls(&command->program->launch, command->settings.run.stall_limit);
    TRY(team_root_does(
        team, origin_open_directory(origin, &command->settings, !command->options.check, error), error));
    while (!try_newest_state(command, error)) {
        TRY(origin_pass_over(origin, error));
        take_preview(command);
    }
    if (team_is_root(team))
        origin_explain(origin);
    return true;
}

static bool carry_out(Command *command, Error *error)
{
    Job *job = &command->job;
    TRY(prepare(command, error));
    Run *run = command->run;
    if (run->origin.decided.is_finished && !command->options.check)
        return true;
    Excerpt binding = binding_describe(job->team);
    TRY(team_root_does(job->team, report_opening(&run->origin, &command->options, binding.text, error),
                       error));
    if (command->options.check)
        return true;
    TRY(watch_open(&command->watch, job, &command->program->printer, command->options.quiet, error));
    if (!run_begin(run, error)) {
        TRY(error->status == LIFE_INTERRUPTED);
        log_note(job->log, "Stopped by %s during the set-up, before generation 0 was made.",
                 stop_text(job->outcome.stop).text);
        return true;
    }
    start_pattern_close(&command->pattern);
    edge_observe(&command->edge, job);
    advice_observe(&command->advice, &run->origin);
    watch_observe(&command->watch, job, run->states);
    TRY(job_evolve(job, error));
    TRY(job_finish(job, error));
    report_closing(job);
    if (command->watch.viewer_has_quit)
        log_note(job->log, "Thanks for watching!");
    return true;
}

bool run_command(Program *program, const Request *request, Error *error)
{
    Command command = {.program = program, .request = request, .options = program->options};
    command.job = program_job(program, &command.settings, &command.plan, &command.pattern);
    bool ok = carry_out(&command, error);
    watch_close(&command.watch);
    job_close(&command.job);
    start_pattern_close(&command.pattern);
    settings_free(&command.settings);
    settings_free(&command.stored);
    return ok;
}
