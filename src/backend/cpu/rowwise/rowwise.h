/* The rowwise layout, which serves rules with several states, with chance, or with a long range, and also
 * long and narrow blocks. It keeps plain rows, one for each bitplane of each row, inside a frame of ghosts.
 * Its words begin at the same columns as the universe's, because the random draws are made for whole words.
 *
 * A row of a narrow block would fill only a little of a vector. Such a block is cut into panels, which are
 * stored side by side, each in a frame of its own. Any other block is one panel.
 *
 *     +---+
 *     | a |
 *     | b |   is stored as   +---+---+---+
 *     | c |                  | a | b | c |       A "stored row" has a row of every panel.
 *     +---+                  +---+---+---+
 *
 * A generation is made in place, in bands of BAND_ROWS stored rows from north to south, each in three steps:
 *
 *     the rule says which cells are born or survive      a circuit (codegen/program.h), or sums.h
 *     chance overrules some of that                      kernel/draws.h
 *     the result is stored, and the dying cells age      kernel/band.h
 *
 * Ghosts are stepped too, as long as all their neighbours are up to date, which is one ring less in each
 * generation. So every change that is stored really happens in the universe. A segment of a band is skipped
 * if no cell near it changed in the generation before, or was kept from changing only by chance. */
#pragma once

#include "sums.h"

extern const Layout rowwise_layout;

/* Up to so many generations of a rule of 3 x 3 cells follow each other down the block, a band apart, while
 * the rows are still in the cache. */
enum { MOST_STAGES = 8 };

typedef struct {
    int64_t depth; /* the generations on one set of ghosts */
    Extent halo;
    int64_t panels;
    int64_t panel_rows, last_rows; /* the own rows of a panel, and of the last one, which may have fewer */
    int64_t lead;                  /* the bit of a stored row that holds the first panel's column 0 */
    int64_t panel_pitch;           /* in bits, from a panel to the next */
    int64_t words;                 /* of one bitplane of a stored row, in whole cache lines */
    int64_t row_pitch;             /* in words, from a stored row to the next */
    int64_t first_band_row;        /* where band 0 begins; another band begins at row 0 */
    int64_t bands;
} RowwiseShape;

RowwiseShape rowwise_shape(const BlockPlan *plan);

/* Each mask marks some columns of a stored row. The mask of a panel includes the panel's ghosts. */
typedef enum {
    MASK_NO_PANEL,
    MASK_ALL_PANELS,
    MASK_FIRST_PANEL,
    MASK_LAST_PANEL,
    MASK_BUT_FIRST_PANEL,
    MASK_BUT_LAST_PANEL,
    MASK_WEST_GHOSTS,
    MASK_EAST_GHOSTS,
    MASK_BEFORE_SEAM, /* the columns that are not beyond the seam; see rowwise_has_seam() */
    MASK_OWN_COLUMNS  /* mask MASK_OWN_COLUMNS + n also has n rings of ghosts */
} Mask;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    const RowwiseKernel *kernel;
    RowwiseShape shape;
    Pages pages;
    uint64_t *cells;      /* the first word of stored row 0 */
    RuleProgram *program; /* for a reach of 1, or else NULL */
    Sums *sums;           /* for a longer reach, or else NULL */
    RowwiseBand band;     /* the band that is being stepped */
    int segment_shift;    /* a bit of a set of segments stands for 2^this columns */

    uint64_t *masks;
    uint64_t *places; /* as in a Drawing */
    uint64_t *scratch;
    uint64_t *above[MOST_STAGES]; /* each stage's copy of the last row that it has overwritten */

    /* For each band, a set of segments. changed[now] has those that changed in the last generation, and the
     * other set is for the next. changed_in_pass has those that changed in any generation since the ghosts
     * were filled. */
    uint64_t *changed[2], *changed_in_pass;
    int now;

    /* For each band, whether cells were written there since the last start. `totals` leaves out the cells of
     * such a band. */
    uint64_t *is_written;
    bool has_started;

    Counts totals;         /* of the present generation */
    int64_t stepped_words; /* all the work so far, by which tests judge skipping and panels */
} Rowwise;

/* Fills the masks and the places, which must be zero. */
void rowwise_mark(Rowwise *rowwise);

static inline uint64_t *rowwise_mask(const Rowwise *rowwise, int64_t mask)
{
    return rowwise->masks + mask * rowwise->shape.words;
}

/* Returns the mask of the panels in which this stored row is one of the block's own rows. */
static inline const uint64_t *rowwise_own_panels(const Rowwise *rowwise, int64_t row)
{
    return rowwise_mask(rowwise, row < 0 || row >= rowwise->shape.panel_rows ? MASK_NO_PANEL
                                 : row < rowwise->shape.last_rows            ? MASK_ALL_PANELS
                                                                             : MASK_BUT_LAST_PANEL);
}

/* Bitplane 0 of a stored row. */
static inline uint64_t *rowwise_row(const Rowwise *rowwise, int64_t row)
{
    return rowwise->cells + row * rowwise->shape.row_pitch;
}

/* Returns the stored row, and the bit in it, that hold a cell of the block or a ghost around the block. */
static inline Cell rowwise_locate(const Rowwise *rowwise, int64_t row, int64_t column)
{
    const RowwiseShape *shape = &rowwise->shape;
    int64_t panel = shape->panels > 1 ? clamp64(row / shape->panel_rows, 0, shape->panels - 1) : 0;
    return (Cell){row - panel * shape->panel_rows, shape->lead + panel * shape->panel_pitch + column};
}

static inline int64_t rowwise_band_with(const Rowwise *rowwise, int64_t row)
{
    return (row - rowwise->shape.first_band_row) / BAND_ROWS;
}

/* As bits_copy, but without a call for the few bits of a narrow row. */
static inline void rowwise_copy_bits(uint64_t *target, int64_t to, const uint64_t *source, int64_t from,
                                     int64_t count)
{
    if (count <= 64)
        bits_put(target, to, count, bits_get(source, from, count));
    else
        bits_copy(target, to, source, from, count);
}

/* Whether the torus has a seam where its last column meets its first. It has one if its width is not a
 * multiple of 64, because the universe's words of 64 columns then fall out of step there. */
static inline bool rowwise_has_seam(const BlockPlan *plan)
{
    return plan->stencil->universe.columns % 64 != 0;
}

void rowwise_pass(void *cells, Pass *pass);
void rowwise_publish(void *cells);

/* Fills the frames of all panels, and wakes the segments where that changes anything. */
void rowwise_fill_ghosts(Rowwise *rowwise);
