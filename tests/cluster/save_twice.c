/* Saves generations 10 and 20 to one file. The arguments are that file, and the settings. */
#include <life_mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (MPI_Init(&argc, &argv) != MPI_SUCCESS)
        return 1;
    LifeError error;
    LifeSimulation *life = life_mpi_create(MPI_COMM_WORLD, (const char *const *)argv + 2, NULL, &error);
    bool ok = life != NULL;
    for (int i = 0; ok && i < 2; i++)
        ok = life_advance(life, 10, NULL, &error) && life_mpi_save(life, argv[1], &error);
    if (!ok)
        printf("error: %s\n", error.message);
    life_destroy(life);
    return MPI_Finalize() != MPI_SUCCESS || !ok;
}
