/* Cells move a band at a time, so memory stays small, and no transfer comes near the 2 GiB at which MPI-IO
 * fails.
 *
 * Blocks that lie side by side share the rows of the file, and a file system is slow at many short pieces. A
 * collective transfer joins them up. But Open MPI gathers and sorts the list of all ranks' pieces on every
 * rank, which soon takes longer than the writing, and then more memory than there is. So with many pieces we
 * do two-phase I/O ourselves: a group of neighbours trades bands, until each has some of the rows at the
 * width of the whole group, and then each makes one independent transfer. */
#include "cells.h"

#include "backend/band.h"
#include "base/bits.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { BAND_BYTES = 1 << 20 };

/* A test's build lowers these, to reach with a few cells what otherwise takes terabytes. */
#ifndef SHARED_BAND_BYTES
#define SHARED_BAND_BYTES (4 << 20)
#endif
#ifndef MOST_COLLECTIVE_PIECES
#define MOST_COLLECTIVE_PIECES (1 << 17)
#endif

typedef struct {
    int64_t first, count;
} Range;

/* One rank's way through its block. */
typedef struct {
    HdfFile *file;
    const Decomposition *cut;
    Region block;
    Band band;
    int64_t bands; /* the same on all ranks, so a smaller block ends with empty ones */
    bool is_collective;

    /* For two-phase I/O. The group is consecutive ranks in one row of the grid, or else empty. */
    Range group, group_bytes;
    uint8_t *wide_rows; /* this rank's share of a band's rows, at the width of the group */
    uint8_t *message;   /* one block's part of those */
} Transfer;

static Range bytes_of_block(const Decomposition *cut, int64_t rank)
{
    Region block = decomposition_block(cut, rank);
    return (Range){block.column / 8, divide_up(block.columns, 8)};
}

/* A group has no more ranks than a band has rows, so that each gets a share. */
static void join_group(Transfer *transfer, int64_t rank, int64_t band_rows)
{
    const Decomposition *cut = transfer->cut;
    int64_t column = rank % cut->grid.columns, place = column % band_rows;
    Range group = transfer->group =
        (Range){rank - place, min64(band_rows, cut->grid.columns - (column - place))};
    Range first = bytes_of_block(cut, group.first), last = bytes_of_block(cut, group.first + group.count - 1);
    transfer->group_bytes = (Range){first.first, last.first + last.count - first.first};
    int64_t share = divide_up(band_rows, group.count);
    transfer->wide_rows = hdf_allocate(transfer->file, share, transfer->group_bytes.count);
    transfer->message = hdf_allocate(transfer->file, share, divide_up(decomposition_largest(cut).columns, 8));
}

/* If the file has failed on any rank, there are no bands. */
static Transfer transfer_begin(HdfFile *file, const Decomposition *cut, int planes)
{
    Transfer transfer = {.file = file, .cut = cut, .block = decomposition_block(cut, file->team->rank)};
    Extent largest = decomposition_largest(cut);
    bool shares_rows = cut->grid.columns > 1;
    int64_t bytes = shares_rows ? SHARED_BAND_BYTES : BAND_BYTES;
    int64_t rows = clamp64(bytes / 8 / planes / words_for(largest.columns), 1, largest.rows);
    Error error;
    if (!band_create(&transfer.band, (Extent){transfer.block.rows, transfer.block.columns}, planes, rows,
                     &error))
        hdf_fail_errno(file, ENOMEM);
    transfer.is_collective = shares_rows && cut->universe.rows * cut->grid.columns <= MOST_COLLECTIVE_PIECES;
    if (shares_rows && !transfer.is_collective && !region_is_empty(transfer.block))
        join_group(&transfer, file->team->rank, rows);
    transfer.bands = hdf_agree(file, &error) ? divide_up(largest.rows, rows) : 0;
    return transfer;
}

/* From each rank's part of the sum to the whole. A failure in MPI-IO may have left ranks behind, so that is
 * ruled out first. */
static CellSum add_up(HdfFile *file, CellSum own)
{
    uint64_t parts[] = {own.sum, own.population};
    if (hdf_agree(file, &(Error){0}))
        team_sum(file->team, parts, COUNT_OF(parts));
    return (CellSum){parts[0], parts[1]};
}

static CellSum transfer_end(Transfer *transfer, CellSum own)
{
    band_free(&transfer->band);
    free(transfer->wide_rows);
    free(transfer->message);
    return add_up(transfer->file, own);
}

/* In the universe's coordinates. */
static Region band_region(const Transfer *transfer)
{
    Region band = transfer->band.region;
    return (Region){transfer->block.row + band.row, transfer->block.column, band.rows, band.columns};
}

