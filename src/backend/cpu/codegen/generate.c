/* Writes the loop that runs a circuit down a column.
 *
 * One turn of the loop is straight code for several rows, in which a shared gate is computed once for each
 * row. Registers are given out by Belady's rule: when none is free, the value that is needed last gives up
 * its own.
 *
 * A result replaces a western cell that the next row still needs, so it is stored one row late. That result,
 * in a register of its own, is all that one turn leaves to the next. */
#include "machine.h"
#include "program.h"

#include <limits.h>
#include <stdlib.h>

/* A turn has at most MOST_TURN_GATES gates if it can, so that it fits in the cache of decoded
 * instructions. */
enum { NONE = -1, NEVER = INT_MAX, MOST_TURN_GATES = 512 };

/* An operation's kind is a GateKind or one of these. A cell takes no instruction until a gate uses it. */
enum { OPERATION_CELL = GATE_TABLE + 1, OPERATION_STORE };

/* An operation, and the value that it gives. */
typedef struct {
    int kind, table, input_count;
    int inputs[3], next_uses[3]; /* for each input, the next operation after this one that needs it */
    int next_use, reg;

    /* Where a copy of the value is in memory. The base is IN_REGISTER if there is no copy. For a store, this
     * is the target. */
    Location memory;
} Operation;

typedef struct {
    const Machine *machine;
    const Circuit *circuit;
    Code *code;
    Operation *operations;
    int count;
    int *values;                 /* for each signal in each row, its operation plus one */
    int holders[MOST_REGISTERS]; /* the value in each register */
    int spills;
} Turn;

static Location in_register(int reg)
{
    return (Location){IN_REGISTER, reg};
}

static int append(Turn *turn, Operation operation)
{
    operation.next_use = NEVER;
    operation.reg = NONE;
    turn->operations[turn->count] = operation;
    return turn->count++;
}

/* Returns the operation that gives a signal in a row. The first call appends it, after its inputs. */
/* NOLINTNEXTLINE(misc-no-recursion): a gate's inputs come before it. */
static int value_of(Turn *turn, int signal, int row)
{
    int *known = &turn->values[(row + 1) * (FIRST_GATE + turn->circuit->gate_count) + signal];
    if (*known)
        return *known - 1;
    Operation operation = {.kind = OPERATION_CELL, .memory = {(Base)signal, row}};
    if (signal >= FIRST_GATE) {
        const Gate *gate = &turn->circuit->gates[signal - FIRST_GATE];
        operation = (Operation){gate->kind, gate->table, gate->input_count, .memory.base = IN_REGISTER};
        for (int i = 0; i < gate->input_count; i++)
            operation.inputs[i] = value_of(turn, gate->inputs[i].signal, row + gate->inputs[i].row);
    }
    *known = append(turn, operation) + 1;
    return *known - 1;
}

static void append_store(Turn *turn, int value, Location target)
{
    append(turn, (Operation){OPERATION_STORE, .input_count = 1, .inputs = {value}, .memory = target});
}

/* Lists the operations of a turn of so many rows, and finds the next use of each value. The list follows the
 * circuit's own order, which keeps the gates of one adder together. */
static void list_operations(Turn *turn, int rows)
{
    const Circuit *circuit = turn->circuit;
    Location carried = in_register(turn->machine->registers - 1);
    int late = append(turn, (Operation){.kind = OPERATION_CELL, .memory = carried});
    turn->operations[late].reg = carried.index;
    for (int row = 0; row < rows; row++) {
        for (int index = 0; index < circuit->gate_count; index++)
            if (!circuit->gates[index].is_shared)
                value_of(turn, FIRST_GATE + index, row);
        int result = value_of(turn, circuit->result.signal, row + circuit->result.row);
        /* Under a rule that only moves cells, the result is a cell, which may be about to be replaced. */
        if (turn->operations[result].kind == OPERATION_CELL) {
            bool is_table = turn->machine == &machine_avx512;
            result = append(turn, (Operation){is_table ? GATE_TABLE : GATE_OR,
                                              0xF0,
                                              is_table ? 3 : 2,
                                              {result, result, result},
                                              .memory.base = IN_REGISTER});
        }
        append_store(turn, late, (Location){BASE_WEST, row - 1});
        late = result;
    }
    append_store(turn, late, carried);
    for (int index = turn->count - 1; index >= 0; index--) {
        Operation *operation = &turn->operations[index];
        for (int i = 0; i < operation->input_count; i++)
            operation->next_uses[i] = turn->operations[operation->inputs[i]].next_use;
        for (int i = 0; i < operation->input_count; i++)
            turn->operations[operation->inputs[i]].next_use = index;
    }
}

