/* A program that uses HDF5 itself beside liblife-mpi. It exits with 0 if its error handler is never
 * disturbed. */
#include <hdf5.h>
#include <life_mpi.h>
#include <stdio.h>

static herr_t count_failure(hid_t stack, void *count)
{
    (void)stack;
    ++*(int *)count;
    return 0;
}

int main(int argc, char **argv)
{
    int failures = 0;
    LifeError error = {0};
    if (MPI_Init(&argc, &argv) != MPI_SUCCESS || H5Eset_auto2(H5E_DEFAULT, count_failure, &failures) < 0)
        return 1;
    LifeSimulation *first = life_mpi_create(MPI_COMM_WORLD, (const char *[]){NULL}, NULL, &error);
    LifeSimulation *second =
        first && life_mpi_save(first, "state.h5", &error)
            ? life_mpi_load(MPI_COMM_WORLD, "state.h5", (const char *[]){NULL}, NULL, &error)
            : NULL;
    bool ok = second && life_population(first, &error) == life_population(second, &error) &&
              !life_mpi_save(first, "missing/state.h5", &error) &&
              !life_mpi_load(MPI_COMM_WORLD, "corrupt.h5", (const char *[]){NULL}, NULL, &error);
    printf("%s\n", error.message);
    ok = ok && failures == 0 && H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == 0 &&
         H5Fopen("missing.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0 && failures == 1;
    life_destroy(first);
    life_destroy(second);
    return MPI_Finalize() != MPI_SUCCESS || !ok;
}
