/* Before any member runs, rank 0 resolves and checks the members' settings, and records their models.
 *
 * It need not try every combination. No check involves a seed, a density or a last generation together with
 * another setting, and those values were checked when their lists were read. So a million seeds cost no more
 * than one. A place, a flip or a chance is checked against the kind of universe and the pattern, but never
 * against another of these. So those lists are gone through one at a time, for each combination of the rest.
 */
#include "parts.h"

#include "base/heartbeat.h"
#include "base/memory.h"
#include "census/census.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Study *study;
    Request *request;
    Team *alone;
    int64_t ranks, most_bytes;
    StartPattern pattern;
    Text models;
    bool uses_seed;  /* the seed matters to some member with the present pattern */
    bool has_chance; /* some member has chance */
    /* Each of these says that at least one member has the property. */
    bool has_plane, has_drawn_cases, has_certain_updates, has_no_noise;
    Survey *survey;
} Surveyor;

/* How the survey goes through a list. Lists that are tied together take the highest of their kinds.
 * VARIED_AS_MODEL is for the patterns and the rules, which have loops of their own in check_patterns. */
typedef enum { NOT_VARIED, VARIED_ALONE, VARIED_IN_COMBINATION, VARIED_AS_MODEL } Variation;

static Variation variation_of_setting(const Setting *setting)
{
    if (setting == SETTING(start.pattern) || setting == SETTING(universe.rule))
        return VARIED_AS_MODEL;
    if (setting_is_seed(setting) || setting == SETTING(start.density) || setting == SETTING(run.generations))
        return NOT_VARIED;
    return same_word(setting->section, "universe") && !setting_is_fraction(setting) ? VARIED_IN_COMBINATION
                                                                                    : VARIED_ALONE;
}

/* The kind of the list at `place`. A list that is tied to an earlier one is NOT_VARIED, because it changes
 * with its leader. */
static Variation variation_of(const Lists *lists, int64_t place)
{
    Variation most = NOT_VARIED;
    for (int64_t i = place; i < lists->count; i++) {
        Variation own = lists_leader(lists, i) == place ? variation_of_setting(list_setting(&lists->items[i]))
                                                        : NOT_VARIED;
        most = own > most ? own : most;
    }
    return most;
}

/* Steps the lists of one kind, from the list `first` on, like the wheels of an odometer. It returns false if
 * all of them have come round to 0. */
static bool advance(const Lists *lists, Variation kind, int64_t first, Choices *choices)
{
    for (int64_t i = first; i < lists->count; i++) {
        if (variation_of(lists, i) != kind)
            continue;
        const List *list = &lists->items[i];
        roster_choose(lists, choices, list_setting(list), (choices->of[i] + 1) % list->count);
        if (choices->of[i])
            return true;
    }
    return false;
}

/* Moves on to the next choices to check. It returns false once all have been tried. */
static bool next_choices(const Lists *lists, Choices *choices)
{
    int64_t varying = 0;
    for (int64_t i = 0; i < lists->count; i++)
        if (choices->of[i] && variation_of(lists, i) == VARIED_ALONE)
            varying = i;
    return advance(lists, VARIED_ALONE, varying, choices) ||
           advance(lists, VARIED_IN_COMBINATION, 0, choices);
}

static bool open_pattern(Surveyor *surveyor, Error *error)
{
    const Study *study = surveyor->study;
    TRY(request_refresh(surveyor->request, error));
    const Settings *preview = request_preview(surveyor->request);
    start_pattern_close(&surveyor->pattern);
    TRY(start_pattern_open(&surveyor->pattern, surveyor->alone, preview->start.pattern, &state_format,
                           study->log, error));
    if (surveyor->pattern.kind == PATTERN_STATE && !study->decided.is_continued &&
        directory_owns_state(preview->output.directory, preview->start.pattern))
        return refuse(
            error,
            "start.pattern %s is part of what would be replaced. Choose another output.directory, or copy "
            "the file elsewhere first",
            preview->start.pattern);
    return true;
}

static bool add_model(Surveyor *surveyor, const Settings *settings, Error *error)
{
    StudyHeader *header = &surveyor->study->header;
    char *model = model_text(&header->lists, settings, error);
    if (model)
        list_add(&header->models, &surveyor->models, model);
    free(model);
    return model != NULL;
}

static bool check_settings(Surveyor *surveyor, Settings *settings, bool is_first_of_model, Error *error)
{
    Survey *survey = surveyor->survey;
    Plan plan;
    TRY(start_resolve(&surveyor->pattern, surveyor->request, settings, error));
    TRY(!settings->study.census || census_check(&settings->universe, "study.census: the member", error));
    double density = start_density(&surveyor->pattern, settings);
    TRY(study_plan(surveyor->study, &plan, surveyor->alone, settings, surveyor->ranks, density, NULL, error));
    TRY(!is_first_of_model || add_model(surveyor, settings, error));
    bool has_chance = chance_matters(&settings->universe.chance);
    const Chance *chance = &settings->universe.chance;
    surveyor->has_chance |= has_chance;
    surveyor->has_plane |= settings->universe.boundary == BOUNDARY_OPEN;
    surveyor->has_drawn_cases |= chance->drawn_cases != 0;
    surveyor->has_certain_updates |= !chance->is_asynchronous;
    surveyor->has_no_noise |= !(chance->noise > 0);
    survey->has_edges |= settings->universe.boundary != BOUNDARY_OPEN;
    surveyor->study->header.has_damage |= settings->universe.has_twin;
    if (settings->universe.has_twin && settings->study.drops_members)
        return refuse(error, "with study.keep_members = no, nothing would be kept of start.damage");
    surveyor->uses_seed |= (has_chance && settings->start.chance_seed.kind == CHANCE_SEED_FOLLOWS) ||
                           (settings->start.density > 0 && settings->start.density < 1);
    bool is_first = !surveyor->most_bytes;
    if (plan_bytes_per_rank(&plan) > surveyor->most_bytes) {
        surveyor->most_bytes = plan_bytes_per_rank(&plan);
        survey->largest = *settings;
        survey->largest_density = density;
        survey->largest.start = (StartSettings){.density = settings->start.density};
    }
    if (!is_first)
        return true;
    survey->first = *settings;
    *settings = (Settings){0};
    return request_keep_seeds(surveyor->request, &survey->first, error);
}

