/* A request is read once, into layers, and merged twice. The preview, from the layers alone, says where the
 * checkpoint and the pattern are. Once those are open, request_resolve adds what they supply. */
#include "config/request.h"

#include "arguments.h"
#include "base/log.h"
#include "base/memory.h"
#include "inherit.h"
#include "ini_file.h"
#include "moved.h"
#include "request_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>

bool request_refresh(Request *request, Error *error)
{
    Provisional provisional = request->defaults;
    TRY(provisional_merge(&provisional, NULL, layers_of(request), error));
    settings_free(&request->preview.settings);
    request->preview = provisional;
    return settings_copy(&request->preview.settings, &provisional.settings, error);
}

bool request_is_study(const Request *request)
{
    for (const Layer *layer = request->layers; layer < request->layers + LAYER_COUNT; layer++)
        for (int i = 0; i < setting_count; i++)
            if (layer->listed[i].text || (layer->given[i].text && setting_table[i].flags & OF_STUDY))
                return true;
    return false;
}

static bool asks_for_something(const Request *request)
{
    for (int i = 0; i < setting_count; i++)
        if (layers_winner(layers_of(request), &setting_table[i]))
            return true;
    return request->options.help || request->options.version || request->options.check ||
           request->options.benchmark || request_is_study(request);
}

static bool fill_request(Request *request, int argc, char **argv, Error *error)
{
    const char *config = NULL;
    Layer *file = &request->layers[CONFIG_FILE], *command_line = &request->layers[COMMAND_LINE];
    TRY(arguments_read(argc, argv, &request->options, command_line, &config, error));
    if (!config && !asks_for_something(request))
        return refuse(error,
                      "give a config file, or settings such as start.pattern=glider; --help lists them");
    if (config) {
        TRY(layer_read_file(file, config, error));
        TRY(layer_given(command_line, SETTING(start.pattern)) || layer_follow_move(file, config, error));
    }
    return request_refresh(request, error);
}

Request *request_create(const Log *log, Error *error)
{
    Request *request = memory_allocate(1, sizeof *request, error);
    if (!request)
        return NULL;
    request->log = request->layers[CONFIG_FILE].log = log;
    request->layers[DEFAULTS].is_from_program = request->layers[MEMBER].is_from_program = true;
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (!setting->short_for) /* The table's own defaults are all valid, and allocate nothing. */
            (void)setting->type->read(setting, (Value){setting->default_text, NULL}, &request->defaults,
                                      error);
    return request;
}

Request *request_read(int argc, char **argv, const Log *log, Error *error)
{
    Request *request = request_create(log, error);
    if (request && !fill_request(request, argc, argv, error)) {
        request_free(request);
        return NULL;
    }
    return request;
}

Request *request_from_settings(const char *const *settings, const Log *log, Error *error)
{
    Request *request = request_create(log, error);
    if (!request)
        return NULL;
    request->layers[COMMAND_LINE].is_from_library = true;
    bool ok = arguments_read_setting("run.balance=no", &request->layers[DEFAULTS], error);
    for (; ok && settings && *settings; settings++)
        ok = arguments_read_setting(*settings, &request->layers[COMMAND_LINE], error);
    ok = ok &&
         (!request_is_study(request) || refuse(error, "a simulation is one universe; life-mpi runs studies"));
    if (ok && request_refresh(request, error))
        return request;
    request_free(request);
    return NULL;
}

void request_free(Request *request)
{
    if (!request)
        return;
    for (int i = 0; i < LAYER_COUNT; i++)
        layer_free(&request->layers[i]);
    settings_free(&request->preview.settings);
    free(request);
}

const Options *request_options(const Request *request)
{
    return &request->options;
}

bool request_gives(const Request *request, const char *section, const char *key)
{
    const Setting *setting = setting_named(section, key);
    return layer_given(&request->layers[CONFIG_FILE], setting) ||
           layer_given(&request->layers[COMMAND_LINE], setting);
}

bool request_set_default(Request *request, const char *setting, Error *error)
{
    return arguments_read_setting(setting, &request->layers[DEFAULTS], error) &&
           request_refresh(request, error);
}

const Settings *request_preview(const Request *request)
{
    return &request->preview.settings;
}

static bool draw_seed(const char *name, uint64_t *seed, const Log *log, Error *error)
{
    if (getentropy(seed, sizeof *seed) != 0)
        return fail_errno(error, "cannot draw a random seed; give %s a number", name);
    log_note(log, "Drew the random seed %" PRIu64 "; %s=%" PRIu64 " repeats this run.", *seed, name, *seed);
    return true;
}

bool request_resolve(const Request *request, const Inheritance *inherited, Settings *settings, Error *error)
{
    Layers layers = layers_of(request);
    Provisional provisional = request->defaults;
    settings->start = (StartSettings){0};
    TRY(provisional_inherit(&provisional, layers, inherited ? inherited : &(Inheritance){0}, error));
    TRY(provisional_check(&provisional, layers, error));
    StartSettings *start = &provisional.settings.start;
    TRY(!provisional.random_seed || draw_seed("start.seed", &start->seed, request->log, error));
    if (start->chance_seed.kind == CHANCE_SEED_RANDOM) {
        start->chance_seed.kind = CHANCE_SEED_GIVEN;
        TRY(draw_seed("start.chance_seed", &start->chance_seed.number, request->log, error));
    }
    provisional.settings.universe.has_twin = start->damage_count > 0;
    Chance *chance = &provisional.settings.universe.chance;
    chance->seed = chance_matters(chance) ? start_chance_seed(start) : 0;
    return settings_copy(settings, &provisional.settings, error);
}

bool settings_from_text(Settings *settings, const char *text, const char *name, Error *error)
{
    Request *request = request_create(NULL, error);
    settings->start = (StartSettings){0};
    bool ok = request && layer_read_text(&request->layers[CONFIG_FILE], text, name, error) &&
              request_resolve(request, NULL, settings, error);
    request_free(request);
    return ok;
}
