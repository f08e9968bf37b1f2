/* The steps of a forecast:
 *
 *   1. The census lists the ships.
 *   2. The universe runs ahead for max_period generations. A ship that does not arrive where it should, such
 *      as a glider in a loop, is part of the ash. If the population leaves its cycle, something was hit.
 *   3. The ships are taken out, and the rest runs until it recurs. Then it is ash, and its period is known.
 *   4. Each fleet's trail is tested for meetings with the other fleets, and with each phase of the ash
 * (trail.h).
 *
 * Steps 1 and 2 only guess which cells are ships. The proof is that the fleets and the ash each repeat when
 * they are alone, and that a cell near two of them always behaves as it would near just one.
 *
 * If these steps prove nothing and the universe is the plane, clusters.h tries another way. */
#include "forecast.h"

#include "base/memory.h"
#include "engine/gather.h"
#include "fleet.h"
#include "model/schedule.h"

#include <stdlib.h>
#include <string.h>

/* Every rank holds all the ships. This is room for 13,000 gliders, whose trails take about 100 MB. */
enum { MOST_SHIP_CELLS = 1 << 16 };

/* The plane is treated as a torus with the side PLANE_AS_TORUS. Ships of periods up to 64 that start within
 * 2^31 cells of each other meet before generation 2^43 if ever, and none gets round the torus before 2^45. So
 * a meeting from PLANE_HORIZON on would not happen on the plane, and is ignored. */
#define PLANE_AS_TORUS (INT64_C(1) << 46)
#define PLANE_HORIZON (INT64_C(1) << 44)

void forecast_free(Forecast *forecast)
{
    for (int64_t i = 0; i < forecast->trail_count; i++) {
        free(forecast->trails[i].prints);
        if (forecast->timetables)
            timetable_free(&forecast->timetables[i]);
    }
    free(forecast->ships.cells);
    free(forecast->trails);
    free(forecast->timetables);
    free(forecast->clusters.at);
    *forecast = (Forecast){0};
}

static const Stencil *stencil_of(const Forecast *forecast)
{
    return &forecast->present->own->plan->stencil;
}

static bool is_on_plane(const Forecast *forecast)
{
    return forecast->present->own->plan->is_plane;
}

static Extent torus_of(const Forecast *forecast)
{
    return is_on_plane(forecast) ? (Extent){PLANE_AS_TORUS, PLANE_AS_TORUS} : stencil_of(forecast)->universe;
}

static int64_t horizon_of(const Forecast *forecast)
{
    return is_on_plane(forecast) ? PLANE_HORIZON : NO_MEETING;
}

/* The present is not just ash and the ships that the census sees. On the plane, clusters are tried next. */
static void give_up_on_fleets(Forecast *forecast)
{
    forecast->stage = is_on_plane(forecast) ? FORECAST_TIMING_CLUSTERS : FORECAST_UNKNOWN;
    if (is_on_plane(forecast))
        copy_restore(forecast->present);
}

/* How many generations the block is ahead of the present. */
static int64_t lead_of(const Forecast *forecast)
{
    return forecast->present->own->generation - forecast->present->generation;
}

Universe forecast_outline(const Subdomain *own)
{
    Extent size = own->plan->stencil.universe;
    return (Universe){.rows = size.rows, .columns = size.columns, .boundary = own->plan->boundary};
}

/* A cell of the universe as a region of this rank's block. That is empty if another rank holds the cell. */
static Region place_in_block(const Subdomain *own, Cell cell)
{
    Region place = region_intersection(own->region, (Region){cell.row, cell.column, 1, 1});
    return (Region){cell.row - own->region.row, cell.column - own->region.column, place.rows, place.columns};
}

