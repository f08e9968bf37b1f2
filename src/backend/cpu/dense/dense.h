/* The dense layout: every cell is stepped, in place, at the least cost for each.
 *
 * A block is a stack of slabs (kernel/table.h). Each is low enough for a few of its columns to fit in the
 * nearest cache, and has margins that hold copies of the cells around it:
 *
 *     +------------------------------+---+---+
 *     | margin: the slab above       |   |   |     The columns form a ring, so both side margins lie
 *     +------------------------------+ e | w |     between the block's last column and its first.
 *     | own cells                    | a | e |
 *     +------------------------------+ s | s |     With its margins a slab can go through a round of
 *     | margin: the slab below       | t | t |     several generations on its own, while it is in cache.
 *     +------------------------------+---+---+
 *
 * A block needs no margins along an axis if it is its own neighbour there and fills the ring exactly. A
 * single slab needs no margins above and below if its rows fill it exactly and it gets new ghost rows in
 * every generation. */
#pragma once

#include "backend/cpu/dense/kernel/table.h"

extern const Layout dense_layout;

/* The sizes of the slabs and their margins, which follow from the plan alone. */
typedef struct {
    int64_t words; /* in a vector */
    int64_t width; /* in columns of vectors */
    int64_t round; /* the most generations on one filling of the margins */
    Extent margin; /* on each side */
    int64_t slab_count;
    int64_t slab_rows;  /* the own rows of every slab but the last */
    int64_t heights[2]; /* in vectors: of those slabs, and of the last */
    int64_t batch;      /* the columns that go through all generations of a round together */
    bool has_rim;       /* a round has several exchanges; see rim.c */
    bool is_cached;     /* the block fits in the second-level cache */
    bool is_streamed;   /* it fits in no cache */
} DenseShape;

DenseShape dense_shape(const BlockPlan *plan);

enum { NO_SLAB = -1 };

/* A slab, and where it lies in the block. */
typedef struct {
    Slab slab;
    int64_t first_row, rows; /* the slab's own rows, without its margins */
} PlacedSlab;

typedef struct Rim Rim;

typedef struct {
    const BlockPlan *plan;
    const DenseKernel *kernel;
    Edges *edges;
    RuleProgram *program; /* NULL for the rules that the kernel has code for */
    DenseShape shape;
    Ring ring;
    Pages pages;

    /* The index of the slab that is unfolded (see rows.c), or NO_SLAB. It is a pointer, because reading a
     * block may change it. */
    int64_t *unfolded;
    PlacedSlab first, last;    /* the slabs between them have the shape of the first */
    uint64_t *wrapped, *spare; /* scratch columns for the kernel */
    uint64_t *strip;           /* scratch for one slab's part of a strip */
    Rim *rim;                  /* NULL unless the shape has one */
} Dense;

PlacedSlab dense_slab(const Dense *dense, int64_t index);

/* Returns the index of the slab that owns a row. Ghost rows count as the first or the last slab's. */
static inline int64_t dense_slab_with(const Dense *dense, int64_t row)
{
    return clamp64(row / dense->shape.slab_rows, 0, dense->shape.slab_count - 1);
}

/* Returns which word of each of a slab's columns holds a row of the block. The row may lie in a margin. */
static inline int64_t dense_row_word(const Dense *dense, const PlacedSlab *placed, int64_t row)
{
    int64_t vector = row - placed->first_row + dense->shape.margin.rows, word = 0;
    for (; vector >= placed->slab.height && word < dense->shape.words - 1; vector -= placed->slab.height)
        word++;
    return vector * dense->shape.words + word;
}

/* Returns where a column of the block is stored now. The columns of the western margin have negative
 * numbers. */
static inline Place dense_place(const Dense *dense, int64_t column)
{
    int64_t width = dense->ring.width, ahead = column < 0 ? column + 64 * width : column;
    return ring_place(&dense->ring, (Place){ahead % width, ahead / width});
}

/* Returns the ring as it will be so many generations from now. */
Ring dense_ring_after(const Dense *dense, int64_t generations);

/* The calls of a Layout. */
void dense_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch);
void dense_edit(void *cells, CellWord word, CellEdit edit);
void dense_read(const void *cells, Region region, uint64_t *plain, int64_t pitch);
void dense_count_part(const void *cells, const MapPart *map_part, Region part);
int64_t dense_differences(const void *cells, const void *other);
void dense_start(void *cells);
void dense_publish(void *cells);
void dense_step_rim(void *cells);
void dense_pass_begin(void *cells, Pass *pass);
void dense_pass_continue(void *cells, Pass *pass);
void dense_pass_finish(void *cells, Pass *pass);

/* rows.c. Reading and writing rows may leave a slab unfolded, which means that its words are in the order of
 * their rows. This call puts them back, and must come before any use of the slab's vectors. */
void dense_fold(const Dense *dense);

/* These two move whole rows at the top or the bottom of the block, and need folded slabs. dense_write_ghost
 * fills the northern or the southern margin. */
void dense_read_few_rows(const Dense *dense, Region region, uint64_t *plain, int64_t pitch);
void dense_write_ghost(const Dense *dense, const Frame *ghosts, Side side);

/* margins.c. Two neighbouring slabs fill each other's margins, in the columns of vectors from `first` to
 * `end`. */
void dense_join_slabs(const Dense *dense, const PlacedSlab *upper, const PlacedSlab *lower, int64_t first,
                      int64_t end);

/* Both fill `dense->strip` for all rows of a slab. dense_join_ghost_columns fills it with the slab's western
 * or eastern ghosts, and dense_gather with some of the block's columns. */
void dense_join_ghost_columns(const Dense *dense, const PlacedSlab *placed, const Frame *ghosts, Side side);
void dense_gather(const Dense *dense, const PlacedSlab *placed, int64_t column, int64_t columns);

/* Fills a slab's side margins, from the ghosts or from the block's other side. */
void dense_fill_sides(const Dense *dense, const PlacedSlab *placed);

/* dense_publish_sides fills a slab's part of the block's western and eastern edges. dense_publish_rows fills
 * the northern and southern edges, and the corners. */
void dense_publish_sides(const Dense *dense, const PlacedSlab *placed);
void dense_publish_rows(const Dense *dense);

/* rim.c. rim_create fails if memory is short, and the rim must be freed even then. */
int64_t rim_bytes(const BlockPlan *plan, const DenseShape *shape);
bool rim_create(Dense *dense, Error *error);
void rim_free(Rim *rim);

/* Returns the ghosts that belong to a generation of the round, counted from the round's start. For a block
 * without a rim, it returns the present ghosts. */
Frame rim_ghosts(const Dense *dense, int64_t generation);

/* Converts the ghost rows of the round's later exchanges on one side into the slab's form, for
 * rim_put_ghosts(). Call it before the slab's round. It overwrites the margin on that side. */
void rim_prepare_rows(const Dense *dense, const PlacedSlab *placed, Side side);

/* If this generation of the round had an exchange, puts its ghosts into the columns that a step has just
 * made. */
void rim_put_ghosts(const Dense *dense, const Step *step, const PlacedSlab *placed, int64_t generation,
                    int64_t first, int64_t end);

void rim_end_round(Rim *rim);
