/* Steps the columns of a slab (table.h), from west to east. Each is counted while it is in the nearest cache,
 * by a loop of its own that serves all rules. */
#pragma once

#include "backend/cpu/simd/interpreter.h"
#include "backend/cpu/simd/offsets.h"
#include "conway.h"
#include "count.h"
#include "map.h"
#include "reshape.h"

/* Fills the vectors past both ends of a column, where each patch meets the patch above or below it. */
INLINE void close_column(uint64_t *column, const Slab *slab, int64_t reach)
{
    int64_t height = slab->height;
    for (int64_t i = 0; i < reach; i++) {
        Vec top = vec_load(column + i * VEC_WORDS), bottom = vec_load(column + (height - 1 - i) * VEC_WORDS);
        uint64_t *below = column + (height + i) * VEC_WORDS, *above = column - (1 + i) * VEC_WORDS;
        if (slab->has_ghost_ends) {
            vec_store(below, vec_one_after(top, vec_splat(below[VEC_WORDS - 1])));
            vec_store(above, vec_one_before(vec_splat(above[0]), bottom));
        } else {
            vec_store(below, vec_one_after(top, top));
            vec_store(above, vec_one_before(bottom, bottom));
        }
    }
}

/* The hardware fetches a column from its top down, but closing it needs the bottom first. */
INLINE void prefetch_ends(const uint64_t *column, int64_t height)
{
    __builtin_prefetch(column + (height - 1) * VEC_WORDS);
    __builtin_prefetch(column + height * VEC_WORDS);
    __builtin_prefetch(column + (height + 2) * VEC_WORDS);
}

/* Returns a column of the old generation. Past the slab's last column come the wrapped ones. */
INLINE uint64_t *old_column(const Step *step, int64_t column)
{
    int64_t width = step->ring.width;
    return column < width ? slab_column(step->slab, column)
                          : step->wrapped + (column - width) * step->slab->pitch;
}

/* Saves the old generation's first columns in `wrapped`, rotated by one lane. East of a patch's last column
 * come the first columns of the next lane. */
INLINE void wrap_columns(const Step *step, Extent reach)
{
    int64_t height = step->slab->height, pitch = step->slab->pitch;
    for (int64_t column = 0; column < 2 * reach.columns; column++) {
        uint64_t *source = old_column(step, column), *target = step->wrapped + column * pitch;
        if (column < step->ring.width)
            close_column(source, step->slab, reach.rows);
#pragma GCC unroll 4
        for (int64_t at = -reach.rows * VEC_WORDS; at < (height + reach.rows) * VEC_WORDS;
             at += (int64_t)2 * VEC_WORDS) {
            vec_store(target + at, vec_rotate_right(vec_load(source + at)));
            vec_store(target + at + VEC_WORDS, vec_rotate_right(vec_load(source + at + VEC_WORDS)));
        }
    }
}

typedef struct {
    const uint64_t *const *sources;
    int64_t at;
} SlabNeighbours;

INLINE Vec slab_neighbour(const void *context, int index)
{
    const SlabNeighbours *neighbours = context;
    return vec_load(neighbours->sources[index] + neighbours->at);
}

static void step_offsets(const Step *step, int64_t column)
{
    const Stencil *stencil = step->stencil;
    const uint64_t *sources[MAX_NEIGHBOURS];
    int64_t middle = column + stencil->reach.columns, words = step->slab->height * VEC_WORDS;
    for (int i = 0; i < stencil->offset_count; i++) {
        Offset offset = stencil->offsets[i];
        sources[i] = old_column(step, middle + offset.column) + (int64_t)offset.row * VEC_WORDS;
    }
    const uint64_t *self = old_column(step, middle);
    for (int64_t at = 0; at < words; at += VEC_WORDS)
        vec_store(step->spare + at, next_by_count(stencil, vec_load(self + at), slab_neighbour,
                                                  &(SlabNeighbours){sources, at}));
}

/* Steps a column with the interpreter, or by a list of offsets. Neither can work in place, so the result goes
 * by way of the spare column. */
