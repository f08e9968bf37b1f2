/* The types of value that any setting can have. */
#include "types.h"
#include "base/arithmetic.h"
#include "base/words.h"
#include "config/values/number.h"

#include <inttypes.h>
#include <string.h>

static bool is_among(const char *text, const char *const *words)
{
    while (*words && !same_word(text, *words))
        words++;
    return *words != NULL;
}

/* Whether the text is the word, which may be NULL, or a synonym of it. */
static bool means(const char *text, const char *word)
{
    static const char *const synonyms[][6] = {{"never", "none", "no", "off", "false"},
                                              {"centred", "centered", "centre", "center"},
                                              {"auto", "automatic"}};
    if (!word)
        return false;
    for (int i = 0; i < COUNT_OF(synonyms); i++)
        if (is_among(word, synonyms[i]))
            return is_among(text, synonyms[i]);
    return same_word(text, word);
}

/* Whether `text` is the word that may stand in place of the setting's number. Slurm prints UNLIMITED and
 * INFINITE, and a job script may pass them on. */
static bool is_word_of(const Setting *setting, const char *text)
{
    static const char *const no_limit[] = {"unlimited", "infinite", "infinity", "inf", "forever", NULL};
    return means(text, setting->word) || (setting->flags & IS_LIMIT && is_among(text, no_limit));
}

static bool parse_count(const Setting *setting, const char *text, int64_t *count, Error *error)
{
    Whole whole = setting->word_value;
    if (!is_word_of(setting, text) &&
        !whole_parse(text, setting->low, setting->high, setting->word, &whole, error))
        return false;
    *count = (int64_t)whole;
    return true;
}

static void write_count(const Setting *setting, int64_t count, Text *text)
{
    if (setting->word && count == setting->word_value)
        text_printf(text, "%s", setting->word);
    else
        text_printf(text, "%" PRId64, count);
}

static bool read_whole(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    return parse_count(setting, value.text, field_of(setting, provisional), error);
}

static void write_whole(const Setting *setting, const Settings *settings, Text *text)
{
    write_count(setting, *(const int64_t *)field_in(setting, settings), text);
}

const ValueType whole_type = {read_whole, write_whole};

/* Cuts `word` off the end, with the spaces, '-' or '_' before it. */
static bool cut_last_word(char *text, const char *word)
{
    size_t length = strlen(text);
    if (length < strlen(word) || !same_word(text + length - strlen(word), word))
        return false;
    length -= strlen(word);
    text[length > 0 && strchr("-_", text[length - 1]) ? length - 1 : length] = '\0';
    trim(text);
    return true;
}

static bool read_schedule(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    Excerpt number = excerpt(value.text);
    Whole every = NEVER;
    if (cut_last_word(number.text, "decade")) {
        if (!(cut_last_word(number.text, "per") || cut_last_word(number.text, "/") ||
              cut_last_word(number.text, "a")) ||
            !whole_parse(number.text, 1, MAX_PER_DECADE, NULL, &every, error))
            return refuse(error, "write N per decade, with a whole number N from 1 to %d", MAX_PER_DECADE);
        every = -every;
    } else if (!is_word_of(setting, value.text) &&
               !whole_parse(value.text, 1, MAX_GENERATION,
                            setting->word ? "never, or N per decade" : "N per decade", &every, error)) {
        return false;
    }
    *(int64_t *)field_of(setting, provisional) = (int64_t)every;
    return true;
}

static void write_schedule(const Setting *setting, const Settings *settings, Text *text)
{
    int64_t every = *(const int64_t *)field_in(setting, settings);
    if (every < 0)
        text_printf(text, "%" PRId64 " per decade", -every);
    else
        write_count(setting, every, text);
}

const ValueType schedule_type = {read_schedule, write_schedule};

