/* Steps the bands of the rowwise layout, a segment at a time. */
#pragma once

#include "backend/cpu/simd/interpreter.h"
#include "base/bits.h"
#include "draws.h"
#include "model/bitplanes.h"
#include "numbers.h"

/* Loads a vector of cells, together with each cell's western and eastern neighbours at the cell's own bit.
 * The outermost bits of a row get their neighbours from the memory beside the row. That does no harm, since
 * those bits are never the block's own cells. */
INLINE CellTrio trio_around(const uint64_t *cells)
{
    Vec middle = vec_load(cells);
    /* With AVX2, a load that straddles two vectors costs less than the two shuffles that would join them. */
    if (VEC_WORDS == 4)
        return trio_in_words(vec_load(cells - 1), middle, vec_load(cells + 1));
    return trio_in_words(vec_one_before(vec_load(cells - VEC_WORDS), middle), middle,
                         vec_one_after(middle, vec_load(cells + VEC_WORDS)));
}

static void apply_program(const RowwiseBand *band, const RuleProgram *program, const uint64_t *above,
                          uint64_t *scratch)
{
    enum { SEGMENT_WORDS = BAND_VECTORS * VEC_WORDS };
    uint64_t *self = scratch, *east = scratch + SEGMENT_WORDS, *spare = east + SEGMENT_WORDS;
    int64_t rows = band->rows, height = round_up(rows, 2), row_pitch = band->row_pitch;
    for (int64_t segment = 0; segment < band->segments; segment++) {
        if (!(band->awake & segment_bit(band, segment)))
            continue;
        uint64_t *next = band->next + segment * SEGMENT_WORDS, *west = program->step ? next : spare;
        const uint64_t *cells = above + segment * VEC_WORDS, *below = band->cells + segment * VEC_WORDS;
        for (int64_t at = 0; at < (rows + 2) * VEC_WORDS;
             at += VEC_WORDS, cells = below, below += row_pitch) {
            __builtin_prefetch(cells + (int64_t)2 * LINE_WORDS);
            CellTrio trio = trio_around(cells);
            vec_store(west + at, trio.left);
            vec_store(self + at, trio.self);
            vec_store(east + at, trio.right);
        }
        if (program->step)
            program->step(west + VEC_WORDS, self + VEC_WORDS, east + VEC_WORDS, height, (const char *)self,
                          0);
        else
            interpret(program, next + VEC_WORDS, west + VEC_WORDS, self + VEC_WORDS, east + VEC_WORDS,
                      height);
    }
}

/* Counts the live cells in each trio. The low three bits of `counted` say whether the left, the middle and
 * the right cell count. */
INLINE Sum count_trio(CellTrio trio, unsigned counted)
{
    return add_three(trio.left & -(uint64_t)(counted & 1), trio.self & -(uint64_t)(counted >> 1 & 1),
                     trio.right & -(uint64_t)(counted >> 2 & 1));
}

static void find_cases(const RowwiseBand *whole, unsigned counted, const uint64_t *above)
{
    const RowwiseBand band = *whole;
    for (int64_t segment = 0; segment < band.segments; segment++) {
        if (!(band.awake & segment_bit(&band, segment)))
            continue;
        const uint64_t *cells = band.cells + segment * VEC_WORDS;
        uint64_t *digits = band.cases + (segment * BAND_VECTORS + 1) * VEC_WORDS * CASE_DIGITS;
        CellTrio level = trio_around(cells);
        Sum north = count_trio(trio_around(above + segment * VEC_WORDS), counted);
        for (int64_t row = 0; row < band.rows; row++) {
            CellTrio below = trio_around(cells += band.row_pitch);
            Sum beside = count_trio(level, counted >> 3), south = count_trio(below, counted >> 6);
            Sum ones = add_three(north.low, beside.low, south.low),
                twos = add_three(north.high, beside.high, south.high);
            Vec carry = ones.high & twos.low;
            Vec found[CASE_DIGITS] = {ones.low, ones.high ^ twos.low, twos.high ^ carry, twos.high & carry,
                                      level.self};
#pragma GCC unroll 5
            for (int digit = 0; digit < CASE_DIGITS; digit++, digits += VEC_WORDS)
                vec_store(digits, found[digit]);
            north = count_trio(level, counted);
            level = below;
        }
    }
}

/* Either the cells of a row that are born, die, or have finished dying; or running counts of those cells. */
typedef struct {
    Vec births, deaths, expired;
} Events;

/* Stores the next generation of one vector of a row. The bitplanes above the first hold the age of a dying
 * cell, which goes up by one, and from the last age back to 0. No age is above the last, so an age that has
 * all the set digits of the last age is the last. */
INLINE Events commit_row(int bitplanes, const RowwiseBand *band, int64_t segment, int64_t row, Vec stepped,
                         Vec *changed)
{
    __builtin_prefetch(band->upcoming + (segment * BAND_ROWS + row) * band->upcoming_stride, 0, 2);
    uint64_t *cells = band->cells + row * band->row_pitch + segment * VEC_WORDS;
    Vec ages[MAX_BITPLANES], dying = {0}, expired = bitplanes > 1 ? ~(Vec){0} : (Vec){0};
#pragma GCC unroll 2
    for (int bitplane = 1; bitplane < bitplanes; bitplane++) {
        ages[bitplane] = vec_load_once(cells + bitplane * band->bitplane_pitch);
        __builtin_prefetch(cells + bitplane * band->bitplane_pitch + LINE_WORDS);
        dying |= ages[bitplane];
        bool last_has_digit = bitplane == bitplanes - 1 || band->dying_states >> (bitplane - 1) & 1;
        expired &= ages[bitplane] | vec_splat((uint64_t)last_has_digit - 1);
    }
    Vec before = vec_load_once(cells);
    Vec after = vec_select(stepped & ~dying,
                           vec_load(band->next + (segment * BAND_VECTORS + 1 + row) * VEC_WORDS), before);
    Events events = {after & ~before, before & ~after, expired};
    Vec carry = dying | events.deaths;
    vec_store(cells, after);
    *changed |= carry | events.births;
#pragma GCC unroll 2
    for (int bitplane = 1; bitplane < bitplanes; bitplane++) {
        vec_store(cells + bitplane * band->bitplane_pitch, (ages[bitplane] ^ carry) & ~expired);
        carry &= ages[bitplane];
    }
    return events;
}

