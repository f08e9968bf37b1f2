/* The cropped layout, for a block whose cells are busy but fill only a part of it. It has no stepper of its
 * own. It keeps one rectangle of the block, the crop, as an inner block in the dense or the rowwise layout.
 * Any cells outside the crop are far from it, and are kept in tiles.
 *
 *     +--------------+--------------+
 *     |    ######    |              |
 *     |    ######    |              |
 *     |    margin    |              |
 *     +--------------+ <- walls   # |
 *     |                           # |
 *     +-----------------------------+
 *
 * Where the crop reaches a side of the block, the inner block has the block's neighbour. Its other sides are
 * walls. A wall gives right results only while no cell would cross it, from either side. So the space along
 * it is kept empty, and from time to time a survey finds for how many generations that is sure to last.
 * A cell that has come too near to a wall is a misfit, and calls for a larger crop.
 *
 * layouts.c decides when a block is cropped, and gives it a larger crop before any cell reaches a wall. */
#pragma once

#include "backend/backend.h"
#include "backend/block.h"
#include "survey.h"

/* This layout has no `create` and no `bytes`; use cropped_create(). Cells may be written only inside the
 * crop. */
extern const Layout cropped_layout;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    Region crop;
    Block *inner;
    void *outside;     /* a tiled layout of the whole block, which has no cells in the crop */
    int64_t least_gap; /* a cell that is nearer to a wall than this is a misfit */
    Survey survey;
    int64_t safe_generations; /* the generations that may be stepped before the next survey */
    struct RowCache *cache;   /* a pointer, because reading a block changes it */
} Cropped;

/* crop.c */

/* Returns the crop for cells with these bounds, which leaves a margin around them. */
Region crop_around(const BlockPlan *plan, Region bounds);

/* Returns the crop for the busiest group of cells in a tiled layout. `share` gets the group's share of the
 * awake tiles. */
Region crop_for_tiles(const BlockPlan *plan, const void *tiles, double *share);

/* Returns a crop that holds both the present crop and these misfits with a margin. The misfits may be
 * ghosts. */
Region cropped_larger_crop(const Cropped *cropped, Region misfits);

/* Returns the `least_gap` for a crop, which is a quarter of its margin. */
int64_t crop_least_gap(const BlockPlan *plan, Region crop);

/* Returns the plan of the inner block, which never uses tiles. */
BlockPlan crop_plan(const BlockPlan *plan, Region crop, bool is_rowwise);

/* Whether cells with these bounds are well away from the crop. */
bool cropped_leaves_outside(const Cropped *cropped, Region bounds);

/* Shortens the safe generations to the time that cells with these bounds need to reach a wall, from inside or
 * from outside. Returns false if the cells are misfits. */
bool cropped_allow_for(Cropped *cropped, Region bounds);

/* Whether the next pass needs a survey first. */
bool cropped_needs_survey(const Cropped *cropped);

/* Takes a survey and renews the safe generations. Returns the bounds of the misfits, which are usually empty.
 * If the survey can tell how large the busy part of the crop is, `busy_tiles` gets that area in tiles. */
Region cropped_survey(Cropped *cropped, double *busy_tiles);

/* cropped.c */

/* Makes a cropped layout whose cells are all dead. Returns NULL if memory is short. */
Cropped *cropped_create(const BlockPlan *plan, Edges *edges, Region crop, bool is_rowwise, Error *error);

/* Copies the cells from another layout of the same block. If that layout cannot list its occupied regions,
 * all its cells must lie in the crop. */
void cropped_take(Cropped *cropped, const Layout *layout, const void *cells);

/* Moves all cells into the tiles, and returns those as the cells of a tiled layout. After that, `cropped` can
 * only be freed. */
void *cropped_give_tiles(Cropped *cropped);

/* relay.c */

/* Calls cropped_allow_for() on all the block's ghosts, and returns the bounds of the ghosts that are
 * misfits. */
Region cropped_allow_for_ghosts(Cropped *cropped);

/* cropped_relay_ghosts moves the ghosts that lie beside the crop to the inner block, and leaves the other
 * ghosts for the tiles. cropped_relay_edges adds the inner block's edges to the edges that the tiles have
 * filled. */
void cropped_relay_ghosts(Cropped *cropped);
void cropped_relay_edges(Cropped *cropped);
