/* A stored tree that is accepted must be one that can be counted, read and packed again. The input is the
 * root's corner, then a byte that gives the number of leaves, the leaves, and five bytes for each node. */
#include "backend/hashlife/quadtree.h"
#include "fuzz.h"

enum { HEAD_BYTES = 17, MOST_REGIONS = 200 };

static PackedTree tree_of_input(const uint8_t *data, size_t size)
{
    PackedTree packed = {0};
    memcpy(&packed.row, data, 8);
    memcpy(&packed.column, data + 8, 8);
    int64_t left = (int64_t)size - HEAD_BYTES;
    packed.leaf_count = min64(data[16], left / PACKED_LEAF_BYTES);
    int64_t leaf_bytes = packed.leaf_count * PACKED_LEAF_BYTES;
    packed.node_count = (left - leaf_bytes) / PACKED_NODE_FIELDS;
    REQUIRE(packed_tree_allocate(&packed, &(Error){0}));
    memcpy(packed.leaves, data + HEAD_BYTES, (size_t)leaf_bytes);
    for (int64_t i = 0; i < packed.node_count * PACKED_NODE_FIELDS; i++)
        packed.nodes[i] = (int64_t)data[HEAD_BYTES + leaf_bytes + i] - 1;
    return packed;
}

static void check_cells(const Quadtree *tree, int64_t population)
{
    Region region, bounds = quadtree_bounds(tree);
    int64_t regions = 0;
    for (int64_t cursor = 0; regions < MOST_REGIONS && quadtree_next_occupied(tree, &cursor, &region);
         regions++) {
        uint64_t rows[LEAF_SIDE];
        quadtree_read(tree, region, rows, 1);
        for (int64_t row = 0; row < region.rows; row++)
            for (uint64_t bits = rows[row]; bits; bits &= bits - 1, population--)
                REQUIRE(region_holds(
                    bounds, (Region){region.row + row, region.column + __builtin_ctzll(bits), 1, 1}));
    }
    REQUIRE(regions == MOST_REGIONS ? population >= 0 : population == 0);
}

static void check_packs_again(Quadtree *tree, int64_t population)
{
    Error error;
    PackedTree again;
    REQUIRE(quadtree_pack(tree, &again, &error) && packed_tree_check(&again, &error));
    SquareId root = tree->forest.root.id;
    REQUIRE(quadtree_unpack(tree, &again, &error) && tree->forest.root.id == root);
    REQUIRE(quadtree_population(tree) == population);
    packed_tree_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < HEAD_BYTES)
        return 0;
    Error error = {0};
    PackedTree packed = tree_of_input(data, size);
    if (packed_tree_check(&packed, &error)) {
        Quadtree *tree = quadtree_create(0, &error);
        REQUIRE(tree && quadtree_unpack(tree, &packed, &error));
        if (region_holds((Region){0, 0, 2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN}, quadtree_bounds(tree))) {
            check_cells(tree, quadtree_population(tree));
            check_packs_again(tree, quadtree_population(tree));
        }
        quadtree_free(tree);
    } else {
        REQUIRE(*error.message);
    }
    packed_tree_free(&packed);
    return 0;
}
