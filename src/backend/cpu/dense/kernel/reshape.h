/* Moves cells between slabs and plain bits. */
#pragma once

#include "backend/cpu/simd/vector.h"
#include "base/bits.h"
#include "table.h"

enum { SQUARE_VECTORS = 64 / VEC_WORDS };

/* Transposes 64 x 64 bits by swapping the off-diagonal quarters of ever smaller squares. */
static void transpose(uint64_t *target, const uint64_t *source)
{
    Vec square[SQUARE_VECTORS];
    /* As loops, GCC would make both copies with the slow `rep movs`. */
#pragma GCC unroll 16
    for (int64_t i = 0; i < SQUARE_VECTORS; i++)
        square[i] = vec_load(source + i * VEC_WORDS);
#pragma GCC unroll 6
    for (int level = 5; level >= 0; level--) {
        int half = 1 << level, apart = half / VEC_WORDS;
        Vec left = vec_splat(~UINT64_C(0) / ((UINT64_C(1) << half) + 1));
        Vec is_lower = (Vec)((vec_indices() & (uint64_t)half) != 0);
#pragma GCC unroll 16
        for (int i = 0; i < SQUARE_VECTORS; i++)
            if (apart == 0) {
                Vec other = vec_swap(square[i], half);
                square[i] = vec_select(left ^ is_lower, square[i],
                                       vec_select(is_lower, other >> half, other << half));
            } else if (!(i & apart)) {
                Vec moved = vec_differences(square[i] >> half, square[i + apart], left);
                square[i] ^= moved << half;
                square[i + apart] ^= moved;
            }
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < SQUARE_VECTORS; i++)
        vec_store(target + i * VEC_WORDS, square[i]);
}

/* read_row and write_row move one short row through a square of 64 x 64 bits. Transposing the row's words
 * gives the run of cells in each lane. Where several runs fit in a word, the row's words go in once for each
 * run, moved down by a lane each time, so that those runs come out joined. */
enum { PADDED_SQUARE = 64 + VEC_WORDS };

INLINE void clear_square(uint64_t *square)
{
#pragma GCC unroll 33
    for (int64_t at = 0; at < PADDED_SQUARE; at += VEC_WORDS)
        vec_store(square + at, vec_pinned((Vec){0}));
}

static void read_row(const Ring *ring, ShortRow row, uint64_t *plain)
{
    int64_t width = ring->width, joined = 64 / (uint32_t)width, bits = joined * width;
    Place origin = ring->origin;
    _Alignas(Vec) uint64_t square[PADDED_SQUARE], words[PADDED_SQUARE];
    clear_square(square);
    clear_square(words);
    for (int64_t i = origin.column; i < width; i++)
        words[i - origin.column] = rotate_left(row.cells[i * row.pitch], -origin.lane);
    for (int64_t i = 0; i < origin.column; i++)
        words[i - origin.column + width] = rotate_left(row.cells[i * row.pitch], -origin.lane - 1);
    for (int64_t lane = 0; lane < joined; lane++)
        for (int64_t i = 0; i < width; i += VEC_WORDS)
            vec_store(square + lane * width + i, vec_load(words + i) >> lane);
    transpose(square, square);
    uint64_t pending = 0, *last = plain + (row.columns - 1) / 64;
    for (int64_t lane = 0, used = 0; plain <= last; lane += joined) {
        *plain = pending |= square[lane] << used;
        used += bits;
        pending = used >= 64 ? square[lane] >> 1 >> ((bits - used - 1) & 63) : pending;
        plain += used >> 6;
        used &= 63;
    }
    *last &= low_bits((row.columns - 1) % 64 + 1);
}

static void write_row(const Ring *ring, ShortRow row, const uint64_t *plain)
{
    int64_t width = ring->width, joined = 64 / (uint32_t)width;
    Place origin = ring->origin;
    _Alignas(Vec) uint64_t square[PADDED_SQUARE];
    clear_square(square);
    for (int64_t lane = 0; lane * width < row.columns; lane += joined)
        square[lane] = bits_get(plain, lane * width, min64(64, row.columns - lane * width));
    transpose(square, square);
    _Alignas(Vec) uint64_t words[PADDED_SQUARE];
    for (int64_t i = 0; i < width; i += VEC_WORDS) {
        Vec all = {0};
        for (int64_t lane = 0; lane < joined; lane++)
            all |= vec_load(square + lane * width + i) << lane;
        vec_store(words + i, all);
    }
    for (int64_t i = origin.column; i < width; i++)
        row.cells[i * row.pitch] = rotate_left(words[i - origin.column], origin.lane);
    for (int64_t i = 0; i < origin.column; i++)
        row.cells[i * row.pitch] = rotate_left(words[i - origin.column + width], origin.lane + 1);
}

