/* Opens and closes HDF5 files.
 *
 * A file that several ranks share goes through MPI-IO, and rank 0 reads its metadata for all. A file that one
 * rank has to itself goes through HDF5's serial driver, which opens faster and reports every failed read.
 *
 * MPI-IO is never given a file's own name, but /proc/self/fd/N of a descriptor for it. With the real one,
 * Open MPI overflows a buffer on long paths and leaves lock files beside ours, and ROMIO takes whatever is
 * before a colon for the name of a file system. */
#include "hdf.h"

#include "base/arithmetic.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* All metadata fits in one block at the front of the file, where cutting the file short spares it. */
enum { METADATA_BYTES = 8192, MOST_COMPACT_ATTRIBUTES = 32, CHUNK_CACHE_BYTES = 33 << 20 };

bool hdf_close(hid_t id)
{
    return id < 0 || H5Idec_ref(id) >= 0;
}

bool hdf_close_file(HdfFile *file)
{
    bool ok = hdf_close(file->id);
    if (file->is_shared)
        (void)close(file->descriptor);
    *file = HDF_NO_FILE;
    return ok;
}

/* MPICH's drivers for NFS, Lustre and GPFS do not sync every time, or not on every rank. */
bool hdf_sync(const HdfFile *file)
{
    if (H5Fflush(file->id, H5F_SCOPE_GLOBAL) < 0)
        return false;
    if (descriptor_sync(file->descriptor))
        return true;
    hdf_note_fault(errno);
    return false;
}

bool store_has_open_files(void)
{
    return H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) != 0;
}

/* HDF5 refuses a file that is shorter than its superblock says, unless it is given this property, as by its
 * own tool h5clear. The missing end then reads as zeros. */
static bool allow_cut_file(hid_t list)
{
    static const char name[] = "skip_eof_check";
    hbool_t skips = true;
    return H5Pexist(list, name) <= 0 || H5Pset(list, name, &skips) >= 0;
}

/* Takes over the access list, which has its driver already if `ok`. */
static hid_t open_with(hid_t list, bool ok, const char *name, HdfAccess access)
{
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), file = H5I_INVALID_HID;
    ok = ok && creation >= 0 && H5Pset_attr_phase_change(creation, MOST_COMPACT_ATTRIBUTES, 0) >= 0;
    if (access == HDF_CHANGE || access == HDF_CREATE) {
        /* The 1.8 format has checksums on its metadata, and no "being written" mark for a kill to leave. */
        if (ok && H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18) >= 0 &&
            H5Pset_meta_block_size(list, METADATA_BYTES) >= 0)
            file = access == HDF_CREATE ? H5Fcreate(name, H5F_ACC_TRUNC, creation, list)
                                        : H5Fopen(name, H5F_ACC_RDWR, list);
    } else if (ok && (access != HDF_SALVAGE || allow_cut_file(list)) &&
               H5Pset_cache(list, 0, 521, CHUNK_CACHE_BYTES, 1) >= 0) {
        /* The cache is for a repacked file, which may be in compressed chunks. */
        file = H5Fopen(name, H5F_ACC_RDONLY, list);
    }
    hdf_close(list);
    hdf_close(creation);
    return file;
}

/* Without a sieve buffer, values reach the file in the order in which they are written. A lock would keep
 * readers out. HDF5_USE_FILE_LOCKING overrules the access list, so one that was taken anyway is dropped. */
static HdfFile open_alone(const char *path, HdfAccess access)
{
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    bool ok = list >= 0 && H5Pset_fapl_sec2(list) >= 0 && H5Pset_sieve_buf_size(list, 0) >= 0;
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERSION_GE(1, 10, 7))
    ok = ok && H5Pset_file_locking(list, false, true) >= 0;
#endif
    HdfFile file = {open_with(list, ok, path, access), -1, false};
    void *handle = NULL;
    if (file.id < 0 || H5Fget_vfd_handle(file.id, H5P_DEFAULT, &handle) < 0) {
        hdf_close_file(&file);
        return file;
    }
    file.descriptor = *(const int *)handle;
    (void)flock(file.descriptor, LOCK_UN);
    return file;
}

/* MPI asks for the same name on all ranks, so they move their descriptors up until the numbers agree. Returns
 * the errno of a rank that failed, or 0. */
static int agree_on_descriptor(Team *team, int *descriptor, int fault)
{
    for (;;) {
        double most[] = {fault, *descriptor, -*descriptor};
        team_max(team, most, COUNT_OF(most));
        if (team->failure.status != STATUS_OK)
            return ECOMM;
        if (most[0] > 0 || most[1] == -most[2])
            return (int)most[0];
        if (*descriptor < most[1]) {
            int moved = fcntl(*descriptor, F_DUPFD_CLOEXEC, (int)most[1]);
            fault = moved < 0 ? errno : 0;
            (void)close(*descriptor);
            *descriptor = moved;
        }
    }
}

static HdfFile open_shared(const char *path, HdfAccess access, Team *team)
{
    int descriptor = open(path, (access == HDF_CHANGE ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    int fault = agree_on_descriptor(team, &descriptor, descriptor < 0 ? errno : 0);
    HdfFile file = {H5I_INVALID_HID, descriptor, descriptor >= 0};
    if (fault) {
        hdf_note_fault(fault);
    } else {
        ShortText alias;
        (void)snprintf(alias.text, sizeof alias.text, "/proc/self/fd/%d", descriptor);
        hid_t list = H5Pcreate(H5P_FILE_ACCESS);
        bool ok = list >= 0 && H5Pset_fapl_mpio(list, mpi_team_communicator(team), MPI_INFO_NULL) >= 0 &&
                  H5Pset_all_coll_metadata_ops(list, true) >= 0;
        file.id =
            open_with(list, ok, faccessat(AT_FDCWD, alias.text, F_OK, 0) == 0 ? alias.text : path, access);
    }
    if (file.id < 0)
        hdf_close_file(&file);
    return file;
}

HdfFile hdf_open(const char *path, HdfAccess access, Team *team)
{
    errno = 0;
    return team && team->size > 1 ? open_shared(path, access, team) : open_alone(path, access);
}

static bool reserve(const char *path, int64_t bytes)
{
    if (partial_reserve(path, bytes, &(Error){0}))
        return true;
    hdf_note_fault(errno);
    return false;
}

HdfFile hdf_create(const char *path, const char *format, const Provenance *provenance, int64_t data_bytes)
{
    /* On a full disk, MPI-IO may leave zeros and report success, so the space is set aside here. The first
     * reservation keeps HDF5 from starting a file that it could not close. Creating empties the file, so it
     * takes a second one. */
    int64_t metadata_bytes = provenance_bytes(provenance);
    HdfFile file =
        reserve(path, metadata_bytes) ? hdf_open(path_partial(path).text, HDF_CREATE, NULL) : HDF_NO_FILE;
    if (file.id >= 0 &&
        !(reserve(path, metadata_bytes + data_bytes) && hdf_put_provenance(file.id, format, provenance)))
        hdf_close_file(&file);
    return file;
}
