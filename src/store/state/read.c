/* Reads the cells of a state, and tells a corrupt file from a read that failed.
 *
 * The ranks read through MPI-IO, and add up the checksum on the way. But Open MPI can swallow an error and
 * deliver zeros, so a wrong checksum only raises a suspicion. Each rank then reads its part again through
 * HDF5's serial driver, which reports every error. The file is corrupt only if that reading has no error and
 * fails the check too. */
#include "cells.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Team *team;
    const char *path;
    StateHeader *header;
    int64_t first_layer, last_layer;
    bool reads_finder;

    /* Where the layers and the finder's numbers go. Without a cut, they are only checked. */
    const Decomposition *cut;
    Block *blocks[MOST_LAYERS];
    int64_t *numbers;

    CellSum sums[MOST_LAYERS];
} Reading;

static void check_cells(HdfFile *file, const StateHeader *header, const CellSum *sums)
{
    const Universe *universe = &header->provenance.universe;
    if (universe->has_twin &&
        strcmp(checksum_text(sums[1], header->generation, universe).text, header->twin_checksum.text) != 0)
        hdf_reject(file, "its /twin does not match its checksum");
    if (strcmp(checksum_text(*sums, header->generation, universe).text, header->checksum.text) != 0)
        hdf_reject(file, "its checksum does not match its content");
    if ((int64_t)sums->population != header->population)
        hdf_reject(file, "its population does not match its cells");
}

/* Reads the finder's numbers, and checks them together with the finder's copies. Only rank 0 does the
 * reading. */
static void read_finder_numbers(HdfFile *file, const Reading *reading)
{
    const StateHeader *header = reading->header;
    int64_t count = header->finder_numbers;
    if (count == 0 && header->finder_copies == 0)
        return;
    HdfDataset dataset = hdf_open_dataset(file, FINDER_NUMBERS, HDF_INT64, 1);
    if (reading->team && !team_is_root(reading->team))
        return;
    int64_t *numbers = reading->numbers ? reading->numbers : hdf_allocate(file, count, sizeof *numbers);
    hdf_read(file, &dataset, (HdfBox){{0}, {count}}, numbers);
    if (hdf_ok(file) &&
        finder_checksum(reading->sums, header->finder_copies, numbers, count) != header->finder_checksum)
        hdf_reject(file, "its /search does not match its checksum");
    if (numbers != reading->numbers)
        free(numbers);
}

static Verdict read_once(Reading *reading, HdfAccess access, Error *error)
{
    const Universe *universe = &reading->header->provenance.universe;
    HdfFile file;
    hdf_open(&file, reading->path, access, reading->team);
    Region box = reading->header->box;
    ChunkList *chunks = reading->header->is_chunked ? chunk_list_open(&file, box) : NULL;
    for (int64_t index = reading->first_layer; index <= reading->last_layer; index++) {
        StoredLayer layer = layer_open(&file, index, universe, box);
        reading->sums[index] = reading->cut
                                   ? cells_read(&file, &layer, chunks, reading->cut, reading->blocks[index])
                                   : cells_sum(&file, &layer, chunks);
    }
    free(chunks);
    if (reading->first_layer == 0)
        check_cells(&file, reading->header, reading->sums);
    if (reading->reads_finder)
        read_finder_numbers(&file, reading);
    hdf_close(&file, error);
    return file.verdict;
}

/* Reads and checks the layers, a second time if they seem corrupt, and sets the header's verdict. */
static bool read_layers(Reading *reading, Error *error)
{
    StateHeader *header = reading->header;
    if (header->is_tree)
        return tree_state_load(reading->team, reading->path, header, reading->cut, reading->blocks[0],
                               reading->sums, error);
    /* In a chunked file each rank looks up its own chunks, so rank 0 cannot read the metadata for all. */
    header->verdict = read_once(reading, header->is_chunked ? HDF_READ_APART : HDF_READ_SHARED, error);
    if (header->verdict != FILE_CORRUPT)
        return header->verdict == FILE_GOOD;
    Reading again = {reading->team, reading->path, header, .last_layer = header_last_layer(header),
                     .reads_finder = true};
    header->verdict = read_once(&again, HDF_READ_APART, error);
    if (header->verdict != FILE_GOOD)
        return false;
    header->verdict = FILE_UNREADABLE;
    return fail(error, "cannot read %s: the file is sound, but the first reading of it failed",
                reading->path);
}

bool state_verify(Team *team, const char *path, StateHeader *header, CellSum *sum, Error *error)
{
    Reading reading = {team, path, header, .last_layer = header_last_layer(header), .reads_finder = true};
    bool ok = read_layers(&reading, error);
    if (sum)
        *sum = reading.sums[0];
    return ok;
}

bool state_check_sums(const char *path, const CellSum sums[MOST_LAYERS], Error *error)
{
    StateHeader header;
    TRY(state_read_header(path, &header, error));
    Reading reading = {.path = path, .header = &header, .last_layer = -1, .reads_finder = true};
    memcpy(reading.sums, sums, sizeof reading.sums);
    Verdict verdict = read_once(&reading, HDF_READ_APART, error);
    state_header_free(&header);
    return verdict == FILE_GOOD;
}

bool state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut, Block *block,
                Block *twin, Error *error)
{
    return read_layers(&(Reading){team, path, header, .last_layer = header->provenance.universe.has_twin,
                                  .cut = cut, .blocks = {block, twin}},
                       error);
}

bool state_load_finder(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                       const FinderRecord *record, Error *error)
{
    Reading reading = {team,
                       path,
                       header,
                       .first_layer = 1,
                       .last_layer = header->finder_copies,
                       .reads_finder = true,
                       .cut = cut,
                       .numbers = record->numbers};
    for (int64_t copy = 0; copy < header->finder_copies; copy++)
        reading.blocks[1 + copy] = record->copies[copy];
    return read_layers(&reading, error);
}
