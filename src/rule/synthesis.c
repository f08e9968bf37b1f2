/* The method is Kwan's, from bit-sliced ciphers. To build a function, look for a node that gives it already,
 * then for one gate that does. Failing that, split on a variable: build the half where the variable is set,
 * then the other half, and join the two with a gate. Each half matters on fewer inputs than the whole, so it
 * is ever more likely to be at hand.
 *
 * With five variables or fewer, which covers every rule that goes by a count, all ways to split are tried and
 * the cheapest is kept. With more, the order is fixed, and the result is much like a decision diagram. */
#include "rule/synthesis.h"

#include <assert.h>
#include <limits.h>

enum { NONE = -1, MOST_VARIABLES_FOR_ALL_SPLITS = 5, RECENT_GATES = 12 };

typedef struct {
    Network *network;
    const uint8_t *costs;
    int variable_count, words;
    int cost; /* of the gates so far */
    Truth values[MAX_NODES];
} Synthesis;

/* What is asked of one call. Its result may also be the opposite of the target, unless it `is_exact`. */
typedef struct {
    const Target *target;
    unsigned variables; /* those that still vary where the target matters */
    int limit;          /* on the cost of the whole network */
    bool is_exact, may_split;
} Goal;

/* Returns one word of the set of inputs on which a node is 1, or on which it is 0 if `value` is 0. */
static uint64_t where(const Synthesis *synthesis, int node, int value, int word)
{
    return value ? synthesis->values[node].words[word] : ~synthesis->values[node].words[word];
}

/* Whether the target is a function of three nodes. If so, `ones` and `zeros` get the entries of that
 * function's table that must be 1 and that must be 0. */
static bool fits(const Synthesis *synthesis, const Target *target, const int inputs[3], int *ones, int *zeros)
{
    *ones = *zeros = 0;
    for (int word = 0; word < synthesis->words; word++)
        for (int entry = 0; entry < 8; entry++) {
            uint64_t cube = where(synthesis, inputs[0], entry & 4, word) &
                            where(synthesis, inputs[1], entry & 2, word) &
                            where(synthesis, inputs[2], entry & 1, word);
            *ones |= ((cube & target->on.words[word]) != 0) << entry;
            *zeros |= ((cube & target->off.words[word]) != 0) << entry;
            if (*ones & *zeros)
                return false;
        }
    return true;
}

/* The cheapest gate on these inputs that meets the goal. Returns its cost, or INT_MAX. */
static int fit_gate(const Synthesis *synthesis, Goal goal, const int inputs[3], GateNode *node)
{
    int ones, zeros, cheapest = INT_MAX;
    if (!fits(synthesis, goal.target, inputs, &ones, &zeros))
        return cheapest;
    int free = 255 & ~(ones | zeros), chosen = 0;
    do {
        for (int opposite = 0; opposite <= !goal.is_exact; opposite++) {
            int table = (opposite ? zeros : ones) | chosen;
            if (synthesis->costs[table] < cheapest) {
                cheapest = synthesis->costs[table];
                *node =
                    (GateNode){(uint8_t)table, {(uint8_t)inputs[0], (uint8_t)inputs[1], (uint8_t)inputs[2]}};
            }
        }
        chosen = (chosen - free) & free;
    } while (chosen);
    return cheapest;
}

static int add_gate(Synthesis *synthesis, GateNode node, int cost, int limit)
{
    if (cost > limit - synthesis->cost)
        return NONE;
    assert(synthesis->network->count < MAX_NODES);
    int index = synthesis->network->count++;
    synthesis->network->nodes[index] = node;
    synthesis->cost += cost;
    for (int word = 0; word < synthesis->words; word++) {
        uint64_t value = 0;
        for (int entry = 0; entry < 8; entry++)
            if (node.table >> entry & 1)
                value |= where(synthesis, node.inputs[0], entry & 4, word) &
                         where(synthesis, node.inputs[1], entry & 2, word) &
                         where(synthesis, node.inputs[2], entry & 1, word);
        synthesis->values[index].words[word] = value;
    }
    return index;
}

static int find_node(const Synthesis *synthesis, const Target *target)
{
    for (int node = 0, ones, zeros; node < synthesis->network->count; node++)
        if (fits(synthesis, target, (int[]){node, node, node}, &ones, &zeros))
            return node;
    return NONE;
}

static int build_one_gate(Synthesis *synthesis, Goal goal)
{
    int candidates[MAX_VARIABLES + RECENT_GATES], count = 0, cheapest = INT_MAX;
    for (int node = 0; node < synthesis->network->count; node++)
        if (node < synthesis->variable_count ? goal.variables >> node & 1
                                             : node >= synthesis->network->count - RECENT_GATES)
            candidates[count++] = node;
    /* With fewer than three, some input must serve twice. */
    for (; count < 3; count++)
        candidates[count] = count ? candidates[0] : 0;
    GateNode best = {0}, node;
    for (int a = 0; a < count && cheapest > 1; a++)
        for (int b = a + 1; b < count; b++)
            for (int c = b + 1; c < count; c++) {
                int cost =
                    fit_gate(synthesis, goal, (int[]){candidates[a], candidates[b], candidates[c]}, &node);
                if (cost < cheapest) {
                    cheapest = cost;
                    best = node;
                }
            }
    return cheapest == INT_MAX ? NONE : add_gate(synthesis, best, cheapest, goal.limit);
}

