/* The types of value that belong to one setting each. */
#include "base/memory.h"
#include "base/words.h"
#include "config/values/cell_list.h"
#include "config/values/number.h"
#include "config/values/path.h"
#include "model/spelling.h"
#include "pattern/pattern.h"
#include "types.h"

#include <inttypes.h>
#include <string.h>

static bool read_boundary(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    return boundary_parse(value.text, field_of(setting, provisional), error);
}

static void write_boundary(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%s", boundary_name(*(const Boundary *)field_in(setting, settings)));
}

const ValueType boundary_type = {read_boundary, write_boundary};

static bool read_rule(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    TRY(rule_parse(value.text, &provisional->rule, error));
    *(Rule *)field_of(setting, provisional) = provisional->rule.rule;
    return true;
}

static void write_rule(const Setting *setting, const Settings *settings, Text *text)
{
    Rule given = *(const Rule *)field_in(setting, settings);
    rule_invert_cases(&given, settings->overruled);
    text_printf(text, "%s", rule_spelling(&given).text);
}

const ValueType rule_type = {read_rule, write_rule};

static bool read_neighbours(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    return neighbourhood_parse(value.text, field_of(setting, provisional), error);
}

static void write_neighbours(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%s", neighbourhood_spelling(field_in(setting, settings)).text);
}

const ValueType neighbours_type = {read_neighbours, write_neighbours};

static bool read_update_probability(const Setting *setting, Value value, Provisional *provisional,
                                    Error *error)
{
    double probability;
    TRY(fraction_parse(value.text, &probability, error));
    chance_set_update_probability(field_of(setting, provisional), probability);
    return true;
}

static void write_update_probability(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%s", decimal_text(chance_update_probability(field_in(setting, settings))).text);
}

const ValueType update_probability_type = {read_update_probability, write_update_probability};

static bool read_case(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    CaseSetting *field = field_of(setting, provisional);
    field->is_given = !same_word(value.text, setting->default_text);
    return !field->is_given || fraction_parse(value.text, &field->chance, error);
}

static void write_case(const Setting *setting, const Settings *settings, Text *text)
{
    const CaseSetting *field = field_in(setting, settings);
    text_printf(text, "%s", field->is_given ? decimal_text(field->chance).text : setting->default_text);
}

const ValueType case_type = {read_case, write_case};

static bool read_chance_seed(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    ChanceSeed *seed = field_of(setting, provisional);
    Whole number = 0;
    seed->kind = CHANCE_SEED_GIVEN;
    if (same_word(value.text, setting->default_text))
        seed->kind = CHANCE_SEED_FOLLOWS;
    if (same_word(value.text, "random"))
        seed->kind = CHANCE_SEED_RANDOM;
    TRY(seed->kind != CHANCE_SEED_GIVEN || whole_parse(value.text, 0, UINT64_MAX, "random", &number, error));
    seed->number = (uint64_t)number;
    return true;
}

static void write_chance_seed(const Setting *setting, const Settings *settings, Text *text)
{
    const ChanceSeed *seed = field_in(setting, settings);
    if (seed->kind == CHANCE_SEED_GIVEN)
        text_printf(text, "%" PRIu64, seed->number);
    else
        text_printf(text, "%s", seed->kind == CHANCE_SEED_RANDOM ? "random" : setting->default_text);
}

const ValueType chance_seed_type = {read_chance_seed, write_chance_seed};

static bool read_seed(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    Whole seed = 0;
    provisional->random_seed = same_word(value.text, "random");
    if (!provisional->random_seed && !whole_parse(value.text, 0, UINT64_MAX, "random", &seed, error))
        return false;
    *(uint64_t *)field_of(setting, provisional) = (uint64_t)seed;
    return true;
}

static void write_seed(const Setting *setting, const Settings *settings, Text *text)
{
    text_printf(text, "%" PRIu64, *(const uint64_t *)field_in(setting, settings));
}

const ValueType seed_type = {read_seed, write_seed};

static const struct {
    const char *name;
    Symmetry symmetry;
} symmetries[] = {{"none", SYMMETRY_NONE}, {"C1", SYMMETRY_NONE},   {"C2", SYMMETRY_C2},
                  {"C4", SYMMETRY_C4},     {"D2", SYMMETRY_D2},     {"D4", SYMMETRY_D4},
                  {"D2_x", SYMMETRY_D2_X}, {"D4_x", SYMMETRY_D4_X}, {"D8", SYMMETRY_D8}};

static bool read_symmetry(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    for (int i = 0; i < COUNT_OF(symmetries); i++)
        if (same_word(value.text, symmetries[i].name)) {
            *(Symmetry *)field_of(setting, provisional) = symmetries[i].symmetry;
            return true;
        }
    return refuse(error, "write none, C2, C4, D2, D4, D2_x, D4_x or D8");
}

