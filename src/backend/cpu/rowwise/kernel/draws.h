/* Makes the draws of model/chance.h, with a word of 64 cells in each lane of a vector.
 *
 * A call of Threefry decides 15 in 16 of a word's undecided cells, so words need different numbers of calls,
 * and many need none. To keep every lane busy, the words that have an undecided cell are kept in a list
 * without gaps. Each sweep over the list draws four more digits, and drops the words that it has decided. */
#pragma once

#include "backend/cpu/simd/vector.h"
#include "table.h"

#include <Random123/threefry.h>

/* One call of Threefry is a chain of dependent instructions, so as many calls are interleaved as the
 * registers can hold. With AVX2, a third call would send words through memory, and two already keep the core
 * busy. */
enum { MOST_CALLS = VEC_WORDS == 8 ? 4 : VEC_WORDS == 4 ? 2 : 3 };

/* The words in the list are decided once it has FULL_LIST of them. A list's last sweeps are short and slow,
 * so a longer list is faster, as long as it stays in the nearest cache. */
enum { FULL_LIST = 512, LIST_ROOM = FULL_LIST + (BAND_ROWS + MOST_CALLS) * VEC_WORDS };

typedef struct {
    _Alignas(Vec) uint64_t cells[LIST_ROOM]; /* the word's cells whose digits so far equal the threshold's */
    uint64_t places[LIST_ROOM];              /* where the word is in the universe */
    uint64_t slots[LIST_ROOM];               /* the word's index in the band's `next` */
    uint64_t cases[CASE_DIGITS][LIST_ROOM];  /* only for DRAW_CASE */
} Undecided;

/* For each case and each of its binary digits: all ones if the digit is 0, and otherwise 0. An exclusive or
 * with this gives 1 for the cells whose case has the same digit. */
#define INVERTER(which)                                                                          \
    {                                                                                            \
        ((which)&1) - 1, ((which) >> 1 & 1) - 1, ((which) >> 2 & 1) - 1, ((which) >> 3 & 1) - 1, \
            ((which) >> 4) - 1                                                                   \
    }
#define FOUR_INVERTERS(first) \
    INVERTER(first), INVERTER((first) + 1), INVERTER((first) + 2), INVERTER((first) + 3)
static const int64_t case_inverters[][CASE_DIGITS] = {
    FOUR_INVERTERS(0),  FOUR_INVERTERS(4),  FOUR_INVERTERS(8), FOUR_INVERTERS(12),
    FOUR_INVERTERS(16), FOUR_INVERTERS(20), INVERTER(24)};

/* Returns the cells whose case is `which`. The digits of the cells' cases are `pitch` words apart. */
INLINE Vec cells_of_case(int which, const uint64_t *digits, int64_t pitch)
{
    Vec cells = ~(Vec){0};
#pragma GCC unroll 5
    for (int digit = 0; digit < CASE_DIGITS; digit++)
        cells &= vec_load(digits + digit * pitch) ^ (uint64_t)case_inverters[which][digit];
    return cells;
}

/* Appends the cases of the words that list_append is about to append. Call it first, with the same cells. */
INLINE void list_append_cases(Undecided *list, int64_t count, Vec cells, const uint64_t *digits,
                              int64_t pitch)
{
    unsigned wanted = vec_nonzero_words(cells);
#pragma GCC unroll 5
    for (int digit = 0; digit < CASE_DIGITS; digit++)
        vec_store(list->cases[digit] + count, vec_compress(vec_load(digits + digit * pitch), wanted));
}

/* Appends the words that have any cells to a list that has `count` words. Returns the new count. */
INLINE int64_t list_append(Undecided *list, int64_t count, Vec cells, Vec places, Vec slots)
{
    unsigned wanted = vec_nonzero_words(cells);
    vec_store(list->cells + count, vec_compress(cells, wanted));
    vec_store(list->places + count, vec_compress(places, wanted));
    vec_store(list->slots + count, vec_compress(slots, wanted));
    return count + (VEC_WORDS == 2 ? wanted - wanted / 2 : (unsigned)__builtin_popcount(wanted));
}

