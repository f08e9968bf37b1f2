/* What the kernel suite's small cases do not reach in the dense layout: blocks of many slabs and batches,
 * bands of rows going in and out, and the circuits and code of arbitrary rules. */
#include "trial.h"

#include "backend/cpu/dense/dense.h"
#include "backend/cpu/kernels/builds.h"
#include "rule/rule_parse.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cmocka.h>

static uint64_t random_state = 1;

static int64_t draw(int64_t low, int64_t high)
{
    random_state = mix64(random_state);
    return low + (int64_t)(random_state % (uint64_t)(high - low + 1));
}

static void *zeroed(int64_t count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        abort();
    return memory;
}

/* The CPU's back ends, from index 0 on, and then NULL. */
static const Backend *cpu_backend(int index)
{
    const Backend *backend;
    for (int i = 0; (backend = backend_at(i)); i++)
        if (backend->is_automatic && index-- == 0)
            break;
    return backend;
}

static Stencil stencil_for(const char *rule, const char *neighbours)
{
    Universe universe = {.rows = 100, .columns = 100};
    Error error;
    assert_true(universe_from_spellings(&universe, "torus", rule, neighbours, &error));
    Stencil stencil;
    stencil_compile(&stencil, &universe);
    return stencil;
}

/* Tables of four kinds in turn: by a count of all cells, or of some; any function of all cells, or of some.
 */
static Stencil random_stencil(int kind)
{
    Stencil stencil = stencil_for("B/S", "moore");
    int64_t some = draw(0, 511);
    int64_t cells = kind % 2 ? some & draw(0, 511) : 511, outcomes = draw(0, (1 << 19) - 1);
    for (int i = 0; i < NEIGHBOURHOODS; i++)
        stencil.next[i] = kind % 4 < 2
                              ? outcomes >> (__builtin_popcountll(i & cells & ~16) + (i & 16 ? 9 : 0)) & 1
                          : i & ~cells ? stencil.next[i & cells]
                                       : draw(0, 1);
    return stencil;
}

static bool evaluate(const Circuit *circuit, int cells)
{
    bool values[FIRST_GATE + MAX_GATES][3];
    for (int cell = 0; cell < 9; cell++)
        values[cell % 3][cell / 3] = cells >> cell & 1;
    for (int index = 0; index < circuit->gate_count; index++) {
        const Gate *gate = &circuit->gates[index];
        static const int tables[] = {
            [GATE_AND] = 0xC0, [GATE_AND_NOT] = 0x0C, [GATE_OR] = 0xFC, [GATE_XOR] = 0x3C, [GATE_ONE] = 0xFF};
        for (int row = 1 - gate->is_shared; row <= 1 + gate->is_shared; row++) {
            int entry = 0;
            for (int i = 0; i < gate->input_count; i++)
                entry |= values[gate->inputs[i].signal][row + gate->inputs[i].row] << (2 - i);
            values[FIRST_GATE + index][row] =
                (gate->kind == GATE_TABLE ? gate->table : tables[gate->kind]) >> entry & 1;
        }
    }
    return values[circuit->result.signal][1 + circuit->result.row];
}

static void circuits_give_their_tables_in_few_gates(void **unused)
{
    (void)unused;
    static const int most_gates[][2] = {{32, 12}, {32, 12}, {280, 127}, {280, 127}};
    static Circuit circuit;
    for (int i = 0; i < 120; i++) {
        Stencil stencil = random_stencil(i);
        for (GateSet set = GATES_BINARY; set <= GATES_TERNARY; set++) {
            circuit_compile(&circuit, stencil.next, set);
            assert_in_range(circuit.gate_count, 0, most_gates[i % 4][set]);
            for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
                assert_int_equal(evaluate(&circuit, cells), stencil.next[cells]);
        }
    }
}

/* A whole universe with a byte for each cell, inside a border one cell wide. */
typedef struct {
    Extent size;
    bool wraps;
    uint8_t *cells;
} Field;

