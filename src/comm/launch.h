/* Starts and ends MPI for a program. A failed MPI call, or a rank that makes no progress, ends the whole job.
 */
#pragma once

#include "base/words.h"
#include "engine/team.h"

/* Prints an error, on whichever rank and thread. */
typedef void (*ErrorPrinter)(void *context, const Error *error);

typedef struct {
    Team *team; /* all ranks of the job */
    struct Watchdog *watchdog;
    ErrorPrinter print;
    void *context;
} Launch;

/* It does not return if MPI cannot be started. The launch must stay where it is. */
void launch_start(Launch *launch, int *argc, char ***argv, ErrorPrinter print, void *context);

/* Fails if the launcher started several processes and MPI sees only this one. Where that may be on purpose,
 * it warns. */
bool launch_check(const Launch *launch, const LifeLog *log, Error *error);

/* Collective. Sets run.stall_limit, in seconds; 0 is no limit. */
void launch_limit_stalls(Launch *launch, double seconds);

/* Collective. If `may_hang` on any rank, MPI is not shut down in order. */
_Noreturn void launch_exit(Launch *launch, int status, bool may_hang);

/* The MPI library's name and version. */
Excerpt launch_library(void);
