/* An object is a group of cells that evolves alone as it does in the universe, and comes back to its first
 * shape. The ranks share the universe out in sectors (sector.h). Within one, the work goes by the clusters of
 * live cells, in these stages:
 *
 *   1. known.c       Nearly all of a settled soup is small still lifes, blinkers and gliders that stand
 *                    apart. They are looked up in the table of shapes, and left out of the later stages.
 *   2. trace.c       The other cells begin as connected pieces, and run for 64 generations. Groups of pieces
 *                    merge when they interact, which builds trees of groups (groups.h).
 *   3. recurrence.c  Each group is run alone, to see whether it comes back, by itself or together with the
 *                    other groups that it hands cells to, such as sparks or the gliders in a loop.
 *   4. objects.c     Where the objects so found overlap, the largest counts. What is left over is unsettled.
 *   5. returns.c     Whatever is not ash runs on for up to max_period generations. If that shows more
 *                    objects, they are counted and taken out, and the rest goes through stages 1 to 4 again.
 *   6. apgcode.c     Each object gets a code, which is the same for all its phases and orientations.
 *
 * At the end, the ranks add up their lists of species. Every stage takes the rule from the stencil's table
 * of 3 x 3 neighbourhoods, though evolution.c has a shortcut for Conway's rule. */
#include "census/census.h"

#include "known.h"
#include "returns.h"

#include "model/spelling.h"

#include <assert.h>
#include <inttypes.h>

bool census_supports(const Stencil *stencil)
{
    bool is_moore =
        stencil->kind == STENCIL_LIFE || stencil->kind == STENCIL_MOORE || stencil->kind == STENCIL_MAP;
    return is_moore && stencil->bitplanes == 1 && !stencil->births_alone && !chance_matters(&stencil->chance);
}

