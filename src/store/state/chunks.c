/* The list and the index of a chunked state, which is laid out like this:
 *
 *     attributes and headers | HDF5's index | the chunks | /chunks
 *
 * The index has no checksum in HDF5's 1.8 format. It is kept apart so that we can give it one. In the file,
 * a chunk's position counts from the corner of the state's box. In memory, it counts from the corner of the
 * universe. */
#include "chunks.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <zlib.h>

static uLong add_file_bytes(HdfFile *file, uLong checksum, int64_t begin, int64_t end)
{
    uint8_t bytes[1 << 16];
    for (int64_t at = begin; hdf_ok(file) && at < end; at += sizeof bytes) {
        int64_t length = min64(end - at, sizeof bytes);
        if (watched(file->path.text, read_at(file->descriptor, bytes, length, at)))
            checksum = crc32_z(checksum, bytes, (size_t)length);
        else
            hdf_fail_errno(file, errno);
    }
    return checksum;
}

/* Where the index and the list lie in the file. */
typedef struct {
    int64_t index_begin, index_end, list_begin;
} Places;

static int64_t index_checksum(HdfFile *file, Places places, int64_t count)
{
    uLong checksum = add_file_bytes(file, 0, places.index_begin, places.index_end);
    int64_t list_end = places.list_begin + count * (int64_t)sizeof(ListRow);
    return (int64_t)add_file_bytes(file, checksum, places.list_begin, list_end);
}

static void put_index_attributes(HdfFile *file, Places places, int64_t checksum)
{
    hdf_put_number(file, "index_begin", places.index_begin);
    hdf_put_number(file, "index_end", places.index_end);
    hdf_put_number(file, "index_checksum", checksum);
    hdf_put_number(file, "chunks_offset", places.list_begin);
}

/* Turns the batch's numbers into regions, with positions as the file has them. */
static void spell_batch(const ChunkWalk *walk, Region *rows)
{
    Region box = walk->own->box;
    for (int64_t i = 0; i < walk->count; i++)
        rows[i] = region_moved(chunk_region(walk->own, walk->numbers[i]), -box.row, -box.column);
}

/* Collective. Gives all chunks of one dataset their places. On rank 0, `rows` has room for a batch. It is
 * NULL on the other ranks, which only take part in the walk. */
static void allocate_bitplane(HdfFile *file, const HdfDataset *dataset, const OwnChunks *chunks, Team *team,
                              Region *rows)
{
    for (ChunkWalk walk = {team, .own = chunks}; chunk_walk_next(&walk);)
        if (rows) {
            spell_batch(&walk, rows);
            hdf_allocate_chunks(file, dataset, rows, walk.count, chunks->shape.rows * chunks->shape.columns,
                                walk.first + walk.count < chunks->total);
        }
}

static void write_list_rows(HdfFile *file, const HdfDataset *list, int64_t first, const Region *chunks,
                            int64_t count)
{
    ListRow *stored = hdf_allocate(file, count, sizeof *stored);
    for (int64_t i = 0; stored && i < count; i++) {
        stored[i][LIST_ROW] = chunks[i].row;
        stored[i][LIST_COLUMN] = chunks[i].column;
        stored[i][LIST_HEIGHT] = chunks[i].rows;
        stored[i][LIST_WIDTH] = chunks[i].columns;
    }
    hdf_write(file, list, (HdfBox){{first}, {count, LIST_COLUMNS}}, stored);
    free(stored);
}

/* Collective. Rank 0 writes /chunks, and each rank learns on the way where its own chunks are in that
 * list. */
static void write_list(HdfFile *file, const HdfDataset *list, OwnChunks *chunks, Team *team, Region *rows)
{
    int64_t placed = 0;
    for (ChunkWalk walk = {team, .own = chunks}; chunk_walk_next(&walk);) {
        for (int64_t i = 0; i < walk.count && placed < chunks->count; i++)
            if (walk.numbers[i] == chunks->numbers[placed])
                chunks->places[placed++] = walk.first + i;
        if (rows) {
            spell_batch(&walk, rows);
            write_list_rows(file, list, walk.first, rows, walk.count);
        }
    }
}

/* On rank 0. Extends the file for the index, the cells and the list. The attributes are made now, so that
 * giving them their values later moves nothing in the file. */
static Places make_room(HdfFile *file, const OwnChunks *chunks, int64_t datasets)
{
    hdf_create_unallocated(file, "chunks", HDF_INT64, (int64_t[]){chunks->total, LIST_COLUMNS}, NULL);
    put_index_attributes(file, (Places){0}, 0);
    int64_t index_bytes = datasets * hdf_index_bytes(chunks->total);
    int64_t begin = hdf_extend(file, index_bytes, datasets * chunks_bytes(chunks->total, chunks->shape));
    int64_t cell_bytes = datasets * chunks->total * chunks->shape.rows * chunks->shape.columns;
    return (Places){begin, begin + index_bytes, begin + index_bytes + cell_bytes};
}

