/* Small functions on integers: rounding, wrapping, arithmetic that cannot overflow, and a hash. */
#pragma once

#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* -1, 0 or 1, as qsort wants it, for numbers of any type. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
    return min64(max64(value, low), high);
}

/* Divides and rounds up. The value must not be negative. */
static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline int64_t round_up(int64_t value, int64_t unit)
{
    return divide_up(value, unit) * unit;
}

/* Returns the value modulo `size`. The result lies from 0 to size - 1, for a negative value too. */
static inline int64_t wrap64(int64_t value, int64_t size)
{
    int64_t rest = value % size;
    return rest < 0 ? rest + size : rest;
}

/* These two take values that are not negative, and return INT64_MAX in place of an overflow. No allocation
 * or check of a limit accepts that number, so callers need no test of their own. */
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t saturating_multiply(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* The least common multiple of two positive numbers. */
static inline int64_t saturating_lcm(int64_t a, int64_t b)
{
    int64_t divisor = a;
    for (int64_t rest = b; rest;) {
        int64_t remainder = divisor % rest;
        divisor = rest;
        rest = remainder;
    }
    return saturating_multiply(a, b / divisor);
}

/* One step of SplitMix64: a bijection that spreads every input bit over the whole word. */
static inline uint64_t mix64(uint64_t value)
{
    value += 0x9E3779B97F4A7C15U;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9U;
    value = (value ^ value >> 27) * 0x94D049BB133111EBU;
    return value ^ value >> 31;
}
