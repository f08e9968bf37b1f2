/* A warp goes down a strip of the block, with one word of each row in each lane. Several generations follow
 * each other down it, as the stages of a pipeline. A stage keeps two rows in registers; given the third, it
 * hands the next generation of the middle one to the stage after it:
 *
 *     memory --row r--> stage 1 --row r-1--> stage 2 --row r-2--> ... stage n --row r-n--> memory
 *
 * So a cell is read and written once for n generations, and nothing else touches memory. A lane gets the
 * cells to its sides from the lanes there, by shuffles. The outer lanes lack a neighbour, which spoils one
 * more cell of their words in each generation, so only the inner lanes write. Likewise a strip reads n
 * rows more at each end than it writes. */
#pragma once

#include "words.h"

/* So many rows are loaded while those before them are stepped. */
enum { BATCH_ROWS = 4, HALVES = 2 };

/* Half a word of cells, the cells to their sides, and the sums of those threes. */
typedef struct {
    uint32_t west, self, east, low, high;
} Trio;

typedef struct {
    Trio above[HALVES], level[HALVES];
    uint32_t population, changes;
} Stage;

DEVICE uint32_t half_of(uint64_t word, int half)
{
    return (uint32_t)(word >> 32 * half);
}

DEVICE Trio trio_of(uint32_t before, uint32_t self, uint32_t after)
{
    Trio trio = {__funnelshift_l(before, self, 1), self, __funnelshift_r(self, after, 1), 0, 0};
    GATE(trio.low, trio.west, self, trio.east, 0x96);
    GATE(trio.high, trio.west, self, trio.east, 0xE8);
    return trio;
}

/* A computer found this circuit, so most of its signals mean nothing simple. */
DEVICE uint32_t next_in_life(Trio above, Trio level, Trio below)
{
    uint32_t odd, x, y, z, twos_fit, next;
    GATE(odd, above.low, level.low, below.low, 0x96);
    GATE(x, level.high, below.high, above.high, 0xE9);
    GATE(y, below.low, below.high, above.high, 0x16);
    GATE(z, level.low, above.low, odd, 0x7E);
    GATE(twos_fit, x, y, z, 0x4A);
    GATE(next, level.self, odd, twos_fit, 0xA8);
    return next;
}

DEVICE uint32_t next_by_circuit(Trio above, Trio level, Trio below)
{
    uint32_t next, cells[9] = {above.west, above.self, above.east, level.west, level.self,
                               level.east, below.west, below.self, below.east};
    CIRCUIT_GATES(next, cells);
    return next;
}

/* What a lane knows of its strip. Rows count from the first one that the strip writes. */
typedef struct {
    const uint64_t *from;
    uint64_t *to;
    int64_t pitch;
    int rows;
    int first_live, live_rows, first_own, own_rows;
    uint64_t live, own; /* the bits of the lane's word */
    bool writes;
} Strip;

DEVICE bool is_among(int row, int first, int count)
{
    return (unsigned)(row - first) < (unsigned)count;
}

DEVICE int row_within(int64_t row, int first, int end)
{
    return (int)least(greatest(row, first), end);
}

/* Returns this warp's strip, which has no rows if the area needs fewer warps than the launch has. */
DEVICE Strip strip_of_warp(const StepArguments *step, Area area, int stages)
{
    unsigned tiles =
        (unsigned)(area.words.end - area.words.first + TILE_WORDS(stages) - 1) / TILE_WORDS(stages);
    int64_t top = area.rows.first + blockIdx.x / tiles * step->strip_rows;
    int64_t first_word = area.words.first + (int64_t)(blockIdx.x % tiles) * TILE_WORDS(stages);
    int64_t end_word = least(area.words.end, first_word + TILE_WORDS(stages));
    int64_t word = first_word + threadIdx.x - 1;
    Strip strip;
    strip.pitch = step->pitch;
    strip.from = step->from + (top - stages) * strip.pitch + word;
    strip.to = step->to + (top - 2 * (int64_t)stages) * strip.pitch + word;
    strip.rows = row_within(area.rows.end - top, 0, (int)step->strip_rows);
    strip.first_live = row_within(step->live_rows.first - top, -stages, strip.rows + stages);
    strip.live_rows = row_within(step->live_rows.end - top, -stages, strip.rows + stages) - strip.first_live;
    strip.first_own = row_within(-top, 0, strip.rows);
    strip.own_rows = row_within(step->own_rows - top, 0, strip.rows) - strip.first_own;
    strip.writes = word >= first_word && word < end_word;
    strip.live = word > end_word ? 0 : bits_within(word, step->live_columns.first, step->live_columns.end);
    strip.own = strip.writes ? bits_within(word, 0, step->own_columns) : 0;
    return strip;
}

