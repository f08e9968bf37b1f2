/* Steps a vector of cells under any list of offsets, with a binary counter of neighbours for each cell. */
#pragma once

#include "circuits.h"

enum { MAX_COUNT_DIGITS = 9 };

/* A cell is alive if its count has reached an odd number of the thresholds. */
INLINE Vec outcome(const Thresholds *thresholds, const Vec *digits, int digit_count)
{
    Vec alive = {0};
    for (int i = 0; i < thresholds->count; i++) {
        Vec reached = ~(Vec){0};
        for (int digit = 0; digit < digit_count; digit++)
            reached = thresholds->at[i] >> digit & 1 ? reached & digits[digit] : reached | digits[digit];
        alive ^= reached;
    }
    return alive;
}

/* Returns the next generation of `self`. `fetch` returns the cells at the offset with a given index. */
INLINE Vec next_by_count(const Stencil *stencil, Vec self, Vec (*fetch)(const void *, int),
                         const void *context)
{
    Vec digits[MAX_COUNT_DIGITS] = {0}, ones = {0}, twos = {0};
    for (int first = 0; first < stencil->offset_count; first += 4) {
        Vec four[4];
        for (int i = 0; i < 4; i++)
            four[i] = first + i < stencil->offset_count ? fetch(context, first + i) : (Vec){0};
        Sum half = add_three(ones, four[0], four[1]), whole = add_three(half.low, four[2], four[3]);
        Sum carries = add_three(twos, half.high, whole.high);
        ones = whole.low;
        twos = carries.low;
        Vec carry = carries.high;
        for (int digit = 2; digit < stencil->count_digits; digit++) {
            Sum sum = add_two(digits[digit], carry);
            digits[digit] = sum.low;
            carry = sum.high;
        }
    }
    digits[0] = ones;
    digits[1] = twos;
    return vec_select(self, outcome(&stencil->survival, digits, stencil->count_digits),
                      outcome(&stencil->birth, digits, stencil->count_digits));
}
