/* The members are all combinations of the lists' values, numbered like the readings of an odometer whose
 * fastest wheel is the last list. When a restart makes a list longer, the new combinations are numbered after
 * the old ones. So a number, and with it a row of study.h5 and a member's directory, never changes:
 *
 *                  seed 1  2  3 | 4  5
 *     size 256          0  1  2 | 9 10         growth:  2 x 3
 *          512          3  4  5 | 11 12                 3 x 3
 *              -----------------+                       3 x 5
 *         1024          6  7  8 | 13 14
 *
 * Each step of the growth makes one list longer, and adds a box of members. Lists that vary together are one
 * wheel, in the place of their leader, so the growth gives the others the length 1. */
#include "roster.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/words.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t product(const int64_t *lengths, int64_t count)
{
    int64_t result = 1;
    for (int64_t i = 0; i < count; i++)
        result = saturating_multiply(result, lengths[i]);
    return result;
}

static int64_t wheel_length(const List *list)
{
    return list_leads(list) ? list->count : 1;
}

bool roster_check_size(const Lists *lists, bool keeps_members, Error *error)
{
    int64_t members = 1, most = keeps_members ? 1000000000 : STUDY_WEIGHT;
    for (int64_t i = 0; i < lists->count; i++)
        members = saturating_multiply(members, wheel_length(&lists->items[i]));
    return members <= most ||
           refuse(error, "the lists give more than %" PRId64 " members; make one of them shorter", most);
}

bool roster_number(StudyHeader *header, const StudyHeader *earlier, Error *error)
{
    const Lists *lists = &header->lists;
    int64_t width = study_width(header);
    size_t step_bytes = (size_t)width * sizeof *header->growth;
    header->steps = earlier ? earlier->steps : 1;
    header->growth = memory_allocate((header->steps + width) * width, sizeof *header->growth, error);
    TRY(header->growth);
    if (earlier)
        memcpy(header->growth, earlier->growth, (size_t)earlier->steps * step_bytes);
    int64_t *lengths = header->growth + (header->steps - 1) * width; /* those of the last step */
    for (int64_t i = 0; i < lists->count; i++) {
        if (earlier && lengths[i] < wheel_length(&lists->items[i])) {
            memcpy(lengths + width, lengths, step_bytes);
            lengths += width;
            header->steps++;
        }
        lengths[i] = wheel_length(&lists->items[i]);
    }
    header->members = product(lengths, lists->count);
    return true;
}

Choices roster_choices(const StudyHeader *header, int64_t member)
{
    int64_t count = header->lists.count;
    const int64_t *lengths = header->growth, *before = NULL;
    for (; member >= product(lengths, count); lengths += count)
        before = lengths;
    int64_t place = before ? member - product(before, count) : member;
    Choices choices = {0};
    for (int64_t i = count - 1; i >= 0; i--) {
        int64_t first = before && before[i] < lengths[i] ? before[i] : 0;
        choices.of[i] = first + place % (lengths[i] - first);
        place /= lengths[i] - first;
    }
    for (int64_t i = 0; i < count; i++)
        choices.of[i] = choices.of[lists_leader(&header->lists, i)];
    return choices;
}

bool roster_has(const Lists *lists, const Choices *choices)
{
    bool has = true;
    for (int64_t i = 0; i < lists->count; i++)
        has &= choices->of[i] >= 0 && choices->of[i] < lists->items[i].count;
    return has;
}

static bool is_within(const Choices *choices, const int64_t *lengths, int64_t count)
{
    bool is_inside = true;
    for (int64_t i = 0; i < count; i++)
        is_inside &= choices->of[i] < lengths[i];
    return is_inside;
}

int64_t roster_member(const StudyHeader *header, const Choices *choices)
{
    int64_t count = header->lists.count, place = 0;
    Choices wheels = {0};
    for (int64_t i = 0; i < count; i++)
        wheels.of[i] = list_leads(&header->lists.items[i]) ? choices->of[i] : 0;
    const int64_t *lengths = header->growth, *before = NULL;
    for (; !is_within(&wheels, lengths, count); lengths += count)
        before = lengths;
    for (int64_t i = 0; i < count; i++) {
        int64_t first = before && before[i] < lengths[i] ? before[i] : 0;
        place = place * (lengths[i] - first) + wheels.of[i] - first;
    }
    return before ? product(before, count) + place : place;
}

int64_t roster_seeds_left(const StudyHeader *header, int64_t member)
{
    int64_t count = header->lists.count, place = lists_find(&header->lists, SETTING(start.seed));
    const int64_t *lengths = header->growth;
    while (member >= product(lengths, count))
        lengths += count;
    if (place < 0 || !list_leads(&header->lists.items[place]))
        return 1;
    return lengths[place] - roster_choices(header, member).of[place];
}

Combination roster_combination(const Lists *lists, const Choices *choices)
{
    Combination combination = {0};
    char *end = combination.text;
    for (int64_t i = 0; i < lists->count && list_setting(&lists->items[i])->type != &seed_type; i++)
        end = stpcpy(end, short_text("%s%" PRId64, i ? " " : "", choices->of[i]).text);
    return combination;
}

