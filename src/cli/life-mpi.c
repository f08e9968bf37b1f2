/* life-mpi: installs the signal handlers, reads the request, and hands it to a lone run, a study or the
 * benchmark. */
#include "base/arithmetic.h"
#include "base/version.h"
#include "benchmark/benchmark.h"
#include "run/command.h"
#include "study/study.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* These are atomic because a signal may be handled on one of MPI's threads. */
static atomic_int first_signal, interrupts;

/* Notes the first signal, which stops the job at its next poll. A second Ctrl-C ends the process at once. */
static void on_signal(int number)
{
    if (number == SIGINT && atomic_fetch_add(&interrupts, 1) > 0)
        _exit(128 + SIGINT);
    int none = 0;
    atomic_compare_exchange_strong(&first_signal, &none, number);
}

static bool handle_signals(Error *error)
{
    /* SIGPIPE and SIGXFSZ are ignored, so that a closed log or a limit on file sizes gives a failed write and
     * does not end the process. */
    static const struct {
        int number;
        void (*handler)(int);
    } actions[] = {{SIGUSR1, on_signal},
                   {SIGTERM, on_signal},
                   {SIGINT, on_signal},
                   {SIGPIPE, SIG_IGN},
                   {SIGXFSZ, SIG_IGN}};
    for (int i = 0; i < COUNT_OF(actions); i++) {
        struct sigaction action = {.sa_handler = actions[i].handler, .sa_flags = SA_RESTART};
        if (sigemptyset(&action.sa_mask) != 0 || sigaction(actions[i].number, &action, NULL) != 0)
            return fail_errno(error, "cannot handle signal %d", actions[i].number);
    }
    return true;
}

static bool print_help_or_version(const Options *options, Error *error)
{
    if (!options->help)
        return print_whole(error,
                           "life-mpi %s\nMPI:     %s\nHDF5:    %s, parallel\nCUDA:    %s\nkernels: %s\n",
                           SOFTWARE_VERSION, launch_library().text, store_library(),
                           backend_has_gpu_code() ? "built in; not yet run on a real GPU" : "not built in",
                           backend_names().text);
    char *help = request_help(error);
    bool ok = help && print_whole(error, "%s", help);
    free(help);
    return ok;
}

static bool run_request(Program *program, Request *request, Error *error)
{
    const Options *options = &program->options;
    if (options->help || options->version)
        return team_root_does(program->launch.team, print_help_or_version(options, error), error);
    if (options->benchmark)
        return benchmark_run(program, request, error);
    bool is_study;
    TRY(study_is_asked_for(program, request, &is_study, error));
    return is_study ? study_run(program, request, error) : run_command(program, request, error);
}

int main(int argc, char **argv)
{
    /* A signal to stop may come at any time, so its handler is there before MPI starts. */
    Error error = {0};
    bool handles_signals = handle_signals(&error);
    Program program;
    bool ok = program_start(&program, "life-mpi", &argc, &argv, &error);
    program.stop_signal = &first_signal;
    Request *request = NULL;
    ok = team_agree(program.launch.team, ok && handles_signals, &error) &&
         program_read_request(&program, argc, argv, &request, &error) &&
         run_request(&program, request, &error);
    request_free(request);
    program_exit(&program, ok ? NULL : &error);
}