static uint8_t *field_row(const Field *field, int64_t row)
{
    return field->cells + (row + 1) * (field->size.columns + 2) + 1;
}

static Field random_field(Extent size, bool wraps)
{
    Field field = {size, wraps, zeroed((size.rows + 2) * (size.columns + 2), 1)};
    for (int64_t row = 0; row < size.rows; row++)
        for (int64_t column = 0; column < size.columns; column++)
            field_row(&field, row)[column] = (random_state = mix64(random_state)) & 1;
    return field;
}

static Counts step_field(Field *field, const Stencil *stencil)
{
    Extent size = field->size;
    for (int64_t row = 0; field->wraps && row < size.rows; row++) {
        uint8_t *cells = field_row(field, row);
        cells[-1] = cells[size.columns - 1];
        cells[size.columns] = cells[0];
    }
    if (field->wraps) {
        memcpy(field_row(field, -1) - 1, field_row(field, size.rows - 1) - 1, (size_t)size.columns + 2);
        memcpy(field_row(field, size.rows) - 1, field_row(field, 0) - 1, (size_t)size.columns + 2);
    }
    Field next = {size, field->wraps, zeroed((size.rows + 2) * (size.columns + 2), 1)};
    Counts counts = {0};
    for (int64_t row = 0; row < size.rows; row++) {
        const uint8_t *above = field_row(field, row - 1), *level = field_row(field, row);
        const uint8_t *below = field_row(field, row + 1);
        uint8_t *target = field_row(&next, row);
        for (int64_t column = -1, seen = 0; column <= size.columns; column++) {
            seen = (seen >> 1 & 0333) | above[column] << 2 | level[column] << 5 | below[column] << 8;
            if (column > 0) {
                target[column - 1] = stencil->next[seen];
                counts.population += stencil->next[seen];
                counts.changes += stencil->next[seen] != level[column - 1];
            }
        }
    }
    free(field->cells);
    *field = next;
    return counts;
}

static uint64_t *plain_rows(const Field *field, Region region)
{
    int64_t pitch = words_for(region.columns);
    uint64_t *plain = zeroed(region.rows * pitch, sizeof *plain);
    for (int64_t row = 0; row < region.rows; row++) {
        const uint8_t *cells = field_row(field, region.row + row) + region.column;
        for (int64_t column = 0; column < region.columns; column++)
            plain[row * pitch + column / 64] |= (uint64_t)cells[column] << column % 64;
    }
    return plain;
}

/* Up to four blocks, one for each kernel, that hold the same field. */
typedef struct {
    int count;
    Block *blocks[MAX_KERNELS];
} Blocks;

static Blocks blocks_with(const Field *field, const Stencil *stencil)
{
    Blocks made = {0};
    bool wall = !field->wraps;
    uint64_t *plain = plain_rows(field, (Region){0, 0, field->size.rows, field->size.columns});
    for (Error error; cpu_backend(made.count); made.count++) {
        BlockPlan plan = {.size = field->size,
                          .wraps_rows = !wall,
                          .wraps_columns = !wall,
                          .is_wall = {wall, wall, wall, wall},
                          .depth = 1,
                          .stencil = stencil,
                          .backend = cpu_backend(made.count)};
        Block *block = made.blocks[made.count] = block_create(&plan, &error);
        assert_non_null(block);
        block_write_rows(block, 0, field->size.rows, plain, words_for(field->size.columns));
        block_start(block);
    }
    free(plain);
    return made;
}

static void check_region(Blocks blocks, const Field *field, Region region)
{
    int64_t pitch = words_for(region.columns);
    size_t bytes = (size_t)(region.rows * pitch) * sizeof(uint64_t);
    uint64_t *expected = plain_rows(field, region), *found = zeroed(1, bytes);
    for (int i = 0; i < blocks.count; i++) {
        memset(found, 0xA7, bytes);
        block_read(blocks.blocks[i], region, found, pitch);
        assert_true(memcmp(found, expected, bytes) == 0);
    }
    free(expected);
    free(found);
}

