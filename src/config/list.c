/* A list is cut at each | into values and ranges. Each value goes through its setting's own reader and
 * writer, so a list takes every spelling that the setting does.
 *
 * A range is counted out in whole numbers. For fractions, its three numbers are first scaled by the least
 * power of ten that makes them all whole. So the third value of `0.1 .. 0.5 by 0.1` is the 0.3 that a user
 * would type, and not the sum of three doubles. */
#include "list.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/words.h"
#include "config/values/number.h"
#include "config/values/quoting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DECIMALS = 18 };

typedef struct {
    const Setting *setting;
    const char *folder;
    List *list;
    Text waiting; /* the values so far; see list_add */
    Spans *spans; /* where the seeds go in a list of spans; NULL for any other list */
} Parser;

const char *list_value_in(const List *list, int64_t index, ShortText *room)
{
    if (!list->spans)
        return list->values + index * list->width;
    const NumberSpan *span = list_spans(list).items;
    for (; (uint64_t)index > span->last - span->first; span++)
        index -= (int64_t)(span->last - span->first) + 1;
    *room = short_text("%" PRIu64, span->first + (uint64_t)index);
    return room->text;
}

int64_t list_find_seed(const List *list, uint64_t seed)
{
    Spans spans = list_spans(list);
    int64_t index = 0;
    for (const NumberSpan *span = spans.items; span < spans.items + spans.count; span++) {
        if (span->first <= seed && seed <= span->last)
            return index + (int64_t)(seed - span->first);
        index += (int64_t)(span->last - span->first) + 1;
    }
    return -1;
}

static bool add_seeds(Parser *parser, Whole first, Whole last, Whole step, Error *error)
{
    for (; first <= last; first = step == 1 ? last + 1 : first + step) {
        if (parser->spans->count == MOST_SPANS)
            return refuse(error, "with keep_members = no, the seeds may have at most %d gaps",
                          MOST_SPANS - 1);
        TRY(spans_add(parser->spans, (NumberSpan){(uint64_t)first, (uint64_t)(step == 1 ? last : first)},
                      error));
    }
    return true;
}

static void take_spans(List *list, Spans spans)
{
    *list = (List){.setting = list->setting,
                   .count = spans_total(&spans),
                   .values = (char *)spans.items,
                   .spans = spans.count};
}

bool setting_is_fraction(const Setting *setting)
{
    return setting->type == &fraction_type || setting->type == &case_type ||
           setting->type == &update_probability_type;
}

bool setting_is_seed(const Setting *setting)
{
    return setting->type == &seed_type || setting->type == &chance_seed_type;
}

bool setting_is_numeric(const Setting *setting)
{
    return setting_is_fraction(setting) || setting->type == &whole_type || setting_is_seed(setting);
}

void list_add(List *list, Text *waiting, const char *value)
{
    size_t bytes = strlen(value) + 1;
    text_append(waiting, value, bytes);
    list->width = max64(list->width, (int64_t)bytes);
    list->count++;
}

bool list_finish(List *list, Text *waiting, Error *error)
{
    char *values = text_finish(waiting, error);
    list->values = values ? memory_allocate(list->count, list->width, error) : NULL;
    const char *next = values;
    for (int64_t i = 0; list->values && i < list->count; i++) {
        size_t bytes = strlen(next) + 1;
        memcpy(list->values + i * list->width, next, bytes);
        next += bytes;
    }
    free(values);
    return list->values != NULL;
}

/* Whether a rule's canonical spelling says all that the user's text said. That spelling never gives the
 * universe's size, as a suffix such as :T100,100 does, and it may leave out which cells are neighbours. */
static bool is_complete_spelling(const char *spelling, const ParsedRule *rule)
{
    ParsedRule again;
    return !rule->has_size && rule_parse(spelling, &again, &(Error){0}) &&
           memcmp(&again.neighbours, &rule->neighbours, sizeof again.neighbours) == 0;
}

