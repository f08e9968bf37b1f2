/* Moves cells between plain rows and a dense block.
 *
 * In a slab, cell `lane * width + column` of a row is that lane of that column's word. Transposing the words
 * of 64 columns gives a run of 64 cells for each lane. In a narrow slab those runs would be short, so there a
 * band of 64 rows is transposed twice: first into a word for each column of cells, which can be put in order
 * at no cost, and then into plain words.
 *
 * A vector's words belong to rows that are far apart, so going through a slab row by row would fetch each
 * cache line once for every word in it. When a caller starts on a large slab, it is therefore unfolded: each
 * column is put in the order of its rows. It stays so until the next slab is unfolded, or its vectors are
 * needed. */
#include "dense.h"

#include <string.h>

enum { NARROW_WIDTH = 32, BAND_ROWS = 64, WIDE_BAND_ROWS = 32 };

/* A slab of up to this size stays in the cache while its rows are gone through. */
enum { MOST_FOLDED_WORDS = 1 << 16 };

/* Transposes each column of a slab, seen as a matrix of words with so many rows. */
static void reorder(const Dense *dense, int64_t index, int64_t rows)
{
    Slab slab = dense_slab(dense, index).slab;
    int64_t words = slab.height * dense->shape.words, columns = words / rows, width = dense->ring.width;
    for (int64_t column = 0; column < width; column++) {
        uint64_t *target = slab_column(&slab, column);
        memcpy(dense->spare, target, (size_t)words * sizeof *target);
        for (int64_t i = 0; i < columns; i++) {
            const uint64_t *source = dense->spare + i;
            for (int64_t row = 0; row < rows; row += 2, target += 2, source += 2 * columns) {
                target[0] = source[0];
                target[1] = source[columns];
            }
            __builtin_prefetch(target + slab.pitch);
        }
    }
}

void dense_fold(const Dense *dense)
{
    if (*dense->unfolded != NO_SLAB)
        reorder(dense, *dense->unfolded, dense->shape.words);
    *dense->unfolded = NO_SLAB;
}

static void unfold(const Dense *dense, int64_t index)
{
    if (*dense->unfolded == index)
        return;
    dense_fold(dense);
    reorder(dense, index, dense_slab(dense, index).slab.height);
    *dense->unfolded = index;
}

static int64_t row_word(const Dense *dense, int64_t index, const PlacedSlab *placed, int64_t row)
{
    return *dense->unfolded == index ? row - placed->first_row + dense->shape.margin.rows
                                     : dense_row_word(dense, placed, row);
}

/* Rows of one slab, and the plain rows that they are copied from or to. */
typedef struct {
    const Dense *dense;
    Slab slab;
    int64_t rows, words[BAND_ROWS]; /* the word of each row in a column */
    int64_t first_column, columns;  /* those that the plain rows have */
    int64_t pitch;
    bool may_unfold;
} SlabRows;

/* Gives the band as many of the rows as it can take at once. Returns whether the slab is narrow, so that the
 * band must be transposed twice. */
static bool find_band(SlabRows *band, int64_t row, int64_t rows)
{
    const Dense *dense = band->dense;
    int64_t index = dense_slab_with(dense, row), width = dense->ring.width;
    PlacedSlab placed = dense_slab(dense, index);
    if (index < dense->shape.slab_count - 1)
        rows = min64(rows, placed.first_row + placed.rows - row);
    bool is_narrow = width <= NARROW_WIDTH && 2 * rows > width;
    if (band->may_unfold && row == placed.first_row && width * placed.slab.pitch > MOST_FOLDED_WORDS)
        unfold(dense, index);
    band->slab = placed.slab;
    band->rows = min64(rows, is_narrow ? BAND_ROWS : WIDE_BAND_ROWS);
    for (int64_t i = 0; i < band->rows; i++)
        band->words[i] = row_word(dense, index, &placed, row + i);
    return is_narrow;
}

/* Up to 64 columns of vectors that lie together in memory, and whose lanes are all rotated alike. */
typedef struct {
    int64_t home, count; /* `home` is the first one's place when the origin is 0 */
    int64_t rotation;
    uint64_t *cells;
} ColumnGroup;

static ColumnGroup group_at(const SlabRows *band, int64_t home, int64_t most)
{
    const Ring *ring = &band->dense->ring;
    if (home == ring->width)
        return (ColumnGroup){.home = home};
    Place place = ring_place(ring, (Place){home, 0});
    int64_t count = min64(most - home % most, ring->width - max64(home, place.column));
    return (ColumnGroup){home, count, place.lane, slab_column(&band->slab, place.column)};
}

