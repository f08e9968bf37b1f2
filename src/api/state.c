/* A simulation as a LifeState, and back. */
#include "create.h"

#include "base/memory.h"
#include "engine/bounds.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One allocation, which the state's pointers point into. The config follows the cells. */
typedef struct {
    LifeState state;
    Spelling rule, neighbours;
    ShortText pattern_checksum, checksum;
    uint8_t bytes[];
} Exported;

LifeState *life_export(LifeSimulation *simulation, LifeError *error)
{
    if (simulation->team->size > 1) {
        error_set(error, STATUS_BAD_INPUT,
                  "a simulation that is spread over several ranks can only be saved to a file");
        return NULL;
    }
    if (!describe_start(simulation, error))
        return NULL;
    const Universe *universe = &simulation->settings.universe;
    const Block *block = simulation_cells(simulation);
    Region saved = subdomain_saved_region(&simulation->own);
    int64_t width = divide_up(saved.columns, 8), config_bytes = (int64_t)strlen(simulation->config) + 1;
    int planes = simulation->plan.stencil.planes;
    int64_t plane_bytes = saved.rows * width;
    Exported *all = memory_allocate(1, (int64_t)sizeof *all + planes * plane_bytes + config_bytes, error);
    if (!all)
        return NULL;
    CellSum sum = {0};
    for (Band band = block_bands_in(block, saved); band_next_occupied(&band, block);)
        for (int plane = 0; plane < planes; plane++) {
            band_pack_plane(&band, plane);
            checksum_add_plane(&sum, band.bytes, band.region, plane);
            int64_t length = divide_up(band.region.columns, 8);
            for (int64_t row = 0; row < band.region.rows; row++)
                memcpy(all->bytes + plane * plane_bytes + (band.region.row - saved.row + row) * width +
                           (band.region.column - saved.column) / 8,
                       band.bytes + row * length, (size_t)length);
        }
    if (!subdomain_is_sound(&simulation->own, error)) {
        free(all);
        return NULL;
    }
    all->checksum = checksum_text(sum, simulation->generation, universe);
    all->rule = rule_spelling(&universe->rule);
    all->neighbours = neighbourhood_spelling(&universe->neighbours);
    (void)snprintf(all->pattern_checksum.text, sizeof all->pattern_checksum.text, "%016" PRIx64,
                   simulation->pattern_digest);
    all->state = (LifeState){
        .rows = universe->rows,
        .columns = universe->columns,
        .generation = simulation->generation,
        .population = (int64_t)sum.population,
        .boundary = boundary_name(universe->boundary),
        .rule = all->rule.text,
        .neighbours = all->neighbours.text,
        .config = memcpy(all->bytes + planes * plane_bytes, simulation->config, (size_t)config_bytes),
        .pattern_checksum = all->pattern_checksum.text,
        .checksum = all->checksum.text,
        .cells = all->bytes,
        .planes = planes,
        .region = region_moved(saved, -universe_origin(universe), -universe_origin(universe)),
    };
    return &all->state;
}

void life_state_free(LifeState *state)
{
    free(state);
}

static bool fill_from(LifeSimulation *simulation, const LifeState *state, Error *error)
{
    Region universe = life_universe(simulation);
    Region saved = simulation->plan.is_plane ? state->region : universe;
    if (!region_holds((Region){-PLANE_ORIGIN, -PLANE_ORIGIN, 4 * PLANE_ORIGIN, 4 * PLANE_ORIGIN}, saved) ||
        saved.column % 8 || state->rows != universe.rows || state->columns != universe.columns ||
        state->planes != simulation->plan.stencil.planes || state->generation < 0 ||
        state->generation > MAX_GENERATION)
        return fail(error, "the state is damaged: its size or its generation is wrong");
    Block *block = simulation_cells_to_fill(simulation, state->generation);
    int64_t width = divide_up(saved.columns, 8);
    saved = region_moved(saved, simulation->plan.box.row, simulation->plan.box.column);
    for (Band band = block_bands_in(block, saved); band_next(&band);) {
        for (int plane = 0; plane < state->planes; plane++) {
            int64_t length = divide_up(band.region.columns, 8);
            for (int64_t row = 0; row < band.region.rows; row++)
                memcpy(band.bytes + row * length,
                       state->cells + (plane * saved.rows + band.region.row - saved.row + row) * width +
                           (band.region.column - saved.column) / 8,
                       (size_t)length);
            band_unpack_plane(&band, plane);
        }
        band_write(&band, block);
    }
    CellSum sum = simulation_sum(simulation);
    TRY(subdomain_is_sound(&simulation->own, error));
    if (strcmp(checksum_text(sum, state->generation, &simulation->settings.universe).text, state->checksum) !=
        0)
        return fail(error, "the state is damaged: its checksum does not match its content");
    return (int64_t)sum.population == state->population ||
           fail(error, "the state is damaged: its population does not match its cells");
}

LifeSimulation *life_import(const LifeState *state, const char *const *settings, const LifeLog *log,
                            LifeError *error)
{
    if (!state->config || !state->pattern_checksum || !state->checksum || !state->cells) {
        error_set(error, STATUS_BAD_INPUT, "the state lacks its config, a checksum or its cells");
        return NULL;
    }
    Team alone = {.size = 1};
    SavedRun run = {"the state's config", state->config, strtoull(state->pattern_checksum, NULL, 16),
                    state->population};
    LifeSimulation *simulation = create_continuation(&alone, run, settings, log, error);
    if (simulation && fill_from(simulation, state, error))
        return simulation;
    life_destroy(simulation);
    return NULL;
}
