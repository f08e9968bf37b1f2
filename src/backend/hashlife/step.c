/* HashLife's recursion. The result of a node comes from those of smaller ones (Gosper, 1984):
 *
 *     its 4 x 4 grandchildren -> 3 x 3 overlapping squares -> their results, after half of the generations
 *                             -> 2 x 2 overlapping squares -> their results, which are the result's quarters
 *
 * A node of level n has a side of 2^n cells. Its result is its middle square after a full step, which is
 * 2^(n - 2) generations. A short step has fewer generations. It takes them all in the first line above, and
 * in the second line it only cuts out the middles of the 2 x 2 squares.
 *
 * Each of these stages looks squares up in tables that are far larger than the cache, and needs the stage
 * before. One node at a time would spend nearly all its time waiting for memory. So a batch of nodes of the
 * same level goes through each stage together, and all that a stage will read is prefetched first. */
#include "step.h"

#include "base/clock.h"

#include <assert.h>

enum { NODES_BETWEEN_CLOCKS = 4096 };

typedef struct {
    SquareId ids[4];
} Quarters;

/* The nodes of one level whose results are wanted, all different. */
typedef struct {
    int level;
    int64_t count;
    int64_t generations;
    SquareId ids[BATCH_NODES];
} Batch;

static bool find_results(Stepper *stepper, int level, int64_t generations, const SquareId *ids,
                         int64_t count);

static bool is_full_step(int level, int64_t generations)
{
    return generations == INT64_C(1) << (level - 2);
}

static bool has_result(const Forest *forest, SquareId id, bool is_full, int64_t generations)
{
    const QuadNode *node = forest_node(forest, id);
    return is_full ? node->result != NO_RESULT : (id == 0) | (node->short_generations == generations);
}

static SquareId result_of(const Forest *forest, SquareId id, bool is_full)
{
    return is_full ? forest_node(forest, id)->result : forest_node(forest, id)->short_result;
}

static Quarters quarters_of(const Forest *forest, SquareId id)
{
    Quarters quarters;
    memcpy(&quarters, forest_node(forest, id)->quarters, sizeof quarters);
    return quarters;
}

/* Returns the id from one of the first GUESSED_SLOTS slots of the hash table that has this hash, or 0 if
 * there is none. The id is only a guess, because different nodes may have the same hash. */
static SquareId guess_id(const Slot *slots, uint32_t hash)
{
    SquareId id = 0;
    for (int k = 0; k < GUESSED_SLOTS; k++)
        id = (SquareId)max64(id, slots[k].id & -(SquareId)(slots[k].hash == hash));
    return id;
}

/* Gives the id of the node that each set of quarters makes. Nine in ten of those nodes exist already, or
 * are empty. A branch on whether a node is new, known or empty would often be mispredicted. So each node gets
 * a guess without a branch, and only the wrong guesses are looked up properly. */
static void join_all(Forest *forest, int level, const Quarters *quarters, int64_t count, SquareId *ids)
{
    uint32_t hashes[5 * BATCH_NODES];
    const Slot *slots[5 * BATCH_NODES];
    int64_t wrong[5 * BATCH_NODES], wrong_count = 0;
    for (int64_t i = 0; i < count; i++) {
        hashes[i] = node_hash(level, quarters[i].ids);
        slots[i] = shelf_first_slot(&forest->nodes, hashes[i]);
        __builtin_prefetch(slots[i]);
        __builtin_prefetch(slots[i] + GUESSED_SLOTS - 1);
    }
    for (int64_t i = 0; i < count; i++) {
        ids[i] = guess_id(slots[i], hashes[i]);
        __builtin_prefetch(forest_node(forest, ids[i]));
    }
    for (int64_t i = 0; i < count; i++) {
        wrong[wrong_count] = i;
        wrong_count += quarters_differ(forest_node(forest, ids[i])->quarters, quarters[i].ids);
    }
    for (int k = 0; k < wrong_count; k++)
        ids[wrong[k]] = forest_find_node(forest, level, quarters[wrong[k]].ids, hashes[wrong[k]], 0);
}

/* For each set of four leaves, gives the id of the leaf in their middle, so many generations later. */
static void step_all_leaves(const Stepper *stepper, const Quarters *quarters, int64_t count,
                            int64_t generations, SquareId *ids)
{
    Forest *forest = stepper->forest;
    _Alignas(64) Leaf middles[4 * BATCH_NODES];
    uint32_t hashes[4 * BATCH_NODES];
    const Leaf *leaves[4 * BATCH_NODES][4];
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < 4; k++) {
            leaves[i][k] = forest_leaf(forest, quarters[i].ids[k]);
            __builtin_prefetch(leaves[i][k]->words);
            __builtin_prefetch(leaves[i][k]->words + LEAF_SIDE / 2);
        }
    for (int64_t i = 0; i < count; i++)
        stepper->step_leaves(stepper->program, leaves[i], generations, &middles[i]);
    for (int64_t i = 0; i < count; i++) {
        hashes[i] = leaf_hash(&middles[i]);
        __builtin_prefetch(shelf_first_slot(&forest->leaves, hashes[i]));
    }
    for (int64_t i = 0; i < count; i++)
        ids[i] = forest_find_leaf(forest, &middles[i], hashes[i], 0);
}