/* Up to 64 bits of a strip for each word of a vector: `count` columns of `rows` rows. */
typedef struct {
    int64_t word_distance; /* in the strip, from the bits of one word to those of the next */
    int64_t row, rows, count;
    Place first;
} StripChunk;

/* Moves bits to or from one lane of `count` vectors that are `stride` words apart. Scattering takes them from
 * the bottom of `bits`, and gathering pushes them in at the top. */
INLINE Vec move_run(bool gathers, Vec bits, uint64_t *cells, int64_t stride, int64_t count, int64_t lane)
{
    Vec by = vec_pinned(vec_splat((uint64_t)(gathers ? 63 - lane : lane)));
    Vec mask = vec_splat(UINT64_C(1) << (gathers ? 63 : lane));
#pragma GCC unroll 4
    for (; count > 0; count--, cells += stride) {
        if (gathers) {
            bits = vec_select(mask, vec_load(cells) << by, bits >> 1);
        } else {
            vec_store(cells, vec_select(mask, bits << by, vec_load(cells)));
            bits >>= 1;
        }
    }
    return bits;
}

INLINE Vec move_chunk(bool gathers, Vec bits, const Slab *slab, int64_t width, StripChunk chunk)
{
    uint64_t *row = slab->cells + chunk.row * VEC_WORDS;
    if (chunk.count == 1)
        return move_run(gathers, bits, row + chunk.first.column * slab->pitch, VEC_WORDS, chunk.rows,
                        chunk.first.lane);
    for (int64_t i = 0; i < chunk.rows; i++, row += VEC_WORDS) {
        Place place = chunk.first;
        for (int64_t left = chunk.count, run; left > 0; left -= run) {
            run = min64(left, width - place.column);
            bits = move_run(gathers, bits, row + place.column * slab->pitch, slab->pitch, run, place.lane);
            place = (Place){0, (place.lane + 1) & 63};
        }
    }
    return bits;
}

INLINE void move_strip(bool gathers, const Slab *slab, int64_t width, SlabStrip strip)
{
    StripChunk chunk = {.word_distance = slab->height * strip.columns, .first = strip.first};
    int64_t most_rows = max64(1, 64 / (uint32_t)strip.columns);
    for (int64_t column = 0; column < strip.columns; column += 64) {
        chunk.count = min64(64, strip.columns - column);
        for (chunk.row = 0; chunk.row < slab->height; chunk.row += most_rows) {
            chunk.rows = min64(most_rows, slab->height - chunk.row);
            int64_t position = chunk.row * strip.columns + column;
            Vec bits = {0};
#pragma GCC unroll 8
            for (int i = 0; !gathers && i < VEC_WORDS; i++)
                bits[i] = bits_get_word(strip.bits, position + i * chunk.word_distance);
            bits = move_chunk(gathers, bits, slab, width, chunk) >> ((64 - chunk.rows * chunk.count) & 63);
#pragma GCC unroll 8
            for (int i = 0; gathers && i < VEC_WORDS; i++)
                bits_or_word(strip.bits, position + i * chunk.word_distance, bits[i]);
        }
        if (column + 64 < strip.columns)
            chunk.first = (Place){(chunk.first.column + 64) % width,
                                  (chunk.first.lane + (chunk.first.column + 64) / width) & 63};
    }
}

static void gather_strip(const Slab *slab, int64_t width, SlabStrip strip)
{
    move_strip(true, slab, width, strip);
}

static void scatter_strip(const Slab *slab, int64_t width, SlabStrip strip)
{
    move_strip(false, slab, width, strip);
}

static void copy_lanes(uint64_t *target, uint64_t lanes, const uint64_t *source, int64_t rotation,
                       int64_t height)
{
    Vec left = vec_pinned(vec_splat(rotation & 63)), right = vec_pinned(vec_splat(-rotation & 63));
#pragma GCC unroll 2
    for (int64_t at = 0; at < height * VEC_WORDS; at += VEC_WORDS) {
        Vec cells = vec_load(source + at);
        vec_store(target + at,
                  vec_select(vec_splat(lanes), cells << left | cells >> right, vec_load(target + at)));
    }
}
