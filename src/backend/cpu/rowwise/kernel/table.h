/* What the rowwise layout (../rowwise.h) needs of each instruction set. */
#pragma once

#include "backend/cpu/simd/kernel.h"
#include "model/chance.h"

/* A band has an even number of rows, as a ColumnStep needs, and no more than the 31 that popcount_add can
 * sum. */
enum { BAND_ROWS = 30, BAND_VECTORS = BAND_ROWS + 2 };

/* Two masks for a stored row. A cell is marked if its bit is set in both. */
typedef struct {
    const uint64_t *columns, *panels;
} Marks;

/* Up to BAND_ROWS rows on their way to the next generation. A segment is a part of these rows that is one
 * vector wide. */
typedef struct {
    uint64_t *cells; /* bitplane 0 of the first row */
    int64_t row_pitch, bitplane_pitch, rows, segments;
    int dying_states;

    /* Only the segments in the set `awake` are stepped. Each of its bits stands for 2^`grouping` segments. */
    uint64_t awake;
    int grouping;

    Marks stepped, own; /* the cells that may change, and those that are counted */

    /* The cells that are born or survive. Each segment has BAND_VECTORS vectors here, of which the first
     * stands for the row above the band. */
    uint64_t *next;

    /* Each cell's case (model/chance.h), or NULL without chances by count. For each vector of `next`, this
     * has one vector for each digit of the case. */
    uint64_t *cases;

    /* Memory to prefetch on the way. It moves on by upcoming_stride bytes for each vector that is stored. */
    const char *upcoming;
    int64_t upcoming_stride;
} RowwiseBand;

static inline uint64_t segment_bit(const RowwiseBand *band, int64_t segment)
{
    return UINT64_C(1) << (segment >> band->grouping);
}

/* `expired` are the dying cells that have become dead. */
typedef struct {
    int64_t births, deaths, expired;
} Turnover;

/* A place names a word of 64 cells in the universe by one number. The high bits are its row, and the low bits
 * are its index in the row. */
enum { PLACE_ROW_SHIFT = 28 };
_Static_assert(MAX_SIDE / 64 >> PLACE_ROW_SHIFT == 0, "a row has too many words for a place");

static inline uint64_t place_of(int64_t row, int64_t word)
{
    return (uint64_t)(row << PLACE_ROW_SHIFT | word);
}

/* What a band's draws depend on: the chances, the generation, and where the band is in the universe. */
typedef struct {
    const Chance *chance;
    int64_t generation, universe_rows;
    const uint64_t *places;  /* for each word of stored row 0 */
    int64_t rows_down;       /* from there to the band's first row, around the torus */
    const uint64_t *columns; /* marks the cells whose places are right; the others are left alone */
} Drawing;

/* The marked cells of a row are copies of those that are stored `distance` bits further on. */
typedef struct {
    const uint64_t *mask;
    int64_t distance;
} Mirror;

/* A signed number for each cell of a row, in two's complement. Each binary digit is a row of its own. */
typedef struct {
    uint64_t *first;
    int digits;
} Numbers;

/* The sizes in words of all rows of digits. Each row has zeros on both sides, for as far as it is ever
 * shifted. */
typedef struct {
    int64_t words, pitch;
} RowSize;

/* A row that is read with a shift, so that each cell sees the cell `shift` columns east of it. */
typedef struct {
    const uint64_t *row;
    int64_t shift;
} Shifted;

typedef struct {
    Shifted plus, minus;
} Difference;

enum { MOST_DIFFERENCES = 7, MOST_DIGITS = 21 };

enum { ZERO_FOR_BIRTH = 1, ZERO_FOR_SURVIVAL = 2 };

/* An interval of counts for birth and one for survival. Each interval has two limits: its first count, and
 * the first count beyond it. For each binary digit of each limit, the flags above say in which of the
 * intervals that digit is 0. */
typedef struct {
    uint8_t zeros[MOST_DIGITS][2];
} Limits;

typedef struct RowwiseKernel {
    /* Fills `next` by a rule of 3 x 3 cells. `above` is the row before the band, and `scratch` has room for
     * three segments. */
    void (*apply_program)(const RowwiseBand *band, const RuleProgram *program, const uint64_t *above,
                          uint64_t *scratch);

    /* Fills `cases`. `counted` says which of the 3 x 3 cells count, as it does in a Stencil. */
    void (*find_cases)(const RowwiseBand *band, unsigned counted, const uint64_t *above);

    /* Fills one row of `next` by the counts of neighbours. */
    void (*apply_limits)(const RowwiseBand *band, int64_t row, Numbers counts, RowSize size,
                         const Limits *limits, int64_t limit_count);

    /* Changes `next` as the draws say. Returns the segments in which a draw could have changed a cell. */
    uint64_t (*apply_chance)(const RowwiseBand *band, const Drawing *drawing);

    /* Stores `next` as the present generation, and ages the dying cells. It adds what happens to the block's
     * own cells to `turnover`, and returns the segments that have changed. */
    uint64_t (*commit)(const RowwiseBand *band, Turnover *turnover);

    /* Brings two sets of ghosts up to date, in sleeping segments too. Returns the segments that have
     * changed. */
    uint64_t (*copy_cells)(const RowwiseBand *band, Mirror one, Mirror other);

    /* Writes the sum of up to MOST_DIFFERENCES differences. The sum has 2 digits for one difference, 3 for up
     * to three, and otherwise 4. */
    Numbers (*sum_differences)(uint64_t *target, const Difference *differences, int count, RowSize size);

    /* Computes target = a + b, with b shifted. The target may be a. If the shift is not negative, it may also
     * be b. */
    void (*add)(Numbers target, Numbers a, Numbers b, int64_t shift, RowSize size);

    /* Adds the set bits in a region of plain rows to one row of a map. Of the map part, only `tile` and
     * `origin.column` are used, and the latter is the column of the region's first cell. */
    void (*count_tiles)(int64_t *counts, const MapPart *map_part, const uint64_t *rows, int64_t pitch,
                        Region region);
} RowwiseKernel;