/* A way to make a function as a gate on a variable, a second node and a rest. The second node is another
 * variable, or else the half of the function where the variable has the value `side`. */
typedef struct {
    int variable, second, side;
    /* One bit for each combination of the variable and the second node in which the rest matters, except
     * for the first such combination. The bit says that the rest is inverted there. */
    int flips;
} Split;

/* What the third input of a gate must be. False if `flips` asks for more cases than there are. */
static bool find_rest(const Synthesis *synthesis, const Target *target, Split split, Target *rest)
{
    int flips = split.flips << 1;
    for (int word = 0; word < synthesis->words; word++)
        rest->on.words[word] = rest->off.words[word] = 0;
    for (int entry = 0; entry < 4; entry++) {
        uint64_t cubes[TRUTH_WORDS], on = 0, off = 0;
        for (int word = 0; word < synthesis->words; word++) {
            cubes[word] = where(synthesis, split.variable, entry & 2, word) &
                          where(synthesis, split.second, entry & 1, word);
            on |= cubes[word] & target->on.words[word];
            off |= cubes[word] & target->off.words[word];
        }
        bool is_decided = !on || !off;
        for (int word = 0; !is_decided && word < synthesis->words; word++) {
            (flips & 1 ? &rest->off : &rest->on)->words[word] |= cubes[word] & target->on.words[word];
            (flips & 1 ? &rest->on : &rest->off)->words[word] |= cubes[word] & target->off.words[word];
        }
        flips >>= !is_decided;
    }
    return flips == 0;
}

static int build(Synthesis *synthesis, Goal goal);

/* NOLINTBEGIN(misc-no-recursion): each level has one variable fewer. */
static int build_split(Synthesis *synthesis, Goal goal, Split split)
{
    Target part;
    Goal inner = {&part, goal.variables, goal.limit - 1, false, split.second == NONE};
    if (split.second == NONE) {
        for (int word = 0; word < synthesis->words; word++) {
            uint64_t half = where(synthesis, split.variable, split.side, word);
            part.on.words[word] = goal.target->on.words[word] & half;
            part.off.words[word] = goal.target->off.words[word] & half;
        }
        inner.variables &= ~(1U << split.variable);
        split.second = build(synthesis, inner);
    }
    if (split.second == NONE || !find_rest(synthesis, goal.target, split, &part))
        return NONE;
    int rest = build(synthesis, inner);
    if (rest == NONE)
        return NONE;
    GateNode node = {0};
    int cost = fit_gate(synthesis, goal, (int[]){split.variable, split.second, rest}, &node);
    return add_gate(synthesis, node, cost, goal.limit);
}

/* Tries a split and takes it back. If it worked, the next one has to be cheaper. */
static void try_split(Synthesis *synthesis, Goal *goal, Split split, Split *best, int *best_limit)
{
    int count = synthesis->network->count, cost = synthesis->cost;
    if (cost + 2 <= goal->limit && build_split(synthesis, *goal, split) != NONE) {
        *best = split;
        *best_limit = goal->limit;
        goal->limit = synthesis->cost - 1;
    }
    synthesis->network->count = count;
    synthesis->cost = cost;
}

static int build_best_split(Synthesis *synthesis, Goal goal)
{
    Split best = {.variable = NONE};
    int best_limit = 0;
    for (int a = 0; a < synthesis->variable_count; a++)
        for (int b = 0; goal.variables >> a & 1 && b < a; b++)
            for (int flips = 0; goal.variables >> b & 1 && flips < 8; flips++)
                try_split(synthesis, &goal, (Split){a, b, 0, flips}, &best, &best_limit);
    for (int a = 0; a < synthesis->variable_count; a++)
        for (int way = 0; goal.variables >> a & 1 && way < 4; way++)
            try_split(synthesis, &goal, (Split){a, NONE, way & 1, way >> 1}, &best, &best_limit);
    goal.limit = best_limit;
    return best.variable == NONE ? NONE : build_split(synthesis, goal, best);
}

static int build(Synthesis *synthesis, Goal goal)
{
    int node = goal.is_exact ? NONE : find_node(synthesis, goal.target);
    if (node == NONE && synthesis->cost < goal.limit)
        node = build_one_gate(synthesis, goal);
    if (node != NONE || !goal.may_split || __builtin_popcount(goal.variables) <= 3)
        return node;
    if (synthesis->variable_count <= MOST_VARIABLES_FOR_ALL_SPLITS)
        return build_best_split(synthesis, goal);
    return build_split(synthesis, goal, (Split){__builtin_ctz(goal.variables), NONE, 1, 0});
}
/* NOLINTEND(misc-no-recursion) */

void synthesize(Network *network, const Target *target, int variable_count, const uint8_t costs[256])
{
    Synthesis synthesis = {.network = network,
                           .costs = costs,
                           .variable_count = variable_count,
                           .words = variable_count <= 6 ? 1 : 1 << (variable_count - 6)};
    network->count = variable_count;
    for (int variable = 0; variable < variable_count; variable++)
        for (int input = 0; input < 64 * synthesis.words; input++)
            synthesis.values[variable].words[input / 64] |= (uint64_t)(input >> variable & 1) << input % 64;
    int result = build(&synthesis, (Goal){target, (1U << variable_count) - 1, INT_MAX - 1, true, true});
    assert(result == network->count - 1);
    (void)result;
}
