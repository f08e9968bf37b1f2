/* Allocates, checks and sums a packed tree. */
#include "model/packed_tree.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

bool packed_tree_allocate(PackedTree *tree, Error *error)
{
    tree->leaves = memory_allocate(tree->leaf_count, PACKED_LEAF_BYTES, error);
    TRY(tree->leaves);
    tree->nodes = memory_allocate(tree->node_count, PACKED_NODE_FIELDS * sizeof(int64_t), error);
    return tree->nodes != NULL;
}

void packed_tree_free(PackedTree *tree)
{
    free(tree->leaves);
    free(tree->nodes);
    *tree = (PackedTree){0};
}

static bool quarter_is_valid(const PackedTree *tree, int64_t number, int64_t level, int64_t quarter)
{
    if (quarter <= 0)
        return quarter == 0;
    if (level == PACKED_LEAF_LEVEL + 1)
        return quarter <= tree->leaf_count;
    return quarter < number && packed_node(tree, quarter)[PACKED_LEVEL] == level - 1;
}

/* Whether a square's centre is within 2^32 cells of the origin, along one axis. A root around such a
 * centre can hold the whole plane without going above the highest level. */
static bool centre_is_near(int64_t corner, int64_t level)
{
    const int64_t farthest = INT64_C(1) << 32, half = INT64_C(1) << (level - 1);
    return corner >= -farthest - half && corner <= farthest - half;
}

bool packed_tree_check(const PackedTree *tree, Error *error)
{
    if (tree->leaf_count < 0 || tree->node_count < 0 || max64(tree->leaf_count, tree->node_count) > INT32_MAX)
        return fail(error, "its tree has an impossible size");
    for (int64_t number = 1; number <= tree->node_count; number++) {
        const int64_t *fields = packed_node(tree, number);
        int64_t level = fields[PACKED_LEVEL];
        if (level <= PACKED_LEAF_LEVEL || level > HIGHEST_PACKED_LEVEL)
            return fail(error, "its node %" PRId64 " has no valid level", number);
        for (int i = 0; i < 4; i++)
            if (!quarter_is_valid(tree, number, level, fields[PACKED_QUARTERS + i]))
                return fail(error, "its node %" PRId64 " has a quarter that is no earlier, smaller square",
                            number);
        if (number == tree->node_count &&
            !(centre_is_near(tree->row, level) && centre_is_near(tree->column, level)))
            return fail(error, "its tree does not lie on the plane");
    }
    return true;
}
