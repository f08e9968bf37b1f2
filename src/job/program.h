/* The start and the end that the MPI programs share, and what a program gives its job: the ranks, the log,
 * and the signals that have come. */
#pragma once

#include "comm/launch.h"
#include "config/request.h"
#include "job.h"
#include "view/printer.h"

typedef struct {
    double start_time; /* of the process */
    Printer printer;
    Launch launch;
    Options options;
    const atomic_int *stop_signal; /* the first signal to stop that this process got, or 0 */
} Program;

/* Starts MPI, and silences the log on all ranks but rank 0. It fails if the program was started by the
 * launcher of another MPI. The Program must not be moved afterwards. */
bool program_start(Program *program, const char *name, int *argc, char ***argv, Error *error);

/* Collective. Rank 0 reads the arguments and the config file, and gets a request, which it passes to
 * request_free. The other ranks get NULL. All ranks get program->options. */
bool program_read_request(Program *program, int argc, char **argv, Request **request, Error *error);

/* A job on all ranks, without observers. */
Job program_job(Program *program, const Settings *settings, const Plan *plan, StartPattern *pattern);

/* Collective. Rank 0 prints the error, if there is one, and all exit with its status. */
_Noreturn void program_exit(Program *program, const Error *error);
