/* Makes a quadtree, and reads and writes its cells.
 *
 * Changing one leaf changes every node above it. To do that only once for many writes, those squares are
 * replaced by private copies. A private square is in no hash table, and so may be changed in place. Its
 * private_quarters say which of its quarters are private too. When the writing is finished, the private
 * squares become ordinary shared ones. */
#include "quadtree.h"

#include "base/bits.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* The forest gets half of the memory. The rest is for the memo, for a hash table that is being rebuilt, and
 * for the packed copy that a checkpoint needs. */
Quadtree *quadtree_create(int64_t most_bytes, Error *error)
{
    most_bytes = most_bytes ? most_bytes : INT64_MAX;
    Quadtree *tree = memory_allocate(1, sizeof *tree, error);
    if (tree)
        tree->memo = memory_allocate(1, sizeof *tree->memo, error);
    if (!tree || !tree->memo || !forest_create(&tree->forest, most_bytes / 2, error)) {
        quadtree_free(tree);
        return NULL;
    }
    tree->memo->most_bytes = most_bytes / 8;
    tree->forest.root = (Square){0, LEAF_LEVEL + 1, PLANE_ORIGIN - LEAF_SIDE, PLANE_ORIGIN - LEAF_SIDE};
    return tree;
}

void quadtree_free(Quadtree *tree)
{
    if (!tree)
        return;
    if (tree->memo)
        memo_clear(tree->memo);
    free(tree->memo);
    forest_free(&tree->forest);
    free(tree);
}

static void read_square(const Forest *forest, Square square, Region region, uint64_t *cells, int64_t pitch)
{
    Region part = region_intersection(square_region(square), region);
    if (!square.id || region_is_empty(part))
        return;
    if (square.level > LEAF_LEVEL) {
        for (int i = 0; i < 4; i++)
            read_square(forest, square_quarter(forest, square, i), region, cells, pitch);
        return;
    }
    const Leaf *leaf = forest_leaf(forest, square.id);
    for (int64_t row = part.row; row < part.row + part.rows; row++)
        bits_put(cells + (row - region.row) * pitch, part.column - region.column, part.columns,
                 leaf->words[leaf_word(row - square.row)] >> (part.column - square.column));
}

static bool square_holds(Square square, Cell cell)
{
    return region_holds(square_region(square), (Region){cell.row, cell.column, 1, 1});
}

/* Returns which quarter holds the cell, in the node of this level that holds it. */
static int quarter_with(Square root, int level, Cell cell)
{
    return (int)(((cell.row - root.row) >> (level - 1) & 1) * 2 +
                 ((cell.column - root.column) >> (level - 1) & 1));
}

/* Returns the smallest square under the root that holds the region, or an empty square on the way there. If
 * the root does not hold the region, it returns the root. */
static Square square_around(const Forest *forest, Region region)
{
    Square square = forest->root;
    if (!region_holds(square_region(square), region))
        return square;
    Cell first = {region.row, region.column},
         last = {region.row + region.rows - 1, region.column + region.columns - 1};
    while (square.id && square.level > LEAF_LEVEL) {
        int quarter = quarter_with(forest->root, square.level, first);
        if (quarter != quarter_with(forest->root, square.level, last))
            break;
        square = square_quarter(forest, square, quarter);
    }
    return square;
}

void quadtree_read(const Quadtree *tree, Region region, uint64_t *cells, int64_t pitch)
{
    for (int64_t row = 0; row < region.rows; row++)
        memset(cells + row * pitch, 0, (size_t)words_for(region.columns) * sizeof *cells);
    read_square(&tree->forest, square_around(&tree->forest, region), region, cells, pitch);
}

static SquareId leaf_with(const Forest *forest, Cell cell)
{
    return square_holds(forest->root, cell) ? square_around(forest, (Region){cell.row, cell.column, 1, 1}).id
                                            : 0;
}

/* Leaves are numbered in order by their path from the root, with two bits for each level. This finds the
 * first leaf with cells whose number is at least `*number`, in a square whose leaves' numbers begin at
 * `first`. Returns false if there is none. */
static bool find_leaf(const Forest *forest, Square square, int64_t first, int64_t *number, Square *leaf)
{
    int64_t leaves = INT64_C(1) << 2 * (square.level - LEAF_LEVEL);
    if (!square.id || first + leaves <= *number)
        return false;
    if (square.level <= LEAF_LEVEL) {
        *number = first;
        *leaf = square;
        return true;
    }
    for (int i = 0; i < 4; i++)
        if (find_leaf(forest, square_quarter(forest, square, i), first + i * (leaves / 4), number, leaf))
            return true;
    return false;
}

/* The regions must begin on multiples of 64 columns, but the leaves lie wherever a pattern file put them, so
 * a leaf may touch two regions. The cursor therefore goes through the regions at the left and the right end
 * of each leaf. Each region is given only once, for the westernmost leaf with cells that touches it. */
