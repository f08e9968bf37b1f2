/* The real engine without the files, for SimGrid's SMPI, where HDF5 cannot go. The soup fills the universe,
 * or with a CORNER above 0 only a square of that side. The first SLOW ranks run at their hosts' second speed.
 * It prints what it has measured as JSON, in simulated seconds.
 * usage: simulated GENERATIONS CORNER SLOW SETTING... */
#include "api/create.h"
#include "comm/mpi_team.h"
#include "model/soup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* SimGrid's headers are on the path of smpicc alone. */
void *sg_host_self(void);
void sg_host_set_pstate(void *host, unsigned long speed);

/* The linker's --wrap sends the engine's calls to these two. */
double simulated_clock(void) __asm__("__wrap_clock_seconds");
int reduce_at_once(const void *, void *, int, MPI_Datatype, MPI_Op, MPI_Comm,
                   MPI_Request *) __asm__("__wrap_MPI_Iallreduce");

double simulated_clock(void)
{
    return MPI_Wtime();
}

/* SMPI's non-blocking reduction sends a message between every two ranks, which no real MPI does. */
int reduce_at_once(const void *sent, void *received, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm ranks, MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_Allreduce(sent, received, count, type, operation, ranks);
}

static void fill_corner(LifeSimulation *simulation, int64_t side)
{
    Block *block = simulation_cells_to_fill(simulation, 0);
    Region own = life_block(simulation);
    for (Band band = block_bands_in(block, (Region){-own.row, -own.column, side, side}); band_next(&band);) {
        for (int64_t row = 0; row < band.region.rows; row++)
            soup_row(1, 0.5, own.row + band.region.row + row, own.column + band.region.column,
                     band.region.columns, band.words + row * band.stride);
        band_write(&band, block);
    }
}

/* Once all ranks have come so far. */
static double time_of_all(Team *team)
{
    double now = MPI_Wtime();
    team_max(team, &now, 1);
    return now;
}

static bool run(LifeSimulation *simulation, int64_t generations, Error *error)
{
    Team *team = simulation->team;
    LifeCounts *rows = calloc((size_t)generations + 1, sizeof *rows);
    if (!rows)
        abort();
    simulation_cells(simulation);
    double began = time_of_all(team);
    balance_consider(simulation);
    double balanced = time_of_all(team);
    bool ok = life_advance(simulation, generations, &(LifeSeries){rows, 0, generations, 1}, error);
    double ended = time_of_all(team);
    free(rows);
    char checksum[17];
    TRY(ok && life_checksum(simulation, checksum, error));
    Region block = life_block(simulation);
    if (team_is_root(team))
        printf("{\"checksum\": \"%s\", \"first_move\": %.6e, \"evolve\": %.6e, \"rebalances\": %" PRId64
               ", \"first_block\": [%" PRId64 ", %" PRId64 "]}\n",
               checksum, balanced - began, ended - balanced, simulation->balance.moves, block.rows,
               block.columns);
    return true;
}

int main(int argc, char **argv)
{
    Error error;
    Team *team = MPI_Init(&argc, &argv) == MPI_SUCCESS && argc >= 4
                     ? mpi_team_create(MPI_COMM_WORLD, (TeamHooks){0}, &error)
                     : NULL;
    if (!team)
        abort();
    int64_t corner = strtoll(argv[2], NULL, 10);
    sg_host_set_pstate(sg_host_self(), team->rank < strtoll(argv[3], NULL, 10));
    LifeSimulation *simulation =
        create_from_settings(team, (const char *const *)argv + 4, NULL, NULL, &error);
    if (simulation && corner)
        fill_corner(simulation, corner);
    bool ok = simulation && run(simulation, strtoll(argv[1], NULL, 10), &error);
    if (!ok && team_is_root(team))
        (void)fprintf(stderr, "%s\n", error.message);
    life_destroy(simulation);
    team_free(team);
    return MPI_Finalize() != MPI_SUCCESS || !ok;
}