/* Call this before each stage that makes squares. It makes room for them, and returns false if the time or
 * the memory has run out. */
static bool may_go_on(Stepper *stepper)
{
    if (!forest_has_room(stepper->forest)) {
        stepper->end = forest_make_room(stepper->forest, 0, 0, stepper->deadline);
    } else if (stepper->until_clock < 0) {
        stepper->until_clock = NODES_BETWEEN_CLOCKS;
        stepper->end = clock_seconds() < stepper->deadline ? WORK_DONE : WORK_OUT_OF_TIME;
    }
    return stepper->end == WORK_DONE;
}

/* Makes the nine overlapping squares of each node: the corners, which are its quarters, and five more. */
static void make_nines(Forest *forest, const Batch *batch, SquareId (*nines)[9])
{
    Quarters wanted[5 * BATCH_NODES];
    SquareId made[5 * BATCH_NODES];
    assert(batch->count > 0);
    for (int64_t i = 0; i < batch->count; i++) {
        const SquareId *corners = forest_node(forest, batch->ids[i])->quarters;
        const SquareId *nw = forest_node(forest, corners[0])->quarters;
        const SquareId *ne = forest_node(forest, corners[1])->quarters;
        const SquareId *sw = forest_node(forest, corners[2])->quarters;
        const SquareId *se = forest_node(forest, corners[3])->quarters;
        wanted[5 * i] = (Quarters){{nw[1], ne[0], nw[3], ne[2]}};
        wanted[5 * i + 1] = (Quarters){{nw[2], nw[3], sw[0], sw[1]}};
        wanted[5 * i + 2] = (Quarters){{nw[3], ne[2], sw[1], se[0]}};
        wanted[5 * i + 3] = (Quarters){{ne[2], ne[3], se[0], se[1]}};
        wanted[5 * i + 4] = (Quarters){{sw[1], se[0], sw[3], se[2]}};
    }
    join_all(forest, batch->level - 1, wanted, 5 * batch->count, made);
    for (int64_t i = 0; i < batch->count; i++) {
        const SquareId *corners = forest_node(forest, batch->ids[i])->quarters, *five = made + 5 * i;
        const SquareId nine[] = {corners[0], five[0],    corners[1], five[1],   five[2],
                                 five[3],    corners[2], five[4],    corners[3]};
        memcpy(nines[i], nine, sizeof nine);
    }
}

/* Gives the four overlapping groups of 2 x 2 among the results of nine squares. */
static void group_results(const Forest *forest, const SquareId nine[9], bool is_full, Quarters groups[4])
{
    SquareId results[9];
    for (int k = 0; k < 9; k++)
        results[k] = result_of(forest, nine[k], is_full);
    for (int64_t k = 0; k < 4; k++) {
        const SquareId *corner = results + k / 2 * 3 + k % 2;
        groups[k] = (Quarters){{corner[0], corner[1], corner[3], corner[4]}};
    }
}

/* Gives the square in the middle of each group of four squares of this level. It overwrites the groups. */
static void cut_middles(const Stepper *stepper, int level, Quarters *groups, int64_t count, SquareId *ids)
{
    if (level == LEAF_LEVEL) {
        step_all_leaves(stepper, groups, count, 0, ids);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < 4; k++)
            groups[i].ids[k] = forest_node(stepper->forest, groups[i].ids[k])->quarters[3 - k];
    join_all(stepper->forest, level, groups, count, ids);
}

/* Computes the results of a batch of nodes whose quarters are nodes. Returns false if the time or the memory
 * has run out. */
