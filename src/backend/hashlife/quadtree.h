/* The cells of the plane, as one tree of a forest. Rows and columns are counted as in the engine. The time
 * that these calls take grows with the number of distinct squares, or with the region that is asked for, but
 * not with the number of cells. */
#pragma once

#include "backend/types.h"
#include "forest.h"
#include "memo.h"
#include "model/packed_tree.h"

struct Quadtree {
    Forest forest; /* which has the root */
    bool has_private_squares;
    Memo *memo; /* of counts */
};

/* Makes a tree whose cells are all dead. It may take so many bytes, or any number if most_bytes is 0. Returns
 * NULL if memory is short. */
Quadtree *quadtree_create(int64_t most_bytes, Error *error);
void quadtree_free(Quadtree *tree);

/* ---- cells.c. These mean what the calls in backend/block.h mean ---- */

void quadtree_read(const Quadtree *tree, Region region, uint64_t *cells, int64_t pitch);
bool quadtree_next_occupied(const Quadtree *tree, int64_t *cursor, Region *region);

/* Writing fails if the memory is full. Until quadtree_finish_writing is called, the tree can only be read and
 * written. */
bool quadtree_write(Quadtree *tree, Region region, const uint64_t *cells, int64_t pitch, Error *error);
void quadtree_finish_writing(Quadtree *tree);

/* As forest_make_room(), but without a deadline. It fails if the memory is full. */
bool quadtree_make_room(Quadtree *tree, int64_t leaves, int64_t nodes, Error *error);

/* ---- counts.c ---- */

int64_t quadtree_population(const Quadtree *tree);

/* Counts the leaves that have cells. A leaf that occurs in several places counts for each. */
int64_t quadtree_occupied_leaves(const Quadtree *tree);

/* The least region that holds all live cells. It is empty if there are none. */
Region quadtree_bounds(const Quadtree *tree);

/* Adds the live cells of the area to the counts of the map part. The area must lie in the map part. */
void quadtree_count_map(const Quadtree *tree, Region area, const MapPart *map_part);

/* The number of cells that differ between two of its forest's nodes of the same level. */
int64_t quadtree_differences(const Quadtree *tree, SquareId a, SquareId b, int level);

/* ---- packing.c ---- */

/* Makes the packed form of the tree. It fails if memory is short. Release the result with packed_tree_free,
 * after a failure too. */
bool quadtree_pack(const Quadtree *tree, PackedTree *packed, Error *error);

/* Fills in only the numbers of leaves and nodes that the packed tree would have. */
bool quadtree_count_squares(const Quadtree *tree, PackedTree *counts, Error *error);

/* Replaces all cells with those of a packed tree, which must have passed packed_tree_check. It fails if they
 * do not fit in memory. */
bool quadtree_unpack(Quadtree *tree, const PackedTree *packed, Error *error);