/* Checks one value, and returns it as used.ini spells it, or NULL. Pass the result to free(). */
static char *spelling_of(const Parser *parser, const char *text, Error *error)
{
    const Setting *setting = parser->setting;
    Provisional provisional = {0};
    bool ok =
        (*text || refuse(error, "a value is missing")) &&
        setting->type->read(setting, (Value){text, parser->folder}, &provisional, error) &&
        (!(provisional.random_seed || provisional.settings.start.chance_seed.kind == CHANCE_SEED_RANDOM) ||
         refuse(error, "a study lists its seeds; write a range such as 1 .. 100"));
    char *spelling = ok ? setting_value_text(setting, &provisional.settings, error) : NULL;
    if (spelling && setting->type == &rule_type && !is_complete_spelling(spelling, &provisional.rule)) {
        free(spelling);
        spelling = memory_copy_text(text, error);
    }
    settings_free(&provisional.settings);
    if (!ok && *text)
        error_prefix(error, "the value %s: ", excerpt(text).text);
    return spelling;
}

static bool add_value(Parser *parser, const char *text, Error *error)
{
    char *spelling = spelling_of(parser, text, error);
    TRY(spelling);
    Whole seed = strtoull(spelling, NULL, 10);
    if (!parser->spans)
        list_add(parser->list, &parser->waiting, spelling);
    free(spelling);
    return !parser->spans || add_seeds(parser, seed, seed, 1, error);
}

enum { FIRST, LAST, STEP, RANGE_NUMBERS };

/* Returns number / 10^decimals, rounded as if the user had typed that fraction. */
static double unscaled(Whole number, int decimals)
{
    return strtod_l(short_text("%" PRId64 "e-%d", (int64_t)number, decimals).text, NULL, c_locale());
}

static bool scale_fractions(char *const texts[RANGE_NUMBERS], Whole numbers[RANGE_NUMBERS], int *decimals,
                            Error *error)
{
    double fractions[RANGE_NUMBERS];
    for (int i = 0; i < RANGE_NUMBERS; i++)
        TRY(fraction_parse(texts[i], &fractions[i], error));
    for (*decimals = 0; *decimals <= MOST_DECIMALS; ++*decimals) {
        bool is_exact = true;
        for (int i = 0; i < RANGE_NUMBERS; i++) {
            numbers[i] = llroundl(fractions[i] * powl(10, *decimals));
            is_exact &= unscaled(numbers[i], *decimals) == fractions[i];
        }
        /* A step such as 1/3 seems exact once it has as many digits as a double, so 15 digits are refused. */
        if (is_exact && numbers[STEP] < (Whole)1e14)
            return true;
    }
    return refuse(error, "its numbers must be exact in at most %d decimals", MOST_DECIMALS);
}

static bool read_wholes(const Setting *setting, char *const texts[RANGE_NUMBERS],
                        Whole numbers[RANGE_NUMBERS], Error *error)
{
    Whole high = setting_is_seed(setting) ? (Whole)UINT64_MAX : setting->high;
    return whole_parse(texts[FIRST], setting->low, high, NULL, &numbers[FIRST], error) &&
           whole_parse(texts[LAST], setting->low, high, NULL, &numbers[LAST], error) &&
           whole_parse(texts[STEP], 1, UINT64_MAX, NULL, &numbers[STEP], error);
}

