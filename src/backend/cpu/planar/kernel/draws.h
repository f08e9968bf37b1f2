/* The draws of model/chance.h, with a word of 64 cells in each lane of a vector. */
#pragma once

#include "backend/cpu/simd/vector.h"
#include "table.h"

#include <Random123/threefry.h>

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

/* Random123's threefry4x64, which has no form for vectors. The key's last two words are 0. */
INLINE void threefry_lanes(Vec x[4], uint64_t seed, uint64_t purpose)
{
    static const int rotations[8][2] = {{R_64x4_0_0, R_64x4_0_1}, {R_64x4_1_0, R_64x4_1_1},
                                        {R_64x4_2_0, R_64x4_2_1}, {R_64x4_3_0, R_64x4_3_1},
                                        {R_64x4_4_0, R_64x4_4_1}, {R_64x4_5_0, R_64x4_5_1},
                                        {R_64x4_6_0, R_64x4_6_1}, {R_64x4_7_0, R_64x4_7_1}};
    const uint64_t key[5] = {seed, purpose, 0, 0, SKEIN_KS_PARITY64 ^ seed ^ purpose};
#pragma GCC unroll 32
    for (int round = 0; round <= THREEFRY_ROUNDS; round++) {
        if (round % 4 == 0)
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                x[i] += key[(round / 4 + i) % 5] + (uint64_t)(i == 3 ? round / 4 : 0);
        if (round == THREEFRY_ROUNDS)
            break;
#pragma GCC unroll 2
        for (int pair = 0; pair < 2; pair++) {
            int even = 2 * pair, odd = (even + 1) ^ (round % 2 * 2), rotation = rotations[round % 8][pair];
            x[even] += x[odd];
            x[odd] = (x[odd] << rotation | x[odd] >> (64 - rotation)) ^ x[even];
        }
    }
}

/* Which of the candidates are chosen. */
static Vec draw_lanes(Vec candidates, const Drawing *drawing, Purpose purpose, uint64_t threshold, Vec places)
{
    if (threshold == CERTAIN)
        return candidates;
    Vec chosen = {0}, tied = candidates;
    for (uint64_t group = 0; threshold && vec_any(tied); group++) {
        Vec digits[4] = {places & low_bits(PLACE_ROW_SHIFT), places >> PLACE_ROW_SHIFT,
                         vec_splat((uint64_t)drawing->generation), vec_splat(group)};
        threefry_lanes(digits, drawing->chance->seed, purpose);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++, threshold <<= 1) {
            Vec limit = vec_splat(-(threshold >> 63));
            chosen |= tied & limit & ~digits[i];
            tied &= ~(limit ^ digits[i]);
        }
    }
    return chosen;
}

/* Whether a cell is updated matters only if the rule would change it, so only those cells draw. */
static uint64_t apply_chance(const PlanarBand *band, const Drawing *drawing)
{
    uint64_t update = chance_threshold(chance_update_probability(drawing->chance));
    uint64_t noise = chance_threshold(drawing->chance->noise), restless = 0;
    for (int64_t segment = 0; segment < band->segments; segment++) {
        if (!(band->awake & segment_bit(band, segment)))
            continue;
        int64_t at = segment * VEC_WORDS;
        uint64_t around = place_of(drawing->universe_rows, 0);
        Vec stepped = load_marks(band->stepped, segment), columns = stepped & vec_load(drawing->columns + at),
            wanted = {0};
        Vec places = moved_down(vec_load(drawing->places + at), place_of(drawing->rows_down, 0), around);
        for (int64_t i = 0; i < band->rows; i++, places = moved_down(places, place_of(1, 0), around)) {
            uint64_t *next = band->next + (segment * BAND_VECTORS + 1 + i) * VEC_WORDS;
            Vec cells = vec_load(next), changes = cells ^ vec_load(band->cells + i * band->row_pitch + at);
            wanted |= changes;
            changes &= columns;
            cells ^= changes ^ draw_lanes(changes, drawing, DRAW_UPDATE, update, places);
            if (noise)
                cells ^= draw_lanes(columns, drawing, DRAW_NOISE, noise, places);
            vec_store(next, cells);
        }
        restless |= vec_any(wanted & stepped) ? segment_bit(band, segment) : 0;
    }
    return restless;
}
