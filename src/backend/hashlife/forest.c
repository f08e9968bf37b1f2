/* Finds room for more squares, by growing a shelf or by collecting garbage with mark and sweep. It also moves
 * a square's cells between levels. */
#include "forest.h"

#include "base/clock.h"
#include "base/heartbeat.h"
#include "base/host.h"

/* Capacities are multiples of 64, so that the bits of `kept` fill whole words. */
enum { FIRST_CAPACITY = 2 * SPARE_SQUARES, MOST_CAPACITY = 1 << 30, WORK_BETWEEN_CLOCKS = 1 << 16 };

static int64_t bytes_per_item(const Shelf *shelf)
{
    return shelf->item_bytes + 2 * (int64_t)sizeof(Slot);
}

int64_t forest_bytes(const Forest *forest)
{
    return forest->leaves.capacity * bytes_per_item(&forest->leaves) +
           forest->nodes.capacity * bytes_per_item(&forest->nodes);
}

/* Gives the shelf an empty hash table for this capacity. continue_rebuilding then enters the items in it. It
 * fails if memory is short. */
static bool begin_rebuilding(Shelf *shelf, int64_t capacity, bool drops_garbage, Error *error)
{
    Pages slots;
    TRY(pages_allocate(&slots, 2 * capacity + GUESSED_SLOTS, PAGES_FULLY_USED, error));
    shelf->old_slots = shelf->slots;
    shelf->old_slots_read = 0;
    shelf->slots = slots;
    shelf->drops_garbage = drops_garbage;
    shelf->unused += capacity - shelf->capacity;
    shelf->capacity = capacity;
    return true;
}

static bool is_kept(const Shelf *shelf, SquareId id)
{
    return shelf->kept.words[id / 64] >> id % 64 & 1;
}

/* Moves the old table's entries to the new one. Returns false if the deadline has come first. */
static bool continue_rebuilding(Shelf *shelf, double deadline)
{
    const Slot *old = (const Slot *)shelf->old_slots.words;
    for (int64_t count = shelf->old_slots.bytes / (int64_t)sizeof *old; shelf->old_slots_read < count;) {
        int64_t end = min64(shelf->old_slots_read + WORK_BETWEEN_CLOCKS, count);
        for (int64_t i = shelf->old_slots_read; i < end; i++) {
            if (!old[i].id || (shelf->drops_garbage && !is_kept(shelf, old[i].id)))
                continue;
            Slot *slot = shelf_first_slot(shelf, old[i].hash);
            while (slot->id)
                slot = shelf_next_slot(shelf, slot);
            *slot = old[i];
        }
        shelf->old_slots_read = end;
        heartbeat();
        TRY(end == count || clock_seconds() < deadline);
    }
    pages_free(&shelf->old_slots);
    return true;
}

static bool resize(Shelf *shelf, int64_t capacity, Error *error)
{
    return pages_resize(&shelf->items, capacity * shelf->item_bytes / 8, PAGES_FULLY_USED, error) &&
           pages_resize(&shelf->kept, capacity / 64, PAGES_FULLY_USED, error) &&
           begin_rebuilding(shelf, capacity, false, error);
}

/* Returns the bytes by which the forest may still grow. The memory that was free at the start may have gone
 * to other processes since, so this asks the system. Asking takes a while, so a small forest does not. */
static int64_t bytes_left(const Forest *forest)
{
    enum { LEAST_BYTES_TO_ASK = 1 << 24 };
    int64_t bytes = forest_bytes(forest), left = forest->most_bytes - bytes;
    if (bytes < LEAST_BYTES_TO_ASK)
        return left;
    /* As much as the forest takes must stay free beside it; see quadtree_create. */
    int64_t system = min64(host_memory_limit().bytes, process_memory_limit().bytes);
    return min64(left, (system - bytes) / 2);
}

