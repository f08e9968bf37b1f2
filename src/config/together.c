/* Reads and writes study.together, and keeps the tied lists of a study in step. */
#include "together.h"

#include "base/memory.h"
#include "base/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- The setting ---- */

/* A name may be a key alone, or have the `study.` with which its list is given. */
static const Setting *find_listable(const char *name, Error *error)
{
    for (const Setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        if (setting_may_be_listed(setting) && setting == setting_named(setting->section, name))
            return setting;
    static const char prefix[] = "study.";
    const Setting *setting =
        setting_find("", starts_with(name, prefix) ? name + strlen(prefix) : name, error);
    if (setting && !setting_may_be_listed(setting)) {
        error_set(error, STATUS_BAD_INPUT, "a study cannot list %s", setting->name);
        return NULL;
    }
    return setting;
}

/* Reads one group of names, and marks their rows in `together`. It overwrites parts of `names`. */
static bool read_tie(char *names, uint8_t *together, Error *error)
{
    enum { UNNUMBERED = UINT8_MAX };
    static const char separators[] = " ,\t\r\n";
    int count = 0, first = setting_count;
    char *rest = NULL;
    for (char *name = strtok_r(names, separators, &rest); name; name = strtok_r(NULL, separators, &rest)) {
        const Setting *setting = find_listable(name, error);
        TRY(setting);
        int row = (int)(setting - setting_table);
        if (together[row])
            return refuse(error, "it names %s twice", setting->name);
        together[row] = UNNUMBERED;
        first = row < first ? row : first;
        count++;
    }
    for (int row = 0; row < setting_count; row++)
        if (together[row] == UNNUMBERED)
            together[row] = (uint8_t)(first + 1);
    return count >= 2 ||
           refuse(error,
                  "name two or more lists with spaces between them, and put | only between such groups");
}

static bool read_together(const Setting *setting, Value value, Provisional *provisional, Error *error)
{
    if (same_word(value.text, "none"))
        return true;
    char *copy = memory_copy_text(value.text, error), *rest = copy;
    bool ok = copy != NULL;
    while (ok && rest)
        ok = read_tie(strsep(&rest, "|"), field_of(setting, provisional), error);
    free(copy);
    return ok;
}

static void write_together(const Setting *setting, const Settings *settings, Text *text)
{
    const uint8_t *together = field_in(setting, settings);
    bool has_any = false;
    for (int first = 0; first < setting_count; first++)
        for (int row = first; row < setting_count; row++)
            if (together[row] == first + 1) {
                text_printf(text, "%s%s", row > first ? " " : has_any ? " | " : "", setting_table[row].name);
                has_any = true;
            }
    if (!has_any)
        text_printf(text, "none");
}

const ValueType together_type = {read_together, write_together};

/* ---- The lists ---- */

bool lists_is_tied(const Lists *lists, int64_t place)
{
    bool is_tied = !list_leads(&lists->items[place]);
    for (int64_t i = place + 1; i < lists->count; i++)
        is_tied |= lists_leader(lists, i) == place;
    return is_tied;
}

Excerpt lists_tied_names(const Lists *lists, int64_t leader)
{
    Text text = {0};
    for (int64_t i = leader, count = 0; i < lists->count; i++)
        if (lists_leader(lists, i) == leader) {
            text_printf(&text, "%s%s",
                        count == 0   ? ""
                        : count == 1 ? " with "
                                     : ", ",
                        list_setting(&lists->items[i])->name);
            count++;
        }
    char *names = text_finish(&text, &(Error){0});
    Excerpt result = excerpt(names ? names : "");
    free(names);
    return result;
}

/* No value can hold a bar, so this keeps the values of one choice apart. */
static const char BETWEEN_VALUES[] = " | ";

/* One list whose values are the choices of a leader and its followers. They are taken from `source`, which
 * must have all those lists. Free its values after a failure too. */
static bool join(const Lists *lists, int64_t leader, const Lists *source, List *joined, Error *error)
{
    const List *tied[MOST_LISTS] = {&source->items[lists_find(source, list_setting(&lists->items[leader]))]};
    int64_t count = 1;
    for (int64_t i = leader + 1; i < lists->count; i++)
        if (lists_leader(lists, i) == leader)
            tied[count++] = &source->items[lists_find(source, list_setting(&lists->items[i]))];
    *joined = (List){.count = tied[0]->count};
    for (int64_t i = 0; i < count; i++)
        joined->width += tied[i]->width + (int64_t)strlen(BETWEEN_VALUES);
    joined->values = memory_allocate(joined->count, joined->width, error);
    TRY(joined->values);
    for (int64_t index = 0; index < joined->count; index++) {
        char *end = joined->values + index * joined->width;
        for (int64_t i = 0; i < count; i++)
            end = stpcpy(stpcpy(end, i ? BETWEEN_VALUES : ""), list_value(tied[i], index));
    }
    return true;
}

/* Writes joined choices back into the leader and its followers, after the choices have been reordered. */
static void split(const List *joined, Lists *lists, int64_t leader)
{
    for (int64_t index = 0; index < joined->count; index++) {
        const char *value = joined->values + index * joined->width;
        for (int64_t i = leader; value && i < lists->count; i++) {
            List *list = &lists->items[i];
            if (lists_leader(lists, i) != leader)
                continue;
            const char *end = strstr(value, BETWEEN_VALUES);
            char *place = list->values + index * list->width;
            size_t length = end ? (size_t)(end - value) : strlen(value);
            memset(mempcpy(place, value, length), 0, (size_t)list->width - length);
            value = end ? end + strlen(BETWEEN_VALUES) : NULL;
        }
    }
}

static bool find_leaders(Lists *lists, const uint8_t *together, Error *error)
{
    for (int row = 0; row < setting_count; row++)
        if (together[row] && lists_find(lists, &setting_table[row]) < 0)
            return refuse(error, "it names %s, which has no list; give it one as study.%s",
                          setting_table[row].name, setting_table[row].name);
    for (List *list = lists->items; list < lists->items + lists->count; list++) {
        const List *leader = lists->items;
        while (leader < list &&
               (!together[list->setting] || together[leader->setting] != together[list->setting]))
            leader++;
        list->leader_distance = list - leader;
        if (list->spans && together[list->setting])
            return refuse(error,
                          "with study.keep_members = no, start.seed cannot vary together with another list");
        if (list->count != leader->count)
            return refuse(error,
                          "%s has %" PRId64 " value%s, and %s has %" PRId64
                          "; lists that vary together need one length",
                          list_setting(leader)->name, leader->count, plural(leader->count),
                          list_setting(list)->name, list->count);
    }
    return true;
}

bool lists_tie(Lists *lists, const Settings *settings, Error *error)
{
    bool ok = find_leaders(lists, settings->study.together, error);
    for (int64_t i = 0; ok && i < lists->count; i++) {
        if (!list_leads(&lists->items[i]) || !lists_is_tied(lists, i))
            continue;
        List joined;
        ok = join(lists, i, lists, &joined, error) && list_check_all_differ(&joined, error);
        free(joined.values);
        if (!ok)
            error_prefix(error, "%s: ", lists_tied_names(lists, i).text);
    }
    return ok;
}

static bool has_tie(const Lists *earlier, const Lists *lists, int64_t leader)
{
    int64_t length = lists_length(earlier, list_setting(&lists->items[leader]));
    bool has_all = true;
    for (int64_t i = leader; i < lists->count; i++) {
        int64_t place = lists_find(earlier, list_setting(&lists->items[i]));
        if (lists_leader(lists, i) == leader)
            has_all &= place >= 0 && earlier->items[place].count == length &&
                       !earlier->items[place].spans == !lists->items[i].spans;
    }
    return has_all;
}

bool lists_put_first(Lists *lists, int64_t leader, const Lists *earlier, Error *error)
{
    List *list = &lists->items[leader];
    if (!has_tie(earlier, lists, leader))
        return true;
    if (!lists_is_tied(lists, leader))
        return list_put_first(list, &earlier->items[lists_find(earlier, list_setting(list))], error);
    List joined = {0}, joined_earlier = {0};
    bool ok = join(lists, leader, lists, &joined, error) &&
              join(lists, leader, earlier, &joined_earlier, error) &&
              list_put_first(&joined, &joined_earlier, error);
    if (ok)
        split(&joined, lists, leader);
    free(joined.values);
    free(joined_earlier.values);
    return ok;
}