bool quadtree_next_occupied(const Quadtree *tree, int64_t *cursor, Region *region)
{
    const Forest *forest = &tree->forest;
    Square leaf;
    for (int64_t number = *cursor / 2; find_leaf(forest, forest->root, 0, &number, &leaf);
         number = *cursor / 2) {
        bool is_right_end = *cursor == 2 * number + 1;
        int64_t lead = wrap64(leaf.column, 64);
        *cursor = 2 * number + (!is_right_end && lead > LEAF_SIDE ? 1 : 2);
        *region = (Region){leaf.row, leaf.column - lead + (is_right_end ? 64 : 0), LEAF_SIDE, 64};
        bool is_first = true;
        for (int64_t column = leaf.column; column > region->column; column -= LEAF_SIDE)
            is_first &= !leaf_with(forest, (Cell){leaf.row, column - 1});
        if (is_first)
            return true;
    }
    return false;
}

/* Turns a private square, and the private squares under it, into shared ones. Returns the shared square's
 * number. */
static SquareId make_shared(Forest *forest, SquareId id, int level)
{
    if (level == LEAF_LEVEL) {
        Leaf leaf = *forest_leaf(forest, id);
        return forest_find_leaf(forest, &leaf, leaf_hash(&leaf), id);
    }
    QuadNode node = *forest_node(forest, id);
    for (int i = 0; i < 4; i++)
        if (node.private_quarters >> i & 1)
            node.quarters[i] = make_shared(forest, node.quarters[i], level - 1);
    return forest_find_node(forest, level, node.quarters, node_hash(level, node.quarters), id);
}

void quadtree_finish_writing(Quadtree *tree)
{
    Square *root = &tree->forest.root;
    if (tree->has_private_squares)
        root->id = make_shared(&tree->forest, root->id, root->level);
    tree->has_private_squares = false;
}

bool quadtree_make_room(Quadtree *tree, int64_t leaves, int64_t nodes, Error *error)
{
    quadtree_finish_writing(tree);
    return forest_make_room(&tree->forest, leaves, nodes, INFINITY) == WORK_DONE ||
           fail(error, "not enough memory: the cells do not fit in the %s that their quadtree can have",
                bytes_text(forest_bytes(&tree->forest)).text);
}

static SquareId private_copy_of(Forest *forest, SquareId original, int level)
{
    SquareId id = shelf_take(level == LEAF_LEVEL ? &forest->leaves : &forest->nodes);
    if (level == LEAF_LEVEL)
        *forest_leaf(forest, id) = *forest_leaf(forest, original);
    else
        *forest_node(forest, id) = node_of(level, forest_node(forest, original)->quarters);
    return id;
}

/* Returns the leaf that holds the cell, as a private square that may be changed. The forest must have
 * room. */
static Leaf *leaf_to_change(Quadtree *tree, Cell cell)
{
    Forest *forest = &tree->forest;
    while (!square_holds(forest->root, cell)) {
        quadtree_finish_writing(tree);
        forest->root = forest_enlarged(forest, forest->root);
    }
    if (!tree->has_private_squares)
        forest->root.id = private_copy_of(forest, forest->root.id, forest->root.level);
    tree->has_private_squares = true;
    SquareId id = forest->root.id;
    for (int level = forest->root.level; level > LEAF_LEVEL; level--) {
        QuadNode *node = forest_node(forest, id);
        int i = quarter_with(forest->root, level, cell);
        if (!(node->private_quarters >> i & 1))
            node->quarters[i] = private_copy_of(forest, node->quarters[i], level - 1);
        node->private_quarters |= (uint8_t)(1 << i);
        id = node->quarters[i];
    }
    return forest_leaf(forest, id);
}

/* Writes the part of the region that lies in the leaf with this top-left cell. */
static bool write_leaf(Quadtree *tree, Cell corner, Region region, const uint64_t *cells, int64_t pitch,
                       Error *error)
{
    Region part = region_intersection((Region){corner.row, corner.column, LEAF_SIDE, LEAF_SIDE}, region);
    const Leaf *before = forest_leaf(&tree->forest, leaf_with(&tree->forest, corner));
    Leaf after = *before;
    int64_t lead = part.column - corner.column;
    for (int64_t row = part.row; row < part.row + part.rows; row++) {
        uint32_t *word = &after.words[leaf_word(row - corner.row)];
        uint64_t bits =
            bits_get(cells + (row - region.row) * pitch, part.column - region.column, part.columns);
        *word = (uint32_t)((*word & ~(low_bits(part.columns) << lead)) | bits << lead);
    }
    if (!leaves_differ(before, &after))
        return true;
    TRY(forest_has_room(&tree->forest) || quadtree_make_room(tree, 0, 0, error));
    *leaf_to_change(tree, corner) = after;
    return true;
}

bool quadtree_write(Quadtree *tree, Region region, const uint64_t *cells, int64_t pitch, Error *error)
{
    Square root = tree->forest.root;
    int64_t top = region.row - wrap64(region.row - root.row, LEAF_SIDE);
    int64_t left = region.column - wrap64(region.column - root.column, LEAF_SIDE);
    for (int64_t row = top; row < region.row + region.rows; row += LEAF_SIDE)
        for (int64_t column = left; column < region.column + region.columns; column += LEAF_SIDE)
            TRY(write_leaf(tree, (Cell){row, column}, region, cells, pitch, error));
    return true;
}
