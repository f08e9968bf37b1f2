/* Writes the PTX for a rule other than Life. A ternary gate is one instruction, so a rule's circuit needs no
 * compiler but the driver's own. Wherever kernels/lanes.h has left the word GATES, it is replaced by lines
 * like these, which compute `next` from `cell0` to `cell8`:
 *
 *     .reg .b32 gate<36>;
 *     lop3.b32 gate0, cell0, cell1, cell2, 150;
 *     ...
 *     mov.b32 next, gate34;
 *
 * A gate that rows share is written for all three rows. The driver drops the gates that are unused, and finds
 * those that the row before has computed already. */
#include "ptx.h"

#include "base/memory.h"
#include "base/text.h"
#include "rule/circuit.h"

#include <stdlib.h>
#include <string.h>

static const char MARK[] = "GATES";

static ShortText register_of(Wire wire, int row)
{
    int third = 1 + row + wire.row;
    return wire.signal < FIRST_GATE ? short_text("cell%d", 3 * third + wire.signal)
                                    : short_text("gate%d", 3 * (wire.signal - FIRST_GATE) + third);
}

static char *gates_text(const bool next[NEIGHBOURHOODS], Error *error)
{
    Circuit *circuit = memory_allocate(1, sizeof *circuit, error);
    if (!circuit)
        return NULL;
    circuit_compile(circuit, next, GATES_TERNARY);
    Text text = {0};
    text_printf(&text, ".reg .b32 gate<%d>;\n", 3 * circuit->gate_count + 1);
    for (int index = 0; index < circuit->gate_count; index++) {
        const Gate *gate = &circuit->gates[index];
        for (int row = -gate->is_shared; row <= gate->is_shared; row++)
            text_printf(&text, "lop3.b32 %s, %s, %s, %s, %d;\n",
                        register_of((Wire){(int16_t)(FIRST_GATE + index), 0}, row).text,
                        register_of(gate->inputs[0], row).text, register_of(gate->inputs[1], row).text,
                        register_of(gate->inputs[2], row).text, gate->table);
    }
    text_printf(&text, "mov.b32 next, %s;", register_of(circuit->result, 0).text);
    free(circuit);
    return text_finish(&text, error);
}

char *ptx_for_table(const bool next[NEIGHBOURHOODS], Error *error)
{
    char *gates = gates_text(next, error);
    if (!gates)
        return NULL;
    Text text = {0};
    const char *rest = circuit_ptx;
    for (const char *mark; (mark = strstr(rest, MARK)); rest = mark + strlen(MARK)) {
        text_append(&text, rest, (size_t)(mark - rest));
        text_append(&text, gates, strlen(gates));
    }
    text_append(&text, rest, strlen(rest));
    free(gates);
    return text_finish(&text, error);
}
