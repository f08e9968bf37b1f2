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

enum { NONE = -1, MOST_SEARCHED_VARIABLES = 5, RECENT_GATES = 12 };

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

static uint64_t where(const Synthesis *search, int node, int value, int word)
{
    return value ? search->values[node].words[word] : ~search->values[node].words[word];
}

/* Whether the target is a function of three nodes. If so, these entries of its table must be 1 and 0. */
static bool fits(const Synthesis *search, const Target *target, const int inputs[3], int *ones, int *zeros)
{
    *ones = *zeros = 0;
    for (int word = 0; word < search->words; word++)
        for (int entry = 0; entry < 8; entry++) {
            uint64_t cube = where(search, inputs[0], entry & 4, word) &
                            where(search, inputs[1], entry & 2, word) &
                            where(search, inputs[2], entry & 1, word);
            *ones |= ((cube & target->on.words[word]) != 0) << entry;
            *zeros |= ((cube & target->off.words[word]) != 0) << entry;
            if (*ones & *zeros)
                return false;
        }
    return true;
}

/* The cheapest gate on these inputs that meets the goal. Returns its cost, or INT_MAX. */
static int fit_gate(const Synthesis *search, Goal goal, const int inputs[3], GateNode *node)
{
    int ones, zeros, cheapest = INT_MAX;
    if (!fits(search, goal.target, inputs, &ones, &zeros))
        return cheapest;
    int free = 255 & ~(ones | zeros), chosen = 0;
    do {
        for (int opposite = 0; opposite <= !goal.is_exact; opposite++) {
            int table = (opposite ? zeros : ones) | chosen;
            if (search->costs[table] < cheapest) {
                cheapest = search->costs[table];
                *node =
                    (GateNode){(uint8_t)table, {(uint8_t)inputs[0], (uint8_t)inputs[1], (uint8_t)inputs[2]}};
            }
        }
        chosen = (chosen - free) & free;
    } while (chosen);
    return cheapest;
}

static int add_gate(Synthesis *search, GateNode node, int cost, int limit)
{
    if (cost > limit - search->cost)
        return NONE;
    assert(search->network->count < MAX_NODES);
    int index = search->network->count++;
    search->network->nodes[index] = node;
    search->cost += cost;
    for (int word = 0; word < search->words; word++) {
        uint64_t value = 0;
        for (int entry = 0; entry < 8; entry++)
            if (node.table >> entry & 1)
                value |= where(search, node.inputs[0], entry & 4, word) &
                         where(search, node.inputs[1], entry & 2, word) &
                         where(search, node.inputs[2], entry & 1, word);
        search->values[index].words[word] = value;
    }
    return index;
}

static int find_node(const Synthesis *search, const Target *target)
{
    for (int node = 0, ones, zeros; node < search->network->count; node++)
        if (fits(search, target, (int[]){node, node, node}, &ones, &zeros))
            return node;
    return NONE;
}

static int build_one_gate(Synthesis *search, Goal goal)
{
    int candidates[MAX_VARIABLES + RECENT_GATES], count = 0, cheapest = INT_MAX;
    for (int node = 0; node < search->network->count; node++)
        if (node < search->variable_count ? goal.variables >> node & 1
                                          : node >= search->network->count - RECENT_GATES)
            candidates[count++] = node;
    /* With fewer than three, some input must serve twice. */
    for (; count < 3; count++)
        candidates[count] = count ? candidates[0] : 0;
    GateNode best = {0}, node;
    for (int a = 0; a < count && cheapest > 1; a++)
        for (int b = a + 1; b < count; b++)
            for (int c = b + 1; c < count; c++) {
                int cost =
                    fit_gate(search, goal, (int[]){candidates[a], candidates[b], candidates[c]}, &node);
                if (cost < cheapest) {
                    cheapest = cost;
                    best = node;
                }
            }
    return cheapest == INT_MAX ? NONE : add_gate(search, best, cheapest, goal.limit);
}

/* A way to make a function as a gate on a variable, a second node and a rest. The second node is another
 * variable, or else the half of the function where the variable has the value `side`. */
typedef struct {
    int variable, second, side;
    int flips; /* for each case of the first two in which the rest matters, but the first: it is inverted */
} Split;

