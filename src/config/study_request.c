/* A study's used.ini has the settings that all members share, and then the lists. A member's settings are
 * that text with one value of each list on top, so every rank can work them out for itself. */
#include "study_request.h"

#include "base/words.h"
#include "config/values/quoting.h"
#include "moved.h"
#include "request.h"
#include "request_parts.h"
#include "together.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool request_override(Request *request, const Setting *setting, const char *value, Error *error)
{
    return layer_add(&request->layers[MEMBER], setting, value, 0, error);
}

/* The layer whose list for a setting holds, or NULL. A single value in a later layer takes a list's place. */
static const Layer *list_winner(const Request *request, const Setting *setting)
{
    for (int i = COMMAND_LINE; i >= 0; i--) {
        const Layer *layer = &request->layers[i];
        if (layer->listed[setting - setting_table].text)
            return layer;
        if (layer_given(layer, setting))
            return NULL;
    }
    return NULL;
}

bool request_continue_study(Request *request, const char *config, const char *name, Error *error)
{
    Layer *stored = &request->layers[STORED_STUDY];
    const Setting *pattern = SETTING(start.pattern);
    bool has_own_pattern = layers_winner(layers_of(request), pattern) || list_winner(request, pattern);
    TRY(layer_read_text(stored, config, name, error));
    stored->log = request->log;
    TRY(has_own_pattern || layer_follow_move(stored, name, error));
    for (int i = 0; i < setting_count; i++)
        if (setting_table[i].flags & OF_ONE_JOB)
            given_free(&stored->given[i]);
    return request_keep_seeds(request, &stored->values.settings, error) && request_refresh(request, error);
}

static bool parse_list(const Request *request, const Setting *setting, List *list, Error *error)
{
    const Layer *layer = list_winner(request, setting);
    bool as_spans = setting == SETTING(start.seed) && request_preview(request)->study.drops_members;
    return list_parse(list, setting, (Value){layer->listed[setting - setting_table].text, layer->folder},
                      as_spans, error);
}

static bool add_list(const Request *request, const Setting *setting, Lists *lists, Error *error)
{
    const Layer *layer = list_winner(request, setting);
    if (!layer)
        return true;
    const char *text = layer->listed[setting - setting_table].text;
    List *list = &lists->items[lists->count++];
    /* In tied lists, only the choices as a whole must differ. */
    bool may_repeat = request_preview(request)->study.together[setting - setting_table];
    bool ok = parse_list(request, setting, list, error) &&
              (list->spans || may_repeat || list_check_all_differ(list, error));
    for (const char *const *key = setting->short_for; ok && key && *key; key++) {
        const Setting *side = setting_named(setting->section, *key);
        const Layer *other = layers_winner(layers_of(request), side);
        if (list_winner(request, side) || (other && other > layer))
            ok = refuse(error, "it sets %s, which is also given by itself; keep one of the two", side->name);
    }
    const Layer *size = layers_winner(layers_of(request), SETTING(universe.rows));
    if (ok && setting->type == &rule_type && size && size > layer && strchr(text, ':'))
        ok = refuse(error, "a rule's grid would overrule the size that is given later; keep one of the two");
    return ok || layer_blame_list(layer, setting, error);
}

bool request_lists(const Request *request, Lists *lists, Error *error)
{
    const Setting *seed = SETTING(start.seed);
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        TRY(setting == seed || add_list(request, setting, lists, error));
    TRY(add_list(request, seed, lists, error));
    return lists_tie(lists, request_preview(request), error) ||
           layers_blame(layers_of(request), SETTING(study.together), error);
}

static bool is_side(const Setting *setting)
{
    return same_word(setting->key, "rows") || same_word(setting->key, "columns");
}

static bool is_listed(const Lists *lists, const Setting *setting)
{
    return lists_find(lists, setting) >= 0 ||
           (is_side(setting) && lists_find(lists, setting_named("universe", "size")) >= 0);
}

