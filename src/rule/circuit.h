/* Turns any rule on 3 x 3 cells into logic gates, which can then step a whole vector of cells at once. */
#pragma once

#include "rule/stencil.h"

typedef enum {
    GATES_BINARY, /* what every CPU has */
    GATES_TERNARY /* any function of three inputs, as on AVX-512 and on GPUs */
} GateSet;

typedef enum {
    GATE_AND,
    GATE_AND_NOT, /* ~a & b */
    GATE_OR,
    GATE_XOR,
    GATE_ONE,  /* has no inputs */
    GATE_TABLE /* gives bit 4a + 2b + c of its table; the only kind in a ternary circuit */
} GateKind;

/* The signals are three cells of a row, followed by the outputs of the gates. */
enum { SIGNAL_WEST, SIGNAL_SELF, SIGNAL_EAST, FIRST_GATE, MAX_GATES = 1024 };

/* A signal, in the row of the cell that is being stepped, or in the one above (-1) or below (1). */
typedef struct {
    int16_t signal, row;
} Wire;

typedef struct {
    uint8_t kind, table, input_count;
    /* It depends on the cells of its own row alone, so the rows above and below can use it too. Wires to
     * other rows lead only to cells and to such gates. */
    bool is_shared;
    Wire inputs[3];
} Gate;

/* Plain data. A gate comes after its inputs, and every gate is needed. */
typedef struct {
    int gate_count;
    Gate gates[MAX_GATES];
    Wire result;
} Circuit;

/* Compiles the rule whose next state for each 3 x 3 cells is in `next`, as a stencil has it. This takes a
 * few milliseconds at most, and always gives the same circuit. */
void circuit_compile(Circuit *circuit, const bool next[NEIGHBOURHOODS], GateSet gates);
