/* Turns a quadtree into the packed form of model/packed_tree.h, and back. */
#include "quadtree.h"

#include "base/bits.h"
#include "base/heartbeat.h"

#include <stdlib.h>

_Static_assert((int)LEAF_LEVEL == PACKED_LEAF_LEVEL && (int)HIGHEST_ROOT_LEVEL == HIGHEST_PACKED_LEVEL,
               "a packed square is a square of the forest");

/* Translates squares' numbers between the forest and the packed tree, in either direction. Both number empty
 * space 0. */
typedef struct {
    SquareId *leaves, *nodes;
} Numbers;

static bool numbers_create(Numbers *numbers, int64_t leaves, int64_t nodes, Error *error)
{
    TRY(numbers->leaves = memory_allocate(leaves + nodes, sizeof(SquareId), error));
    numbers->nodes = numbers->leaves + leaves;
    return true;
}

/* Returns the table for the quarters of a node of this level. */
static SquareId *numbers_under(Numbers numbers, int64_t level)
{
    return level == LEAF_LEVEL + 1 ? numbers.leaves : numbers.nodes;
}

/* Gives a node its packed number, after all the squares that it is made of. */
static void number_node(const Forest *forest, SquareId id, Numbers numbers, PackedTree *packed)
{
    const QuadNode *node = forest_node(forest, id);
    for (int i = 0; i < 4; i++) {
        SquareId quarter = node->quarters[i];
        if (!quarter || numbers_under(numbers, node->level)[quarter])
            continue;
        if (node->level == LEAF_LEVEL + 1)
            numbers.leaves[quarter] = (SquareId)++packed->leaf_count;
        else
            number_node(forest, quarter, numbers, packed);
    }
    numbers.nodes[id] = (SquareId)++packed->node_count;
    heartbeat();
}

static void pack_leaf(const Leaf *leaf, uint8_t *bytes)
{
    uint64_t words[PACKED_LEAF_BYTES / 8] = {0};
    for (int64_t row = 0; row < LEAF_SIDE; row++)
        bits_put(words, row * LEAF_SIDE, LEAF_SIDE, leaf->words[leaf_word(row)]);
    bits_mirror_bytes(words, COUNT_OF(words));
    memcpy(bytes, words, sizeof words);
}

static Leaf unpack_leaf(const uint8_t *bytes)
{
    uint64_t words[PACKED_LEAF_BYTES / 8];
    memcpy(words, bytes, sizeof words);
    bits_mirror_bytes(words, COUNT_OF(words));
    Leaf leaf;
    for (int64_t row = 0; row < LEAF_SIDE; row++)
        leaf.words[leaf_word(row)] = (uint32_t)bits_get(words, row * LEAF_SIDE, LEAF_SIDE);
    return leaf;
}

static bool pack_numbered(const Forest *forest, Numbers numbers, PackedTree *packed, Error *error)
{
    TRY(packed_tree_allocate(packed, error));
    for (int64_t id = 1; id < forest->leaves.capacity; id++)
        if (numbers.leaves[id])
            pack_leaf(forest_leaf(forest, (SquareId)id), packed_leaf(packed, numbers.leaves[id]));
    for (int64_t id = 1; id < forest->nodes.capacity; id++) {
        if (!numbers.nodes[id])
            continue;
        const QuadNode *node = forest_node(forest, (SquareId)id);
        int64_t *fields = packed_node(packed, numbers.nodes[id]);
        fields[PACKED_LEVEL] = node->level;
        for (int i = 0; i < 4; i++)
            fields[PACKED_QUARTERS + i] = numbers_under(numbers, node->level)[node->quarters[i]];
    }
    return true;
}

/* Numbers all squares under the root, and gives the packed tree its corner and its counts. Free
 * numbers->leaves after a failure too. */
static bool number_squares(const Forest *forest, Numbers *numbers, PackedTree *packed, Error *error)
{
    *packed =
        (PackedTree){.row = forest->root.row - PLANE_ORIGIN, .column = forest->root.column - PLANE_ORIGIN};
    TRY(numbers_create(numbers, forest->leaves.capacity, forest->nodes.capacity, error));
    if (forest->root.id)
        number_node(forest, forest->root.id, *numbers, packed);
    return true;
}

bool quadtree_pack(const Quadtree *tree, PackedTree *packed, Error *error)
{
    Numbers numbers;
    bool ok = number_squares(&tree->forest, &numbers, packed, error) &&
              pack_numbered(&tree->forest, numbers, packed, error);
    free(numbers.leaves);
    return ok;
}

bool quadtree_count_squares(const Quadtree *tree, PackedTree *counts, Error *error)
{
    Numbers numbers;
    bool ok = number_squares(&tree->forest, &numbers, counts, error);
    free(numbers.leaves);
    return ok;
}

bool quadtree_unpack(Quadtree *tree, const PackedTree *packed, Error *error)
{
    Forest *forest = &tree->forest;
    Numbers numbers;
    TRY(quadtree_make_room(tree, packed->leaf_count, packed->node_count, error));
    TRY(numbers_create(&numbers, packed->leaf_count + 1, packed->node_count + 1, error));
    for (int64_t number = 1; number <= packed->leaf_count; number++) {
        Leaf leaf = unpack_leaf(packed_leaf(packed, number));
        numbers.leaves[number] = forest_find_leaf(forest, &leaf, leaf_hash(&leaf), 0);
        heartbeat();
    }
    forest->root.id = 0;
    for (int64_t number = 1; number <= packed->node_count; number++) {
        const int64_t *fields = packed_node(packed, number);
        int level = (int)fields[PACKED_LEVEL];
        SquareId quarters[4];
        for (int i = 0; i < 4; i++)
            quarters[i] = numbers_under(numbers, level)[fields[PACKED_QUARTERS + i]];
        numbers.nodes[number] = forest_join(forest, level, quarters);
        if (number == packed->node_count)
            forest->root = (Square){numbers.nodes[number], level, packed->row + PLANE_ORIGIN,
                                    packed->column + PLANE_ORIGIN};
        heartbeat();
    }
    free(numbers.leaves);
    return true;
}
