/* Cells move a band or a chunk at a time, so memory stays small, and no transfer comes near the 2 GiB at
 * which MPI-IO fails.
 *
 * In a state that is stored whole, blocks that lie side by side share the rows of the file, and a file system
 * is slow at many short pieces. So neighbouring ranks form a trading group, which has nothing to do with a
 * study's groups. They trade their bands, until each rank has some of the rows at the width of the whole
 * group. Each rank then makes one transfer. This method is called two-phase I/O. Open MPI's collective calls
 * do it too, but at a cost that grows with the number of ranks. */
#include "cells.h"

#include "base/bits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_BYTES = 1 << 20 };

/* The size of a band whose rows the ranks trade. A test's build lowers it, so that a few cells reach code
 * that otherwise needs terabytes. */
#ifndef SHARED_BAND_BYTES
#define SHARED_BAND_BYTES (4 << 20)
#endif

typedef struct {
    int64_t first, count;
} Range;

/* One rank's progress through its block, while a layer is read or written. */
typedef struct {
    Team *team;
    const Decomposition *cut;
    Region block;
    Band band;
    int64_t steps;
    bool goes_by_chunks; /* each step takes one chunk, and not a band of whole rows */

    /* For two-phase I/O: the group's ranks, and the bytes that they hold of each row. A group is consecutive
     * ranks in one row of the grid. It is empty if no rows are traded. */
    Range group, group_bytes;
    uint8_t *wide_rows; /* this rank's share of a band's rows, at the width of the group */
    uint8_t *message;   /* one block's part of those rows, on its way to or from that block */
} Transfer;

static Range bytes_of_block(const Decomposition *cut, int64_t rank)
{
    Region block = decomposition_block(cut, rank);
    return (Range){block.column / 8, divide_up(block.columns, 8)};
}

/* Finds this rank's group, and allocates the buffers for trading. A group has no more ranks than a band has
 * rows, so that each rank gets a share. */
static bool join_group(Transfer *transfer, int64_t band_rows, Error *error)
{
    const Decomposition *cut = transfer->cut;
    int64_t rank = transfer->team->rank, column = rank % cut->grid.columns, place = column % band_rows;
    Range group = {rank - place, min64(band_rows, cut->grid.columns - (column - place))};
    transfer->group = group;
    Range first = bytes_of_block(cut, group.first), last = bytes_of_block(cut, group.first + group.count - 1);
    transfer->group_bytes = (Range){first.first, last.first + last.count - first.first};
    int64_t share = divide_up(band_rows, group.count);
    TRY(transfer->wide_rows = memory_allocate(share * transfer->group_bytes.count + 8, 1, error));
    transfer->message = memory_allocate(share, divide_up(decomposition_largest(cut).columns, 8), error);
    return transfer->message != NULL;
}

static bool prepare_bands(Transfer *transfer, int bitplanes, bool trades, Error *error)
{
    Extent largest = decomposition_largest(transfer->cut),
           own = {transfer->block.rows, transfer->block.columns};
    int64_t bytes = trades ? SHARED_BAND_BYTES : BAND_BYTES;
    int64_t rows = clamp64(bytes / 8 / bitplanes / words_for(largest.columns), 1, largest.rows);
    transfer->steps = divide_up(own.rows, rows);
    return band_create(&transfer->band, own, bitplanes, rows, error) &&
           (!trades || join_group(transfer, rows, error));
}

/* Not collective. Allocates the band, and joins a group unless the state is chunked. Call transfer_free after
 * a failure too. */
static bool transfer_prepare(Transfer *transfer, bool is_chunked, int bitplanes, Error *error)
{
    transfer->block = decomposition_block(transfer->cut, transfer->team->rank);
    if (region_is_empty(transfer->block))
        return true;
    if (!transfer->goes_by_chunks)
        return prepare_bands(transfer, bitplanes, !is_chunked && transfer->cut->grid.columns > 1, error);
    Extent largest = {LONGEST_CHUNK_SIDE, LONGEST_CHUNK_SIDE};
    return band_create(&transfer->band, largest, bitplanes, largest.rows, error);
}

static void transfer_free(Transfer *transfer)
{
    band_free(&transfer->band);
    free(transfer->wide_rows);
    free(transfer->message);
}

/* Moves the band to the next rows, or to the block's part of `chunk`. It returns false if the chunk lies
 * outside the block. */
