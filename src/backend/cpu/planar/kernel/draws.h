/* The draws of model/chance.h, with a word of 64 cells in each lane of a vector.
 *
 * A call of Threefry decides 15 in 16 of a word's undecided cells, so words need different numbers of calls,
 * and many need none. To keep every lane busy, the words that have an undecided cell are kept in a list
 * without gaps. Each sweep over the list draws four more digits, and drops the words that it has decided. */
#pragma once

#include "backend/cpu/simd/vector.h"
#include "table.h"

#include <Random123/threefry.h>

/* One call is a chain of dependent instructions, so several are interleaved, as far as the registers go. */
enum { MOST_CALLS = VEC_WORDS == 8 ? 4 : 3 };

/* The list is worked off once it has this many words. Its last sweeps are short and slow, so a longer list
 * is faster, as long as it stays in the nearest cache. */
enum { FULL_LIST = 512, LIST_ROOM = FULL_LIST + (BAND_ROWS + MOST_CALLS) * VEC_WORDS };

typedef struct {
    _Alignas(Vec) uint64_t cells[LIST_ROOM]; /* those of the word whose digits so far equal the threshold's */
    uint64_t places[LIST_ROOM];              /* where it is in the universe, */
    uint64_t slots[LIST_ROOM];               /* and its index in the band's `next` */
} Undecided;

/* Appends the words that have any cells to a list of `count`. Returns the new count. */
INLINE int64_t list_append(Undecided *list, int64_t count, Vec cells, Vec places, Vec slots)
{
    unsigned wanted = vec_nonzero_words(cells);
    vec_store(list->cells + count, vec_compress(cells, wanted));
    vec_store(list->places + count, vec_compress(places, wanted));
    vec_store(list->slots + count, vec_compress(slots, wanted));
    return count + (VEC_WORDS == 2 ? wanted - wanted / 2 : (unsigned)__builtin_popcount(wanted));
}

/* Random123's threefry4x64, which has no form for vectors, on several counters. Of the key, which has the
 * parity as a fifth word, words 2 and 3 are 0. */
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
    uint64_t threshold; /* without the digits of earlier groups */
    uint64_t *next;
} Sweep;

/* Draws so many groups of digits for so many vectors of the list from `first` on. It inverts the chosen cells
 * in `next`, appends the words that are still undecided to the `kept` ones at the list's start, and returns
 * the new number of those. */
INLINE int64_t draw_vectors(int vectors, int groups, const Sweep *sweep, Undecided *list, int64_t first,
                            int64_t kept)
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
        Vec tied = vec_load(list->cells + at), chosen = {0};
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            if (i >= 4 * groups)
                continue;
            Vec limit = vec_splat(-(sweep->threshold << i >> 63)),
                digit = digits[vector * groups + i / 4][i % 4];
            chosen |= tied & limit & ~digit;
            tied &= ~(limit ^ digit);
        }
        /* No digits are below the zeros with which a small threshold begins. */
        if (sweep->threshold >> (64 - 4 * groups)) {
            uint64_t flips[VEC_WORDS];
            vec_store(flips, chosen);
            __asm__("" : "+m"(flips)); /* Loading the words is faster than extracting them. */
#pragma GCC unroll 8
            for (int i = 0; i < VEC_WORDS; i++)
                sweep->next[list->slots[at + i]] ^= flips[i];
        }
        kept = list_append(list, kept, tied, vec_load(list->places + at), vec_load(list->slots + at));
    }
    return kept;
}

/* Inverts in `next` those of the listed cells whose numbers are below the threshold. A very short list would
 * leave the core waiting for each instruction, so it draws two groups at once. */
static void decide(Sweep sweep, Undecided *list, int64_t count)
{
    while (count && sweep.threshold) {
        int64_t at = 0, kept = 0, groups = count <= (int64_t)MOST_CALLS / 2 * VEC_WORDS ? 2 : 1;
        vec_store(list->cells + count, (Vec){0});
        vec_store(list->slots + count, (Vec){0});
        for (; count - at > (int64_t)(MOST_CALLS - 1) * VEC_WORDS; at += (int64_t)MOST_CALLS * VEC_WORDS)
            kept = draw_vectors(MOST_CALLS, 1, &sweep, list, at, kept);
        if (MOST_CALLS > 3 && count - at > (int64_t)2 * VEC_WORDS)
            kept = draw_vectors(3, 1, &sweep, list, at, kept);
        else if (MOST_CALLS > 3 && count - at > VEC_WORDS && groups == 2)
            kept = draw_vectors(2, 2, &sweep, list, at, kept);
        else if (count - at > VEC_WORDS)
            kept = draw_vectors(2, 1, &sweep, list, at, kept);
        else if (groups == 2)
            kept = draw_vectors(1, 2, &sweep, list, at, kept);
        else if (at < count)
            kept = draw_vectors(1, 1, &sweep, list, at, kept);
        count = kept;
        sweep.group += (uint64_t)groups;
        sweep.threshold <<= 4 * groups;
    }
}

INLINE Vec load_marks(Marks marks, int64_t segment)
{
    return vec_load(marks.columns + segment * VEC_WORDS) & vec_load(marks.panels + segment * VEC_WORDS);
}

/* The places so many rows further down, around a torus of `around` rows. Both are given as places. */
INLINE Vec moved_down(Vec places, uint64_t rows, uint64_t around)
{
    Vec wrapped = places + (rows - around);
    return wrapped + (around & -(wrapped >> 63));
}

/* Each purpose has its candidates. `next` is set to what they become if they are not chosen, and the chosen
 * ones are then inverted. Returns the segments that have candidates.
 *
 * Noise may hit any cell. Whether a cell is updated matters only if the rule would change it. */
INLINE uint64_t draw_for(Purpose purpose, double probability, const PlanarBand *whole, const Drawing *drawing)
{
    const PlanarBand band = *whole;
    Sweep sweep = {drawing->chance->seed,         purpose,  (uint64_t)drawing->generation, 0,
                   chance_threshold(probability), band.next};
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
            Vec candidates =
                purpose == DRAW_UPDATE ? next ^ vec_load(band.cells + row * band.row_pitch + at) : columns;
            any |= candidates;
            candidates &= columns;
            if (purpose == DRAW_UPDATE || sweep.threshold == CERTAIN)
                vec_store(band.next + slot, next ^ candidates);
            if (sweep.threshold != CERTAIN)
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

static uint64_t apply_chance(const PlanarBand *band, const Drawing *drawing)
{
    double update = chance_update_probability(drawing->chance), noise = drawing->chance->noise;
    uint64_t segments = update < 1 ? draw_for(DRAW_UPDATE, update, band, drawing) : 0;
    segments = chance_ever_updates(drawing->chance) ? segments : 0;
    return segments | (noise > 0 ? draw_for(DRAW_NOISE, noise, band, drawing) : 0);
}
