/* Counts the live and the changed cells of a column that has just been stepped.
 *
 * Counting the bits of a vector is slow on most CPUs, but adding vectors bit by bit is as quick as any logic.
 * So each bit position has a small binary counter, with a vector for each digit, and only the carries out of
 * the top digit are counted: one vector in sixteen. This is Harley and Seal's method. Lanes that are not the
 * block's own are added like the others, and left out when the bits are counted. */
#pragma once

#include "backend/cpu/simd/circuits.h"
#include "table.h"

typedef struct {
    Vec ones, twos, fours, eights;
    Vec total; /* a sum in each word, in units of eight */
} Counter;

typedef struct {
    Counter population, changes;

    /* With ternary gates, each change is one more gate on the way of the lowest digit. A second such digit
     * halves that chain, which would hold up a CPU whose gates take two cycles. */
    Vec more_changes;
} Counters;

/* Adds the differences between two pairs of vectors. Three ternary gates do that without forming them. */
#ifdef vec_ternary
INLINE Vec add_two_changes(Vec *digit, const Vec *before, const Vec *after)
{
    Vec start = *digit, half = vec_ternary(before[0], start, after[0], 0x96);
    *digit = vec_ternary(before[1], half, after[1], 0x96);
    return vec_ternary(start, half, *digit, 0x74);
}
#endif

INLINE Two add_four_changes(Counters *counters, const Vec *before, const Vec *after)
{
    Vec *digit = &counters->changes.ones;
#ifdef vec_ternary
    Vec first = add_two_changes(digit, before, after);
    return (Two){first, add_two_changes(&counters->more_changes, before + 2, after + 2)};
#else
    return add_four_to(digit, two_of(before[0] ^ after[0], before[1] ^ after[1]),
                       two_of(before[2] ^ after[2], before[3] ^ after[3]));
#endif
}

/* Carries on their way up the two counters. */
typedef struct {
    Two population, changes;
} Carries;

/* Adds four vectors to the counters. `mask` is NULL where every word is to be counted. */
INLINE Carries add_four_rows(Counters *counters, const uint64_t *old, const uint64_t *fresh,
                             const uint64_t *mask, int64_t row)
{
    Vec before[4], after[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        int64_t at = (row + i) * VEC_WORDS;
        before[i] = mask ? vec_load(old + at) & vec_load(mask + at) : vec_load(old + at);
        after[i] = mask ? vec_load(fresh + at) & vec_load(mask + at) : vec_load_once(fresh + at);
    }
    Two changes = add_four_changes(counters, before, after);
    return (Carries){
        add_four_to(&counters->population.ones, two_of(after[0], after[1]), two_of(after[2], after[3])),
        changes};
}

INLINE Carries add_eight_rows(Counters *counters, const uint64_t *old, const uint64_t *fresh,
                              const uint64_t *mask, int64_t row)
{
    Carries upper = add_four_rows(counters, old, fresh, mask, row);
    Carries lower = add_four_rows(counters, old, fresh, mask, row + 4);
    return (Carries){add_four_to(&counters->population.twos, upper.population, lower.population),
                     add_four_to(&counters->changes.twos, upper.changes, lower.changes)};
}

INLINE Vec popcount_of(Vec bits)
{
    return popcount_words(popcount_add((Vec){0}, bits));
}

INLINE Vec add_fours(Counter *counter, Two upper, Two lower)
{
    return add_two_to(&counter->eights, add_four_to(&counter->fours, upper, lower));
}

INLINE void count_eights(Counter *counter, Two fours, Vec lanes)
{
    counter->total += popcount_of(add_two_to(&counter->fours, fours) & lanes);
}

/* One sum may go through popcount_add at most 31 times, and each call takes the carries of 16 rows. */
enum { MOST_SUMMED_ROWS = 31 * 16 };

/* Copies field by field, because GCC would copy a struct in halves of vectors, or with `rep movs`. Either
 * takes as long as counting a short column. */
INLINE void copy_counter(Counter *to, const Counter *from)
{
    to->ones = from->ones;
    to->twos = from->twos;
    to->fours = from->fours;
    to->eights = from->eights;
    to->total = from->total;
}

INLINE void copy_counters(Counters *to, const Counters *from)
{
    copy_counter(&to->population, &from->population);
    copy_counter(&to->changes, &from->changes);
    to->more_changes = from->more_changes;
}