bool census_check(const Universe *universe, const char *subject, Error *error)
{
    if (universe->rule.dying_states || universe->rule.kind == RULE_LARGER)
        return refuse(error,
                      "%s has universe.rule = %.200s; a census needs a rule of 3 x 3 cells with two states",
                      subject, rule_spelling(&universe->rule).text);
    if (chance_matters(&universe->chance))
        return refuse(
            error,
            "%s has universe.update_probability, universe.noise or chances by count, where objects "
            "do not repeat. To count what the rule alone makes of it, use it as the start.pattern of a run "
            "that gives universe.rule, universe.update_probability = 1 and universe.noise = 0",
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

/* What a rank has found, and its working memory. Each part of that is allocated when it is first needed. */
typedef struct {
    Finds finds;
    unsigned foreign_orientations;
    Evolution evolution;
    Known known;
    Objects objects;
    Returns *returns;
} CensusWork;

static bool prepare_tracing(CensusWork *work, const Sector *sector, Error *error)
{
    return work->objects.tracer || objects_create(&work->objects, sector, error);
}

/* Lists the live cells that known.c has not recognised, or all of them if `lists_all`. They go into the
 * groups' `live`, in rising order. */
static bool list_cells(CensusWork *work, const Sector *sector, bool lists_all, Error *error)
{
    CellList *live = &work->objects.groups.live;
    live->count = 0;
    FOR_EACH_SET (word, sector->occupied, sector_words(sector)) {
        uint64_t cells =
            lists_all ? bitmap_words(sector->state)[word] : known_others(&work->known, sector, word);
        TRY(!cells || prepare_tracing(work, sector, error));
        for (; cells; cells &= cells - 1)
            live->at[live->count++] = 64 * word + __builtin_ctzll(cells);
    }
    return true;
}

/* Stages 1 to 4. If known objects turn out to be parts of a traced one, all cells are traced. */
static bool find_objects(CensusWork *work, const Sector *sector, bool *all_are_traced, Error *error)
{
    Objects *objects = &work->objects;
    *all_are_traced = false;
    TRY(known_find(&work->known, sector, &work->evolution, error));
    TRY(list_cells(work, sector, false, error));
    if (!objects->groups.live.count)
        return true;
    TRY(objects_find(objects, sector, true, error));
    if (!objects->groups.needs_left_out)
        return true;
    *all_are_traced = true;
    TRY(list_cells(work, sector, true, error));
    return objects_find(objects, sector, false, error);
}

/* Counts a known object in its shape. The shape is only spelt once, by flush_shapes. */
static bool add_known(void *context, const Sector *sector, Placed placed, Error *error)
{
    CensusWork *work = context;
    KnownShape *shape = placed.shape;
    shape->count++;
    if (!finds_need_cells(&work->finds, shape_moves(shape)))
        return true;
    TRY(!work->finds.sightings || prepare_tracing(work, sector, error));
    CellIndex room[ISLAND_CELLS];
    int64_t width = sector->across.size;
    Object object = {
        .cells = {room, shape_list_cells(shape, placed.corner[0] * width + placed.corner[1], width, room)},
        .period = (int)shape->period,
        .shift = {.column = (int)shape->shift[1], .row = (int)shape->shift[0]}};
    return finds_place_object(&work->finds, &work->objects.isolation, sector, &object, error);
}

/* Moves the counts of the known shapes to the species, and empties the table. */
static bool flush_shapes(CensusWork *work, Error *error)
{
    Shapes *shapes = &work->known.shapes;
    for (int64_t i = 0; i < shapes->count; i++) {
        const KnownShape *shape = shapes->all[i];
        if (!shape->count)
            continue;
        char code[APGCODE_SIZE];
        apgcode_of_shape(shape, work->foreign_orientations, code);
        TRY(species_add(&work->finds.species, code, shape->period, shape->count, error));
    }
    shapes_clear(shapes);
    return true;
}

static bool count_sector(void *context, const Sector *sector, Error *error)
{
    CensusWork *work = context;
    Objects *objects = &work->objects;
    if (!work->evolution.early) {
        TRY(evolution_create(&work->evolution, sector, error));
        TRY(known_create(&work->known, sector, error));
    }
    bool all_are_traced = false, has_found_more = false;
    TRY(find_objects(work, sector, &all_are_traced, error));
    if (objects->groups.live.count && returns_are_possible(sector, objects)) {
        if (!work->returns)
            work->returns = returns_create(sector, error);
        TRY(work->returns);
        TRY(returns_find(work->returns, &work->evolution, objects, &work->finds, &has_found_more, error));
    }
    TRY(!has_found_more || find_objects(work, sector, &all_are_traced, error));
    TRY(!objects->groups.live.count || objects_count(objects, sector, &work->finds, error));
    TRY(all_are_traced || known_visit(&work->known, sector, add_known, work, error));
    return work->known.shapes.count <= MOST_SHAPES || flush_shapes(work, error);
}

/* Collective. Adds what is in this rank's sectors to the finds. Free their species after a failure too. */
static bool count_own_sectors(Team *team, const CensusSubject *subject, Finds *finds, Error *error)
{
    const Stencil *stencil = subject->stencil;
    assert(stencil->reach.rows == 1 && stencil->reach.columns == 1 && !stencil->next[0]);
    CensusWork work = {.finds = *finds, .foreign_orientations = apgcode_foreign_orientations(stencil)};
    Sector sector = {subject->universe, stencil, subject->max_period,
                     .foreign_orientations = work.foreign_orientations};
    bool ok = sectors_visit(team, sector, subject->reader, count_sector, &work, error) &&
              team_agree(team, flush_shapes(&work, error), error);
    *finds = work.finds;
    evolution_free(&work.evolution);
    known_free(&work.known);
    objects_free(&work.objects);
    returns_free(work.returns);
    return ok;
}

LifeCensus *census_take(Team *team, const CensusSubject *subject, Error *error)
{
    Finds finds = {0};
    LifeCensus *census = NULL;
    if (count_own_sectors(team, subject, &finds, error) && species_sum(team, &finds.species, error))
        census = species_finish(&finds.species, &subject->universe->rule, error);
    species_free(&finds.species);
    if (team_agree(team, census != NULL, error))
        return census;
    life_census_free(census);
    return NULL;
}

/* A list whose items consist of 64-bit numbers, so that team_sum can carry them. */
typedef struct {
    void *items;
    int64_t count, item_size;
} SharedList;

/* Collective. Replaces each rank's list by all of them, or by an empty one if they have more than `most`
 * items. `total` gets their number in either case. Each rank puts its items at a place of its own among
 * zeros, so a sum over the ranks joins the lists. */
static bool share_list(Team *team, SharedList *list, int64_t most, int64_t *total, Error *error)
{
    uint64_t *counts = team_allocate(team, team->size, sizeof *counts, error);
    TRY(counts);
    counts[team->rank] = (uint64_t)list->count;
    team_sum(team, counts, team->size);
    int64_t before = 0;
    *total = 0;
    for (int64_t rank = 0; rank < team->size; rank++) {
        *total += (int64_t)counts[rank];
        before += rank < team->rank ? (int64_t)counts[rank] : 0;
    }
    free(counts);
    if (*total == 0 || *total > most) {
        list->count = 0;
        return true;
    }
    char *all = team_allocate(team, *total, list->item_size, error);
    TRY(all);
    if (list->count)
        memcpy(all + before * list->item_size, list->items, (size_t)(list->count * list->item_size));
    free(list->items);
    list->items = all;
    list->count = *total;
    team_sum(team, (uint64_t *)all, *total * list->item_size / 8);
    return true;
}

bool census_find_ships(Team *team, const CensusSubject *subject, int64_t most, ShipCells *ships, Error *error)
{
    assert(subject->max_period <= TRACED_GENERATIONS);
    Finds finds = {.ships = ships};
    bool ok = count_own_sectors(team, subject, &finds, error);
    species_free(&finds.species);
    SharedList list = {ships->cells, ships->count, sizeof(ShipCell)};
    int64_t total = 0;
    ok = ok && share_list(team, &list, most, &total, error);
    *ships = (ShipCells){list.items, list.count, list.count};
    return ok;
}

bool census_sight(Team *team, const CensusSubject *subject, Sightings *sightings, Error *error)
{
    Finds finds = {.sightings = sightings};
    bool ok = count_own_sectors(team, subject, &finds, error);
    species_free(&finds.species);
    SharedList list = {sightings->at, sightings->count, sizeof(Sighting)};
    int64_t total = 0;
    ok = ok && share_list(team, &list, sightings->most, &total, error);
    sightings->at = list.items;
    sightings->count = sightings->room = list.count;
    sightings->are_too_many = total > sightings->most;
    if (ok && sightings->generations)
        team_sum(team, (uint64_t *)sightings->swings, sightings->generations);
    return ok;
}

/* Visits the cells around a live one. So that each is visited only once, it is skipped unless this is the
 * first live cell of its own neighbourhood. */
static bool visit_around(const NeighbourhoodVisitor *visitor, const Sector *sector, CellIndex live,
                         Error *error)
{
    CellIndex near[AROUND], around[AROUND];
    sector_around(sector, live, near);
    for (int place = 0; place < AROUND; place++) {
        if (!sector_owns(sector, sector_cell_box(sector, near[place])))
            continue;
        int neighbourhood = 0;
        sector_around(sector, near[place], around);
        for (int i = 0; i < AROUND; i++)
            neighbourhood |= bitmap_has(sector->state, around[i]) << i;
        if (__builtin_ctz(neighbourhood) == AROUND - 1 - place)
            TRY(visitor->visit(visitor->context, sector_locate(sector, near[place]), neighbourhood, error));
    }
    return true;
}

static bool visit_sector(void *visitor, const Sector *sector, Error *error)
{
    FOR_EACH_SET (word, sector->occupied, sector_words(sector))
        for (uint64_t cells = bitmap_words(sector->state)[word]; cells; cells &= cells - 1)
            TRY(visit_around(visitor, sector, 64 * word + __builtin_ctzll(cells), error));
    return true;
}

bool census_visit_neighbourhoods(Team *team, const Universe *universe, RegionReader reader,
                                 NeighbourhoodVisitor visitor, Error *error)
{
    return sectors_visit(team, (Sector){.universe = universe}, reader, visit_sector, &visitor, error);
}

void census_write_rows(const LifeCensus *census, Text *text)
{
    for (const LifeSpecies *species = census->species; species < census->species + census->count; species++)
        text_printf(text, "%s,%s,%" PRId64 ",%" PRId64 "\n", species->apgcode, species->name, species->period,
                    species->count);
}
