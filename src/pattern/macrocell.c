/* Each line of the file is a node, numbered from 1: a leaf of 8 x 8 cells drawn with '.', '*' and '$', or a
 * level and the numbers of its four quarters, where 0 is empty. A node only uses those above it, so its box
 * and its digest follow from theirs as it is read. */
#include "macrocell.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "digest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LEVEL = 64, LEAF_LEVEL = 3, MAX_NODES = 1 << 26 };

/* A square of side 2^level. Its coordinates need all 64 bits. */
struct Node {
    int level;
    bool is_leaf;
    union {
        uint32_t quarters[4]; /* north-west, north-east, south-west, south-east */
        uint8_t states[4];    /* of a leaf of level 1, in the order of the quarters */
        uint8_t rows[8];      /* of a leaf; bit i is column i */
    };
    uint64_t top, left, last_row, last_column; /* of the live cells */
    uint64_t sum;                              /* over the live cells, for the digest (digest.h) */
    int64_t population;
};

/* Adds the live cells of `part` to the node's box, population and sum. The part's corner is at (row,
 * column) in the node. */
static void add_part(const PatternScan *scan, Node *node, const Node *part, uint64_t row, uint64_t column)
{
    if (!part->population)
        return;
    if (!node->population || row + part->top < node->top)
        node->top = row + part->top;
    if (!node->population || column + part->left < node->left)
        node->left = column + part->left;
    if (row + part->last_row > node->last_row)
        node->last_row = row + part->last_row;
    if (column + part->last_column > node->last_column)
        node->last_column = column + part->last_column;
    node->population = saturating_add(node->population, part->population);
    node->sum = digest_add(node->sum, digest_moved(scan->cells.tables, part->sum, row, column));
}

static void add_cell(const PatternScan *scan, Node *leaf, int row, int column, int state)
{
    Node cell = {.population = 1, .sum = digest_moved(scan->cells.tables, 1, digest_row(0, state), 0)};
    add_part(scan, leaf, &cell, (uint64_t)row, (uint64_t)column);
}

static bool parse_leaf(PatternScan *scan, const char *line, Node *node)
{
    *node = (Node){.level = LEAF_LEVEL, .is_leaf = true};
    int row = 0, column = 0;
    for (const char *at = line; *at; at++) {
        if (!strchr(".*$", *at) || row == 8 || (*at != '$' && column == 8))
            return refuse(scan->error, "'%s' is not a square of 8 x 8 cells in '.', '*' and '$'",
                          excerpt(line).text);
        if (*at == '*') {
            node->rows[row] |= (uint8_t)(1U << column);
            add_cell(scan, node, row, column, 1);
        }
        row += *at == '$';
        column = *at == '$' ? 0 : column + 1;
    }
    return true;
}

/* Makes a leaf of level 1 from the states of its 2 x 2 cells. Golly's algorithms for many states write such
 * leaves in place of 8 x 8 ones, even under a rule with two states. */
static bool fill_from_states(PatternScan *scan, const int64_t states[4], Node *node)
{
    node->is_leaf = true;
    for (int i = 0; i < 4; i++) {
        int64_t state = states[i];
        if (state > 1 && !convert_state(scan, &state))
            return false;
        node->states[i] = (uint8_t)state;
        scan->cells.highest_state = (int)max64(scan->cells.highest_state, state);
        if (state)
            add_cell(scan, node, i / 2, i % 2, (int)state);
    }
    return true;
}

static bool parse_branch(const Macrocell *tree, PatternScan *scan, const char *line, Node *node)
{
    const char *at = line;
    int64_t level = 0, numbers[4] = {0};
    bool ok = take_integer(&at, &level) && level > 0;
    for (int i = 0; i < 4 && ok; i++)
        ok = take_integer(&at, &numbers[i]) && numbers[i] >= 0;
    if (!ok || *at)
        return refuse(scan->error, "'%s' is not a macrocell node, which is a level and four numbers",
                      excerpt(line).text);
    if (level > MAX_LEVEL)
        return refuse(scan->error,
                      "the pattern is too large: a node has level %" PRId64 ", and the limit is %d", level,
                      MAX_LEVEL);
    *node = (Node){.level = (int)level};
    if (level == 1)
        return fill_from_states(scan, numbers, node);
    uint64_t half = UINT64_C(1) << (level - 1);
    for (int i = 0; i < 4; i++) {
        if (numbers[i] >= tree->count)
            return refuse(scan->error,
                          "node %" PRId64 " refers forward to node %" PRId64
                          "; a node may only use those above it",
                          tree->count, numbers[i]);
        const Node *quarter = &tree->nodes[numbers[i]];
        if (numbers[i] > 0 && quarter->level != level - 1)
            return refuse(scan->error,
                          "a node of level %" PRId64 " has a quarter of level %d; the file is corrupt", level,
                          quarter->level);
        node->quarters[i] = (uint32_t)numbers[i];
        add_part(scan, node, quarter, i / 2 ? half : 0, i % 2 ? half : 0);
    }
    return true;
}

