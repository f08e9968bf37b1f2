/* The layout for rules with several states, with chance, or with a long range. It keeps plain rows, a plane
 * after the other, inside a frame of ghosts. Its words begin at the same columns as the universe's, because
 * the random draws are made for whole words.
 *
 * A generation is made in place, in bands of BAND_ROWS rows from north to south, each in three steps:
 *
 *     the rule says which cells are born or survive      a circuit (codegen/program.h), or sums.h
 *     chance overrules some of that                      kernel/draws.h
 *     the result is stored, and the dying cells age      kernel/band.h
 *
 * The ghosts are stepped too. The outermost ones lack some neighbours, so each generation spoils one more
 * ring, and a pass ends before that reaches the own cells.
 *
 * A part of a band is skipped if nothing near it changed in the generation before, or was only kept from
 * changing by chance. */
#pragma once

#include "sums.h"

extern const Layout planar_layout;

/* So many generations of a rule of 3 x 3 cells follow each other down the block, a band apart, while the rows
 * are still in the cache. */
enum { MOST_STAGES = 8 };

typedef struct {
    Extent halo;
    int64_t lead;           /* the bit of a row that holds the block's column 0 */
    int64_t words;          /* of one plane of a row, in whole cache lines */
    int64_t row_pitch;      /* from a row to the next */
    int64_t first_band_row; /* where band 0 begins; another band begins at row 0 */
    int64_t bands;
} PlanarShape;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;

    /* A lone block chooses its own depth, and then the two above point to these. */
    BlockPlan lone_plan;
    Edges lone_edges;

    const PlanarKernel *kernel;
    PlanarShape shape;
    Pages pages, work;
    RuleProgram *program; /* for a reach of 1, */
    Sums *sums;           /* and this for a longer one */
    PlanarBand band;      /* with what all bands share */

    /* Rows that mark columns: the block's own, and those on this side of any seam. */
    uint64_t *own, *drawn;
    uint64_t *universe_words; /* the number that each word of a row has in the universe */
    uint64_t *scratch;
    uint64_t *above[MOST_STAGES]; /* each stage's copy of the last row that it has overwritten */

    /* For each band, the segments that changed in the last generation, at index `now`, and in the one before.
     */
    uint64_t *changed[2];
    int now;

    Counts totals; /* of the present generation */
} Planar;

/* Plane 0 of a row. */
static inline uint64_t *planar_row(const Planar *planar, int64_t row)
{
    return planar->pages.words + LINE_WORDS + (row + planar->shape.halo.rows) * planar->shape.row_pitch;
}

static inline int64_t planar_band_with(const Planar *planar, int64_t row)
{
    return (row - planar->shape.first_band_row) / BAND_ROWS;
}

/* Whether the universe's words of 64 columns fall out of step where the torus closes. */
static inline bool planar_has_seam(const BlockPlan *plan)
{
    return plan->stencil->universe.columns % 64 != 0;
}

void planar_pass(void *cells, Pass *pass);
void planar_publish(void *cells);
void planar_take_ghosts(Planar *planar);