/* Adds the values of a range, "FIRST .. LAST" or "FIRST .. LAST by STEP". It overwrites parts of `text`. */
static bool add_range(Parser *parser, char *text, Error *error)
{
    char *dots = strstr(text, ".."), *by = strcasestr(dots, "by");
    *dots = '\0';
    if (by)
        *by = '\0';
    char one[] = "1", *texts[RANGE_NUMBERS] = {trim(text), trim(dots + 2), by ? trim(by + 2) : one};
    Whole numbers[RANGE_NUMBERS];
    int decimals = 0;
    bool has_fractions = setting_is_fraction(parser->setting);
    TRY(has_fractions ? scale_fractions(texts, numbers, &decimals, error)
                      : read_wholes(parser->setting, texts, numbers, error));
    Whole span = numbers[LAST] - numbers[FIRST];
    if (span < 0 || numbers[STEP] == 0)
        return refuse(error, "it must go up, by a step above 0");
    if (!by && span > 0 && span < numbers[STEP])
        return refuse(error, "a step of 1 gives only its first value; add a step, such as `by 0.1`");
    if (parser->spans)
        return add_seeds(parser, numbers[FIRST], numbers[LAST], numbers[STEP], error);
    if (span / numbers[STEP] >= MOST_VALUES - parser->list->count)
        return refuse(error, "a list may have at most %d values%s", MOST_VALUES,
                      parser->setting->type == &seed_type ? ", unless study.keep_members = no" : "");
    for (Whole number = numbers[FIRST]; number <= numbers[LAST]; number += numbers[STEP])
        list_add(parser->list, &parser->waiting,
                 has_fractions ? decimal_text(unscaled(number, decimals)).text
                 : number < 0  ? short_text("%" PRId64, (int64_t)number).text
                               : short_text("%" PRIu64, (uint64_t)number).text);
    return true;
}

static bool add_item(Parser *parser, char *item, Error *error)
{
    if (!setting_is_numeric(parser->setting) || !strstr(item, ".."))
        return add_value(parser, value_in_argument(item), error);
    Excerpt range = excerpt(item);
    if (add_range(parser, item, error))
        return true;
    error_prefix(error, "the range %s: ", range.text);
    return false;
}

/* Whether the user may have put commas or spaces between several values. 100,200,300 would be read as one
 * large number, so it is refused. The digits 000 after a comma or space, as in 10,000, can only be part of
 * one number. */
static bool may_be_several(const char *text)
{
    const char *mark = text;
    while ((mark = strpbrk(mark, ", \t\n")) && starts_with(mark + 1, "000"))
        mark++;
    return mark && !strchr(text, '|') && !strstr(text, "..");
}