static bool append(Macrocell *tree, const Node *node, Error *error)
{
    if (tree->count > MAX_NODES)
        return refuse(error, "it has more than the limit of %d macrocell nodes", MAX_NODES);
    if (tree->count == tree->capacity) {
        int64_t capacity = min64(2 * tree->capacity + 64, MAX_NODES + 1);
        Node *larger = realloc(tree->nodes, (size_t)capacity * sizeof *larger);
        if (!larger)
            return fail(
                error,
                "there is too little memory for its macrocell nodes; save it as RLE, which needs none");
        tree->nodes = larger;
        tree->capacity = capacity;
    }
    tree->nodes[tree->count++] = *node;
    return true;
}

static bool read_node(Macrocell *tree, PatternScan *scan)
{
    char buffer[256];
    Node node;
    TRY(read_short_line(scan, buffer, sizeof buffer));
    const char *line = trim(buffer);
    return !*line ||
           ((is_digit(*line) ? parse_branch(tree, scan, line, &node) : parse_leaf(scan, line, &node)) &&
            append(tree, &node, scan->error));
}

bool macrocell_read(Macrocell *tree, PatternScan *scan)
{
    TRY(append(tree, &(Node){0}, scan->error));
    for (int c; (c = skip_blanks(scan->source)) != EOF;)
        TRY(c == '#' ? read_comment(scan) : read_node(tree, scan));
    const Node *root = &tree->nodes[tree->count - 1];
    /* The root comes last, and has a higher level than all other nodes. If the last node does not, the file
     * has probably lost its end. */
    for (const Node *node = tree->nodes + 1; node < root; node++)
        scan->cut_short |= node->level >= root->level;
    if (!root->population)
        return true;
    uint64_t height = root->last_row - root->top, width = root->last_column - root->left;
    if (height >= MAX_SIDE || width >= MAX_SIDE)
        return refuse(scan->error,
                      "the pattern is too large: it has %.0Lf rows and %.0Lf columns, and no universe has a "
                      "side of more than %" PRId64 " cells",
                      (long double)height + 1, (long double)width + 1, MAX_SIDE);
    scan->rows = (int64_t)height + 1;
    scan->columns = (int64_t)width + 1;
    /* Golly's cell (0, 0) is just right of the root's centre and just above it, as its tree counts upwards.
     */
    uint64_t half = UINT64_C(1) << (root->level - 1);
    scan->position = (Cell){(int64_t)(root->top - half + 1), (int64_t)(root->left - half)};
    scan->cells.population = root->population;
    scan->cells.sum = digest_moved_back(scan->cells.tables, root->sum, root->top, root->left);
    return true;
}

/* Adds the cells of a node whose corner is at (row, column). That corner may lie above or left of the box,
 * and is then a negative number in unsigned form. The sums wrap back into the box for every live cell. */
static bool stream_node(const Macrocell *tree, const Node *node, uint64_t row, uint64_t column, Cells *cells)
{
    if (!node->population)
        return true;
    bool ok = true;
    for (int i = 0; node->level == 1 && i < 4 && ok; i++)
        ok = !node->states[i] ||
             (cells_use_state(cells, node->states[i]) &&
              cells_add_word(cells, (CellWord){(int64_t)(row + i / 2), (int64_t)(column + i % 2), 1}));
    for (int i = 0; node->is_leaf && node->level > 1 && i < 8 && ok; i++)
        if (node->rows[i]) {
            int first = __builtin_ctz(node->rows[i]);
            ok = cells_use_state(cells, 1) &&
                 cells_add_word(cells, (CellWord){(int64_t)(row + i), (int64_t)(column + first),
                                                  (uint64_t)node->rows[i] >> first});
        }
    uint64_t half = UINT64_C(1) << (node->level - 1);
    for (int i = 0; !node->is_leaf && i < 4 && ok; i++)
        ok = stream_node(tree, &tree->nodes[node->quarters[i]], row + (i / 2 ? half : 0),
                         column + (i % 2 ? half : 0), cells);
    return ok;
}

