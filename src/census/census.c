/* An object is a group of cells that evolves alone as it does in the universe, and comes back to its first
 * shape. The census finds them one window at a time (window.h), in five stages:
 *
 *   1. ash.c         Nearly all of a settled soup is small still lifes and blinkers that stand apart. They
 *                    are recognised on bitmaps, and left out of the later stages.
 *   2. trace.c       The other cells begin as connected pieces, and run for 64 generations. Groups of pieces
 *                    merge when they interact, which builds a forest (groups.h). If they come near the ash,
 *                    this stage starts again with less left out.
 *   3. recurrence.c  Each group is run alone, to see whether it comes back, by itself or together with the
 *                    other groups that it hands cells to, such as sparks or the gliders in a loop.
 *   4. objects.c     Where the objects so found overlap, the largest counts. What is left over is unsettled.
 *   5. apgcode.c     Each object gets a code, which is the same for all its phases and orientations.
 *
 * At the end, the ranks add up their lists of species. Every stage knows the rule only as the stencil's table
 * of 3 x 3 neighbourhoods. */
#include "census/census.h"

#include "ash.h"
#include "objects.h"

#include "model/spelling.h"

#include <assert.h>
#include <inttypes.h>

bool census_takes(const Stencil *stencil)
{
    bool is_moore =
        stencil->kind == STENCIL_LIFE || stencil->kind == STENCIL_MOORE || stencil->kind == STENCIL_MAP;
    return is_moore && stencil->planes == 1 && !stencil->births_alone && !chance_matters(&stencil->chance);
}

bool census_check(const Universe *universe, const char *subject, Error *error)
{
    if (universe->rule.dying_states || universe->rule.kind == RULE_LARGER)
        return refuse(error,
                      "%s has universe.rule = %.200s; a census needs a rule of 3 x 3 cells with two states",
                      subject, rule_spelling(&universe->rule).text);
    if (chance_matters(&universe->chance))
        return refuse(error,
                      "%s has universe.update_probability, universe.noise or chances by count, where objects "
                      "do not repeat; to count what the rule alone makes of it, use it as the start.pattern "
                      "of a run with the first two at 1 and 0, and with universe.rule given",
                      subject);
    if (universe->neighbours.kind != NEIGHBOURS_MOORE)
        return refuse(error, "%s has universe.neighbours = %.200s; a census needs moore", subject,
                      neighbourhood_spelling(&universe->neighbours).text);
    return !rule_births_alone(&universe->rule) ||
           refuse(
               error,
               "%s has universe.rule = %s, where empty space comes alive; a census needs a rule without B0",
               subject, rule_spelling(&universe->rule).text);
}

/* Lists the state's live cells in rising order. `left_out` may be NULL. */
static void list_cells(const Window *window, const uint8_t *left_out, CellList *live)
{
    live->count = 0;
    for (CellIndex first = 0; first < window_area(window); first += 64) {
        uint64_t word = bitmap_peek(window->state, first) & ~(left_out ? bitmap_peek(left_out, first) : 0);
        for (; word; word &= word - 1)
            live->at[live->count++] = first + __builtin_ctzll(word);
    }
}

/* What a rank has counted, and its working memory, which is allocated at its first window with live cells. */
typedef struct {
    SpeciesList *species;
    ShipCells *ships; /* or NULL */
    Ash ash;
    Objects objects;
} CensusWork;

static bool count_window(void *context, const Window *window, Error *error)
{
    CensusWork *work = context;
    Ash *ash = &work->ash;
    Objects *objects = &work->objects;
    if (!ash->cells) {
        Extent largest = window_largest(window->universe);
        TRY(ash_create(ash, largest, error));
        TRY(objects_create(objects, window->stencil, largest.rows * largest.columns, error));
    }
    TRY(ash_find(ash, window, &objects->isolation, error));
    /* The first try leaves out all the ash, the second only what is far from activity, and the third none. */
    for (int attempt = 1;; attempt++) {
        const uint8_t *left_out = attempt < 3 ? ash->cells : NULL;
        if (attempt == 2)
            ash_retreat(ash, window);
        list_cells(window, left_out, &objects->groups.live);
        TRY(objects_find(objects, window, left_out, error));
        if (left_out && objects->groups.needs_left_out)
            continue;
        if (left_out)
            TRY(ash_count(ash, work->species, error));
        return objects_count(objects, window, work->species, work->ships, error);
    }
}