/* Computes Random123's threefry4x64, which has no form for vectors, on several vectors of counters. Words 2
 * and 3 of the key are 0, and its fifth word is Threefry's parity. */
INLINE void threefry_lanes(int calls, Vec x[][4], uint64_t seed, uint64_t purpose)
{
    static const int rotations[8][2] = {{R_64x4_0_0, R_64x4_0_1}, {R_64x4_1_0, R_64x4_1_1},
                                        {R_64x4_2_0, R_64x4_2_1}, {R_64x4_3_0, R_64x4_3_1},
                                        {R_64x4_4_0, R_64x4_4_1}, {R_64x4_5_0, R_64x4_5_1},
                                        {R_64x4_6_0, R_64x4_6_1}, {R_64x4_7_0, R_64x4_7_1}};
    const uint64_t key[5] = {seed, purpose, 0, 0, SKEIN_KS_PARITY64 ^ seed ^ purpose};
#pragma GCC unroll 21
    for (int round = 0; round <= THREEFRY_ROUNDS; round++)
#pragma GCC unroll 4
        for (int call = 0; call < MOST_CALLS; call++) {
            Vec *words = x[call];
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                if (call < calls && round % 4 == 0)
                    words[i] += key[(round / 4 + i) % 5] + (uint64_t)(i == 3 ? round / 4 : 0);
#pragma GCC unroll 2
            for (int pair = 0; pair < 2; pair++)
                if (call < calls && round < THREEFRY_ROUNDS) {
                    int even = 2 * pair, odd = (even + 1) ^ (round % 2 * 2);
                    words[even] += words[odd];
                    words[odd] = vec_rotate_left(words[odd], rotations[round % 8][pair]) ^ words[even];
                    words[odd] = vec_now(words[odd]); /* or clang would run the calls one after another */
                }
        }
}

/* What all words of one sweep over the list have in common. */
typedef struct {
    uint64_t seed, purpose, generation, group;
    uint64_t threshold; /* without the digits of earlier groups; for cases, the OR of theirs */
    uint64_t *next;

    /* by_case is NULL unless each case has a threshold of its own. case_limits then has the next digits of
     * each case's threshold, each as a word of zeros or of ones. */
    const Chance *by_case;
    uint64_t (*case_limits)[8];
} Sweep;

INLINE void spread_case_digits(const Sweep *sweep)
{
    for (uint32_t rest = sweep->by_case->drawn_cases; rest; rest &= rest - 1) {
        int which = __builtin_ctz(rest);
        uint64_t threshold = chance_threshold(sweep->by_case->of_case[which]) << 4 * sweep->group;
        for (int i = 0; i < 8; i++)
            sweep->case_limits[which][i] = -(threshold << i >> 63);
    }
}

/* Gives the next digits of the threshold of each cell in one vector of the list. */
INLINE void find_limits(bool by_case, int digits, Vec *limits, const Sweep *sweep, const Undecided *list,
                        int64_t at)
{
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        limits[i] = vec_splat(by_case ? 0 : -(sweep->threshold << i >> 63));
    for (uint32_t rest = by_case ? sweep->by_case->drawn_cases : 0; rest; rest &= rest - 1) {
        Vec cells = cells_of_case(__builtin_ctz(rest), list->cases[0] + at, LIST_ROOM);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            if (i < digits)
                limits[i] |= cells & sweep->case_limits[__builtin_ctz(rest)][i];
    }
}

/* Draws `groups` groups of four digits, for `vectors` vectors of the list from word `first` on. It inverts
 * the chosen cells in `next`. The words that are still undecided are appended to the `kept` words at the
 * list's start, and the new number of those is returned. */
