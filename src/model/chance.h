/* The random draws of a universe with chance. The formula is in docs/reference/rules.md, and never changes.
 *
 * Each cell has, in each generation, a random 64-bit number for each purpose, and is chosen if that number is
 * below a threshold. The numbers are never put together. One call of Threefry gives four binary digits of the
 * numbers of 64 cells, and digits are drawn from the top only until all those cells are decided. Threefry
 * needs only additions, rotations and exclusive ors, which every vector unit has. */
#pragma once

#include "base/text.h"
#include "model/universe.h"

/* What a draw decides. The purpose is the second word of Threefry's key, so each has its own numbers. */
typedef enum { DRAW_UPDATE = 1, DRAW_NOISE = 2, DRAW_CASE = 3 } Purpose;

enum { THREEFRY_ROUNDS = 20 };

/* A threshold is the probability times 2^64, rounded down. CERTAIN stands for a probability of 1, and no
 * lower probability gives that number. */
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

/* Whether the only chances are those of single cases, such as universe.birth_3. Only such a universe with
 * chance can settle on a cycle longer than 1, in which no cell needs a draw. */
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

/* The name of a case's setting, such as "birth_3". model/universe.h defines the cases. */
ShortText case_name(int which);

/* Draws for the cells of `place`, which are all in the case `which`, and returns those that will be alive.
 * The generation and the place are as for chance_apply. */
uint64_t chance_of_case(const Chance *chance, int which, int64_t generation, CellWord place);

/* Applies asynchronous updating and noise to the step that starts from `generation`. The rule alone would
 * turn the word `before` into `after`, and the result is what the word really becomes. The place's column
 * is a multiple of 64, and its bits say which cells are meant. */
uint64_t chance_apply(const Chance *chance, int64_t generation, CellWord place, uint64_t before,
                      uint64_t after);