/* Grows a shelf, and returns false if the memory does not allow that. A shelf doubles, but leaves half of the
 * remaining memory to the other shelf. It takes more only to have `wanted` unused items. It grows by at least
 * an eighth, because growing rebuilds its table. */
static bool grow(Forest *forest, Shelf *shelf, int64_t wanted)
{
    int64_t affordable = min64(bytes_left(forest) / bytes_per_item(shelf), MOST_CAPACITY - shelf->capacity);
    int64_t added = max64(min64(shelf->capacity, affordable / 2), wanted - shelf->unused);
    added = round_up(max64(added, shelf->capacity / 8), 64);
    return added <= affordable && resize(shelf, shelf->capacity + added, &(Error){0});
}

/* Marks an item as kept. Returns whether it was not marked before. */
static bool mark(Shelf *shelf, SquareId id)
{
    if (is_kept(shelf, id))
        return false;
    shelf->kept.words[id / 64] |= UINT64_C(1) << id % 64;
    shelf->unused--;
    return true;
}

static void mark_node(Forest *forest, SquareId id, bool keeps_results)
{
    if (!mark(&forest->nodes, id))
        return;
    __builtin_prefetch(forest_node(forest, id));
    forest->visits[forest->visit_count++] = (Visit){id, keeps_results};
}

static void forget_marks(Shelf *shelf)
{
    memset(shelf->kept.words, 0, (size_t)shelf->capacity / 8);
    shelf->unused = shelf->capacity;
    shelf->next_word = 0;
    shelf->free_bits = 0;
    mark(shelf, 0);
}

/* Begins a collection, or returns false if there is no memory for the new tables. The first collection keeps
 * all nodes' results, and a second one drops them. The pinned nodes keep their results in any case, or an
 * interrupted step might never get further. */
static bool begin_collecting(Forest *forest)
{
    Shelf *leaves = &forest->leaves, *nodes = &forest->nodes;
    TRY(begin_rebuilding(leaves, leaves->capacity, false, &(Error){0}));
    TRY(begin_rebuilding(nodes, nodes->capacity, true, &(Error){0}));
    leaves->drops_garbage = true; /* only now is it certain that the leaves will be marked */
    forget_marks(leaves);
    forget_marks(nodes);
    forest->collected++;
    forest->collections++;
    if (forest->collected == COLLECTED_WITHOUT_RESULTS)
        forest->landmark = NO_RESULT;
    for (int level = 0; level < LEVELS; level++)
        for (int i = 0; i < forest->pins[level].count; i++)
            mark_node(forest, forest->pins[level].ids[i], true);
    mark_node(forest, forest->root.id, true);
    mark_node(forest, forest->landmark == NO_RESULT ? 0 : forest->landmark, true);
    return true;
}

/* Marks all that the kept nodes are made of. Returns false if the deadline has come first. */
static bool continue_marking(Forest *forest, double deadline)
{
    for (int64_t done = 1; forest->visit_count > 0; done++) {
        Visit visit = forest->visits[--forest->visit_count];
        QuadNode *node = forest_node(forest, visit.id);
        if (!visit.keeps_results) {
            node->result = NO_RESULT;
            node->short_result = node->short_generations = 0;
        }
        SquareId parts[] = {node->quarters[0],  node->quarters[1],
                            node->quarters[2],  node->quarters[3],
                            node->short_result, node->result == NO_RESULT ? 0 : node->result};
        for (int i = 0; i < COUNT_OF(parts); i++)
            if (node->level == LEAF_LEVEL + 1)
                mark(&forest->leaves, parts[i]);
            else
                mark_node(forest, parts[i], forest->collected == COLLECTED_WITH_RESULTS);
        TRY(done % WORK_BETWEEN_CLOCKS || clock_seconds() < deadline);
    }
    return true;
}

/* Returns the unused items that a shelf must have. After a collection that is a share of its capacity,
 * because a collection that frees little would soon be followed by the next. */
