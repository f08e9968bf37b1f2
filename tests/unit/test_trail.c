/* The arithmetic of meetings, against going through the generations one by one. */
#include "settle/ships/trail.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#undef fail
#include <cmocka.h>

enum { THINGS = 3, PRINTS = 4 };

static uint64_t random_state;
static Error error;

static int64_t draw(int64_t count)
{
    random_state = mix64(random_state);
    return (int64_t)(random_state % (uint64_t)count);
}

/* The first generation in which all the things have a footprint on one cell. */
static int64_t first_meeting(const Trail things[THINGS], Extent torus, int64_t generations)
{
    for (int64_t now = 0; now < generations; now++)
        for (int choice = 0; choice < PRINTS * PRINTS * PRINTS; choice++) {
            int64_t place = -1;
            int met = 0;
            for (int rest = choice; met < THINGS; met++, rest /= PRINTS) {
                Motion motion = things[met].motion;
                Footprint print = things[met].prints[rest % PRINTS];
                int64_t row = wrap64(print.cell.row + now / motion.period * motion.shift.row, torus.rows);
                int64_t column =
                    wrap64(print.cell.column + now / motion.period * motion.shift.column, torus.columns);
                if (now % motion.period != print.generation || (met && place != row * torus.columns + column))
                    break;
                place = row * torus.columns + column;
            }
            if (met == THINGS)
                return now;
        }
    return NO_MEETING;
}

/* Returns the first collision, and gives the trail of the harmless meetings. */
static int64_t meet(const Trail *one, const Trail *other, const Stencil *stencil, Trail *contacts)
{
    Timetable table;
    int64_t collision = NO_MEETING;
    assert_true(timetable_create(&table, one, other->motion, stencil->universe, &error));
    *contacts = (Trail){.motion = table.joint};
    for (int64_t i = 0; i < other->count; i++)
        assert_true(timetable_look_up(&table, other->prints[i], stencil, &collision, contacts, &error));
    timetable_free(&table);
    return collision;
}

static void three_things_collide_where_no_two_do(void **unused)
{
    (void)unused;
    static Stencil stencil = {.next[7] = true};
    int collisions = 0, trials = 1500;
    for (int seed = 0; seed < trials; seed++) {
        random_state = (uint64_t)seed;
        Extent torus = stencil.universe = (Extent){1 + draw(6), 1 + draw(8)};
        Footprint prints[THINGS][PRINTS];
        Trail things[THINGS], pairs, triples;
        int64_t generations = 1;
        for (int i = 0; i < THINGS; i++) {
            things[i] = (Trail){{1 + draw(4), {draw(7) - 3, draw(7) - 3}}, prints[i], PRINTS, PRINTS};
            for (int j = 0; j < PRINTS; j++)
                prints[i][j] = (Footprint){
                    draw(things[i].motion.period), {draw(torus.rows), draw(torus.columns)}, 1 << i};
            generations = saturating_lcm(generations, motion_lap(things[i].motion, torus));
        }
        assert_int_equal(meet(&things[0], &things[1], &stencil, &pairs), NO_MEETING);
        int64_t collision = meet(&pairs, &things[2], &stencil, &triples);
        assert_int_equal(collision, first_meeting(things, torus, 2 * generations));
        collisions += collision != NO_MEETING;
        free(pairs.prints);
        free(triples.prints);
    }
    assert_in_range(collisions, trials / 10, trials - trials / 10);
}

static void a_meeting_may_be_10_to_the_17_generations_off(void **unused)
{
    (void)unused;
    static Stencil stencil = {.universe = {MAX_SIDE, 100000007}, .next[3] = true};
    int64_t periods = INT64_C(123456789012345678);
    Footprint ship = {3, {0, 0}, 1}, block = {0, {periods % MAX_SIDE, wrap64(-periods, 100000007)}, 2};
    Trail contacts;
    assert_int_equal(
        meet(&(Trail){{4, {1, -1}}, &ship, 1, 1}, &(Trail){{1, {0, 0}}, &block, 1, 1}, &stencil, &contacts),
        4 * periods + 3);
    assert_int_equal(motion_lap((Motion){4, {1, 1}}, (Extent){MAX_SIDE, MAX_SIDE - 1}), INT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(three_things_collide_where_no_two_do),
                                       cmocka_unit_test(a_meeting_may_be_10_to_the_17_generations_off)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
