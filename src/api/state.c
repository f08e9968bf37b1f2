/* Exports a simulation as a LifeState in memory, and imports one. */
#include "create.h"

#include "base/memory.h"
#include "engine/bounds.h"
#include "engine/trees.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One allocation, which the state's pointers point into. The cells and the config follow the pieces. */
typedef struct {
    LifeState state;
    Spelling rule, neighbours;
    ShortText pattern_checksum, checksum;
    Region pieces[];
} Exported;

static int64_t bytes_in(Region piece, int bitplanes)
{
    return bitplanes * piece.rows * divide_up(piece.columns, 8);
}

/* Where a row of a band's bitplane lies among the bytes of a piece. */
static int64_t place_in(Region piece, const Band *band, int bitplane, int64_t row)
{
    return (bitplane * piece.rows + band->region.row - piece.row + row) * divide_up(piece.columns, 8) +
           (band->region.column - piece.column) / 8;
}

static void export_band(const Band *band, Region piece, uint8_t *bytes, CellSum *sum)
{
    int64_t length = divide_up(band->region.columns, 8);
    for (int bitplane = 0; bitplane < band->bitplanes; bitplane++) {
        band_pack_bitplane(band, bitplane);
        checksum_add_bitplane(sum, band->bytes, band->region, bitplane);
        for (int64_t row = 0; row < band->region.rows; row++)
            memcpy(bytes + place_in(piece, band, bitplane, row), band->bytes + row * length, (size_t)length);
    }
}

/* A state with all but its cells, and with room for so many bytes of pieces and cells. */
static Exported *export_description(const LifeSimulation *simulation, Region saved, int64_t bytes,
                                    Error *error)
{
    const Universe *universe = &simulation->settings.universe;
    int64_t config_bytes = (int64_t)strlen(simulation->config) + 1;
    int64_t origin = universe_origin(universe);
    Exported *all = memory_allocate(1, (int64_t)sizeof *all + bytes + config_bytes, error);
    if (!all)
        return NULL;
    char *config = (char *)all->pieces + bytes;
    memcpy(config, simulation->config, (size_t)config_bytes);
    all->rule = rule_spelling(&universe->rule);
    all->neighbours = neighbourhood_spelling(&universe->neighbours);
    all->pattern_checksum = short_text("%016" PRIx64, simulation->pattern_digest);
    all->state = (LifeState){
        .rows = universe->rows,
        .columns = universe->columns,
        .generation = simulation->generation,
        .boundary = boundary_name(universe->boundary),
        .rule = all->rule.text,
        .neighbours = all->neighbours.text,
        .config = config,
        .pattern_checksum = all->pattern_checksum.text,
        .planes = simulation->plan.stencil.bitplanes,
        .region = region_moved(saved, -origin, -origin),
    };
    return all;
}

/* Exports the cells of `own`, which is the simulation's subdomain or its twin's. With `in_pieces`, each
 * band that has cells becomes a piece. */
static LifeState *export_cells(LifeSimulation *simulation, Subdomain *own, bool in_pieces, Error *error)
{
    const Universe *universe = &simulation->settings.universe;
    const Block *block = subdomain_to_read(own);
    Region saved = subdomain_saved_region(own);
    int bitplanes = simulation->plan.stencil.bitplanes;
    int64_t count = 0, cell_bytes = in_pieces ? 0 : bytes_in(saved, bitplanes);
    for (Band band = block_bands_in(block, saved); in_pieces && band_next_occupied(&band, block); count++)
        cell_bytes += bytes_in(band.region, bitplanes);
    int64_t origin = universe_origin(universe);
    Exported *all =
        export_description(simulation, saved, count * (int64_t)sizeof(Region) + cell_bytes, error);
    if (!all)
        return NULL;
    uint8_t *cells = (uint8_t *)(all->pieces + count), *next = cells;
    Region *piece = all->pieces;
    CellSum sum = {0};
    for (Band band = block_bands_in(block, saved); band_next_occupied(&band, block);) {
        export_band(&band, in_pieces ? band.region : saved, next, &sum);
        if (in_pieces) {
            *piece++ = region_moved(band.region, -origin, -origin);
            next += bytes_in(band.region, bitplanes);
        }
    }
    if (!subdomain_is_sound(own, error)) {
        free(all);
        return NULL;
    }
    all->checksum = checksum_text(sum, simulation->generation, universe);
    all->state.checksum = all->checksum.text;
    all->state.population = (int64_t)sum.population;
    all->state.cells = in_pieces ? NULL : cells;
    all->state.pieces = all->pieces;
    all->state.piece_count = count;
    all->state.piece_cells = in_pieces ? cells : NULL;
    return &all->state;
}

static LifeState *export_tree(LifeSimulation *simulation, Error *error)
{
    const Quadtree *tree = block_quadtree(simulation_cells(simulation));
    Exported *all = export_description(simulation, subdomain_saved_region(&simulation->own), 0, error);
    if (!all)
        return NULL;
    LifeState *state = &all->state;
    if (!quadtree_pack(tree, &state->tree, error)) {
        life_state_free(state);
        return NULL;
    }
    all->checksum = packed_tree_checksum(&state->tree, state->generation, &simulation->settings.universe);
    state->tree_checksum = all->checksum.text;
    state->population = quadtree_population(tree);
    return state;
}

typedef enum { EXPORT_WHOLE, EXPORT_PIECES, EXPORT_AS_SAVED } ExportForm;

