/* The cropped layout, for a block whose cells are busy but fill only a part of it. It has no stepper of its
 * own. It keeps one rectangle of the block, the crop, as an inner block in the dense or the rowwise layout.
 * Any cells outside the crop are far from it, and are kept in tiles.
 *
 *     +--------------+--------------+
 *     |    ######    |              |     Where the crop reaches a side of the block, the inner block has the
 *     |    ######    |              |     block's neighbour. Its other sides are walls.
 *     |    margin    |              |
 *     +--------------+ <- walls   # |     A wall is right only while no cell would cross it, from either
 * side. |                           # |     So the space along it is empty, and a survey finds from time to
 * time
 *     +-----------------------------+     for how many generations that is sure to last.
 *
 * layouts.c decides when a block is cropped, and gives it a larger crop before any cell reaches a wall. */
#pragma once

#include "backend/backend.h"
#include "backend/block.h"
#include "survey.h"

/* It has no `create` and no `bytes`. Cells may be written only inside the crop. */
extern const Layout cropped_layout;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    Region crop;
    Block *inner;
    void *outside; /* a tiled layout of the whole block, which has no cells in the crop */
    int64_t
        least_gap; /* a cell that is nearer to a wall than this is a misfit, and calls for a larger crop */
    Survey survey;
    int64_t safe_generations; /* that may be stepped before the next survey */
    struct RowCache *cache;   /* a pointer, because reading a block changes it */
} Cropped;

/* crop.c */

/* The crop for cells with these bounds. It has a margin around them. */
Region crop_around(const BlockPlan *plan, Region bounds);

/* The crop for the busiest group of cells in a tiled layout. `share` gets its share of the awake tiles. */
Region crop_for_tiles(const BlockPlan *plan, const void *tiles, double *share);

/* A crop that holds the present one, and some misfits with a margin. They may be ghosts. */
Region cropped_larger_crop(const Cropped *cropped, Region misfits);

int64_t crop_least_gap(const BlockPlan *plan, Region crop);

/* The plan of the inner block. It never uses tiles. */
BlockPlan crop_plan(const BlockPlan *plan, Region crop, bool is_rowwise);

/* Whether cells with these bounds are well away from the crop. */
bool cropped_leaves_outside(const Cropped *cropped, Region bounds);

/* Shortens the safe generations to those that cells with these bounds need to reach a wall, from inside or
 * from outside. Returns false if they are misfits. */
bool cropped_allow_for(Cropped *cropped, Region bounds);

/* Whether the next pass needs a survey first. */
bool cropped_needs_survey(const Cropped *cropped);

/* Renews the safe generations, and returns the bounds of the misfits, which mostly are empty. If it can tell
 * how large the busy part of the crop is, it puts that in `busy_tiles`. */
Region cropped_survey(Cropped *cropped, double *busy_tiles);

/* cropped.c */

/* All dead. NULL on failure. */
Cropped *cropped_create(const BlockPlan *plan, Edges *edges, Region crop, bool is_rowwise, Error *error);

/* Copies the cells from another layout of the same block. If that cannot list its occupied regions, all its
 * cells must lie in the crop. */
void cropped_take(Cropped *cropped, const Layout *layout, const void *cells);

/* Moves all cells to the tiles, and hands those over. After that it can only be freed. */
void *cropped_give_tiles(Cropped *cropped);

/* relay.c */

/* Allows for all the block's ghosts, and returns the bounds of those that are misfits. */
Region cropped_allow_for_ghosts(Cropped *cropped);

/* The first moves the ghosts that lie beside the crop to the inner block, and leaves the others for the
 * tiles. The second adds the inner block's edges to those that the tiles have published. */
void cropped_relay_ghosts(Cropped *cropped);
void cropped_relay_edges(Cropped *cropped);
