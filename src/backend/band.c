#include "band.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"

#include <stdlib.h>

bool band_create(Band *band, Extent block, int planes, int64_t most_rows, Error *error)
{
    int64_t pitch = words_for(block.columns);
    *band = (Band){.region.columns = block.columns,
                   .most_rows = most_rows,
                   .end_row = block.columns ? block.rows : 0,
                   .planes = planes,
                   .pitch = pitch,
                   .stride = planes * pitch};
    int64_t packed_at = planes > 1 ? most_rows * band->stride : 0;
    TRY(band->words = memory_allocate(packed_at + most_rows * pitch, sizeof *band->words, error));
    band->bytes = (uint8_t *)(band->words + packed_at);
    return true;
}

void band_free(Band *band)
{
    free(band->words);
    *band = (Band){0};
}

void band_seek(Band *band, int64_t row)
{
    band->region.row = row;
    band->region.rows = 0;
}

bool band_next(Band *band)
{
    heartbeat();
    band->region.row += band->region.rows;
    band->region.rows = clamp64(band->end_row - band->region.row, 0, band->most_rows);
    return band->region.rows > 0;
}

bool band_next_occupied(Band *band, const Block *block)
{
    while (band_next(band)) {
        band_read(band, block);
        for (int64_t i = 0; i < band->region.rows * band->stride; i++)
            if (band->words[i])
                return true;
    }
    return false;
}

void band_read(const Band *band, const Block *block)
{
    if (band->region.rows)
        block_read(block, band->region, band->words, band->pitch);
}

void band_write(const Band *band, Block *block)
{
    if (band->region.rows)
        block_write_rows(block, band->region.row, band->region.rows, band->words, band->pitch);
}

void band_pack_plane(const Band *band, int plane)
{
    uint64_t *packed = (uint64_t *)band->bytes;
    if (band->planes > 1)
        rows_copy(packed, band->pitch, band->words + plane * band->pitch, band->stride, band->region);
    rows_to_bytes(packed, band->region);
}

void band_unpack_plane(const Band *band, int plane)
{
    uint64_t *packed = (uint64_t *)band->bytes;
    rows_from_bytes(packed, band->region);
    if (band->planes > 1)
        rows_copy(band->words + plane * band->pitch, band->stride, packed, band->pitch, band->region);
}
