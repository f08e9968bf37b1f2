#include "hdf.h"
/* Keeps the reason for which an HDF5 call failed.
 *
 * HDF5 clears its stack of errors at the next call, which is usually one that tidies up. So a guard installs
 * an error handler that copies the reason at once. The guard is that handler's argument, which is how the
 * functions here find it without a global variable. */

#include "base/arithmetic.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool hdf_is_storage_fault(int number)
{
    return number == ENOSPC || number == EDQUOT || number == EIO || number == EFBIG || number == EROFS ||
           number == ESTALE || number == ESHUTDOWN || number == EREMOTEIO;
}

/* The first fault is kept, since whatever fails after it follows from it. */
static void note_fault(HdfGuard *guard, int number)
{
    if (guard->fault)
        return;
    guard->fault = number;
    (void)snprintf(guard->cause, sizeof guard->cause, "%s", strerror(number));
}

/* HDF5 puts the errno of a failed system call into the text of the entry. */
static herr_t note_entry(unsigned depth, const H5E_error2_t *entry, void *context)
{
    static const char label[] = "errno = ";
    HdfGuard *guard = context;
    const char *number = entry->desc ? strstr(entry->desc, label) : NULL;
    if (number)
        note_fault(guard, (int)max64(1, strtol(number + strlen(label), NULL, 10)));
    else if (depth == 0 && entry->desc && !guard->fault)
        (void)snprintf(guard->cause, sizeof guard->cause, "%s", entry->desc);
    return 0;
}

/* MPI-IO keeps the system's reason to itself, but it is still in errno. So is that of a failed malloc. */
static herr_t note_failure(hid_t stack, void *guard)
{
    if (hdf_is_storage_fault(errno) || errno == EACCES || errno == ENOMEM)
        note_fault(guard, errno);
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_entry, guard);
}

/* If the handler cannot be changed, HDF5 has not started, and the next call fails too. */
void hdf_enter(HdfGuard *guard)
{
    *guard = (HdfGuard){.cause = "HDF5 gives no reason", .has_new_handler = true};
    (void)H5Eauto_is_v2(H5E_DEFAULT, &guard->has_new_handler);
    if (guard->has_new_handler)
        (void)H5Eget_auto2(H5E_DEFAULT, &guard->handler, &guard->argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eget_auto1(&guard->old_handler, &guard->argument);
#endif
    (void)H5Eset_auto2(H5E_DEFAULT, note_failure, guard);
    errno = 0;
}

bool hdf_leave(const HdfGuard *guard, bool result)
{
    if (guard->has_new_handler)
        (void)H5Eset_auto2(H5E_DEFAULT, guard->handler, guard->argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eset_auto1(guard->old_handler, guard->argument);
#endif
    return result;
}

static HdfGuard *present_guard(void)
{
    H5E_auto2_t handler = NULL;
    void *guard = NULL;
    if (H5Eget_auto2(H5E_DEFAULT, &handler, &guard) < 0)
        return NULL;
    assert(handler == note_failure);
    return guard;
}

void hdf_note_fault(int number)
{
    HdfGuard *guard = present_guard();
    if (guard)
        note_fault(guard, number);
}

int hdf_fault(void)
{
    const HdfGuard *guard = present_guard();
    return guard ? guard->fault : ENOMEM;
}

void hdf_report(Error *error, const char *doing, const char *path)
{
    const HdfGuard *guard = present_guard();
    error_set(error, STATUS_FAILED, "%s %s: %s", doing, path, guard ? guard->cause : "HDF5 did not start");
}
/* Datasets, and transfers to and from them. */

#include <errno.h>

bool hdf_create_group(hid_t file, const char *name)
{
    hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return group >= 0 && hdf_close(group);
}

hid_t hdf_create_dataset(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape,
                         bool has_fill_value)
{
    static const int64_t unwritten = -1;
    hid_t space = H5Screate_simple(rank, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    bool ok = space >= 0 && creation >= 0 && H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) >= 0 &&
              H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0 &&
              (!has_fill_value || H5Pset_fill_value(creation, H5T_NATIVE_INT64, &unwritten) >= 0);
    hid_t dataset =
        ok ? H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT) : H5I_INVALID_HID;
    hdf_close(space);
    hdf_close(creation);
    if (dataset < 0 || !has_fill_value || hdf_put_number(dataset, "_FillValue", unwritten))
        return dataset;
    hdf_close(dataset);
    return H5I_INVALID_HID;
}

hid_t hdf_open_dataset(hid_t file, const char *name, size_t item_bytes, int rank, hsize_t *shape)
{
    /* HDF5 1.10.5 to 1.10.8 forget that a file asked for collective metadata reads, so each call asks again.
     */
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    hid_t dataset = access >= 0 && H5Pset_all_coll_metadata_ops(access, true) >= 0
                        ? H5Dopen2(file, name, access)
                        : H5I_INVALID_HID;
    hdf_close(access);
    if (dataset < 0)
        return dataset;
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    bool fits = space >= 0 && type >= 0 && H5Tget_class(type) == H5T_INTEGER &&
                H5Tget_size(type) == item_bytes && H5Sget_simple_extent_ndims(space) == rank &&
                H5Sget_simple_extent_dims(space, shape, NULL) >= 0;
    hdf_close(space);
    hdf_close(type);
    if (fits)
        return dataset;
    hdf_close(dataset);
    return H5I_INVALID_HID;
}

bool hdf_transfer(HdfDirection direction, hid_t dataset, hid_t type, HdfBox box, void *values,
                  bool collective)
{
    hid_t in_file = H5Dget_space(dataset), transfer = collective ? H5Pcreate(H5P_DATASET_XFER) : H5P_DEFAULT;
    int rank = in_file < 0 ? -1 : H5Sget_simple_extent_ndims(in_file);
    hid_t in_memory = rank < 1 ? H5I_INVALID_HID : H5Screate_simple(rank, box.count, NULL);
    bool ok = in_memory >= 0 && (!collective || H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) >= 0);
    if (ok && H5Sget_simple_extent_npoints(in_memory) == 0)
        ok = H5Sselect_none(in_file) >= 0 && H5Sselect_none(in_memory) >= 0;
    else if (ok)
        ok = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, box.start, NULL, box.count, NULL) >= 0;
    errno = 0;
    ok = ok && (direction == HDF_READ ? H5Dread(dataset, type, in_memory, in_file, transfer, values)
                                      : H5Dwrite(dataset, type, in_memory, in_file, transfer, values)) >= 0;
    /* Open MPI can swallow the failure of a read or a write, and then only errno shows it. */
    if (ok && hdf_is_storage_fault(errno)) {
        hdf_note_fault(errno);
        ok = false;
    }
    hdf_close(in_file);
    hdf_close(in_memory);
    if (collective)
        hdf_close(transfer);
    return ok;
}