static void read_narrow(const SlabRows *band, uint64_t *plain)
{
    const DenseKernel *kernel = band->dense->kernel;
    int64_t width = band->dense->ring.width, rows = band->rows;
    uint64_t upright[64 * (NARROW_WIDTH + 1)], square[64] = {0};
    for (int64_t home = 0; home < width; home++) {
        ColumnGroup column = group_at(band, home, 1);
        for (int64_t i = 0; i < rows; i++)
            square[i] = column.cells[band->words[i]];
        kernel->transpose(square, square);
        for (int64_t lane = 0; lane < 64; lane++)
            upright[lane * width + home] = square[(lane + column.rotation) & 63];
    }
    memset(upright + band->first_column + band->columns, 0, sizeof square);
    for (int64_t word = 0; word < words_for(band->columns); word++) {
        kernel->transpose(square, upright + band->first_column + 64 * word);
        for (int64_t i = 0, pitch = band->pitch; i < rows; i++)
            plain[i * pitch + word] = square[i];
    }
}

static void write_narrow(const SlabRows *band, const uint64_t *plain)
{
    const DenseKernel *kernel = band->dense->kernel;
    int64_t width = band->dense->ring.width, rows = band->rows;
    uint64_t upright[64 * NARROW_WIDTH], square[64] = {0};
    for (int64_t word = 0; word < words_for(band->columns); word++) {
        for (int64_t i = 0, pitch = band->pitch; i < rows; i++)
            square[i] = plain[i * pitch + word];
        kernel->transpose(upright + 64 * word, square);
    }
    memset(upright + band->columns, 0, (size_t)(64 * width - band->columns) * sizeof *upright);
    for (int64_t home = 0; home < width; home++) {
        ColumnGroup column = group_at(band, home, 1);
        for (int64_t lane = 0; lane < 64; lane++)
            square[(lane + column.rotation) & 63] = upright[lane * width + home];
        kernel->transpose(square, square);
        for (int64_t i = 0; i < rows; i++)
            column.cells[band->words[i]] = square[i];
    }
}

/* Transposes each row's square. Meanwhile it prefetches the next group of columns, whose pattern the hardware
 * would not foresee. */
static void transpose_rows(const SlabRows *band, uint64_t squares[][64], ColumnGroup next)
{
    for (int64_t i = 0; i < band->rows; i++) {
        for (int64_t column = i; band->rows >= LINE_WORDS && column < next.count; column += band->rows) {
            const uint64_t *cells = next.cells + column * band->slab.pitch;
            for (int64_t row = 0; row < band->rows; row += LINE_WORDS)
                __builtin_prefetch(cells + band->words[row], 0, 2);
            __builtin_prefetch(cells + band->words[band->rows - 1], 0, 2);
        }
        band->dense->kernel->transpose(squares[i], squares[i]);
    }
}

/* Adds the runs of the lanes from `lane` to `end` to a plain row, in which they are still zero. */
static void put_runs(uint64_t *plain, const SlabRows *band, const uint64_t runs[64], ColumnGroup group,
                     int64_t lane, int64_t end)
{
    int64_t width = band->dense->ring.width, columns = band->columns;
    for (int64_t start = lane * width + group.home - band->first_column; lane < end; lane++, start += width) {
        uint64_t run = runs[(lane + group.rotation) & 63];
        if (start < 0 || start + 128 > columns) {
            int64_t skipped = max64(0, -start);
            bits_put(plain, start + skipped, min64(group.count, columns - start) - skipped, run >> skipped);
        } else if (group.count == 64 && start % 64 == 0) {
            plain[start / 64] = run;
        } else {
            bits_or_word(plain, start, run);
        }
    }
}

static void read_wide(const SlabRows *band, uint64_t *plain)
{
    int64_t width = band->dense->ring.width, rows = band->rows;
    uint64_t squares[WIDE_BAND_ROWS][64];
    for (int64_t i = 0; i < rows; i++)
        memset(plain + i * band->pitch, 0, (size_t)words_for(band->columns) * sizeof *plain);
    for (ColumnGroup group = group_at(band, 0, 64), next; group.count; group = next) {
        next = group_at(band, group.home + group.count, 64);
        int64_t start = group.home - band->first_column;
        int64_t lane = divide_up(max64(0, 1 - group.count - start), width);
        int64_t end = divide_up(max64(0, band->columns - start), width);
        if (lane >= end)
            continue;
        for (int64_t i = 0; group.count < 64 && i < rows; i++)
            memset(squares[i], 0, sizeof squares[i]);
        for (int64_t column = 0; column < group.count; column++, group.cells += band->slab.pitch)
            for (int64_t i = 0; i < rows; i++)
                squares[i][column] = group.cells[band->words[i]];
        transpose_rows(band, squares, next);
        for (int64_t i = 0; i < rows; i++)
            put_runs(plain + i * band->pitch, band, squares[i], group, lane, end);
    }
}

