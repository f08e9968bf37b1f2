/* Reads the cells of a state, and tells damage from a read that failed.
 *
 * The ranks read through MPI-IO, and add up the checksum on the way. But Open MPI can swallow an error and
 * deliver zeros, so a wrong checksum only raises a suspicion. Each rank then reads its part again through
 * HDF5's serial driver, which reports every error. The file is damaged only if that reading has no error and
 * fails the check too. */
#include "slab.h"

#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Team *team;
    const char *path;
    StateHeader *header;
    bool is_second; /* the reading that decides about damage */
    HdfGuard guard;
    HdfFile file;
    CellSum sums[MOST_LAYERS];
} Reading;

static bool unreadable(const Reading *reading, Error *error)
{
    if (!reading->is_second)
        return hdf_fail(error, "cannot read", reading->path);
    hdf_report(error, "HDF5 cannot read", "it");
    error_prefix(error, "%s is damaged: ", reading->path);
    return false;
}

static bool all_read(const Reading *reading, bool ok, Error *error)
{
    return team_agree_or_abort(reading->team, ok || unreadable(reading, error), error);
}

/* Memory that is lacking is a fault of the system like any other. */
static void *allocate(int64_t bytes)
{
    void *memory = calloc((size_t)bytes + 8, 1);
    if (!memory)
        hdf_note_fault(ENOMEM);
    return memory;
}

/* In a repacked file each rank looks up its own chunks, so the metadata cannot be read for all. */
static bool begin(Reading *reading, Error *error)
{
    hdf_enter(&reading->guard);
    bool is_shared = !reading->is_second && !reading->header->is_repacked;
    reading->file = hdf_open(reading->path, HDF_INSPECT, is_shared ? reading->team : NULL);
    return all_read(reading, reading->file.id >= 0, error);
}

/* A fault on any rank overrules `ok`. Nothing was written, so closing cannot lose anything. */
static Verdict end(Reading *reading, bool ok, Error *error)
{
    bool is_sound = team_agree(reading->team,
                               !reading->guard.fault || hdf_fail(error, "cannot read", reading->path), error);
    bool is_open_everywhere = team_agree(reading->team, reading->file.id >= 0, &(Error){0});
    if (is_open_everywhere || !reading->file.is_shared)
        hdf_close_file(&reading->file);
    hdf_leave(&reading->guard, ok);
    return !is_sound ? FILE_UNREADABLE : ok ? FILE_GOOD : FILE_DAMAGED;
}

static bool check_cells(const Reading *reading, Error *error)
{
    const StateHeader *header = reading->header;
    CellSum sum = reading->sums[0];
    if (strcmp(checksum_text(sum, header->generation, &header->provenance.universe).text,
               header->checksum.text) != 0)
        return fail(error, "%s is damaged: its checksum does not match its content", reading->path);
    return (int64_t)sum.population == header->population ||
           fail(error, "%s is damaged: its population does not match its cells", reading->path);
}

/* Rank 0 reads the search's numbers into the record, and checks them with the sums of its layers. */
static bool check_search(const Reading *reading, const SearchRecord *record, Error *error)
{
    bool is_root = team_is_root(reading->team);
    hsize_t count;
    hid_t numbers = hdf_open_dataset(reading->file.id, NUMBERS_NAME, sizeof(int64_t), 1, &count);
    bool ok =
        numbers >= 0 && (!is_root || (record->numbers && hdf_transfer(HDF_READ, numbers, H5T_NATIVE_INT64,
                                                                      (HdfBox){{0}, {record->number_count}},
                                                                      record->numbers, false)));
    ok = all_read(reading, ok, error);
    hdf_close(numbers);
    return ok && team_agree(
                     reading->team,
                     !is_root || search_checksum(reading->sums, record) == reading->header->search_checksum ||
                         fail(error, "%s is damaged: its /search does not match its checksum", reading->path),
                     error);
}

/* Each rank reads one stretch of the file, so that no grid is needed. */
static bool sum_stretch(const Team *team, const LayerCells *cells, const Universe *universe, CellSum *sum)
{
    int64_t width = divide_up(universe->columns, 8), bytes = min64(width, SLAB_BYTES),
            rows = SLAB_BYTES / bytes;
    int64_t across = divide_up(width, bytes), pieces = across * divide_up(universe->rows, rows);
    int64_t share = divide_up(pieces, team->size), last = min64(pieces, share * (team->rank + 1));
    uint8_t *slab = allocate(min64(rows, universe->rows) * bytes);
    bool ok = slab != NULL;
    for (int64_t piece = share * team->rank; ok && piece < last; piece++) {
        Region region =
            region_intersection((Region){piece / across * rows, piece % across * bytes * 8, rows, bytes * 8},
                                (Region){0, 0, universe->rows, universe->columns});
        for (int plane = 0; ok && plane < cells->planes; plane++) {
            ok = hdf_transfer(HDF_READ, cells->datasets[plane], H5T_NATIVE_UINT8, cells_box(region), slab,
                              false);
            checksum_add_plane(sum, slab, region, plane);
        }
    }
    free(slab);
    return ok;
}