INLINE int64_t draw_vectors(bool by_case, int vectors, int groups, const Sweep *sweep, Undecided *list,
                            int64_t first, int64_t kept)
{
    Vec digits[MOST_CALLS][4];
#pragma GCC unroll 4
    for (int64_t call = 0; call < MOST_CALLS; call++) {
        Vec places =
            call / groups < vectors ? vec_load(list->places + first + call / groups * VEC_WORDS) : (Vec){0};
        digits[call][0] = places & low_bits(PLACE_ROW_SHIFT);
        digits[call][1] = places >> PLACE_ROW_SHIFT;
        digits[call][2] = vec_splat(sweep->generation);
        digits[call][3] = vec_splat(sweep->group + (uint64_t)(call % groups));
    }
    threefry_lanes(vectors * groups, digits, sweep->seed, sweep->purpose);
#pragma GCC unroll 4
    for (int64_t vector = 0; vector < MOST_CALLS; vector++) {
        if (vector >= vectors)
            continue;
        int64_t at = first + vector * VEC_WORDS;
        Vec tied = vec_load(list->cells + at), chosen = {0}, limits[8];
        find_limits(by_case, 4 * groups, limits, sweep, list, at);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            if (i >= 4 * groups)
                continue;
            Vec digit = digits[vector * groups + i / 4][i % 4];
            chosen |= tied & limits[i] & ~digit;
            tied &= ~(limits[i] ^ digit);
        }
        /* A small threshold begins with zeros. No digit is below zero, so such digits choose no cell. */
        if (sweep->threshold >> (64 - 4 * groups)) {
            uint64_t flips[VEC_WORDS];
            vec_store(flips, chosen);
            __asm__("" : "+m"(flips)); /* Loading the words is faster than extracting them. */
#pragma GCC unroll 8
            for (int i = 0; i < VEC_WORDS; i++)
                sweep->next[list->slots[at + i]] ^= flips[i];
        }
        if (by_case)
            list_append_cases(list, kept, tied, list->cases[0] + at, LIST_ROOM);
        kept = list_append(list, kept, tied, vec_load(list->places + at), vec_load(list->slots + at));
    }
    return kept;
}

/* Inverts in `next` the listed cells whose random numbers are below the threshold. A very short list would
 * leave the core waiting for each instruction, so it gets two groups of digits at once. */
INLINE void decide_list(bool by_case, Sweep sweep, Undecided *list, int64_t count)
{
    while (count && sweep.threshold) {
        int64_t at = 0, kept = 0, groups = count <= (int64_t)MOST_CALLS / 2 * VEC_WORDS ? 2 : 1;
        if (by_case)
            spread_case_digits(&sweep);
        vec_store(list->cells + count, (Vec){0});
        vec_store(list->slots + count, (Vec){0});
        for (; count - at > (int64_t)(MOST_CALLS - 1) * VEC_WORDS; at += (int64_t)MOST_CALLS * VEC_WORDS)
            kept = draw_vectors(by_case, MOST_CALLS, 1, &sweep, list, at, kept);
        if (MOST_CALLS > 3 && count - at > (int64_t)2 * VEC_WORDS)
            kept = draw_vectors(by_case, 3, 1, &sweep, list, at, kept);
        else if (MOST_CALLS > 3 && count - at > VEC_WORDS && groups == 2)
            kept = draw_vectors(by_case, 2, 2, &sweep, list, at, kept);
        else if (count - at > VEC_WORDS)
            kept = draw_vectors(by_case, 2, 1, &sweep, list, at, kept);
        else if (groups == 2)
            kept = draw_vectors(by_case, 1, 2, &sweep, list, at, kept);
        else if (at < count)
            kept = draw_vectors(by_case, 1, 1, &sweep, list, at, kept);
        count = kept;
        sweep.group += (uint64_t)groups;
        sweep.threshold <<= 4 * groups;
    }
}

static void decide(Sweep sweep, Undecided *list, int64_t count)
{
    if (sweep.by_case)
        decide_list(true, sweep, list, count);
    else
        decide_list(false, sweep, list, count);
}

INLINE Vec load_marks(Marks marks, int64_t segment)
{
    return vec_load(marks.columns + segment * VEC_WORDS) & vec_load(marks.panels + segment * VEC_WORDS);
}

/* Returns the places that are `rows` further down, on a torus of `around` rows. Both numbers come from
 * place_of(). */
