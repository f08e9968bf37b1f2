/* The list and the index of a chunked state, which is laid out like this:
 *
 *     attributes and headers | HDF5's index | the chunks | /chunks
 *
 * The index has no checksum in HDF5's 1.8 format. It is kept apart so that we can give it one. */
#include "chunks.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

enum { LIST_COLUMNS = sizeof(Region) / sizeof(int64_t) };

/* In the file, chunks count from the corner of the box, and in memory from that of the universe. */
static void shift_chunks(Chunks *chunks, int64_t rows, int64_t columns)
{
    for (int64_t i = 0; i < chunks->count; i++)
        chunks->at[i] = region_moved(chunks->at[i], rows, columns);
}

static int64_t index_checksum(HdfFile *file, int64_t begin, int64_t end, const Chunks *chunks)
{
    uLong checksum = 0;
    uint8_t bytes[1 << 16];
    for (int64_t at = begin; hdf_ok(file) && at < end; at += sizeof bytes) {
        int64_t length = min64(end - at, sizeof bytes);
        if (read_at(file->descriptor, bytes, length, at))
            checksum = crc32_z(checksum, bytes, (size_t)length);
        else
            hdf_fail_errno(file, errno);
    }
    return (int64_t)crc32_z(checksum, (const Bytef *)chunks->at, (size_t)chunks->count * sizeof(Region));
}

static void put_index_attributes(HdfFile *file, int64_t begin, int64_t end, int64_t checksum, int64_t offset)
{
    hdf_put_number(file, "index_begin", begin);
    hdf_put_number(file, "index_end", end);
    hdf_put_number(file, "index_checksum", checksum);
    hdf_put_number(file, "chunks_offset", offset);
}

int64_t chunks_create(HdfFile *file, Chunks *chunks, const LiveState *state)
{
    const Universe *universe = &state->provenance->universe;
    int64_t layers = state_layers(state), datasets = layers * rule_planes(&universe->rule);
    int64_t shape[] = {chunks->count, LIST_COLUMNS}, chunk_bytes = chunks->shape.rows * chunks->shape.columns;
    hdf_create_unallocated(file, "chunks", HDF_INT64, shape, NULL);
    if (chunks->count == 0)
        return 0;
    put_index_attributes(file, 0, 0, 0, 0);
    Region box = state_box(state);
    shift_chunks(chunks, -box.row, -box.column);
    int64_t index_bytes = datasets * hdf_index_bytes(chunks->count);
    int64_t begin = hdf_extend(file, index_bytes, datasets * chunks_bytes(chunks->count, chunks->shape));
    for (int64_t index = 0; index < layers; index++) {
        StoredLayer layer = layer_open(file, index, universe, box);
        for (int plane = 0; plane < layer.planes; plane++)
            hdf_allocate_chunks(file, &layer.datasets[plane], chunks->at, chunks->count, chunk_bytes);
    }
    hdf_flush(file);
    HdfDataset list = hdf_open_dataset(file, "chunks", HDF_INT64, 2);
    hdf_write(file, &list, (HdfBox){{0}, {chunks->count, LIST_COLUMNS}}, chunks->at);
    int64_t end = begin + index_bytes, offset = end + datasets * chunks->count * chunk_bytes;
    if (hdf_offset(file, &list) != offset)
        hdf_reject(file, "HDF5 did not put the chunks where they were expected");
    put_index_attributes(file, begin, end, index_checksum(file, begin, end, chunks), offset);
    shift_chunks(chunks, box.row, box.column);
    return end;
}

static bool is_chunk_after(Region chunk, Region last, Region box)
{
    bool is_in_order = chunk.row == last.row ? chunk.column >= last.column + last.columns
                                             : chunk.row >= last.row + last.rows;
    return is_in_order && chunk.column >= 0 && chunk.column % 8 == 0 && !region_is_empty(chunk) &&
           chunk.rows <= min64(LONGEST_CHUNK_SIDE, box.rows - chunk.row) &&
           chunk.columns <= min64(LONGEST_CHUNK_SIDE, box.columns - chunk.column);
}

Chunks chunks_read(HdfFile *file, Region box)
{
    if (!hdf_has_dataset(file, "chunks"))
        return (Chunks){0};
    HdfDataset list = hdf_open_dataset(file, "chunks", HDF_INT64, 2);
    Chunks chunks = {.at = hdf_get_array(file, &list)};
    for (Region last = {0}; hdf_ok(file) && chunks.count < list.shape[0];)
        if (list.shape[1] == LIST_COLUMNS && is_chunk_after(chunks.at[chunks.count], last, box))
            last = chunks.at[chunks.count++];
        else
            hdf_reject(file, "its /chunks is no list of chunks");
    shift_chunks(&chunks, box.row, box.column);
    return chunks;
}

/* A tool such as h5repack builds another index, and then the list lies elsewhere too. */
void chunks_check_index(HdfFile *file, Chunks *chunks, Region box)
{
    if (chunks->count == 0)
        return;
    HdfDataset list = hdf_open_dataset(file, "chunks", HDF_INT64, 2);
    if (hdf_offset(file, &list) != hdf_get_number(file, "chunks_offset"))
        return;
    shift_chunks(chunks, -box.row, -box.column);
    int64_t begin = hdf_get_number(file, "index_begin"), end = hdf_get_number(file, "index_end");
    if (index_checksum(file, begin, end, chunks) != hdf_get_number(file, "index_checksum"))
        hdf_reject(file, "its index of chunks does not match its checksum");
}
