/* Opens and closes HDF5 files.
 *
 * A state that several ranks read goes through MPI-IO, and rank 0 reads its metadata for all. Any other file
 * goes through HDF5's serial driver, which opens faster and reports every failed read.
 *
 * MPI-IO is never given a file's own name, but /proc/self/fd/N of a descriptor for it. With the real one,
 * Open MPI overflows a buffer on long paths and leaves lock files beside ours, and ROMIO takes whatever is
 * before a colon for the name of a file system. */
#include "call.h"

#include "base/arithmetic.h"
#include "base/heartbeat.h"
#include "base/text.h"
#include "comm/mpi_team.h"
#include "store/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* All metadata fits in one block at the front of the file, so it survives if the file is cut short. A study
 * has many more datasets than the other files. */
enum {
    METADATA_BYTES = 8192,
    STUDY_METADATA_BYTES = 24576,
    MOST_COMPACT_ATTRIBUTES = 32,
    CHUNK_CACHE_BYTES = 33 << 20
};

static hid_t access_list(const HdfFile *file, int64_t metadata_bytes)
{
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    if (file->is_shared) {
        H5Pset_fapl_mpio(list, mpi_team_communicator(file->team), MPI_INFO_NULL);
        H5Pset_all_coll_metadata_ops(list, true);
    } else {
        /* Without a sieve buffer, values reach the file in the order in which they are written. A lock would
         * keep readers out. */
        H5Pset_fapl_sec2(list);
        H5Pset_sieve_buf_size(list, 0);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERSION_GE(1, 10, 7))
        H5Pset_file_locking(list, false, true);
#endif
    }
    if (hdf_is_writing(file)) {
        /* The 1.8 format has checksums on its metadata, and no "being written" mark for a kill to leave. */
        H5Pset_libver_bounds(list, H5F_LIBVER_V18, H5F_LIBVER_V18);
        H5Pset_meta_block_size(list, (hsize_t)metadata_bytes);
        H5Pset_small_data_block_size(list, 0); /* such blocks would leave gaps between datasets */
    } else {
        H5Pset_cache(list, 0, 521, CHUNK_CACHE_BYTES, 1); /* a repacked file may be in compressed chunks */
    }
    /* HDF5 refuses a file that is shorter than its superblock says, unless it is given this property, as by
     * its own tool h5clear. */
    if (file->access == HDF_READ_CUT && H5Pexist(list, "skip_eof_check") > 0)
        H5Pset(list, "skip_eof_check", &(hbool_t){true});
    return list;
}

static void open_or_create(HdfFile *file, const char *name, bool creates, int64_t metadata_bytes)
{
    HdfHandler before = hdf_enter(file);
    hid_t access = access_list(file, metadata_bytes), creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_attr_phase_change(creation, MOST_COMPACT_ATTRIBUTES, 0);
    if (hdf_ok(file))
        file->id = creates ? H5Fcreate(name, H5F_ACC_TRUNC, creation, access)
                           : H5Fopen(name, hdf_is_writing(file) ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access);
    hdf_release(access);
    hdf_release(creation);
    void *descriptor = NULL;
    if (!file->is_shared && file->id > 0 && H5Fget_vfd_handle(file->id, H5P_DEFAULT, &descriptor) >= 0) {
        file->descriptor = *(const int *)descriptor;
        /* HDF5_USE_FILE_LOCKING overrules the access list, so a lock may have been taken anyway. */
        (void)flock(file->descriptor, LOCK_UN);
    }
    hdf_leave(before);
}

/* Collective. Opens the file with the same descriptor on all ranks, because MPI needs the same name,
 * /proc/self/fd/N, on all of them. The ranks move their descriptors up until the numbers agree. */
static void open_same_descriptor(HdfFile *file, const char *path)
{
    heartbeat_at_file(file->path.text);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (int fault = descriptor < 0 ? errno : 0;;) {
        double most[] = {fault, descriptor, -descriptor};
        team_max(file->team, most, COUNT_OF(most));
        if (most[0] > 0 || file->team->failure.status != STATUS_OK)
            hdf_fail_errno(file, most[0] > 0 ? (int)most[0] : ECOMM);
        if (!hdf_ok(file) || most[1] == -most[2])
            break;
        if (descriptor < most[1]) {
            int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, (int)most[1]);
            fault = moved < 0 ? errno : 0;
            (void)close(descriptor);
            descriptor = moved;
        }
    }
    file->descriptor = descriptor;
}

HdfFile hdf_unopened(const char *path, HdfAccess access, Team *team)
{
    return (HdfFile){.path = path_with_suffix(path, ""),
                     .access = access,
                     .team = team,
                     .descriptor = -1,
                     .is_shared = team && team->size > 1 && access == HDF_READ_SHARED,
                     .verdict = FILE_GOOD};
}

