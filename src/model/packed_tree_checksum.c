/* The checksum of a packed tree. It has a file of its own because it needs zlib, and `make gpu-check` builds
 * the back ends without that. */
#include "packed_tree.h"

#include "checksum.h"

#include <zlib.h>

uint64_t packed_tree_sum(const PackedTree *tree)
{
    const int64_t corner[] = {tree->row, tree->column};
    uLong nodes = crc32_z(0, (const Bytef *)corner, sizeof corner);
    nodes = crc32_z(nodes, (const Bytef *)tree->nodes,
                    (size_t)tree->node_count * PACKED_NODE_FIELDS * sizeof *tree->nodes);
    return (uint64_t)nodes << 32 | crc32_z(0, tree->leaves, (size_t)tree->leaf_count * PACKED_LEAF_BYTES);
}

ShortText packed_tree_checksum(const PackedTree *tree, int64_t generation, const Universe *universe)
{
    return checksum_text((CellSum){.sum = packed_tree_sum(tree)}, generation, universe);
}
