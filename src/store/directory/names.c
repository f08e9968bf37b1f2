/* Spells and parses the names. A name is parsed by spelling each kind and comparing the text. */
#include "names.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *start;
    int digits; /* the number is padded to this many digits; 0 for a name without a number */
    const char *end;
} SPELLINGS[NAME_KINDS] = {
    [NAME_SUMMARY] = {SUMMARY_NAME, 0, ""},
    [NAME_TIMINGS] = {TIMINGS_NAME, 0, ""},
    [NAME_MEMBER_CHECKPOINT] = {"member-", 6, ".h5"},
    [NAME_MEMBER_RUN] = {"member-", 6, ""},
    [NAME_STUDY_COPY] = {STUDY_COPY_NAME, 0, ""},
    [NAME_STUDY] = {STUDY_NAME, 0, ""},
    [NAME_CHECKPOINT] = {"checkpoint-", 12, ".h5"},
    [NAME_SNAPSHOT] = {"snapshot-", 12, ".h5"},
    [NAME_STATISTICS] = {STATISTICS_NAME, 0, ""},
    [NAME_SETTINGS] = {SETTINGS_NAME, 0, ""},
    [NAME_STOP] = {STOP_NAME, 0, ""},
};

enum { LONGEST_NAME = 96 };

/* For a name without a number, printf's precision and the number are both 0, and that prints nothing. */
static void spell(Name name, char text[LONGEST_NAME])
{
    (void)snprintf(text, LONGEST_NAME, "%s%.*" PRId64 "%s%s", SPELLINGS[name.kind].start,
                   SPELLINGS[name.kind].digits, name.number, SPELLINGS[name.kind].end,
                   name.is_draft ? draft_suffix(name.token).text : "");
}

Path name_path(const char *directory, Name name)
{
    char text[LONGEST_NAME];
    spell(name, text);
    return path_join(directory, text);
}

bool name_parse(const char *text, Name *name)
{
    const char *dash = strchr(text, '-');
    int64_t number = dash ? strtoll(dash + 1, NULL, 10) : 0;
    uint64_t token;
    bool is_draft = draft_name_parse(text, &token);
    for (NameKind kind = 0; number >= 0 && kind < NAME_KINDS; kind++) {
        bool is_written_by_us = kind != NAME_MEMBER_RUN && kind != NAME_STOP;
        *name = (Name){kind, SPELLINGS[kind].digits ? number : 0, is_written_by_us && is_draft, token};
        char ours[LONGEST_NAME];
        spell(*name, ours);
        if (strcmp(text, ours) == 0)
            return true;
    }
    return false;
}
