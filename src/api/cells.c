/* Reads and changes a simulation's cells, which callers have as one byte each. */
#include "engine/gather.h"
#include "engine/simulation.h"

#include "base/bits.h"
#include "base/memory.h"
#include "model/planes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t LOW_BITS = 0x0101010101010101U;

/* Eight cells at a time: a multiplication copies each bit to its byte, or each byte's bit to its place. */
static void unpack_row(uint8_t *cells, const uint64_t *plain, int64_t columns)
{
    int64_t column = 0;
    for (; column + 8 <= columns; column += 8) {
        uint64_t spread = (((const uint8_t *)plain)[column / 8] * LOW_BITS) & 0x8040201008040201U;
        spread = (spread + 0x7F * LOW_BITS) >> 7 & LOW_BITS;
        memcpy(cells + column, &spread, sizeof spread);
    }
    for (; column < columns; column++)
        cells[column] = (uint8_t)bits_get(plain, column, 1);
}

static void pack_row(uint64_t *plain, const uint8_t *cells, int64_t columns)
{
    int64_t column = 0;
    for (uint64_t bytes; column + 8 <= columns; column += 8) {
        memcpy(&bytes, cells + column, sizeof bytes);
        uint64_t alive = (((bytes & 0x7F * LOW_BITS) + 0x7F * LOW_BITS) | bytes) >> 7 & LOW_BITS;
        bits_put(plain, column, 8, alive * 0x0102040810204080U >> 56);
    }
    for (; column < columns; column++)
        bits_put(plain, column, 1, cells[column] != 0);
}

static void pack_states(const Band *band, int64_t row, const uint8_t *cells)
{
    uint64_t *plain = band->words + row * band->stride;
    plain[band->pitch - 1] = 0;
    if (band->planes == 1)
        pack_row(plain, cells, band->region.columns);
    else
        planes_from_states(plain, band->pitch, band->planes, cells, band->region.columns);
}

/* Each rank looks at the cells that it takes. */
static bool check_states(const LifeSimulation *simulation, Region region, const uint8_t *cells, int64_t pitch,
                         Error *error)
{
    int states = rule_states(&simulation->settings.universe.rule);
    Region part = region_intersection(region, simulation->own.region);
    for (int64_t row = part.row; states > 2 && row < part.row + part.rows; row++)
        for (int64_t column = part.column; column < part.column + part.columns; column++) {
            int state = cells[(row - region.row) * pitch + column - region.column];
            if (state >= states)
                return refuse(error,
                              "the cell %" PRId64 ",%" PRId64
                              " is given state %d; the rule has the states 0 to %d",
                              row, column, state, states - 1);
        }
    return true;
}

static bool check_region(const LifeSimulation *simulation, Region region, Error *error)
{
    Region universe = life_universe(simulation);
    if (region.row >= 0 && region.column >= 0 && region.rows >= 0 && region.columns >= 0 &&
        region.rows <= universe.rows - region.row && region.columns <= universe.columns - region.column)
        return true;
    return refuse(error,
                  "%" PRId64 " x %" PRId64 " cells at row %" PRId64 ", column %" PRId64
                  " are not inside the universe of %" PRId64 " x %" PRId64,
                  region.rows, region.columns, region.row, region.column, universe.rows, universe.columns);
}

bool life_read(LifeSimulation *simulation, LifeRegion region, uint8_t *cells, int64_t pitch, LifeError *error)
{
    int64_t words = words_for(region.columns);
    int planes = simulation->plan.stencil.planes;
    uint64_t *plain = check_region(simulation, region, error)
                          ? memory_allocate(planes * region.rows * words, sizeof *plain, error)
                          : NULL;
    bool ok = team_agree(simulation->team, plain != NULL, error) &&
              subdomain_gather(&simulation->own, region, plain, words, error);
    for (int64_t row = 0; ok && words && row < region.rows; row++)
        if (planes == 1)
            unpack_row(cells + row * pitch, plain + row * words, region.columns);
        else
            planes_to_states(cells + row * pitch, plain + row * planes * words, words, planes,
                             region.columns);
    free(plain);
    return ok;
}

static Block *cells_to_edit(LifeSimulation *simulation)
{
    simulation->is_edited = true;
    return simulation_cells_to_fill(simulation, simulation->generation);
}

bool life_write(LifeSimulation *simulation, LifeRegion region, const uint8_t *cells, int64_t pitch,
                LifeError *error)
{
    if (!team_agree(simulation->team,
                    check_region(simulation, region, error) &&
                        check_states(simulation, region, cells, pitch, error),
                    error))
        return false;
    Block *block = cells_to_edit(simulation);
    const Subdomain *own = &simulation->own;
    region.row -= own->region.row;
    region.column -= own->region.column;
    for (Band band = block_bands_in(block, region); band_next(&band);) {
        Region part = band.region;
        for (int64_t row = 0; row < part.rows; row++)
            pack_states(&band, row,
                        cells + (part.row + row - region.row) * pitch + part.column - region.column);
        band_write(&band, block);
    }
    return subdomain_is_sound(own, error);
}

bool life_flip(LifeSimulation *simulation, int64_t row, int64_t column, LifeError *error)
{
    Region universe = life_universe(simulation), own = life_block(simulation);
    if (row < 0 || row >= universe.rows || column < 0 || column >= universe.columns)
        return refuse(error,
                      "the cell %" PRId64 ",%" PRId64 " is outside the universe; rows go from 0 to %" PRId64
                      " and columns from 0 to %" PRId64,
                      row, column, universe.rows - 1, universe.columns - 1);
    Block *block = cells_to_edit(simulation);
    if (!region_is_empty(region_intersection(own, (Region){row, column, 1, 1})))
        block_edit(block, (CellWord){row - own.row, column - own.column, 1}, CELLS_FLIP);
    return team_is_sound(simulation->team, error);
}
