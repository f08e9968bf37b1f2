/* Starts a program, reads its request, and ends it. */
#include "program.h"

#include "base/clock.h"
#include "store/hdf/provenance.h"

bool program_start(Program *program, const char *name, int *argc, char ***argv, Error *error)
{
    *program = (Program){.start_time = clock_seconds()};
    printer_start(&program->printer, name);
    launch_start(&program->launch, argc, argv, printer_error, &program->printer);
    if (!team_is_root(program->launch.team))
        program->printer.verbosity = PRINT_NOTHING;
    /* The default limit of 15 minutes holds until the job has read run.stall_limit. */
    launch_limit_stalls(&program->launch, 15 * 60);
    return launch_check(&program->launch, &program->printer.log, error);
}

bool program_read_request(Program *program, int argc, char **argv, Request **request, Error *error)
{
    Team *team = program->launch.team;
    *request = team_is_root(team) ? request_read(argc, argv, &program->printer.log, error) : NULL;
    TRY(team_root_does(team, *request, error));
    if (*request)
        program->options = *request_options(*request);
    team_broadcast(team, &program->options, sizeof program->options);
    program->printer.is_dated = !program->options.check;
    if (*request && program->options.quiet)
        program->printer.verbosity = PRINT_WARNINGS;
    return true;
}

Job program_job(Program *program, const Settings *settings, const Plan *plan, StartPattern *pattern)
{
    return (Job){.team = program->launch.team,
                 .log = &program->printer.log,
                 .start_time = program->start_time,
                 .stop_signal = program->stop_signal,
                 .settings = settings,
                 .plan = plan,
                 .pattern = pattern};
}

void program_exit(Program *program, const Error *error)
{
    if (error && team_is_root(program->launch.team))
        printer_error(&program->printer, error);
    store_silence_library();
    launch_exit(&program->launch, error ? (int)error->status : STATUS_OK, store_has_open_files());
}
