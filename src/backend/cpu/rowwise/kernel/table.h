/* What the rowwise layout (../rowwise.h) needs of each instruction set. */
#pragma once

#include "backend/cpu/simd/kernel.h"
#include "model/chance.h"

/* popcount_add takes up to 31 rows, and a program wants an even number of them. */
enum { BAND_ROWS = 30, BAND_VECTORS = BAND_ROWS + 2 };

/* Two masks for a row. A cell is meant if both mark it. */
typedef struct {
    const uint64_t *columns, *panels;
} Marks;

/* Up to BAND_ROWS rows on their way to the next generation. A segment is one vector's width of them. */
typedef struct {
    uint64_t *cells; /* plane 0 of the first row */
    int64_t row_pitch, bitplane_pitch, rows, segments;
    int dying_states;

    /* Only the segments in `awake` are touched. Each bit stands for 2^`grouping` of them. */
    uint64_t awake;
    int grouping;

    Marks stepped, own; /* the cells that may change, and those that are counted */

    /* Which cells are born or survive. Each segment has BAND_VECTORS vectors here, from the row above on. */
    uint64_t *next;

    /* With chances by count: each cell's case. For each vector of `next`, this has one for each digit. */
    uint64_t *cases;

    /* Memory to prefetch on the way: so many bytes for each vector that is stored. */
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

/* A word of 64 cells in the universe, as one number: its row, and below that its place in the row. */
enum { PLACE_ROW_SHIFT = 28 };
_Static_assert(MAX_SIDE / 64 >> PLACE_ROW_SHIFT == 0, "a row has too many words for a place");

static inline uint64_t place_of(int64_t row, int64_t word)
{
    return (uint64_t)(row << PLACE_ROW_SHIFT | word);
}

/* Where a band is in the universe, and when. */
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

/* The sizes of all such rows, which have zeros on both sides for as far as they are ever shifted. */
typedef struct {
    int64_t words, pitch;
} RowSize;

/* Each cell's view of the cell that is `shift` columns east of it, in a row. */
typedef struct {
    const uint64_t *row;
    int64_t shift;
} Shifted;

typedef struct {
    Shifted plus, minus;
} Difference;

enum { MOST_DIFFERENCES = 7, MOST_DIGITS = 21 };

enum { ZERO_FOR_BIRTH = 1, ZERO_FOR_SURVIVAL = 2 };

/* An interval of counts for birth and one for survival, each as its first count and the first beyond it. For
 * each digit of those two limits, the flags above say in which interval it is 0. */
typedef struct {
    uint8_t zeros[MOST_DIGITS][2];
} Limits;

typedef struct RowwiseKernel {
    /* Fills `next` by a rule of 3 x 3 cells. `above` is the row before the band, and `scratch` has room for
     * three segments. */
    void (*apply_program)(const RowwiseBand *band, const RuleProgram *program, const uint64_t *above,
                          uint64_t *scratch);

    /* Fills `cases`. `counted` is as in a Stencil. */
    void (*find_cases)(const RowwiseBand *band, unsigned counted, const uint64_t *above);

    /* Fills one row of `next` by the counts of neighbours. */
    void (*apply_limits)(const RowwiseBand *band, int64_t row, Numbers counts, RowSize size,
                         const Limits *limits, int64_t limit_count);

    /* Changes `next` as the draws say. Returns the segments in which a cell could have changed. */
    uint64_t (*apply_chance)(const RowwiseBand *band, const Drawing *drawing);

    /* Makes `next` the present, and ages the dying cells. It adds up what happens to the own cells, and
     * returns the segments that have changed. */
    uint64_t (*commit)(const RowwiseBand *band, Turnover *turnover);

    /* Brings two sets of copies up to date, in all segments. Returns the segments that have changed. */
    uint64_t (*copy_cells)(const RowwiseBand *band, Mirror one, Mirror other);

    /* Writes the sum of up to MOST_DIFFERENCES, which takes 2 digits for one, 3 for up to three, or else 4.
     */
    Numbers (*sum_differences)(uint64_t *target, const Difference *differences, int count, RowSize size);

    /* target = a + b, with b shifted. The target may be a, and if the shift is not negative, also b. */
    void (*add)(Numbers target, Numbers a, Numbers b, int64_t shift, RowSize size);

    /* Adds the set bits in a region of plain rows to a row of a map. Of the window, only the tile and the
     * column of the region's first cell matter. */
    void (*count_tiles)(int64_t *counts, const MapPart *map_part, const uint64_t *rows, int64_t pitch,
                        Region region);
} RowwiseKernel;
