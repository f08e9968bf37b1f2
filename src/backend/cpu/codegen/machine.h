/* The few instructions that a rule's code needs, for each instruction set. */
#pragma once

#include "base/error.h"
#include "rule/circuit.h"

/* The machine code that is being written. If `bytes` is NULL, the bytes are only counted. */
typedef struct {
    uint8_t *bytes;
    int64_t size;
} Code;

/* The pointer that a vector in memory is addressed from. The first three have the same numbers as the
 * circuit's first three signals. */
typedef enum { BASE_WEST, BASE_SELF, BASE_EAST, BASE_SCRATCH, IN_REGISTER } Base;

/* The vector register with this index, or else the vector that lies `index` vectors after a base. */
typedef struct {
    Base base;
    int index;
} Location;

enum { MOST_REGISTERS = 32 };

typedef struct Machine Machine;
struct Machine {
    int registers, vector_bytes;
    bool has_memory_operands; /* a gate's last input may be in memory */

    /* These write the first and the last instructions of a ColumnStep. */
    void (*enter)(Code *code, const uint64_t *scratch);
    void (*leave)(Code *code);

    /* Copies a vector. At least one of the two locations must be a register. */
    void (*move)(const Machine *machine, Code *code, Location to, Location from);

    /* Computes a gate of `a` and `b` into the register `target`. A GATE_TABLE has three inputs, and its first
     * must be in the target already. */
    void (*gate)(const Machine *machine, Code *code, GateKind kind, int table, int target, int a, Location b);

    /* Prefetches the next `stride` bytes from `upcoming`, and moves `upcoming` past them. */
    void (*prefetch)(Code *code);

    /* Moves the three column pointers on by `rows` vectors, and subtracts `rows` from the height. */
    void (*advance)(const Machine *machine, Code *code, int rows);

    /* Jumps to byte `target` of the code. If are_left is true, it jumps when at least `rows` rows are left,
     * and otherwise when fewer are. The instruction's size does not depend on the target, so it can be
     * written again once the target is known. */
    void (*branch)(Code *code, int rows, bool are_left, int64_t target);
};

extern const Machine machine_avx512, machine_avx2, machine_neon;

/* Appends the low `size` bytes of a value, lowest first. */
static inline void code_put(Code *code, uint64_t value, int size)
{
    for (int i = 0; i < size; i++, code->size++)
        if (code->bytes)
            code->bytes[code->size] = (uint8_t)(value >> 8 * i);
}

/* Writes a ColumnStep for the circuit. Returns the number of vectors of `scratch` that the code uses, or -1
 * if memory is short. */
int64_t code_generate(Code *code, const Machine *machine, const Circuit *circuit, const uint64_t *scratch,
                      Error *error);