int64_t forecast_count_pass(Subdomain *own, int64_t generations, Counts *counts, int64_t *budget)
{
    Pass pass = {.generations = min64(generations, subdomain_longest_pass(own)), .counted = ~UINT64_C(0)};
    subdomain_pass(own, &pass);
    memcpy(counts, pass.counts, (size_t)pass.generations * sizeof *counts);
    team_sum(own->team, (uint64_t *)counts, pass.generations * (int64_t)(sizeof *counts / sizeof(uint64_t)));
    *budget -= pass.generations;
    return pass.generations;
}

/* Inverts the cells that the ships have `lead` generations after the present. That adds the ships to the
 * block, or takes them out if they are there. */
static void flip_ships(const Forecast *forecast, int64_t lead)
{
    Subdomain *own = forecast->present->own;
    Block *block = subdomain_to_change(own);
    for (const Trail *fleet = forecast->trails; fleet < forecast->trails + forecast->fleet_count; fleet++) {
        int64_t phase = wrap64(lead, fleet->motion.period), periods = (lead - phase) / fleet->motion.period;
        for (const Footprint *print = fleet->prints; print < fleet->prints + fleet->count; print++) {
            if (print->generation != phase || !footprint_is_alive(print))
                continue;
            Cell cell = motion_carry(fleet->motion, print->cell, periods, torus_of(forecast));
            Region place = place_in_block(own, cell);
            if (!region_is_empty(place))
                block_edit(block, (CellWord){place.row, place.column, 1}, CELLS_FLIP);
        }
    }
}

static void restore_ash(const Forecast *forecast)
{
    copy_restore(forecast->present);
    flip_ships(forecast, 0);
}

static bool find_ships(Forecast *forecast, Error *error)
{
    Subdomain *own = forecast->present->own;
    Universe universe = forecast_outline(own);
    copy_restore(forecast->present);
    forecast->stage = FORECAST_LOOKING_AHEAD;
    forecast->collision = forecast->present->generation;
    CensusSubject subject = {&universe, stencil_of(forecast), subdomain_reader(own), TRACED_GENERATIONS};
    return !census_supports(stencil_of(forecast)) ||
           census_find_ships(own->team, &subject, MOST_SHIP_CELLS, &forecast->ships, error);
}

/* Checks that the ships are where they should be. Each is checked at the end of the last of its periods that
 * fits into max_period. A ship's cell that this rank finds dead gets a period of 0, for drop_lost_ships. */
static void look_for_ships(Forecast *forecast)
{
    Subdomain *own = forecast->present->own;
    Block *block = subdomain_to_read(own);
    int64_t lead = lead_of(forecast);
    for (int64_t i = 0; i < forecast->ships.count; i++) {
        ShipCell *ship = &forecast->ships.cells[i];
        if (!ship->period || lead != forecast->max_period - forecast->max_period % ship->period)
            continue;
        Cell cell = motion_carry((Motion){ship->period, ship->shift}, ship->cell, lead / ship->period,
                                 torus_of(forecast));
        Region place = place_in_block(own, cell);
        uint64_t is_alive = 1;
        if (!region_is_empty(place))
            block_read(block, place, &is_alive, 1);
        ship->period *= (int64_t)is_alive;
    }
}

/* Removes the ships of which any rank has missed a cell. The misses are counted at each ship's first cell. */
static bool drop_lost_ships(Team *team, ShipCells *ships, Error *error)
{
    uint64_t *missing = team_allocate(team, ships->count, sizeof *missing, error);
    TRY(missing);
    for (int64_t first = 0; first < ships->count; first += ships->cells[first].population)
        for (int64_t i = 0; i < ships->cells[first].population; i++)
            missing[first] += !ships->cells[first + i].period;
    team_sum(team, missing, ships->count);
    int64_t kept = 0;
    for (int64_t first = 0, end; first < ships->count; first = end) {
        end = first + ships->cells[first].population;
        for (int64_t i = first; i < end && !missing[first]; i++)
            ships->cells[kept++] = ships->cells[i];
    }
    ships->count = kept;
    free(missing);
    return true;
}

