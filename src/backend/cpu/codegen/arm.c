/* Encodes AArch64 instructions. A ColumnStep has its columns in x0, x1 and x2, the height in x3, and what to
 * prefetch in x4 and x5. The scratch memory goes in x6. */
#include "machine.h"

static const uint32_t BASE_REGISTERS[] = {
    [BASE_WEST] = 0, [BASE_SELF] = 1, [BASE_EAST] = 2, [BASE_SCRATCH] = 6};

/* Returns the number of the vector register with this index. A function has to preserve v8 to v15, so those
 * are left out. */
static uint32_t vector(int index)
{
    return index < 8 ? index : index + 8;
}

static void put(Code *code, uint32_t instruction)
{
    code_put(code, instruction, 4);
}

static void enter(Code *code, const uint64_t *scratch)
{
    put(code, 0xD503245F); /* bti c */
    for (uint32_t part = 0; part < 4; part++) {
        uint32_t bits = (uint16_t)((uint64_t)(uintptr_t)scratch >> 16 * part);
        put(code, 0xF2800000 | part << 21 | bits << 5 | BASE_REGISTERS[BASE_SCRATCH]); /* movk */
    }
}

static void leave(Code *code)
{
    put(code, 0xD65F03C0); /* ret */
}

static void gate(const Machine *machine, Code *code, GateKind kind, int table, int target, int a, Location b)
{
    (void)machine, (void)table;
    /* and, bic, orr and eor. It is the second operand that bic inverts. */
    static const uint32_t opcodes[] = {[GATE_AND] = 0x4E201C00,
                                       [GATE_AND_NOT] = 0x4E601C00,
                                       [GATE_OR] = 0x4EA01C00,
                                       [GATE_XOR] = 0x6E201C00};
    if (kind == GATE_ONE)
        put(code, 0x6F07E7E0 | vector(target)); /* movi */
    else
        put(code, opcodes[kind] | vector(a) << 16 | vector(b.index) << 5 | vector(target));
}

static void move(const Machine *machine, Code *code, Location to, Location from)
{
    if (to.base == IN_REGISTER && from.base == IN_REGISTER) {
        gate(machine, code, GATE_OR, 0, to.index, from.index, from);
        return;
    }
    uint32_t loads = to.base == IN_REGISTER;
    Location memory = loads ? from : to;
    uint32_t operands =
        loads << 22 | BASE_REGISTERS[memory.base] << 5 | vector(loads ? to.index : from.index);
    if (memory.index < 0)
        put(code, 0x3C800000 | operands | (16 * memory.index & 511) << 12); /* stur or ldur */
    else
        put(code, 0x3D800000 | operands | memory.index << 10); /* str or ldr */
}

static void prefetch(Code *code)
{
    put(code, 0xAA0403E7); /* mov x7, x4 */
    put(code, 0x8B050084); /* add x4, x4, x5 */
    put(code, 0xF98000E2); /* prfm pldl2keep, [x7] */
    put(code, 0x910100E7); /* add x7, x7, 64 */
    put(code, 0xEB0400FF); /* cmp x7, x4 */
    put(code, 0x54FFFFA3); /* b.lo to the prefetch */
}

static void advance(const Machine *machine, Code *code, int rows)
{
    for (Base base = BASE_WEST; base <= BASE_EAST; base++)
        put(code, 0x91000000 | rows * machine->vector_bytes << 10 | BASE_REGISTERS[base] << 5 |
                      BASE_REGISTERS[base]); /* add */
    put(code, 0xD1000063 | rows << 10);      /* sub x3 */
}

static void branch(Code *code, int rows, bool are_left, int64_t target)
{
    put(code, 0xF100007F | rows << 10); /* cmp x3 */
    uint32_t distance = (uint32_t)((target - code->size) / 4) & 0x7FFFF;
    put(code, (are_left ? 0x5400000A : 0x5400000B) | distance << 5); /* b.ge or b.lt */
}

const Machine machine_neon = {24, 16, false, enter, leave, move, gate, prefetch, advance, branch};
