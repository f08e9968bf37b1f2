/* The random draws of a universe with chance. The formula is in docs/reference/rules.md, and never changes.
 *
 * Each cell has, in each generation, a random 64-bit number for each purpose, and is chosen if that number is
 * below a threshold. The numbers are never put together. One call of Threefry gives four binary digits of the
 * numbers of 64 cells, and digits are drawn from the top only until all those cells are decided. Threefry
 * needs only additions, rotations and exclusive ors, which every vector unit has. */
#pragma once

#include "base/text.h"
#include "model/universe.h"

/* The second word of the key. */
typedef enum { DRAW_UPDATE = 1, DRAW_NOISE = 2, DRAW_CASE = 3 } Purpose;

enum { THREEFRY_ROUNDS = 20 };

/* The probability times 2^64, rounded down. No other comes out as CERTAIN, which stands for 1. */
#define CERTAIN UINT64_MAX
static inline uint64_t chance_threshold(double probability)
{
    return probability >= 1 ? CERTAIN : (uint64_t)(probability * 0x1p64);
}

/* Whether the universe can fall into an absorbing state: one in which no cell can change, whatever the draws.
 */
static inline bool chance_can_absorb(const Chance *chance)
{
    return chance_matters(chance) && !(chance->noise > 0);
}

/* Only then can a universe with chance also settle on a longer cycle, in which no cell needs a draw. */
static inline bool chance_is_by_count_alone(const Chance *chance)
{
    return chance->drawn_cases && !chance->is_asynchronous && !(chance->noise > 0);
}

static inline bool chance_ever_updates(const Chance *chance)
{
    return chance_threshold(chance_update_probability(chance)) > 0;
}

static inline bool chance_draws_case(const Chance *chance, int which)
{
    return chance->drawn_cases >> which & 1;
}

/* Such as "birth_3". */
ShortText case_name(int which);

/* Which of some cells, all of one drawn case, come to live. They are given as to chance_apply. */
uint64_t chance_of_case(const Chance *chance, int which, int64_t generation, CellWord place);

/* What becomes of some cells in the step that starts from `generation`, if the rule would turn `before` into
 * `after`. The place's column is a multiple of 64, and its bits say which cells are meant. */
uint64_t chance_apply(const Chance *chance, int64_t generation, CellWord place, uint64_t before,
                      uint64_t after);
