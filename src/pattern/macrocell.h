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

/* Leaves in `reading` the box around the live cells, its position, and their sum with the top-left at (0, 0).
 */
bool macrocell_read(Macrocell *tree, PatternScan *scan);

bool macrocell_stream(const Macrocell *tree, Cells *cells);

/* See pattern_pack(). A tree that is smaller than a packed node can only be streamed. */
bool macrocell_is_packable(const Macrocell *tree);
bool macrocell_pack(const Macrocell *tree, PackedTree *packed, Error *error);

void macrocell_free(Macrocell *tree);
