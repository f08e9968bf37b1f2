/* Draws for up to 64 cells at a time, and applies the results to a step. */
#include "model/chance.h"

#include <Random123/threefry.h>

/* Returns the candidates whose random number is below the probability's threshold. The numbers are
 * compared with the threshold from the top digit down, and `tied` has the cells whose digits have equalled
 * it so far. */
static uint64_t draw(const Chance *chance, Purpose purpose, double probability, int64_t generation,
                     CellWord candidates)
{
    uint64_t threshold = chance_threshold(probability), chosen = 0, tied = candidates.bits;
    if (threshold == CERTAIN)
        return tied;
    for (uint64_t group = 0; threshold && tied; group++) {
        threefry4x64_ctr_t counter = {
            {(uint64_t)candidates.column / 64, (uint64_t)candidates.row, (uint64_t)generation, group}};
        threefry4x64_ctr_t digits =
            threefry4x64_R(THREEFRY_ROUNDS, counter, (threefry4x64_key_t){{chance->seed, purpose, 0, 0}});
        for (int i = 0; i < 4; i++, threshold <<= 1) {
            uint64_t limit = -(threshold >> 63);
            chosen |= tied & limit & ~digits.v[i];
            tied &= ~(limit ^ digits.v[i]);
        }
    }
    return chosen;
}

ShortText case_name(int which)
{
    return short_text("%s_%d", which < CASE_ALIVE ? "birth" : "survival", which % CASE_ALIVE);
}

uint64_t chance_of_case(const Chance *chance, int which, int64_t generation, CellWord place)
{
    return draw(chance, DRAW_CASE, chance->of_case[which], generation, place);
}

uint64_t chance_apply(const Chance *chance, int64_t generation, CellWord place, uint64_t before,
                      uint64_t after)
{
    CellWord changes = {place.row, place.column, place.bits & (before ^ after)};
    return before ^ draw(chance, DRAW_UPDATE, chance_update_probability(chance), generation, changes) ^
           draw(chance, DRAW_NOISE, chance->noise, generation, place);
}