static bool add_trail(Forecast *forecast, Motion motion, Error *error)
{
    return APPEND(error, forecast->trails, forecast->trail_count, forecast->trail_room,
                  (Trail){.motion = motion});
}

static bool moves_with(const ShipCell *ship, Motion motion)
{
    return ship->period == motion.period && ship->shift.row == motion.shift.row &&
           ship->shift.column == motion.shift.column;
}

/* Not collective. Sorts the ships into fleets, and makes each fleet's trail. `all_recur` is set to whether
 * every fleet gets its shape back when it is alone. */
static bool form_fleets(Forecast *forecast, bool *all_recur, Error *error)
{
    for (int64_t i = 0; i < forecast->ships.count; i++) {
        const ShipCell *ship = &forecast->ships.cells[i];
        int64_t fleet = 0;
        while (fleet < forecast->trail_count && !moves_with(ship, forecast->trails[fleet].motion))
            fleet++;
        if (fleet == forecast->trail_count)
            TRY(add_trail(forecast, (Motion){ship->period, ship->shift}, error));
        TRY(trail_add(&forecast->trails[fleet], (Footprint){.cell = ship->cell}, error));
    }
    forecast->fleet_count = forecast->trail_count;
    *all_recur = true;
    for (int64_t i = 0; i < forecast->fleet_count && *all_recur; i++)
        TRY(fleet_trace(&forecast->trails[i], stencil_of(forecast), torus_of(forecast), all_recur, error));
    return true;
}

/* Ends step 2 and begins step 3, which leaves only the ash in the block. */
static bool take_out_ships(Forecast *forecast, Error *error)
{
    Subdomain *own = forecast->present->own;
    TRY(drop_lost_ships(own->team, &forecast->ships, error));
    if (own->plan->boundary != BOUNDARY_TORUS && !is_on_plane(forecast) && forecast->ships.count) {
        forecast->stage = FORECAST_COLLISION; /* In a box, every ship comes to an edge. */
        return true;
    }
    bool all_recur = false;
    TRY(team_agree(own->team, form_fleets(forecast, &all_recur, error), error));
    if (!forecast->fleet_count || !all_recur) {
        give_up_on_fleets(forecast);
        return true;
    }
    forecast->stage = FORECAST_TIMING_ASH;
    restore_ash(forecast);
    forecast->ash_population = subdomain_population(own);
    team_sum(own->team, (uint64_t *)&forecast->ash_population, 1);
    return true;
}

/* One pass of step 2. The population is checked for max_period generations and one more of its own periods.
 * If p + q consecutive numbers have both the period p and the period q, they also have the period gcd(p, q),
 * by the theorem of Fine and Wilf. So if the present
 * proves to be ash and ships, the population keeps its period for ever. */
static bool look_ahead(Forecast *forecast, int64_t *budget, Error *error)
{
    int64_t lead = lead_of(forecast), cycle = forecast->population_period, last = forecast->max_period;
    if (lead == last + cycle)
        return take_out_ships(forecast, error);
    int64_t stop = lead >= last ? last + cycle : max64(lead + 1, last - TRACED_GENERATIONS);
    Counts counts[MAX_PASS_GENERATIONS];
    int64_t done = forecast_count_pass(forecast->present->own, stop - lead, counts, budget);
    for (int64_t i = 0; forecast->coming_populations && i < done; i++) {
        forecast->coming_populations[lead + i] = counts[i].population;
        forecast->coming_changes[lead + i] = counts[i].changes;
    }
    for (int64_t i = 0; cycle && i < done; i++)
        if (counts[i].population != forecast->populations[(lead + i) % cycle]) {
            forecast->stage = FORECAST_COLLISION;
            forecast->collision += lead + i + 1;
            return true;
        }
    look_for_ships(forecast);
    return true;
}

/* Not collective. Looks for meetings of a fleet with an earlier trail. A collision lowers `collision`, and
 * the harmless meetings become a new trail. */
