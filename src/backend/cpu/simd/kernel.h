/* A kernel is the inner loops of the three layouts, compiled for one instruction set. All kernels give the
 * same bits. Each layout has its loops in a folder `kernel`, and lists them there in table.h. */
#pragma once

#include "backend/backend.h"
#include "backend/cpu/codegen/program.h"
#include "backend/hashlife/leaf.h"

enum { LINE_WORDS = 8 }; /* a cache line, and the widest vector */

/* Hands out the words of one allocation in whole cache lines, or only adds them up if there is none yet. */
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

    /* Only the bits count that are set both in their word of `mask` and in `lanes`. */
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

    /* The cells that differ in any plane. */
    int64_t (*count_differences)(const Comparison *runs);

    /* Runs independent gates, `turns` times over. Returns how many bits went through a gate. */
    double (*run_gates)(int64_t turns);
    double life_gates; /* in the circuit for B3/S23 */
} Kernel;

static inline const Kernel *cpu_kernel(const BlockPlan *plan)
{
    return plan->backend->variant;
}

/* The kernels have code of their own for Conway's rule, and for those that reach further than one cell. */
static inline bool needs_program(const Stencil *stencil)
{
    return stencil->kind != STENCIL_LIFE && stencil->reach.rows == 1 && stencil->reach.columns == 1;
}

static inline RuleProgram *program_for(const BlockPlan *plan, Error *error)
{
    const Kernel *kernel = cpu_kernel(plan);
    return program_create(plan->rules, plan->stencil, kernel->machine, kernel->words, error);
}
