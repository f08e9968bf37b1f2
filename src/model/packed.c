/* Converts between plain rows and the bytes that files have. */
#include "model/packed.h"

#include "base/bits.h"

#include <string.h>

void rows_to_bytes(uint64_t *words, Region region)
{
    int64_t pitch = words_for(region.columns), width = divide_up(region.columns, 8);
    bits_mirror_bytes(words, region.rows * pitch);
    for (int64_t row = 1; row < region.rows && width < 8 * pitch; row++)
        memmove((char *)words + row * width, words + row * pitch, (size_t)width);
}

void rows_from_bytes(uint64_t *words, Region region)
{
    int64_t pitch = words_for(region.columns), width = divide_up(region.columns, 8);
    for (int64_t row = region.rows - 1; row > 0 && width < 8 * pitch; row--)
        memmove(words + row * pitch, (char *)words + row * width, (size_t)width);
    bits_mirror_bytes(words, region.rows * pitch);
    for (int64_t row = 1; row <= region.rows; row++)
        words[row * pitch - 1] &= low_bits(region.columns - 64 * (pitch - 1));
}

void rows_copy(uint64_t *target, int64_t target_pitch, const uint64_t *source, int64_t source_pitch,
               Region region)
{
    for (int64_t row = 0; row < region.rows; row++)
        memcpy(target + row * target_pitch, source + row * source_pitch,
               (size_t)words_for(region.columns) * sizeof *target);
}