static bool meet_fleet(Forecast *forecast, int64_t trail, int64_t fleet, Error *error)
{
    TRY(add_trail(forecast, (Motion){0}, error));
    Trail *ships = &forecast->trails[fleet], *contacts = &forecast->trails[forecast->trail_count - 1];
    const Stencil *stencil = stencil_of(forecast);
    Timetable table;
    bool ok = timetable_create(&table, &forecast->trails[trail], ships->motion, torus_of(forecast), error);
    contacts->motion = table.joint;
    for (int64_t i = 0; ok && i < ships->count; i++)
        ok = timetable_look_up(&table, ships->prints[i], stencil, &forecast->collision, contacts, error);
    timetable_free(&table);
    forecast->trail_count -= contacts->count == 0;
    return ok;
}

/* Not collective. Tests each fleet against the earlier fleets and against the trails of their harmless
 * meetings. Then it makes a timetable of every trail against the ash. */
static bool make_timetables(Forecast *forecast, Error *error)
{
    for (int64_t fleet = 1; fleet < forecast->fleet_count; fleet++)
        for (int64_t trail = 0, end = forecast->trail_count; trail < end; trail++)
            if (trail < fleet || trail >= forecast->fleet_count)
                TRY(meet_fleet(forecast, trail, fleet, error));
    forecast->timetables = memory_allocate(forecast->trail_count, sizeof(Timetable), error);
    TRY(forecast->timetables);
    for (int64_t i = 0; i < forecast->trail_count; i++)
        TRY(timetable_create(&forecast->timetables[i], &forecast->trails[i],
                             (Motion){.period = forecast->ash_period}, torus_of(forecast), error));
    return true;
}

/* Not collective. Sets the periods of the state and of the counts. Returns false if the counts' period is
 * above max_period, or if the state's is so long that the arithmetic would overflow. */
static bool find_periods(Forecast *forecast)
{
    const Stencil *stencil = stencil_of(forecast);
    int64_t laps = forecast->period = forecast->count_period = forecast->ash_period;
    for (const Trail *fleet = forecast->trails; fleet < forecast->trails + forecast->fleet_count; fleet++) {
        laps = saturating_lcm(laps, motion_lap(fleet->motion, torus_of(forecast)));
        if (laps > MAX_GENERATION)
            return false;
        forecast->period = saturating_lcm(forecast->period, fleet_period(fleet, torus_of(forecast)));
        forecast->count_period = saturating_lcm(forecast->count_period, fleet_count_period(fleet, stencil));
    }
    return forecast->count_period <= forecast->max_period;
}

/* There is no copy of the ash alone to compare with. So the ships are put back for a moment, and the block is
 * compared with the present. */
static bool ash_has_recurred(const Forecast *forecast)
{
    Subdomain *own = forecast->present->own;
    flip_ships(forecast, 0);
    bool differs = team_any(own->team, own->block && block_differs(own->block, forecast->present->block));
    flip_ships(forecast, 0);
    return !differs;
}

/* One generation of step 3. Once the ash has recurred, this sets the periods and prepares step 4. */
static bool time_ash(Forecast *forecast, int64_t *budget, Error *error)
{
    Subdomain *own = forecast->present->own;
    Counts counts;
    forecast_count_pass(own, 1, &counts, budget);
    if (counts.population != forecast->ash_population || !ash_has_recurred(forecast)) {
        if (lead_of(forecast) == forecast->max_period)
            give_up_on_fleets(forecast);
        return true;
    }
    forecast->ash_period = lead_of(forecast);
    if (!find_periods(forecast)) {
        give_up_on_fleets(forecast);
        return true;
    }
    forecast->stage = FORECAST_MEETING_ASH;
    /* In this stage, `collision` counts from the present and covers only this rank's findings. */
    forecast->collision = horizon_of(forecast);
    return team_agree(own->team, make_timetables(forecast, error), error);
}

