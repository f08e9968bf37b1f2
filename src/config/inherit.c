/* Turns a checkpoint or a pattern into a layer, merges the user's layers over it, and reports conflicts. */
#include "inherit.h"

#include "base/arithmetic.h"
#include "base/words.h"
#include "model/chance.h"
#include "model/shape.h"
#include "model/spelling.h"
#include "pattern/pattern.h"
#include "rule/reversed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Marks a setting as given by the layer. The caller has already put its value in the layer. */
static void mark_given(Layer *layer, const Setting *setting)
{
    layer->given[setting - setting_table].written_as = setting;
}

static bool refuse_change(Layers layers, const Setting *setting, const Settings *checkpoint, Error *error)
{
    char *stored = setting_value_text(setting, checkpoint, error);
    if (!stored)
        return false;
    error_set(error, STATUS_BAD_INPUT,
              "the run that is restarted has %s = %s, which cannot change; leave the setting out, or "
              "begin a new run with the state's file as start.pattern",
              setting->name, excerpt(stored).text);
    free(stored);
    if (!layers_winner(layers, setting))
        setting = SETTING(universe.rule); /* The value came from the rule's suffix. */
    return layers_blame(layers, setting, error);
}

/* Whether life_set, the library's call that changes a running simulation, may change the setting. It may
 * change start.chance_seed, and all of [universe] except for the size and the boundary. */
static bool life_set_may_change(const Setting *setting)
{
    return setting == SETTING(start.chance_seed) ||
           (same_word(setting->section, "universe") && setting->type != &whole_type &&
            setting->type != &boundary_type);
}

static bool check_changes(const Provisional *provisional, Layers layers, const Settings *present,
                          Error *error)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        const Layer *layer = layers_winner(layers, setting);
        /* A rule's suffix may have given a size or a boundary. */
        bool is_asked_for = (layer && !layer->is_from_program) || same_word(setting->section, "universe");
        if (is_asked_for && !life_set_may_change(setting) &&
            !setting_is_same(setting, &provisional->settings, present))
            return refuse(
                error,
                "%s cannot change; only the rule, its neighbours, the chances and start.chance_seed can",
                setting->name);
    }
    return true;
}

