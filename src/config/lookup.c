/* Finding a setting by its name, and guessing what a wrong name meant. */
#include "base/words.h"
#include "table.h"

#include <string.h>

static bool has_key(const Setting *setting, const char *key)
{
    return same_word(key, setting->key) || (setting->alias && same_word(key, setting->alias));
}

const Setting *setting_at(size_t offset)
{
    const Setting *setting = setting_table;
    while (setting->offset != offset)
        setting++;
    return setting;
}

const Setting *setting_named(const char *section, const char *key)
{
    for (int i = 0; i < setting_count; i++)
        if (same_word(section, setting_table[i].section) && has_key(&setting_table[i], key))
            return &setting_table[i];
    return NULL;
}

bool section_check(const char *section, Error *error)
{
    const char *nearest = NULL;
    int least = NOT_ALIKE;
    for (int i = 0; i < setting_count; i++) {
        if (same_word(section, setting_table[i].section))
            return true;
        int distance = typing_distance(section, setting_table[i].section);
        if (distance < least) {
            least = distance;
            nearest = setting_table[i].section;
        }
    }
    if (nearest)
        return refuse(error, "unknown section [%s]; did you mean [%s]?", excerpt(section).text, nearest);
    return refuse(error, "unknown section [%s]; --help lists the sections", excerpt(section).text);
}

static const Setting *nearest_setting(const char *section, const char *key)
{
    const Setting *nearest = NULL;
    int least = 2 * NOT_ALIKE;
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        int distance = has_key(setting, key) ? 0 : typing_distance(key, setting->key);
        int score = 2 * distance + !same_word(section, setting->section);
        if (score < least) {
            least = score;
            nearest = setting;
        }
    }
    return nearest;
}

const Setting *setting_find(const char *section, const char *key, Error *error)
{
    Excerpt name = excerpt(key);
    char *dot = strchr(name.text, '.');
    if (dot) {
        *dot = '\0';
        section = name.text;
        key = dot + 1;
    }
    const Setting *setting = setting_named(section, key);
    if (setting)
        return setting;
    setting = nearest_setting(section, key);
    if (setting && has_key(setting, key))
        error_set(error, STATUS_BAD_INPUT, "%s%s%s is unknown: %s belongs in [%s]; did you mean %s?", section,
                  *section ? "." : "", key, setting->key, setting->section, setting->name);
    else if (setting)
        error_set(error, STATUS_BAD_INPUT, "unknown setting %s%s%s; did you mean %s?", section,
                  *section ? "." : "", excerpt(key).text, setting->name);
    else
        error_set(error, STATUS_BAD_INPUT, "unknown setting %s%s%s; --help lists the settings", section,
                  *section ? "." : "", excerpt(key).text);
    return NULL;
}

bool setting_may_be_listed(const Setting *setting)
{
    return same_word(setting->section, "universe") || same_word(setting->section, "start") ||
           same_word(setting->name, "run.generations");
}

const Setting *setting_find_given(const char *section, const char *key, bool *is_list, Error *error)
{
    static const char prefix[] = "study.";
    bool has_prefix = starts_with(key, prefix);
    const char *name = has_prefix ? key + strlen(prefix) : key;
    *is_list = (has_prefix || same_word(section, "study")) && strchr(name, '.');
    const Setting *setting = setting_find(section, *is_list ? name : key, error);
    for (int i = 0; !setting && has_prefix && i < setting_count; i++)
        if (setting_may_be_listed(&setting_table[i]) && has_key(&setting_table[i], name))
            error_set(error, STATUS_BAD_INPUT, "unknown setting %s; did you mean study.%s?",
                      excerpt(key).text, setting_table[i].name);
    if (!setting || !*is_list || setting_may_be_listed(setting))
        return setting;
    error_set(error, STATUS_BAD_INPUT,
              "a study cannot list %s, only run.generations and the settings of [universe] and [start]; give "
              "it one value, in [%s]",
              setting->name, setting->section);
    return NULL;
}
