/* Counts a quadtree's cells, and finds their bounds. Each answer for a node goes into the memo, so the work
 * grows with the number of distinct squares, and not with the area. */
#include "quadtree.h"

#include "base/bits.h"

typedef enum { ASK_CELLS = 1, ASK_LEAVES, ASK_DIFFERENCES, ASK_MARGIN } Topic;

/* The memo is kept from one generation to the next while it is small, since most squares stay the same. */
enum { MOST_KEPT_ANSWERS = 1 << 17 };

/* A question holds a region in 32-bit numbers, which is enough up to this level. Larger squares are so few
 * that they need no memo. */
enum { HIGHEST_MEMO_LEVEL = 31 };

static Question question(Topic topic, SquareId id, int level, uint64_t first, uint64_t second)
{
    return (Question){id, (uint16_t)level, (uint16_t)topic, {first, second}};
}

/* Clears the memo if a collection has changed the squares' numbers, if it has grown large, or if it has had
 * to leave levels out. */
static void refresh_memo(const Quadtree *tree)
{
    const Memo *memo = tree->memo;
    if (memo->collections != tree->forest.collections || memo->count > MOST_KEPT_ANSWERS ||
        memo->lowest_level)
        memo_clear(tree->memo);
    tree->memo->collections = tree->forest.collections;
}

FOR_EACH_CPU static int64_t leaf_differences(const Leaf *a, const Leaf *b)
{
    int64_t count = 0;
    for (int word = 0; word < LEAF_SIDE; word++)
        count += __builtin_popcount(a->words[word] ^ b->words[word]);
    return count;
}

/* Counts the cells that differ between two squares. With empty space as the second, that is the first
 * square's population. */
static int64_t differences(const Quadtree *tree, SquareId a, SquareId b, int level)
{
    const Forest *forest = &tree->forest;
    if (a == b)
        return 0;
    if (level == LEAF_LEVEL)
        return leaf_differences(forest_leaf(forest, a), forest_leaf(forest, b));
    Question asked = question(ASK_DIFFERENCES, a, level, b, 0);
    int64_t count = memo_recall(tree->memo, asked);
    if (count >= 0)
        return count;
    count = 0;
    for (int i = 0; i < 4; i++)
        count += differences(tree, forest_node(forest, a)->quarters[i], forest_node(forest, b)->quarters[i],
                             level - 1);
    return memo_note(tree->memo, asked, count);
}

int64_t quadtree_differences(const Quadtree *tree, SquareId a, SquareId b, int level)
{
    refresh_memo(tree);
    return differences(tree, a, b, level);
}

int64_t quadtree_population(const Quadtree *tree)
{
    return quadtree_differences(tree, tree->forest.root.id, 0, tree->forest.root.level);
}

static int64_t occupied_leaves(const Quadtree *tree, SquareId id, int level)
{
    if (!id || level == LEAF_LEVEL)
        return id != 0;
    Question asked = question(ASK_LEAVES, id, level, 0, 0);
    int64_t count = memo_recall(tree->memo, asked);
    if (count >= 0)
        return count;
    count = 0;
    for (int i = 0; i < 4; i++)
        count += occupied_leaves(tree, forest_node(&tree->forest, id)->quarters[i], level - 1);
    return memo_note(tree->memo, asked, count);
}

int64_t quadtree_occupied_leaves(const Quadtree *tree)
{
    refresh_memo(tree);
    return occupied_leaves(tree, tree->forest.root.id, tree->forest.root.level);
}

static int64_t leaf_margin(const Leaf *leaf, Side side)
{
    uint32_t rows = 0, columns = 0;
    for (int row = 0; row < LEAF_SIDE; row++) {
        rows |= (uint32_t)(leaf->words[leaf_word(row)] != 0) << row;
        columns |= leaf->words[leaf_word(row)];
    }
    uint32_t lines = side == SIDE_NORTH || side == SIDE_SOUTH ? rows : columns;
    return side == SIDE_NORTH || side == SIDE_WEST ? __builtin_ctz(lines) : __builtin_clz(lines);
}

