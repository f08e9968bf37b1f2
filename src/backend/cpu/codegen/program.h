/* A RuleProgram is a rule's circuit, ready to step the columns of a block. It is machine code where that is
 * possible, and otherwise it is run by the kernel's interpreter. A program holds its own scratch memory, so
 * it can serve only one block at a time. */
#pragma once

#include "backend/types.h"
#include "base/memory.h"
#include "rule/circuit.h"

typedef enum { MACHINE_NONE, MACHINE_AVX512, MACHINE_AVX2, MACHINE_NEON } MachineKind;

/* The most vectors that one turn of a stepping loop takes. */
enum { TURN_ROWS = 16 };

/* Makes the next generation of the column `self`, and stores it over `west`. The three columns have an even
 * `height` in vectors, and one more vector at each end. The vector before `west` may be overwritten. For
 * every TURN_ROWS vectors, the call may prefetch the next `stride` bytes from `upcoming` on. */
typedef void ColumnStep(uint64_t *west, const uint64_t *self, const uint64_t *east, int64_t height,
                        const char *upcoming, int64_t stride);

/* The interpreter runs each gate over so many vectors before it goes on to the next. */
enum { INTERPRETED_ROWS = 16 };

typedef struct RuleProgram {
    ColumnStep *step; /* NULL if the circuit is interpreted; its gates then have two inputs */
    Circuit circuit;
    Pages code, scratch;

    /* The cache that takes the program when it is freed, and the rule and machine that the program was made
     * for. */
    RuleCache *cache;
    bool next[NEIGHBOURHOODS];
    MachineKind machine;
    int64_t vector_words;
} RuleProgram;

static inline GateSet machine_gates(MachineKind machine)
{
    return machine == MACHINE_AVX512 ? GATES_TERNARY : GATES_BINARY;
}

/* Returns a program for a stencil of reach 1, and for vectors of so many words. It takes a matching program
 * out of the cache if there is one, and program_free puts the program back there. The cache may be NULL.
 * Returns NULL if memory is short. */
RuleProgram *program_create(RuleCache *cache, const Stencil *stencil, MachineKind machine,
                            int64_t vector_words, Error *error);
void program_free(RuleProgram *program);
