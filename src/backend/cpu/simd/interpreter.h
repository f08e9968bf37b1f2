/* Runs a circuit of two-input gates down a column, where no machine code can be made for it. Each gate is a
 * short loop over a run of vectors, so choosing the next gate costs little, and its inputs are still in the
 * nearest cache. */
#pragma once

#include "vector.h"

/* The present run's first vector of each of the three columns, and the gates' values for the run. */
typedef struct {
    const uint64_t *cells[FIRST_GATE];
    uint64_t *gates;
} Signals;

INLINE uint64_t *gate_values(const Signals *signals, int64_t gate)
{
    return signals->gates + (gate * (INTERPRETED_ROWS + 2) + 1) * VEC_WORDS;
}

INLINE const uint64_t *wire_values(const Signals *signals, Wire wire)
{
    return (wire.signal < FIRST_GATE ? signals->cells[wire.signal]
                                     : gate_values(signals, wire.signal - FIRST_GATE)) +
           (int64_t)wire.row * VEC_WORDS;
}

INLINE void run_gate(GateKind kind, uint64_t *target, const uint64_t *a, const uint64_t *b, int64_t first,
                     int64_t end)
{
    for (int64_t row = first; row < end; row += 2)
#pragma GCC unroll 2
        for (int64_t at = row * VEC_WORDS; at < (row + 2) * VEC_WORDS; at += VEC_WORDS) {
            Vec x = vec_load(a + at), y = vec_load(b + at);
            vec_store(target + at, kind == GATE_AND       ? x & y
                                   : kind == GATE_AND_NOT ? ~x & y
                                   : kind == GATE_OR      ? x | y
                                   : kind == GATE_XOR     ? x ^ y
                                                          : ~(Vec){0});
        }
}

/* Writes the next generation of the column `self` to `target`. The columns are as for a ColumnStep, but none
 * of the three is changed. */
static void interpret(const RuleProgram *program, uint64_t *target, const uint64_t *west,
                      const uint64_t *self, const uint64_t *east, int64_t height)
{
    const Circuit *circuit = &program->circuit;
    for (int64_t row = 0; row < height; row += INTERPRETED_ROWS) {
        int64_t at = row * VEC_WORDS, rows = min64(INTERPRETED_ROWS, height - row);
        Signals signals = {{west + at, self + at, east + at}, program->scratch.words};
        for (int index = 0; index < circuit->gate_count; index++) {
            const Gate *gate = &circuit->gates[index];
            const uint64_t *a = wire_values(&signals, gate->inputs[0]),
                           *b = wire_values(&signals, gate->inputs[1]);
            uint64_t *values = gate_values(&signals, index);
            int64_t first = -gate->is_shared, end = rows + gate->is_shared;
            if (gate->kind == GATE_XOR)
                run_gate(GATE_XOR, values, a, b, first, end);
            else if (gate->kind == GATE_AND)
                run_gate(GATE_AND, values, a, b, first, end);
            else if (gate->kind == GATE_OR)
                run_gate(GATE_OR, values, a, b, first, end);
            else if (gate->kind == GATE_AND_NOT)
                run_gate(GATE_AND_NOT, values, a, b, first, end);
            else
                run_gate(GATE_ONE, values, a, b, first, end);
        }
        memcpy(target + at, wire_values(&signals, circuit->result), (size_t)rows * sizeof(Vec));
    }
}
