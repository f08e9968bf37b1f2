/* Stores the totals of a study with keep_members = no. Each group tallies its members, a meeting adds those
 * tallies to rank 0's totals, and rank 0 replaces study.h5. So the file always has whole members, and says
 * which they are. If the totals became corrupt, the whole search would be lost, so rank 0 also keeps a copy
 * of the file. */
#include "parts.h"

#include "base/memory.h"
#include "engine/collect.h"

#include <inttypes.h>
#include <stdlib.h>

bool group_tally_member(Group *group, const MemberResult *result, Settled settled, const LifeCensus *census,
                        Error *error)
{
    Tally *tally = &group->tally;
    const char *combination = group->combination.text;
    uint64_t seed = group->settings.start.seed;
    bool is_counted = spans_have(&group->counted, (uint64_t)group->member);
    for (int64_t i = 0; !is_counted && census && i < census->count; i++)
        TRY(tally_add_objects(tally, combination, census->species[i], &(LeastSeeds){1, {seed}}, error));
    TRY(tally_add_ending(tally, combination, group->member, seed, result, settled, error));
    TRY(is_counted || tally_add_members(tally, combination, 1, error));
    return spans_add(&tally->done, (NumberSpan){group->member, group->member}, error);
}

bool totals_read(const char *path, int64_t members, Tally *tally, Error *error)
{
    char *text = NULL;
    bool is_read = study_tally_read(path, &text, error);
    bool ok = is_read && tally_add_text(tally, text, error);
    free(text);
    if (is_read && !ok)
        error_prefix(error, "cannot use %s: ", path);
    TRY(ok);
    const Spans *done = &tally->done;
    return !done->count || done->items[done->count - 1].last < (uint64_t)members ||
           fail(error, "cannot use %s: its totals have members that its lists lack", path);
}

static bool copy_spans(Spans *copy, const Spans *spans, Error *error)
{
    for (int64_t i = 0; i < spans->count; i++)
        TRY(spans_add(copy, spans->items[i], error));
    return true;
}

bool totals_share(Study *study, Error *error)
{
    Team *team = study->team;
    Spans *counted = &study->group.counted;
    StudyContents *contents = &study->contents;
    TRY(team_root_does(team,
                       copy_spans(&contents->members, &study->tally.done, error) &&
                           copy_spans(counted, &study->tally.counted, error),
                       error));
    contents->done = spans_total(&contents->members);
    team_broadcast(team, &contents->done, sizeof contents->done);
    team_broadcast(team, &counted->count, sizeof counted->count);
    if (!counted->count)
        return true;
    TRY(team_agree(team, RESERVE(error, counted->items, counted->room, counted->count), error));
    team_broadcast(team, counted->items, counted->count * (int64_t)sizeof(NumberSpan));
    return true;
}

bool totals_draft(Study *study, const FileDraft *draft, Error *error)
{
    char *text = tally_text(&study->tally, error);
    StudyHeader header = study->header;
    header.provenance.is_version_4 |= tally_needs_version_4(&study->tally);
    bool ok = text && study_tally_write(draft, &header, text, error);
    free(text);
    return ok;
}

bool totals_publish(Study *study, NameKind kind, Error *error)
{
    FileDraft draft = draft_begin(name_path(study_directory(study), (Name){.kind = kind}).text);
    return totals_draft(study, &draft, error) && directory_publish(&study->directory, &draft, error);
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
    return ok && totals_publish(study, NAME_STUDY, error) && totals_publish(study, NAME_STUDY_COPY, error);
}

/* A group that has failed may have entered only a part of a member, so its whole tally is dropped. */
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
