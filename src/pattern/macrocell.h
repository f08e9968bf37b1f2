/* Golly's macrocell format: a quadtree whose equal branches are shared. It is kept as a tree, so its
 * size and digest cost no more than reading it, however many cells it stands for. */
#pragma once

#include "model/packed_tree.h"
#include "scan.h"

typedef struct Node Node;

/* Start it as {0}. */
typedef struct {
    Node *nodes; /* the last is the root; the first stands for an empty square of any size */
    int64_t count, capacity;
} Macrocell;

/* Reads all nodes. It leaves in `scan` the box around the live cells, the box's position, and the sum for
 * the digest with the box's top-left cell at (0, 0). */
bool macrocell_read(Macrocell *tree, PatternScan *scan);

/* Adds all cells of the tree to `cells`, counted from the top-left cell of their box. */
bool macrocell_stream(const Macrocell *tree, Cells *cells);

/* These two do the work of pattern_is_tree and pattern_pack. A tree that is no larger than a packed leaf
 * cannot be packed, and has to be streamed. */
bool macrocell_is_packable(const Macrocell *tree);
bool macrocell_pack(const Macrocell *tree, PackedTree *packed, Error *error);

void macrocell_free(Macrocell *tree);
