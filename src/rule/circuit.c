/* A rule that goes by a count of cells first gets adders. Each row is added up once, and serves three rows of
 * results:
 *
 *     above   west + self + east = low + 2 high
 *     level   west + self + east = low + 2 high        lows = ones + 2 twos,  highs = more twos + 2 fours
 *     below   west + self + east = low + 2 high
 *
 * What is left is a function of those four digits and of the cell itself, for which synthesis.c finds a few
 * gates. Any other rule goes to it as a function of all nine cells. Where the CPU has only two-input gates,
 * each three-input gate is then spelled out with the fewest of them. */
#include "rule/circuit.h"

#include "rule/synthesis.h"

#include <assert.h>
#include <string.h>

/* A function of three inputs is stored as its truth table of 8 bits. TABLE_A, TABLE_B and TABLE_C are the
 * tables of the inputs themselves, so TABLE_A & TABLE_B is the table of "a and b". */
enum { TABLE_A = 0xF0, TABLE_B = 0xCC, TABLE_C = 0xAA, MIDDLE_CELL = 4, UNKNOWN = 255 };

/* A function of three inputs, as a two-input gate on two simpler ones. */
typedef struct {
    uint8_t kind, first, second;
} Formula;

typedef struct {
    Circuit *circuit;
    GateSet set;
    uint8_t costs[256];
    Formula formulas[256];
} Compiler;

static int binary_gate(GateKind kind, int a, int b)
{
    return kind == GATE_AND ? a & b : kind == GATE_AND_NOT ? ~a & b : kind == GATE_OR ? a | b : a ^ b;
}

/* Finds the shortest formulas in order of length, so that their parts are always known. */
static void find_formulas(Compiler *compiler)
{
    uint8_t *costs = compiler->costs, known[256] = {TABLE_A, TABLE_B, TABLE_C, 255};
    memset(costs, UNKNOWN, sizeof compiler->costs);
    costs[TABLE_A] = costs[TABLE_B] = costs[TABLE_C] = 0;
    costs[255] = 1;
    compiler->formulas[255] = (Formula){.kind = GATE_ONE};
    for (int count = 4, cost = 1; count < 256; cost++)
        for (int i = 0, end = count; i < end; i++)
            for (int j = 0; j < end && costs[known[i]] + costs[known[j]] < cost; j++)
                for (GateKind kind = GATE_AND; kind <= GATE_XOR; kind++) {
                    int table = binary_gate(kind, known[i], known[j]);
                    if (costs[table] != UNKNOWN)
                        continue;
                    costs[table] = (uint8_t)cost;
                    compiler->formulas[table] = (Formula){(uint8_t)kind, known[i], known[j]};
                    known[count++] = (uint8_t)table;
                }
}

/* Adds a gate unless the circuit has an equal one, and returns the wire of its output. A gate whose inputs
 * all lie in one row is stored as a gate of the middle row, so that all three rows share it. */
static Wire add_gate(Circuit *circuit, Gate gate)
{
    int16_t row = gate.inputs[0].row;
    gate.is_shared = true;
    for (int i = 0; i < gate.input_count; i++) {
        Wire input = gate.inputs[i];
        gate.is_shared &= input.row == row &&
                          (input.signal < FIRST_GATE || circuit->gates[input.signal - FIRST_GATE].is_shared);
    }
    for (int i = 0; gate.is_shared && i < gate.input_count; i++)
        gate.inputs[i].row = 0;
    int index = 0;
    while (index < circuit->gate_count && memcmp(&circuit->gates[index], &gate, sizeof gate) != 0)
        index++;
    assert(index < MAX_GATES);
    circuit->gates[index] = gate;
    circuit->gate_count += index == circuit->gate_count;
    return (Wire){(int16_t)(FIRST_GATE + index), (int16_t)(gate.is_shared ? row : 0)};
}

static Wire add_binary(Compiler *compiler, GateKind kind, Wire a, Wire b)
{
    return add_gate(compiler->circuit, (Gate){.kind = (uint8_t)kind, .input_count = 2, .inputs = {a, b}});
}

/* NOLINTNEXTLINE(misc-no-recursion): the parts of a formula are shorter. */
static Wire add_function(Compiler *compiler, int table, Wire a, Wire b, Wire c)
{
    if (table == TABLE_A || table == TABLE_B || table == TABLE_C)
        return table == TABLE_A ? a : table == TABLE_B ? b : c;
    if (compiler->set == GATES_TERNARY)
        return add_gate(compiler->circuit, (Gate){GATE_TABLE, (uint8_t)table, 3, false, {a, b, c}});
    Formula formula = compiler->formulas[table];
    if (formula.kind == GATE_ONE)
        return add_gate(compiler->circuit, (Gate){.kind = GATE_ONE});
    Wire first = add_function(compiler, formula.first, a, b, c);
    return add_binary(compiler, formula.kind, first, add_function(compiler, formula.second, a, b, c));
}

/* Up to three bits of the same weight. */
typedef struct {
    int count;
    Wire wires[3];
} Bits;

