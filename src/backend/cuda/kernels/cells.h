/* All that the device does to cells besides stepping them. Each thread has about one word to work on. */
#pragma once

#include "model/soup_group.h"
#include "words.h"

DEVICE int64_t thread_number(void)
{
    return (int64_t)blockIdx.x * GROUP_THREADS + threadIdx.x;
}

/* Sets the bits of a word that `which` marks. Other threads may be setting the word's other bits. */
DEVICE void set_bits(uint64_t *word, uint64_t which, uint64_t bits)
{
    if (which == ~UINT64_C(0)) {
        *word = bits;
    } else if (which) {
        atomicAnd(atomic(word), (unsigned long long)~which);
        atomicOr(atomic(word), (unsigned long long)(which & bits));
    }
}

/* A thread fills one row's share of one word of the target. */
DEVICE void copy_word(BitCopy copy)
{
    int64_t row_threads = (copy.columns + 126) / 64;
    if (thread_number() >= copy.rows * row_threads)
        return;
    int64_t row = thread_number() / row_threads;
    int64_t start = copy.to.first + row * copy.to.width, word = (start >> 6) + thread_number() % row_threads;
    int64_t first = greatest(start, 64 * word), count = least(start + copy.columns, 64 * word + 64) - first;
    if (count <= 0)
        return;
    int64_t source = copy.from.first + row * copy.from.width + first - start;
    uint64_t bits = copy.from.words[source >> 6] >> (source & 63);
    if ((source & 63) + count > 64)
        bits |= copy.from.words[(source >> 6) + 1] << (64 - (source & 63));
    set_bits(copy.to.words + word, bits_within(word, first, first + count), bits << (first & 63));
}

DEVICE void edit_word(EditArguments edit)
{
    if (thread_number() >= edit.count)
        return;
    WordEdit word = edit.edits[thread_number()];
    if (edit.flips)
        atomicXor(atomic(edit.cells + word.word), (unsigned long long)word.bits);
    else
        atomicOr(atomic(edit.cells + word.word), (unsigned long long)word.bits);
}

/* A thread draws one group of a row. Its words may each straddle two of the block's. */
DEVICE void fill_soup_group(SoupArguments soup)
{
    int64_t first_group = soup.columns.first / SOUP_GROUP_CELLS;
    int64_t groups = (soup.columns.end - 1) / SOUP_GROUP_CELLS + 1 - first_group;
    int64_t row = thread_number() / groups, group = first_group + thread_number() % groups;
    if (soup.rows.first + row >= soup.rows.end)
        return;
    uint64_t alive[SOUP_GROUP_WORDS];
    soup_draw_group(soup.seed, soup.threshold, soup.rows.first + row, group, alive);
    UNROLLED
    for (int i = 0; i < SOUP_GROUP_WORDS; i++) {
        int64_t word = group * SOUP_GROUP_WORDS + i;
        int64_t at = soup.to.first + row * soup.to.width + 64 * word - soup.columns.first, shift = at & 63;
        uint64_t own = bits_within(word, soup.columns.first, soup.columns.end);
        uint64_t bits = soup.is_full ? own : alive[i];
        set_bits(soup.to.words + (at >> 6), own << shift, bits << shift);
        set_bits(soup.to.words + (at >> 6) + 1, own >> 1 >> (63 - shift), bits >> 1 >> (63 - shift));
    }
}

/* A thread counts one word of a run of rows. Runs lie within a row of tiles, but a word may span several. */
DEVICE void count_run(MapArguments map)
{
    int64_t first_word = map.columns.first / 64, words = (map.columns.end + 63) / 64 - first_word;
    int64_t word = first_word + thread_number() % words;
    int64_t run = ((map.origin_row + map.rows.first) >> map.run_shift) + thread_number() / words;
    int64_t first_row = greatest(map.rows.first, (run << map.run_shift) - map.origin_row);
    int64_t end_row = least(map.rows.end, ((run + 1) << map.run_shift) - map.origin_row);
    int64_t end_column = least(map.columns.end, 64 * word + 64);
    for (int64_t column = greatest(map.columns.first, 64 * word); column < end_column;) {
        int64_t tile = (map.origin_column + column) >> map.tile_shift;
        int64_t end = least(end_column, ((tile + 1) << map.tile_shift) - map.origin_column);
        uint64_t inside = bits_within(word, column, end), count = 0;
        for (int64_t row = first_row; row < end_row; row++)
            count += __popcll(map.cells[row * map.pitch + word] & inside);
        if (count)
            atomicAdd(
                atomic(map.counts + (run >> (map.tile_shift - map.run_shift)) * map.counts_pitch + tile),
                (unsigned long long)count);
        column = end;
    }
}

/* A thread's share of a reduction: one word of a run of rows, which is empty beyond the last. */
typedef struct {
    int64_t word;
    IndexRange rows;
    uint64_t own;
} RowRun;

DEVICE RowRun run_of_thread(ReductionArguments reduction)
{
    int64_t words = (reduction.columns + 63) / 64;
    int64_t word = thread_number() % words, first_row = thread_number() / words * MAP_RUN;
    RowRun run = {word,
                  {first_row, least(first_row + MAP_RUN, reduction.rows)},
                  bits_within(word, 0, reduction.columns)};
    return run;
}

DEVICE void compare_run(ReductionArguments reduction)
{
    RowRun run = run_of_thread(reduction);
    uint64_t differing = 0;
    for (int64_t row = run.rows.first; row < run.rows.end; row++)
        differing |= reduction.cells[row * reduction.pitch + run.word] ^
                     reduction.other[row * reduction.pitch + run.word];
    if (differing & run.own)
        atomicOr(atomic(reduction.results), (unsigned long long)(differing & run.own));
}

/* Computes the sum of model/checksum.h. That sum takes the universe's rows 32 cells at a time, with the first
 * cell of each byte in its top bit. A word of the block has a share in up to three such runs of 32. */
DEVICE void sum_run(ReductionArguments reduction)
{
    RowRun run = run_of_thread(reduction);
    uint64_t first = reduction.origin_column / 32 + 2 * run.word, shift = reduction.origin_column % 32;
    uint64_t keys[] = {mixed(2 * first) | 1, mixed(2 * first + 2) | 1, mixed(2 * first + 4) | 1};
    uint64_t sum = 0, population = 0;
    for (int64_t row = run.rows.first; row < run.rows.end; row++) {
        uint64_t bytes = mirror_each_byte(reduction.cells[row * reduction.pitch + run.word] & run.own);
        uint64_t rest = bytes >> (32 - shift);
        sum += ((uint32_t)(bytes << shift) * keys[0] + (uint32_t)rest * keys[1] + (rest >> 32) * keys[2]) *
               (mixed(2 * (uint64_t)(reduction.origin_row + row) + 1) | 1);
        population += __popcll(bytes);
    }
    if (population) {
        atomicAdd(atomic(reduction.results), (unsigned long long)sum);
        atomicAdd(atomic(reduction.results + 1), (unsigned long long)population);
    }
}
