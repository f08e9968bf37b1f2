/* Counts the cells in which two blocks differ. If their layout cannot do that by itself, both blocks are read
 * as plain rows. */
#include "backend.h"
#include "block.h"

/* Which words of two blocks a comparison counts. */
typedef enum { ALL_WORDS, OCCUPIED_IN_FIRST, EMPTY_IN_SECOND } Words;

FOR_EACH_CPU static int64_t band_differences(const Band *band, const uint64_t *other, Words which)
{
    int64_t count = 0;
    for (int64_t row = 0; row < band->region.rows * band->stride; row += band->stride)
        for (int64_t word = row; word < row + band->pitch; word++) {
            uint64_t first = band->words[word], second = other[word], differing = first ^ second;
            for (int64_t at = word + band->pitch; at < row + band->stride; at += band->pitch) {
                first |= band->words[at];
                second |= other[at];
                differing |= band->words[at] ^ other[at];
            }
            if (which == ALL_WORDS || (which == OCCUPIED_IN_FIRST ? first : !second))
                count += __builtin_popcountll(differing);
        }
    return count;
}

/* Counts differences by reading each block's cells into that block's band. The two bands differ in size if
 * only one of the blocks is sparse, so each region must fit both. */
static int64_t read_differences(const Block *first, const Block *second, Words which)
{
    int64_t count = 0;
    Band band = block_bands(first), other = block_bands(second);
    band.most_rows = min64(band.most_rows, other.most_rows);
    band.most_columns = min64(band.most_columns, other.most_columns);
    while (which == ALL_WORDS ? band_next(&band) : band_next_occupied(&band, first)) {
        if (which == ALL_WORDS)
            band_read(&band, first);
        block_read(second, band.region, other.words, band.pitch);
        count += band_differences(&band, other.words, which);
    }
    return count;
}

/* If both blocks are mostly empty, this counts the words that are occupied in the first block, and then the
 * words that are occupied only in the second. */
int64_t block_differences(const Block *first, const Block *second)
{
    const Layout *layout = first->layout;
    bool is_alike = layout == second->layout && first->plan.backend == second->plan.backend;
    int64_t count = is_alike && layout->differences ? layout->differences(first->cells, second->cells) : -1;
    if (count >= 0)
        return count;
    if (block_lists_occupied(first) && block_lists_occupied(second))
        return read_differences(first, second, OCCUPIED_IN_FIRST) +
               read_differences(second, first, EMPTY_IN_SECOND);
    return read_differences(first, second, ALL_WORDS);
}
