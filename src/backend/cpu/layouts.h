/* The calls of a Backend with which a CPU chooses a block's layout. backend.h says what they mean. */
#pragma once

#include "backend/backend.h"

/* Whether the rule is beyond the dense layout, because it has several states, has chance, or is a Larger than
 * Life rule. */
bool only_rowwise_can_step(const Stencil *stencil);

int64_t layouts_bytes(const BlockPlan *plan);
const Layout *layouts_first(Block *block);
void layouts_reconsider(Block *block, const Pass *pass);
void layouts_uncrop(Block *block);
void layouts_admit_ghosts(Block *block, Pass *pass);
