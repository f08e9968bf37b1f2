/* A team on an MPI communicator. */
#pragma once

#include "engine/team.h"

#include <mpi.h>

/* A program's team ends the job when an MPI call fails, and gives heartbeats while it waits. A library's team
 * has no hook, and does neither. Teams that are made from a team inherit its hook. */
typedef struct {
    void (*on_failure)(void *context, const Error *error);
    void *context;
} TeamHooks;

/* Refuses to go on unless MPI has been started, and not yet ended. */
bool mpi_check_running(Error *error);

/* Collective. The team has private communicators. NULL on failure. */
Team *mpi_team_create(MPI_Comm ranks, TeamHooks hooks, Error *error);

/* For code that calls MPI itself; MPI_COMM_SELF for a team that has no MPI. It has no topology, and must
 * never get one: given a Cartesian communicator, Open MPI 4.1's I/O writes wrong data and reports success. */
MPI_Comm mpi_team_communicator(const Team *team);

/* Fills in the error unless `result` is MPI_SUCCESS. */
bool mpi_succeeded(int result, const char *call, Error *error);
#define MPI_TRY(call, error) mpi_succeeded(call, #call, error)

/* Makes the call unless the team has failed, and lets the team fail if the call does. */
#define CHECKED(team, call)                 \
    ((team)->failure.status == STATUS_OK && \
     (MPI_TRY(call, &(team)->failure) || mpi_team_report_failure(team)))

/* Tells the hook of the team's failure. Always false. */
bool mpi_team_report_failure(Team *team);