static bool inherit_from_checkpoint(Provisional *provisional, Layers layers, const Inheritance *inherited,
                                    Error *error)
{
    const Settings *checkpoint = inherited->checkpoint;
    Layer layer = {.values.settings = *checkpoint};
    /* A case is a birth or a survival with one count of neighbours. Where a case's chance of 0 or 1 has
     * changed the stored rule, this gives back the rule as the user wrote it. */
    rule_invert_cases(&layer.values.settings.universe.rule, checkpoint->overruled);
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (inherited->may_change_rule || !(setting->flags & OF_ONE_JOB))
            mark_given(&layer, setting);
    /* When life_set replaces the rule, neighbours that came with the old rule must go with it. A stored
     * config does not say where its neighbours came from, so a shape of range 2 or more is taken to belong
     * to a Larger than Life rule. */
    Shape shape;
    if (inherited->may_change_rule &&
        (checkpoint->rule_has_neighbours ||
         (shape_of_offsets(&checkpoint->universe.neighbours, &shape) && shape.range > 1))) {
        layer.values.rule.neighbours = checkpoint->universe.neighbours;
        layer.given[SETTING(universe.neighbours) - setting_table].written_as = NULL;
    }
    TRY(provisional_merge(provisional, &layer, layers, error));
    if (inherited->may_change_rule) {
        provisional->settings.run.balance = checkpoint->run.balance;
        return check_changes(provisional, layers, checkpoint, error);
    }
    RunSettings *run = &provisional->settings.run;
    if (settings_use_hashlife(checkpoint) && strcmp(run->kernel, "auto") == 0 && !run->stop_when_settled)
        memcpy(run->kernel, checkpoint->run.kernel, sizeof run->kernel);
    if (provisional->random_seed)
        provisional->settings.start.seed = checkpoint->start.seed;
    provisional->random_seed = false;
    if (provisional->settings.start.chance_seed.kind == CHANCE_SEED_RANDOM)
        provisional->settings.start.chance_seed = checkpoint->start.chance_seed;
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (setting->flags & FIXED_FOR_RUN && !setting_agrees(setting, &provisional->settings, checkpoint))
            return refuse_change(layers, setting, checkpoint, error);
    return true;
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

static bool same_rule_and_neighbours(const Universe *a, const Universe *b)
{
    return memcmp(&a->rule, &b->rule, sizeof a->rule) == 0 &&
           memcmp(&a->neighbours, &b->neighbours, sizeof a->neighbours) == 0;
}

/* Merges the layers over what the pattern's universe gives. The pattern's neighbours and its chances by
 * count belong to its rule, so a rule in the settings replaces those too. Its size and its other chances
 * stay unless they are overridden themselves. A pattern with 0 rows gives no size. */
static bool merge_pattern(Provisional *provisional, Layers layers, const Universe *pattern, Error *error)
{
    Layer layer = {.values = {.settings.universe = *pattern, .rule.neighbours = pattern->neighbours}};
    mark_given(&layer, SETTING(universe.rule));
    mark_given(&layer, SETTING(universe.boundary));
    mark_given(&layer, SETTING(universe.chance));
    mark_given(&layer, SETTING(universe.chance.noise));
    for (int which = 0; which < CASES && !layers_winner(layers, SETTING(universe.rule)); which++)
        if (chance_draws_case(&pattern->chance, which)) {
            layer.values.settings.cases[which] = (CaseSetting){true, pattern->chance.of_case[which]};
            mark_given(&layer, setting_of_case(which));
        }
    if (pattern->rows) {
        mark_given(&layer, SETTING(universe.rows));
        mark_given(&layer, SETTING(universe.columns));
    }
    return provisional_merge(provisional, &layer, layers, error);
}

static void warn_of_other_rule(const Universe *universe, const Universe *pattern, const Log *log)
{
    if (!same_rule_and_neighbours(universe, pattern))
        log_warning(log,
                    "the pattern's rule is %s, but the settings win: the run uses %s; leave out "
                    "universe.rule and universe.neighbours to follow the pattern",
                    describe_rule(pattern).text, describe_rule(universe).text);
}

static void warn_of_other_size(const Universe *universe, const Universe *pattern, const Log *log)
{
    if (universe->rows != pattern->rows || universe->columns != pattern->columns ||
        universe->boundary != pattern->boundary)
        log_warning(log,
                    "the pattern's universe is %" PRId64 " x %" PRId64
                    " (%s), but the settings win: the run uses %" PRId64 " x %" PRId64
                    " (%s); leave out universe.rows, .columns and .boundary to follow the pattern",
                    pattern->rows, pattern->columns, boundary_name(pattern->boundary), universe->rows,
                    universe->columns, boundary_name(universe->boundary));
}

/* Warns if the run's rule is not the file's, or if the file may hold inverted cells. Golly cannot fill an
 * endless plane with live cells, so under B0 it saves the dead cells in place of the live ones. It does so in
 * every generation if a cell with all neighbours alive survives, and otherwise in odd generations. A file
 * does not say whether it is inverted, so the run takes the cells as they are. */
static bool warn_of_file_rule(const Universe *universe, const Universe *pattern, const PatternInfo *info,
                              const Log *log, Error *error)
{
    bool is_inverted = rule_is_inverted_by_golly(&pattern->rule, &pattern->neighbours);
    char *reversed = NULL;
    if (is_inverted && rule_keeps_full_universe(&pattern->rule, &pattern->neighbours))
        TRY(reversed = rule_reversed(&pattern->rule, &pattern->neighbours, error));
    ParsedRule advised;
    if (!(reversed && rule_parse(reversed, &advised, error) &&
          same_rule_and_neighbours(universe,
                                   &(Universe){.rule = advised.rule, .neighbours = advised.neighbours})))
        warn_of_other_rule(universe, pattern, log);
    if (reversed && same_rule_and_neighbours(universe, pattern))
        log_warning(
            log,
            "the pattern's rule %s has B0, and a cell survives among all its neighbours. Golly runs such a "
            "rule reversed, so its files show the holes in a live background, but this run takes them as "
            "the live cells. For Golly's result, set universe.rule=%s",
            excerpt(info->rule).text, reversed);
    else if (is_inverted && info->is_odd_generation && same_rule_and_neighbours(universe, pattern))
        log_warning(
            log,
            "the pattern's rule %s has B0, and it was saved at an odd generation. Golly's files then show "
            "the dead cells, but this run takes them as the live ones. For Golly's result, save an even "
            "generation",
            excerpt(info->rule).text);
    free(reversed);
    return true;
}

/* Whether the pattern's box is its whole universe. When release 1.0.0 exported a universe with a list of
 * offsets, it wrote no size or boundary in the rule. The box of such a file is the whole universe if the
 * file's position centres that box. */
static bool is_whole_universe(const PatternInfo *info)
{
    return info->neighbours && info->has_position && info->rows > 0 && info->columns > 0 &&
           info->position.row == -(info->rows / 2) && info->position.column == -(info->columns / 2);
}

static void warn_of_unknown_edges(const Universe *universe, Layers layers, bool is_whole)
{
    bool gives_size =
        layers_winner(layers, SETTING(universe.rows)) && layers_winner(layers, SETTING(universe.columns));
    if (!layers_winner(layers, SETTING(universe.boundary)) || !(is_whole || gives_size))
        log_warning(layers.log,
                    "the pattern does not record its universe's boundary%s; the run uses %" PRId64
                    " x %" PRId64 " (%s). To be sure, set universe.boundary%s",
                    is_whole ? "" : " or size", universe->rows, universe->columns,
                    boundary_name(universe->boundary), is_whole ? "" : ", .rows and .columns");
}

/* Merges the layers for a pattern whose rule is not supported. On entry, `error` says why. If the settings
 * give another rule, this only warns, and otherwise it fails. */
static bool merge_without_pattern(Provisional *provisional, Layers layers, const char *rule, Error *error)
{
    Error cause = *error;
    TRY(provisional_merge(provisional, NULL, layers, error));
    const char *pattern = provisional->settings.start.pattern;
    error_prefix(&cause, "pattern %s: rule %s: ", pattern ? pattern_label(pattern).text : "",
                 excerpt(rule).text);
    if (!layers_winner(layers, SETTING(universe.rule)))
        return refuse(error, "%s. To run its cells under another rule, set universe.rule", cause.message);
    log_warning(layers.log, "%s. The settings win: the run uses %s", cause.message,
                describe_rule(&provisional->settings.universe).text);
    return true;
}

static bool inherit_from_file(Provisional *provisional, Layers layers, const PatternInfo *info, Error *error)
{
    ParsedRule parsed;
    if (!rule_parse(info->rule, &parsed, error) ||
        (info->neighbours && !neighbourhood_parse(info->neighbours, &parsed.neighbours, error)) ||
        (!layers_winner(layers, SETTING(universe.neighbours)) &&
         !rule_check(&parsed.rule, &parsed.neighbours, error)))
        return merge_without_pattern(provisional, layers, info->rule, error);
    bool is_whole = !parsed.has_size && is_whole_universe(info);
    const Universe *universe = &provisional->settings.universe,
                   pattern = {.rows = is_whole ? info->rows : parsed.rows,
                              .columns = is_whole ? info->columns : parsed.columns,
                              .boundary = parsed.boundary,
                              .rule = parsed.rule,
                              .neighbours = parsed.neighbours};
    TRY(merge_pattern(provisional, layers, &pattern, error));
    TRY(warn_of_file_rule(universe, &pattern, info, layers.log, error));
    if (parsed.has_size)
        warn_of_other_size(universe, &pattern, layers.log);
    else if (info->neighbours && !provisional->rule.has_size && universe->boundary != BOUNDARY_OPEN)
        warn_of_unknown_edges(universe, layers, is_whole);
    return true;
}

/* Where a pattern of this length begins on one axis of the plane, if no size is given. Without a position of
 * its own it fills the box. If it is longer than any box, it fits the plane only when centred on 0. */
static int64_t place_on_axis(int64_t length, bool has_position, int64_t position)
{
    return has_position ? position : length > PLANE_LIMIT ? -(length / 2) : CENTRED;
}

/* On the plane, a pattern's own box is the default size, and its own position is the default place. That
 * place is stored in start.row and start.column. Otherwise a run from used.ini would move the pattern,
 * because used.ini gives a size, and with a size the pattern's position counts from the middle of the box. */
static void take_pattern_box(Provisional *provisional, Layers layers, const PatternInfo *info)
{
    Universe *universe = &provisional->settings.universe;
    StartSettings *start = &provisional->settings.start;
    if (universe->boundary != BOUNDARY_OPEN || provisional->rule.has_size)
        return;
    bool gives_rows = layers_winner(layers, SETTING(universe.rows)),
         gives_columns = layers_winner(layers, SETTING(universe.columns));
    if (!gives_rows)
        universe->rows = clamp64(info->rows, 1, PLANE_LIMIT);
    if (!gives_columns)
        universe->columns = clamp64(info->columns, 1, PLANE_LIMIT);
    if (gives_rows || gives_columns)
        return;
    if (!layers_winner(layers, SETTING(start.row)))
        start->row = place_on_axis(info->rows, info->has_position, info->position.row);
    if (!layers_winner(layers, SETTING(start.column)))
        start->column = place_on_axis(info->columns, info->has_position, info->position.column);
}

/* Whether the setting comes from a config file, such as used.ini, while the pattern comes from a later
 * layer. The setting then probably describes an earlier start, and is not meant for this pattern. */
static bool is_left_over(Layers layers, const Setting *setting)
{
    const Setting *pattern = SETTING(start.pattern);
    const Layer *layer = layers_winner(layers, setting);
    return layer && layer->file && layer < layers_winner(layers, pattern) &&
           !layer->listed[pattern - setting_table].text;
}

/* A run counts from generation 0, so with the seed of a saved state it would get the draws that made that
 * state a second time. Noise would then invert the same cells again. */
static bool check_draws_are_new(const Provisional *provisional, Layers layers, const Chance *saved,
                                Error *error)
{
    const StartSettings *start = &provisional->settings.start;
    bool follows = start->chance_seed.kind == CHANCE_SEED_FOLLOWS;
    const Setting *seed = follows ? SETTING(start.seed) : SETTING(start.chance_seed);
    if (!chance_matters(saved) || !chance_matters(&provisional->settings.universe.chance) ||
        (follows ? provisional->random_seed : start->chance_seed.kind == CHANCE_SEED_RANDOM))
        return true;
    if (!layers_winner(layers, seed) ||
        (start_chance_seed(start) == saved->seed && is_left_over(layers, seed)))
        return refuse(error,
                      "start.pattern %s was made by chance with the seed %" PRIu64 ", and a new run must not "
                      "repeat those draws. Give another %s, or %s=random; to continue that run "
                      "instead, give the file to --restart",
                      pattern_label(start->pattern).text, saved->seed, seed->name, seed->name);
    if (start_chance_seed(start) == saved->seed)
        log_warning(layers.log,
                    "%s = %" PRIu64 " repeats the draws that made %s, so the two runs are not "
                    "independent; if that is not meant, give another seed",
                    seed->name, saved->seed, pattern_label(start->pattern).text);
    return true;
}

/* Warns of settings that change the pattern, but were probably meant for an earlier start. For example, a
 * saved state already holds the soup and the flips of its own start, and is already in its place. */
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

bool provisional_inherit(Provisional *provisional, Layers layers, const Inheritance *inherited, Error *error)
{
    if (inherited->checkpoint)
        return inherit_from_checkpoint(provisional, layers, inherited, error) &&
               provisional_apply_cases(provisional, layers, error);
    const Universe *state = inherited->pattern_state;
    const PatternInfo *info = inherited->pattern;
    if (state)
        TRY(merge_pattern(provisional, layers, state, error));
    else if (info && info->rule)
        TRY(inherit_from_file(provisional, layers, info, error));
    else
        TRY(provisional_merge(provisional, NULL, layers, error));
    TRY(provisional_apply_cases(provisional, layers, error));
    if (info)
        take_pattern_box(provisional, layers, info);
    warn_of_leftovers(&provisional->settings.start, layers, state != NULL);
    if (!state)
        return true;
    warn_of_other_rule(&provisional->settings.universe, state, layers.log);
    warn_of_other_size(&provisional->settings.universe, state, layers.log);
    return check_draws_are_new(provisional, layers, &state->chance, error);
}