static bool count_own_windows(Team *team, const Universe *universe, const Stencil *stencil,
                              RegionReader reader, SpeciesList *species, ShipCells *ships, Error *error)
{
    assert(stencil->reach.rows == 1 && stencil->reach.columns == 1 && !stencil->next[0]);
    CensusWork work = {.species = species, .ships = ships};
    Window window = {universe, stencil, .foreign_orientations = apgcode_foreign_orientations(stencil)};
    bool ok = windows_visit(team, window, reader, count_window, &work, error);
    ash_free(&work.ash);
    objects_free(&work.objects);
    return ok;
}

LifeCensus *census_take(Team *team, const Universe *universe, const Stencil *stencil, RegionReader reader,
                        Error *error)
{
    SpeciesList species = {0};
    LifeCensus *census = NULL;
    if (count_own_windows(team, universe, stencil, reader, &species, NULL, error) &&
        species_sum(team, &species, error))
        census = species_finish(&species, &universe->rule, error);
    species_free(&species);
    if (team_agree(team, census != NULL, error))
        return census;
    life_census_free(census);
    return NULL;
}

/* Each rank puts its numbers at a place of its own among zeros, so a sum over the ranks joins the lists. */
static bool share_ships(Team *team, int64_t most, ShipCells *ships, Error *error)
{
    uint64_t *counts = team_allocate(team, team->size, sizeof *counts, error);
    TRY(counts);
    counts[team->rank] = (uint64_t)ships->count;
    team_sum(team, counts, team->size);
    int64_t total = 0, before = 0;
    for (int64_t rank = 0; rank < team->size; rank++) {
        total += (int64_t)counts[rank];
        before += rank < team->rank ? (int64_t)counts[rank] : 0;
    }
    free(counts);
    if (total == 0 || total > most) {
        ships->count = 0;
        return true;
    }
    ShipCell *all = team_allocate(team, total, sizeof *all, error);
    TRY(all);
    for (int64_t i = 0; i < ships->count; i++)
        all[before + i] = ships->cells[i];
    free(ships->cells);
    *ships = (ShipCells){all, total, total};
    team_sum(team, (uint64_t *)all, total * (int64_t)(sizeof *all / sizeof(uint64_t)));
    return true;
}

bool census_find_ships(Team *team, const Universe *universe, const Stencil *stencil, RegionReader reader,
                       int64_t most, ShipCells *ships, Error *error)
{
    SpeciesList species = {0};
    bool ok = count_own_windows(team, universe, stencil, reader, &species, ships, error);
    species_free(&species);
    return ok && share_ships(team, most, ships, error);
}

/* A cell is visited from the first live one among its 3 x 3, which it sees at the opposite place. */
static bool visit_window(void *context, const Window *window, Error *error)
{
    const NeighbourhoodVisitor *visitor = context;
    CellIndex area = (CellIndex)window_area(window), near[AROUND], around[AROUND];
    for (CellIndex live = 0; (live = bitmap_next(window->state, live, area)) < area; live++) {
        window_around(window, live, near);
        for (int place = 0; place < AROUND; place++) {
            if (!window_owns(window, window_box(window, (CellList){&near[place], 1})))
                continue;
            int neighbourhood = 0;
            window_around(window, near[place], around);
            for (int i = 0; i < AROUND; i++)
                neighbourhood |= bitmap_has(window->state, around[i]) << i;
            if (__builtin_ctz(neighbourhood) == AROUND - 1 - place)
                TRY(visitor->visit(visitor->context, window_locate(window, near[place]), neighbourhood,
                                   error));
        }
    }
    return true;
}

bool census_visit_neighbourhoods(Team *team, const Universe *universe, RegionReader reader,
                                 NeighbourhoodVisitor visitor, Error *error)
{
    return windows_visit(team, (Window){.universe = universe}, reader, visit_window, &visitor, error);
}

void census_write_rows(const LifeCensus *census, Text *text)
{
    for (const LifeSpecies *species = census->species; species < census->species + census->count; species++)
        text_printf(text, "%s,%s,%" PRId64 ",%" PRId64 "\n", species->apgcode, species->name, species->period,
                    species->count);
}