int64_t chunks_create(HdfFile *file, OwnChunks *chunks, const LiveState *state)
{
    Team *team = state->team;
    const Universe *universe = &state->provenance->universe;
    int bitplanes = rule_bitplanes(&universe->rule), layers = state_layers(state);
    Places places = team_is_root(team) ? make_room(file, chunks, (int64_t)layers * bitplanes) : (Places){0};
    Region *rows = team_is_root(team) ? hdf_allocate(file, CHUNK_BATCH, sizeof *rows) : NULL;
    for (int index = 0; index < layers; index++) {
        StoredLayer layer = rows ? layer_open(file, index, universe, chunks->box) : (StoredLayer){0};
        for (int bitplane = 0; bitplane < bitplanes; bitplane++)
            allocate_bitplane(file, &layer.datasets[bitplane], chunks, team, rows);
    }
    hdf_flush(file);
    HdfDataset list = hdf_open_dataset(file, "chunks", HDF_INT64, 2);
    write_list(file, &list, chunks, team, rows);
    if (rows && hdf_offset(file, &list) != places.list_begin)
        hdf_reject(file, "HDF5 did not put the chunks where they were expected");
    if (rows)
        put_index_attributes(file, places, index_checksum(file, places, chunks->total));
    free(rows);
    return places.index_end;
}

ChunkList *chunk_list_open(HdfFile *file, Region box)
{
    if (!hdf_has_dataset(file, "chunks"))
        return NULL;
    HdfDataset dataset = hdf_open_dataset(file, "chunks", HDF_INT64, 2);
    if (dataset.shape[1] != LIST_COLUMNS)
        hdf_reject(file, "its /chunks is no list of chunks");
    ChunkList *list = hdf_allocate(
        file, 1, (int64_t)(sizeof *list + min64(dataset.shape[0], CHUNK_BATCH) * sizeof(ListRow)));
    if (list)
        *list = (ChunkList){file, dataset, box, dataset.shape[0], .batch = (ListRow *)(list + 1)};
    return list;
}

static bool is_chunk_of(Region chunk, Region box)
{
    return chunk.row >= 0 && chunk.column >= 0 && chunk.column % 8 == 0 && !region_is_empty(chunk) &&
           chunk.rows <= min64(LONGEST_CHUNK_SIDE, box.rows - chunk.row) &&
           chunk.columns <= min64(LONGEST_CHUNK_SIDE, box.columns - chunk.column);
}

Region chunk_list_at(ChunkList *list, int64_t index)
{
    if (index < list->first || index >= list->first + list->loaded) {
        list->first = index - index % CHUNK_BATCH;
        list->loaded = min64(CHUNK_BATCH, list->count - list->first);
        hdf_read(list->file, &list->dataset, (HdfBox){{list->first}, {list->loaded, LIST_COLUMNS}},
                 list->batch);
    }
    const int64_t *stored = list->batch[index - list->first];
    Region chunk = {.row = stored[LIST_ROW],
                    .column = stored[LIST_COLUMN],
                    .rows = stored[LIST_HEIGHT],
                    .columns = stored[LIST_WIDTH]};
    if (hdf_ok(list->file) && !is_chunk_of(chunk, list->box))
        hdf_reject(list->file, "its /chunks is no list of chunks");
    return hdf_ok(list->file) ? region_moved(chunk, list->box.row, list->box.column) : (Region){0};
}

int64_t chunk_list_count_above(ChunkList *list, int64_t row)
{
    int64_t low = 0, high = list->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (chunk_list_at(list, middle).row < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void check_order(ChunkList *list)
{
    Region last = {0};
    for (int64_t i = 0; hdf_ok(list->file) && i < list->count; i++) {
        Region chunk = chunk_list_at(list, i);
        if (chunk.row == last.row ? chunk.column < last.column + last.columns
                                  : chunk.row < last.row + last.rows)
            hdf_reject(list->file, "its /chunks is no list of chunks");
        last = chunk;
    }
}

/* Checks the index against its checksum, except in two cases. A tool such as h5repack builds another index,
 * which shows in that the list lies elsewhere too. And release 1.2.0 wrote no index for an empty list. */
static void check_index(HdfFile *file, const ChunkList *list)
{
    if (list->count == 0 || hdf_offset(file, &list->dataset) != hdf_get_number(file, "chunks_offset"))
        return;
    Places places = {hdf_get_number(file, "index_begin"), hdf_get_number(file, "index_end"),
                     hdf_get_number(file, "chunks_offset")};
    if (index_checksum(file, places, list->count) != hdf_get_number(file, "index_checksum"))
        hdf_reject(file, "its index of chunks does not match its checksum");
}

/* Without the list, all of the box has to be read. That is right for a state that was stored whole and then
 * compressed, which gzip does at most about 1,000 times. But reading a sparse state that has lost its list
 * could take years, so that is refused. */
static void check_needs_no_list(HdfFile *file, Region box)
{
    enum { MOST_COMPRESSION = 4096 };
    struct stat status = {0};
    if (hdf_ok(file) && fstat(file->descriptor, &status) != 0)
        hdf_fail_errno(file, errno);
    if (hdf_has_attribute(file, "chunks_offset") || region_bytes(box) / MOST_COMPRESSION > status.st_size)
        hdf_reject(file, "it is stored in chunks, and its list of them, /chunks, is missing");
}

bool chunks_check(HdfFile *file, Region box)
{
    ChunkList *list = chunk_list_open(file, box);
    if (!list) {
        check_needs_no_list(file, box);
        return false;
    }
    check_order(list);
    check_index(file, list);
    free(list);
    return true;
}
