/* The cropped layout, for a block whose cells are busy but fill only a part of it. It has no stepper of its
 * own. It keeps one rectangle of the block, the crop, as an inner block in the dense or the planar layout.
 * Every cell outside the crop is dead.
 *
 *     +--------------+--------------+
 *     |    ######    |              |     Where the crop reaches a side of the block, the inner block has the
 *     |    ######    |              |     block's neighbour. Its other sides are walls.
 *     |    margin    |              |
 *     +--------------+ <- walls     |     A wall is right only while no cell would be born beyond it. So the
 *     |                             |     crop has an empty margin, and a survey finds from time to time for
 *     +-----------------------------+     how many generations that is sure to last.
 *
 * cpu.c decides when a block is cropped, and gives it a larger crop before the margin is used up. */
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
    Survey survey;
    int64_t safe_generations; /* that may be stepped before the next survey */
    struct RowCache *cache;   /* a pointer, because reading a block changes it */
} Cropped;

/* crop.c */

/* The crop for cells with these bounds, which may be ghosts. It has a margin around them. */
Region crop_around(const BlockPlan *plan, Region bounds);

/* The plan of the inner block. It never uses tiles. */
BlockPlan crop_plan(const BlockPlan *plan, Region crop, bool is_planar);

/* Shortens the safe generations to those that cells with these bounds need to reach a wall of the crop.
 * Returns false if they are so few that it is time for a larger crop. */
bool cropped_allow_for(Cropped *cropped, Region bounds);

/* Whether the next pass needs a survey first. */
bool cropped_needs_survey(const Cropped *cropped);

/* Renews the safe generations. The result has the block's coordinates. */
Findings cropped_survey(Cropped *cropped);

/* cropped.c */

/* All dead. NULL on failure. */
Cropped *cropped_create(const BlockPlan *plan, Edges *edges, Region crop, bool is_planar, Error *error);

/* The first copies the crop's cells from another layout of the same block. The second copies them to an empty
 * one that can write parts. */
void cropped_take(Cropped *cropped, const Layout *layout, const void *cells);
void cropped_give(const Cropped *cropped, const Layout *layout, void *cells);

/* relay.c */

/* A region that holds all the block's ghosts that are not dead. */
Region cropped_ghost_bounds(const Cropped *cropped);

/* From the block's ghosts to the inner block's, and from the inner block's edges to the block's. */
void cropped_relay_ghosts(Cropped *cropped);
void cropped_relay_edges(void *cells);
