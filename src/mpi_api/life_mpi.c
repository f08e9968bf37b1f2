/* The calls of <life_mpi.h>. They make a team on the caller's communicator, and use src/store for the
 * files. */
#include "life_mpi.h"

#include "api/create.h"
#include "comm/mpi_team.h"
#include "engine/bounds.h"
#include "store/state/state.h"

#include <string.h>
#include <strings.h>

LifeSimulation *life_mpi_create(MPI_Comm communicator, const char *const *settings, const LifeLog *log,
                                LifeError *error)
{
    Team *team = mpi_team_create(communicator, (TeamHooks){0}, error);
    LifeSimulation *simulation =
        team ? create_from_settings(team, settings, &state_format, log, error) : NULL;
    team_free(team);
    return simulation;
}

static LifeSimulation *load(Team *team, const char *path, const char *const *settings, const Log *log,
                            Error *error)
{
    StateHeader header;
    if (!state_share_header(team, path, &header, error))
        return NULL;
    SavedRun run = {path, header.provenance.config, header.provenance.pattern_digest, header.population};
    LifeSimulation *simulation = create_continuation(team, run, settings, log, error);
    bool ok = simulation && state_spread_over_ranks(simulation, path, &header, error) &&
              state_load(team, path, &header, &simulation->plan.cut,
                         simulation_cells_to_fill(simulation, header.generation),
                         simulation_twin_cells(simulation), error);
    state_header_free(&header);
    if (ok)
        return simulation;
    life_destroy(simulation);
    return NULL;
}

LifeSimulation *life_mpi_load(MPI_Comm communicator, const char *path, const char *const *settings,
                              const LifeLog *log, LifeError *error)
{
    Team *team = mpi_team_create(communicator, (TeamHooks){0}, error);
    LifeSimulation *simulation = team ? load(team, path, settings, log, error) : NULL;
    team_free(team);
    return simulation;
}

/* Converting a handle aborts the program if MPI is not running. */
LifeSimulation *life_mpi_create_f(MPI_Fint communicator, const char *const *settings, const LifeLog *log,
                                  LifeError *error)
{
    return mpi_check_running(error) ? life_mpi_create(MPI_Comm_f2c(communicator), settings, log, error)
                                    : NULL;
}

LifeSimulation *life_mpi_load_f(MPI_Fint communicator, const char *path, const char *const *settings,
                                const LifeLog *log, LifeError *error)
{
    return mpi_check_running(error) ? life_mpi_load(MPI_Comm_f2c(communicator), path, settings, log, error)
                                    : NULL;
}

/* Whoever gives one of these names expects another format, and no program would open the file as that. */
static bool check_is_no_export(const char *path, Error *error)
{
    static const char *const suffixes[] = {".rle", ".mc", ".vtkhdf", ".hdf", ".xdmf"};
    const char *suffix = strrchr(path, '.');
    for (int i = 0; suffix && i < COUNT_OF(suffixes); i++)
        if (strcasecmp(suffix, suffixes[i]) == 0)
            return refuse(
                error,
                "%s: a state is an HDF5 file, so give a name that ends in .h5; life-analysis export "
                "makes a %s file of that",
                path, suffixes[i]);
    return true;
}

bool life_mpi_save(LifeSimulation *simulation, const char *path, LifeError *error)
{
    Team *team = simulation->team;
    TRY(mpi_check_running(error));
    TRY(team_agree(team, check_is_no_export(path, error), error));
    TRY(describe_start(simulation, error));
    Provenance provenance = {simulation->settings.universe, simulation->pattern_digest,
                             .config = simulation->config};
    LiveState state = {.team = team,
                       .provenance = &provenance,
                       .cut = &simulation->plan.cut,
                       .block = simulation_cells(simulation),
                       .twin = simulation_twin_cells(simulation),
                       .generation = simulation->generation};
    state.box = subdomain_saved_region(&simulation->own);
    return state_save(path, &state, error);
}
