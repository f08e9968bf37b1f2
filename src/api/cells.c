/* Reads and changes a simulation's cells, which callers have as one byte each. */
#include "engine/bounds.h"
#include "engine/gather.h"
#include "engine/simulation.h"

#include "base/bits.h"
#include "base/memory.h"
#include "model/bitplanes.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdlib.h>

/* The edges of a torus cut a region into four quarters, of unequal size. Some may be empty. */
enum { QUARTERS = 4 };

typedef struct {
    Region region;
    int64_t offset; /* of its first cell in the caller's array */
} Quarter;

/* Checks a caller's region, and cuts it into quarters in the engine's rows and columns. */
static bool cut_region(const LifeSimulation *simulation, Region region, int64_t pitch,
                       Quarter quarters[QUARTERS], Error *error)
{
    int64_t origin = universe_origin(&simulation->settings.universe);
    Region universe = region_moved(universe_limits(&simulation->settings.universe), -origin, -origin);
    bool wraps = simulation->settings.universe.boundary == BOUNDARY_TORUS;
    Cell corner = wraps ? (Cell){wrap64(region.row, universe.rows), wrap64(region.column, universe.columns)}
                        : (Cell){region.row, region.column};
    if (!region_holds(universe, wraps ? (Region){0, 0, region.rows, region.columns} : region))
        return refuse(error,
                      "%" PRId64 " x %" PRId64 " cells at row %" PRId64 ", column %" PRId64
                      " are not inside the universe of %" PRId64 " x %" PRId64,
                      region.rows, region.columns, region.row, region.column, universe.rows,
                      universe.columns);
    for (int i = 0; i < QUARTERS; i++) {
        Region moved = {corner.row - i / 2 * universe.rows, corner.column - i % 2 * universe.columns,
                        region.rows, region.columns};
        Region quarter = region_intersection(moved, universe);
        quarters[i] = region_is_empty(quarter)
                          ? (Quarter){0}
                          : (Quarter){region_moved(quarter, origin, origin),
                                      (quarter.row - moved.row) * pitch + quarter.column - moved.column};
    }
    return true;
}

/* Returns the index of the first value that is at least `least`, or `count` if there is none. Usually
 * there is none, and the first loop, which the compiler vectorises, finds that out quickly. */
static int64_t first_at_least(const uint8_t *values, int64_t count, int least)
{
    uint8_t most = 0;
    for (int64_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    int64_t first = most < least ? count : 0;
    while (first < count && values[first] < least)
        first++;
    return first;
}

/* Refuses a value that is not a state of the rule. Each rank checks only the cells in its own block. */
static bool check_states(const LifeSimulation *simulation, Quarter quarter, const uint8_t *cells,
                         int64_t pitch, Error *error)
{
    int states = rule_states(&simulation->settings.universe.rule);
    Region region = quarter.region, part = region_intersection(region, simulation->own.region);
    for (int64_t row = part.row; states > 2 && !region_is_empty(part) && row < part.row + part.rows; row++) {
        const uint8_t *line =
            cells + quarter.offset + (row - region.row) * pitch + part.column - region.column;
        int64_t wrong = first_at_least(line, part.columns, states);
        if (wrong < part.columns)
            return refuse(
                error, "the cell %" PRId64 ",%" PRId64 " is given state %d; the rule has the states 0 to %d",
                row - simulation->plan.box.row, part.column + wrong - simulation->plan.box.column,
                line[wrong], states - 1);
    }
    return true;
}

bool life_read(LifeSimulation *simulation, LifeRegion region, uint8_t *cells, int64_t pitch, LifeError *error)
{
    int64_t words = words_for(region.columns);
    int bitplanes = simulation->plan.stencil.bitplanes;
    Quarter quarters[QUARTERS] = {0};
    uint64_t *plain = cut_region(simulation, region, pitch, quarters, error)
                          ? memory_allocate(bitplanes * region.rows * words, sizeof *plain, error)
                          : NULL;
    bool ok = team_agree(simulation->team, plain != NULL, error);
    for (const Quarter *quarter = quarters; ok && quarter < quarters + QUARTERS; quarter++) {
        ok = subdomain_gather(&simulation->own, quarter->region, plain, words, error);
        for (int64_t row = 0; ok && row < quarter->region.rows; row++) {
            uint8_t *first = cells + quarter->offset + row * pitch;
            bitplanes_to_states(first, plain + row * bitplanes * words, words, bitplanes,
                                quarter->region.columns);
        }
    }
    free(plain);
    return ok;
}

static Block *cells_to_edit(LifeSimulation *simulation)
{
    simulation->is_edited = true;
    simulation->next_limit_check = 0;
    return simulation_cells_to_fill(simulation, simulation->generation);
}

static void write_quarter(const Subdomain *own, Block *block, Block *twin, Quarter quarter,
                          const uint8_t *cells, int64_t pitch)
{
    Region region = region_moved(quarter.region, -own->region.row, -own->region.column);
    for (Band band = block_bands_in(block, region); band_next(&band);) {
        Region part = band.region;
        int64_t first = quarter.offset + (part.row - region.row) * pitch + part.column - region.column;
        for (int64_t row = 0; row < part.rows; row++)
            bitplanes_from_states(band.words + row * band.stride, band.pitch, band.bitplanes,
                                  cells + first + row * pitch, part.columns);
        band_write(&band, block);
        if (twin)
            band_write(&band, twin);
    }
}

bool life_write(LifeSimulation *simulation, LifeRegion region, const uint8_t *cells, int64_t pitch,
                LifeError *error)
{
    Quarter quarters[QUARTERS] = {0};
    bool ok = cut_region(simulation, region, pitch, quarters, error);
    for (int i = 0; ok && i < QUARTERS; i++)
        ok = check_states(simulation, quarters[i], cells, pitch, error);
    TRY(team_agree(simulation->team, ok, error));
    Block *block = cells_to_edit(simulation);
    for (int i = 0; i < QUARTERS; i++)
        write_quarter(&simulation->own, block, simulation_twin_cells(simulation), quarters[i], cells, pitch);
    return subdomain_is_sound(&simulation->own, error);
}

bool life_flip(LifeSimulation *simulation, int64_t row, int64_t column, LifeError *error)
{
    TRY(universe_check_cell(&simulation->settings.universe, (Cell){row, column}, error));
    Region own = simulation->own.region, box = simulation->plan.box;
    Region cell = {box.row + row, box.column + column, 1, 1};
    Block *blocks[] = {cells_to_edit(simulation), simulation_twin_cells(simulation)};
    for (int i = 0; i < COUNT_OF(blocks) && blocks[i] && region_holds(own, cell); i++)
        block_edit(blocks[i], (CellWord){cell.row - own.row, cell.column - own.column, 1}, CELLS_FLIP);
    return team_is_sound(simulation->team, error);
}

bool life_bounds(LifeSimulation *simulation, LifeRegion *bounds, LifeError *error)
{
    simulation_cells(simulation);
    Region box = simulation->plan.box;
    *bounds = region_moved(subdomain_bounds(&simulation->own), -box.row, -box.column);
    return subdomain_is_sound(&simulation->own, error);
}
