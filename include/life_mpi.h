/* liblife-mpi: a simulation that is spread over the ranks of a communicator, and saved with parallel HDF5.
 *
 * Compile with your MPI's wrapper and `pkg-config --cflags --libs life-mpi`. That library also has every
 * call of <life.h>, so link it alone. The result of the calls here is an ordinary LifeSimulation; <life.h>
 * says which of its calls are collective. All calls in this header are collective.
 *
 * You start and end MPI, and destroy each simulation before MPI_Finalize. A simulation talks over a private
 * copy of your communicator, so you may go on using yours, or free it, and no other rank takes part. Calls
 * from several threads need MPI_THREAD_MULTIPLE. Saving and loading in several threads at once also needs
 * an HDF5 that is built to be thread-safe.
 *
 * Saving and loading leave your HDF5 error handler as it was. With several ranks loading uses MPI-IO, and
 * then it is wise to set what life-mpi sets for itself: OMPI_MCA_sharedfp=lockedfile, as a kill can leave
 * Open MPI's default locked for later jobs on the node; on Lustre with Open MPI before 4.1.7 or 5.0.2,
 * OMPI_MCA_fs=^lustre; and on NFS with MPICH and HDF5 1.14, HDF5_DO_MPI_FILE_SYNC=0.
 *
 * If MPI itself reports a failure, the call fails on that rank, and so does every later one. The other ranks
 * may not learn of it, so end the job with MPI_Abort. */
#ifndef LIFE_MPI_H
#define LIFE_MPI_H

#include <life.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As life_create. Only rank 0's settings are read, and only its log is written to. start.pattern may also be
 * a checkpoint or a snapshot. */
LIFE_API LifeSimulation *life_mpi_create(MPI_Comm communicator, const char *const *settings,
                                         const LifeLog *log, LifeError *error);

/* Goes on from a checkpoint or a snapshot, which any number of ranks may have written. The settings must not
 * contradict its [universe] and [start]. */
LIFE_API LifeSimulation *life_mpi_load(MPI_Comm communicator, const char *path, const char *const *settings,
                                       const LifeLog *log, LifeError *error);

/* The same two for other languages, which hold a communicator as its Fortran handle. */
LIFE_API LifeSimulation *life_mpi_create_f(MPI_Fint communicator, const char *const *settings,
                                           const LifeLog *log, LifeError *error);
LIFE_API LifeSimulation *life_mpi_load_f(MPI_Fint communicator, const char *path, const char *const *settings,
                                         const LifeLog *log, LifeError *error);

/* Writes a state that life-mpi, life-census and life-analysis read. The file appears whole or not at all.
 * The simulation may also be one from life_create, once MPI is running. The file is always HDF5, so a name
 * with the ending of another format, such as .rle, is refused. */
LIFE_API bool life_mpi_save(LifeSimulation *simulation, const char *path, LifeError *error);

#ifdef __cplusplus
}
#endif

#endif
