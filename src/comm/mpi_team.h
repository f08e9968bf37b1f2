/* A team on an MPI communicator. */
#pragma once

#include "engine/team.h"

#include <mpi.h>

/* `on_failure` is called when an MPI call fails, and a program ends its job there. A team with this hook also
 * gives heartbeats while it waits. The library's teams have no hook, and do neither. A team that is made from
 * another team inherits the hook. */
typedef struct {
    void (*on_failure)(void *context, const Error *error);
    void *context;
} TeamHooks;

/* Refuses to go on unless MPI has been started, and not yet ended. */
bool mpi_check_running(Error *error);

/* Collective. Makes a team with its own copies of the communicator, so that its messages never mix with the
 * caller's. NULL on failure. */
Team *mpi_team_create(MPI_Comm ranks, TeamHooks hooks, Error *error);

/* The team's communicator, for code that calls MPI itself. It is MPI_COMM_SELF for a team without MPI. It has
 * no topology, and must never get one: given a Cartesian communicator, Open MPI 4.1's I/O writes wrong data
 * and reports success. */
MPI_Comm mpi_team_communicator(const Team *team);

/* Fills in the error unless `result` is MPI_SUCCESS. */
bool mpi_succeeded(int result, const char *call, Error *error);
#define MPI_TRY(call, error) mpi_succeeded(call, #call, error)

/* Makes an MPI call unless the team has failed already, and is true if the call succeeds. If the call fails,
 * the error is kept in team->failure, and the hook is called. */
#define CHECKED(team, call)                 \
    ((team)->failure.status == STATUS_OK && \
     (MPI_TRY(call, &(team)->failure) || mpi_team_report_failure(team)))

/* Passes team->failure to the hook, if there is one. It always returns false. */
bool mpi_team_report_failure(Team *team);