bool switch_parse(const char *text, bool *on)
{
    static const char *const yes[] = {"yes", "true", "on", "1", "y", NULL};
    static const char *const no[] = {"no", "false", "off", "0", "n", NULL};
    *on = is_among(text, yes);
    return *on || is_among(text, no);
}

static bool read_switch(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    bool *field = field_of(setting, provisional), ok = switch_parse(value.text, field);
    *field ^= setting->type == &opposite_switch_type;
    return ok || refuse(error, "write yes or no");
}

static void write_switch(const Setting *setting, const Settings *settings, Text *text)
{
    bool is_opposite = setting->type == &opposite_switch_type;
    text_printf(text, "%s", *(const bool *)field_in(setting, settings) != is_opposite ? "yes" : "no");
}

const ValueType switch_type = {read_switch, write_switch}, opposite_switch_type = {read_switch, write_switch};

static bool read_stop_when(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    StopWhen *when = field_of(setting, provisional);
    bool on, is_switch = switch_parse(value.text, &on);
    *when = !is_switch ? STOP_WHEN_POPULATION_REPEATS : on ? STOP_WHEN_STATE_REPEATS : STOP_WHEN_NEVER;
    return is_switch || same_word(value.text, "population") ||
           refuse(error, "write yes or no, or population");
}

static void write_stop_when(const Setting *setting, const Settings *settings, Text *text)
{
    static const char *const names[] = {"no", "yes", "population"};
    text_printf(text, "%s", names[*(const StopWhen *)field_in(setting, settings)]);
}

const ValueType stop_when_type = {read_stop_when, write_stop_when};

static bool read_fraction(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    return fraction_parse(value.text, field_of(setting, provisional), error);
}

static void write_fraction(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%s", decimal_text(*(const double *)field_in(setting, settings)).text);
}

const ValueType fraction_type = {read_fraction, write_fraction};

static bool read_duration(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    double *seconds = field_of(setting, provisional);
    *seconds = NEVER;
    return is_word_of(setting, value.text) || duration_parse(value.text, seconds, error);
}

static void write_duration(const Setting *setting, const Settings *settings, Text *text)
{
    double seconds = *(const double *)field_in(setting, settings);
    if (seconds > 0)
        duration_write(seconds, text);
    else
        text_printf(text, "%s", setting->word);
}

const ValueType duration_type = {read_duration, write_duration};

/* The field must have room for the longest choice. */
static bool read_choice(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    for (const char *const *choice = setting->choices; *choice; choice++)
        if (means(value.text, *choice)) {
            memcpy(field_of(setting, provisional), *choice, strlen(*choice) + 1);
            return true;
        }
    error_set(error, STATUS_BAD_INPUT, "write one of");
    for (const char *const *choice = setting->choices; *choice; choice++)
        error_set(error, STATUS_BAD_INPUT, "%s %s%s", error->message, *choice, choice[1] ? "," : "");
    return false;
}

static void write_choice(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%s", (const char *)field_in(setting, settings));
}

const ValueType choice_type = {read_choice, write_choice};

static bool read_interval(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    Interval *interval = field_of(setting, provisional);
    *interval = (Interval){NEVER, NEVER};
    if (is_word_of(setting, value.text) || !looks_like_duration(value.text))
        return parse_count(setting, value.text, &interval->generations, error);
    const char *unit = value.text;
    double amount;
    if (decimal_take(&unit, 0, &amount) && strcmp(skip_spaces(unit), "M") == 0)
        return refuse(error, "this is ambiguous; write %sm for minutes, or %se6 for millions of generations",
                      decimal_text(amount).text, decimal_text(amount).text);
    return duration_parse(value.text, &interval->seconds, error);
}

static void write_interval(const Setting *setting, const Settings *settings, Text *text)
{
    const Interval *interval = field_in(setting, settings);
    if (interval->seconds > 0)
        duration_write(interval->seconds, text);
    else
        write_count(setting, interval->generations, text);
}

const ValueType interval_type = {read_interval, write_interval};
