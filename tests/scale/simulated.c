/* The real engine without the files, for SimGrid's SMPI, where HDF5 cannot go. It prints what it has measured
 * as JSON, in simulated seconds. The modes are those of run_exactly and run_for_timing. A soup is added in a
 * square of side CORNER. Computing takes SLOWDOWN times as long as on this machine, and on the first SLOW
 * ranks three times as long again. usage: simulated exact|timing GENERATIONS CORNER SLOWDOWN SLOW SETTING...
 */
#include "api/create.h"
#include "charging.h"
#include "comm/mpi_team.h"
#include "model/soup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* SimGrid's headers are on the path of smpicc alone. */
void sg_actor_sleep_for(double seconds);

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

/* The time at which the last rank came here. */
static double time_of_all(Team *team)
{
    double now = MPI_Wtime();
    team_max(team, &now, 1);
    return now;
}

/* Ranks leave a reduction at different times, so they wait for a common moment after it. Returns that. */
static double start_together(Team *team)
{
    double start = time_of_all(team) + 1e-3;
    sg_actor_sleep_for(start - MPI_Wtime());
    return start;
}

/* At each poll, a job's ranks vote on about so many topics. */
static bool vote(void *team)
{
    double topics[11] = {0};
    team_max(team, topics, COUNT_OF(topics));
    return false;
}

/* As a job with default settings does, it counts every generation, and pauses for each map. */
static bool evolve(LifeSimulation *simulation, int64_t generations, Error *error)
{
    enum { MAP_EVERY = 100 };
    LifeCounts rows[MAP_EVERY];
    for (int64_t left = generations; left > 0; left -= MAP_EVERY)
        TRY(simulation_advance(simulation, min64(left, MAP_EVERY), &(LifeSeries){rows, 0, MAP_EVERY, 1}, NULL,
                               COUNTS_AS_SHARES, error));
    return true;
}

/* The cells are stepped, and the polls and the balancing go as they do at the start of a job. */
static bool run_exactly(LifeSimulation *simulation, int64_t generations, Error *error)
{
    Team *team = simulation->team;
    balance_consider(simulation);
    double began = start_together(team), charged = charged_seconds();
    TRY(evolve(simulation, generations, error));
    double seconds = time_of_all(team) - began;
    Spread computing = team_spread(team, charged_seconds() - charged, true);
    char checksum[17];
    TRY(life_checksum(simulation, checksum, error));
    Region block = life_block(simulation);
    if (team_is_root(team))
        printf(
            "{\"checksum\": \"%s\", \"evolve\": %.6e, \"computing\": [%.6e, %.6e], \"rebalances\": %" PRId64
            ", \"first_block\": [%" PRId64 ", %" PRId64 "]}\n",
            checksum, seconds, computing.mean, computing.most, simulation->balance.moves, block.rows,
            block.columns);
    return true;
}

/* What adding up the ranks' shares of the statistics takes for each generation. A job does that for up to
 * 8,192 rows at once, but for fewer when a second has passed. A smaller batch here saves the simulator's
 * memory. */
static double time_statistics(Team *team, double generation_seconds)
{
    enum { MOST_ROWS = 1024, COLUMNS = 6 };
    int64_t rows = clamp64((int64_t)(1 / generation_seconds), 1, MOST_ROWS),
            shares[MOST_ROWS * COLUMNS] = {0};
    double began = start_together(team);
    team_sum_at_root(team, shares, rows * COLUMNS);
    return (time_of_all(team) - began) / (double)rows;
}

/* The time of a generation in the middle of a long job. Simulating all generations from one poll to the next
 * would take too long. So it times some generations and one poll, which it tells that many more have gone by
 * at that rate. The poll then says how far away the next one is. */
static bool run_for_timing(LifeSimulation *simulation, int64_t generations, Error *error)
{
    enum { LONG_PAST = 1000000 };
    Team *team = simulation->team;
    simulation->polling.left = simulation->own.measured_pace = LONG_PAST;
    double began = start_together(team), charged = charged_seconds();
    TRY(evolve(simulation, generations, error));
    double generation = (time_of_all(team) - began) / (double)generations;
    double computing = (charged_seconds() - charged) / (double)generations;
    began = start_together(team);
    simulation->own.unmeasured = LONG_PAST;
    simulation->polling.last_time = began - LONG_PAST * generation;
    TRY(simulation_poll(simulation, error));
    double polling = (time_of_all(team) - began) / (double)simulation->polling.left;
    double statistics = time_statistics(team, generation);
    if (team_is_root(team))
        printf("{\"generation\": %.6e, \"computing\": %.6e, \"polling\": %.6e, \"depth\": %" PRId64 "}\n",
               generation + polling + statistics, computing, polling, simulation->plan.depth);
    return true;
}

int main(int argc, char **argv)
{
    enum { MODE = 1, GENERATIONS, CORNER, SLOWDOWN, SLOW, SETTINGS };
    Error error;
    Team *team = MPI_Init(&argc, &argv) == MPI_SUCCESS && argc >= SETTINGS
                     ? mpi_team_create(MPI_COMM_WORLD, (TeamHooks){0}, &error)
                     : NULL;
    if (!team)
        abort();
    bool is_exact = strcmp(argv[MODE], "exact") == 0, is_slow = team->rank < strtoll(argv[SLOW], NULL, 10);
    charging_begin(strtod(argv[SLOWDOWN], NULL) * (is_slow ? 3 : 1), is_exact);
    LifeSimulation *simulation =
        create_from_settings(team, (const char *const *)argv + SETTINGS, NULL, NULL, &error);
    bool ok = simulation != NULL;
    if (ok) {
        fill_corner(simulation, strtoll(argv[CORNER], NULL, 10));
        simulation_cells(simulation);
        life_set_poll(simulation, vote, team);
        ok = (is_exact ? run_exactly : run_for_timing)(simulation, strtoll(argv[GENERATIONS], NULL, 10),
                                                       &error);
    }
    if (!ok && team_is_root(team))
        (void)fprintf(stderr, "%s\n", error.message);
    life_destroy(simulation);
    team_free(team);
    return MPI_Finalize() != MPI_SUCCESS || !ok;
}
