/* The operations on strings of bits that are too long to be inline. */
#include "base/bits.h"

#include <string.h>

static void copy_whole_words(uint64_t *restrict target, const uint64_t *restrict source, int64_t shift,
                             int64_t count)
{
    if (shift == 0)
        memcpy(target, source, (size_t)count * sizeof *target);
    else
        for (int64_t i = 0; i < count; i++)
            target[i] = source[i] >> shift | source[i + 1] << (64 - shift);
}

void bits_copy(uint64_t *target, int64_t target_position, const uint64_t *source, int64_t source_position,
               int64_t count)
{
    int64_t head = min64(count, -target_position & 63);
    if (head > 0)
        bits_put(target, target_position, head, bits_get(source, source_position, head));
    int64_t words = (count - head) / 64, from = source_position + head;
    copy_whole_words(target + (target_position + head) / 64, source + from / 64, from % 64, words);
    int64_t done = head + 64 * words;
    if (done < count)
        bits_put(target, target_position + done, count - done,
                 bits_get(source, source_position + done, count - done));
}

FOR_EACH_CPU void bits_mirror_bytes(uint64_t *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        word = (word & 0x0F0F0F0F0F0F0F0FU) << 4 | (word >> 4 & 0x0F0F0F0F0F0F0F0FU);
        word = (word & 0x3333333333333333U) << 2 | (word >> 2 & 0x3333333333333333U);
        words[i] = (word & 0x5555555555555555U) << 1 | (word >> 1 & 0x5555555555555555U);
    }
}

/* It swaps the off-diagonal quarters of ever smaller squares. */
FOR_EACH_CPU void bits_transpose(uint64_t square[64])
{
    uint64_t mask = UINT32_MAX;
#pragma GCC unroll 6
    for (int half = 32; half; half /= 2) {
        for (int first = 0; first < 64; first += 2 * half)
            for (int i = first; i < first + half; i++) {
                uint64_t differs = (square[i] >> half ^ square[i + half]) & mask;
                square[i] ^= differs << half;
                square[i + half] ^= differs;
            }
        mask ^= mask << half / 2;
    }
}
