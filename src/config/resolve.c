/* Merges the layers, applies the defaults that depend on other settings, and checks that the settings suit
 * each other. */
#include "resolve.h"

#include "base/words.h"
#include "model/chance.h"
#include "model/plane_end.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const Layer *layers_winner(Layers layers, const Setting *setting)
{
    for (int i = layers.count - 1; i >= 0; i--)
        if (layer_given(&layers.layers[i], setting))
            return &layers.layers[i];
    return NULL;
}

static void apply_layer(Provisional *provisional, const Layer *layer)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (layer_given(layer, setting) && !setting->short_for)
            memcpy(field_of(setting, provisional), field_in(setting, &layer->values.settings), setting->size);
    if (layer_given(layer, SETTING(start.seed)))
        provisional->random_seed = layer->values.random_seed;
    if (layer_given(layer, SETTING(universe.rule)))
        provisional->rule = layer->values.rule;
}

/* Sets a field that the rule's suffix gives, unless a layer above the rule's gives it too. */
static bool apply_suffix(Provisional *provisional, Layers layers, const Setting *setting, const void *value,
                         Error *error)
{
    const Layer *layer = layers_winner(layers, setting),
                *rule_layer = layers_winner(layers, SETTING(universe.rule));
    if (layer && (!rule_layer || layer > rule_layer))
        return true;
    if (layer && layer == rule_layer && memcmp(field_of(setting, provisional), value, setting->size) != 0) {
        const Given *given = &layer->given[setting - setting_table];
        error_set(error, STATUS_BAD_INPUT, "its suffix contradicts universe.%s = %s; keep one of the two",
                  given->written_as->key, excerpt(given->text).text);
        return layer_blame(layer, SETTING(universe.rule), error);
    }
    memcpy(field_of(setting, provisional), value, setting->size);
    return true;
}

/* `moore` is the default, so a rule with its own neighbours overrides it without an error, as it does
 * whatever an earlier layer gives. Any other value contradicts the rule. */
static bool apply_own_neighbours(Provisional *provisional, Layers layers, Error *error)
{
    Neighbourhood *neighbours = &provisional->settings.universe.neighbours;
    const Layer *layer = layers_winner(layers, SETTING(universe.neighbours));
    if (layer && layer >= layers_winner(layers, SETTING(universe.rule)) &&
        neighbours->kind != NEIGHBOURS_MOORE &&
        memcmp(neighbours, &provisional->rule.neighbours, sizeof *neighbours) != 0) {
        error_set(error, STATUS_BAD_INPUT, "universe.rule has neighbours of its own; leave this setting out");
        return layer_blame(layer, SETTING(universe.neighbours), error);
    }
    *neighbours = provisional->rule.neighbours;
    return true;
}

static bool is_default(const Setting *setting, const Layer *inherited, Layers layers)
{
    return !layers_winner(layers, setting) && !(inherited && layer_given(inherited, setting));
}

bool provisional_merge(Provisional *provisional, const Layer *inherited, Layers layers, Error *error)
{
    if (inherited)
        apply_layer(provisional, inherited);
    for (int i = 0; i < layers.count; i++)
        apply_layer(provisional, &layers.layers[i]);
    Settings *settings = &provisional->settings;
    if (settings->start.pattern && is_default(SETTING(start.density), inherited, layers))
        settings->start.density = 0;
    if (settings->run.stop_when_settled && is_default(SETTING(run.generations), inherited, layers))
        settings->run.generations =
            settings->universe.boundary == BOUNDARY_OPEN ? PLANE_GENERATIONS : FOREVER;
    if (settings_use_hashlife(settings) && is_default(SETTING(output.statistics_every), inherited, layers))
        settings->output.statistics_every = LIFE_PER_DECADE(1);
    if (settings_use_hashlife(settings) && is_default(SETTING(output.map_every), inherited, layers))
        settings->output.map_every = NEVER;
    const ParsedRule *rule = &provisional->rule;
    if (rule->has_size) {
        TRY(apply_suffix(provisional, layers, SETTING(universe.rows), &rule->rows, error));
        TRY(apply_suffix(provisional, layers, SETTING(universe.columns), &rule->columns, error));
        TRY(apply_suffix(provisional, layers, SETTING(universe.boundary), &rule->boundary, error));
    }
    settings->rule_has_neighbours = rule->has_own_neighbours || rule->neighbours.kind != NEIGHBOURS_MOORE;
    if (rule->has_own_neighbours)
        return apply_own_neighbours(provisional, layers, error);
    return rule->neighbours.kind == NEIGHBOURS_MOORE ||
           apply_suffix(provisional, layers, SETTING(universe.neighbours), &rule->neighbours, error);
}

