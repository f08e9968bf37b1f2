/* A study's changes to its directory: taking it over, saving results, and replacing study.h5 by a larger one.
 */
#include "study_parts.h"

#include "comm/parts.h"

#include <errno.h>
#include <string.h>

static bool add_file_bytes(Path path, int64_t *bytes, Error *error)
{
    FileStatus status = {0};
    bool ok = file_status(path.text, &status, error);
    *bytes = saturating_add(*bytes, status.disk_bytes);
    return ok;
}

static bool add_replaced_bytes(const Study *study, int64_t *bytes, Error *error)
{
    const char *directory = study_directory(study);
    bool ok = add_file_bytes(study->path, bytes, error) &&
              add_file_bytes(path_join(directory, STATISTICS_NAME), bytes, error);
    for (StateKind kind = 0; kind < STATE_KINDS; kind++)
        for (int64_t i = 0; ok && i < study->listing.states[kind].count; i++)
            ok = add_file_bytes(state_path(directory, kind, listing_at(&study->listing, kind, i)), bytes,
                                error);
    return ok;
}

/* A running member has one checkpoint while it writes the next. Every kept run is taken to be of the largest
 * size. */
int64_t study_member_bytes(const Study *study)
{
    int64_t missing = study_missing_members(study);
    int64_t running = min64(missing, groups_working(study->groups));
    return saturating_multiply(running + (study->settings.study.keep_runs ? missing : running),
                               study->checkpoint_bytes);
}

bool study_check_room(Study *study, Error *error)
{
    Path nearest;
    FileStatus status;
    int64_t room, needed = study_file_bytes(&study->header) + provenance_bytes(&study->header.provenance);
    needed = study->needs_new_file ? needed : 0;
    if (!path_nearest_existing(study_directory(study), &nearest, &status, error) ||
        !directory_free_bytes(nearest.text, &room, error) ||
        !add_file_bytes(path_partial(study->path.text), &room, error))
        return false;
    study->must_clear_first = needed > room && !study->is_continued;
    if (study->must_clear_first && !add_replaced_bytes(study, &room, error))
        return false;
    if (needed <= room && study_member_bytes(study) > room - needed)
        log_warning(study->log,
                    "the members' checkpoints may need %s, and %s has %s free for them. The study will stop "
                    "when room runs out",
                    bytes_text(study_member_bytes(study)).text, study_directory(study),
                    bytes_text(room - needed).text);
    if (needed <= room)
        return true;
    error_set(error, STATUS_FAILED,
              "%s has %s free, and %s needs %s: %s. Make room, or choose another output.directory",
              study_directory(study), bytes_text(room).text, STUDY_NAME, bytes_text(needed).text,
              strerror(ENOSPC));
    if (study->options.check)
        log_warning(study->log, "%s", error->message);
    return study->options.check;
}

/* For a directory that was not there when the job looked. */
static bool claim_new_directory(Study *study, Error *error)
{
    const char *directory = study_directory(study);
    listing_free(&study->listing);
    return directory_make(directory, error) && (study->claim = claim_take(directory, study->log, error)) &&
           directory_list(directory, &study->listing, error) &&
           (!study_would_replace(&study->listing) ||
            refuse(error, "another job has just written to %s. Choose another output.directory", directory));
}

/* A kill may have come while a checkpoint was written, or before a spent one was removed. */
static bool remove_leftovers(const Study *study, Error *error)
{
    const StateList *members = &study->listing.members;
    bool ok = file_remove(path_join(study_directory(study), SUMMARY_NAME).text, error);
    for (int64_t i = 0; ok && i < members->count; i++) {
        int64_t member = members->generations[i];
        Path path = member_checkpoint(study_directory(study), member);
        bool is_done = member < study->header.members && study_has_member(&study->contents, member);
        ok = file_remove(path_partial(path.text).text, error) && (!is_done || file_remove(path.text, error));
    }
    return ok;
}

static bool clear_directory(Study *study, Error *error)
{
    return directory_remove_study(study_directory(study), &study->listing, error) &&
           directory_remove_run(study_directory(study), &study->listing, error);
}

/* On rank 0, once the new file is ready, so that a failure to make it has cost nothing. */
static bool take_over(Study *study, Error *error)
{
    const char *directory = study_directory(study);
    bool ok = study->is_continued ? remove_leftovers(study, error) : clear_directory(study, error);
    return ok && (!study->needs_new_file || partial_publish(study->path.text, error)) &&
           file_write_text(path_join(directory, SETTINGS_NAME).text, study->header.provenance.config, error);
}

bool study_take_directory(Study *study, Error *error)
{
    Team *team = study->team;
    bool is_root = team_is_root(team);
    if (!team_agree(team, !is_root || study->claim || claim_new_directory(study, error), error))
        return false;
    if (is_root)
        partial_discard(study->path.text);
    TRY(team_agree(team, !study->must_clear_first || clear_directory(study, error), error));
    TRY(study->file = study->needs_new_file
                          ? study_file_draft(team, study->path.text, &study->header, study->earlier_members,
                                             study->contents.census_end, error)
                          : study_file_open(team, study->path.text, &study->header, error));
    if (team_root_does(team, take_over(study, error), error))
        return true;
    study_file_close(study->file, &(Error){0});
    return false;
}

/* The members that are to come are guessed to need as much as those so far, and a quarter more. */
static bool make_census_room(Study *study, int64_t needed, int64_t members, Error *error)
{
    Team *team = study->team;
    StudyHeader *header = &study->header;
    if (needed <= header->census_room)
        return true;
    double guess = 1.25 * (double)needed * (double)header->members / (double)members;
    int64_t kept = header->census_room;
    header->census_room = max64((int64_t)guess, needed + needed / 2);
    bool is_closed = study_file_close(study->file, error);
    study->file = NULL;
    TRY(is_closed);
    TRY(study->file = study_file_draft(team, study->path.text, header, header->members, kept, error));
    return team_root_does(
        team, claim_confirm(study->claim, error) && partial_publish(study->path.text, error), error);
}

static bool remove_spent(Study *study, Error *error)
{
    bool ok = true;
    while (ok && study->spent.count)
        ok = file_remove(
            member_checkpoint(study_directory(study), study->spent.generations[--study->spent.count]).text,
            error);
    return team_agree(study->team, ok, error);
}

bool study_save(Study *study, Error *error)
{
    MemberRows *rows = &study->rows;
    uint64_t sums[] = {rows->count, rows->census_bytes};
    team_sum(study->team, sums, COUNT_OF(sums));
    int64_t members = (int64_t)sums[0], *census_end = &study->contents.census_end;
    if (!members)
        return true;
    int64_t census_start = *census_end + mpi_team_sum_before(study->team, rows->census_bytes);
    *census_end += (int64_t)sums[1];
    bool ok = make_census_room(study, *census_end, study->totals.done + members, error) &&
              study_file_save(study->file, rows, census_start, error);
    rows->count = rows->census_bytes = 0;
    if (!ok) {
        study_file_close(study->file, &(Error){0});
        study->file = NULL;
        return false;
    }
    study->totals.done += members;
    study->totals.computed += members;
    return remove_spent(study, error);
}
