/* The ways to make a simulation: from settings, from cells, or from a saved state. */
#include "create.h"

#include "base/memory.h"
#include "base/version.h"
#include "engine/bounds.h"
#include "engine/gather.h"
#include "engine/trees.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *life_version(void)
{
    return SOFTWARE_VERSION;
}

/* Gives every rank the text of rank 0's settings. */
static bool record_config(LifeSimulation *simulation, const Settings *settings, Error *error)
{
    Team *team = simulation->team;
    free(simulation->config);
    simulation->config = NULL;
    TRY(team_root_does(team, (simulation->config = settings_text(settings, error)) != NULL, error));
    return team_broadcast_text(team, &simulation->config, error);
}

/* Makes a simulation with no cells in it. Rank 0 passes the settings, and the other ranks receive them.
 * The plan needs the density of the cells to come. That is estimated from `pattern`, or from `population`
 * if `pattern` is NULL. */
static LifeSimulation *create_empty(Team *team, Settings *settings, const StartPattern *pattern,
                                    int64_t population, const Log *log, Error *error)
{
    Plan plan;
    start_share_settings(team, settings);
    double cells = (double)settings->universe.rows * (double)settings->universe.columns;
    double density = pattern ? start_density(pattern, settings) : (double)population / cells;
    if (!plan_make(&plan, team, settings, team->size, density, team_is_root(team) ? log : NULL, error))
        return NULL;
    LifeSimulation *simulation = simulation_create(team, settings, &plan, error);
    if (simulation && record_config(simulation, settings, error))
        return simulation;
    life_destroy(simulation);
    return NULL;
}

LifeSimulation *create_at_start(Team *team, const Request *request, StartPattern *pattern, const Log *log,
                                Error *error)
{
    Settings resolved = {0};
    LifeSimulation *simulation = NULL;
    bool ok = team_agree(team, !request || start_resolve(pattern, request, &resolved, error), error) &&
              (simulation = create_empty(team, &resolved, pattern, 0, log, error));
    if (ok) {
        simulation->pattern_digest = pattern->digest;
        simulation_cells_to_fill(simulation, 0);
        ok = start_fill(&simulation->own, &resolved.start, pattern, error) &&
             simulation_start_twin(simulation, error);
    }
    settings_free(&resolved);
    if (ok)
        return simulation;
    life_destroy(simulation);
    return NULL;
}

LifeSimulation *create_from_settings(Team *team, const char *const *settings, const StateFormat *format,
                                     const Log *log, Error *error)
{
    Request *request = team_is_root(team) ? request_from_settings(settings, log, error) : NULL;
    StartPattern pattern = {0};
    bool ok = team_agree(team, request || !team_is_root(team), error) &&
              start_pattern_open(&pattern, team, request ? request_preview(request)->start.pattern : NULL,
                                 format, log, error);
    LifeSimulation *simulation = ok ? create_at_start(team, request, &pattern, log, error) : NULL;
    start_pattern_close(&pattern);
    request_free(request);
    /* The simulation has a team of its own, so only this one knows if a part of the pattern could not be
     * read. */
    if (!simulation || team_agree(team, true, error))
        return simulation;
    life_destroy(simulation);
    return NULL;
}

/* The sum that a saved state's checksum is made from: that of its cells, or that of a large tree. */
static bool sum_as_saved(LifeSimulation *simulation, CellSum *sum, Error *error)
{
    if (!subdomain_is_large_tree(&simulation->own)) {
        *sum = simulation_sum(simulation);
        return true;
    }
    const Quadtree *tree = block_quadtree(simulation->own.block);
    PackedTree packed = {0};
    bool ok = team_root_does(simulation->team, quadtree_pack(tree, &packed, error), error);
    *sum =
        ok && tree ? (CellSum){packed_tree_sum(&packed), (uint64_t)quadtree_population(tree)} : (CellSum){0};
    packed_tree_free(&packed);
    team_broadcast(simulation->team, sum, sizeof *sum);
    return ok;
}

/* The state is first imported as a simulation of its own. That checks the state, and lets any region of it
 * be read. */
