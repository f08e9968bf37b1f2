/* Settings as used.ini has them. That text is the same for every way to write a value, so it also serves to
 * compare them. */
#include "base/words.h"
#include "config/values/quoting.h"
#include "pattern/pattern.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

char *setting_value_text(const Setting *setting, const Settings *settings, Error *error)
{
    Text text = {0};
    setting->type->write(setting, settings, &text);
    return text_finish(&text, error);
}

bool setting_is_omitted(const Setting *setting, const Settings *settings)
{
    const char *field = field_in(setting, settings);
    return setting->flags & OMITTED_IF_ZERO && !*field && memcmp(field, field + 1, setting->size - 1) == 0;
}

char *settings_text(const Settings *settings, Error *error)
{
    Text text = {0};
    for (int i = 0; i < setting_count && !(setting_table[i].flags & OF_STUDY); i++) {
        const Setting *setting = &setting_table[i];
        if (i == 0 || strcmp(setting->section, setting[-1].section) != 0)
            text_printf(&text, "%s[%s]\n", i ? "\n" : "", setting->section);
        if (setting->short_for || setting_is_omitted(setting, settings))
            continue;
        char *value = setting_value_text(setting, settings, error);
        if (!value) {
            text_discard(&text);
            return NULL;
        }
        value_write_line(&text, setting->key, setting->flags & NOT_RECORDED ? setting->default_text : value);
        free(value);
    }
    return text_finish(&text, error);
}

static bool patterns_agree(const char *a, const char *b)
{
    if (!a || !b || strcmp(a, b) == 0)
        return !a == !b;
    if (!pattern_is_inline(a) || !pattern_is_inline(b))
        return pattern_is_inline(a) == pattern_is_inline(b);
    Error unreadable;
    Pattern *first = pattern_open(a, NULL, &unreadable), *second = pattern_open(b, NULL, &unreadable);
    bool same = first && second && pattern_info(first)->digest == pattern_info(second)->digest;
    pattern_close(first);
    pattern_close(second);
    return same;
}

bool setting_is_same(const Setting *setting, const Settings *a, const Settings *b)
{
    Error no_memory; /* A failure counts as a difference, which is the safe answer. */
    char *first = setting_value_text(setting, a, &no_memory),
         *second = setting_value_text(setting, b, &no_memory);
    bool same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return same;
}

bool setting_agrees(const Setting *setting, const Settings *a, const Settings *b)
{
    return setting->type == &pattern_type ? patterns_agree(a->start.pattern, b->start.pattern)
                                          : setting_is_same(setting, a, b);
}

const char *settings_first_difference(const Settings *a, const Settings *b)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        bool shapes_cells = same_word(setting->section, "universe") || same_word(setting->section, "start");
        if (shapes_cells && !setting_agrees(setting, a, b))
            return setting->name;
    }
    return NULL;
}