bool hdf_put_array(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape, void *values)
{
    hid_t dataset = hdf_create_dataset(file, name, type, rank, shape, false);
    bool ok =
        dataset >= 0 && (!values || hdf_transfer(HDF_WRITE, dataset, type,
                                                 (HdfBox){{0}, {shape[0], shape[rank - 1]}}, values, false));
    return hdf_close(dataset) && ok;
}

bool hdf_get_array(hid_t file, const char *name, void *values, int64_t bytes)
{
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), type = H5Dget_type(dataset),
          space = H5Dget_space(dataset);
    bool ok = H5Sget_simple_extent_npoints(space) * (int64_t)H5Tget_size(type) == bytes &&
              H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    return hdf_close(space) && hdf_close(type) && hdf_close(dataset) && ok;
}

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 1 << 28 };

static bool put(hid_t object, const char *name, hid_t file_type, hid_t memory_type, const void *value)
{
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(object, name) > 0
                          ? H5Aopen(object, name, H5P_DEFAULT)
                          : H5Acreate2(object, name, file_type, scalar, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = attribute >= 0 && H5Awrite(attribute, memory_type, value) >= 0;
    hdf_close(scalar);
    return hdf_close(attribute) && ok;
}

bool hdf_put_number(hid_t object, const char *name, int64_t value)
{
    return put(object, name, H5T_STD_I64LE, H5T_NATIVE_INT64, &value);
}

/* Of fixed length: a flipped bit in a variable-length string can crash or hang the library. */
bool hdf_put_text(hid_t object, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    bool ok = type >= 0 && H5Tset_size(type, strlen(text) + 1) >= 0 &&
              H5Tset_cset(type, H5T_CSET_UTF8) >= 0 && put(object, name, type, type, text);
    hdf_close(type);
    return ok;
}

/* Negative unless it holds one value of this class. */
static hid_t open_single(hid_t object, const char *name, H5T_class_t wanted, hid_t *type)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = attribute < 0 ? H5I_INVALID_HID : H5Aget_space(attribute);
    *type = attribute < 0 ? H5I_INVALID_HID : H5Aget_type(attribute);
    bool fits =
        space >= 0 && *type >= 0 && H5Sget_simple_extent_npoints(space) == 1 && H5Tget_class(*type) == wanted;
    hdf_close(space);
    if (fits)
        return attribute;
    hdf_close(attribute);
    return H5I_INVALID_HID;
}

