/* Think of a footprint as a point (generation, row, column). The trail repeats it by the vector
 * a = (period, shift), and the other thing repeats its own by b. Two footprints meet if they differ by
 * i a - j b on the torus. So each is reduced by multiples of a and b to the least point that it can reach,
 * which is called its lane:
 *
 *   1. The generation comes down to below gcd(a's period, b's period).
 *   2. What can still be added takes no time, and shifts by the relative motion. That brings the row down,
 *   3. and its multiples that keep the row bring the column down.
 *
 * Only footprints of one lane ever meet. How often a was taken away says how far along the lane each is, and
 * the difference between the two is the generation of their first meeting. */
#include "trail.h"

#include "base/memory.h"

#include <stdlib.h>

/* A footprint, with its lane and its place along that lane. */
struct Passage {
    Footprint lane; /* the neighbourhood is not used */
    int64_t along;  /* in generations, below the joint period */
    const Footprint *print;
};

bool trail_add(Trail *trail, Footprint print, Error *error)
{
    return APPEND(error, trail->prints, trail->count, trail->room, print);
}

int footprint_compare(const void *one, const void *other)
{
    const Footprint *a = one, *b = other;
    int64_t difference = a->generation != b->generation ? a->generation - b->generation
                         : a->cell.row != b->cell.row   ? a->cell.row - b->cell.row
                                                        : a->cell.column - b->cell.column;
    return (difference > 0) - (difference < 0);
}

/* (start + count * step) modulo `modulus`, where the product may need more than 64 bits. */
static int64_t add_modulo(int64_t start, int64_t count, int64_t step, int64_t modulus)
{
    /* The plane's side is a power of two, which needs no division. */
    if (!(modulus & (modulus - 1)))
        return (int64_t)(((uint64_t)count * (uint64_t)step + (uint64_t)start) & (uint64_t)(modulus - 1));
    __extension__ __int128 sum = (__int128)count * step + start;
    return wrap64((int64_t)(sum % modulus), modulus);
}

Cell motion_carry(Motion motion, Cell cell, int64_t periods, Extent torus)
{
    return (Cell){add_modulo(cell.row, periods, motion.shift.row, torus.rows),
                  add_modulo(cell.column, periods, motion.shift.column, torus.columns)};
}

/* Euclid's algorithm, extended. */
static Congruence congruence_of(int64_t step, int64_t modulus)
{
    int64_t divisor = modulus, rest = wrap64(step, modulus), factor = 0, next_factor = 1;
    while (rest) {
        int64_t quotient = divisor / rest, remainder = divisor % rest,
                after = factor - quotient * next_factor;
        divisor = rest;
        rest = remainder;
        factor = next_factor;
        next_factor = after;
    }
    return (Congruence){divisor, modulus / divisor, factor};
}

/* How many steps to take away from x >= 0, so that only x % divisor is left. */
static int64_t steps_in(Congruence congruence, int64_t x)
{
    return add_modulo(0, x / congruence.divisor, congruence.inverse, congruence.order);
}

int64_t motion_lap(Motion motion, Extent torus)
{
    return saturating_multiply(motion.period,
                               saturating_lcm(congruence_of(motion.shift.row, torus.rows).order,
                                              congruence_of(motion.shift.column, torus.columns).order));
}

static Passage passage_of(const Timetable *table, const Footprint *print)
{
    Motion own = table->trail->motion;
    Extent torus = table->torus;
    int64_t generation = print->generation % table->time.divisor;
    int64_t own_periods = steps_in(table->time, print->generation);
    int64_t other_periods = (print->generation - generation - own_periods * own.period) / table->other.period;
    Cell cell = motion_carry(own, print->cell, -own_periods, torus);
    cell = motion_carry(table->other, cell, -other_periods, torus);

    int64_t down = steps_in(table->rows, cell.row);
    cell = motion_carry(table->relative, cell, -down, torus);
    int64_t across = steps_in(table->columns, cell.column);
    cell.column %= table->columns.divisor;

    int64_t along = own_periods * own.period + (down + across * table->rows.order) * table->relative.period;
    return (Passage){{generation, cell, 0}, along, print};
}

static int by_lane_and_place(const void *one, const void *other)
{
    const Passage *a = one, *b = other;
    int lanes = footprint_compare(&a->lane, &b->lane);
    return lanes ? lanes : (a->along > b->along) - (a->along < b->along);
}

bool timetable_create(Timetable *table, const Trail *trail, Motion other, Extent torus, Error *error)
{
    Motion own = trail->motion;
    *table = (Timetable){trail, other, .torus = torus, .time = congruence_of(own.period, other.period)};
    int64_t both = own.period * table->time.order;
    Cell gain = motion_carry(own, (Cell){0, 0}, both / own.period, torus);
    table->relative = (Motion){both, motion_carry(other, gain, -(both / other.period), torus)};
    table->rows = congruence_of(table->relative.shift.row, torus.rows);
    Cell sideways = motion_carry(table->relative, (Cell){0, 0}, table->rows.order, torus);
    table->columns = congruence_of(sideways.column, torus.columns);
    int64_t joint = both * table->rows.order * table->columns.order;
    table->joint = (Motion){joint, motion_carry(own, (Cell){0, 0}, joint / own.period, torus)};

    table->passages = memory_allocate(trail->count, sizeof(Passage), error);
    TRY(table->passages);
    for (int64_t i = 0; i < trail->count; i++) {
        Passage *passage = &table->passages[i];
        *passage = passage_of(table, &trail->prints[i]);
        /* A footprint of a later generation has that much longer to go. */
        passage->along = wrap64(passage->along - passage->print->generation, joint);
    }
    qsort(table->passages, (size_t)trail->count, sizeof(Passage), by_lane_and_place);
    return true;
}

void timetable_free(Timetable *table)
{
    free(table->passages);
}

/* The number of passages in earlier lanes, and in this one no further along than `along`. */
static int64_t count_up_to(const Timetable *table, Footprint lane, int64_t along)
{
    Passage wanted = {lane, along, NULL};
    int64_t low = 0, high = table->trail->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (by_lane_and_place(&table->passages[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool timetable_look_up(const Timetable *table, Footprint print, const Stencil *stencil, int64_t *collision,
                       Trail *contacts, Error *error)
{
    Passage target = passage_of(table, &print);
    int64_t first = count_up_to(table, target.lane, -1);
    if (first == table->trail->count || footprint_compare(&table->passages[first].lane, &target.lane) != 0)
        return true;
    int64_t count = count_up_to(table, target.lane, INT64_MAX) - first;
    int64_t behind = count_up_to(table, target.lane, target.along) - first;
    /* The trail's footprints in this lane reach the target in turn, the nearest one behind it first. The lane
     * is a ring. */
    for (int64_t turn = 1; turn <= count; turn++) {
        const Passage *passage = &table->passages[first + wrap64(behind - turn, count)];
        int64_t generation = wrap64(target.along - passage->along, table->joint.period);
        if (generation >= *collision)
            break;
        int64_t one = passage->print->neighbourhood, other = print.neighbourhood;
        if (one & other || stencil->next[one | other] != (stencil->next[one] || stencil->next[other])) {
            *collision = generation;
        } else if (contacts) {
            Cell cell =
                motion_carry(table->other, print.cell, generation / table->other.period, table->torus);
            TRY(trail_add(contacts, (Footprint){generation, cell, one | other}, error));
        }
    }
    return true;
}