bool request_keep_seeds(Request *request, const Settings *drawn, Error *error)
{
    ShortText seed = short_text("%" PRIu64, drawn->start.seed),
              chance_seed = short_text("%" PRIu64, start_chance_seed(&drawn->start));
    TRY(!request->preview.random_seed || request_override(request, SETTING(start.seed), seed.text, error));
    return request->preview.settings.start.chance_seed.kind != CHANCE_SEED_RANDOM ||
           request_override(request, SETTING(start.chance_seed), chance_seed.text, error);
}

static bool is_of_model(const Setting *setting)
{
    return same_word(setting->section, "universe") || same_word(setting->name, "start.density");
}

/* On the plane, the size may be the pattern's. */
static bool follows_boundary(const Lists *lists, const Setting *setting)
{
    return is_side(setting) && lists_find(lists, SETTING(universe.boundary)) >= 0;
}

char *model_text(const Lists *lists, const Settings *member, Error *error)
{
    Text text = {0};
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (is_of_model(setting) && !setting->short_for && !setting_is_omitted(setting, member) &&
            !follows_boundary(lists, setting) &&
            (setting->type == &rule_type || !is_listed(lists, setting))) {
            text_printf(&text, "%s=", setting->name);
            setting->type->write(setting, member, &text);
            text_printf(&text, "\n");
        }
    return text_finish(&text, error);
}

static Excerpt line_excerpt(const char *line)
{
    char copy[2 * sizeof(Excerpt)];
    (void)snprintf(copy, sizeof copy, "%.*s", (int)strcspn(line, "\n"), line);
    return excerpt(copy);
}

bool model_check(const char *model, const char *recorded, Error *error)
{
    size_t length = strlen(model);
    for (const char *line = recorded, *end; (end = strchr(line, '\n')); line = end + 1)
        if (!memmem(model, length, line, (size_t)(end - line) + 1)) {
            const char *present = memmem(model, length, line, strcspn(line, "=") + 1);
            return refuse(error, "its members have %s, but its pattern now gives %s", line_excerpt(line).text,
                          present ? line_excerpt(present).text : "none");
        }
    return true;
}

/* Whether a list of another setting can make this setting differ between members, so that the first
 * member's value does not hold for the others. A pattern may bring its own rule, grid and chances. A rule
 * may bring its neighbours and grid. On the plane, the size and the place may be the pattern's. */
static bool may_follow_list(const Lists *lists, const Setting *setting)
{
    if (setting == SETTING(start.row) || setting == SETTING(start.column))
        return lists_find(lists, SETTING(start.pattern)) >= 0 ||
               lists_find(lists, SETTING(universe.boundary)) >= 0 ||
               lists_find(lists, SETTING(universe.rule)) >= 0;
    return is_of_model(setting) &&
           (lists_find(lists, SETTING(start.pattern)) >= 0 || follows_boundary(lists, setting) ||
            (same_word(setting->section, "universe") && lists_find(lists, SETTING(universe.rule)) >= 0));
}

/* Whether the rule that all members share sets it by a suffix. */
static bool follows_from_rule(const Request *request, const Setting *setting)
{
    const ParsedRule *rule = &request->preview.rule;
    if (same_word(setting->key, "neighbours"))
        return rule->has_own_neighbours || rule->neighbours.kind != NEIGHBOURS_MOORE;
    return rule->has_size && (is_side(setting) || same_word(setting->key, "boundary"));
}

/* Writes a setting's line in the study's used.ini, unless the setting is listed or differs between
 * members. */
static bool write_shared(const Request *request, const Lists *lists, const Setting *setting,
                         const Settings *first, Text *text, Error *error)
{
    if (setting->short_for || is_listed(lists, setting))
        return true;
    const Layer *layer = layers_winner((Layers){request->layers, MEMBER, NULL}, setting);
    if (may_follow_list(lists, setting) && lists_find(lists, SETTING(universe.rule)) >= 0) {
        if (layer)
            value_write_line(text, setting->key, layer_given(layer, setting)->text);
        return true;
    }
    if (!layer && (setting_is_omitted(setting, first) ||
                   (may_follow_list(lists, setting) && !follows_from_rule(request, setting))))
        return true;
    char *value = setting_value_text(setting, first, error);
    if (value)
        value_write_line(text, setting->key, setting->flags & NOT_RECORDED ? setting->default_text : value);
    free(value);
    return value != NULL;
}

