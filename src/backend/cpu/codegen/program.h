/* A rule's circuit, ready to step the columns of a block: as machine code where that is possible, and
 * otherwise for the kernel's interpreter. It serves one block at a time, as it has its scratch memory in it.
 */
#pragma once

#include "backend/types.h"
#include "base/memory.h"
#include "rule/circuit.h"

typedef enum { MACHINE_NONE, MACHINE_AVX512, MACHINE_AVX2, MACHINE_NEON } MachineKind;

enum { TURN_ROWS = 16 };

/* Makes the next generation of `self`, and stores it over `west`. The three columns have an even `height` in
 * vectors, and one more vector at each end; that before `west` may be spoilt. For every TURN_ROWS vectors it
 * may prefetch the next `stride` bytes from `upcoming` on. */
typedef void ColumnStep(uint64_t *west, const uint64_t *self, const uint64_t *east, int64_t height,
                        const char *upcoming, int64_t stride);

/* The interpreter runs each gate over so many vectors before it goes on to the next. */
enum { INTERPRETED_ROWS = 16 };

typedef struct RuleProgram {
    ColumnStep *step; /* NULL if it has to be interpreted; the circuit is then a binary one */
    Circuit circuit;
    Pages code, scratch;

    /* Where it goes when its block is done with it, and what it was made for. */
    RuleCache *cache;
    bool next[NEIGHBOURHOODS];
    MachineKind machine;
    int64_t vector_words;
} RuleProgram;

static inline GateSet machine_gates(MachineKind machine)
{
    return machine == MACHINE_AVX512 ? GATES_TERNARY : GATES_BINARY;
}

/* For a stencil of reach 1, and vectors of so many words. The cache may be NULL. Returns NULL on failure. */
RuleProgram *program_create(RuleCache *cache, const Stencil *stencil, MachineKind machine,
                            int64_t vector_words, Error *error);
void program_free(RuleProgram *program);