/* Returns the number of empty rows or columns at one side of a square. */
static int64_t margin(const Quadtree *tree, SquareId id, int level, Side side)
{
    static const int near_quarters[SIDE_COUNT][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}};
    if (!id)
        return INT64_C(1) << level;
    if (level == LEAF_LEVEL)
        return leaf_margin(forest_leaf(&tree->forest, id), side);
    Question asked = question(ASK_MARGIN, id, level, side, 0);
    int64_t known = memo_recall(tree->memo, asked);
    if (known >= 0)
        return known;
    const SquareId *quarters = forest_node(&tree->forest, id)->quarters;
    const int *near = near_quarters[side];
    bool is_far = !quarters[near[0]] && !quarters[near[1]];
    int64_t least = INT64_MAX;
    for (int i = 0; i < 2; i++)
        least = min64(least, margin(tree, quarters[is_far ? 3 - near[i] : near[i]], level - 1, side));
    return memo_note(tree->memo, asked, least + (is_far ? INT64_C(1) << (level - 1) : 0));
}

Region quadtree_bounds(const Quadtree *tree)
{
    Square root = tree->forest.root;
    if (!root.id)
        return (Region){0};
    refresh_memo(tree);
    int64_t margins[SIDE_COUNT], length = INT64_C(1) << root.level;
    for (Side side = 0; side < SIDE_COUNT; side++)
        margins[side] = margin(tree, root.id, root.level, side);
    return (Region){root.row + margins[SIDE_NORTH], root.column + margins[SIDE_WEST],
                    length - margins[SIDE_NORTH] - margins[SIDE_SOUTH],
                    length - margins[SIDE_WEST] - margins[SIDE_EAST]};
}

FOR_EACH_CPU static int64_t leaf_cells_in(const Leaf *leaf, Region part)
{
    int64_t count = 0;
    uint64_t columns = bit_range(part.column, part.column + part.columns);
    for (int64_t row = part.row; row < part.row + part.rows; row++)
        count += __builtin_popcountll(leaf->words[leaf_word(row)] & columns);
    return count;
}

/* Counts a square's live cells in a region. The side of a map's tiles is a power of two, so their borders cut
 * all squares of a level in the same few ways. The same questions therefore come up again and again. */
static int64_t cells_in(const Quadtree *tree, Square square, Region region)
{
    Region whole = square_region(square);
    Region part = region_moved(region_intersection(whole, region), -square.row, -square.column);
    if (!square.id || region_is_empty(part))
        return 0;
    if (region_holds(region, whole))
        return differences(tree, square.id, 0, square.level);
    if (square.level <= LEAF_LEVEL)
        return leaf_cells_in(forest_leaf(&tree->forest, square.id), part);
    bool uses_memo = square.level <= HIGHEST_MEMO_LEVEL;
    Question asked =
        question(ASK_CELLS, square.id, square.level, (uint64_t)part.row << 32 | (uint64_t)part.column,
                 (uint64_t)part.rows << 32 | (uint64_t)part.columns);
    int64_t count = uses_memo ? memo_recall(tree->memo, asked) : -1;
    if (count >= 0)
        return count;
    count = 0;
    for (int i = 0; i < 4; i++)
        count += cells_in(tree, square_quarter(&tree->forest, square, i), region);
    return uses_memo ? memo_note(tree->memo, asked, count) : count;
}

static void count_square(const Quadtree *tree, Square square, Region area, const MapPart *map_part)
{
    Region part = region_intersection(square_region(square), area);
    int64_t tile = map_part->tile;
    if (!square.id || region_is_empty(part))
        return;
    if (square.level > LEAF_LEVEL && INT64_C(1) << square.level > tile) {
        for (int i = 0; i < 4; i++)
            count_square(tree, square_quarter(&tree->forest, square, i), area, map_part);
        return;
    }
    Cell origin = map_part->origin;
    Region seen = region_moved(part, origin.row, origin.column);
    for (int64_t row = seen.row / tile; row * tile < seen.row + seen.rows; row++)
        for (int64_t column = seen.column / tile; column * tile < seen.column + seen.columns; column++) {
            Region cells = {row * tile - origin.row, column * tile - origin.column, tile, tile};
            map_part->counts[row * map_part->pitch + column] +=
                cells_in(tree, square, region_intersection(cells, part));
        }
}

void quadtree_count_map(const Quadtree *tree, Region area, const MapPart *map_part)
{
    refresh_memo(tree);
    count_square(tree, tree->forest.root, area, map_part);
}
