/* The few instructions that a rule's code needs, for each instruction set. */
#pragma once

#include "base/error.h"
#include "rule/circuit.h"

/* Where the code goes. Without memory, its bytes are only counted. */
typedef struct {
    uint8_t *bytes;
    int64_t size;
} Code;

/* The first three are the circuit's first signals. */
typedef enum { BASE_WEST, BASE_SELF, BASE_EAST, BASE_SCRATCH, IN_REGISTER } Base;

/* A vector register, or so many vectors from a base. */
typedef struct {
    Base base;
    int index;
} Location;

enum { MOST_REGISTERS = 32 };

typedef struct Machine Machine;
struct Machine {
    int registers, vector_bytes;
    bool has_memory_operands; /* a gate's last input may be in memory */

    /* The ends of a ColumnStep. */
    void (*enter)(Code *code, const uint64_t *scratch);
    void (*leave)(Code *code);

    /* One of the two is a register. */
    void (*move)(const Machine *machine, Code *code, Location to, Location from);

    /* A GATE_TABLE has its first input in the target, and these are the other two. */
    void (*gate)(const Machine *machine, Code *code, GateKind kind, int table, int target, int a, Location b);

    /* Prefetches one stride, and moves past it. */
    void (*prefetch)(Code *code);

    /* Moves the columns on by so many vectors, and takes them off the height. */
    void (*advance)(const Machine *machine, Code *code, int rows);

    /* Goes to byte `target` if it is true, or if it is false, that so many rows are left. Has a fixed size.
     */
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

/* Writes a ColumnStep. Returns the vectors of scratch memory that it uses, or -1 if memory is short. */
int64_t code_generate(Code *code, const Machine *machine, const Circuit *circuit, const uint64_t *scratch,
                      Error *error);