bool layers_blame(Layers layers, const Setting *setting, Error *error)
{
    const Layer *layer = layers_winner(layers, setting);
    return layer && layer_blame(layer, setting, error);
}

static bool check_case(const Universe *universe, int which, Error *error)
{
    const Neighbourhood *neighbours = &universe->neighbours;
    bool suits = universe->rule.kind == RULE_TOTALISTIC && !universe->rule.dying_states;
    for (int i = 0; i < neighbours->count; i++)
        suits &= abs(neighbours->offsets[i].row) <= 1 && abs(neighbours->offsets[i].column) <= 1;
    if (!suits)
        return refuse(error, "a chance by count needs a rule with two states that counts neighbours among 3 "
                             "x 3 cells; leave this setting out, or choose such a rule");
    return which % CASE_ALIVE <= neighbours->count ||
           refuse(error, "a cell has only %d neighbours", neighbours->count);
}

bool provisional_apply_cases(Provisional *provisional, Layers layers, Error *error)
{
    Settings *settings = &provisional->settings;
    Universe *universe = &settings->universe;
    for (int which = 0; which < CASES; which++) {
        CaseSetting given = settings->cases[which];
        if (!given.is_given)
            continue;
        if (!check_case(universe, which, error))
            return layers_blame(layers, setting_of_case(which), error);
        uint64_t threshold = chance_threshold(given.chance);
        bool by_rule =
            (which < CASE_ALIVE ? universe->rule.birth : universe->rule.survival)[which % CASE_ALIVE];
        if (threshold && threshold != CERTAIN) {
            universe->chance.drawn_cases |= 1U << which;
            universe->chance.of_case[which] = given.chance;
        } else if (by_rule != (threshold == CERTAIN)) {
            settings->overruled |= 1U << which;
        }
    }
    rule_invert_cases(&universe->rule, settings->overruled);
    return true;
}

static bool check_chance(const Settings *settings, Layers layers, Error *error)
{
    const Universe *universe = &settings->universe;
    if (!chance_matters(&universe->chance))
        return true;
    const Setting *cause = universe->chance.drawn_cases
                               ? setting_of_case(__builtin_ctz(universe->chance.drawn_cases))
                           : universe->chance.is_asynchronous ? SETTING(universe.chance)
                                                              : SETTING(universe.chance.noise);
    if (universe->rule.dying_states) {
        error_set(error, STATUS_BAD_INPUT, "%s is for rules with two states, and %s has %d; set it to %s",
                  cause->name, excerpt(rule_spelling(&universe->rule).text).text,
                  rule_states(&universe->rule), cause->default_text);
        return layers_blame(layers, cause, error);
    }
    if (!settings->run.stop_when_settled)
        return true;
    if (universe->chance.noise > 0)
        error_set(
            error, STATUS_BAD_INPUT,
            "with universe.noise, any cell can always change; leave out run.stop_when_settled, and give "
            "run.generations");
    else if (settings->run.generations == FOREVER)
        error_set(error, STATUS_BAD_INPUT,
                  "with %s, an active universe may never settle; give a number as run.generations",
                  cause->name);
    else
        return true;
    return layers_blame(layers, SETTING(run.stop_when_settled), error);
}