static bool move_band(Transfer *transfer, Region chunk)
{
    Region block = transfer->block;
    if (transfer->goes_by_chunks) {
        transfer->band.area = region_moved(region_intersection(chunk, block), -block.row, -block.column);
        transfer->band.region = (Region){0};
    }
    return !region_is_empty(transfer->band.area) && band_next(&transfer->band);
}

/* Collective. Adds up the ranks' parts of a sum. A failure in MPI-IO may have left some ranks behind, so the
 * ranks first agree that there was none. */
static CellSum add_up(HdfFile *file, CellSum own)
{
    uint64_t parts[] = {own.sum, own.population};
    if (hdf_agree(file, &(Error){0}))
        team_sum(file->team, parts, COUNT_OF(parts));
    return (CellSum){parts[0], parts[1]};
}

/* The rows of the band that a rank of the group reads or writes. */
static Range share_of(const Transfer *transfer, int64_t rank)
{
    int64_t place = rank - transfer->group.first, rows = transfer->band.region.rows;
    int64_t first = place * rows / transfer->group.count;
    return (Range){first, (place + 1) * rows / transfer->group.count - first};
}

/* What this rank reads or writes in the present step, in the universe's coordinates. */
static Region file_region(const Transfer *transfer)
{
    Region band = region_moved(transfer->band.region, transfer->block.row, transfer->block.column);
    if (!transfer->group.count)
        return band;
    Range own = share_of(transfer, transfer->team->rank), bytes = transfer->group_bytes;
    return (Region){band.row + own.first, 8 * bytes.first, own.count, 8 * bytes.count};
}

static uint8_t *file_bytes(const Transfer *transfer)
{
    return transfer->group.count ? transfer->wide_rows : transfer->band.bytes;
}

/* Moves cells from the group's bands to its wide rows for writing, or back for reading. In each step a rank
 * sends to one rank and receives from another, round a ring. A rank whose file has failed still trades, or
 * the others would wait for it. */
static void trade_rows(const Transfer *transfer, bool is_writing)
{
    Team *team = transfer->team;
    Range group = transfer->group;
    if (!group.count)
        return;
    int64_t own_rows = share_of(transfer, team->rank).count, width = divide_up(transfer->block.columns, 8);
    for (int64_t step = 0, place = team->rank - group.first; step < group.count; step++) {
        int64_t sharer = group.first + (place + step) % group.count;
        int64_t owner = group.first + (place + group.count - step) % group.count;
        Range share = share_of(transfer, sharer), part = bytes_of_block(transfer->cut, owner);
        uint8_t *narrow = transfer->band.bytes + share.first * width, *message = transfer->message;
        uint8_t *wide = transfer->wide_rows + (part.first - transfer->group_bytes.first);
        if (is_writing)
            team_trade(team, narrow, share.count * width, sharer, message, own_rows * part.count, owner);
        for (int64_t row = 0; row < own_rows; row++, wide += transfer->group_bytes.count) {
            uint8_t *piece = message + row * part.count;
            memcpy(is_writing ? wide : piece, is_writing ? piece : wide, (size_t)part.count);
        }
        if (!is_writing)
            team_trade(team, message, own_rows * part.count, owner, narrow, share.count * width, sharer);
    }
}

/* Says where in the file the present step's cells of one bitplane go. */
static FilePart part_of(const Transfer *transfer, const OwnChunks *chunks, int64_t step,
                        int64_t bitplane_offset)
{
    Region region = file_region(transfer), chunk = {0};
    int64_t pitch = divide_up(transfer->cut->universe.columns, 8);
    if (transfer->goes_by_chunks) {
        chunk = chunk_region(chunks, chunks->numbers[step]);
        pitch = chunks->shape.columns;
        bitplane_offset += chunks->places[step] * chunks->shape.rows * pitch;
    }
    return (FilePart){.region = region,
                      .offset = bitplane_offset + (region.row - chunk.row) * pitch +
                                (region.column - chunk.column) / 8,
                      .pitch = pitch,
                      .bytes = file_bytes(transfer)};
}

