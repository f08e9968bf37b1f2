#include "band.h"

#include "base/bits.h"
#include "base/heartbeat.h"
#include "base/memory.h"

#include <stdlib.h>

bool band_create(Band *band, Extent block, int planes, int64_t most_rows, Error *error)
{
    int64_t pitch = words_for(block.columns);
    *band = (Band){.area = {0, 0, block.rows, block.columns},
                   .most_rows = most_rows,
                   .most_columns = block.columns,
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

static bool stand_on(Band *band, Region region)
{
    heartbeat();
    band->region = region_intersection(region, band->area);
    if (region_is_empty(band->region)) {
        band->region.rows = 0;
        return false;
    }
    band->pitch = words_for(band->region.columns);
    band->stride = band->planes * band->pitch;
    return true;
}

bool band_next(Band *band)
{
    Region last = band->region, area = band->area;
    Cell next = {last.row, last.column + last.columns};
    if (!last.rows || next.column == area.column + area.columns)
        next = (Cell){max64(last.row + last.rows, area.row), area.column};
    int64_t columns = band->most_columns - (area.columns > band->most_columns ? next.column % 64 : 0);
    return stand_on(band, (Region){next.row, next.column, band->most_rows, columns});
}

static bool next_candidate(Band *band, const Block *block)
{
    if (!block || !block_lists_occupied(block))
        return band_next(band);
    for (Region region; block_next_occupied(block, &band->next_occupied, &region);)
        if (stand_on(band, region))
            return true;
    return false;
}

bool band_next_occupied(Band *band, const Block *block)
{
    while (next_candidate(band, block)) {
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
        block_write(block, band->region, band->words, band->pitch);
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

/* The row's first cell is `lead` cells into the row of tiles. */
static void count_row(int64_t *counts, const uint64_t *plain, int64_t words, int64_t lead, int64_t tile)
{
    int shift = __builtin_ctzll((uint64_t)tile);
    for (int64_t word = 0; word < words; word++, lead += 64)
        for (uint64_t bits = plain[word]; bits;) {
            int64_t index = (lead + __builtin_ctzll(bits)) >> shift;
            uint64_t inside = bits & low_bits(((index + 1) << shift) - lead);
            counts[index] += __builtin_popcountll(inside);
            bits ^= inside;
        }
}

void block_count_map_in(const Block *block, Region area, const MapWindow *window)
{
    Cell origin = window->origin;
    int64_t tile = window->tile;
    area = region_intersection(area, (Region){-origin.row, area.column, window->rows * tile, area.columns});
    for (Band band = block_bands_in(block, area); band_next_occupied(&band, block);)
        for (int64_t row = 0; row < band.region.rows; row++)
            count_row(window->counts + (origin.row + band.region.row + row) / tile * window->pitch,
                      band.words + row * band.stride, band.pitch, origin.column + band.region.column, tile);
}