static __attribute__((noinline)) void step_slowly(const Step *step, int64_t column)
{
    uint64_t *west = old_column(step, column);
    int64_t height = step->slab->height;
    if (step->program)
        interpret(step->program, step->spare, west, old_column(step, column + 1),
                  old_column(step, column + 2), height);
    else
        step_offsets(step, column);
    memcpy(west, step->spare, (size_t)height * sizeof(Vec));
}

INLINE void clear_walls(const Slab *slab, uint64_t *column, uint64_t dead_lanes)
{
    if (dead_lanes)
#pragma GCC unroll 4
        for (int64_t at = 0, end = slab->height * VEC_WORDS; at < end; at += VEC_WORDS)
            vec_store(column + at, vec_load(column + at) & ~dead_lanes);
    for (int i = 0; i < slab->wall_count; i++)
        column[slab->walls[i]] = 0;
}

INLINE Lanes lanes_at(const Ring *ring, int64_t column)
{
    int64_t wraps = column < ring->origin.column, rotation = ring->origin.lane + wraps;
    Lanes home = ring->lanes[column - ring->origin.column + (wraps ? ring->width : 0)];
    return (Lanes){rotate_left(home.own, rotation), rotate_left(home.dead, rotation)};
}

/* Makes the new columns from `first` to `end`. The counts go to `counts` by way of count_column, or to
 * `plain_counts` by way of count_plainly. At least one of the two is NULL. */
INLINE void step_with_reach(const Step *step, Extent reach, int64_t first, int64_t end, Counts *counts,
                            Counts *plain_counts)
{
    const Slab *slab = step->slab;
    const char *upcoming = step->upcoming;
    /* With margins of one row, counting them and taking them off again is cheaper than masking them. */
    Slab counted = *slab;
    if (slab->whole_from == 1 && slab->whole_end == slab->height - 1 && slab->height % 16 == 0) {
        counted.whole_from = 0;
        counted.whole_end = slab->height;
    }
    Counters counters;
    clear_counters(&counters);
    uint64_t counted_lanes = lanes_at(&step->ring, first).own;
    if (first == 0)
        wrap_columns(step, reach);
    for (int64_t column = first; column < end; column++) {
        uint64_t *west = slab_column(slab, column), *self = old_column(step, column + reach.columns);
        uint64_t *east = old_column(step, column + 2 * reach.columns);
        if (column + 2 * reach.columns < step->ring.width) {
            close_column(east, slab, reach.rows);
            prefetch_ends(east + slab->pitch, slab->height);
        }
        if (step->stencil->kind == STENCIL_LIFE)
            step_life(west, self, east, slab->height, upcoming, &step->prefetch);
        else if (step->program && step->program->step)
            step->program->step(west, self, east, slab->height, upcoming, step->prefetch.bytes);
        else
            step_slowly(step, column);
        upcoming += step->prefetch.pitch;

        Lanes lanes = lanes_at(&step->ring, column);
        if (counts && lanes.own != counted_lanes) {
            add_counters(counts, &counters, counted_lanes);
            clear_counters(&counters);
            counted_lanes = lanes.own;
        }
        if (counts)
            count_column(&counters, self, west, &counted, counted_lanes);
        if (counts && counted.whole_from != slab->whole_from)
            take_off_margins(counts, self, west, slab->height, counted_lanes);
        if (plain_counts)
            count_plainly(plain_counts, self, west, slab, lanes.own);
        clear_walls(slab, west, lanes.dead);
    }
    if (counts)
        add_counters(counts, &counters, counted_lanes);
}

static void step_columns(const Step *step, int64_t first, int64_t end, Counts *counts)
{
    Extent reach = step->stencil->reach;
    if (reach.rows > 1 || reach.columns > 1)
        step_with_reach(step, reach, first, end, counts, NULL);
    else if (step->slab->height * step->ring.width <= MOST_PLAINLY_COUNTED)
        step_with_reach(step, (Extent){1, 1}, first, end, NULL, counts);
    else
        step_with_reach(step, (Extent){1, 1}, first, end, counts, NULL);
}

static const DenseKernel dense_kernel = {
    .step_columns = step_columns,
    .transpose = transpose,
    .read_row = read_row,
    .write_row = write_row,
    .gather_strip = gather_strip,
    .scatter_strip = scatter_strip,
    .copy_lanes = copy_lanes,
    .count_map = count_map,
};