static bool add_items(Parser *parser, char *text, Error *error)
{
    bool is_numeric = setting_is_numeric(parser->setting);
    bool ok = !is_numeric || setting_is_fraction(parser->setting) || !may_be_several(text) ||
              refuse(error, "this is ambiguous; write a single number with no comma or space");
    for (char *item; ok && (item = strsep(&text, "|"));)
        ok = add_item(parser, trim(item), error);
    if (!ok && is_numeric)
        error_set(error, error->status,
                  "%s. Put | between values, and write a range as 1 .. 10 or 1 .. 10 by 2", error->message);
    return ok;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns pointers to the values, sorted by their text. Pass the result to free(). */
static const char **sorted_values(const List *list, Error *error)
{
    const char **sorted = memory_allocate(list->count, sizeof *sorted, error);
    for (int64_t i = 0; sorted && i < list->count; i++)
        sorted[i] = list->values + i * list->width;
    if (sorted)
        qsort(sorted, (size_t)list->count, sizeof *sorted, compare_texts);
    return sorted;
}

/* A member that is there twice would pass for two samples, and make the standard errors too small. */
bool list_check_all_differ(const List *list, Error *error)
{
    const char **sorted = sorted_values(list, error);
    bool ok = sorted != NULL;
    for (int64_t i = 1; ok && i < list->count; i++)
        ok = strcmp(sorted[i - 1], sorted[i]) != 0 ||
             refuse(error, "it has the value %s twice; keep one", excerpt(sorted[i]).text);
    free(sorted);
    return ok;
}

bool list_parse(List *list, const Setting *setting, Value value, bool as_spans, Error *error)
{
    Spans spans = {0};
    uint64_t twice;
    *list = (List){.setting = setting - setting_table};
    Parser parser = {
        .setting = setting, .folder = value.folder, .list = list, .spans = as_spans ? &spans : NULL};
    char *copy = memory_copy_text(value.text, error);
    bool ok = copy && add_items(&parser, copy, error);
    free(copy);
    if (!as_spans)
        return list_finish(list, &parser.waiting, ok ? error : &(Error){0}) && ok;
    ok = ok &&
         (spans_sort(&spans, &twice) || refuse(error, "it has the value %" PRIu64 " twice; keep one", twice));
    take_spans(list, spans);
    return ok;
}

/* Fills `ordered` with the `earlier` spans, followed by the rest of the numbers in `own`, which must be
 * sorted. `old` is room for a sorted copy of `earlier`. */
static bool order_spans(Spans own, Spans earlier, Spans *old, Spans *ordered, Error *error)
{
    NumberSpan gap;
    for (const NumberSpan *span = earlier.items; span < earlier.items + earlier.count; span++) {
        if (spans_next_gap(&own, span->first, &gap) && gap.first <= span->last)
            return refuse(error, "it lacks the value %" PRIu64, gap.first);
        TRY(spans_add(old, *span, error) && spans_add(ordered, *span, error));
    }
    TRY(spans_sort(old, &gap.first) || refuse(error, "it had a value twice"));
    for (const NumberSpan *span = own.items; span < own.items + own.count; span++)
        for (uint64_t from = span->first; spans_next_gap(old, from, &gap) && gap.first <= span->last;
             from = gap.last + 1) {
            TRY(spans_add(ordered, (NumberSpan){gap.first, gap.last < span->last ? gap.last : span->last},
                          error));
            if (gap.last >= span->last)
                break;
        }
    return true;
}

static bool put_spans_first(List *list, const List *earlier, Error *error)
{
    Spans old = {0}, ordered = {0};
    bool ok = order_spans(list_spans(list), list_spans(earlier), &old, &ordered, error);
    free(old.items);
    free(ok ? (void *)list->values : ordered.items);
    if (ok)
        take_spans(list, ordered);
    return ok;
}

bool list_put_first(List *list, const List *earlier, Error *error)
{
    if (list->spans)
        return put_spans_first(list, earlier, error);
    const char **sorted = sorted_values(list, error);
    char *values = sorted ? memory_allocate(list->count, list->width, error) : NULL, *end = values;
    bool *is_taken = values ? memory_allocate(list->count, sizeof *is_taken, error) : NULL, ok = is_taken;
    for (int64_t i = 0; ok && i < earlier->count; i++) {
        const char *wanted = list_value(earlier, i),
                   **found = bsearch(&wanted, sorted, (size_t)list->count, sizeof *sorted, compare_texts);
        int64_t index = found ? (*found - list->values) / list->width : -1;
        ok = (found && !is_taken[index]) || refuse(error, "it lacks the value %s", excerpt(wanted).text);
        if (ok) {
            is_taken[index] = true;
            end = mempcpy(end, *found, (size_t)list->width);
        }
    }
    for (int64_t i = 0; ok && i < list->count; i++)
        if (!is_taken[i])
            end = mempcpy(end, list_value(list, i), (size_t)list->width);
    free(sorted);
    free(is_taken);
    free(ok ? list->values : values);
    if (ok)
        list->values = values;
    return ok;
}

int64_t lists_find(const Lists *lists, const Setting *setting)
{
    int64_t place = lists->count - 1;
    while (place >= 0 && list_setting(&lists->items[place]) != setting)
        place--;
    return place;
}

int64_t lists_length(const Lists *lists, const Setting *setting)
{
    int64_t place = lists_find(lists, setting);
    return place < 0 ? 1 : lists->items[place].count;
}

void lists_free(Lists *lists)
{
    for (int64_t i = 0; i < lists->count; i++)
        free(lists->items[i].values);
    *lists = (Lists){0};
}
