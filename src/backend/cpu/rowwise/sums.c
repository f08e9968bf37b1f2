/* Counts neighbours by running sums. A cell's count is the count of the cell above it, plus the lower edge of
 * its own neighbourhood (+), minus the upper edge of the upper cell's (-). So a row of counts runs down the
 * block, and only those edges have to be added up:
 *
 *       - - - - -            -              - - -
 *       . . . . .          - . -          - . . . -
 *       . . . . .        - . . . -        . . . . .
 *       . . o . .        + . o . +        . . o . .
 *       . . . . .          + . +          + . . . +
 *       + + + + +            +              + + +
 *
 * A square's edges are rows, whose sums over a width come from doubling: 1, 2, 4, 5, 10, 11. A diamond's are
 * diagonals, whose sums run down the block in their turn. For both, the work grows only with the number of
 * digits. The edges of a disc, or of a list of offsets, are added cell by cell. */
#include "sums.h"

#include "base/bits.h"
#include "model/shape.h"

#include <stdlib.h>
#include <string.h>

typedef enum { BY_ROWS, BY_DIAGONALS, BY_CELLS } Method;

typedef struct {
    Offset plus, minus;
} EdgePair;

/* The rows of numbers, each with room for MOST_DIGITS. */
enum { COUNTS, CHANGE, FIRST_SUM, NUMBER_ROWS = FIRST_SUM + 3 };

struct Sums {
    const RowwiseKernel *kernel;
    Method method;
    int range;                              /* in rows */
    int64_t row_words, dead_margin, margin; /* the margins are in columns */

    /* The part of the rows that is summed: the wanted columns, and a margin on each side. */
    int64_t first_word;
    RowSize size;
    Pages pages;

    /* `ring` has copies of the latest rows that were fed in. Feeding began at first_fed, and the next row is
     * end_fed. */
    uint64_t *ring, *zeros;
    int64_t ring_rows, first_fed, end_fed;

    Numbers counts;
    uint64_t *change, *partial[3];

    int pair_count;
    EdgePair pairs[2 * MAX_RANGE + 1];
    int limit_count;
    Limits *limits;
};

static int digits_of(int64_t number)
{
    return 64 - __builtin_clzll((uint64_t)number);
}

static Method method_for(const Stencil *stencil)
{
    if (!stencil->shape.range || stencil->shape.kind == SHAPE_DISC)
        return BY_CELLS;
    return stencil->shape.kind == SHAPE_SQUARE ? BY_ROWS : BY_DIAGONALS;
}

/* A diagonal's sum must be 0 where it enters the row from outside, so that method needs dead columns at each
 * end. */
int64_t sums_dead_margin(const Stencil *stencil)
{
    return method_for(stencil) == BY_DIAGONALS ? stencil->shape.range + 1 : 0;
}

/* Returns the words of zeros between two rows. They cover the longest shift, and the rest of the last cache
 * line that it reads. */
static int64_t gap_words(const Stencil *stencil)
{
    return round_up(words_for(2 * stencil->reach.columns + 1) + 1, LINE_WORDS);
}

static int64_t ring_rows(const Stencil *stencil)
{
    return 2 * stencil->reach.rows + 3;
}

int64_t sums_words(const Stencil *stencil, int64_t row_words)
{
    int64_t rows = ring_rows(stencil) + 1 + (int64_t)NUMBER_ROWS * MOST_DIGITS, gap = gap_words(stencil);
    return sums_are_needed(stencil) ? gap + rows * (row_words + gap) : 0;
}

/* Finds the two edges of a list of offsets. An offset is not on the lower edge if the offset below it is
 * listed too, because the row above has then counted that cell already. */
static void find_listed_edges(Sums *sums, const Stencil *stencil)
{
    bool is_shared[MAX_NEIGHBOURS] = {false};
    const Offset *offsets = stencil->offsets;
    for (int i = 0; i < stencil->offset_count; i++) {
        int below = 0;
        while (below < stencil->offset_count &&
               (is_shared[below] || offsets[below].column != offsets[i].column ||
                offsets[below].row != offsets[i].row + 1))
            below++;
        if (below < stencil->offset_count)
            is_shared[below] = true;
        else
            sums->pairs[sums->pair_count++].plus = offsets[i];
    }
    for (int i = 0, pair = 0; i < stencil->offset_count; i++)
        if (!is_shared[i])
            sums->pairs[pair++].minus = (Offset){offsets[i].column, offsets[i].row - 1};
}

