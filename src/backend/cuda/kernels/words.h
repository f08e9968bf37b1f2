/* Helpers for words and bits. They repeat some of src/base, which the device cannot call. */
#pragma once

#include "arguments.h"

DEVICE int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

DEVICE int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

DEVICE uint64_t bits_below(int64_t end)
{
    return end >= 64 ? ~UINT64_C(0) : end <= 0 ? 0 : (UINT64_C(1) << end) - 1;
}

/* The bits of a row's word that lie in these columns. */
DEVICE uint64_t bits_within(int64_t word, int64_t first, int64_t end)
{
    return bits_below(end - 64 * word) & ~bits_below(first - 64 * word);
}

/* The same function as mix64() on the host. */
DEVICE uint64_t mixed(uint64_t value)
{
    value += 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}

DEVICE uint64_t mirror_each_byte(uint64_t word)
{
    const uint64_t ones = 0x5555555555555555, twos = 0x3333333333333333, fours = 0x0F0F0F0F0F0F0F0F;
    word = (word >> 1 & ones) | (word & ones) << 1;
    word = (word >> 2 & twos) | (word & twos) << 2;
    return (word >> 4 & fours) | (word & fours) << 4;
}

/* CUDA's atomic functions take unsigned long long, and not uint64_t. */
DEVICE unsigned long long *atomic(uint64_t *word)
{
    return (unsigned long long *)word;
}

/* Whether a gate's table has this entry, in every bit. */
DEVICE uint32_t entry_of(unsigned table, int entry)
{
    return 0U - (table >> entry & 1);
}

DEVICE uint32_t select_by(uint32_t choice, uint32_t if_set, uint32_t if_clear)
{
    return (choice & if_set) | (~choice & if_clear);
}

/* Computes a ternary gate on a device that has no instruction for one. */
DEVICE uint32_t gate_by_table(uint32_t a, uint32_t b, uint32_t c, unsigned table)
{
    uint32_t by_c[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        by_c[i] = select_by(c, entry_of(table, 2 * i + 1), entry_of(table, 2 * i));
    return select_by(a, select_by(b, by_c[3], by_c[2]), select_by(b, by_c[1], by_c[0]));
}