/* A run may have more cells than its group has columns. Those end up in words that are not stored. */
static void get_runs(uint64_t runs[64], const SlabRows *band, const uint64_t *plain, ColumnGroup group)
{
    int64_t width = band->dense->ring.width, columns = band->columns, start = group.home, lane = 0;
    for (; lane < 64 && start + 128 <= columns; lane++, start += width)
        runs[(lane + group.rotation) & 63] = bits_get_word(plain, start);
    for (; lane < 64; lane++, start += width)
        runs[(lane + group.rotation) & 63] =
            start < columns ? bits_get(plain, start, min64(64, columns - start)) : 0;
}

static void write_wide(const SlabRows *band, const uint64_t *plain)
{
    int64_t rows = band->rows, pitch = band->slab.pitch;
    uint64_t squares[WIDE_BAND_ROWS][64];
    for (ColumnGroup group = group_at(band, 0, 64), next; group.count; group = next) {
        next = group_at(band, group.home + group.count, 64);
        for (int64_t i = 0; i < rows; i++)
            get_runs(squares[i], band, plain + i * band->pitch, group);
        transpose_rows(band, squares, next);
        for (int64_t column = 0; column < group.count; column++, group.cells += pitch)
            for (int64_t i = 0; i < rows; i++)
                group.cells[band->words[i]] = squares[i][column];
    }
}

static SlabRows band_for(const Dense *dense, Region region, int64_t pitch, bool may_unfold)
{
    return (SlabRows){.dense = dense,
                      .first_column = region.column,
                      .columns = region.columns,
                      .pitch = pitch,
                      .may_unfold = may_unfold && region.columns == dense->plan->size.columns};
}

static void read_rows(const Dense *dense, Region region, uint64_t *plain, int64_t pitch, bool may_unfold)
{
    SlabRows band = band_for(dense, region, pitch, may_unfold);
    for (int64_t done = 0; done < region.rows; done += band.rows)
        if (find_band(&band, region.row + done, region.rows - done))
            read_narrow(&band, plain + done * pitch);
        else
            read_wide(&band, plain + done * pitch);
}

static void write_rows(const Dense *dense, Region region, const uint64_t *plain, int64_t pitch,
                       bool may_unfold)
{
    SlabRows band = band_for(dense, region, pitch, may_unfold);
    for (int64_t done = 0; done < region.rows; done += band.rows)
        if (find_band(&band, region.row + done, region.rows - done))
            write_narrow(&band, plain + done * pitch);
        else
            write_wide(&band, plain + done * pitch);
}

void dense_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    read_rows(cells, region, plain, pitch, true);
}

void dense_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch)
{
    const Dense *dense = cells;
    write_rows(dense, (Region){first_row, 0, rows, dense->plan->size.columns}, plain, pitch, true);
}

/* Whether a region is one row that the kernel's read_row and write_row can take. The edges and ghosts of a
 * small block are such rows, and they move in every generation. */
static bool is_short_row(const Dense *dense, Region region)
{
    return region.rows == 1 && dense->ring.width <= 64;
}

static ShortRow short_row(const Dense *dense, Region row)
{
    const PlacedSlab *placed = row.row < dense->last.first_row ? &dense->first : &dense->last;
    return (ShortRow){placed->slab.cells + dense_row_word(dense, placed, row.row), placed->slab.pitch,
                      row.columns};
}

void dense_read_few_rows(const Dense *dense, Region region, uint64_t *plain, int64_t pitch)
{
    if (is_short_row(dense, region))
        dense->kernel->read_row(&dense->ring, short_row(dense, region), plain);
    else
        read_rows(dense, region, plain, pitch, false);
}

void dense_write_ghost(const Dense *dense, const Frame *ghosts, Side side)
{
    const FrameShape *shape = &dense->edges->shape;
    Region rows = {side == SIDE_NORTH ? -shape->halo.rows : shape->size.rows, 0, shape->halo.rows,
                   shape->size.columns};
    if (is_short_row(dense, rows))
        dense->kernel->write_row(&dense->ring, short_row(dense, rows), ghosts->sides[side]);
    else
        write_rows(dense, rows, ghosts->sides[side], shape->row_words, false);
}

void dense_edit(void *cells, CellWord word, CellEdit edit)
{
    if (!word.bits)
        return;
    const Dense *dense = cells;
    int64_t index = dense_slab_with(dense, word.row);
    PlacedSlab placed = dense_slab(dense, index);
    uint64_t *row = placed.slab.cells + row_word(dense, index, &placed, word.row);
    int64_t skipped = __builtin_ctzll(word.bits), width = dense->ring.width;
    Place first = dense_place(dense, word.column + skipped);
    for (uint64_t left = word.bits >> skipped; left; left &= left - 1) {
        Place place = {first.column + __builtin_ctzll(left), first.lane};
        if (place.column >= width)
            place = (Place){place.column % width, place.lane + place.column / width};
        uint64_t *cell = row + place.column * placed.slab.pitch, bit = rotate_left(1, place.lane);
        *cell = edit == CELLS_FLIP ? *cell ^ bit : *cell | bit;
    }
}