static bool meet_ash_cell(void *context, Cell cell, int neighbourhood, Error *error)
{
    Forecast *forecast = context;
    Footprint print = {lead_of(forecast) - forecast->ash_period, cell, neighbourhood};
    for (int64_t i = 0; i < forecast->trail_count; i++)
        TRY(timetable_look_up(&forecast->timetables[i], print, stencil_of(forecast), &forecast->collision,
                              NULL, error));
    return true;
}

/* Collective. Returns the least value of any rank. team_max works on doubles, which cannot hold every
 * generation exactly, so the upper and lower 32 bits are compared in turn. */
static int64_t team_least(Team *team, int64_t value)
{
    double high = -(double)(value >> 32);
    team_max(team, &high, 1);
    double low = (int64_t)-high == value >> 32 ? -(double)(value & UINT32_MAX) : -(double)UINT32_MAX;
    team_max(team, &low, 1);
    return (int64_t)-high << 32 | (int64_t)-low;
}

/* Tests one phase of the ash against all trails, and steps to the next phase. This runs through the ash's
 * second period, since step 3 took the first. */
static bool meet_ash(Forecast *forecast, int64_t *budget, Error *error)
{
    Subdomain *own = forecast->present->own;
    Universe universe = forecast_outline(own);
    TRY(census_visit_neighbourhoods(own->team, &universe, subdomain_reader(own),
                                    (NeighbourhoodVisitor){meet_ash_cell, forecast}, error));
    subdomain_pass(own, &(Pass){.generations = 1});
    *budget = 0; /* Reading the whole universe may have taken as long as thousands of generations. */
    if (lead_of(forecast) == 2 * forecast->ash_period) {
        int64_t first = team_least(own->team, forecast->collision);
        forecast->stage = first == horizon_of(forecast) ? FORECAST_CLEAR : FORECAST_COLLISION;
        forecast->collision = saturating_add(forecast->present->generation, first);
    }
    return true;
}

/* One generation of the proof in clusters.h, which looks for the period of each cluster of cells. */
static bool time_clusters(Forecast *forecast, int64_t *budget, Error *error)
{
    Clusters *clusters = &forecast->clusters;
    Counts counts;
    TRY(lead_of(forecast) > 0 || clusters_begin(clusters, forecast->present, error));
    forecast_count_pass(forecast->present->own, 1, &counts, budget);
    TRY(clusters_note(clusters, forecast->present, counts, forecast->max_period, error));
    forecast->count_period = clusters->period;
    if (clusters->verdict != CLUSTERS_UNDECIDED)
        forecast->stage = clusters->verdict == CLUSTERS_PROVED ? FORECAST_CLEAR : FORECAST_UNKNOWN;
    return true;
}

bool forecast_step(Forecast *forecast, int64_t *budget, Error *error)
{
    switch (forecast->stage) {
    case FORECAST_UNSTARTED:
        return find_ships(forecast, error);
    case FORECAST_LOOKING_AHEAD:
        return look_ahead(forecast, budget, error);
    case FORECAST_TIMING_ASH:
        return time_ash(forecast, budget, error);
    case FORECAST_TIMING_CLUSTERS:
        return time_clusters(forecast, budget, error);
    default:
        return meet_ash(forecast, budget, error);
    }
}

void forecast_jump(const Forecast *forecast, int64_t generation, int64_t *budget)
{
    Subdomain *own = forecast->present->own;
    int64_t lead = generation - forecast->present->generation, phase = wrap64(lead, forecast->ash_period);
    restore_ash(forecast);
    for (Pass pass = {0}; lead_of(forecast) < phase; *budget -= pass.generations) {
        pass.generations = min64(subdomain_longest_pass(own), phase - lead_of(forecast));
        subdomain_pass(own, &pass);
    }
    flip_ships(forecast, lead);
    own->generation = generation;
}
