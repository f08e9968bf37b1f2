/* A study with keep_members = no. Each group tallies its members, a meeting adds those tallies to rank 0's
 * totals, and rank 0 replaces study.h5. So the file always has whole members, and names them. */
#include "parts.h"

#include "engine/collect.h"

#include <inttypes.h>
#include <stdlib.h>

bool group_tally_member(Group *group, const MemberResult *result, const LifeCensus *census, Error *error)
{
    Tally *tally = &group->tally;
    const char *combination = group->combination.text;
    uint64_t seed = group->settings.start.seed;
    for (int64_t i = 0; census && i < census->count; i++)
        TRY(tally_add_objects(tally, combination, census->species[i], seed, error));
    TRY(tally_add_ending(tally, combination, group->member, seed, result, error));
    TRY(tally_add_members(tally, combination, 1, error));
    return spans_add(&tally->done, (NumberSpan){group->member, group->member}, error);
}

bool totals_read(const Study *study, Tally *tally, Error *error)
{
    char *text = NULL;
    TRY(study_tally_read(study->path.text, &text, error));
    bool ok = tally_add_text(tally, text, error);
    free(text);
    const Spans *done = &tally->done;
    if (ok && done->count && done->items[done->count - 1].last >= (uint64_t)study->header.members)
        ok = fail(error, "its totals have members that its lists lack");
    if (!ok)
        error_prefix(error, "cannot use %s: ", study->path.text);
    return ok;
}

bool totals_draft(Study *study, Error *error)
{
    char *text = tally_text(&study->tally, error);
    bool ok = text && study_tally_write(study->path.text, &study->header, text, error);
    free(text);
    return ok;
}

static char *pack_tally(void *tally, Error *error)
{
    char *text = tally_text(tally, error);
    tally_free(tally);
    return text;
}

static bool merge_tally(void *tally, char *text, Error *error)
{
    return tally_add_text(tally, text, error);
}

static bool add_to_file(Study *study, Error *error)
{
    char *text = tally_text(&study->group.tally, error);
    bool ok = text && tally_add_text(&study->tally, text, error);
    free(text);
    return ok && totals_draft(study, error) && directory_publish(&study->directory, NAME_STUDY, 0, error);
}

/* A group that has failed may have entered a part of a member, so nothing of its tally counts. */
bool totals_save(Study *study, int64_t *members, Error *error)
{
    Team *team = study->team;
    Group *group = &study->group;
    TRY(team_agree(team, group->is_tally_torn || search_flush(group, error), error));
    if (group->is_tally_torn) {
        tally_free(&group->tally);
        group->rows.count = 0;
    }
    TRY(collect_texts(team, pack_tally, merge_tally, &group->tally, error));
    *members = spans_total(&group->tally.done);
    TRY(!*members || team_root_does(team, add_to_file(study, error), error));
    tally_free(&group->tally);
    return true;
}
