/* Two groups of ranks run different universes in one job. Every rank also runs its group's universe alone,
 * and compares all results. The second group's communicator is Cartesian. The files go in the working
 * directory. */
#include <life_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CHECK(condition) check(condition, #condition, __LINE__)

enum { MOST_CELLS = 1 << 14, GENERATIONS = 50 };

static LifeError error;

static void check(bool ok, const char *text, int line)
{
    if (ok)
        return;
    (void)fprintf(stderr, "groups.c:%d: %s is false. The last error: %s\n", line, text, error.message);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

typedef struct {
    MPI_Comm ranks;
    int rank, size;
    LifeSimulation *spread, *lone;
} Group;

static void compare_region(const Group *group, LifeRegion region)
{
    uint8_t spread[MOST_CELLS] = {0}, lone[MOST_CELLS] = {0};
    CHECK(life_read(group->spread, region, spread, region.columns, &error));
    CHECK(life_read(group->lone, region, lone, region.columns, &error));
    CHECK(memcmp(spread, lone, sizeof lone) == 0);
}

static void compare(const Group *group)
{
    char spread[17], lone[17];
    CHECK(life_checksum(group->spread, spread, &error) && life_checksum(group->lone, lone, &error));
    CHECK(strcmp(spread, lone) == 0);
    CHECK(life_population(group->spread, &error) == life_population(group->lone, &error));
    int64_t rank = group->rank;
    compare_region(group, life_universe(group->lone));
    compare_region(group, life_block(group->spread));
    compare_region(group, (LifeRegion){3 + rank, 5 * rank + 1, 13 * (rank % 3), 67});
}

static void advance(const Group *group, int64_t every)
{
    LifeCounts rows[2][GENERATIONS] = {0};
    LifeSeries spread = {rows[0], 0, GENERATIONS, every}, lone = {rows[1], 0, GENERATIONS, every};
    CHECK(life_advance(group->spread, GENERATIONS, &spread, &error));
    CHECK(life_advance(group->lone, GENERATIONS, &lone, &error));
    CHECK(spread.count == lone.count && memcmp(rows[0], rows[1], sizeof rows[0]) == 0);
    compare(group);
}

/* First all ranks write the same region, and then each its own block. */
static void edit(const Group *group)
{
    uint8_t cells[MOST_CELLS];
    for (int i = 0; i < MOST_CELLS; i++)
        cells[i] = i * i % 17 < 6;
    LifeRegion region = {5, 7, 25, 70}, universe = life_universe(group->lone),
               block = life_block(group->spread);
    CHECK(life_write(group->spread, region, cells, 75, &error) &&
          life_write(group->lone, region, cells, 75, &error));
    advance(group, 1);
    CHECK(life_write(group->spread, block, cells + block.row * universe.columns + block.column,
                     universe.columns, &error));
    CHECK(life_write(group->lone, universe, cells, universe.columns, &error));
    advance(group, 7);
    for (int64_t i = 0; i < universe.rows; i++)
        CHECK(life_flip(group->spread, i, 2 * i, &error) && life_flip(group->lone, i, 2 * i, &error));
    advance(group, 1);
}

static void settle_and_count(const Group *group)
{
    LifeCycle spread, lone;
    CHECK(life_settle(group->spread, 100, 5000, &spread, &error) &&
          life_settle(group->lone, 100, 5000, &lone, &error));
    CHECK(lone.period > 0 && spread.period == lone.period && spread.generation == lone.generation);
    compare(group);
    LifeCensus *first = life_census(group->spread, &error), *second = life_census(group->lone, &error);
    CHECK(first && second && first->count > 0 && first->count == second->count);
    for (int64_t i = 0; i < first->count; i++)
        CHECK(strcmp(first->species[i].apgcode, second->species[i].apgcode) == 0 &&
              first->species[i].count == second->species[i].count);
    life_census_free(first);
    life_census_free(second);
}

static void go_on_in(Group *group, LifeSimulation *other)
{
    CHECK(other != NULL);
    life_destroy(group->spread);
    group->spread = other;
    advance(group, 1);
}

static bool is_set(void *flag)
{
    return *(bool *)flag;
}

/* What happens to one rank must reach all of its group. */
static void fail_together(const Group *group)
{
    bool is_last = group->rank == group->size - 1;
    uint8_t cell;
    CHECK(!life_read(group->spread, (LifeRegion){0, 0, is_last ? -1 : 1, 1}, &cell, 1, &error));
    CHECK(error.status == LIFE_BAD_INPUT);
    CHECK(!life_mpi_create(group->ranks, SETTINGS("start.densty=1"), NULL, &error) &&
          strstr(error.message, "densty"));
    CHECK(!life_mpi_load(group->ranks, "absent.h5", NULL, NULL, &error) &&
          strstr(error.message, "absent.h5"));
    CHECK(!life_mpi_save(group->spread, "absent/a.h5", &error) && strstr(error.message, "absent/a.h5"));
    CHECK(!life_mpi_save(group->spread, "a.rle", &error) && error.status == LIFE_BAD_INPUT);
    CHECK(group->size == 1 || !life_export(group->spread, &error));
    life_set_poll(group->spread, is_set, &is_last);
    CHECK(!life_advance(group->spread, INT32_MAX, NULL, &error) && error.status == LIFE_INTERRUPTED);
    life_set_poll(group->spread, NULL, NULL);
    CHECK(life_advance(group->lone, life_generation(group->spread) - life_generation(group->lone), NULL,
                       &error));
    compare(group);
}

static void run_group(MPI_Comm ranks, const char *const *settings, const char *path)
{
    Group group = {.ranks = ranks};
    MPI_Comm_rank(ranks, &group.rank);
    MPI_Comm_size(ranks, &group.size);
    group.spread = life_mpi_create(ranks, group.rank == 0 ? settings : NULL, NULL, &error);
    CHECK(group.spread && (group.lone = life_create(settings, NULL, &error)));
    int64_t cells = life_block(group.spread).rows * life_block(group.spread).columns;
    CHECK(group.size == 1 || cells < life_universe(group.lone).rows * life_universe(group.lone).columns);
    advance(&group, 1);
    edit(&group);
    go_on_in(&group, life_copy(group.spread, &error));
    CHECK(life_mpi_save(group.spread, path, &error));
    go_on_in(&group, life_mpi_load(ranks, path, SETTINGS("run.halo_depth=2"), NULL, &error));
    fail_together(&group);
    settle_and_count(&group);
    char checksum[17];
    CHECK(life_mpi_save(group.spread, path, &error) && life_checksum(group.spread, checksum, &error));
    if (group.rank == 0)
        printf("%s %s\n", path, checksum);
    life_destroy(group.spread);
    life_destroy(group.lone);
}

int main(int argc, char **argv)
{
    CHECK(!life_mpi_create(MPI_COMM_WORLD, NULL, NULL, &error) && strstr(error.message, "MPI_Init"));
    MPI_Init(&argc, &argv);
    CHECK(!life_mpi_create(MPI_COMM_NULL, NULL, NULL, &error) && error.status == LIFE_BAD_INPUT);
    int rank, size;
    MPI_Comm half, ring;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    MPI_Comm_size(half, &size);
    if (rank % 2 == 0) {
        run_group(half, SETTINGS("universe.rows=40", "universe.columns=200", "universe.boundary=dead"),
                  "first.h5");
    } else {
        MPI_Cart_create(half, 1, &size, (int[]){1}, 1, &ring);
        run_group(ring,
                  SETTINGS("universe.rows=45", "universe.columns=131", "universe.rule=B36/S23",
                           "start.seed=2", "start.pattern=acorn", "start.density=0.2", "run.halo_depth=4"),
                  "second.h5");
        MPI_Comm_free(&ring);
    }
    MPI_Comm_free(&half);
    return MPI_Finalize();
}