/* Checks the members that have one pattern and one rule. After a refusal, `choices` are those of the refused
 * member. The log is silenced after the first member, so that a pattern's notes and warnings appear only
 * once. */
static bool check_model(Surveyor *surveyor, Choices *choices, bool is_new_pattern, Error *error)
{
    Study *study = surveyor->study;
    const Lists *lists = &study->header.lists;
    TRY(roster_apply(lists, choices, surveyor->request, error));
    TRY(!is_new_pattern || open_pattern(surveyor, error));
    for (bool is_first = true;; is_first = false) {
        Settings settings = {0};
        bool ok = check_settings(surveyor, &settings, is_first, error);
        settings_free(&settings);
        study->program->printer.verbosity = PRINT_NOTHING;
        heartbeat();
        if (!ok || !next_choices(lists, choices))
            return ok;
        TRY(roster_apply(lists, choices, surveyor->request, error));
    }
}

static bool lists_a_soup(const Lists *lists)
{
    int64_t place = lists_find(lists, SETTING(start.density));
    for (int64_t i = 0; place >= 0 && i < lists->items[place].count; i++)
        if (strcmp(list_value(&lists->items[place], i), "0") != 0 &&
            strcmp(list_value(&lists->items[place], i), "1") != 0)
            return true;
    return false;
}

static bool check_patterns(Surveyor *surveyor, Error *error)
{
    Study *study = surveyor->study;
    StudyHeader *header = &study->header;
    const Lists *lists = &header->lists;
    int64_t patterns = lists_length(lists, SETTING(start.pattern)), rules = roster_rules_per_pattern(lists);
    Verbosity verbosity = study->program->printer.verbosity;
    TRY(header->pattern_digests = memory_allocate(patterns, sizeof(uint64_t), error));
    int64_t seedless = 0;
    for (int64_t pattern = 0; pattern < patterns; pattern++) {
        Choices choices = {0};
        roster_choose(lists, &choices, SETTING(start.pattern), pattern);
        surveyor->uses_seed = lists_a_soup(lists);
        bool ok = true;
        for (int64_t rule = 0; ok && rule < rules; rule++) {
            if (rules > 1)
                roster_choose(lists, &choices, SETTING(universe.rule), rule);
            ok = check_model(surveyor, &choices, rule == 0, error);
        }
        study->program->printer.verbosity = verbosity;
        if (!ok && lists->count)
            error_prefix(error, "the member with %s: ", roster_describe(lists, &choices).text);
        TRY(ok);
        header->pattern_digests[pattern] = surveyor->pattern.digest;
        seedless += !surveyor->uses_seed;
    }
    if (seedless && lists_length(lists, SETTING(start.seed)) > 1)
        log_warning(
            study->log,
            "the seed changes nothing%s, as there is neither a soup nor chance. Members that differ only in "
            "start.seed are the same run; give start.density a value between 0 and 1, or list one seed",
            seedless < patterns ? " for some of the patterns" : "");
    return true;
}

static void note_generations(const Lists *lists, Survey *survey)
{
    int64_t place = lists_find(lists, SETTING(run.generations));
    for (int64_t i = 0; i < lists_length(lists, SETTING(run.generations)); i++) {
        int64_t generations = survey->first.run.generations;
        const char *value = place >= 0 ? list_value(&lists->items[place], i) : NULL;
        if (value && !take_digits(&value, FOREVER, &generations))
            generations = FOREVER;
        survey->has_endless |= generations == FOREVER;
        if (generations != FOREVER)
            survey->most_generations = max64(survey->most_generations, generations);
    }
}

bool study_survey(Study *study, Request *request, int64_t ranks, Survey *survey, Error *error)
{
    Surveyor surveyor = {study, request, team_alone(error), ranks, .survey = survey};
    bool ok = surveyor.alone && check_patterns(&surveyor, error) &&
              list_finish(&study->header.models, &surveyor.models, error);
    text_discard(&surveyor.models);
    start_pattern_close(&surveyor.pattern);
    team_free(surveyor.alone);
    TRY(ok);
    note_generations(&study->header.lists, survey);
    /* The chances were varied one at a time, so these three may have been seen in different members. */
    bool may_cycle_under_chance =
        surveyor.has_drawn_cases && surveyor.has_certain_updates && surveyor.has_no_noise;
    study->header.has_plane = surveyor.has_plane && survey->first.run.stop_when_settled;
    study->header.doubts_unsettled = may_cycle_under_chance || study->header.has_plane;
    if (!surveyor.has_chance && lists_length(&study->header.lists, SETTING(start.chance_seed)) > 1)
        log_warning(study->log, "start.chance_seed changes nothing, as no member has chance");
    if (survey->has_endless && surveyor.has_chance)
        return refuse(error, "with chance, a member may never settle; give only numbers as run.generations");
    return !survey->has_endless || survey->first.run.stop_when_settled ||
           refuse(error, "with run.generations = forever, a member would never end. Give a number of "
                         "generations, or run.stop_when_settled");
}