/* Adds the bits up, and gives each digit that their sum can have to `lows` or to `highs`. */
static void add_up(Compiler *compiler, Bits bits, Bits *lows, Bits *highs)
{
    Wire a = bits.wires[0], b = bits.wires[1], c = bits.wires[2], low = a, high = a;
    if (bits.count == 2 || (bits.count == 3 && compiler->set == GATES_BINARY)) {
        low = add_function(compiler, TABLE_A ^ TABLE_B, a, b, b);
        high = add_function(compiler, TABLE_A & TABLE_B, a, b, b);
    }
    if (bits.count == 3 && compiler->set == GATES_BINARY) {
        high = add_binary(compiler, GATE_OR, high, add_binary(compiler, GATE_AND, low, c));
        low = add_binary(compiler, GATE_XOR, low, c);
    } else if (bits.count == 3) {
        /* A ternary gate overwrites an input. With the carry taken from the sum, `a` is free for that. */
        low = add_function(compiler, TABLE_A ^ TABLE_B ^ TABLE_C, a, b, c);
        high = add_function(compiler, (TABLE_A & TABLE_B) | ((TABLE_A ^ TABLE_B) & ~TABLE_C), b, c, low);
    }
    if (bits.count >= 1)
        lows->wires[lows->count++] = low;
    if (bits.count >= 2)
        highs->wires[highs->count++] = high;
}

static Wire cell_wire(int cell)
{
    return (Wire){(int16_t)(cell % 3), (int16_t)(cell / 3 - 1)};
}

/* Adds the gates that count the `counted` cells. The variables are then the cell itself and the digits of
 * that count. Returns the number of variables. */
static int add_count(Compiler *compiler, int counted, Wire variables[MAX_VARIABLES])
{
    Bits lows = {0}, highs = {0}, low_digits = {0}, high_digits = {0};
    for (int row = 0; row < 3; row++) {
        Bits cells = {0};
        for (int cell = 3 * row; cell < 3 * row + 3; cell++)
            if (counted >> cell & 1)
                cells.wires[cells.count++] = cell_wire(cell);
        add_up(compiler, cells, &lows, &highs);
    }
    add_up(compiler, lows, &low_digits, &low_digits);
    add_up(compiler, highs, &high_digits, &high_digits);
    int count = 0;
    variables[count++] = cell_wire(MIDDLE_CELL);
    for (int i = 0; i < low_digits.count + high_digits.count; i++)
        variables[count++] =
            i < low_digits.count ? low_digits.wires[i] : high_digits.wires[i - low_digits.count];
    return count;
}

/* The values of add_count's variables in one neighbourhood. */
static int count_variables(int counted, int cells)
{
    int lows = 0, highs = 0, rows = 0;
    for (int row = 0; row < 3; row++) {
        int sum = __builtin_popcount((cells & counted) >> 3 * row & 7);
        lows += sum & 1;
        highs += sum >> 1;
        rows += (counted >> 3 * row & 7) != 0;
    }
    return (cells >> MIDDLE_CELL & 1) | lows << 1 | highs << (rows > 1 ? 3 : 2);
}

/* Records the value that the target must have for this input. */
static void want(Target *target, int input, bool value)
{
    (value ? &target->on : &target->off)->words[input / 64] |= UINT64_C(1) << input % 64;
}

/* Expresses the rule as a function, `target`, of some variables, and returns their number. The variables
 * are the digits of a count if that count decides the rule, and otherwise the nine cells. */
static int choose_variables(Compiler *compiler, const bool next[NEIGHBOURHOODS],
                            Wire variables[MAX_VARIABLES], Target *target)
{
    int counted = 1 << MIDDLE_CELL;
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        for (int cell = 0; cell < MAX_VARIABLES; cell++)
            counted |= (next[cells] != next[cells ^ 1 << cell]) << cell;
    *target = (Target){0};
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        want(target, count_variables(counted, cells), next[cells]);
    if (!(target->on.words[0] & target->off.words[0]))
        return add_count(compiler, counted, variables);

    *target = (Target){0};
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        want(target, cells, next[cells]);
    for (int cell = 0; cell < MAX_VARIABLES; cell++)
        variables[cell] = cell_wire(cell);
    return MAX_VARIABLES;
}

static void drop_unused_gates(Circuit *circuit)
{
    bool is_used[FIRST_GATE + MAX_GATES] = {false};
    is_used[circuit->result.signal] = true;
    for (int index = circuit->gate_count - 1; index >= 0; index--)
        for (int i = 0; is_used[FIRST_GATE + index] && i < circuit->gates[index].input_count; i++)
            is_used[circuit->gates[index].inputs[i].signal] = true;
    int16_t renamed[FIRST_GATE + MAX_GATES] = {SIGNAL_WEST, SIGNAL_SELF, SIGNAL_EAST};
    int kept = 0;
    for (int index = 0; index < circuit->gate_count; index++) {
        if (!is_used[FIRST_GATE + index])
            continue;
        Gate gate = circuit->gates[index];
        for (int i = 0; i < gate.input_count; i++)
            gate.inputs[i].signal = renamed[gate.inputs[i].signal];
        renamed[FIRST_GATE + index] = (int16_t)(FIRST_GATE + kept);
        circuit->gates[kept++] = gate;
    }
    circuit->gate_count = kept;
    circuit->result.signal = renamed[circuit->result.signal];
}

void circuit_compile(Circuit *circuit, const bool next[NEIGHBOURHOODS], GateSet gates)
{
    Compiler compiler = {.circuit = circuit, .set = gates};
    circuit->gate_count = 0;
    if (gates == GATES_BINARY)
        find_formulas(&compiler);
    else
        memset(compiler.costs, 1, sizeof compiler.costs);
    Wire wires[MAX_NODES];
    Target target;
    int variable_count = choose_variables(&compiler, next, wires, &target);
    Network network;
    synthesize(&network, &target, variable_count, compiler.costs);
    for (int i = variable_count; i < network.count; i++) {
        const uint8_t *inputs = network.nodes[i].inputs;
        wires[i] = add_function(&compiler, network.nodes[i].table, wires[inputs[0]], wires[inputs[1]],
                                wires[inputs[2]]);
    }
    circuit->result = wires[network.count - 1];
    drop_unused_gates(circuit);
}