/* Into the block, or else into the copy. */
static bool load_slabs(const LayerCells *cells, const Slabs *slabs, Block *block, Copy *copy, CellSum *sum)
{
    bool ok = true;
    for (int64_t round = 0; round < slabs->rounds && (ok || slabs->merging != MERGED_BY_NONE); round++) {
        Region region = slabs_region(slabs, round);
        for (int plane = 0; plane < cells->planes; plane++) {
            ok &= slabs_transfer(slabs, HDF_READ, cells->datasets[plane], round);
            if (!ok || region_is_empty(region))
                continue;
            checksum_add_plane(sum, (const uint8_t *)slabs->words, region, plane);
            rows_from_bytes(slabs->words, region);
            if (cells->planes > 1)
                rows_copy(slabs->rows + plane * slabs->pitch, slabs->stride, slabs->words, slabs->pitch,
                          region);
        }
        if (!ok || region_is_empty(region))
            continue;
        int64_t row = region.row - slabs->block.row;
        if (copy)
            copy_write_rows(copy, row, region.rows, slabs->rows);
        else
            block_write_rows(block, row, region.rows, slabs->rows, slabs->pitch);
    }
    return ok;
}

/* Without slabs, the cells are only added up. */
static bool read_layer(Reading *reading, int64_t layer, const Slabs *slabs, Block *block, Copy *copy,
                       Error *error)
{
    const Universe *universe = &reading->header->provenance.universe;
    LayerCells cells;
    CellSum *sum = &reading->sums[layer];
    bool ok = all_read(reading, layer_open(&cells, reading->file.id, layer, universe), error) &&
              all_read(reading,
                       slabs ? load_slabs(&cells, slabs, block, copy, sum)
                             : sum_stretch(reading->team, &cells, universe, sum),
                       error);
    layer_close(&cells);
    sum_over_ranks(reading->team, sum);
    return ok;
}

static Verdict verify(Reading *reading, Error *error)
{
    const StateHeader *header = reading->header;
    bool ok = begin(reading, error);
    for (int64_t layer = 0; ok && layer <= header->search_copies; layer++)
        ok = read_layer(reading, layer, NULL, NULL, NULL, error);
    ok = ok && check_cells(reading, error);
    if (ok && header->search_copies) {
        SearchRecord record = {.copy_count = header->search_copies, .number_count = header->search_numbers};
        record.numbers = team_is_root(reading->team) ? allocate(8 * record.number_count) : NULL;
        ok = check_search(reading, &record, error);
        free(record.numbers);
    }
    return end(reading, ok, error);
}

/* Gives the header its verdict, from that of the first reading. */
static bool conclude(const Reading *first, Verdict verdict, Error *error)
{
    if (verdict == FILE_DAMAGED) {
        Reading second = {
            .team = first->team, .path = first->path, .header = first->header, .is_second = true};
        verdict = verify(&second, error);
        if (verdict == FILE_GOOD) {
            error_set(error, STATUS_FAILED,
                      "cannot read %s: the file is sound, but the first reading of it failed", first->path);
            verdict = FILE_UNREADABLE;
        }
    }
    first->header->verdict = verdict;
    return verdict == FILE_GOOD;
}

bool state_verify(Team *team, const char *path, StateHeader *header, CellSum *sum, Error *error)
{
    Reading reading = {.team = team, .path = path, .header = header};
    bool ok = conclude(&reading, verify(&reading, error), error);
    if (sum)
        *sum = reading.sums[0];
    return ok;
}

/* The search's record if there is one, and else the state's own cells. */
static bool load(Reading *reading, const Decomposition *cut, Block *block, const SearchRecord *record,
                 Error *error)
{
    Slabs slabs;
    if (!team_agree(reading->team,
                    slabs_create(&slabs, reading->team, cut,
                                 rule_planes(&reading->header->provenance.universe.rule), error),
                    error)) {
        slabs_free(&slabs);
        return conclude(reading, FILE_UNREADABLE, error);
    }
    bool ok = begin(reading, error);
    if (!reading->file.is_shared && slabs.merging == MERGED_BY_MPI_IO)
        slabs.merging = MERGED_BY_NONE;
    if (record) {
        for (int64_t copy = 0; ok && copy < record->copy_count; copy++)
            ok = read_layer(reading, 1 + copy, &slabs, NULL, record->copies[copy], error);
        ok = ok && check_search(reading, record, error);
    } else {
        ok = ok && read_layer(reading, 0, &slabs, block, NULL, error) && check_cells(reading, error);
    }
    slabs_free(&slabs);
    return conclude(reading, end(reading, ok, error), error);
}

bool state_load(Team *team, const char *path, StateHeader *header, const Decomposition *cut, Block *block,
                Error *error)
{
    return load(&(Reading){.team = team, .path = path, .header = header}, cut, block, NULL, error);
}

bool state_load_search(Team *team, const char *path, StateHeader *header, const Decomposition *cut,
                       const SearchRecord *record, Error *error)
{
    return load(&(Reading){.team = team, .path = path, .header = header}, cut, NULL, record, error);
}