bool hdf_get_number(hid_t object, const char *name, int64_t *value)
{
    hid_t type, attribute = open_single(object, name, H5T_INTEGER, &type);
    bool ok = attribute >= 0 && H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    hdf_close(type);
    hdf_close(attribute);
    return ok;
}

char *hdf_get_text(hid_t object, const char *name)
{
    hid_t type, attribute = open_single(object, name, H5T_STRING, &type);
    char *text = NULL;
    if (attribute >= 0 && H5Tis_variable_str(type) == 0 && H5Tget_size(type) < LONGEST_TEXT) {
        text = calloc(H5Tget_size(type) + 1, 1);
        if (!text)
            hdf_note_fault(ENOMEM);
    }
    if (text && H5Aread(attribute, type, text) < 0) {
        free(text);
        text = NULL;
    }
    hdf_close(type);
    hdf_close(attribute);
    return text;
}
/* Opens and closes HDF5 files.
 *
 * A file that several ranks share goes through MPI-IO, and rank 0 reads its metadata for all. A file that one
 * rank has to itself goes through HDF5's serial driver, which opens faster and reports every failed read.
 *
 * MPI-IO is never given a file's own name, but /proc/self/fd/N of a descriptor for it. With the real one,
 * Open MPI overflows a buffer on long paths and leaves lock files beside ours, and ROMIO takes whatever is
 * before a colon for the name of a file system. */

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
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/version.h"
#include "config/number.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* HDF5 keeps no checksum of an attribute too large for the object's header. */
static ShortText config_checksum(const char *config)
{
    ShortText text;
    (void)snprintf(text.text, sizeof text.text, "%08lx", crc32_z(0, (const Bytef *)config, strlen(config)));
    return text;
}

static const char *const CHANCE_NAMES[] = {"update_probability", "noise", "seed"};

/* As text, like the settings, which read back exactly. */
static bool put_chance(hid_t file, const Chance *chance)
{
    return !chance_matters(chance) ||
           (hdf_put_text(file, CHANCE_NAMES[0], decimal_text(chance_update_probability(chance)).text) &&
            hdf_put_text(file, CHANCE_NAMES[1], decimal_text(chance->noise).text) &&
            hdf_put_text(file, CHANCE_NAMES[2], short_text("%" PRIu64, chance->seed).text));
}

