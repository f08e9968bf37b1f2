#include "naive_families.h"

#include "base/arithmetic.h"

#include <Random123/threefry.h>
#include <math.h>
#include <stdlib.h>

/* For each row, how many live cells lie west of each column. The universe has a rim, wrapped or dead. */
typedef struct {
    int32_t *totals;
    int64_t rim, width;
} Tally;

static Tally tally_of(const Universe *universe, const uint8_t *cells)
{
    int64_t rows = universe->rows, columns = universe->columns,
            rim = max64(MAX_REACH, universe->rule.shape.range);
    Tally tally = {NULL, rim, columns + 2 * rim + 1};
    if (!(tally.totals = calloc((size_t)((rows + 2 * rim) * tally.width), sizeof(int32_t))))
        abort();
    bool wraps = universe->boundary == BOUNDARY_TORUS;
    for (int64_t row = wraps ? -rim : 0; row < rows + (wraps ? rim : 0); row++) {
        int32_t *total = tally.totals + (row + rim) * tally.width;
        const uint8_t *line = cells + wrap64(row, rows) * columns;
        for (int64_t column = -rim; column < columns + rim; column++, total++)
            total[1] =
                total[0] + (column >= 0 && column < columns ? line[column] == 1
                                                            : wraps && line[wrap64(column, columns)] == 1);
    }
    return tally;
}

/* The live cells up to `side` columns from one. */
static int alive_around(const Tally *tally, int64_t row, int64_t column, int side)
{
    const int32_t *total = tally->totals + (row + tally->rim) * tally->width + tally->rim + column;
    return total[side + 1] - total[-side];
}

static int count_neighbours(const Universe *universe, const Tally *tally, int64_t row, int64_t column)
{
    int count = 0;
    for (const Offset *at = universe->neighbours.offsets;
         at < universe->neighbours.offsets + universe->neighbours.count; at++)
        count += alive_around(tally, row + at->row, column + at->column, 0);
    return count;
}

static bool obeys_with_life(const Universe *universe, const Tally *tally, const int *sides, int64_t row,
                            int64_t column)
{
    const Rule *rule = &universe->rule;
    int self = alive_around(tally, row, column, 0), count = 0, range = rule->shape.range;
    if (rule->kind == RULE_MAP) {
        for (int place = 0; place < 9; place++)
            count |= alive_around(tally, row + place / 3 - 1, column + place % 3 - 1, 0) << place;
        return rule->map[count];
    }
    if (rule->kind == RULE_LARGER) {
        for (int step = -range; step <= range; step++)
            count += alive_around(tally, row + step, column, sides[abs(step)]);
        return intervals_hold(self ? &rule->survivals : &rule->births, count - (self && !rule->shape.middle));
    }
    count = count_neighbours(universe, tally, row, column);
    return self ? rule->survival[count] : rule->birth[count];
}

/* The formula of docs/reference/rules.md: the cell's number and the probability are compared digit by digit.
 */
static bool is_chosen(double probability, threefry4x64_key_t key, int64_t generation, int64_t row,
                      int64_t column)
{
    if (probability == 0 || probability == 1)
        return probability == 1;
    uint64_t limit = (uint64_t)ldexp(probability, 64);
    for (int digit = 0; digit < 64; digit++) {
        threefry4x64_ctr_t counter = {
            {(uint64_t)column / 64, (uint64_t)row, (uint64_t)generation, (uint64_t)digit / 4}};
        uint64_t drawn = threefry4x64(counter, key).v[digit % 4] >> column % 64 & 1;
        if (drawn != (limit >> (63 - digit) & 1))
            return !drawn;
    }
    return false;
}

NaiveCounts naive_step_any(const Universe *universe, int64_t generation, uint8_t *cells)
{
    const Chance *chance = &universe->chance;
    Shape shape = universe->rule.shape;
    int sides[MAX_RANGE + 1] = {0};
    for (int step = 0; step <= shape.range; step++)
        sides[step] = shape.kind == SHAPE_SQUARE    ? shape.range
                      : shape.kind == SHAPE_DIAMOND ? shape.range - step
                                                    : (int)sqrt(pow(shape.range + 0.5, 2) - step * step);
    Tally tally = tally_of(universe, cells);
    NaiveCounts total = {0};
    for (int64_t row = 0; row < universe->rows; row++)
        for (int64_t column = 0; column < universe->columns; column++, cells++) {
            int before = *cells, after = before ? (before + 1) % rule_states(&universe->rule) : 0;
            if (before <= 1 && obeys_with_life(universe, &tally, sides, row, column))
                after = 1;
            int which = chance->drawn_cases
                            ? CASE_ALIVE * before + count_neighbours(universe, &tally, row, column)
                            : 0;
            if (chance->drawn_cases >> which & 1)
                after = is_chosen(chance->of_case[which], (threefry4x64_key_t){{chance->seed, 3}}, generation,
                                  row, column);
            if (after != before &&
                !is_chosen(chance_update_probability(chance), (threefry4x64_key_t){{chance->seed, 1}},
                           generation, row, column))
                after = before;
            after ^=
                is_chosen(chance->noise, (threefry4x64_key_t){{chance->seed, 2}}, generation, row, column);
            *cells = (uint8_t)after;
            total.population += after == 1;
            total.births += after == 1 && before != 1;
            total.deaths += after != 1 && before == 1;
            total.dying += after > 1;
        }
    free(tally.totals);
    return total;
}
