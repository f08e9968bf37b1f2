/* The reversed rule is the one that the dead cells follow: it does to the negative of a universe what the
 * rule does to the universe. With N neighbours, a dead cell with n live ones is a live cell with N - n in the
 * negative. So the reversed rule has a birth at n where the rule has no survival at N - n, and vice versa. */
#include "rule/reversed.h"

#include "base/text.h"
#include "model/shape.h"
#include "model/spelling.h"

#include <stdlib.h>

/* `count` includes the middle cell if the rule counts that. */
static bool lives(const Rule *rule, bool is_alive, int count)
{
    if (rule->kind == RULE_LARGER)
        return intervals_hold(is_alive ? &rule->survivals : &rule->births, count);
    return is_alive ? rule->survival[count] : rule->birth[count];
}

bool rule_is_inverted_by_golly(const Rule *rule, const Neighbourhood *neighbours)
{
    bool is_near = true;
    for (int i = 0; i < neighbours->count; i++)
        is_near &= abs(neighbours->offsets[i].row) <= 1 && abs(neighbours->offsets[i].column) <= 1;
    return rule_births_alone(rule) && !rule->dying_states &&
           (is_near || shape_of_offsets(neighbours, &(Shape){0}));
}

bool rule_keeps_full_universe(const Rule *rule, const Neighbourhood *neighbours)
{
    if (rule->kind == RULE_MAP)
        return rule->map[BLOCKS_OF_NINE - 1];
    return lives(rule, true,
                 rule->kind == RULE_LARGER ? shape_area(rule->shape) - 1 + rule->shape.middle
                                           : neighbours->count);
}

/* The reversed rule's counts for survival or for birth, which leave out the middle cell. */
static void write_counts(const Rule *rule, Shape shape, bool is_survival, Text *text)
{
    int most = shape_area(shape) - 1, top = most + (is_survival ? 0 : shape.middle);
    const char *comma = "";
    for (int count = 0; count <= most; count++) {
        int first = count;
        while (count <= most && !lives(rule, !is_survival, top - count))
            count++;
        if (count > first) {
            text_printf(text, "%s%d-%d", comma, first, count - 1);
            comma = ",";
        }
    }
}

static bool outcome_of_block(const Rule *rule, const Neighbourhood *neighbours, int block)
{
    if (rule->kind == RULE_MAP)
        return rule->map[block];
    int count = 0;
    for (const Offset *offset = neighbours->offsets; offset < neighbours->offsets + neighbours->count;
         offset++)
        count += block >> (3 * (offset->row + 1) + offset->column + 1) & 1;
    return lives(rule, block & MIDDLE_OF_NINE, count);
}

char *rule_reversed(const Rule *rule, const Neighbourhood *neighbours, Error *error)
{
    static const char *const suffixes[] = {[NEIGHBOURS_MOORE] = "",
                                           [NEIGHBOURS_VON_NEUMANN] = "V",
                                           [NEIGHBOURS_HEXAGONAL] = "H",
                                           [NEIGHBOURS_OFFSETS] = ""};
    bool is_listed = neighbours->kind == NEIGHBOURS_OFFSETS;
    Shape shape = rule->shape;
    Text text = {0};
    if (rule->kind == RULE_LARGER || (is_listed && shape_of_offsets(neighbours, &shape))) {
        text_printf(&text, "R%d,C2,S", shape.range);
        write_counts(rule, shape, true, &text);
        text_printf(&text, ",B");
        write_counts(rule, shape, false, &text);
        text_printf(&text, ",N%c", "MNC"[shape.kind]);
        return text_finish(&text, error);
    }
    Rule reversed = {.kind = is_listed ? RULE_MAP : rule->kind};
    for (int block = 0; reversed.kind == RULE_MAP && block < BLOCKS_OF_NINE; block++)
        reversed.map[block] = !outcome_of_block(rule, neighbours, BLOCKS_OF_NINE - 1 - block);
    for (int count = 0; reversed.kind != RULE_MAP && count <= neighbours->count; count++) {
        reversed.birth[count] = !rule->survival[neighbours->count - count];
        reversed.survival[count] = !rule->birth[neighbours->count - count];
    }
    text_printf(&text, "%s%s", rule_spelling(&reversed).text, suffixes[neighbours->kind]);
    return text_finish(&text, error);
}
