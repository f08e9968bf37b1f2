/* What a program gives its job: the ranks, the log, and the signals that have come. */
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

/* Starts MPI, and leaves the printing to rank 0. The program must stay where it is. It refuses the launcher
 * of another MPI. */
bool program_start(Program *program, const char *name, int *argc, char ***argv, Error *error);

/* Collective. Rank 0 reads the arguments and the config file, and gets a request for request_free. All
 * ranks get the options. */
bool program_read_request(Program *program, int argc, char **argv, Request **request, Error *error);

/* A job on all ranks, without observers. */
Job program_job(Program *program, const Settings *settings, const Plan *plan, StartPattern *pattern);

/* Collective. Rank 0 prints the error, if there is one, and all exit with its status. */
_Noreturn void program_exit(Program *program, const Error *error);