/* Adds a column's live and changed cells to the counters. `own_lanes` must stay the same from call to call
 * until the counters are cleared. */
INNER_LOOP void count_column(Counters *kept, const uint64_t *old, const uint64_t *fresh, const Slab *slab,
                             uint64_t own_lanes)
{
    Counters counters;
    copy_counters(&counters, kept);
    Vec lanes = vec_splat(own_lanes);
    const uint64_t *mask = slab->own_rows;
    if (!mask)
        __builtin_unreachable();
    for (int64_t row = 0; row < slab->height;) {
        if (row < slab->whole_from || row + 16 > slab->whole_end) {
            Carries carries = add_eight_rows(&counters, old, fresh, mask, row);
            count_eights(&counters.population, carries.population, lanes);
            count_eights(&counters.changes, carries.changes, lanes);
            row += COUNTED_ROWS;
            continue;
        }
        Vec population = {0}, changes = {0};
        for (int64_t end = min64(slab->whole_end, row + MOST_SUMMED_ROWS); row + 16 <= end; row += 16) {
            const uint64_t *before = old + row * VEC_WORDS, *after = fresh + row * VEC_WORDS;
            Carries upper = add_eight_rows(&counters, before, after, NULL, 0);
            Carries lower = add_eight_rows(&counters, before, after, NULL, 8);
            population = popcount_add(
                population, add_fours(&counters.population, upper.population, lower.population) & lanes);
            changes =
                popcount_add(changes, add_fours(&counters.changes, upper.changes, lower.changes) & lanes);
        }
        counters.population.total += 2 * popcount_words(population);
        counters.changes.total += 2 * popcount_words(changes);
    }
    copy_counters(kept, &counters);
}

INLINE int64_t counter_value(const Counter *counter, Vec more_ones, Vec lanes)
{
    Vec rest = popcount_add((Vec){0}, counter->eights & lanes);
    rest = popcount_add(2 * rest, counter->fours & lanes);
    rest = popcount_add(2 * rest, counter->twos & lanes);
    rest = popcount_add(2 * rest, counter->ones & lanes);
    rest = popcount_add(rest, more_ones & lanes);
    return (int64_t)vec_sum(8 * counter->total + popcount_words(rest));
}

INLINE void clear_counters(Counters *counters)
{
    Vec zero = vec_pinned((Vec){0});
    copy_counters(counters,
                  &(Counters){{zero, zero, zero, zero, zero}, {zero, zero, zero, zero, zero}, zero});
}

INLINE void add_counters(Counts *counts, const Counters *counters, uint64_t own_lanes)
{
    counts->population += counter_value(&counters->population, (Vec){0}, vec_splat(own_lanes));
    counts->changes += counter_value(&counters->changes, counters->more_changes, vec_splat(own_lanes));
}

/* A slab of at most so many vectors is counted by count_plainly. Setting up the counters and reading them out
 * would take most of its time. */
enum { MOST_PLAINLY_COUNTED = 16 };

INLINE void count_plainly(Counts *counts, const uint64_t *old, const uint64_t *fresh, const Slab *slab,
                          uint64_t own_lanes)
{
    VecCounts sums = {{0}, {0}};
    for (int64_t at = 0; at < slab->height * VEC_WORDS; at += VEC_WORDS) {
        Vec own = vec_load(slab->own_rows + at) & own_lanes, after = vec_load(fresh + at);
        sums.population = popcount_add(sums.population, after & own);
        sums.changes = popcount_add(sums.changes, vec_differences(vec_load(old + at), after, own));
    }
    uint64_t both = vec_sum(popcount_words(sums.population) + (popcount_words(sums.changes) << 32));
    counts->population += (int64_t)(both & UINT32_MAX);
    counts->changes += (int64_t)(both >> 32);
}

/* Takes the first and the last word of a column off the counts. */
INLINE void take_off_margins(Counts *counts, const uint64_t *old, const uint64_t *fresh, int64_t height,
                             uint64_t own_lanes)
{
    for (int64_t end = 0; end < 2; end++) {
        int64_t at = end * (height * VEC_WORDS - 1);
        counts->population -= __builtin_popcountll(fresh[at] & own_lanes);
        counts->changes -= __builtin_popcountll((fresh[at] ^ old[at]) & own_lanes);
    }
}
