/* A setting as a row of the table, and the types that read and write its value. */
#pragma once

#include "base/text.h"
#include "config/settings.h"
#include "rule/rule_parse.h"

typedef struct Setting Setting;

/* Settings that are not final yet, with what a value can say beyond its own field. */
typedef struct {
    Settings settings;
    ParsedRule rule;  /* universe.rule with its suffixes */
    bool random_seed; /* start.seed is still to be drawn */
} Provisional;

typedef struct {
    const char *text;
    const char *folder; /* what an input path is relative to, or NULL for the working directory */
} Value;

/* How one type of value is read and written. `read` fills in a field that starts as zeros, and must read
 * back exactly what `write` has written. Its message gives only the cause, and the caller adds the
 * setting's name. */
typedef struct {
    bool (*read)(const Setting *setting, Value value, Provisional *provisional, Error *error);
    void (*write)(const Setting *setting, const Settings *settings, Text *text);
} ValueType;

enum {
    OF_ONE_JOB = 1 << 0,      /* a restart does not take it from the checkpoint */
    FIXED_FOR_RUN = 1 << 1,   /* a restart cannot change it */
    NOT_RECORDED = 1 << 2,    /* used.ini shows its default, whatever was given */
    MULTI_LINE = 1 << 3,      /* indented lines continue it */
    HOLDS_PATH = 1 << 4,      /* spaces around it on the command line are kept */
    IS_LIMIT = 1 << 5,        /* "unlimited" and the like may stand for its `word` */
    OF_STUDY = 1 << 6,        /* it makes the job a study, and a run's used.ini leaves it out */
    FIXED_FOR_STUDY = 1 << 7, /* a study's restart cannot change it, just as with [universe] and [start] */
    OMITTED_IF_ZERO = 1 << 8, /* used.ini leaves it out while it has its default, which is all zeros */
};

struct Setting {
    const char *name; /* "section.key" */
    const char *section, *key;
    const char *default_text; /* the default, as a user would write it */
    const char *help;         /* NULL where an earlier row's covers it */
    const ValueType *type;
    size_t offset, size; /* of its field in Settings, or of its adjacent fields */
    unsigned flags;
    const char *alias;          /* another spelling of the key */
    int64_t low, high;          /* the limits of a whole number */
    const char *word;           /* a word that may stand in place of a number, */
    int64_t word_value;         /* and the number that it stands for */
    const char *const *choices; /* ends in NULL */
    /* A shorthand gives its value to these keys of its section, and has none of its own. Ends in NULL. */
    const char *const *short_for;
};

static inline void *field_of(const Setting *setting, Provisional *provisional)
{
    return (char *)&provisional->settings + setting->offset;
}

static inline const void *field_in(const Setting *setting, const Settings *settings)
{
    return (const char *)settings + setting->offset;
}

/* The types for any field. In this order, their fields are int64_t, bool, double (0 to 1), double
 * (seconds), char[] and Interval. */
extern const ValueType whole_type, switch_type, fraction_type, duration_type, choice_type, interval_type;

/* For an int64_t that is an "every" of model/schedule.h. */
extern const ValueType schedule_type;

extern const ValueType opposite_switch_type; /* its field is true for no */

/* For one setting each. */
extern const ValueType boundary_type, rule_type, neighbours_type, seed_type, flips_type, grid_type;
extern const ValueType pattern_type, restart_type, directory_type, rate_type, stop_when_type;
extern const ValueType update_probability_type, symmetry_type, chance_seed_type, together_type;

/* For a CaseSetting. */
extern const ValueType case_type;

/* False if `text` is none of yes, true, on, 1 and their opposites. */
bool switch_parse(const char *text, bool *on);
