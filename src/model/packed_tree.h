/* A quadtree as two plain arrays, which is how it travels between pattern files, states and HashLife. The
 * public LifeTree says what the arrays mean, and docs/reference/file-format.md how they are stored. */
#pragma once

#include "model/checksum.h"

typedef LifeTree PackedTree;

enum { PACKED_LEAF_LEVEL = 5, PACKED_LEAF_BYTES = 128, HIGHEST_PACKED_LEVEL = 34 };

/* The fields of a node. */
enum { PACKED_LEVEL, PACKED_QUARTERS, PACKED_NODE_FIELDS = PACKED_QUARTERS + 4 };

/* HashLife saves a state with more live cells than this as its tree. */
enum { MOST_CELLS_WITHOUT_TREE = 1000000 };

/* Leaves and nodes are each numbered from 1. */
static inline uint8_t *packed_leaf(const PackedTree *tree, int64_t number)
{
    return tree->leaves + (number - 1) * PACKED_LEAF_BYTES;
}

static inline int64_t *packed_node(const PackedTree *tree, int64_t number)
{
    return tree->nodes + (number - 1) * PACKED_NODE_FIELDS;
}

static inline int64_t packed_tree_bytes(const PackedTree *tree)
{
    return tree->leaf_count * PACKED_LEAF_BYTES + tree->node_count * PACKED_NODE_FIELDS * 8;
}

/* Gives it zeroed arrays for its counts. Pass it to packed_tree_free after a failure too. */
bool packed_tree_allocate(PackedTree *tree, Error *error);
void packed_tree_free(PackedTree *tree);

/* Whether the arrays form a tree whose root lies about the plane. The message says what is wrong, as in "its
 * node 7 has no valid level". */
bool packed_tree_check(const PackedTree *tree, Error *error);

/* A tree's checksum is made as a state's is, with this sum in place of that of the cells. */
uint64_t packed_tree_sum(const PackedTree *tree);
ShortText packed_tree_checksum(const PackedTree *tree, int64_t generation, const Universe *universe);
