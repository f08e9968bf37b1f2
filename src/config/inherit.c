/* What a pattern says about the universe applies where the settings say nothing. Where the two differ, or
 * where the run may not be what the pattern's maker saw, the settings win and the user gets a warning. */
#include "base/arithmetic.h"
#include "base/log.h"
#include "base/words.h"
#include "model/spelling.h"
#include "pattern/pattern.h"
#include "resolve.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_given(Layers layers, const char *key)
{
    return layers_winner(layers, setting_named("universe", key)) != NULL;
}

typedef struct {
    char text[2 * sizeof(Excerpt) + 32];
} Description;

static Description describe_rule(const Universe *universe)
{
    Description description;
    bool moore = universe->neighbours.kind == NEIGHBOURS_MOORE;
    (void)snprintf(description.text, sizeof description.text, "%s%s%s",
                   excerpt(rule_spelling(&universe->rule).text).text, moore ? "" : " with the neighbours ",
                   moore ? "" : excerpt(neighbourhood_spelling(&universe->neighbours).text).text);
    return description;
}

static bool same_model(const Universe *a, const Universe *b)
{
    return memcmp(&a->rule, &b->rule, sizeof(Rule)) == 0 &&
           strcmp(neighbourhood_spelling(&a->neighbours).text, neighbourhood_spelling(&b->neighbours).text) ==
               0;
}

/* The pattern's neighbours belong to its rule: a rule in the settings replaces both. */
static void inherit_rule(Universe *universe, Layers layers, const Universe *pattern)
{
    if (!is_given(layers, "rule")) {
        universe->rule = pattern->rule;
        if (!is_given(layers, "neighbours"))
            universe->neighbours = pattern->neighbours;
    }
    if (!same_model(universe, pattern))
        log_warning(layers.log,
                    "the pattern's rule is %s, but the settings win: the run uses %s; leave out "
                    "universe.rule and universe.neighbours to follow the pattern",
                    describe_rule(pattern).text, describe_rule(universe).text);
}

/* The seed is the new run's own. */
static void inherit_chance(Chance *chance, Layers layers, const Chance *pattern)
{
    if (!is_given(layers, "update_probability"))
        chance_set_update_probability(chance, chance_update_probability(pattern));
    if (!is_given(layers, "noise"))
        chance->noise = pattern->noise;
}

static void inherit_grid(Draft *draft, Layers layers, const Universe *pattern)
{
    Universe *universe = &draft->settings.universe;
    if (!draft->rule.has_grid) {
        universe->rows = is_given(layers, "rows") ? universe->rows : pattern->rows;
        universe->columns = is_given(layers, "columns") ? universe->columns : pattern->columns;
        universe->boundary = is_given(layers, "boundary") ? universe->boundary : pattern->boundary;
    }
    if (universe->rows != pattern->rows || universe->columns != pattern->columns ||
        universe->boundary != pattern->boundary)
        log_warning(layers.log,
                    "the pattern's universe is %" PRId64 " x %" PRId64
                    " (%s), but the settings win: the run uses %" PRId64 " x %" PRId64
                    " (%s); leave out universe.rows, .columns and .boundary to follow the pattern",
                    pattern->rows, pattern->columns, boundary_name(pattern->boundary), universe->rows,
                    universe->columns, boundary_name(universe->boundary));
}

static bool pass_over_rule(const Draft *draft, Layers layers, const char *rule, Error *error)
{
    const char *pattern = draft->settings.start.pattern;
    error_prefix(error, "pattern %s: rule %s: ", pattern ? pattern_label(pattern).text : "",
                 excerpt(rule).text);
    if (!is_given(layers, "rule"))
        return refuse(error, "%s. To run its cells under another rule, set universe.rule", error->message);
    log_warning(layers.log, "%s. The settings win: the run uses %s", error->message,
                describe_rule(&draft->settings.universe).text);
    return true;
}

/* Golly cannot fill an endless plane with live cells, so under B0 it keeps and saves the negative: always if
 * cells with all neighbours alive survive, and otherwise in odd generations. Nothing in a file tells Golly's
 * from one with true cells, so the run takes the cells as they are, and warns. */
static bool inherit_golly_rule(Universe *universe, Layers layers, const Universe *pattern,
                               const PatternInfo *info, Error *error)
{
    bool is_inverted = rule_is_inverted_by_golly(&pattern->rule, &pattern->neighbours);
    char *reversed = NULL;
    if (is_inverted && rule_keeps_full_universe(&pattern->rule, &pattern->neighbours))
        TRY(reversed = rule_reversed(&pattern->rule, &pattern->neighbours, error));
    ParsedRule advised;
    if (!(reversed && is_given(layers, "rule") && rule_parse(reversed, &advised, error) &&
          same_model(universe, &(Universe){.rule = advised.rule, .neighbours = advised.neighbours})))
        inherit_rule(universe, layers, pattern);
    if (reversed && same_model(universe, pattern))
        log_warning(
            layers.log,
            "the pattern's rule %s has B0, and a cell survives among all its neighbours. Golly runs such a "
            "rule reversed, so its files show the holes in a live background, but this run takes them as "
            "the live cells. For Golly's result, set universe.rule=%s",
            excerpt(info->rule).text, reversed);
    else if (is_inverted && info->is_odd_generation && same_model(universe, pattern))
        log_warning(
            layers.log,
            "the pattern's rule %s has B0, and it was saved at an odd generation. Golly's files then show "
            "the dead cells, but this run takes them as the live ones. For Golly's result, save an even "
            "generation",
            excerpt(info->rule).text);
    free(reversed);
    return true;
}

