/* Reads and checks all of a state but its cells. */
#include "slab.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_SEARCH_NUMBERS = 1 << 24 };

void state_header_free(StateHeader *header)
{
    provenance_free(&header->provenance);
}

/* Returns an errno, or 0. Only an ordinary file is opened, since reading a pipe would use it up. */
static int read_signature(const char *path, struct stat *status, bool *matches)
{
    static const char signature[8] = "\x89HDF\r\n\x1a\n";
    *matches = false;
    if (stat(path, status) != 0)
        return errno;
    if (!S_ISREG(status->st_mode) || status->st_size < (off_t)sizeof signature)
        return 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    char start[sizeof signature];
    errno = EIO; /* for a read that ends before the file does */
    int fault = read(descriptor, start, sizeof start) == sizeof start ? 0 : errno;
    (void)close(descriptor);
    *matches = !fault && memcmp(start, signature, sizeof start) == 0;
    return fault;
}

bool state_has_signature(const char *path)
{
    struct stat status;
    bool matches;
    int fault = read_signature(path, &status, &matches);
    return fault ? !errno_blames_path(fault) : matches;
}

static Verdict check_is_hdf5(const char *path, Error *error)
{
    struct stat status = {0};
    bool matches;
    int fault = read_signature(path, &status, &matches);
    if (fault) {
        bool is_absent = errno_means_absent(fault);
        error_set(error, is_absent ? STATUS_BAD_INPUT : STATUS_FAILED, "cannot read %s: %s", path,
                  strerror(fault));
        return is_absent ? FILE_FOREIGN : FILE_UNREADABLE;
    }
    if (matches)
        return FILE_GOOD;
    const char *extension = strrchr(path, '.');
    if (S_ISREG(status.st_mode) && extension && strcmp(extension, ".h5") == 0) {
        error_set(error, STATUS_FAILED, "%s is damaged: %s", path,
                  status.st_size ? "it does not begin as HDF5 does" : "it is empty");
        return FILE_DAMAGED;
    }
    const char *kind = S_ISDIR(status.st_mode) ? "a directory" : "no ordinary file";
    error_set(error, STATUS_BAD_INPUT, "%s is %s; name a checkpoint or snapshot file", path,
              S_ISREG(status.st_mode) ? "no HDF5 file" : kind);
    return FILE_FOREIGN;
}

static bool read_state_attributes(hid_t file, StateHeader *header, Error *error)
{
    char *checksum = hdf_get_text(file, "checksum");
    bool ok = checksum && hdf_get_number(file, "generation", &header->generation) &&
              header->generation >= 0 && hdf_get_number(file, "population", &header->population);
    if (ok)
        (void)snprintf(header->checksum.text, sizeof header->checksum.text, "%s", checksum);
    free(checksum);
    return ok || fail(error, "its generation, population or checksum cannot be read");
}

const char *const *settled_attributes(bool is_population_only)
{
    static const char *const names[2][3] = {
        {"settled_generation", "settled_period", "settled_is_upper_bound"},
        {"steady_generation", "steady_period", "steady_is_upper_bound"}};
    return names[is_population_only];
}

/* Attributes that only some checkpoints have. */
static bool read_search_attributes(hid_t file, StateHeader *header, Error *error)
{
    int64_t is_upper_bound = 0;
    header->settled.is_population_only = H5Aexists(file, settled_attributes(true)[1]) > 0;
    const char *const *names = settled_attributes(header->settled.is_population_only);
    if (H5Aexists(file, names[1]) != 0 && !(hdf_get_number(file, names[0], &header->settled.generation) &&
                                            hdf_get_number(file, names[1], &header->settled.period) &&
                                            hdf_get_number(file, names[2], &is_upper_bound)))
        return fail(error, "its attributes on settling cannot be read");
    header->settled.is_upper_bound = is_upper_bound;
    if (H5Aexists(file, "search_copies") == 0)
        return true;
    hsize_t count = 0;
    hid_t numbers = hdf_open_dataset(file, NUMBERS_NAME, sizeof(int64_t), 1, &count);
    hdf_close(numbers);
    header->search_numbers = (int64_t)count;
    return (numbers >= 0 && count <= MOST_SEARCH_NUMBERS &&
            hdf_get_number(file, "search_copies", &header->search_copies) && header->search_copies >= 1 &&
            header->search_copies <= MOST_SEARCH_COPIES &&
            hdf_get_number(file, "search_checksum", &header->search_checksum)) ||
           fail(error, "its /search cannot be read");
}