static bool get_chance(hid_t file, Chance *chance, Error *error)
{
    if (H5Aexists(file, CHANCE_NAMES[0]) == 0)
        return true;
    char *texts[COUNT_OF(CHANCE_NAMES)];
    for (int i = 0; i < COUNT_OF(texts); i++)
        texts[i] = hdf_get_text(file, CHANCE_NAMES[i]);
    double probability = 1;
    Whole seed = 0;
    bool ok = texts[0] && texts[1] && texts[2] && fraction_parse(texts[0], &probability, error) &&
              fraction_parse(texts[1], &chance->noise, error) &&
              whole_parse(texts[2], 0, UINT64_MAX, NULL, &seed, error);
    chance_set_update_probability(chance, probability);
    chance->seed = (uint64_t)seed;
    for (int i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return ok || fail(error, "its update_probability, noise or seed cannot be read");
}

static bool put_universe(hid_t file, const Universe *universe)
{
    return put_chance(file, &universe->chance) && hdf_put_number(file, "rows", universe->rows) &&
           hdf_put_number(file, "columns", universe->columns) &&
           hdf_put_text(file, "boundary", boundary_name(universe->boundary)) &&
           hdf_put_text(file, "rule", rule_spelling(&universe->rule).text) &&
           hdf_put_text(file, "neighbours", neighbourhood_spelling(&universe->neighbours).text);
}

/* A study has many universes, and version 1 had no studies. */
static bool has_universe(const char *format)
{
    return strcmp(format, STUDY_FORMAT) != 0;
}

static int64_t version_for(const char *format, const Universe *universe)
{
    return has_universe(format) ? universe_format_version(universe) : 2;
}

bool hdf_put_provenance(hid_t file, const char *format, const Provenance *provenance)
{
    return hdf_put_text(file, "format", format) &&
           hdf_put_number(file, "format_version", version_for(format, &provenance->universe)) &&
           (!has_universe(format) || put_universe(file, &provenance->universe)) &&
           hdf_put_text(file, "config", provenance->config) &&
           hdf_put_text(file, "config_checksum", config_checksum(provenance->config).text) &&
           hdf_put_text(file, "pattern_checksum",
                        short_text("%016" PRIx64, provenance->pattern_digest).text) &&
           hdf_put_text(file, "software_version", SOFTWARE_VERSION) &&
           hdf_put_text(file, "date", clock_date().text);
}

static Verdict check_format(hid_t file, const char *format, int64_t *version, Error *error)
{
    char *found = hdf_get_text(file, "format");
    Verdict verdict = FILE_GOOD;
    if (found ? strcmp(found, format) != 0 : H5Aexists(file, "format") == 0) {
        error_set(error, STATUS_BAD_INPUT, "it is %s%s file, not a %s file", found ? "a " : "some other HDF5",
                  found ? found : "", format);
        verdict = FILE_FOREIGN;
    } else if (!found || !hdf_get_number(file, "format_version", version) || *version < 1) {
        error_set(error, STATUS_FAILED, "its format attributes cannot be read");
        verdict = FILE_DAMAGED;
    } else if (*version > FORMAT_VERSION) {
        error_set(error, STATUS_BAD_INPUT,
                  "it has format_version %" PRId64 ", and this life-mpi reads up to %d; use a newer life-mpi",
                  *version, FORMAT_VERSION);
        verdict = FILE_TOO_NEW;
    }
    free(found);
    return verdict;
}

static bool get_side(hid_t file, const char *name, int64_t *side, Error *error)
{
    return (hdf_get_number(file, name, side) && *side >= 1 && *side <= MAX_SIDE) ||
           fail(error, "its attribute '%s' is missing or out of range", name);
}

Verdict hdf_get_provenance(hid_t file, const char *format, Provenance *provenance, Error *error)
{
    *provenance = (Provenance){0};
    int64_t version = 0;
    Verdict verdict = check_format(file, format, &version, error);
    if (verdict != FILE_GOOD)
        return verdict;
    enum { BOUNDARY, RULE, NEIGHBOURS, CONFIG, CONFIG_CHECKSUM, PATTERN_CHECKSUM, TEXTS };
    static const char *const names[TEXTS] = {
        "boundary", "rule", "neighbours", "config", "config_checksum", "pattern_checksum"};
    char *texts[TEXTS] = {0};
    Universe *universe = &provenance->universe;
    bool ok = true;
    for (int i = has_universe(format) ? 0 : CONFIG; ok && i < TEXTS; i++)
        ok = (texts[i] = hdf_get_text(file, names[i])) ||
             fail(error, "its attribute '%s' cannot be read", names[i]);
    if (has_universe(format))
        ok = ok && get_side(file, "rows", &universe->rows, error) &&
             get_side(file, "columns", &universe->columns, error) &&
             universe_from_spellings(universe, texts[BOUNDARY], texts[RULE], texts[NEIGHBOURS], error) &&
             get_chance(file, &universe->chance, error);
    if (ok && strcmp(config_checksum(texts[CONFIG]).text, texts[CONFIG_CHECKSUM]) != 0)
        ok = fail(error, "its attribute 'config' does not match its checksum");
    if (ok && version < version_for(format, universe))
        ok = fail(error, "its format_version cannot describe its universe");
    /* Whatever made such a file need its version is unknown here. */
    bool is_too_new = ok && version > version_for(format, universe);
    if (is_too_new) {
        error_set(error, STATUS_BAD_INPUT,
                  "it has format_version %" PRId64
                  ", but nothing that this life-mpi knows of that version; use a newer life-mpi",
                  version);
    } else if (ok) {
        provenance->pattern_digest = strtoull(texts[PATTERN_CHECKSUM], NULL, 16);
        provenance->config = texts[CONFIG];
        texts[CONFIG] = NULL;
    } else {
        error->status = STATUS_FAILED;
    }
    for (int i = 0; i < TEXTS; i++)
        free(texts[i]);
    return is_too_new ? FILE_TOO_NEW : ok ? FILE_GOOD : FILE_DAMAGED;
}
