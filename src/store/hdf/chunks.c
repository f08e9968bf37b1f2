/* Gives chosen chunks of a dataset a place in the file, for other ranks to fill.
 *
 * HDF5 has no call for that. Through MPI-IO it allocates every chunk, and the serial driver allocates one
 * only by writing all of it. So one rank writes the chunks while the file's descriptor leads to /dev/null.
 * HDF5 is told to keep its metadata in memory meanwhile, so nothing else gets lost there. */
#include "call.h"

#include "base/arithmetic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* The index of chunks is a B-tree, and in the 1.8 format its nodes for two dimensions take NODE_BYTES. A node
 * has room for 64 children, and keeps nine tenths of them when chunks are added in order. */
enum { NODE_BYTES = 2616, MOST_CHILDREN = 64, LEAST_CHILDREN = 48, SPARE_NODES = 4 };

int64_t hdf_index_bytes(int64_t chunks)
{
    return NODE_BYTES * (chunks / LEAST_CHILDREN + SPARE_NODES);
}

static void allow_evictions(const HdfFile *file, bool are_allowed)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Fget_mdc_config(file->id, &cache);
    cache.evictions_enabled = are_allowed;
    cache.set_initial_size = true;
    /* The size counts bytes on disk. A node takes eight times as many in memory. */
    cache.initial_size = cache.min_size = 1 << 19;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    H5Fset_mdc_config(file->id, &cache);
}

static void write_zeros(HdfFile *file, const HdfDataset *dataset, const Region *chunks, int64_t count,
                        const void *zeros, int64_t chunk_bytes)
{
    for (const Region *chunk = chunks; hdf_ok(file) && chunk < chunks + count; chunk++)
        H5Dwrite_chunk(dataset->id, H5P_DEFAULT, 0, (const hsize_t[]){chunk->row, chunk->column / 8},
                       (size_t)chunk_bytes, zeros);
}

/* The index must not pile up in memory. So the last chunks of a batch go to the real file, with evictions
 * allowed. They are enough to add a node, which makes HDF5 write out and drop the nodes that are finished. */
void hdf_allocate_chunks(HdfFile *file, const HdfDataset *dataset, const Region *chunks, int64_t count,
                         int64_t chunk_bytes, bool more_follow)
{
    void *zeros = hdf_allocate(file, chunk_bytes, 1);
    if (!zeros)
        return;
    int64_t last_unwritten = more_follow ? max64(0, count - MOST_CHILDREN - 2) : count - 1;
    HdfHandler before = hdf_enter(file);
    allow_evictions(file, false);
    /* Nothing can be read from /dev/null. So the first chunk goes to the real file, which brings back any
     * nodes on the way to the end of the index that have been dropped. */
    write_zeros(file, dataset, chunks, 1, zeros, chunk_bytes);
    int real = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (real < 0 || nowhere < 0 || dup3(nowhere, file->descriptor, O_CLOEXEC) < 0)
        hdf_fail_errno(file, errno);
    write_zeros(file, dataset, chunks + 1, last_unwritten, zeros, chunk_bytes);
    if (real >= 0 && dup3(real, file->descriptor, O_CLOEXEC) < 0)
        hdf_fail_errno(file, errno);
    (void)close(real);
    (void)close(nowhere);
    allow_evictions(file, more_follow);
    write_zeros(file, dataset, chunks + last_unwritten + 1, count - last_unwritten - 1, zeros, chunk_bytes);
    hdf_leave(before);
    free(zeros);
}