static int64_t room_wanted(const Forest *forest, const Shelf *shelf, int64_t items)
{
    int64_t least = forest->collected == COLLECTED_WITH_RESULTS      ? shelf->capacity / 3
                    : forest->collected == COLLECTED_WITHOUT_RESULTS ? shelf->capacity / 16
                                                                     : 0;
    return max64(items + SPARE_SQUARES, least);
}

WorkEnd forest_make_room(Forest *forest, int64_t leaves, int64_t nodes, double deadline)
{
    forest->is_busy = true;
    for (;;) {
        if (!continue_marking(forest, deadline) || !continue_rebuilding(&forest->leaves, deadline) ||
            !continue_rebuilding(&forest->nodes, deadline))
            return WORK_OUT_OF_TIME;
        int64_t wanted_leaves = room_wanted(forest, &forest->leaves, leaves);
        int64_t wanted_nodes = room_wanted(forest, &forest->nodes, nodes);
        bool lacks_leaves = forest->leaves.unused < wanted_leaves;
        bool is_enough = !lacks_leaves && forest->nodes.unused >= wanted_nodes;
        if (!is_enough && (lacks_leaves ? grow(forest, &forest->leaves, wanted_leaves)
                                        : grow(forest, &forest->nodes, wanted_nodes)))
            continue;
        if (!is_enough && forest->collected != COLLECTED_WITHOUT_RESULTS && begin_collecting(forest))
            continue;
        forest->collected = NOT_COLLECTED;
        forest->is_busy = !is_enough;
        return is_enough ? WORK_DONE : WORK_OUT_OF_MEMORY;
    }
}

bool forest_create(Forest *forest, int64_t most_bytes, Error *error)
{
    forest->most_bytes = most_bytes;
    forest->landmark = NO_RESULT;
    forest->leaves.item_bytes = sizeof(Leaf);
    forest->nodes.item_bytes = sizeof(QuadNode);
    TRY(resize(&forest->leaves, FIRST_CAPACITY, error) && resize(&forest->nodes, FIRST_CAPACITY, error));
    forget_marks(&forest->leaves);
    forget_marks(&forest->nodes);
    return true;
}

static void shelf_free(Shelf *shelf)
{
    pages_free(&shelf->items);
    pages_free(&shelf->slots);
    pages_free(&shelf->kept);
    pages_free(&shelf->old_slots);
}

void forest_free(Forest *forest)
{
    shelf_free(&forest->leaves);
    shelf_free(&forest->nodes);
}

/* In the functions below, quarter 3 - i of a square's quarter i is the one that touches the square's
 * centre. */

SquareId forest_middle(Forest *forest, int level, const SquareId around[4])
{
    SquareId inner[4];
    for (int i = 0; i < 4; i++)
        inner[i] = forest_node(forest, around[i])->quarters[3 - i];
    return forest_join(forest, level, inner);
}

Square forest_enlarged(Forest *forest, Square square)
{
    SquareId around[4];
    for (int i = 0; i < 4; i++) {
        SquareId quarters[4] = {0};
        quarters[3 - i] = forest_node(forest, square.id)->quarters[i];
        around[i] = forest_join(forest, square.level, quarters);
    }
    int64_t margin = INT64_C(1) << (square.level - 1);
    return (Square){forest_join(forest, square.level + 1, around), square.level + 1, square.row - margin,
                    square.column - margin};
}

Square forest_trimmed(Forest *forest, Square square)
{
    while (square.level > LEAF_LEVEL + 1) {
        const SquareId *around = forest_node(forest, square.id)->quarters;
        for (int i = 0; i < 4; i++)
            for (int k = 0; k < 4; k++)
                if (k != 3 - i && forest_node(forest, around[i])->quarters[k])
                    return square;
        int64_t margin = INT64_C(1) << (square.level - 2);
        square = (Square){forest_middle(forest, square.level - 1, around), square.level - 1,
                          square.row + margin, square.column + margin};
    }
    return square;
}