void hdf_open(HdfFile *file, const char *path, HdfAccess access, Team *team)
{
    Path name = path_with_suffix(path, "");
    *file = hdf_unopened(path, access, team);
    path_refresh(path);
    if (team && !path_await_agreement(team, path, &file->error))
        file->verdict = FILE_UNREADABLE;
    if (file->is_shared) {
        open_same_descriptor(file, name.text);
        ShortText alias = short_text("/proc/self/fd/%d", file->descriptor);
        if (faccessat(AT_FDCWD, alias.text, F_OK, 0) == 0)
            name = path_with_suffix(alias.text, "");
    }
    open_or_create(file, name.text, false, METADATA_BYTES);
    /* Ranks on which a shared file did open cannot close it without the others. */
    if (!hdf_agree(file, &(Error){0}) && file->is_shared)
        file->id = H5I_INVALID_HID;
}

static FileDraft draft_of(const HdfFile *file)
{
    return (FileDraft){file->path, file->token};
}

static Path name_on_disk(const HdfFile *file)
{
    FileDraft draft = draft_of(file);
    return draft_path(&draft);
}

static void reserve(HdfFile *file, int64_t bytes)
{
    if (hdf_ok(file) && !watched(file->path.text, file_reserve(name_on_disk(file).text, bytes)))
        hdf_fail_errno(file, errno);
}

static HdfFile unopened_draft(const FileDraft *draft)
{
    HdfFile file = hdf_unopened(draft->path.text, HDF_WRITE, NULL);
    file.token = draft->token;
    return file;
}

/* The space is reserved here, so that a full disk shows before any rank writes. The first reservation keeps
 * HDF5 from starting a file that it could not close. H5Fcreate empties the file, so a second reservation
 * follows. */
void hdf_create(HdfFile *file, const FileDraft *draft, const char *format, const Provenance *provenance,
                int64_t data_bytes)
{
    *file = unopened_draft(draft);
    reserve(file, provenance_bytes(provenance));
    open_or_create(file, name_on_disk(file).text, true,
                   strcmp(format, STUDY_FORMAT) == 0 ? STUDY_METADATA_BYTES : METADATA_BYTES);
    reserve(file, saturating_add(provenance_bytes(provenance), data_bytes));
    hdf_put_provenance(file, format, provenance);
}

void hdf_reopen(HdfFile *file, const FileDraft *draft)
{
    *file = unopened_draft(draft);
    path_refresh(name_on_disk(file).text);
    open_or_create(file, name_on_disk(file).text, false, METADATA_BYTES);
}

int64_t hdf_extend(HdfFile *file, int64_t metadata_bytes, int64_t data_bytes)
{
    hdf_close(file, &(Error){0});
    open_or_create(file, name_on_disk(file).text, false, metadata_bytes);
    haddr_t end = 0;
    HdfHandler before = hdf_enter(file);
    H5Fget_eoa(file->id, &end);
    hdf_leave(before);
    reserve(file, (int64_t)end + metadata_bytes + data_bytes);
    return (int64_t)end;
}

void hdf_flush(HdfFile *file)
{
    if (hdf_has_stopped(file))
        return;
    HdfHandler before = hdf_enter(file);
    H5Fflush(file->id, H5F_SCOPE_GLOBAL);
    hdf_leave(before);
}

bool hdf_close(HdfFile *file, Error *error)
{
    bool could_hang = file->is_shared && !hdf_agree(file, error) && file->team->failure.status != STATUS_OK;
    if (file->id > 0 && !could_hang) {
        HdfHandler before = hdf_enter(file);
        for (hid_t dataset; H5Fget_obj_ids(file->id, H5F_OBJ_DATASET | H5F_OBJ_LOCAL, 1, &dataset) > 0;)
            if (H5Dclose(dataset) < 0)
                break;
        H5Fclose(file->id);
        hdf_leave(before);
        if (hdf_is_writing(file) && hdf_ok(file) &&
            !watched(file->path.text, path_hand_over(name_on_disk(file).text)))
            hdf_fail_errno(file, errno);
    }
    if (file->is_shared && file->descriptor >= 0)
        (void)close(file->descriptor);
    bool ok = hdf_agree(file, error);
    file->id = H5I_INVALID_HID;
    file->team = NULL;
    file->is_shared = false;
    return ok;
}

bool hdf_close_draft(HdfFile *file, Error *error)
{
    if (hdf_close(file, error))
        return true;
    FileDraft draft = draft_of(file);
    draft_discard(&draft);
    return false;
}

bool store_has_open_files(void)
{
    return H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) != 0;
}

const char *store_library(void)
{
    return "HDF5 " H5_PACKAGE_VERSION;
}