static bool check_plane(const Settings *settings, Layers layers, Error *error)
{
    const Universe *universe = &settings->universe;
    if (universe->boundary != BOUNDARY_OPEN)
        return true;
    if (rule_births_alone(&universe->rule))
        error_set(error, STATUS_BAD_INPUT,
                  "the rule %s has B0, which would fill the unbounded plane; use a torus or dead edges",
                  excerpt(rule_spelling(&universe->rule).text).text);
    else if (chance_matters(&universe->chance))
        error_set(error, STATUS_BAD_INPUT,
                  "the unbounded plane takes no chance: noise, update_probability, birth_N and survival_N "
                  "cannot be used on it; use a torus or dead edges");
    else if (max64(universe->rows, universe->columns) > PLANE_LIMIT)
        error_set(error, STATUS_BAD_INPUT, "on the plane, universe.rows and .columns are at most 2^30");
    else
        return true;
    return layers_blame(layers, SETTING(universe.boundary), error);
}

/* The back end itself refuses the rules that it cannot take. */
static bool check_hashlife(const Settings *settings, Error *error)
{
    if (!settings_use_hashlife(settings))
        return true;
    if (settings->universe.boundary != BOUNDARY_OPEN)
        return refuse(error,
                      "HashLife runs only on the plane, not with universe.boundary = %s; set it to open",
                      boundary_name(settings->universe.boundary));
    return !settings->run.stop_when_settled ||
           refuse(error, "HashLife leaps over generations, and run.stop_when_settled needs every one; use "
                         "another run.kernel for that");
}

static bool check_start(const Settings *settings, Layers layers, Error *error)
{
    const Universe *universe = &settings->universe;
    const StartSettings *start = &settings->start;
    if (symmetry_needs_square(start->symmetry) && universe->rows != universe->columns) {
        error_set(error, STATUS_BAD_INPUT,
                  "a quarter turn or a diagonal mirror needs a square, not %" PRId64 " x %" PRId64
                  "; set universe.size",
                  universe->rows, universe->columns);
        return layers_blame(layers, SETTING(start.symmetry), error);
    }
    for (int64_t i = 0; i < start->flip_count; i++)
        if (!universe_check_cell(universe, start->flips[i], error))
            return layers_blame(layers, SETTING(start.flips), error);
    return true;
}

static bool check_damage(const Settings *settings, Error *error)
{
    const StartSettings *start = &settings->start;
    if (start->damage_count && settings->universe.boundary == BOUNDARY_OPEN)
        return refuse(error, "a twin needs a torus or a box; set universe.boundary to torus or dead");
    if (start->damage_count && settings->run.stop_when_settled)
        return refuse(error, "the twin need not settle with the universe; leave out run.stop_when_settled");
    for (int64_t i = 0; i < start->damage_count; i++)
        TRY(universe_check_cell(&settings->universe, start->damage[i], error));
    return true;
}

bool provisional_check(const Provisional *provisional, Layers layers, Error *error)
{
    const Universe *universe = &provisional->settings.universe;
    if (!rule_check(&universe->rule, &universe->neighbours, error)) {
        const Setting *rule = SETTING(universe.rule);
        if (layers_winner(layers, rule))
            return layers_blame(layers, rule, error);
        error_prefix(error, "in the rule %s, ", excerpt(rule_spelling(&universe->rule).text).text);
        return layers_blame(layers, SETTING(universe.neighbours), error);
    }
    TRY(check_plane(&provisional->settings, layers, error));
    if (!check_hashlife(&provisional->settings, error))
        return layers_blame(layers, SETTING(run.kernel), error);
    TRY(check_start(&provisional->settings, layers, error));
    if (!check_damage(&provisional->settings, error))
        return layers_blame(layers, SETTING(start.damage), error);
    return check_chance(&provisional->settings, layers, error);
}
