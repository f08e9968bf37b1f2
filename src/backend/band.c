/* Moves a band through a block, and converts its rows to and from the bytes of a file. */
#include "band.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "model/packed.h"

#include <stdlib.h>

bool band_create(Band *band, Extent block, int bitplanes, int64_t most_rows, Error *error)
{
    int64_t pitch = words_for(block.columns);
    *band = (Band){.area = {0, 0, block.rows, block.columns},
                   .most_rows = most_rows,
                   .most_columns = block.columns,
                   .bitplanes = bitplanes,
                   .pitch = pitch,
                   .stride = bitplanes * pitch};
    int64_t packed_at = bitplanes > 1 ? most_rows * band->stride : 0;
    TRY(band->words = memory_allocate(packed_at + most_rows * pitch, sizeof *band->words, error));
    band->bytes = (uint8_t *)(band->words + packed_at);
    return true;
}

void band_free(Band *band)
{
    free(band->words);
    *band = (Band){0};
}

bool band_move_to(Band *band, Region region)
{
    heartbeat();
    band->region = region_intersection(region, band->area);
    if (region_is_empty(band->region)) {
        band->region.rows = 0;
        return false;
    }
    band->pitch = words_for(band->region.columns);
    band->stride = band->bitplanes * band->pitch;
    return true;
}

bool band_next(Band *band)
{
    Region last = band->region, area = band->area;
    Cell next = {last.row, last.column + last.columns};
    if (!last.rows || next.column == area.column + area.columns)
        next = (Cell){max64(last.row + last.rows, area.row), area.column};
    int64_t columns = band->most_columns - (area.columns > band->most_columns ? next.column % 64 : 0);
    return band_move_to(band, (Region){next.row, next.column, band->most_rows, columns});
}

void band_pack_bitplane(const Band *band, int bitplane)
{
    uint64_t *packed = (uint64_t *)band->bytes;
    if (band->bitplanes > 1)
        rows_copy(packed, band->pitch, band->words + bitplane * band->pitch, band->stride, band->region);
    rows_to_bytes(packed, band->region);
}

void band_unpack_bitplane(const Band *band, int bitplane)
{
    uint64_t *packed = (uint64_t *)band->bytes;
    rows_from_bytes(packed, band->region);
    if (band->bitplanes > 1)
        rows_copy(band->words + bitplane * band->pitch, band->stride, packed, band->pitch, band->region);
}