DEVICE void load_batch(Strip *strip, int first_row, uint64_t *batch)
{
    UNROLLED
    for (int i = 0; i < BATCH_ROWS; i++, strip->from += strip->pitch)
        batch[i] =
            strip->live && is_among(first_row + i, strip->first_live, strip->live_rows) ? *strip->from : 0;
}

/* Takes the row below `row`, and returns the next generation of `row`. */
DEVICE uint64_t run_stage(Stage *stage, const Strip *strip, int row, uint64_t below, bool is_life,
                          bool is_counted)
{
    uint32_t cells[HALVES + 2] = {from_lane_before(half_of(below, 1)), half_of(below, 0), half_of(below, 1),
                                  from_later_lane(half_of(below, 0), 1)};
    uint32_t next[HALVES];
    uint64_t own = is_counted && is_among(row, strip->first_own, strip->own_rows) ? strip->own : 0;
    uint32_t is_live = 0U - is_among(row, strip->first_live, strip->live_rows);
    UNROLLED
    for (int half = 0; half < HALVES; half++) {
        Trio above = stage->above[half], level = stage->level[half];
        Trio trio = trio_of(cells[half], cells[half + 1], cells[half + 2]);
        uint32_t unwalled = is_life ? next_in_life(above, level, trio) : next_by_circuit(above, level, trio);
        GATE(next[half], unwalled, half_of(strip->live, half), is_live, 0x80);
        stage->population += __popc(next[half] & half_of(own, half));
        stage->changes += __popc((next[half] ^ level.self) & half_of(own, half));
        stage->above[half] = level;
        stage->level[half] = trio;
    }
    return next[0] | (uint64_t)next[1] << 32;
}

DEVICE void add_over_lanes(uint64_t *total, uint32_t count)
{
    UNROLLED
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        count += from_later_lane(count, distance);
    if (threadIdx.x == 0 && count)
        atomicAdd(atomic(total), (unsigned long long)count);
}

/* The last three arguments are constants, so that the stages become registers. */
DEVICE void step_strip(const StepArguments *step, Area area, int stages, bool is_life, bool is_counted)
{
    Strip strip = strip_of_warp(step, area, stages);
    if (strip.rows == 0)
        return;
    Stage pipeline[MOST_STAGES] = {{.population = 0}};
    uint64_t batch[BATCH_ROWS], coming[BATCH_ROWS];
    load_batch(&strip, -stages, coming);
    for (int row = -stages; row < strip.rows + stages; row += BATCH_ROWS) {
        UNROLLED
        for (int i = 0; i < BATCH_ROWS; i++)
            batch[i] = coming[i] & strip.live;
        load_batch(&strip, row + BATCH_ROWS, coming);
        UNROLLED
        for (int i = 0; i < BATCH_ROWS; i++, strip.to += strip.pitch) {
            uint64_t cells = batch[i];
            UNROLLED
            for (int stage = 0; stage < stages; stage++)
                cells = run_stage(&pipeline[stage], &strip, row + i - 1 - stage, cells, is_life, is_counted);
            if (strip.writes && is_among(row + i - stages, 0, strip.rows))
                *strip.to = cells;
        }
    }
    UNROLLED
    for (int64_t stage = 0; stage < (is_counted ? stages : 0); stage++) {
        add_over_lanes(step->counts + 2 * stage, pipeline[stage].population);
        add_over_lanes(step->counts + 2 * stage + 1, pipeline[stage].changes);
    }
}
