/* The real decomposition, blocks and halo exchange without the files, for SimGrid's SMPI, where HDF5 cannot
 * go. Prints the checksum, and the simulated seconds; computing takes time only if TIMED is 1.
 * usage: simulated ROWS COLUMNS GENERATIONS DEPTH TIMED */
#include "base/bits.h"
#include "base/memory.h"
#include "charges.h"
#include "comm/mpi_team.h"
#include "engine/halo.h"
#include "model/checksum.h"
#include "model/soup.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <stdio.h>
#include <stdlib.h>

static const uint64_t ALL_COUNTED = ~UINT64_C(0);

static double evolve(Team *team, Halo *halo, int64_t generations, int64_t depth)
{
    halo_start(halo);
    team_max(team, &(double){0}, 1);
    double began = MPI_Wtime();
    for (Pass pass = {.counted = ALL_COUNTED}; generations > 0; generations -= pass.generations) {
        pass.generations = min64(depth, generations);
        halo_run_pass(halo, &pass);
    }
    double seconds = MPI_Wtime() - began;
    team_max(team, &seconds, 1);
    return seconds;
}

static CellSum sum_cells(Team *team, const Block *block, Region own, uint64_t *row)
{
    CellSum sum = {0};
    for (int64_t i = 0; i < own.rows; i++) {
        block_read(block, (Region){i, 0, 1, own.columns}, row, 0);
        bits_mirror_bytes(row, words_for(own.columns));
        checksum_add(&sum, (const uint8_t *)row, own.row + i, 1, own.column / 8, divide_up(own.columns, 8));
    }
    team_sum(team, &sum.sum, 1);
    return sum;
}

static bool run(Team *team, Universe universe, int64_t generations, int64_t depth, bool is_timed,
                Error *error)
{
    Stencil stencil;
    if (!universe_from_spellings(&universe, "torus", "B3/S23", "moore", error))
        return false;
    stencil_compile(&stencil, &universe);
    Extent size = {universe.rows, universe.columns};
    Decomposition cut = {.universe = size,
                         .grid = best_grid(size, finest_grid(size, stencil.reach), team->size)};
    Extent smallest = decomposition_smallest(&cut);
    if (decomposition_blocks(&cut) != team->size || depth < 1 ||
        depth > min64(MAX_PASS_GENERATIONS, min64(smallest.rows, smallest.columns)))
        return refuse(error, "the universe is too small for these ranks and this depth");

    BlockPlan plan = {.depth = depth,
                      .overlaps = team->size > 1,
                      .stencil = &stencil,
                      .backend = backend_choose("auto", &stencil, error)};
    block_plan_place(&plan, &cut, universe.boundary, team->rank);
    Region own = decomposition_block(&cut, team->rank);
    uint64_t *row = memory_allocate(words_for(own.columns), sizeof *row, error);
    Block *block = row ? block_create(&plan, error) : NULL;
    Halo *halo = block ? halo_create(team, block, &cut, universe.boundary, error) : NULL;
    /* No team_agree: SMPI's non-blocking reduction sends a message between every two ranks. */
    if (!halo || (is_timed && !charges_measure(team, &plan,
                                               &(Pass){.generations = depth, .counted = ALL_COUNTED}, error)))
        abort();
    for (int64_t i = 0; i < own.rows; i++) {
        soup_row(1, 0.5, own.row + i, own.column, own.columns, row);
        block_write_rows(block, i, 1, row, 0);
    }
    block_start(block);
    double seconds = evolve(team, halo, generations, depth);
    ShortText checksum = checksum_text(sum_cells(team, block, own, row), generations, &universe);
    if (team_is_root(team))
        printf("%s %.6e\n", checksum.text, seconds);
    halo_free(halo);
    block_free(block);
    free(row);
    return true;
}

int main(int argc, char **argv)
{
    Error error;
    Team *team = MPI_Init(&argc, &argv) == MPI_SUCCESS
                     ? mpi_team_create(MPI_COMM_WORLD, (TeamHooks){0}, &error)
                     : NULL;
    if (!team)
        abort();
    int64_t numbers[5] = {0};
    for (int i = 0; i < COUNT_OF(numbers) && i + 1 < argc; i++)
        numbers[i] = strtoll(argv[i + 1], NULL, 10);
    bool ok = numbers[0] > 0 && numbers[1] > 0
                  ? run(team, (Universe){.rows = numbers[0], .columns = numbers[1]}, numbers[2], numbers[3],
                        numbers[4], &error)
                  : refuse(&error, "usage: simulated ROWS COLUMNS GENERATIONS DEPTH TIMED");
    if (!ok && team_is_root(team))
        (void)fprintf(stderr, "%s\n", error.message);
    team_free(team);
    return MPI_Finalize() != MPI_SUCCESS || !ok;
}
