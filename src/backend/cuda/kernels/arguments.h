/* What the host tells each kernel: one struct, passed by value. Its pointers are the device's.
 *
 * A block's cells are plain rows (base/bits.h) inside a margin for the ghosts. Rows, columns and words count
 * from the first own cell, so those of the margin to the north and west are negative. */
#pragma once

#include <stdint.h>

enum {
    LANES = 32,          /* the threads of a warp; each group of threads that steps cells is one warp */
    SECTOR_WORDS = 4,    /* the least that the device's memory reads or writes at once */
    GROUP_THREADS = 128, /* in the other kernels */
    MOST_STAGES = 8,
    MOST_AREAS = 4,
    MOST_COPIES = 8,
    REDUCTION_RESULTS = 2,
    MAP_RUN = 64 /* the most rows that a thread counts */
};

/* The words of a row that a warp steps. Two more lanes hold their neighbours. A launch of a single generation
 * is limited by the memory alone, so it writes whole sectors of the device's memory. */
#define TILE_WORDS(stages) ((stages) == 1 ? LANES - SECTOR_WORDS : LANES - 2)

/* The stepping kernels: X(name, generations, is_life, is_counted), with the longest first. More generations
 * would not fit in the registers. Other rules have so many gates that more than two would gain little. */
#define LIFE_STEPS(X)                \
    X(life_8, 8, true, false)        \
    X(life_4, 4, true, false)        \
    X(life_4_counted, 4, true, true) \
    X(life_2, 2, true, false)        \
    X(life_2_counted, 2, true, true) \
    X(life_1, 1, true, false)        \
    X(life_1_counted, 1, true, true)
#define CIRCUIT_STEPS(X)                 \
    X(circuit_2, 2, false, false)        \
    X(circuit_2_counted, 2, false, true) \
    X(circuit_1, 1, false, false)        \
    X(circuit_1_counted, 1, false, true)

/* From the first up to the end, which is not included. */
typedef struct {
    int64_t first, end;
} IndexRange;

typedef struct {
    IndexRange rows, words;
} Area;

typedef struct {
    const uint64_t *from;
    uint64_t *to;
    int64_t pitch;
    IndexRange live_rows, live_columns; /* all others are dead, and are not read */
    int64_t own_rows, own_columns;      /* these are counted */
    uint64_t *counts;                   /* each generation's population and changes are added here */
    int64_t strip_rows;                 /* the rows that one warp steps */
    Area areas[MOST_AREAS];             /* the areas to write, one for each row of the grid of groups */
} StepArguments;

/* Rows in a string of bits. */
typedef struct {
    uint64_t *words;
    int64_t first; /* the first cell's bit, which may lie before `words` */
    int64_t width; /* in bits, from one row to the next */
} BitRows;

typedef struct {
    BitRows to, from;
    int64_t rows, columns;
} BitCopy;

typedef struct {
    BitCopy copies[MOST_COPIES]; /* one for each row of the grid of groups */
} CopyArguments;

typedef struct {
    int64_t word;
    uint64_t bits;
} WordEdit;

typedef struct {
    uint64_t *cells;
    const WordEdit *edits;
    int64_t count, flips; /* they add cells unless `flips` is 1 */
} EditArguments;

typedef struct {
    BitRows to;
    IndexRange rows, columns; /* in the universe */
    uint64_t seed, threshold;
    int64_t is_full;
} SoupArguments;

typedef struct {
    const uint64_t *cells;
    int64_t pitch;
    IndexRange rows, columns;
    int64_t origin_row, origin_column; /* of the first own cell, from the corner of the first count's tile */
    int64_t tile_shift, run_shift;     /* the sides of a tile, and the rows of a thread, as powers of two */
    uint64_t *counts;
    int64_t counts_pitch;
} MapArguments;

typedef struct {
    const uint64_t *cells, *other; /* the second only to compare them */
    int64_t pitch, rows, columns;
    int64_t origin_row, origin_column; /* in the universe */
    uint64_t *results;                 /* the bits that differ somewhere; or the sum, and the population */
} ReductionArguments;
