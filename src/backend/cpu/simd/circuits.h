/* Adders that work on a whole vector of cells at once, and the circuits for Conway's rule. */
#pragma once

#include "vector.h"

/* A number from 0 to 3 for each cell. */
typedef struct {
    Vec low, high;
} Sum;

/* A trio is a vector of cells, their left and right neighbours, and the sum of those three. One row's sum
 * serves three rows of results. */
typedef struct {
    Vec left, self, right;
    Sum sum;
} CellTrio;

/* A full adder. A ternary gate overwrites an operand. Taking the carry from the sum lets both gates overwrite
 * `b` and `c`, so pass the input that is needed again as `kept`. */
INLINE Sum add_three(Vec kept, Vec b, Vec c)
{
#ifdef vec_ternary
    Vec low = vec_ternary(b, kept, c, 0x96);
    return (Sum){low, vec_ternary(c, low, kept, 0xB2)};
#elif defined(vec_bit_select)
    Vec differ = b ^ c;
    return (Sum){differ ^ kept, vec_select(differ, kept, b)};
#else
    Vec differ = b ^ c;
    return (Sum){differ ^ kept, (b & c) | (differ & kept)};
#endif
}

/* Adds two vectors to one digit of a counter, and returns the carry. */
INLINE Vec carry_of(Vec *digit, Vec a, Vec b)
{
    Sum sum = add_three(a, *digit, b);
    *digit = sum.low;
    return sum.high;
}

/* Two bits of the same weight. */
typedef struct {
    Vec first, second;
} Two;

#if defined(vec_ternary) || defined(vec_bit_select)
INLINE Two two_of(Vec a, Vec b)
{
    return (Two){a, b};
}

INLINE Vec add_two_to(Vec *digit, Two two)
{
    return carry_of(digit, two.first, two.second);
}

INLINE Two add_four_to(Vec *digit, Two x, Two y)
{
    Vec first = add_two_to(digit, x);
    return (Two){first, add_two_to(digit, y)};
}
#else
/* With two-input gates, `second` holds whether the two bits differ. Two full adders then take eight gates in
 * place of ten (Demenkov, Kojevnikov, Kulikov and Yaroslavtsev, 2010). */
INLINE Two two_of(Vec a, Vec b)
{
    return (Two){a, a ^ b};
}

INLINE Vec add_two_to(Vec *digit, Two two)
{
    Vec mixed = two.second | (two.first ^ *digit);
    *digit ^= two.second;
    return mixed ^ *digit;
}

INLINE Two add_four_to(Vec *digit, Two x, Two y)
{
    Vec mixed = vec_pinned(x.second | (x.first ^ *digit)), half = vec_pinned(*digit ^ x.second);
    *digit = vec_pinned(half ^ y.second);
    return (Two){mixed ^ half, mixed ^ (~y.second & (y.first ^ half))};
}
#endif

INLINE CellTrio trio_of(Vec left, Vec self, Vec right)
{
    return (CellTrio){left, self, right, add_three(self, left, right)};
}

/* Returns the trios of words whose cells lie side by side, given the words to their west and east. */
INLINE CellTrio trio_in_words(Vec west, Vec self, Vec east)
{
#if defined(VEC_HAS_FUNNEL)
    return trio_of(vec_funnel_left(self, west), self, vec_funnel_right(self, east));
#elif defined(vec_ternary)
    /* Putting the neighbour's bit in place and rotating is one instruction less than joining two shifts. */
    west = vec_ternary(west, self, vec_splat(UINT64_C(1) << 63), 0xE4);
    east = vec_ternary(east, self, vec_splat(1), 0xE4);
    return trio_of(west << 1 | west >> 63, self, east >> 1 | east << 63);
#else
    return trio_of((self + self) | west >> 63, self, self >> 1 | east << 63);
#endif
}

/* next_in_life gives the next generation of the row `middle`, which lies between the rows `far` and `near`.
 * Conway's rule is the same upside down, so those two may come in either order. Some gates use only `middle`
 * and `near`, and give the same with those two exchanged. A caller that steps both of these rows computes
 * such gates once. LIFE_GATES counts them as halves, and includes the row's sum.
 *
 * A computer found these circuits, so most of their signals mean nothing simple. */
#if defined(vec_ternary)
#define LIFE_GATES 7.5

/* Whether fewer than two of the three are set. */
INLINE Vec life_few_near(Vec left, Vec right, Vec near_low)
{
    return vec_ternary(left, right, near_low, 0x17);
}

INLINE Vec life_from_parts(Sum far, Vec self, Vec lows_differ, Vec few_near, Vec near_high)
{
    Vec p = vec_ternary(far.low, self, lows_differ, 0x61), q = vec_ternary(self, far.high, p, 0x9B);
    return vec_ternary(p, q, vec_ternary(few_near, q, near_high, 0x6B), 0x15);
}

INLINE Vec next_in_life(CellTrio far, CellTrio middle, CellTrio near)
{
    return life_from_parts(far.sum, middle.self, middle.sum.low ^ near.sum.low,
                           life_few_near(middle.left, middle.right, near.sum.low), near.sum.high);
}
#elif defined(vec_bit_select)
#define LIFE_GATES 12.5

INLINE Vec next_in_life(CellTrio far, CellTrio middle, CellTrio near)
{
    Vec sides_differ = middle.left ^ middle.right, lows_differ = far.sum.low ^ near.sum.low;
    Vec carry = vec_select(lows_differ, sides_differ, near.sum.low), t = vec_pinned(carry ^ far.sum.high);
    Vec crowded = vec_select(t, near.sum.high, carry), e = t ^ vec_pinned(middle.sum.high ^ near.sum.high);
    return vec_select(vec_select(lows_differ, crowded, e), middle.sum.low,
                      vec_select(sides_differ, middle.sum.high, e)) &
           ~crowded;
}
#else
#define LIFE_GATES 17

INLINE Vec next_in_life(CellTrio far, CellTrio middle, CellTrio near)
{
    Vec lows_differ = middle.sum.low ^ near.sum.low, highs_differ = middle.sum.high ^ near.sum.high;
    Vec mixed = lows_differ | (far.sum.low ^ near.sum.low);
    Vec wrong_twos = (middle.left & middle.right & ~mixed) | (highs_differ ^ mixed ^ far.sum.high);
    return ((lows_differ ^ far.sum.low) | middle.self) & ~wrong_twos & ~(far.sum.high & near.sum.high);
}
#endif

INLINE Sum add_two(Vec a, Vec b)
{
    return (Sum){a ^ b, a & b};
}