static bool compute_from_nodes(Stepper *stepper, const Batch *batch, SquareId *results)
{
    Forest *forest = stepper->forest;
    int64_t count = batch->count;
    int below = batch->level - 1;
    bool is_full = is_full_step(batch->level, batch->generations);
    int64_t first_half = is_full ? batch->generations / 2 : batch->generations;
    Pins *pins = &forest->pins[below];
    SquareId(*nines)[9] = (SquareId(*)[9])pins->ids, *fours = pins->ids + 9 * count;
    make_nines(forest, batch, nines);
    pins->count = 9 * count;
    TRY(find_results(stepper, below, first_half, pins->ids, 9 * count) && may_go_on(stepper));

    Quarters groups[4 * BATCH_NODES], quarters[BATCH_NODES];
    for (int64_t i = 0; i < count; i++)
        group_results(forest, nines[i], is_full_step(below, first_half), groups + 4 * i);
    if (is_full) {
        join_all(forest, below, groups, 4 * count, fours);
        pins->count += 4 * count;
        TRY(find_results(stepper, below, first_half, fours, 4 * count) && may_go_on(stepper));
        for (int i = 0; i < 4 * count; i++)
            fours[i] = result_of(forest, fours[i], true);
    } else {
        cut_middles(stepper, below - 1, groups, 4 * count, fours);
    }
    memcpy(quarters, fours, (size_t)count * sizeof *quarters);
    pins->count = 0;
    join_all(forest, below, quarters, count, results);
    return true;
}

static void compute_from_leaves(const Stepper *stepper, const Batch *batch, SquareId *results)
{
    Quarters quarters[BATCH_NODES];
    for (int64_t i = 0; i < batch->count; i++)
        quarters[i] = quarters_of(stepper->forest, batch->ids[i]);
    step_all_leaves(stepper, quarters, batch->count, batch->generations, results);
}

/* Gives the batch's nodes their results, and empties it. */
static bool compute_batch(Stepper *stepper, Batch *batch)
{
    SquareId results[BATCH_NODES];
    stepper->until_clock -= batch->count;
    bool ok = may_go_on(stepper);
    if (ok && batch->level == LEAF_LEVEL + 1)
        compute_from_leaves(stepper, batch, results);
    else
        ok = ok && compute_from_nodes(stepper, batch, results);
    for (int64_t i = 0; i < batch->count; i++) {
        QuadNode *node = forest_node(stepper->forest, batch->ids[i]);
        node->is_in_batch = false;
        if (ok && is_full_step(batch->level, batch->generations)) {
            node->result = results[i];
        } else if (ok) {
            node->short_result = results[i];
            node->short_generations = (uint32_t)batch->generations;
        }
    }
    batch->count = 0;
    return ok;
}

/* Makes sure that these nodes have their results. They must be pinned, which means listed in the forest's
 * `pins`, so that collecting garbage keeps them. Returns false if the time or the memory has run out. */
static bool find_results(Stepper *stepper, int level, int64_t generations, const SquareId *ids, int64_t count)
{
    Forest *forest = stepper->forest;
    bool is_full = is_full_step(level, generations);
    Batch batch;
    batch.level = level;
    batch.generations = generations;
    batch.count = 0;
    SquareId lacking[9 * BATCH_NODES];
    int lacking_count = 0;
    for (int64_t i = 0; i < count; i++) {
        lacking[lacking_count] = ids[i];
        lacking_count += !has_result(forest, ids[i], is_full, generations);
    }
    for (int i = 0; i < lacking_count; i++) {
        QuadNode *node = forest_node(forest, lacking[i]);
        /* A node may be in the list several times, and so in this batch or an earlier one. */
        if (node->is_in_batch || has_result(forest, lacking[i], is_full, generations))
            continue;
        node->is_in_batch = true;
        batch.ids[batch.count++] = lacking[i];
        for (int k = 0; level > LEAF_LEVEL + 1 && k < 4; k++)
            __builtin_prefetch(forest_node(forest, node->quarters[k]));
        TRY(batch.count < BATCH_NODES || compute_batch(stepper, &batch));
    }
    return !batch.count || compute_batch(stepper, &batch);
}

WorkEnd step_root(Stepper *stepper, int64_t generations, Square *before, Square *after)
{
    Forest *forest = stepper->forest;
    stepper->until_clock = NODES_BETWEEN_CLOCKS;
    stepper->end = WORK_DONE;
    if (!may_go_on(stepper))
        return stepper->end;
    /* Cells spread by at most one in each generation, and must stay within the result. */
    *before = forest_enlarged(forest, forest->root);
    while (INT64_C(1) << (before->level - 2) < generations)
        *before = forest_enlarged(forest, *before);
    Square whole = forest_enlarged(forest, *before);
    Pins *pins = &forest->pins[whole.level];
    pins->ids[0] = whole.id;
    pins->ids[1] = before->id;
    pins->count = 2;
    if (!find_results(stepper, whole.level, generations, pins->ids, 1))
        return stepper->end;
    pins->count = 0;
    *after = *before;
    after->id = result_of(forest, whole.id, false);
    return WORK_DONE;
}

void step_abandon(Stepper *stepper)
{
    for (int level = 0; level < LEVELS; level++)
        stepper->forest->pins[level].count = 0;
}
