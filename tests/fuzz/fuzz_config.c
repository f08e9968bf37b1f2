/* The input is tried as a config file, and with its lines as arguments. Whatever is accepted must come
 * back from used.ini, and must be able to restart itself. So must a study's lists. */
#include "config/study_request.h"
#include "config/together.h"
#include "fuzz.h"

#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void check_record(const Request *request, const Settings *settings)
{
    Error error;
    Settings stored, restarted;
    char *text = settings_text(settings, &error);
    REQUIRE(text && settings_from_text(&stored, text, "used.ini", &error));
    char *text_again = settings_text(&stored, &error);
    REQUIRE(same_text(text, text_again));
    REQUIRE(same_text(settings->start.pattern, stored.start.pattern));
    REQUIRE(same_text(settings->output.directory, stored.output.directory));
    REQUIRE(settings->start.density == stored.start.density && settings->run.walltime == stored.run.walltime);
    REQUIRE(request_resolve(request, &(Inheritance){.checkpoint = &stored}, &restarted, &error));
    REQUIRE(!settings_first_difference(settings, &restarted));
    free(text);
    free(text_again);
    settings_free(&stored);
    settings_free(&restarted);
}

static void check_lists(const Request *request, const Settings *first)
{
    Error error = {0};
    Lists lists = {0}, again = {0};
    if (!request_lists(request, &lists, &error)) {
        require_refusal(&error);
        lists_free(&lists);
        return;
    }
    char *text = request_study_text(request, &lists, first, &error);
    Request *stored = text ? request_for_members(text, &error) : NULL;
    REQUIRE(stored && request_lists(stored, &again, &error) && again.count == lists.count);
    for (int64_t i = 0; i < lists.count; i++) {
        const List *list = &lists.items[i];
        REQUIRE(again.items[i].count == list->count &&
                again.items[i].leader_distance == list->leader_distance);
        REQUIRE(!list_leads(list) || lists_put_first(&again, i, &lists, &error));
        REQUIRE(request_override(stored, list_setting(list), list_value(list, list->count - 1), &error));
    }
    request_free(stored);
    free(text);
    lists_free(&lists);
    lists_free(&again);
}

static void try_arguments(int count, char **arguments, const char *pattern_rule)
{
    Error error = {0};
    Settings settings;
    Request *request = request_read(count, arguments, NULL, &error);
    if (request && request_resolve(request, &(Inheritance){.pattern = &(PatternInfo){.rule = pattern_rule}},
                                   &settings, &error)) {
        check_record(request, &settings);
        check_lists(request, &settings);
        settings_free(&settings);
    } else {
        require_refusal(&error);
    }
    request_free(request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_ARGUMENTS = 16 };
    const char *pattern_rule = size % 3 == 0 ? "B2/S34H:P30,20" : NULL;
    char *arguments[MOST_ARGUMENTS] = {"life-mpi", as_file(data, size)};
    try_arguments(2, arguments, pattern_rule);

    char *text = strndup((const char *)data, size), *rest = text;
    REQUIRE(text);
    int count = 1;
    for (char *line; count < MOST_ARGUMENTS && (line = strsep(&rest, "\n"));)
        if (*line == '-' || line[strcspn(line, "=/")] == '=') /* anything else would be opened as a file */
            arguments[count++] = line;
    try_arguments(count, arguments, pattern_rule);
    free(text);
    return 0;
}
