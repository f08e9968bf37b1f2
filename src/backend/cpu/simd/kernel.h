/* A kernel is the inner loops of the three layouts, compiled for one instruction set. All kernels give the
 * same bits. Each layout has its loops in a folder `kernel`, and lists them there in table.h. */
#pragma once

#include "backend/backend.h"
#include "backend/cpu/codegen/program.h"
#include "backend/hashlife/leaf.h"

enum { LINE_WORDS = 8 }; /* a cache line, and the widest vector */

/* An arena hands out the words of one allocation in whole cache lines. If `memory` is NULL, it only adds up
 * the words, which tells how large the allocation must be. */
typedef struct {
    uint64_t *memory;
    int64_t used;
} Arena;

static inline uint64_t *arena_take(Arena *arena, int64_t words)
{
    uint64_t *start = arena->memory ? arena->memory + arena->used : NULL;
    arena->used = saturating_add(arena->used, round_up(words, LINE_WORDS));
    return start;
}

/* Two runs of whole vectors, which hold the same cells of two blocks. */
typedef struct {
    const uint64_t *first, *second;
    int64_t words;
    int64_t rotation; /* each word of the second is rotated left by so many bits, to match the first */
    int bitplanes;
    int64_t bitplane_pitch; /* in words */

    /* A bit counts only if it is set both in its word of `mask` and in `lanes`. */
    const uint64_t *mask;
    uint64_t lanes;
} Comparison;

typedef struct {
    const char *name;
    int64_t words; /* in a vector */
    MachineKind machine;

    const struct DenseKernel *dense;
    const struct TileKernel *tiles;
    const struct RowwiseKernel *rowwise;
    const struct FieldKernel *field;
    LeafStep *step_leaves;

    /* Counts the cells that differ in any bitplane. */
    int64_t (*count_differences)(const Comparison *runs);

    /* Runs independent gates, `turns` times over. Returns how many bits went through a gate. */
    double (*run_gates)(int64_t turns);
    double life_gates; /* in the circuit for B3/S23 */
} Kernel;

static inline const Kernel *cpu_kernel(const BlockPlan *plan)
{
    return plan->backend->variant;
}

/* Whether the rule needs a RuleProgram. The kernels have code of their own for Conway's rule, and for rules
 * that reach further than one cell. */
static inline bool needs_program(const Stencil *stencil)
{
    return stencil->kind != STENCIL_LIFE && stencil->reach.rows == 1 && stencil->reach.columns == 1;
}

static inline RuleProgram *program_for(const BlockPlan *plan, Error *error)
{
    const Kernel *kernel = cpu_kernel(plan);
    return program_create(plan->rules, plan->stencil, kernel->machine, kernel->words, error);
}
