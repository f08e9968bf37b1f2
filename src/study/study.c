/* A study's job from its start to its summary.
 *
 *     rank 0     | member | member  |    member    |meeting| member ...      and answers messages in between
 *     rank 1     |     member       | member | mem-|meeting|-ber | ...
 *                         ^ asks for more
 *
 * dispatch.c hands out the members, member.c runs one, and meeting.c saves them. */
#include "study.h"

#include "base/clock.h"
#include "base/heartbeat.h"
#include "parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool study_is_asked_for(const Program *program, const Request *request, bool *is_asked_for, Error *error)
{
    bool ok = true;
    *is_asked_for = false;
    if (request) {
        const Settings *preview = request_preview(request);
        const char *directory = preview->output.directory;
        if (preview->run.restart == RESTART_LATEST && *directory)
            ok = directory_check_writable(directory, error) &&
                 directory_holds_study(directory, is_asked_for, error);
        *is_asked_for |= request_is_study(request);
    }
    team_broadcast(program->launch.team, is_asked_for, sizeof *is_asked_for);
    return team_agree(program->launch.team, ok, error);
}

/* On rank 0. Starts the reports of progress, from the weight of the members that earlier jobs have
 * finished. */
static bool open_progress(Study *study, Error *error)
{
    const Spans *done = &study->contents.members;
    for (int64_t i = 0; i < done->count; i++)
        for (int64_t member = (int64_t)done->items[i].first, end = (int64_t)done->items[i].last + 1, seeds;
             member < end; member += seeds) {
            seeds = min64(roster_seeds_left(&study->header, member), end - member);
            study->earlier_weight += seeds * roster_weight(&study->header, &study->dispatch.scales, member);
            heartbeat();
        }
    if (study->program->options.quiet)
        return true;
    study->progress = progress_open(&study->program->printer, study->earlier_weight, STUDY_WEIGHT, 0, error);
    return study->progress != NULL;
}

/* Collective in the group. Returns the group's next member, or -1 if it has none just now. */
static int64_t next_member(Study *study)
{
    Team *group = study->group.team;
    bool may_start = team_is_root(group) && study->wanted_stop.reason == STOP_NOT_YET &&
                     study->failure.status == STATUS_OK && study->group.rows.count < study->group.rows.room;
    int64_t member = may_start ? dispatch_take(&study->dispatch) : -1;
    team_broadcast(group, &member, sizeof member);
    return member;
}

/* Runs members and polls, until a meeting ends the study's job. Soups on the fast path are so short that
 * several run between two polls. A group without a member sleeps longer and longer, up to a hundredth of a
 * second. */
static void work(Study *study)
{
    enum { SOUPS_BETWEEN_POLLS = 16 };
    static const double FIRST_NAP = 2e-5, LONGEST_NAP = 1e-2;
    double nap = 0;
    for (study_poll(study); !study->has_ended; study_poll(study)) {
        int64_t member = next_member(study);
        for (int64_t next = member, soups = 1;
             next >= 0 && study_run_member(study, next) && soups < SOUPS_BETWEEN_POLLS; soups++)
            next = next_member(study);
        if (member < 0 && nap > 0)
            clock_sleep(nap);
        nap = member >= 0 ? 0 : fmin(fmax(1.25 * nap, FIRST_NAP), LONGEST_NAP);
    }
    /* One more meeting saves the members that ended, or took a checkpoint, after the last one. */
    study_meet(study);
}

static bool count_saved_members(const Study *study, int64_t *saved, Error *error)
{
    Tally tally = {0};
    StudyContents found = {0};
    const StudyHeader *header = &study->header;
    bool ok = header->provenance.has_tally
                  ? team_root_does(study->team, totals_read(study->path.text, header->members, &tally, error),
                                   error)
                  : study_file_scan(study->team, study->path.text, header, &found, error);
    *saved = header->provenance.has_tally ? spans_total(&tally.done) : found.done;
    team_broadcast(study->team, saved, sizeof *saved);
    free(found.members.items);
    tally_free(&tally);
    return ok;
}

/* A study is complete only once it has been read back. */
static bool check_complete(const Study *study, Error *error)
{
    int64_t saved = 0, members = study->header.members;
    TRY(count_saved_members(study, &saved, error));
    return saved == members ||
           fail(error,
                "%" PRId64 " members of %s did not read back as written; the disk may be full or failing. "
                "--restart computes them again",
                members - saved, study->path.text);
}

