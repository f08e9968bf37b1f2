/* The census under a rule that no neighbour counts describe. */
#include "census/census.h"

#include "base/bits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { SIDE = 24, PERIOD = 3, PICTURE_ROWS = 4 };
enum { NW = 1, N = 2, NE = 4, SELF = 16, E = 32, SE = 256 };

/* A slab reaches out for the dot at its lower left. Both dots keep the slab from giving birth below its
 * middle, but one is enough for that, so the right dot is an object of its own. */
static const char *const PHASES[PERIOD][PICTURE_ROWS] = {
    {".ooo", ".ooo", "....", ".o.o"},
    {".ooo", "oooo", "....", ".o.o"},
    {".ooo", ".ooo", "o...", ".o.o"},
};

static bool read_picture(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    (void)error;
    const char *const *picture = PHASES[*(const int *)context];
    for (int row = 0; !region_is_empty(region) && row < PICTURE_ROWS; row++)
        for (int column = 0; picture[row][column]; column++)
            bits_put(cells + (SIDE / 2 + row) * pitch, SIDE / 2 + column, 1, picture[row][column] == 'o');
    return true;
}

static void an_oscillator_is_told_from_its_neighbour_in_every_phase(void **unused)
{
    (void)unused;
    Universe universe = {.rows = SIDE, .columns = SIDE, .boundary = BOUNDARY_TORUS};
    Stencil stencil = {.kind = STENCIL_MAP, .reach = {1, 1}};
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++)
        stencil.next[cells] = cells & SELF;
    stencil.next[NE | E] = stencil.next[N | NE | SE] = stencil.next[NW | N | NE] = true;
    stencil.next[SELF | NE | E] = stencil.next[SELF | NE | SE] = false;
    Error error = {0};
    Team *team = team_alone(&error);
    assert_non_null(team);
    for (int phase = 0; phase < PERIOD; phase++) {
        LifeCensus *census = census_take(
            team, &(CensusSubject){&universe, &stencil, {read_picture, &phase, NULL}, PERIOD}, &error);
        assert_non_null(census);
        assert_int_equal(census->count, 2);
        assert_string_equal(census->species[0].apgcode, "xp3_b33");
        assert_string_equal(census->species[1].apgcode, "xs1_1");
        assert_int_equal(census->species[0].count + census->species[1].count, 2);
        life_census_free(census);
    }
    team_free(team);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_oscillator_is_told_from_its_neighbour_in_every_phase)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