static bool write_values(const List *list, Text *text, Error *error)
{
    Text joined = {0};
    for (int64_t i = 0; i < list->count; i++)
        text_printf(&joined, "%s%s", i ? " | " : "", list_value(list, i));
    char *values = text_finish(&joined, error);
    if (values)
        value_write_line(text, list_setting(list)->name, values);
    free(values);
    return values != NULL;
}

/* Writes a list's line in the study's used.ini. A list of numbers is written as it was given, because a
 * range is far shorter than its values. A tied list must match that order, so it is parsed again, as a
 * restart may have reordered its values. */
static bool write_list(const Request *request, const Lists *lists, int64_t place, Text *text, Error *error)
{
    const List *list = &lists->items[place];
    const Setting *setting = list_setting(list);
    if (setting_is_numeric(setting)) {
        value_write_line(text, setting->name, list_winner(request, setting)->listed[list->setting].text);
        return true;
    }
    if (!lists_is_tied(lists, place))
        return write_values(list, text, error);
    List given;
    bool ok = parse_list(request, setting, &given, error) && write_values(&given, text, error);
    free(given.values);
    return ok;
}

char *request_study_text(const Request *request, const Lists *lists, const Settings *first, Error *error)
{
    Text text = {0};
    bool ok = true;
    for (int i = 0; ok && i < setting_count; i++) {
        const Setting *setting = &setting_table[i];
        if (i == 0 || strcmp(setting->section, setting[-1].section) != 0)
            text_printf(&text, "%s[%s]\n", i ? "\n" : "", setting->section);
        ok = write_shared(request, lists, setting, first, &text, error);
    }
    for (int64_t i = 0; ok && i < lists->count; i++)
        ok = write_list(request, lists, i, &text, error);
    if (ok)
        return text_finish(&text, error);
    text_discard(&text);
    return NULL;
}

static const char *shown(const Layer *layer, int row)
{
    return layer->listed[row].text ? "a list" : layer->given[row].text ? layer->given[row].text : "unset";
}

static bool layers_agree(const Layer *a, const Layer *b, int row)
{
    const Given *first = &a->given[row], *second = &b->given[row];
    if (!a->listed[row].text != !b->listed[row].text)
        return false;
    if (!first->text != !second->text)
        return setting_is_omitted(&setting_table[row], &(first->text ? a : b)->values.settings);
    return !first->text || setting_table[row].type == &pattern_type ||
           layers_give_same(a, b, &setting_table[row]);
}

bool request_check_study(const Request *request, const char *config, int64_t *old_limit, Error *error)
{
    const Layer *stored = &request->layers[STORED_STUDY];
    Layer wanted = {0};
    bool ok = layer_read_text(&wanted, config, "used.ini", error);
    for (int i = 0; ok && i < setting_count; i++) {
        const Setting *setting = &setting_table[i];
        bool is_fixed = setting_may_be_listed(setting) || setting->flags & FIXED_FOR_STUDY;
        if (!is_fixed || layers_agree(stored, &wanted, i))
            continue;
        if (setting == SETTING(run.generations) && stored->given[i].text && wanted.given[i].text)
            *old_limit = stored->values.settings.run.generations;
        else
            ok = refuse(error, "%s is %s there, and %s here", setting->name, excerpt(shown(stored, i)).text,
                        excerpt(shown(&wanted, i)).text);
    }
    layer_free(&wanted);
    return ok;
}

Request *request_for_members(const char *config, Error *error)
{
    Request *request = request_create(NULL, error);
    if (request && layer_read_text(&request->layers[CONFIG_FILE], config, "used.ini", error) &&
        request_refresh(request, error))
        return request;
    request_free(request);
    return NULL;
}
