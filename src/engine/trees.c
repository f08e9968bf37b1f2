#include "trees.h"

#include "base/heartbeat.h"
#include "base/host.h"
#include "base/text.h"

#include <inttypes.h>

bool block_is_large_tree(const Block *block)
{
    const Quadtree *tree = block_quadtree(block);
    return tree && quadtree_population(tree) > MOST_CELLS_WITHOUT_TREE;
}

bool subdomain_is_large_tree(Subdomain *own)
{
    return own->plan->leaps && team_any(own->team, block_is_large_tree(subdomain_to_read(own)));
}

static int64_t memory_left(void)
{
    return min64(host_memory_limit().bytes, process_memory_limit().bytes);
}

bool tree_check_cells_fit(const Quadtree *tree, int64_t ranks, const char *work, Error *error)
{
    if (!tree || quadtree_population(tree) <= MOST_CELLS_WITHOUT_TREE)
        return true;
    /* A leaf may lie across two of the regions that hold occupied cells, and each is twice its size. */
    int64_t bytes = saturating_multiply(quadtree_occupied_leaves(tree), 4 * sizeof(Leaf));
    return bytes / ranks <= memory_left() ||
           refuse(error,
                  "%s needs every cell, and the %" PRId64
                  " live cells of this HashLife tree do not fit in memory: they would take %s",
                  work, quadtree_population(tree), bytes_text(bytes).text);
}

bool subdomain_check_cells_fit(Subdomain *own, const char *work, Error *error)
{
    return !own->plan->leaps ||
           team_agree(own->team, tree_check_cells_fit(block_quadtree(subdomain_to_read(own)), 1, work, error),
                      error);
}

/* The population is counted only once the cells are known to lie on the plane, or it might overflow. */
static bool check_claims(const StoredTree *stored, const Quadtree *tree, Error *error)
{
    Region bounds = quadtree_bounds(tree), plane = {0, 0, 2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN};
    if (!region_is_empty(bounds) && !(region_holds(plane, stored->box) && region_holds(stored->box, bounds)))
        return fail(error, "its tree has cells outside its box");
    return quadtree_population(tree) == stored->population ||
           fail(error, "its population does not match its tree");
}

bool stored_tree_unpack(StoredTree *stored, Quadtree *tree, Error *error)
{
    stored->is_corrupt = !packed_tree_check(&stored->packed, error);
    TRY(!stored->is_corrupt && quadtree_unpack(tree, &stored->packed, error));
    stored->is_corrupt = !check_claims(stored, tree, error);
    return !stored->is_corrupt;
}

static bool write_cells(const Quadtree *tree, Block *block, const Decomposition *cut, int64_t rank,
                        Error *error)
{
    TRY(tree_check_cells_fit(tree, decomposition_blocks(cut), "any run.kernel but hashlife", error));
    Region own = decomposition_block(cut, rank), region;
    for (int64_t cursor = 0; quadtree_next_occupied(tree, &cursor, &region);) {
        uint64_t rows[LEAF_SIDE];
        Region part = region_intersection(region, own);
        heartbeat();
        if (region_is_empty(part))
            continue;
        quadtree_read(tree, part, rows, 1);
        block_write(block, region_moved(part, -own.row, -own.column), rows, 1);
    }
    return true;
}

bool stored_tree_load(StoredTree *stored, Block *block, const Decomposition *cut, int64_t rank, Error *error)
{
    if (block_quadtree(block))
        return stored_tree_unpack(stored, block_quadtree(block), error);
    Quadtree *tree = quadtree_create(0, error);
    bool ok = tree && stored_tree_unpack(stored, tree, error) &&
              (!block || write_cells(tree, block, cut, rank, error));
    quadtree_free(tree);
    return ok;
}

bool tree_copy(Quadtree *target, const Quadtree *source, int64_t down, int64_t across, Error *error)
{
    PackedTree packed;
    bool ok = quadtree_pack(source, &packed, error);
    packed.row += down;
    packed.column += across;
    ok = ok && quadtree_unpack(target, &packed, error);
    packed_tree_free(&packed);
    return ok;
}
