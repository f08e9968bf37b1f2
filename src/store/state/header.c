/* Reads and checks all of a state but its cells. */
#include "chunks.h"

#include "base/heartbeat.h"
#include "base/words.h"
#include "store/shared_file.h"
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FINDER_NUMBERS = 1 << 24 };

void state_header_free(StateHeader *header)
{
    provenance_free(&header->provenance);
}

/* Finds out whether a file begins as HDF5 files do. It returns an errno, or 0. Only an ordinary file is
 * opened, since reading a pipe would use up its data. */
static int read_signature(const char *path, struct stat *status, bool *matches)
{
    char start[8];
    *matches = false;
    path_refresh(path);
    heartbeat_at_file(path);
    if (stat(path, status) != 0)
        return errno;
    if (!S_ISREG(status->st_mode) || status->st_size < (off_t)sizeof start)
        return 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    errno = EIO; /* for a read that ends before the file does */
    int fault = read(descriptor, start, sizeof start) == sizeof start ? 0 : errno;
    (void)close(descriptor);
    *matches = !fault && starts_as_hdf5(start);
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
        error_set(error, STATUS_FAILED, "%s is corrupt: %s", path,
                  status.st_size ? "it does not begin as HDF5 does" : "it is empty");
        return FILE_CORRUPT;
    }
    const char *kind = S_ISDIR(status.st_mode) ? "a directory" : "no ordinary file";
    error_set(error, STATUS_BAD_INPUT, "%s is %s; name a checkpoint or snapshot file", path,
              S_ISREG(status.st_mode) ? "no HDF5 file" : kind);
    return FILE_FOREIGN;
}

static void read_finder_sizes(HdfFile *file, StateHeader *header)
{
    header->finder_copies = hdf_get_number(file, "search_copies");
    header->finder_checksum = hdf_get_number(file, "search_checksum");
    header->finder_numbers = hdf_open_dataset(file, FINDER_NUMBERS, HDF_INT64, 1).shape[0];
    if (header->finder_copies < 0 || header->finder_copies > MOST_FINDER_COPIES ||
        header->finder_numbers > MOST_FINDER_NUMBERS)
        hdf_reject(file, "its /search has an impossible size");
}

static Region read_box(HdfFile *file, const Universe *universe)
{
    if (universe->boundary != BOUNDARY_OPEN)
        return universe_box(universe);
    HdfDataset cells = hdf_open_dataset(file, "cells", HDF_BYTE, 2);
    Region box = {hdf_get_number(file, "origin_row"), hdf_get_number(file, "origin_column"), cells.shape[0],
                  saturating_multiply(8, cells.shape[1])};
    if (!region_is_empty(box) && box.column % 8 == 0 &&
        region_holds((Region){-PLANE_ORIGIN, -PLANE_ORIGIN, 2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN}, box))
        return region_moved(box, PLANE_ORIGIN, PLANE_ORIGIN);
    hdf_reject(file, "its /cells does not lie on the plane");
    return universe_box(universe);
}

static ShortText read_checksum(HdfFile *file, const char *name)
{
    char *text = hdf_get_text(file, name);
    ShortText checksum = short_text("%s", text ? text : "");
    free(text);
    return checksum;
}

static void read_metadata(HdfFile *file, StateHeader *header)
{
    hdf_get_provenance(file, STATE_FORMAT, &header->provenance);
    header->generation = hdf_get_number(file, "generation");
    if (header->generation < 0)
        hdf_reject(file, "its generation is negative");
    header->population = hdf_get_number(file, "population");
    header->is_tree = header->provenance.is_version_4;
    header->checksum = read_checksum(file, header->is_tree ? TREE_CHECKSUM : "checksum");
    if (header->is_tree) {
        tree_state_read_header(file, header);
        return;
    }
    if (header->provenance.universe.has_twin)
        header->twin_checksum = read_checksum(file, "twin_checksum");
    header->settled = settled_read(file);
    if (hdf_has_attribute(file, "search_copies"))
        read_finder_sizes(file, header);
    header->box = read_box(file, &header->provenance.universe);
    header->is_chunked = chunks_check(file, header->box);
    for (int64_t index = 0; hdf_ok(file) && index <= header_last_layer(header); index++) {
        StoredLayer layer = layer_open(file, index, &header->provenance.universe, header->box);
        for (int bitplane = 0; bitplane < layer.bitplanes; bitplane++)
            header->is_chunked |= layer.datasets[bitplane].is_chunked;
    }
}

bool state_read_header(const char *path, StateHeader *header, Error *error)
{
    *header = (StateHeader){.verdict = check_is_hdf5(path, error)};
    TRY(header->verdict == FILE_GOOD);
    HdfFile file;
    hdf_open(&file, path, HDF_READ_APART, NULL);
    read_metadata(&file, header);
    if (!hdf_close(&file, error))
        state_header_free(header);
    header->verdict = file.verdict;
    return hdf_ok(&file);
}

bool state_share_header(Team *team, const char *path, StateHeader *header, Error *error)
{
    *header = (StateHeader){0};
    bool ok = team_root_does(team, state_read_header(path, header, error), error);
    team_broadcast(team, header, sizeof *header);
    if (!team_is_root(team))
        header->provenance.config = NULL;
    return ok;
}

Verdict state_read_measures(const char *path, int64_t *measures, int64_t count, Error *error)
{
    HdfFile file;
    hdf_open(&file, path, HDF_READ_APART, NULL);
    int64_t checksum = hdf_get_number(&file, "measures_checksum");
    HdfDataset dataset = hdf_open_dataset(&file, "measures", HDF_INT64, 1);
    hdf_read(&file, &dataset, (HdfBox){{0}, {count}}, measures);
    if (dataset.shape[0] != count || checksum != measures_checksum(measures, count))
        hdf_reject(&file, "its /measures does not match its checksum");
    if (!hdf_close(&file, error) && file.verdict == FILE_CORRUPT)
        error_set(error, STATUS_FAILED, "%s lacks what the study has measured of it", path);
    return file.verdict;
}