static void check_map(Blocks blocks, const Field *field, int64_t most_tiles)
{
    MapShape map = map_shape(field->size.rows, field->size.columns, most_tiles);
    size_t bytes = (size_t)(map.rows * map.columns) * sizeof(int64_t);
    int64_t *expected = zeroed(1, bytes), *found = zeroed(1, bytes), shift = __builtin_ctzll(map.tile);
    for (int64_t row = 0; row < field->size.rows; row++)
        for (int64_t column = 0; column < field->size.columns; column++)
            expected[(row >> shift) * map.columns + (column >> shift)] += field_row(field, row)[column];
    for (int i = 0; i < blocks.count; i++) {
        memset(found, 0, bytes);
        block_count_map(
            blocks.blocks[i],
            &(MapPart){.counts = found, .pitch = map.columns, .tile = map.tile, .rows = map.rows});
        assert_true(memcmp(found, expected, bytes) == 0);
    }
    free(expected);
    free(found);
}

static void check_lone_block(Extent size, bool wraps, const Stencil *stencil, int64_t generations)
{
    Field field = random_field(size, wraps);
    Blocks blocks = blocks_with(&field, stencil);
    /* Reading from the top leaves a large slab unfolded, and neither an edit nor a pass may mind that. */
    check_region(blocks, &field, (Region){0, 0, 1, size.columns});
    CellWord flipped = {draw(0, min64(size.rows, 900) - 1), draw(0, size.columns - 1), 1};
    field_row(&field, flipped.row)[flipped.column] ^= 1;
    for (int i = 0; i < blocks.count; i++) {
        block_edit(blocks.blocks[i], flipped, CELLS_FLIP);
        block_start(blocks.blocks[i]);
    }
    check_region(blocks, &field, (Region){0, 0, 1, size.columns});
    Counts expected[MAX_PASS_GENERATIONS];
    for (int64_t generation = 0; generation < generations; generation++)
        expected[generation] = step_field(&field, stencil);
    for (int i = 0; i < blocks.count; i++) {
        Pass pass = {.generations = generations, .counted = ~UINT64_C(0)};
        block_pass_begin(blocks.blocks[i], &pass);
        block_pass_continue(blocks.blocks[i], &pass);
        block_pass_finish(blocks.blocks[i], &pass);
        for (int64_t generation = 0; generation < generations; generation++) {
            assert_int_equal(pass.counts[generation].population, expected[generation].population);
            assert_int_equal(pass.counts[generation].changes, expected[generation].changes);
            assert_int_equal(pass.counts[generation].dying, expected[generation].dying);
        }
    }
    check_region(blocks, &field, (Region){0, 0, size.rows, size.columns});
    for (int i = 0; i < 3; i++) {
        int64_t row = draw(0, size.rows - 1), column = draw(0, size.columns - 1);
        check_region(
            blocks, &field,
            (Region){row, column, draw(1, min64(100, size.rows - row)), draw(1, size.columns - column)});
    }
    check_map(blocks, &field, draw(1, 3));
    check_map(blocks, &field, draw(30, 700));
    for (int i = 0; i < blocks.count; i++)
        block_free(blocks.blocks[i]);
    free(field.cells);
}

static void lone_blocks_of_many_slabs_and_batches(void **unused)
{
    (void)unused;
    static const Extent sizes[] = {{64, 64},   {256, 256}, {5000, 64},  {3333, 61},   {2500, 130},
                                   {70, 2048}, {90, 2100}, {1, 700000}, {1400, 4160}, {300, 15001}};
    Stencil life = stencil_for("B3/S23", "moore");
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        bool is_large = sizes[i].rows * sizes[i].columns > 500000;
        check_lone_block(sizes[i], true, &life, is_large ? 19 : 64);
        if (i % 2)
            check_lone_block(sizes[i], false, &life, is_large ? 11 : 40);
    }
}