static bool finish(Study *study, Error *error)
{
    Team *team = study->team;
    bool is_closed = study_file_close(study->file, error);
    study->totals.saw_stop_file = study->outcome.stop.reason == STOP_FILE;
    study->file = NULL;
    if (study->has_failed) {
        *error = study->failure;
        if (!study->has_lost_claim)
            error_set(error, error->status,
                      "%s. The study has %" PRId64 " of its %" PRId64
                      " members saved; --restart goes on from there",
                      error->message, study->totals.done, study->totals.members);
        return false;
    }
    if (study->totals.done == study->totals.members)
        study->outcome.stop = (Stop){STOP_MEMBERS, 0};
    TRY(is_closed);
    TRY(!stop_is_complete(study->outcome.stop) || check_complete(study, error));
    study->totals.updates = team_spread(team, study->group.updates, true).mean * (double)team->size;
    study->outcome.seconds.total = clock_seconds() - study->program->start_time;
    TRY(team_root_does(team, summary_write_study(&study->directory, &study->outcome, &study->totals, error),
                       error));
    study_report_closing(study);
    return true;
}

/* On rank 0. Removes the obsolete files, and publishes the new study.h5 if there is one. used.ini is written
 * last, because a directory that had only used.ini would hold no study to restart. */
static bool replace_files(Study *study, const FileDraft *draft, Error *error)
{
    TRY(directory_clear(&study->directory, error));
    TRY(!study->decided.needs_new_file || directory_publish(&study->directory, draft, error));
    return directory_begin(&study->directory, study->header.provenance.config, error);
}

/* Collective. Takes the output directory, and opens or makes study.h5. If the disk has room, the new file is
 * made before anything is removed, so that a failure loses nothing. */
static bool open_file(Study *study, Error *error)
{
    Team *team = study->team;
    TRY(team_root_does(team, directory_take(&study->directory, error), error));
    if (team_is_root(team))
        study->claim = claim_mark(study->directory.claim);
    team_broadcast(team, &study->claim, sizeof study->claim);
    FileDraft draft = draft_begin_together(team, study->path.text);
    TRY(team_agree(team, !study->must_clear_first || directory_clear(&study->directory, error), error));
    if (study->header.provenance.has_tally)
        return team_root_does(team,
                              totals_draft(study, &draft, error) && replace_files(study, &draft, error) &&
                                  totals_publish(study, NAME_STUDY_COPY, error),
                              error);
    study->file = study->decided.needs_new_file
                      ? study_file_draft(team, &draft, &study->header, study->decided.earlier_members,
                                         study->contents.census_end, error)
                      : study_file_open(team, study->path.text, &study->header, error);
    TRY(study->file);
    if (study->contents.outdated)
        TRY(study_file_keep_only(study->file, team_is_root(team) ? &study->contents.members : NULL,
                                 study->decided.earlier_members, error));
    study->header.has_old_definitions = false;
    return team_root_does(team, replace_files(study, &draft, error), error);
}

static bool compute(Study *study, Error *error)
{
    Team *team = study->team;
    TRY(group_open(study, error));
    TRY(dispatch_open(&study->dispatch, team, study->groups, &study->header, &study->contents, error));
    TRY(team_root_does(team, open_progress(study, error), error));
    TRY(open_file(study, error));
    double began = clock_seconds();
    study->outcome.seconds.setup = began - study->program->start_time;
    work(study);
    study->outcome.seconds.evolve = clock_seconds() - began;
    progress_close(study->progress);
    study->progress = NULL;
    return finish(study, error);
}

bool study_run(Program *program, Request *request, Error *error)
{
    Study *study = team_allocate(program->launch.team, 1, sizeof *study, error);
    TRY(study);
    study->program = program;
    study->team = program->launch.team;
    study->log = &program->printer.log;
    bool ok = study_prepare(study, request, error) && (!study->has_work || compute(study, error));
    progress_close(study->progress);
    dispatch_close(&study->dispatch);
    study_file_close(study->file, &(Error){0});
    group_close(&study->group);
    directory_close(&study->directory);
    free(study->contents.members.items);
    tally_free(&study->tally);
    study_header_free(&study->header);
    free(study);
    return ok;
}
