/* A value is parsed once, when it is added to its layer. Resolving the layers then only copies fields. */
#include "layer.h"

#include "base/memory.h"
#include "base/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool blame(const Layer *layer, const char *name, const char *text, int64_t line, Error *error)
{
    error_prefix(error, "%s = %s: ", name, excerpt(text).text);
    if (layer->file)
        error_prefix(error, "%s, line %" PRId64 ": ", layer->file, line);
    else if (layer_is_command_line(layer))
        error_prefix(error, "command line: ");
    return false;
}

bool layer_blame(const Layer *layer, const Setting *setting, Error *error)
{
    const Given *given = &layer->given[setting - setting_table];
    return blame(layer, given->written_as->name, given->text, given->line, error);
}

bool layer_blame_list(const Layer *layer, const Setting *setting, Error *error)
{
    const Given *list = &layer->listed[setting - setting_table];
    return blame(layer, short_text("study.%s", setting->name).text, list->text, list->line, error);
}

static bool refuse_second_value(const Layer *layer, const Given *first, const Setting *written_as,
                                Error *error)
{
    const char *key = first->written_as == written_as ? "it" : first->written_as->key;
    if (layer->file)
        return refuse(error, "line %" PRId64 " has already set %s to %s; keep one of the two", first->line,
                      key, excerpt(first->text).text);
    return refuse(error, "an earlier argument has set %s to %s; keep one of the two", key,
                  excerpt(first->text).text);
}

/* Exchanges the value of one setting, so that each Provisional still owns what it points to. */
static void swap_value(const Setting *setting, Provisional *a, Provisional *b)
{
    char *first = field_of(setting, a), *second = field_of(setting, b), held[sizeof(Settings)];
    memcpy(held, first, setting->size);
    memcpy(first, second, setting->size);
    memcpy(second, held, setting->size);
    if (setting->type == &rule_type)
        a->rule = b->rule;
    if (setting->type == &seed_type)
        a->random_seed = b->random_seed;
}

static bool is_same_value(const Setting *setting, const Provisional *a, const Provisional *b)
{
    const ParsedRule *first = &a->rule, *second = &b->rule;
    bool same_suffix = first->rows == second->rows && first->columns == second->columns &&
                       first->boundary == second->boundary &&
                       memcmp(&first->neighbours, &second->neighbours, sizeof first->neighbours) == 0;
    return setting_is_same(setting, &a->settings, &b->settings) &&
           (setting->type != &rule_type || same_suffix) &&
           (setting->type != &seed_type || a->random_seed == b->random_seed);
}

bool layers_give_same(const Layer *a, const Layer *b, const Setting *setting)
{
    return is_same_value(setting, &a->values, &b->values);
}

/* Moves a parsed value into the layer. A user may give a setting twice only with the same value. */
static bool keep(Layer *layer, const Setting *setting, Given newer, Provisional *parsed, Error *error)
{
    Given *given = &layer->given[setting - setting_table];
    if (given->text && !layer->is_from_program)
        return is_same_value(setting, &layer->values, parsed) ||
               refuse_second_value(layer, given, newer.written_as, error);
    newer.text = memory_copy_text(newer.text, error);
    TRY(newer.text);
    given_free(given);
    *given = newer;
    swap_value(setting, &layer->values, parsed);
    return true;
}

static bool give(Layer *layer, const Setting *setting, Given newer, Error *error)
{
    const Given *given = layer_given(layer, setting);
    if (given && strcmp(given->text, newer.text) == 0)
        return true;
    if (!*newer.text)
        return refuse(error, "the value is missing; give one, or leave the setting out%s%s",
                      *newer.written_as->default_text ? " for its default, " : "",
                      newer.written_as->default_text);
    Provisional parsed = {0};
    bool ok = setting->type->read(setting, (Value){newer.text, layer->folder}, &parsed, error) &&
              keep(layer, setting, newer, &parsed, error);
    settings_free(&parsed.settings);
    return ok;
}

/* Whether a value that its setting has refused is written like a study's list. A rule or a path may hold two
 * dots of its own. */
static bool looks_like_list(const Setting *setting, const char *text)
{
    if (!setting_may_be_listed(setting) || setting->flags & HOLDS_PATH)
        return false;
    return strchr(text, '|') || (setting->type != &rule_type && strstr(text, ".."));
}

/* Adds to the message where a list of values for the setting belongs. */
static void suggest_list(const Layer *layer, const Setting *setting, Error *error)
{
    if (layer->file)
        error_set(error, error->status, "%s. To run a study over a list of values, put %s = LIST in [study]",
                  error->message, setting->name);
    else if (layer_is_command_line(layer))
        error_set(error, error->status, "%s. To run a study over a list of values, write study.%s=LIST",
                  error->message, setting->name);
}

bool layer_add(Layer *layer, const Setting *setting, const char *text, int64_t line, Error *error)
{
    Given newer = {setting, (char *)text, line};
    bool ok = true;
    for (const char *const *key = setting->short_for; ok && key && *key; key++)
        ok = give(layer, setting_named(setting->section, *key), newer, error);
    if (ok && give(layer, setting, newer, error))
        return true;
    if (looks_like_list(setting, text))
        suggest_list(layer, setting, error);
    return blame(layer, setting->name, text, line, error);
}

bool layer_add_list(Layer *layer, const Setting *setting, const char *text, int64_t line, Error *error)
{
    Given *list = &layer->listed[setting - setting_table];
    if (!list->text) {
        *list = (Given){setting, memory_copy_text(text, error), line};
        return list->text != NULL;
    }
    return strcmp(list->text, text) == 0 || refuse_second_value(layer, list, setting, error) ||
           blame(layer, short_text("study.%s", setting->name).text, text, line, error);
}

void given_free(Given *given)
{
    free(given->text);
    *given = (Given){0};
}

void layer_free(Layer *layer)
{
    for (int i = 0; i < setting_count; i++) {
        given_free(&layer->given[i]);
        given_free(&layer->listed[i]);
    }
    settings_free(&layer->values.settings);
    free(layer->file);
    free(layer->folder);
}