/* What the third input of a gate must be. False if `flips` asks for more cases than there are. */
static bool find_rest(const Synthesis *search, const Target *target, Split split, Target *rest)
{
    int flips = split.flips << 1;
    for (int word = 0; word < search->words; word++)
        rest->on.words[word] = rest->off.words[word] = 0;
    for (int entry = 0; entry < 4; entry++) {
        uint64_t cubes[TRUTH_WORDS], on = 0, off = 0;
        for (int word = 0; word < search->words; word++) {
            cubes[word] =
                where(search, split.variable, entry & 2, word) & where(search, split.second, entry & 1, word);
            on |= cubes[word] & target->on.words[word];
            off |= cubes[word] & target->off.words[word];
        }
        bool is_decided = !on || !off;
        for (int word = 0; !is_decided && word < search->words; word++) {
            (flips & 1 ? &rest->off : &rest->on)->words[word] |= cubes[word] & target->on.words[word];
            (flips & 1 ? &rest->on : &rest->off)->words[word] |= cubes[word] & target->off.words[word];
        }
        flips >>= !is_decided;
    }
    return flips == 0;
}

static int build(Synthesis *search, Goal goal);

/* NOLINTBEGIN(misc-no-recursion): each level has one variable fewer. */
static int build_split(Synthesis *search, Goal goal, Split split)
{
    Target part;
    Goal inner = {&part, goal.variables, goal.limit - 1, false, split.second == NONE};
    if (split.second == NONE) {
        for (int word = 0; word < search->words; word++) {
            uint64_t half = where(search, split.variable, split.side, word);
            part.on.words[word] = goal.target->on.words[word] & half;
            part.off.words[word] = goal.target->off.words[word] & half;
        }
        inner.variables &= ~(1U << split.variable);
        split.second = build(search, inner);
    }
    if (split.second == NONE || !find_rest(search, goal.target, split, &part))
        return NONE;
    int rest = build(search, inner);
    if (rest == NONE)
        return NONE;
    GateNode node = {0};
    int cost = fit_gate(search, goal, (int[]){split.variable, split.second, rest}, &node);
    return add_gate(search, node, cost, goal.limit);
}

/* Tries a split and takes it back. If it worked, the next one has to be cheaper. */
static void try_split(Synthesis *search, Goal *goal, Split split, Split *best, int *best_limit)
{
    int count = search->network->count, cost = search->cost;
    if (cost + 2 <= goal->limit && build_split(search, *goal, split) != NONE) {
        *best = split;
        *best_limit = goal->limit;
        goal->limit = search->cost - 1;
    }
    search->network->count = count;
    search->cost = cost;
}

static int build_best_split(Synthesis *search, Goal goal)
{
    Split best = {.variable = NONE};
    int best_limit = 0;
    for (int a = 0; a < search->variable_count; a++)
        for (int b = 0; goal.variables >> a & 1 && b < a; b++)
            for (int flips = 0; goal.variables >> b & 1 && flips < 8; flips++)
                try_split(search, &goal, (Split){a, b, 0, flips}, &best, &best_limit);
    for (int a = 0; a < search->variable_count; a++)
        for (int way = 0; goal.variables >> a & 1 && way < 4; way++)
            try_split(search, &goal, (Split){a, NONE, way & 1, way >> 1}, &best, &best_limit);
    goal.limit = best_limit;
    return best.variable == NONE ? NONE : build_split(search, goal, best);
}

static int build(Synthesis *search, Goal goal)
{
    int node = goal.is_exact ? NONE : find_node(search, goal.target);
    if (node == NONE && search->cost < goal.limit)
        node = build_one_gate(search, goal);
    if (node != NONE || !goal.may_split || __builtin_popcount(goal.variables) <= 3)
        return node;
    if (search->variable_count <= MOST_SEARCHED_VARIABLES)
        return build_best_split(search, goal);
    return build_split(search, goal, (Split){__builtin_ctz(goal.variables), NONE, 1, 0});
}
/* NOLINTEND(misc-no-recursion) */

void synthesize(Network *network, const Target *target, int variable_count, const uint8_t costs[256])
{
    Synthesis search = {network, costs,  variable_count, variable_count <= 6 ? 1 : 1 << (variable_count - 6),
                        0,       {{{0}}}};
    network->count = variable_count;
    for (int variable = 0; variable < variable_count; variable++)
        for (int input = 0; input < 64 * search.words; input++)
            search.values[variable].words[input / 64] |= (uint64_t)(input >> variable & 1) << input % 64;
    int result = build(&search, (Goal){target, (1U << variable_count) - 1, INT_MAX - 1, true, true});
    assert(result == network->count - 1);
    (void)result;
}