static LifeState *export_state(LifeSimulation *simulation, ExportForm form, Error *error)
{
    if (simulation->team->size > 1) {
        error_set(error, STATUS_BAD_INPUT,
                  "a simulation that is spread over several ranks can only be saved to a file");
        return NULL;
    }
    if (!describe_start(simulation, error))
        return NULL;
    if (form == EXPORT_AS_SAVED && subdomain_is_large_tree(&simulation->own))
        return export_tree(simulation, error);
    if (!subdomain_check_cells_fit(&simulation->own, "exporting", error))
        return NULL;
    bool in_pieces = form != EXPORT_WHOLE;
    LifeState *state = export_cells(simulation, &simulation->own, in_pieces, error);
    if (!state || !simulation->twin)
        return state;
    state->twin = export_cells(simulation, simulation->twin, in_pieces, error);
    if (state->twin)
        return state;
    free(state);
    return NULL;
}

LifeState *life_export(LifeSimulation *simulation, LifeError *error)
{
    return export_state(simulation, EXPORT_WHOLE, error);
}

LifeState *life_export_pieces(LifeSimulation *simulation, LifeError *error)
{
    return export_state(simulation, EXPORT_PIECES, error);
}

LifeState *life_export_compact(LifeSimulation *simulation, LifeError *error)
{
    return export_state(simulation, EXPORT_AS_SAVED, error);
}

void life_state_free(LifeState *state)
{
    if (!state)
        return;
    free((void *)state->twin);
    packed_tree_free(&state->tree);
    free(state);
}

static bool import_piece(const Plan *plan, Block *block, Region piece, const uint8_t *bytes, Error *error)
{
    Region plane = {-PLANE_ORIGIN, -PLANE_ORIGIN, 4 * PLANE_ORIGIN, 4 * PLANE_ORIGIN};
    if (!region_holds(plane, piece) || piece.column % 8)
        return fail(error, "the state is corrupt: the place of its cells is wrong");
    piece = region_moved(piece, plan->box.row, plan->box.column);
    for (Band band = block_bands_in(block, piece); band_next(&band);) {
        int64_t length = divide_up(band.region.columns, 8);
        for (int bitplane = 0; bitplane < band.bitplanes; bitplane++) {
            for (int64_t row = 0; row < band.region.rows; row++)
                memcpy(band.bytes + row * length, bytes + place_in(piece, &band, bitplane, row),
                       (size_t)length);
            band_unpack_bitplane(&band, bitplane);
        }
        band_write(&band, block);
    }
    return true;
}

/* Whether the state has the arrays for its cells. A state with no checksum holds a tree. The tree's fields
 * are read only then, as life.h promises. */
static bool has_cells(const LifeState *state)
{
    return state->checksum ? state->cells || state->piece_cells
                           : state->tree_checksum && state->tree.leaves && state->tree.nodes;
}

static bool import_tree(LifeSimulation *simulation, const LifeState *state, Error *error)
{
    const Subdomain *own = &simulation->own;
    StoredTree stored = {state->tree, {0, 0, 2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN}, state->population, false};
    if (!own->plan->is_plane || state->planes > 1 || !packed_tree_check(&state->tree, error))
        return fail(error, "the state is corrupt: it has no valid tree on the plane");
    ShortText checksum =
        packed_tree_checksum(&state->tree, state->generation, &simulation->settings.universe);
    if (strcmp(checksum.text, state->tree_checksum) != 0)
        return fail(error, "the state is corrupt: its tree does not match its checksum");
    if (stored_tree_load(&stored, own->block, &own->plan->cut, 0, error))
        return subdomain_is_sound(own, error);
    if (stored.is_corrupt)
        error_prefix(error, "the state is corrupt: ");
    return false;
}

static bool fill_from(LifeSimulation *simulation, Subdomain *own, const LifeState *state, Error *error)
{
    if (!state || !has_cells(state))
        return refuse(error, "the state lacks a checksum, its cells or its twin");
    const Plan *plan = &simulation->plan;
    Region universe = life_universe(simulation);
    if (state->rows != universe.rows || state->columns != universe.columns ||
        state->planes != plan->stencil.bitplanes || state->generation < 0 ||
        state->generation > MAX_GENERATION)
        return fail(error, "the state is corrupt: its size or its generation is wrong");
    simulation_cells_to_fill(simulation, state->generation);
    if (!state->checksum)
        return import_tree(simulation, state, error);
    Block *block = own->block;
    TRY(!state->cells ||
        import_piece(plan, block, plan->is_plane ? state->region : universe, state->cells, error));
    for (int64_t i = 0, at = 0; !state->cells && i < state->piece_count; i++) {
        TRY(import_piece(plan, block, state->pieces[i], state->piece_cells + at, error));
        at += bytes_in(state->pieces[i], plan->stencil.bitplanes);
    }
    CellSum sum = subdomain_sum(own);
    TRY(subdomain_is_sound(own, error));
    if (strcmp(checksum_text(sum, state->generation, &simulation->settings.universe).text, state->checksum) !=
        0)
        return fail(error, "the state is corrupt: its checksum does not match its content");
    return (int64_t)sum.population == state->population ||
           fail(error, "the state is corrupt: its population does not match its cells");
}

LifeSimulation *life_import(const LifeState *state, const char *const *settings, const LifeLog *log,
                            LifeError *error)
{
    if (!state->config || !state->pattern_checksum || !has_cells(state)) {
        error_set(error, STATUS_BAD_INPUT, "the state lacks its config, a checksum or its cells");
        return NULL;
    }
    Team alone = {.size = 1};
    SavedRun run = {"the state's config", state->config, strtoull(state->pattern_checksum, NULL, 16),
                    state->population};
    LifeSimulation *simulation = create_continuation(&alone, run, settings, log, error);
    if (simulation && (!simulation->twin || fill_from(simulation, simulation->twin, state->twin, error)) &&
        fill_from(simulation, &simulation->own, state, error))
        return simulation;
    life_destroy(simulation);
    return NULL;
}