/* The rows of the band that a rank of the group reads or writes. */
static Range share_of(const Transfer *transfer, int64_t rank)
{
    int64_t place = rank - transfer->group.first, rows = transfer->band.region.rows;
    int64_t first = place * rows / transfer->group.count;
    return (Range){first, (place + 1) * rows / transfer->group.count - first};
}

static HdfBox box_of_wide_rows(const Transfer *transfer)
{
    Range own = share_of(transfer, transfer->file->team->rank), bytes = transfer->group_bytes;
    return (HdfBox){{band_region(transfer).row + own.first, bytes.first}, {own.count, bytes.count}};
}

/* Between the bands of the group and its wide rows. In each step a rank sends to one and receives from
 * another, round a ring. A rank whose file has failed still trades, or the others would wait for it. */
static void trade_rows(const Transfer *transfer, bool is_writing)
{
    Team *team = transfer->file->team;
    Range group = transfer->group;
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

static void write_plane(const Transfer *transfer, const HdfDataset *cells)
{
    HdfBox box = box_of_region(band_region(transfer));
    if (transfer->group.count) {
        trade_rows(transfer, true);
        hdf_write(transfer->file, cells, box_of_wide_rows(transfer), transfer->wide_rows);
    } else if (transfer->is_collective) {
        hdf_write_collectively(transfer->file, cells, box, transfer->band.bytes);
    } else {
        hdf_write(transfer->file, cells, box, transfer->band.bytes);
    }
}

static void read_plane(const Transfer *transfer, const HdfDataset *cells)
{
    HdfBox box = box_of_region(band_region(transfer));
    if (transfer->group.count) {
        hdf_read(transfer->file, cells, box_of_wide_rows(transfer), transfer->wide_rows);
        trade_rows(transfer, false);
    } else if (transfer->is_collective) {
        hdf_read_collectively(transfer->file, cells, box, transfer->band.bytes);
    } else {
        hdf_read(transfer->file, cells, box, transfer->band.bytes);
    }
}

CellSum cells_write(HdfFile *file, const Layer *layer, const Decomposition *cut, const Block *block)
{
    Transfer transfer = transfer_begin(file, cut, layer->planes);
    CellSum sum = {0};
    for (int64_t i = 0; i < transfer.bands; i++) {
        band_next(&transfer.band);
        band_read(&transfer.band, block);
        for (int plane = 0; plane < layer->planes; plane++) {
            band_pack_plane(&transfer.band, plane);
            checksum_add_plane(&sum, transfer.band.bytes, band_region(&transfer), plane);
            write_plane(&transfer, &layer->datasets[plane]);
        }
    }
    return transfer_end(&transfer, sum);
}

CellSum cells_read(HdfFile *file, const Layer *layer, const Decomposition *cut, Block *block)
{
    Transfer transfer = transfer_begin(file, cut, layer->planes);
    CellSum sum = {0};
    for (int64_t i = 0; i < transfer.bands; i++) {
        band_next(&transfer.band);
        for (int plane = 0; plane < layer->planes; plane++) {
            read_plane(&transfer, &layer->datasets[plane]);
            checksum_add_plane(&sum, transfer.band.bytes, band_region(&transfer), plane);
            band_unpack_plane(&transfer.band, plane);
        }
        if (hdf_ok(file))
            band_write(&transfer.band, block);
    }
    return transfer_end(&transfer, sum);
}

/* Each rank reads one stretch of the file, so no cut is needed. */
CellSum cells_sum(HdfFile *file, const Layer *layer, const Universe *universe)
{
    const Team *team = file->team;
    int64_t width = divide_up(universe->columns, 8), bytes = min64(width, BAND_BYTES),
            rows = BAND_BYTES / bytes;
    int64_t across = divide_up(width, bytes), pieces = across * divide_up(universe->rows, rows);
    int64_t share = divide_up(pieces, team->size), end = min64(pieces, share * (team->rank + 1));
    uint8_t *buffer = hdf_allocate(file, min64(rows, universe->rows) * bytes + 8, 1);
    CellSum sum = {0};
    for (int64_t piece = share * team->rank; hdf_ok(file) && piece < end; piece++) {
        Region region =
            region_intersection((Region){piece / across * rows, piece % across * bytes * 8, rows, bytes * 8},
                                (Region){0, 0, universe->rows, universe->columns});
        for (int plane = 0; plane < layer->planes; plane++) {
            hdf_read(file, &layer->datasets[plane], box_of_region(region), buffer);
            checksum_add_plane(&sum, buffer, region, plane);
        }
    }
    free(buffer);
    return add_up(file, sum);
}
