/* Starts and ends MPI for a program. A failed MPI call, or a rank that makes no progress, ends the whole job.
 */
#pragma once

#include "base/words.h"
#include "engine/team.h"

/* Prints an error. It may be called on any rank and on any thread. */
typedef void (*ErrorPrinter)(void *context, const Error *error);

typedef struct {
    Team *team; /* all ranks of the job */
    struct Watchdog *watchdog;
    ErrorPrinter print;
    void *context;
} Launch;

/* Starts MPI and the watchdog. If that fails, it prints the error and ends the job. The Launch must not be
 * moved afterwards. */
void launch_start(Launch *launch, int *argc, char ***argv, ErrorPrinter print, void *context);

/* Fails if the launcher started several processes and MPI sees only this one, as happens with another MPI's
 * launcher. It only warns if the user may have meant them as separate runs. */
bool launch_check(const Launch *launch, const LifeLog *log, Error *error);

/* Collective. Sets run.stall_limit, in seconds; 0 is no limit. */
void launch_limit_stalls(Launch *launch, double seconds);

/* Collective. Ends MPI, and exits with `status`. If `may_hang` is true on any rank, all ranks exit without
 * MPI_Finalize. */
_Noreturn void launch_exit(Launch *launch, int status, bool may_hang);

/* The MPI library's name and version. */
Excerpt launch_library(void);
