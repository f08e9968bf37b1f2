/* Golly's macrocell format: a quadtree whose equal branches are shared. It is kept as a tree, so its
 * size and digest cost no more than reading it, however many cells it stands for. */
#pragma once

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

void macrocell_free(Macrocell *tree);