bool cells_write(Spool *spool, const LiveState *state, int layer, const OwnChunks *chunks,
                 const BitplaneOffsets offsets, Error *error)
{
    int bitplanes = rule_bitplanes(&state->provenance->universe.rule);
    bool is_chunked = chunks->shape.rows;
    Transfer transfer = {.team = state->team, .cut = state->cut, .goes_by_chunks = is_chunked};
    bool ok = team_agree(state->team, transfer_prepare(&transfer, is_chunked, bitplanes, error), error);
    if (is_chunked && !region_is_empty(transfer.block))
        transfer.steps = chunks->count;
    for (int64_t step = 0; ok && step < transfer.steps; step++) {
        if (!move_band(&transfer, is_chunked ? chunk_region(chunks, chunks->numbers[step]) : (Region){0}))
            continue;
        band_read(&transfer.band, state_layer(state, layer));
        for (int bitplane = 0; bitplane < bitplanes; bitplane++) {
            band_pack_bitplane(&transfer.band, bitplane);
            trade_rows(&transfer, true);
            FilePart part = part_of(&transfer, chunks, step, offsets[bitplane]);
            part.layer = layer;
            part.bitplane = bitplane;
            spool_put(spool, part);
        }
    }
    transfer_free(&transfer);
    return ok;
}

/* A block that keeps every cell is quickest to fill in whole rows, even from a chunked state. HDF5 then
 * supplies zeros for the missing chunks. */
CellSum cells_read(HdfFile *file, const StoredLayer *layer, ChunkList *chunks, const Decomposition *cut,
                   Block *block)
{
    Extent universe = cut->universe;
    bool covers_all = layer->box.rows == universe.rows && layer->box.columns == universe.columns;
    bool goes_by_chunks = chunks && block && (!covers_all || block_lists_occupied(block));
    Transfer transfer = {.team = file->team, .cut = cut, .goes_by_chunks = goes_by_chunks};
    if (!transfer_prepare(&transfer, chunks != NULL, layer->bitplanes, &(Error){0}))
        hdf_fail_errno(file, ENOMEM);
    /* The list is in reading order, so the chunks that share rows with the block are one stretch of it. */
    Region own = transfer.block;
    int64_t first = goes_by_chunks ? chunk_list_count_above(chunks, own.row - LONGEST_CHUNK_SIDE + 1) : 0;
    if (goes_by_chunks)
        transfer.steps = chunk_list_count_above(chunks, own.row + own.rows) - first;
    bool ok = hdf_agree(file, &(Error){0});
    CellSum sum = {0};
    for (int64_t step = 0; ok && step < transfer.steps; step++) {
        if (!move_band(&transfer, goes_by_chunks ? chunk_list_at(chunks, first + step) : (Region){0}))
            continue;
        for (int bitplane = 0; bitplane < layer->bitplanes; bitplane++) {
            layer_read(file, layer, bitplane, file_region(&transfer), file_bytes(&transfer));
            checksum_add_bitplane(&sum, file_bytes(&transfer), file_region(&transfer), bitplane);
            trade_rows(&transfer, false);
            band_unpack_bitplane(&transfer.band, bitplane);
        }
        if (hdf_ok(file))
            band_write(&transfer.band, block);
    }
    transfer_free(&transfer);
    return add_up(file, sum);
}

/* No block is filled here, so each rank simply reads one stretch of the file. */
CellSum cells_sum(HdfFile *file, const StoredLayer *layer, ChunkList *chunks)
{
    const Team *team = file->team;
    int64_t width = divide_up(layer->box.columns, 8), bytes = min64(width, BAND_BYTES),
            rows = BAND_BYTES / bytes;
    int64_t across = divide_up(width, bytes),
            pieces = chunks ? chunks->count : across * divide_up(layer->box.rows, rows);
    int64_t share = divide_up(pieces, team->size), end = min64(pieces, share * (team->rank + 1));
    uint8_t *buffer = hdf_allocate(file, min64(BAND_BYTES, region_bytes(layer->box)) + 8, 1);
    CellSum sum = {0};
    for (int64_t piece = share * team->rank; hdf_ok(file) && piece < end; piece++) {
        Region region = chunks ? chunk_list_at(chunks, piece)
                               : region_intersection((Region){layer->box.row + piece / across * rows,
                                                              layer->box.column + piece % across * bytes * 8,
                                                              rows, bytes * 8},
                                                     layer->box);
        for (int bitplane = 0; bitplane < layer->bitplanes; bitplane++) {
            layer_read(file, layer, bitplane, region, buffer);
            checksum_add_bitplane(&sum, buffer, region, bitplane);
        }
    }
    free(buffer);
    return add_up(file, sum);
}