INLINE uint64_t commit_bitplanes(int bitplanes, const RowwiseBand *whole, Turnover *turnover)
{
    _Static_assert(BAND_ROWS <= 31, "popcount_add would overflow");
    const RowwiseBand band = *whole;
    uint64_t changed_segments = 0;
    Events totals = {0};
    for (int64_t segment = 0; segment < band.segments; segment++) {
        if (!(band.awake & segment_bit(&band, segment)))
            continue;
        Vec stepped = load_marks(band.stepped, segment), own = load_marks(band.own, segment);
        Vec changed = {0};
        Events counts = {0};
        for (int64_t row = 0; row < band.rows; row++) {
            Events events = commit_row(bitplanes, &band, segment, row, stepped, &changed);
            counts.births = popcount_add(counts.births, events.births & own);
            counts.deaths = popcount_add(counts.deaths, events.deaths & own);
            if (bitplanes > 1)
                counts.expired = popcount_add(counts.expired, events.expired & own);
        }
        changed_segments |= vec_nonzero_words(changed) ? segment_bit(&band, segment) : 0;
        totals.births += popcount_words(counts.births);
        totals.deaths += popcount_words(counts.deaths);
        totals.expired += popcount_words(counts.expired);
    }
    turnover->births += (int64_t)vec_sum(totals.births);
    turnover->deaths += (int64_t)vec_sum(totals.deaths);
    turnover->expired += (int64_t)vec_sum(totals.expired);
    return changed_segments;
}

/* A few bitplanes fit in registers if the compiler knows their number, so the common numbers get code of
 * their own. */
static uint64_t commit_band(const RowwiseBand *band, Turnover *turnover)
{
    int bitplanes = bitplanes_for(band->dying_states);
    return bitplanes == 1   ? commit_bitplanes(1, band, turnover)
           : bitplanes == 2 ? commit_bitplanes(2, band, turnover)
           : bitplanes == 3 ? commit_bitplanes(3, band, turnover)
                            : commit_bitplanes(bitplanes, band, turnover);
}

static uint64_t copy_cells(const RowwiseBand *band, Mirror one, Mirror other)
{
    uint64_t *cells = band->cells, changed_segments = 0;
    Shifter from_one = shifter_of(cells, one.distance), from_other = shifter_of(cells, other.distance);
    int64_t row_pitch = band->row_pitch, length = band->rows * row_pitch;
    for (int64_t segment = 0, first = 0; segment < band->segments; segment++, first += VEC_WORDS) {
        Vec ones = vec_load(one.mask + first), others = vec_load(other.mask + first), changed = {0};
        bool has_ones = vec_nonzero_words(ones), has_others = vec_nonzero_words(others);
        if (!has_ones && !has_others)
            continue;
        for (int64_t bitplane = bitplanes_for(band->dying_states); bitplane-- > 0;)
            for (int64_t at = first + bitplane * band->bitplane_pitch; at < length; at += row_pitch) {
                /* Where a mask is empty, its distance may lead out of the block. */
                Vec before = vec_load(cells + at), flips = {0};
                if (has_ones)
                    flips = vec_differences(before, load_shifted(from_one, at), ones);
                if (has_others)
                    flips |= vec_differences(before, load_shifted(from_other, at), others);
                vec_store(cells + at, before ^ flips);
                changed |= flips;
            }
        changed_segments |= vec_nonzero_words(changed) ? segment_bit(band, segment) : 0;
    }
    return changed_segments;
}

static void count_tiles(int64_t *counts, const MapPart *map_part, const uint64_t *rows, int64_t pitch,
                        Region region)
{
    int64_t tile = map_part->tile, end = region.column + region.columns;
    int shift = __builtin_ctzll((uint64_t)tile);
    for (int64_t row = region.row; row < region.row + region.rows; row++) {
        const uint64_t *cells = rows + row * pitch;
        /* A row is too short for the hardware's prefetcher to get ahead of the count. */
        for (int64_t word = region.column / 64 + LINE_WORDS; 64 * word < end; word += LINE_WORDS)
            __builtin_prefetch(cells + word);
        /* Each piece lies within one tile, or else is made of whole tiles. */
        for (int64_t first = region.column, lead = map_part->origin.column, length; first < end;
             first += length, lead += length) {
            length = min64(end - first, 64 - (lead & 63));
            uint64_t bits = bits_get(cells, first, length) << (lead & 63), mask = low_bits(tile);
            if (tile >= 64)
                counts[lead >> shift] += __builtin_popcountll(bits);
            else
                for (int64_t index = (lead & ~63) >> shift; bits; bits >>= tile, index++)
                    counts[index] += __builtin_popcountll(bits & mask);
        }
    }
}

static const RowwiseKernel rowwise_kernel = {
    .apply_program = apply_program,
    .find_cases = find_cases,
    .apply_limits = apply_limits,
    .apply_chance = apply_chance,
    .commit = commit_band,
    .copy_cells = copy_cells,
    .sum_differences = sum_differences,
    .add = add_numbers,
    .count_tiles = count_tiles,
};
