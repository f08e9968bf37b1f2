/* Encodes AVX2 and AVX-512 instructions. By the System V convention a ColumnStep has its columns in rdi, rsi
 * and rdx, the height in rcx, and what to prefetch in r8 and r9. The scratch memory goes in rax. */
#include "machine.h"

static const int BASE_REGISTERS[] = {[BASE_WEST] = 7, [BASE_SELF] = 6, [BASE_EAST] = 2, [BASE_SCRATCH] = 0};

enum { MAP_0F = 1, MAP_0F3A = 3, PREFIX_66 = 1 };

/* Writes one vector instruction. Its operands have the names in Intel's manuals: ModRM.reg, vvvv and
 * ModRM.r/m. The prefixes hold the upper bits of the registers' numbers inverted. */
static void put_vector(const Machine *machine, Code *code, int map, int opcode, int reg, int vvvv,
                       Location rm)
{
    bool is_evex = machine->vector_bytes == 64;
    int low = rm.base == IN_REGISTER ? rm.index : BASE_REGISTERS[rm.base];
    int extensions = (~reg & 8) << 4 | (~low & 16) << 2 | (~low & 8) << 2,
        source = (~vvvv & 15) << 3 | PREFIX_66;
    if (is_evex) {
        code_put(code, 0x62, 1);
        code_put(code, extensions | (~reg & 16) | map, 1);
        code_put(code, 0x84 | source, 1);
        code_put(code, 0x40 | (~vvvv & 16) >> 1, 1);
    } else if (low < 8) {
        code_put(code, 0xC5, 1);
        code_put(code, (extensions & 0x80) | source | 4, 1);
    } else {
        code_put(code, 0xC4, 1);
        code_put(code, extensions | map, 1);
        code_put(code, source | 4, 1);
    }
    code_put(code, opcode, 1);

    /* With EVEX, a displacement of one byte counts whole vectors. */
    int bytes = rm.index * machine->vector_bytes, brief = is_evex ? rm.index : bytes;
    int mode = rm.base == IN_REGISTER ? 3 : brief >= -128 && brief < 128 ? 1 : 2;
    code_put(code, mode << 6 | (reg & 7) << 3 | (low & 7), 1);
    if (mode != 3)
        code_put(code, mode == 1 ? brief : bytes, mode == 1 ? 1 : 4);
}

static void enter(Code *code, const uint64_t *scratch)
{
    code_put(code, 0xFA1E0FF3, 4); /* endbr64 */
    code_put(code, 0xB848, 2);     /* mov rax */
    code_put(code, (uintptr_t)scratch, 8);
}

static void leave(Code *code)
{
    code_put(code, 0xC377F8C5, 4); /* vzeroupper, ret */
}

static void move(const Machine *machine, Code *code, Location to, Location from)
{
    enum { VMOVDQA_LOAD = 0x6F, VMOVDQA_STORE = 0x7F };
    if (to.base == IN_REGISTER)
        put_vector(machine, code, MAP_0F, VMOVDQA_LOAD, to.index, 0, from);
    else
        put_vector(machine, code, MAP_0F, VMOVDQA_STORE, from.index, 0, to);
}

static void gate(const Machine *machine, Code *code, GateKind kind, int table, int target, int a, Location b)
{
    /* vpand, vpandn, vpor, vpxor, vpcmpeqd of a register with itself, and vpternlogq. */
    static const int opcodes[] = {[GATE_AND] = 0xDB, [GATE_AND_NOT] = 0xDF, [GATE_OR] = 0xEB,
                                  [GATE_XOR] = 0xEF, [GATE_ONE] = 0x76,     [GATE_TABLE] = 0x25};
    put_vector(machine, code, kind == GATE_TABLE ? MAP_0F3A : MAP_0F, opcodes[kind], target, a, b);
    if (kind == GATE_TABLE)
        code_put(code, table, 1);
}

static void prefetch(Code *code)
{
    code_put(code, 0xC2894D, 3);     /* mov r10, r8 */
    code_put(code, 0xC8014D, 3);     /* add r8, r9 */
    code_put(code, 0x12180F41, 4);   /* prefetcht1 [r10] */
    code_put(code, 0x4052180F41, 5); /* prefetcht1 [r10 + 64] */
    code_put(code, 0x80EA8349, 4);   /* sub r10, -128 */
    code_put(code, 0xC2394D, 3);     /* cmp r10, r8 */
    code_put(code, 0xEE72, 2);       /* jb to the first prefetch */
}

static void advance(const Machine *machine, Code *code, int rows)
{
    for (Base base = BASE_WEST; base <= BASE_EAST; base++) {
        code_put(code, 0xC08148 | BASE_REGISTERS[base] << 16, 3); /* add */
        code_put(code, (uint64_t)rows * machine->vector_bytes, 4);
    }
    code_put(code, 0xE98348 | rows << 24, 4); /* sub rcx */
}

static void branch(Code *code, int rows, bool are_left, int64_t target)
{
    code_put(code, 0xF98348 | rows << 24, 4);      /* cmp rcx */
    code_put(code, are_left ? 0x8D0F : 0x8C0F, 2); /* jge or jl */
    code_put(code, target - (code->size + 4), 4);
}

const Machine machine_avx512 = {32, 64, true, enter, leave, move, gate, prefetch, advance, branch};
const Machine machine_avx2 = {16, 32, true, enter, leave, move, gate, prefetch, advance, branch};