INLINE Vec moved_down(Vec places, uint64_t rows, uint64_t around)
{
    Vec wrapped = places + (rows - around);
    return wrapped + (around & -(wrapped >> 63));
}

/* Makes a band's draws for one purpose. The cells that need a draw are the candidates. `next` is first set to
 * what the candidates become if they are not chosen, and the chosen ones are then inverted. Returns the
 * segments that have candidates.
 *
 * For DRAW_CASE, the candidates are the cells of the drawn cases, which are dead unless they are chosen. For
 * DRAW_NOISE, all cells are candidates. For DRAW_UPDATE, only the cells that the rule would change are. */
INLINE uint64_t draw_for(Purpose purpose, uint64_t threshold, const RowwiseBand *whole,
                         const Drawing *drawing)
{
    const RowwiseBand band = *whole;
    const Chance *chance = drawing->chance;
    uint64_t case_limits[CASES][8];
    Sweep sweep = {chance->seed, purpose,   (uint64_t)drawing->generation,        0,
                   threshold,    band.next, purpose == DRAW_CASE ? chance : NULL, case_limits};
    bool is_certain = purpose != DRAW_CASE && threshold == CERTAIN;
    uint64_t around = place_of(drawing->universe_rows, 0), segments = 0;
    Undecided list;
    int64_t count = 0;
    for (int64_t segment = 0; segment < band.segments; segment++) {
        if (!(band.awake & segment_bit(&band, segment)))
            continue;
        int64_t at = segment * VEC_WORDS, slot = (segment * BAND_VECTORS + 1) * VEC_WORDS;
        Vec stepped = load_marks(band.stepped, segment), columns = stepped & vec_load(drawing->columns + at);
        Vec places = moved_down(vec_load(drawing->places + at), place_of(drawing->rows_down, 0), around);
        Vec slots = vec_indices() + (uint64_t)slot, any = {0};
        for (int64_t row = 0; row < band.rows; row++, slot += VEC_WORDS, slots += VEC_WORDS) {
            Vec next = vec_load(band.next + slot);
            Vec candidates = purpose == DRAW_UPDATE  ? next ^ vec_load(band.cells + row * band.row_pitch + at)
                             : purpose == DRAW_NOISE ? columns
                                                     : (Vec){0};
            for (uint32_t rest = purpose == DRAW_CASE ? chance->drawn_cases : 0; rest; rest &= rest - 1)
                candidates |= cells_of_case(__builtin_ctz(rest), band.cases + slot * CASE_DIGITS, VEC_WORDS);
            any |= candidates;
            candidates &= columns;
            if (purpose == DRAW_UPDATE || is_certain)
                vec_store(band.next + slot, next ^ candidates);
            if (purpose == DRAW_CASE) {
                vec_store(band.next + slot, next & ~candidates);
                list_append_cases(&list, count, candidates, band.cases + slot * CASE_DIGITS, VEC_WORDS);
            }
            if (!is_certain)
                count = list_append(&list, count, candidates, places, slots);
            places = moved_down(places, place_of(1, 0), around);
        }
        segments |= vec_nonzero_words(any & stepped) ? segment_bit(&band, segment) : 0;
        if (count >= FULL_LIST) {
            decide(sweep, &list, count);
            count = 0;
        }
    }
    decide(sweep, &list, count);
    return segments;
}

static uint64_t apply_chance(const RowwiseBand *band, const Drawing *drawing)
{
    const Chance *chance = drawing->chance;
    uint64_t update = chance_threshold(chance_update_probability(chance)), of_any_case = 0;
    for (uint32_t rest = chance->drawn_cases; rest; rest &= rest - 1)
        of_any_case |= chance_threshold(chance->of_case[__builtin_ctz(rest)]);
    uint64_t segments = of_any_case ? draw_for(DRAW_CASE, of_any_case, band, drawing) : 0;
    segments |= update != CERTAIN ? draw_for(DRAW_UPDATE, update, band, drawing) : 0;
    segments = update ? segments : 0;
    return segments |
           (chance->noise > 0 ? draw_for(DRAW_NOISE, chance_threshold(chance->noise), band, drawing) : 0);
}