static void write_symmetry(const Setting *setting, const Settings *settings, Text *text)
{
    int i = 0;
    while (symmetries[i].symmetry != *(const Symmetry *)field_in(setting, settings))
        i++;
    text_printf(text, "%s", symmetries[i].name);
}

const ValueType symmetry_type = {read_symmetry, write_symmetry};

static bool read_grid(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    (void)setting;
    Whole rows = AUTOMATIC, columns = AUTOMATIC;
    if (!same_word(value.text, "auto")) {
        Excerpt copy = excerpt(value.text);
        char *wide = strstr(copy.text, "\u00D7"), *cross = wide ? wide : strpbrk(copy.text, "xX*");
        if (cross)
            *cross = '\0';
        if (!cross || strpbrk(cross + 1, "xX*") ||
            !whole_parse(trim(copy.text), 1, INT32_MAX, NULL, &rows, error) ||
            !whole_parse(trim(cross + (wide ? strlen("\u00D7") : 1)), 1, INT32_MAX, NULL, &columns, error))
            return refuse(error, "write auto, or rows x columns of ranks, such as 8x8");
    }
    provisional->settings.run.grid_rows = (int64_t)rows;
    provisional->settings.run.grid_columns = (int64_t)columns;
    return true;
}

static void write_grid(const Setting *setting, const Settings *settings, Text *text)
{
    (void)setting;
    if (settings->run.grid_rows == AUTOMATIC)
        text_printf(text, "auto");
    else
        text_printf(text, "%" PRId64 "x%" PRId64, settings->run.grid_rows, settings->run.grid_columns);
}

const ValueType grid_type = {read_grid, write_grid};

static const double LEAST_RATE = 0.01, MOST_RATE = 1e6;

static bool read_rate(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    double *rate = field_of(setting, provisional);
    const char *at = value.text;
    if (same_word(at, setting->word))
        return true;
    if (!decimal_take(&at, 0, rate) || *at || *rate < LEAST_RATE || *rate > MOST_RATE)
        return refuse(error, "write a number from %g to %.0f, or %s", LEAST_RATE, MOST_RATE, setting->word);
    /* A comma can only mark thousands if a thousand times the rate is still in range. */
    return 1000 * *rate > MOST_RATE || comma_check(value.text, error);
}

static void write_rate(const Setting *setting, const Settings *settings, Text *text)
{
    double rate = *(const double *)field_in(setting, settings);
    text_printf(text, "%s", rate == AUTOMATIC ? setting->word : decimal_text(rate).text);
}

const ValueType rate_type = {read_rate, write_rate};

/* Reads start.flip or start.damage. In Settings, the number of cells directly follows the pointer to them. */
static bool read_flips(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    Cell **cells = field_of(setting, provisional);
    return cell_list_parse(value.text, cells, (int64_t *)(cells + 1), error);
}

static void write_flips(const Setting *setting, const Settings *settings, Text *text)
{
    Cell *const *cells = field_in(setting, settings);
    cell_list_write(*cells, *(const int64_t *)(cells + 1), text);
}

const ValueType flips_type = {read_flips, write_flips};

static bool read_pattern(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    char **pattern = field_of(setting, provisional), path[PATH_MAX];
    if (same_word(value.text, "none"))
        return true;
    bool is_inline = pattern_is_inline(value.text);
    TRY(is_inline || path_parse_absolute(path, value.folder, value.text, error));
    *pattern = memory_copy_text(is_inline ? value.text : path, error);
    return *pattern != NULL;
}

static void write_pattern(const Setting *setting, const Settings *settings, Text *text)
{
    const char *pattern = *(char *const *)field_in(setting, settings);
    text_printf(text, "%s", pattern ? pattern : "none");
}

const ValueType pattern_type = {read_pattern, write_pattern};

static bool read_restart(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    (void)setting;
    RunSettings *run = &provisional->settings.run;
    bool wanted;
    if (same_word(value.text, "latest"))
        run->restart = RESTART_LATEST;
    else if (same_word(value.text, "none"))
        run->restart = RESTART_NO;
    else if (switch_parse(value.text, &wanted))
        run->restart = wanted ? RESTART_LATEST : RESTART_NO;
    else
        run->restart = RESTART_FILE;
    return run->restart != RESTART_FILE || path_parse(run->restart_file, value.folder, value.text, error);
}

static void write_restart(const Setting *setting, const Settings *settings, Text *text)
{
    (void)setting;
    const RunSettings *run = &settings->run;
    text_printf(text, "%s",
                run->restart == RESTART_FILE ? run->restart_file
                : run->restart == RESTART_NO ? "no"
                                             : "latest");
}

const ValueType restart_type = {read_restart, write_restart};

static bool read_directory(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    return same_word(value.text, "none") ||
           path_parse(field_of(setting, provisional), NULL, value.text, error);
}

static void write_directory(const Setting *setting, const Settings *settings, Text *text)
{
    const char *directory = field_in(setting, settings);
    text_printf(text, "%s", *directory ? directory : "none");
}

const ValueType directory_type = {read_directory, write_directory};