Choices roster_parse_combination(const char *text)
{
    Choices choices = {0};
    for (int64_t i = 0; i < MOST_LISTS && take_digits(&text, INT64_MAX, &choices.of[i]) && *text == ' '; i++)
        text++;
    return choices;
}

int64_t roster_choice(const Lists *lists, const Choices *choices, const Setting *setting)
{
    int64_t place = lists_find(lists, setting);
    return place < 0 ? 0 : choices->of[place];
}

void roster_choose(const Lists *lists, Choices *choices, const Setting *setting, int64_t index)
{
    int64_t place = lists_find(lists, setting);
    for (int64_t i = 0; place >= 0 && i < lists->count; i++)
        if (lists_leader(lists, i) == lists_leader(lists, place))
            choices->of[i] = index;
}

int64_t roster_rules_per_pattern(const Lists *lists)
{
    int64_t rule = lists_find(lists, SETTING(universe.rule)),
            pattern = lists_find(lists, SETTING(start.pattern));
    bool are_tied = rule >= 0 && pattern >= 0 && lists_leader(lists, rule) == lists_leader(lists, pattern);
    return are_tied ? 1 : lists_length(lists, SETTING(universe.rule));
}

int64_t roster_model(const Lists *lists, const Choices *choices)
{
    int64_t rules = roster_rules_per_pattern(lists);
    return roster_choice(lists, choices, SETTING(start.pattern)) * rules +
           (rules > 1 ? roster_choice(lists, choices, SETTING(universe.rule)) : 0);
}

bool roster_differ_by_seed(const Lists *lists, const Choices *first, const Choices *second)
{
    bool agree = true;
    for (int64_t i = 0; i < lists->count; i++)
        agree &= first->of[i] == second->of[i] || setting_is_seed(list_setting(&lists->items[i]));
    return agree;
}

bool roster_apply(const Lists *lists, const Choices *choices, Request *request, Error *error)
{
    bool ok = true;
    for (int64_t i = 0; ok && i < lists->count; i++)
        ok = request_override(request, list_setting(&lists->items[i]),
                              list_value(&lists->items[i], choices->of[i]), error);
    return ok;
}

Excerpt roster_describe(const Lists *lists, const Choices *choices)
{
    Text text = {0};
    for (int64_t i = 0; i < lists->count; i++)
        text_printf(&text, "%s%s = %s", i ? ", " : "", list_setting(&lists->items[i])->name,
                    list_value(&lists->items[i], choices->of[i]));
    char *whole = text_finish(&text, &(Error){0});
    Excerpt description = excerpt(whole && *whole ? whole : "the given settings");
    free(whole);
    return description;
}

/* The factor that a list's value gives to a member's weight. The value `forever` counts as the generations
 * that a soup usually takes to settle. */
static double factor_of(const List *list, int64_t index, int power)
{
    static const double SETTLING_GENERATIONS = 10000;
    if (!power)
        return 1;
    const char *value = list_value(list, index);
    double number = is_digit(*value) ? fmax(1, (double)strtoll(value, NULL, 10)) : SETTLING_GENERATIONS;
    return power == 2 ? number * number : number;
}

/* Adds up the factors over all choices in a list, together with the lists that are tied to it. */
static double sum_of_factors(const Lists *lists, const Scales *scales, int64_t leader)
{
    bool has_powers = false;
    for (int64_t i = leader; i < lists->count; i++)
        has_powers |= lists_leader(lists, i) == leader && scales->powers[i];
    double sum = has_powers ? 0 : (double)lists->items[leader].count;
    for (int64_t index = 0; has_powers && index < lists->items[leader].count; index++) {
        double factor = 1;
        for (int64_t i = leader; i < lists->count; i++)
            factor *=
                lists_leader(lists, i) == leader ? factor_of(&lists->items[i], index, scales->powers[i]) : 1;
        sum += factor;
    }
    return sum;
}

Scales roster_scales(const Lists *lists)
{
    Scales scales = {.scale = (double)STUDY_WEIGHT};
    for (int64_t i = 0; i < lists->count; i++) {
        const char *key = list_setting(&lists->items[i])->key;
        scales.powers[i] = same_word(key, "size") ? 2
                                                  : same_word(key, "rows") || same_word(key, "columns") ||
                                                        same_word(key, "generations");
    }
    for (int64_t i = 0; i < lists->count; i++)
        if (list_leads(&lists->items[i]))
            scales.scale /= sum_of_factors(lists, &scales, i);
    return scales;
}

int64_t roster_weight(const StudyHeader *header, const Scales *scales, int64_t member)
{
    Choices choices = roster_choices(header, member);
    double weight = scales->scale;
    for (int64_t i = 0; i < header->lists.count; i++)
        weight *= factor_of(&header->lists.items[i], choices.of[i], scales->powers[i]);
    return max64(1, (int64_t)weight);
}