static void tall_blocks_among_others(void **unused)
{
    (void)unused;
    static const int64_t depths[] = {1, 5, 32};
    for (int kernel = 0; cpu_backend(kernel); kernel++)
        for (int i = 0; i < 4; i++) {
            Extent size = {draw(2400, 3400), i == 0 ? 64 : draw(64, 80)};
            Trial trial =
                trial_create((uint64_t)draw(0, INT32_MAX), cpu_backend(kernel), size.rows, size.columns);
            trial.grid = (Extent){i % 2 ? 1 : 2, i ? 2 : 1};
            trial.depth = depths[(i + kernel) % 3];
            trial.may_skip = false;
            if (i == 3)
                trial_set_rule(&trial, "B1/S12", "[[0,-3],[1,2],[-1,0]]");
            trial_sow(&trial, (Region){0, 0, size.rows, size.columns}, 40);
            trial_run(&trial, 2 + trial.depth);
        }
}

static void any_table_steps_a_block(void **unused)
{
    (void)unused;
    for (int i = 0; i < 24; i++) {
        Stencil stencil = random_stencil(i);
        check_lone_block((Extent){draw(1, 300), draw(1, 200)}, i % 3, &stencil, 3);
    }
}

/* Rules that copy one cell, or its opposite, or give a constant: their circuits have next to nothing in them.
 */
static void trivial_tables_step_a_block(void **unused)
{
    (void)unused;
    Stencil stencil = stencil_for("B/S", "moore");
    for (int i = 0; i < 20; i++) {
        for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
            stencil.next[cells] = (cells >> i / 2 ^ i) & 1;
        check_lone_block((Extent){150, 70}, true, &stencil, 2);
    }
}

static bool has_code(const Kernel *kernel)
{
    Stencil stencil = stencil_for("B36/S23", "moore");
    Error error;
    RuleProgram *program = program_create(NULL, &stencil, kernel->machine, kernel->words, &error);
    assert_non_null(program);
    bool has_step = program->step != NULL;
    program_free(program);
    return has_step;
}

static void a_program_is_used_again_but_never_shared(void **unused)
{
    (void)unused;
    const Kernel *kernel = cpu_backend(0)->variant;
    Stencil stencil = stencil_for("B36/S23", "moore"), other = stencil_for("B36/S238", "moore");
    Error error;
    RuleCache cache = {0};
    RuleProgram *first = program_create(&cache, &stencil, kernel->machine, kernel->words, &error);
    program_free(first);
    RuleProgram *programs[3];
    for (int i = 0; i < 3; i++)
        assert_non_null(programs[i] = program_create(&cache, i ? &stencil : &other, kernel->machine,
                                                     kernel->words, &error));
    for (int i = 0; i < 3; i++)
        assert_int_equal(programs[i] == first, i == 1);
    for (int i = 0; i < 3; i++)
        program_free(programs[i]);
    rule_cache_clear(&cache);
}

/* Makes mprotect refuse PROT_EXEC to this process for good, as a hardened system does. */
static bool forbid_executable_memory(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(steps), steps}) == 0;
}

/* This must be the last test. */
static void rules_run_where_code_is_forbidden(void **state)
{
    const Kernel *fastest = cpu_backend(0)->variant;
    assert_int_equal(has_code(fastest), fastest->machine != MACHINE_NONE);
    if (!forbid_executable_memory())
        skip();
    assert_false(has_code(fastest));
    any_table_steps_a_block(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(circuits_give_their_tables_in_few_gates),
        cmocka_unit_test(lone_blocks_of_many_slabs_and_batches),
        cmocka_unit_test(tall_blocks_among_others),
        cmocka_unit_test(any_table_steps_a_block),
        cmocka_unit_test(trivial_tables_step_a_block),
        cmocka_unit_test(a_program_is_used_again_but_never_shared),
        cmocka_unit_test(rules_run_where_code_is_forbidden),
    };
    const char *seed = getenv("LIFE_SEED");
    random_state = seed ? strtoull(seed, NULL, 10) : 1;
    for (int i = 0; cpu_backend(i); i++)
        print_message("back end %s\n", backend_name(cpu_backend(i)));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