static void find_edges(Sums *sums, const Stencil *stencil)
{
    int r = stencil->shape.range;
    if (!r) {
        find_listed_edges(sums, stencil);
    } else if (sums->method == BY_ROWS) {
        sums->pairs[0] = (EdgePair){{0, r}, {0, -r - 1}};
    } else if (sums->method == BY_DIAGONALS) {
        /* The ends of the two edges that run down to the east, and of the two that run down to the west. */
        const EdgePair ends[] = {{{0, r}, {-r - 1, -1}},
                                 {{0, -r - 1}, {r, -1}},
                                 {{1, r - 1}, {r + 1, -1}},
                                 {{1, -r - 2}, {-r, -1}}};
        memcpy(sums->pairs, ends, sizeof ends);
    } else {
        for (int column = -r; column <= r; column++) {
            int height = shape_half_width(stencil->shape, column);
            sums->pairs[sums->pair_count++] = (EdgePair){{column, height}, {column, -height - 1}};
        }
    }
}

/* Sets the interval with this index to the counts from `first` to `end`. `which` is ZERO_FOR_BIRTH or
 * ZERO_FOR_SURVIVAL. An interval that is never set holds no count. */
static void set_limits(Sums *sums, int index, int which, int first, int end)
{
    sums->limit_count = (int)max64(sums->limit_count, index + 1);
    for (int digit = 0; digit < MOST_DIGITS; digit++) {
        sums->limits[index].zeros[digit][0] |= (uint8_t)(first >> digit & 1 ? 0 : which);
        sums->limits[index].zeros[digit][1] |= (uint8_t)(end >> digit & 1 ? 0 : which);
    }
}

/* The sum over a shape always includes its middle cell. If the rule leaves the middle out, the limits for
 * survival are therefore raised by one. */
static void find_limits(Sums *sums, const Stencil *stencil)
{
    for (int survives = 0; survives < 2; survives++) {
        int which = survives ? ZERO_FOR_SURVIVAL : ZERO_FOR_BIRTH;
        int extra = survives && stencil->shape.range && !stencil->shape.middle;
        const Intervals *intervals = survives ? &stencil->rule.survivals : &stencil->rule.births;
        for (int i = 0; i < intervals->count; i++)
            set_limits(sums, i, which, intervals->at[i].first + extra, intervals->at[i].last + 1 + extra);
        const Thresholds *listed = survives ? &stencil->survival : &stencil->birth;
        for (int i = 0; i < listed->count; i += 2)
            set_limits(sums, i / 2, which, listed->at[i] + extra,
                       (i + 1 < listed->count ? listed->at[i + 1] : stencil->offset_count + 1) + extra);
    }
}

Sums *sums_create(const Stencil *stencil, const RowwiseKernel *kernel, int64_t row_words, Error *error)
{
    Sums *sums = memory_allocate(1, sizeof *sums, error);
    if (!sums)
        return NULL;
    *sums = (Sums){.kernel = kernel,
                   .method = method_for(stencil),
                   .range = (int)stencil->reach.rows,
                   .row_words = row_words,
                   .dead_margin = sums_dead_margin(stencil),
                   .margin = sums_dead_margin(stencil) + stencil->reach.columns,
                   .size = {row_words, row_words + gap_words(stencil)},
                   .ring_rows = ring_rows(stencil)};
    sums->limits = memory_allocate(MAX_NEIGHBOURS / 2 + 1, sizeof(Limits), error);
    if (!sums->limits ||
        !pages_allocate(&sums->pages, sums_words(stencil, row_words), PAGES_SPARSELY_USED, error)) {
        sums_free(sums);
        return NULL;
    }
    uint64_t *numbers = sums->pages.words + gap_words(stencil);
    int64_t room = MOST_DIGITS * sums->size.pitch;
    int most = stencil->shape.range ? shape_area(stencil->shape) : stencil->offset_count;
    sums->counts = (Numbers){numbers + COUNTS * room, digits_of(most + 2)};
    sums->change = numbers + CHANGE * room;
    for (int i = 0; i < COUNT_OF(sums->partial); i++)
        sums->partial[i] = numbers + (FIRST_SUM + i) * room;
    sums->zeros = numbers + NUMBER_ROWS * room;
    sums->ring = sums->zeros + sums->size.pitch;
    find_edges(sums, stencil);
    find_limits(sums, stencil);
    return sums;
}

void sums_free(Sums *sums)
{
    if (!sums)
        return;
    pages_free(&sums->pages);
    free(sums->limits);
    free(sums);
}

void sums_begin(Sums *sums, int64_t first, int64_t end)
{
    sums->end_fed = INT64_MIN;
    sums->first_word = max64(0, first - sums->margin) / 64 / LINE_WORDS * LINE_WORDS;
    int64_t words =
        min64(sums->row_words, round_up(words_for(end + sums->margin), LINE_WORDS)) - sums->first_word;
    /* Narrower rows need zeros after them, where wider ones have left their numbers. */
    int64_t gap = sums->size.pitch - sums->row_words, rows = NUMBER_ROWS * MOST_DIGITS + 1 + sums->ring_rows;
    for (int64_t row = 0; words != sums->size.words && row < rows; row++)
        memset(sums->counts.first + row * sums->size.pitch + words, 0, (size_t)gap * sizeof(uint64_t));
    sums->size.words = words;
}