/* Returns a free register. If none is free, the value that is needed last moves to memory. The inputs of the
 * present operation are needed soonest, so they never lose their registers here. */
static int take_register(Turn *turn)
{
    int chosen = 0;
    for (int reg = 0; reg < turn->machine->registers - 1; reg++) {
        if (turn->holders[reg] == NONE)
            return reg;
        if (turn->operations[turn->holders[reg]].next_use > turn->operations[turn->holders[chosen]].next_use)
            chosen = reg;
    }
    Operation *evicted = &turn->operations[turn->holders[chosen]];
    if (evicted->memory.base == IN_REGISTER) {
        evicted->memory = (Location){BASE_SCRATCH, turn->spills++};
        turn->machine->move(turn->machine, turn->code, evicted->memory, in_register(chosen));
    }
    evicted->reg = turn->holders[chosen] = NONE;
    return chosen;
}

static Location location_of(const Turn *turn, int value)
{
    const Operation *operation = &turn->operations[value];
    return operation->reg == NONE ? operation->memory : in_register(operation->reg);
}

static void hold(Turn *turn, int value, int reg)
{
    turn->holders[reg] = value;
    turn->operations[value].reg = reg;
}

/* Returns a value's register, and first loads the value if it has none. */
static int load(Turn *turn, int value)
{
    if (turn->operations[value].reg == NONE) {
        int reg = take_register(turn);
        turn->machine->move(turn->machine, turn->code, in_register(reg), location_of(turn, value));
        hold(turn, value, reg);
    }
    return turn->operations[value].reg;
}

static void release_inputs(Turn *turn, const Operation *operation)
{
    for (int i = 0; i < operation->input_count; i++) {
        Operation *input = &turn->operations[operation->inputs[i]];
        input->next_use = operation->next_uses[i];
        if (input->next_use == NEVER && input->reg != NONE)
            input->reg = turn->holders[input->reg] = NONE;
    }
}

/* Exchanges two inputs of a gate, and rearranges its truth table so that the result stays the same. */
static void swap_inputs(Operation *operation, int i, int j)
{
    Operation before = *operation;
    operation->inputs[i] = before.inputs[j];
    operation->inputs[j] = before.inputs[i];
    operation->next_uses[i] = before.next_uses[j];
    operation->next_uses[j] = before.next_uses[i];
    operation->table = 0;
    for (int entry = 0, both = 4 >> i | 4 >> j; entry < 8; entry++) {
        bool differ = (entry >> (2 - i) ^ entry >> (2 - j)) & 1;
        operation->table |= (before.table >> (differ ? entry ^ both : entry) & 1) << entry;
    }
}

static bool is_last_use_from_memory(const Turn *turn, const Operation *operation, int i)
{
    return operation->next_uses[i] == NEVER && turn->operations[operation->inputs[i]].reg == NONE;
}

/* A ternary gate overwrites its first input. This scores an input for that place: 2 if it is not needed again
 * and is in a register, 1 if it is not needed again but is in memory, and otherwise 0. */
static int fitness_to_overwrite(const Turn *turn, const Operation *operation, int i)
{
    return operation->next_uses[i] == NEVER ? 2 - is_last_use_from_memory(turn, operation, i) : 0;
}

