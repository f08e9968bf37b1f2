#include "relay.h"

#include "base/memory.h"
#include "engine/team.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t first, count;
} Range;

static Range bytes_of_block(const Decomposition *cut, int64_t rank)
{
    Region block = decomposition_block(cut, rank);
    return (Range){block.column / 8, divide_up(block.columns, 8)};
}

bool relay_create(Relay *relay, Team *team, const Decomposition *cut, int64_t slab_rows, Error *error)
{
    /* With more ranks than a slab has rows, some would have no share, and the others more than a slab. */
    int64_t place = team->rank % cut->grid.columns, lead = place % slab_rows;
    int64_t first_rank = team->rank - lead, ranks = min64(slab_rows, cut->grid.columns - (place - lead));
    Range first = bytes_of_block(cut, first_rank), last = bytes_of_block(cut, first_rank + ranks - 1);
    int64_t width = last.first + last.count - first.first, share = divide_up(slab_rows, ranks);
    *relay =
        (Relay){team, cut, first_rank, ranks, first.first, width, memory_allocate(share, width, error), NULL};
    relay->parcel = memory_allocate(share, divide_up(decomposition_largest(cut).columns, 8), error);
    return relay->merged && relay->parcel;
}

void relay_free(Relay *relay)
{
    free(relay->merged);
    free(relay->parcel);
}

static Range share_of(const Relay *relay, int64_t rank, int64_t rows)
{
    int64_t member = rank - relay->first_rank, first = member * rows / relay->ranks;
    return (Range){first, (member + 1) * rows / relay->ranks - first};
}

static int64_t rank_ahead(const Relay *relay, int64_t steps)
{
    return relay->first_rank + (relay->team->rank - relay->first_rank + steps) % relay->ranks;
}

static void copy_rows(uint8_t *to, int64_t to_pitch, const uint8_t *from, int64_t from_pitch, Extent bytes)
{
    for (int64_t row = 0; row < bytes.rows; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, (size_t)bytes.columns);
}

static void merge(const Relay *relay, const uint8_t *slab, Extent size, int64_t own_rows)
{
    for (int64_t step = 0; step < relay->ranks; step++) {
        int64_t to = rank_ahead(relay, step), from = rank_ahead(relay, relay->ranks - step);
        Range share = share_of(relay, to, size.rows), part = bytes_of_block(relay->cut, from);
        team_trade(relay->team, slab + share.first * size.columns, share.count * size.columns, to,
                   relay->parcel, own_rows * part.count, from);
        copy_rows(relay->merged + part.first - relay->first_byte, relay->width, relay->parcel, part.count,
                  (Extent){own_rows, part.count});
    }
}

static void deal_out(const Relay *relay, uint8_t *slab, Extent size, int64_t own_rows)
{
    for (int64_t step = 0; step < relay->ranks; step++) {
        int64_t to = rank_ahead(relay, step), from = rank_ahead(relay, relay->ranks - step);
        Range share = share_of(relay, from, size.rows), part = bytes_of_block(relay->cut, to);
        copy_rows(relay->parcel, part.count, relay->merged + part.first - relay->first_byte, relay->width,
                  (Extent){own_rows, part.count});
        team_trade(relay->team, relay->parcel, own_rows * part.count, to, slab + share.first * size.columns,
                   share.count * size.columns, from);
    }
}

bool relay_transfer(const Relay *relay, HdfDirection direction, hid_t cells, HdfBox slab, uint8_t *bytes)
{
    Extent size = {(int64_t)slab.count[0], (int64_t)slab.count[1]};
    Range own = share_of(relay, relay->team->rank, size.rows);
    HdfBox box = {{slab.start[0] + own.first, relay->first_byte}, {own.count, relay->width}};
    if (direction == HDF_WRITE)
        merge(relay, bytes, size, own.count);
    bool ok = hdf_transfer(direction, cells, H5T_NATIVE_UINT8, box, relay->merged, false);
    if (direction == HDF_READ)
        deal_out(relay, bytes, size, own.count);
    return ok;
}
