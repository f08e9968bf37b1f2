/* Moves cells between blocks and packed trees, and guards the work that needs every cell of a tree. */
#pragma once

#include "backend/hashlife/quadtree.h"
#include "subdomain.h"

/* Whether the block is a quadtree with so many cells that it is saved as a tree and has no ordinary checksum.
 * The block may be NULL. */
bool block_is_large_tree(const Block *block);

/* Collective. Whether the universe's block is such a large tree. */
bool subdomain_is_large_tree(Subdomain *own);

/* Refuses work on every cell of a tree unless the cells would fit in the memory of `ranks` ranks. `work`
 * names the work for the message, as in "the checksum". The tree may be NULL. */
bool tree_check_cells_fit(const Quadtree *tree, int64_t ranks, const char *work, Error *error);

/* Collective: the same for a subdomain, which need not have a tree. */
bool subdomain_check_cells_fit(Subdomain *own, const char *work, Error *error);

/* A tree from a file or a caller, with the box and the population that are claimed for it. The box is in the
 * engine's rows and columns. */
typedef struct {
    PackedTree packed;
    Region box;
    int64_t population;
    bool is_corrupt; /* the calls below set it if that is why they fail */
} StoredTree;

/* Checks the stored tree and its claims, and replaces the cells of `tree` with the stored ones. */
bool stored_tree_unpack(StoredTree *stored, Quadtree *tree, Error *error);

/* Checks the stored tree, and writes `rank`'s part of its cells into an empty block of any back end. With a
 * NULL block it only checks. */
bool stored_tree_load(StoredTree *stored, Block *block, const Decomposition *cut, int64_t rank, Error *error);

/* Replaces the target's cells with the source's, moved by `down` rows and `across` columns. */
bool tree_copy(Quadtree *target, const Quadtree *source, int64_t down, int64_t across, Error *error);