static void order_inputs(const Turn *turn, Operation *operation)
{
    int last = operation->input_count - 1;
    for (int i = 1; operation->kind == GATE_TABLE && i <= last; i++)
        if (fitness_to_overwrite(turn, operation, i) > fitness_to_overwrite(turn, operation, 0))
            swap_inputs(operation, 0, i);
    if (operation->kind != GATE_AND_NOT && is_last_use_from_memory(turn, operation, last - 1))
        swap_inputs(operation, last - 1, last);
}

static void emit_gate(Turn *turn, int index)
{
    const Machine *machine = turn->machine;
    Operation *operation = &turn->operations[index];
    order_inputs(turn, operation);
    int last = operation->input_count - 1, a = load(turn, operation->inputs[last - 1]), target = NONE;
    if (!machine->has_memory_operands || !is_last_use_from_memory(turn, operation, last))
        load(turn, operation->inputs[last]);
    Location b = location_of(turn, operation->inputs[last]);
    if (operation->kind == GATE_TABLE) {
        target = load(turn, operation->inputs[0]);
        if (operation->next_uses[0] != NEVER) {
            int copy = take_register(turn);
            machine->move(machine, turn->code, in_register(copy), in_register(target));
            target = copy;
        }
    }
    release_inputs(turn, operation);
    target = target == NONE ? take_register(turn) : target;
    machine->gate(machine, turn->code, operation->kind, operation->table, target, a, b);
    hold(turn, index, target);
}

static void emit_operation(Turn *turn, int index)
{
    const Machine *machine = turn->machine;
    const Operation *operation = &turn->operations[index];
    if (operation->kind == OPERATION_STORE) {
        machine->move(machine, turn->code, operation->memory, in_register(load(turn, operation->inputs[0])));
        release_inputs(turn, operation);
    } else if (operation->kind == GATE_ONE) {
        int target = take_register(turn);
        machine->gate(machine, turn->code, GATE_ONE, 0, target, target, in_register(target));
        hold(turn, index, target);
    } else if (operation->kind != OPERATION_CELL) {
        emit_gate(turn, index);
    }
}

/* Writes a loop that takes `rows` rows in each turn, for as long as so many are left. Returns the vectors of
 * scratch memory that the loop uses, or NONE if memory is short. */
static int emit_loop(Code *code, const Machine *machine, const Circuit *circuit, int rows, Error *error)
{
    int64_t values = (int64_t)(rows + 2) * (FIRST_GATE + circuit->gate_count);
    Turn turn = {machine, circuit, code,
                 memory_allocate(values + (int64_t)2 * (rows + 1), sizeof(Operation), error),
                 .values = memory_allocate(values, sizeof(int), error)};
    bool has_memory = turn.operations && turn.values;
    if (has_memory) {
        for (int reg = 0; reg < machine->registers; reg++)
            turn.holders[reg] = NONE;
        list_operations(&turn, rows);
        Code entry = *code;
        machine->branch(code, rows, false, 0);
        int64_t top = code->size;
        if (rows == TURN_ROWS)
            machine->prefetch(code);
        for (int index = 0; index < turn.count; index++)
            emit_operation(&turn, index);
        machine->advance(machine, code, rows);
        machine->branch(code, rows, true, top);
        machine->branch(&entry, rows, false, code->size);
    }
    free(turn.operations);
    free(turn.values);
    return has_memory ? turn.spills : NONE;
}

int64_t code_generate(Code *code, const Machine *machine, const Circuit *circuit, const uint64_t *scratch,
                      Error *error)
{
    /* A longer turn shares more, but it has to fit in the CPU's cache of decoded instructions. */
    int rows = TURN_ROWS;
    while (rows > 2 && rows * circuit->gate_count > MOST_TURN_GATES)
        rows /= 2;
    machine->enter(code, scratch);
    int spills = rows > 2 ? emit_loop(code, machine, circuit, rows, error) : 0;
    int last_spills = emit_loop(code, machine, circuit, 2, error);
    machine->move(machine, code, (Location){BASE_WEST, -1}, in_register(machine->registers - 1));
    machine->leave(code);
    return spills == NONE || last_spills == NONE ? NONE : max64(spills, last_spills);
}
