/* Besides starting and ending MPI, this file sets environment variables that avoid known faults of MPI and
 * HDF5. */
#include "launch.h"

#include "base/arithmetic.h"
#include "base/log.h"
#include "mpi_team.h"
#include "watchdog.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef OMPI_MAJOR_VERSION
enum { OPEN_MPI_VERSION = 10000 * OMPI_MAJOR_VERSION + 100 * OMPI_MINOR_VERSION + OMPI_RELEASE_VERSION };
#else
enum { OPEN_MPI_VERSION = 0 };
#endif

/* Sets an environment variable unless the user has set it. A failure is ignored, because most jobs work
 * without the variable. */
static void suggest(const char *name, const char *value)
{
    (void)setenv(name, value, 0);
}

/* Some of these are needed because the store opens each file by the name /proc/self/fd/N. */
static void suggest_for_files(void)
{
    /* Shared file pointers are never used here, but Open MPI insists on a component for them. Its usual
     * component has a semaphore that all jobs on a node share, and that a kill can leave locked. The
     * component `lockedfile` does nothing for names in /proc. */
    suggest("OMPI_MCA_sharedfp", "lockedfile");

    /* Before 4.1.7 and 5.0.2, Open MPI's Lustre component cannot open a link (open-mpi/ompi issue 12141). */
    if (OPEN_MPI_VERSION < 40107 || (OPEN_MPI_VERSION >= 50000 && OPEN_MPI_VERSION < 50002))
        suggest("OMPI_MCA_fs", "^lustre");

    /* On NFS, HDF5 1.14 with MPICH would refuse independent transfers, because other ranks may not see writes
     * at once. That cannot matter here, since MPI-IO is used only to read finished files. */
    suggest("HDF5_DO_MPI_FILE_SYNC", "0");
}

/* Whether mpirun, srun or the like has started this process. */
static bool has_launcher(void)
{
    static const char *const signs[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD",
                                        "SLURM_STEP_ID"};
    for (int i = 0; i < COUNT_OF(signs); i++)
        if (getenv(signs[i]))
            return true;
    return false;
}

static void suggest_environment(void)
{
    suggest_for_files();
    /* Hwloc's GL component would connect to X displays, and exit if one closed just then. */
    suggest("HWLOC_COMPONENTS", "-gl");
    if (has_launcher())
        return;
    /* A lone rank needs no ssh, no daemon and no network. */
    suggest("OMPI_MCA_ess_singleton_isolated", "1");
    /* Lone ranks on a node would share one session directory, and race to make it. */
    suggest("OMPI_MCA_orte_create_session_dirs", "0");
    suggest("OMPI_MCA_pml", "ob1");
    suggest("OMPI_MCA_btl", "self");
}

static void exit_as_failed(int signal_number)
{
    (void)signal_number;
    _exit(STATUS_FAILED);
}

/* Prints the error that ends the process, and sets an alarm that ends it after ten seconds in any case.
 * Printing may block on a dead file system, and MPI_Abort may block on a cut link. */
static void print_last_error(const Launch *launch, const Error *error)
{
    enum { MOST_SECONDS = 10 };
    sigset_t alarms;
    (void)sigemptyset(&alarms);
    (void)sigaddset(&alarms, SIGALRM);
    (void)pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    (void)signal(SIGALRM, exit_as_failed);
    (void)alarm(MOST_SECONDS);
    launch->print(launch->context, error);
}

static _Noreturn void abort_job(void *launch, const Error *error)
{
    print_last_error(launch, error);
    (void)MPI_Abort(MPI_COMM_WORLD, (int)error->status);
    _exit((int)error->status);
}

/* Ends this process from the watchdog's thread, which may not call MPI_Abort. The launcher then ends the
 * other ranks, or else their own watchdogs do. */
static _Noreturn void end_process(void *launch, const Error *error)
{
    print_last_error(launch, error);
    _exit((int)error->status);
}

/* MPICH's ch3 device takes SIGUSR1 for itself while it starts, and aborts the job when one comes. So the
 * signal is held back meanwhile, and the program's own handler is put back. */
static bool start_mpi(int *argc, char ***argv, Error *error)
{
    sigset_t held, before;
    struct sigaction action;
    if (sigemptyset(&held) != 0 || sigaddset(&held, SIGUSR1) != 0 || sigaction(SIGUSR1, NULL, &action) != 0 ||
        sigprocmask(SIG_BLOCK, &held, &before) != 0)
        return fail_errno(error, "cannot hold back SIGUSR1");
    /* There are other threads, but none of them calls MPI. If a program asks for more than
     * MPI_THREAD_FUNNELED, some installations do not use InfiniBand. */
    int provided;
    TRY(MPI_TRY(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided), error));
    if (sigaction(SIGUSR1, &action, NULL) != 0 || pthread_sigmask(SIG_SETMASK, &before, NULL) != 0)
        return fail_errno(error, "cannot handle SIGUSR1");
    return true;
}

static bool start_team_and_watchdog(Launch *launch, Error *error)
{
    TRY(MPI_TRY(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), error));
    TRY(launch->team = mpi_team_create(MPI_COMM_WORLD, (TeamHooks){abort_job, launch}, error));
    launch->watchdog = watchdog_start(launch->team, end_process, launch, error);
    return launch->watchdog != NULL;
}

void launch_start(Launch *launch, int *argc, char ***argv, ErrorPrinter print, void *context)
{
    *launch = (Launch){.print = print, .context = context};
    suggest_environment();
    Error error;
    if (!start_mpi(argc, argv, &error) || !start_team_and_watchdog(launch, &error))
        abort_job(launch, &error);
}

/* The variables are tried from the innermost launcher outwards, because `mpirun -n 1` may run inside a Slurm
 * step of many tasks. */
bool launch_check(const Launch *launch, const Log *log, Error *error)
{
    static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    int found = 0;
    while (found < COUNT_OF(counts) && !getenv(counts[found]))
        found++;
    const char *count = found < COUNT_OF(counts) ? getenv(counts[found]) : NULL;
    long processes = count ? strtol(count, NULL, 10) : 0;
    if (launch->team->size > 1 || processes <= 1)
        return true;
    error_set(
        error, STATUS_BAD_INPUT,
        "the launcher started %ld processes (%s), but each one is alone in MPI, so it is not the launcher "
        "of the MPI that this program was built with, %s. Use that MPI's mpirun, or the right --mpi for srun",
        processes, counts[found], launch_library().text);
    /* Tasks that srun starts without any MPI support may be meant as separate runs. */
    bool may_be_meant = found == COUNT_OF(counts) - 1 && !getenv("PMIX_RANK");
    if (may_be_meant)
        log_warning(log, "%s", error->message);
    return may_be_meant;
}

void launch_limit_stalls(Launch *launch, double seconds)
{
    Error error;
    if (!watchdog_set_limit(launch->watchdog, seconds, &error))
        abort_job(launch, &error);
}

void launch_exit(Launch *launch, int status, bool may_hang)
{
    /* mpirun kills the other ranks once one exits with a failure. So no rank exits until all have printed
     * their messages. */
    Error error = {0};
    if (!team_agree(launch->team, !may_hang, &error))
        _exit(status);
    watchdog_stop(launch->watchdog);
    team_free(launch->team);
    if (!MPI_TRY(MPI_Finalize(), &error)) {
        launch->print(launch->context, &error);
        _exit(STATUS_FAILED);
    }
    exit(status);
}

Excerpt launch_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    if (MPI_Get_library_version(version, &length) != MPI_SUCCESS)
        return excerpt("an unknown MPI");
    version[strcspn(version, ",\n")] = '\0';
    return excerpt(version);
}