bool macrocell_stream(const Macrocell *tree, Cells *cells)
{
    const Node *root = &tree->nodes[tree->count - 1];
    return stream_node(tree, root, -root->top, -root->left, cells);
}

/* ---- As a packed tree, whose leaves are larger ---- */

/* Draws a node into the rows of a packed leaf. */
static void draw_node(const Macrocell *tree, const Node *node, int row, int column, uint8_t *leaf)
{
    enum { ROW_BYTES = 4 };
    int side = 1 << node->level;
    for (int i = 0; node->population && !node->is_leaf && i < 4; i++)
        draw_node(tree, &tree->nodes[node->quarters[i]], row + i / 2 * side / 2, column + i % 2 * side / 2,
                  leaf);
    for (int64_t down = 0; node->is_leaf && down < side; down++) {
        unsigned bits =
            node->level > 1 ? node->rows[down] : node->states[2 * down] | node->states[2 * down + 1] << 1;
        for (; bits; bits &= bits - 1) {
            int across = column + __builtin_ctz(bits);
            leaf[(row + down) * ROW_BYTES + across / 8] |= (uint8_t)(0x80 >> across % 8);
        }
    }
}

/* Halves the side of a root that is too large, and keeps all its cells. `first` is the top row and the
 * left column of those cells. Of the root's 4 x 4 grandchildren, the new quarters are the 2 x 2 that begin
 * with the one which holds `first`, or the last 2 x 2. `first` then counts from the new root's corner. */
static void halve_root(const Macrocell *tree, uint32_t quarters[4], int level, uint64_t first[2])
{
    uint64_t skipped[2];
    for (int axis = 0; axis < 2; axis++) {
        skipped[axis] = (uint64_t)min64((int64_t)(first[axis] >> (level - 2)), 2);
        first[axis] -= skipped[axis] << (level - 2);
    }
    uint32_t inner[4];
    for (int i = 0; i < 4; i++) {
        uint64_t row = skipped[0] + i / 2, column = skipped[1] + i % 2;
        inner[i] = tree->nodes[quarters[row / 2 * 2 + column / 2]].quarters[row % 2 * 2 + column % 2];
    }
    memcpy(quarters, inner, sizeof inner);
}

static void pack_node(PackedTree *packed, int64_t number, int level, const uint32_t quarters[4],
                      const uint32_t *numbers)
{
    int64_t *fields = packed_node(packed, number);
    fields[PACKED_LEVEL] = level;
    for (int i = 0; i < 4; i++)
        fields[PACKED_QUARTERS + i] = numbers[quarters[i]];
}

bool macrocell_is_packable(const Macrocell *tree)
{
    return tree->nodes && tree->nodes[tree->count - 1].level > PACKED_LEAF_LEVEL;
}

bool macrocell_pack(const Macrocell *tree, PackedTree *packed, Error *error)
{
    /* No pattern is wider than a grandchild of a node of a higher level than this. So 2 x 2 grandchildren
     * hold all its cells, and halve_root loses none. */
    enum { WIDEST_LEVEL = 32 };
    const Node *root = &tree->nodes[tree->count - 1];
    uint32_t quarters[4];
    memcpy(quarters, root->quarters, sizeof quarters);
    uint64_t first[] = {root->top, root->left};
    int level = root->level;
    for (; level > WIDEST_LEVEL; level--)
        halve_root(tree, quarters, level, first);
    *packed = (PackedTree){.row = -(int64_t)first[0], .column = -(int64_t)first[1]};
    uint32_t *numbers = memory_allocate(tree->count, sizeof *numbers, error);
    TRY(numbers);
    for (int64_t i = 1; i < tree->count; i++)
        if (tree->nodes[i].level >= PACKED_LEAF_LEVEL && tree->nodes[i].level < level)
            numbers[i] = (uint32_t)(tree->nodes[i].level == PACKED_LEAF_LEVEL ? ++packed->leaf_count
                                                                              : ++packed->node_count);
    packed->node_count++;
    bool ok = packed_tree_allocate(packed, error);
    for (int64_t i = 1; ok && i < tree->count; i++) {
        const Node *node = &tree->nodes[i];
        if (node->level == PACKED_LEAF_LEVEL)
            draw_node(tree, node, 0, 0, packed_leaf(packed, numbers[i]));
        else if (numbers[i])
            pack_node(packed, numbers[i], node->level, node->quarters, numbers);
    }
    if (ok)
        pack_node(packed, packed->node_count, level, quarters, numbers);
    free(numbers);
    return ok;
}

void macrocell_free(Macrocell *tree)
{
    free(tree->nodes);
    *tree = (Macrocell){0};
}