LifeSimulation *life_create_with_pattern(const LifeState *pattern, const char *const *settings,
                                         const LifeLog *log, LifeError *error)
{
    Request *request = request_from_settings(settings, log, error);
    const char *name = request ? request_preview(request)->start.pattern : NULL;
    bool ok = request && ((name && !pattern_is_inline(name)) ||
                          refuse(error, "start.pattern must name the file that the state was read from"));
    LifeSimulation *source = ok ? life_import(pattern, NULL, NULL, error) : NULL, *simulation = NULL;
    CellSum sum;
    if (source && sum_as_saved(source, &sum, error)) {
        SavedState state = {.universe = source->settings.universe,
                            .generation = source->generation,
                            .sum = sum,
                            .reader = subdomain_reader(&source->own),
                            .box = subdomain_saved_region(&source->own),
                            .tree = block_quadtree(source->own.block)};
        StartPattern start = {0};
        start_pattern_from_state(&start, &state);
        simulation = create_at_start(source->team, request, &start, log, error);
    }
    life_destroy(source);
    request_free(request);
    return simulation;
}

static bool resolve_continuation(SavedRun run, const char *const *settings, const Log *log,
                                 Settings *resolved, Error *error)
{
    Settings stored = {0};
    Request *request = request_from_settings(settings, log, error);
    bool ok = request && settings_from_text(&stored, run.config, run.name, error) &&
              request_resolve(request, &(Inheritance){.checkpoint = &stored}, resolved, error);
    settings_free(&stored);
    request_free(request);
    return ok;
}

LifeSimulation *create_continuation(Team *team, SavedRun run, const char *const *settings, const Log *log,
                                    Error *error)
{
    Settings resolved = {0};
    LifeSimulation *simulation = NULL;
    if (team_root_does(team, resolve_continuation(run, settings, log, &resolved, error), error))
        simulation = create_empty(team, &resolved, NULL, max64(run.population, 0), log, error);
    if (simulation)
        simulation->pattern_digest = run.pattern_digest;
    settings_free(&resolved);
    return simulation;
}

/* Once cells or settings have been changed, no start leads to the present state. So the config gets an
 * empty [start], and the pattern digest gets a value that no start has. That keeps a later job from
 * computing the run again from generation 0. */
bool describe_start(LifeSimulation *simulation, Error *error)
{
    if (!simulation->is_edited)
        return true;
    TRY(record_config(simulation, &simulation->settings, error));
    CellSum sum;
    TRY(sum_as_saved(simulation, &sum, error));
    simulation->pattern_digest = mix64(sum.sum ^ mix64((uint64_t)simulation->generation)) | 1;
    simulation->is_edited = false;
    return true;
}

const char *life_settings(LifeSimulation *simulation, LifeError *error)
{
    return describe_start(simulation, error) ? simulation->config : NULL;
}

LifeSimulation *life_create(const char *const *settings, const LifeLog *log, LifeError *error)
{
    Team alone = {.size = 1};
    return create_from_settings(&alone, settings, NULL, log, error);
}

LifeSimulation *life_create_from_cells(const uint8_t *cells, int64_t rows, int64_t columns, int64_t pitch,
                                       const char *const *settings, const LifeLog *log, LifeError *error)
{
    ShortText height = short_text("universe.rows=%" PRId64, rows);
    ShortText width = short_text("universe.columns=%" PRId64, columns);
    const char *const implied[] = {height.text, width.text, "start.density=0", "start.pattern=none",
                                   "start.flip=none"};
    int64_t count = 0;
    while (settings && settings[count])
        count++;
    const char **all = memory_allocate(COUNT_OF(implied) + count + 1, sizeof *all, error);
    if (!all)
        return NULL;
    for (int64_t i = 0; i < COUNT_OF(implied) + count; i++)
        all[i] = i < COUNT_OF(implied) ? implied[i] : settings[i - COUNT_OF(implied)];
    /* Where the caller's settings read well alone and not with ours, they contradict the array. */
    Request *alone = request_from_settings(settings, NULL, error);
    Request *together = alone ? request_from_settings(all, NULL, error) : NULL;
    if (alone && !together)
        error_prefix(error, "the array of %" PRId64 " x %" PRId64 " gives the size and all the cells: ", rows,
                     columns);
    LifeSimulation *simulation = together ? life_create(all, log, error) : NULL;
    request_free(together);
    request_free(alone);
    free((void *)all);
    if (simulation && life_write(simulation, (Region){0, 0, rows, columns}, cells, pitch, error) &&
        simulation_start_twin(simulation, error))
        return simulation;
    life_destroy(simulation);
    return NULL;
}