static bool check_shapes(hid_t file, StateHeader *header, Error *error)
{
    const Universe *universe = &header->provenance.universe;
    int planes = rule_planes(&universe->rule);
    for (int64_t i = 0; i < (1 + header->search_copies) * planes; i++) {
        ShortText name = layer_name(i / planes, (int)(i % planes));
        hsize_t shape[2];
        hid_t cells = hdf_open_dataset(file, name.text, 1, 2, shape);
        header->is_repacked |= cells >= 0 && H5Dget_offset(cells) == HADDR_UNDEF;
        hdf_close(cells);
        if (cells < 0 || shape[0] != (hsize_t)universe->rows ||
            shape[1] != (hsize_t)divide_up(universe->columns, 8))
            return fail(error, "/%s is missing or has the wrong shape", name.text);
    }
    return true;
}

/* The error is a reason, without the path. */
static Verdict read_metadata(const char *path, StateHeader *header, Error *error)
{
    HdfFile file = hdf_open(path, HDF_INSPECT, NULL);
    if (file.id < 0) {
        hdf_report(error, "HDF5 cannot open", "it");
        return FILE_DAMAGED;
    }
    Verdict verdict = hdf_get_provenance(file.id, STATE_FORMAT, &header->provenance, error);
    if (verdict == FILE_GOOD &&
        !(read_state_attributes(file.id, header, error) && read_search_attributes(file.id, header, error) &&
          check_shapes(file.id, header, error)))
        verdict = FILE_DAMAGED;
    hdf_close_file(&file);
    return verdict;
}

bool state_read_header(const char *path, StateHeader *header, Error *error)
{
    *header = (StateHeader){.verdict = check_is_hdf5(path, error)};
    if (header->verdict != FILE_GOOD)
        return false;
    HdfGuard guard;
    hdf_enter(&guard);
    header->verdict = read_metadata(path, header, error);
    if (guard.fault) {
        header->verdict = FILE_UNREADABLE;
        hdf_report(error, "cannot read", path);
    } else if (header->verdict != FILE_GOOD) {
        error_prefix(error, header->verdict == FILE_DAMAGED ? "%s is damaged: " : "cannot use %s: ", path);
    }
    if (header->verdict != FILE_GOOD)
        state_header_free(header);
    return hdf_leave(&guard, header->verdict == FILE_GOOD);
}

bool state_share_header(Team *team, const char *path, StateHeader *header, Error *error)
{
    *header = (StateHeader){0};
    bool ok = !team_is_root(team) || state_read_header(path, header, error);
    team_broadcast(team, header, sizeof *header);
    if (!team_is_root(team))
        header->provenance.config = NULL;
    return team_agree(team, ok, error);
}

int64_t measures_checksum(const int64_t *measures, int64_t count)
{
    return (int64_t)crc32_z(0, (const Bytef *)measures, (size_t)count * sizeof *measures);
}

Verdict state_read_measures(const char *path, int64_t *measures, int64_t count, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    HdfFile file = hdf_open(path, HDF_INSPECT, NULL);
    int64_t checksum = 0;
    bool ok = file.id >= 0 && hdf_get_number(file.id, "measures_checksum", &checksum) &&
              hdf_get_array(file.id, "measures", measures, 8 * count) &&
              checksum == measures_checksum(measures, count);
    hdf_close_file(&file);
    if (guard.fault)
        hdf_report(error, "cannot read", path);
    else if (!ok)
        error_set(error, STATUS_FAILED, "%s lacks what the study has measured of it", path);
    hdf_leave(&guard, ok);
    return guard.fault ? FILE_UNREADABLE : ok ? FILE_GOOD : FILE_DAMAGED;
}
