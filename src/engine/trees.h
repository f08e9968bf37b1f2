/* Moves cells between blocks and packed trees, and guards the work that needs every cell of a tree. */
#pragma once

#include "backend/hashlife/quadtree.h"
#include "subdomain.h"

/* Whether the block is saved as its tree, and has no ordinary checksum. It may be NULL. */
bool block_is_large_tree(const Block *block);

/* Collective: whether that is so of the universe. */
bool subdomain_is_large_tree(Subdomain *own);

/* Refuses work on every cell unless the cells would fit in memory, when so many ranks share them. `work`
 * names it for the message, as in "the checksum". The tree may be NULL. */
bool tree_check_cells_fit(const Quadtree *tree, int64_t ranks, const char *work, Error *error);

/* Collective: the same for a subdomain, which need not have a tree. */
bool subdomain_check_cells_fit(Subdomain *own, const char *work, Error *error);

/* A tree from a file or a caller, and what is claimed of it. The box is in the engine's rows and columns. */
typedef struct {
    PackedTree packed;
    Region box;
    int64_t population;
    bool is_corrupt; /* the calls below set it if that is why they fail */
} StoredTree;

/* Checks it, and replaces the quadtree's cells with its own. */
bool stored_tree_unpack(StoredTree *stored, Quadtree *tree, Error *error);

/* Checks it, and gives an empty block of any back end its part of the cells. With a NULL block it only
 * checks. */
bool stored_tree_load(StoredTree *stored, Block *block, const Decomposition *cut, int64_t rank, Error *error);

/* Replaces the target's cells with the source's, moved down and across by so much. */
bool tree_copy(Quadtree *target, const Quadtree *source, int64_t down, int64_t across, Error *error);
