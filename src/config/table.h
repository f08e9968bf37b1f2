/* The table of settings. Parsing, defaults, --help and used.ini all come from its rows. */
#pragma once

#include "types.h"

extern const Setting setting_table[];
extern const int setting_count;

/* The row of a field of Settings, as in SETTING(universe.rows). */
#define SETTING(field) setting_at(offsetof(Settings, field))
const Setting *setting_at(size_t offset);

static inline const Setting *setting_of_case(int which)
{
    return setting_at(offsetof(Settings, cases) + (size_t)which * sizeof(CaseSetting));
}

/* Returns the setting with this section and key, or NULL. */
const Setting *setting_named(const char *section, const char *key);

/* As setting_named, for a name that a user typed: `key` may be "section.key", and `section` empty.
 * The refusal suggests what was meant. */
const Setting *setting_find(const char *section, const char *key, Error *error);

/* As setting_find, for a key that is given a value. In [study], a key with a dot gives another setting a
 * list.
 */
const Setting *setting_find_given(const char *section, const char *key, bool *is_list, Error *error);

/* Whether a study may give the setting a list. */
bool setting_may_be_listed(const Setting *setting);

/* Refuses an unknown section, and suggests what was meant. */
bool section_check(const char *section, Error *error);

/* The value as used.ini has it, before quoting; to be passed to free(). NULL on failure. */
char *setting_value_text(const Setting *setting, const Settings *settings, Error *error);

/* Whether used.ini leaves it out. */
bool setting_is_omitted(const Setting *setting, const Settings *settings);

/* Whether the setting has the same value in both. */
bool setting_is_same(const Setting *setting, const Settings *a, const Settings *b);

/* The same, for a restart: two patterns agree if they have the same cells. Two files always agree here, as
 * their content is for the caller to compare. */
bool setting_agrees(const Setting *setting, const Settings *a, const Settings *b);