/* Returns the cells at an offset from the row that is being counted. `newest` is the place in the ring of the
 * row that was fed last, which is the lowest row of the neighbourhood. */
static Shifted fed_cells(const Sums *sums, int64_t newest, Offset offset)
{
    int64_t age = sums->range - offset.row, place = newest - age + (age > newest ? sums->ring_rows : 0);
    bool was_fed = age < sums->end_fed - sums->first_fed;
    return (Shifted){was_fed ? sums->ring + place * sums->size.pitch : sums->zeros, offset.column};
}

static Numbers sum_pairs(const Sums *sums, int64_t newest, int first, int count)
{
    Difference differences[MOST_DIFFERENCES];
    for (int i = 0; i < count; i++)
        differences[i] = (Difference){fed_cells(sums, newest, sums->pairs[first + i].plus),
                                      fed_cells(sums, newest, sums->pairs[first + i].minus)};
    return sums->kernel->sum_differences(sums->change, differences, count, sums->size);
}

static void add_to_counts(const Sums *sums, Numbers change, int64_t shift)
{
    sums->kernel->add(sums->counts, sums->counts, change, shift, sums->size);
}

/* Adds a square's two edges to the counts. Each cell sums the `width` columns from its own on, and the width
 * grows to the square's side by one binary digit at a time. */
static void add_rows(const Sums *sums, int64_t newest)
{
    Numbers single = sum_pairs(sums, newest, 0, 1), sum = single;
    for (int side = 2 * sums->range + 1, width = 1, digit = digits_of(side) - 2; digit >= 0; digit--) {
        Numbers doubled = {sums->partial[0], sum.digits + 1};
        sums->kernel->add(doubled, sum, sum, width, sums->size);
        sum = doubled;
        width *= 2;
        if (side >> digit & 1)
            sums->kernel->add(sum, sum, single, width++, sums->size);
    }
    add_to_counts(sums, sum, -sums->range);
}

static void add_diagonals(Sums *sums, int64_t newest)
{
    int digits = digits_of(sums->range + 1) + 1;
    for (int way = 0; way < 2; way++) {
        Numbers before = {sums->partial[way], digits}, after = {sums->partial[2], digits};
        sums->kernel->add(after, sum_pairs(sums, newest, 2 * way, 2), before, way ? 1 : -1, sums->size);
        add_to_counts(sums, after, 0);
        sums->partial[way] = after.first;
        sums->partial[2] = before.first;
    }
}

/* Moves the counts down by one row. */
static void feed(Sums *sums, const uint64_t *cells)
{
    int64_t newest = (sums->end_fed++ - sums->first_fed) % sums->ring_rows;
    uint64_t *copy = sums->ring + newest * sums->size.pitch;
    memcpy(copy, cells, (size_t)sums->size.words * sizeof *cells);
    for (int64_t word = 0; 64 * word < sums->dead_margin; word++) {
        copy[word] &= ~bit_range(0, sums->dead_margin - 64 * word);
        copy[sums->size.words - 1 - word] &= bit_range(0, 64 * (word + 1) - sums->dead_margin);
    }
    if (sums->method == BY_ROWS)
        add_rows(sums, newest);
    else if (sums->method == BY_DIAGONALS)
        add_diagonals(sums, newest);
    for (int first = 0; first < sums->pair_count; first += MOST_DIFFERENCES)
        add_to_counts(
            sums, sum_pairs(sums, newest, first, (int)min64(MOST_DIFFERENCES, sums->pair_count - first)), 0);
}

/* Starts the sums at this row. The rows before it are taken as dead, so that all sums begin at 0. */
static void begin_at(Sums *sums, int64_t row)
{
    size_t bytes = (size_t)(sums->counts.digits * sums->size.pitch) * sizeof(uint64_t);
    sums->first_fed = sums->end_fed = row;
    memset(sums->counts.first, 0, bytes);
    for (int way = 0; sums->method == BY_DIAGONALS && way < 2; way++)
        memset(sums->partial[way], 0, bytes);
}

void sums_apply(Sums *sums, const RowwiseBand *whole, int64_t row)
{
    RowwiseBand part = *whole;
    part.cells += sums->first_word;
    part.next += sums->first_word * BAND_VECTORS;
    if (sums->end_fed < row - sums->range)
        begin_at(sums, row - sums->range);
    for (int64_t i = 0; i < part.rows; i++) {
        while (sums->end_fed <= row + i + sums->range) {
            const uint64_t *cells = part.cells + (sums->end_fed - row) * part.row_pitch;
            /* A generation is one trip through the whole block, so the rows come from beyond the cache. */
            for (int64_t at = 0; at < sums->size.words; at += LINE_WORDS)
                __builtin_prefetch(cells + 2 * part.row_pitch + at, 0, 2);
            feed(sums, cells);
        }
        sums->kernel->apply_limits(&part, i, sums->counts, sums->size, sums->limits, sums->limit_count);
    }
}
