/* Counts the cells in which two dense blocks differ, without turning them into plain rows. */
#include "dense.h"

static bool has_same_slabs(const Dense *a, const Dense *b)
{
    return a->shape.width == b->shape.width && a->shape.slab_count == b->shape.slab_count &&
           a->shape.slab_rows == b->shape.slab_rows && a->shape.margin.rows == b->shape.margin.rows &&
           a->first.slab.height == b->first.slab.height && a->last.slab.height == b->last.slab.height;
}

/* The two rings have turned by different amounts if the blocks became dense at different times. */
int64_t dense_differences(const void *cells, const void *other)
{
    const Dense *a = cells, *b = other;
    if (!has_same_slabs(a, b))
        return -1;
    dense_fold(a);
    dense_fold(b);
    int64_t count = 0;
    for (int64_t index = 0; index < a->shape.slab_count; index++) {
        Slab first = dense_slab(a, index).slab, second = dense_slab(b, index).slab;
        for (int64_t home = 0; home < a->ring.width; home++) {
            Place in_a = ring_place(&a->ring, (Place){home, 0}),
                  in_b = ring_place(&b->ring, (Place){home, 0});
            Comparison column = {.first = slab_column(&first, in_a.column),
                                 .second = slab_column(&second, in_b.column),
                                 .mask = first.own_rows,
                                 .lanes = rotate_left(a->ring.lanes[home].own, in_a.lane),
                                 .rotation = (in_a.lane - in_b.lane) & 63,
                                 .words = first.height * a->shape.words,
                                 .bitplanes = 1};
            count += cpu_kernel(a->plan)->count_differences(&column);
        }
    }
    return count;
}