/* Release 1.0.0 exported a list of offsets with no grid. Its whole universes show by their position. */
static void guess_grid(Draft *draft, Layers layers, const PatternInfo *info)
{
    Universe *universe = &draft->settings.universe;
    bool is_whole = info->has_position && info->rows > 0 && info->columns > 0 &&
                    info->position.row == -(info->rows / 2) && info->position.column == -(info->columns / 2);
    if (draft->rule.has_grid)
        return;
    bool has_size = is_given(layers, "rows") && is_given(layers, "columns");
    if (is_whole && !is_given(layers, "rows"))
        universe->rows = info->rows;
    if (is_whole && !is_given(layers, "columns"))
        universe->columns = info->columns;
    if (!is_given(layers, "boundary") || !(is_whole || has_size))
        log_warning(layers.log,
                    "the pattern does not record its universe's boundary%s; the run uses %" PRId64
                    " x %" PRId64 " (%s). To be sure, set universe.boundary%s",
                    is_whole ? "" : " or size", universe->rows, universe->columns,
                    boundary_name(universe->boundary), is_whole ? "" : ", .rows and .columns");
}

static bool inherit_from_file(Draft *draft, Layers layers, const PatternInfo *info, Error *error)
{
    ParsedRule parsed;
    if (!rule_parse(info->rule, &parsed, error))
        return pass_over_rule(draft, layers, info->rule, error);
    Universe pattern = {.rows = parsed.rows,
                        .columns = parsed.columns,
                        .boundary = parsed.boundary,
                        .rule = parsed.rule,
                        .neighbours = parsed.neighbours};
    if ((info->neighbours && !neighbourhood_parse(info->neighbours, &pattern.neighbours, error)) ||
        (!is_given(layers, "neighbours") && !rule_check(&pattern.rule, &pattern.neighbours, error)))
        return pass_over_rule(draft, layers, info->rule, error);
    TRY(inherit_golly_rule(&draft->settings.universe, layers, &pattern, info, error));
    if (parsed.has_grid)
        inherit_grid(draft, layers, &pattern);
    else if (info->neighbours)
        guess_grid(draft, layers, info);
    return true;
}

/* Whether the setting comes from a config file, such as used.ini, to which a later layer adds the pattern. It
 * then probably describes an earlier start. */
static bool is_left_over(Layers layers, const Setting *setting)
{
    const Setting *pattern = setting_named("start", "pattern");
    const Layer *layer = layers_winner(layers, setting);
    return layer && layer->file && layer < layers_winner(layers, pattern) &&
           !layer->listed[pattern - setting_table].text;
}

/* A run counts from generation 0, so with the seed of a saved state it would get the draws that made that
 * state a second time. Noise would then invert the same cells again. */
static bool check_draws_are_new(const Draft *draft, Layers layers, const Chance *saved, Error *error)
{
    const StartSettings *start = &draft->settings.start;
    const Setting *seed = setting_named("start", "seed");
    if (!chance_matters(saved) || !chance_matters(&draft->settings.universe.chance) || draft->random_seed)
        return true;
    if (!layers_winner(layers, seed) || (start->seed == saved->seed && is_left_over(layers, seed)))
        return refuse(
            error,
            "start.pattern %s was made by chance with the seed %" PRIu64 ", and a new run must not "
            "repeat those draws. Give another start.seed, or start.seed=random; to continue that run "
            "instead, give the file to --restart",
            pattern_label(start->pattern).text, saved->seed);
    if (start->seed == saved->seed)
        log_warning(layers.log,
                    "start.seed = %" PRIu64 " repeats the draws that made %s, so the two runs are not "
                    "independent; if that is not meant, give another seed",
                    start->seed, pattern_label(start->pattern).text);
    return true;
}

/* A saved state already holds the soup and the flips of its own start, and stands in its place. */
static void warn_of_leftovers(const StartSettings *start, Layers layers, bool is_state)
{
    const struct {
        const char *key, *neutral, *effect;
        bool applies;
    } leftovers[] = {
        {"density", "0", "adds a soup to", start->density > 0},
        {"flip", "none", "inverts cells of", is_state && start->flip_count > 0},
        {"row", "centred", "moves", is_state && start->row != CENTRED && start->row != 0},
        {"column", "centred", "moves", is_state && start->column != CENTRED && start->column != 0}};
    for (int i = 0; start->pattern && i < COUNT_OF(leftovers); i++) {
        const Setting *setting = setting_named("start", leftovers[i].key);
        const Layer *layer = layers_winner(layers, setting);
        bool is_soup_on_state = is_state && strcmp(setting->key, "density") == 0;
        if (leftovers[i].applies && layer && (is_soup_on_state || is_left_over(layers, setting)))
            log_warning(layers.log, "%s = %s%s%s %s the %s %s; if that is not meant, set %s=%s",
                        setting->name, excerpt(layer_given(layer, setting)->text).text,
                        layer->file ? " in " : "", layer->file ? layer->file : "", leftovers[i].effect,
                        is_state ? "saved state" : "pattern", pattern_label(start->pattern).text,
                        setting->name, leftovers[i].neutral);
    }
}

bool draft_inherit(Draft *draft, Layers layers, const Inheritance *inherited, Error *error)
{
    warn_of_leftovers(&draft->settings.start, layers, inherited->pattern_state != NULL);
    if (inherited->pattern_state) {
        inherit_rule(&draft->settings.universe, layers, inherited->pattern_state);
        inherit_grid(draft, layers, inherited->pattern_state);
        inherit_chance(&draft->settings.universe.chance, layers, &inherited->pattern_state->chance);
        return check_draws_are_new(draft, layers, &inherited->pattern_state->chance, error);
    }
    const PatternInfo *info = inherited->pattern;
    return !info || !info->rule || inherit_from_file(draft, layers, info, error);
}
