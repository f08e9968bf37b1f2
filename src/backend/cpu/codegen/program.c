/* Compiles a rule into a RuleProgram, and keeps finished programs for reuse. */
#include "program.h"

#include "machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const Machine *const MACHINES[] = {
    [MACHINE_AVX512] = &machine_avx512, [MACHINE_AVX2] = &machine_avx2, [MACHINE_NEON] = &machine_neon};

/* Gives the program its machine code. The code is written twice, the first time only to learn its size. Its
 * memory is never writable and executable at once. If the system forbids executing it even so, this still
 * succeeds, and leaves `step` NULL. It fails only if memory is short. */
static bool make_code(RuleProgram *program, const Machine *machine, int64_t vector_words, Error *error)
{
    Code measured = {0};
    int64_t spills = code_generate(&measured, machine, &program->circuit, NULL, error);
    if (spills < 0 || !pages_allocate(&program->scratch, spills * vector_words, PAGES_SPARSELY_USED, error) ||
        !pages_allocate(&program->code, measured.size / 8 + 1, PAGES_SPARSELY_USED, error))
        return false;
    Code code = {.bytes = (uint8_t *)program->code.words};
    if (code_generate(&code, machine, &program->circuit, program->scratch.words, error) < 0)
        return false;
    __builtin___clear_cache((char *)code.bytes, (char *)code.bytes + code.size);
    if (mprotect(code.bytes, (size_t)program->code.bytes, PROT_READ | PROT_EXEC) == 0)
        memcpy(&program->step, &code.bytes, sizeof program->step);
    return true;
}

static bool prepare_interpreter(RuleProgram *program, const Stencil *stencil, int64_t vector_words,
                                Error *error)
{
    pages_free(&program->code);
    pages_free(&program->scratch);
    circuit_compile(&program->circuit, stencil->next, GATES_BINARY);
    return pages_allocate(&program->scratch,
                          vector_words * (INTERPRETED_ROWS + 2) * program->circuit.gate_count,
                          PAGES_SPARSELY_USED, error);
}

static void destroy(RuleProgram *program)
{
    if (!program)
        return;
    pages_free(&program->code);
    pages_free(&program->scratch);
    free(program);
}

void rule_cache_clear(RuleCache *cache)
{
    while (cache->count > 0)
        destroy(cache->spares[--cache->count]);
}

void program_free(RuleProgram *program)
{
    RuleCache *cache = program ? program->cache : NULL;
    if (!cache) {
        destroy(program);
        return;
    }
    if (cache->count == COUNT_OF(cache->spares))
        rule_cache_clear(cache);
    cache->spares[cache->count++] = program;
}

RuleProgram *program_create(RuleCache *cache, const Stencil *stencil, MachineKind machine,
                            int64_t vector_words, Error *error)
{
    for (int i = 0; cache && i < cache->count; i++) {
        RuleProgram *spare = cache->spares[i];
        if (spare->machine == machine && spare->vector_words == vector_words &&
            memcmp(spare->next, stencil->next, sizeof spare->next) == 0) {
            cache->spares[i] = cache->spares[--cache->count];
            return spare;
        }
    }
    RuleProgram *program = memory_allocate(1, sizeof *program, error);
    if (!program)
        return NULL;
    program->cache = cache;
    program->machine = machine;
    program->vector_words = vector_words;
    memcpy(program->next, stencil->next, sizeof program->next);
    if (machine != MACHINE_NONE)
        circuit_compile(&program->circuit, stencil->next, machine_gates(machine));
    bool ok = machine == MACHINE_NONE || make_code(program, MACHINES[machine], vector_words, error);
    if (ok && !program->step)
        ok = prepare_interpreter(program, stencil, vector_words, error);
    if (ok)
        return program;
    destroy(program);
    return NULL;
}
