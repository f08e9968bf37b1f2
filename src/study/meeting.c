/* Groups work by themselves, and all ranks meet every second or so. A group comes to a meeting between two
 * members, or from the poll of a running one. There the ranks write the results that they have, add up the
 * progress, and hear of any reason to stop. A rank that has such a reason asks for a meeting at once. */
#include "parts.h"

#include "base/clock.h"
#include "comm/parts.h"

#include <math.h>

enum { MOST_WARNINGS = 10 };

static void note_failure(Study *study, const Error *error)
{
    if (study->failure.status == STATUS_OK)
        study->failure = *error;
}

/* On rank 0: looks for the stop file, and at the wall time. The time for two meetings is kept free, because
 * the last meeting may have to wait for one that is under way. */
static StopReason reason_from_outside(Study *study)
{
    double walltime = study->settings.run.walltime;
    bool has_stop_file = false;
    Error error;
    if (!directory_poll_stop(&study->directory, &has_stop_file, &error))
        note_failure(study, &error);
    double ending = walltime_margin(walltime) + fmin(2 * study->slowest_meeting, walltime / 4);
    bool is_late = walltime != NEVER && clock_seconds() + ending >= study->program->start_time + walltime;
    return has_stop_file ? STOP_FILE : is_late ? STOP_WALLTIME : STOP_NOT_YET;
}

void study_poll(Study *study)
{
    if (study->has_ended)
        return;
    Team *group = study->group.team;
    int signal = atomic_load(study->program->stop_signal);
    StopReason reason = team_is_root(study->team) ? reason_from_outside(study) : STOP_NOT_YET;
    if (signal && reason < STOP_SIGNAL)
        reason = STOP_SIGNAL;
    if (reason > study->wanted_stop.reason)
        study->wanted_stop = (Stop){reason, signal};
    bool is_full = team_is_root(group) && study->group.rows.count == study->group.rows.room &&
                   !study->dispatch.has_run_out;
    if (study->wanted_stop.reason != STOP_NOT_YET || study->failure.status != STATUS_OK || is_full)
        dispatch_request_meeting(&study->dispatch);
    bool is_called = team_is_root(group) && dispatch_poll(&study->dispatch);
    team_broadcast(group, &is_called, sizeof is_called);
    if (is_called)
        study_meet(study);
}

/* Collective. If the censuses of the `members` so far need more bytes than study.h5 has for them, this
 * replaces the file with a larger copy. The members to come are guessed to need as much as those so far, and
 * a quarter more. */
static bool make_census_room(Study *study, int64_t needed, int64_t members, Error *error)
{
    StudyHeader *header = &study->header;
    int64_t room = header->census_room;
    if (needed <= room)
        return true;
    double guess = 1.25 * (double)needed * (double)header->members / (double)members;
    header->census_room = max64((int64_t)guess, needed + needed / 2);
    FileDraft draft = draft_begin_together(study->team, study->path.text);
    bool is_closed = study_file_close(study->file, error);
    study->file =
        is_closed ? study_file_draft(study->team, &draft, header, header->members, room, error) : NULL;
    TRY(study->file);
    return team_root_does(study->team, directory_publish(&study->directory, &draft, error), error);
}

static bool remove_checkpoints(const Study *study, int64_t members, Error *error)
{
    for (int64_t i = 0; i < members; i++) {
        Name name = {NAME_MEMBER_CHECKPOINT, .number = study->group.rows.numbers[i]};
        bool is_ours;
        TRY(file_is_ours(study_directory(study), name, &is_ours, error));
        TRY(!is_ours || file_remove(name_path(study_directory(study), name).text, error));
    }
    return true;
}

/* Collective. Each group writes its waiting rows to study.h5, and *members gets the number of rows of all
 * groups. A failure closes the file. */
static bool save_rows(Study *study, int64_t *members, Error *error)
{
    MemberRows *rows = &study->group.rows;
    uint64_t sums[] = {rows->count, rows->census_bytes};
    team_sum(study->team, sums, COUNT_OF(sums));
    *members = (int64_t)sums[0];
    if (!*members)
        return true;
    int64_t *census_end = &study->contents.census_end;
    int64_t census_start = *census_end + mpi_team_sum_before(study->team, rows->census_bytes);
    *census_end += (int64_t)sums[1];
    if (make_census_room(study, *census_end, study->totals.done + *members, error) &&
        study_file_save(study->file, rows, census_start, error))
        return true;
    study_file_close(study->file, &(Error){0});
    study->file = NULL;
    return false;
}

static bool save_members(Study *study, Error *error)
{
    Group *group = &study->group;
    int64_t members = 0;
    bool is_saved = study->header.provenance.has_tally ? totals_save(study, &members, error)
                                                       : save_rows(study, &members, error);
    study->cannot_save = !is_saved;
    int64_t checkpoints = group->rows_have_checkpoints ? group->rows.count : 0;
    group->rows.count = group->rows.census_bytes = 0;
    group->rows_have_checkpoints = false;
    TRY(!study->cannot_save);
    study->totals.done += members;
    study->totals.computed += members;
    return !members || team_agree(study->team, remove_checkpoints(study, checkpoints, error), error);
}

/* Saves the waiting results, if the output directory is still this job's. A job that was suspended may have
 * lost its claim, and must not touch the files of the job that has taken over. */
static void save_results(Study *study)
{
    Error error;
    if (study->cannot_save || study->has_lost_claim)
        return;
    study->has_lost_claim =
        !team_root_does(study->team, directory_confirm(&study->directory, &error), &error);
    if (study->has_lost_claim || !save_members(study, &error))
        note_failure(study, &error);
}

/* The weight of the group's finished members, plus a share of the running member's weight by its
 * generation. */
static int64_t weight_done(const Study *study)
{
    const Job *job = study->group.job;
    if (!job || !team_is_root(job->team))
        return study->group.weight;
    double share = (double)life_generation(job->simulation) / fmax((double)job->settings->run.generations, 1);
    return study->group.weight +
           (int64_t)(share *
                     (double)roster_weight(&study->header, &study->dispatch.scales, study->group.member));
}

static void add_up_work(Study *study)
{
    const Group *work = &study->group;
    enum { WEIGHT, OBJECTS, PROGRESSED, CHECKPOINTED, SUMS };
    uint64_t sums[SUMS] = {weight_done(study), work->objects, work->progressed, work->checkpointed};
    team_sum(study->team, sums, SUMS);
    StudyOutcome *totals = &study->totals;
    totals->objects = (int64_t)sums[OBJECTS];
    study->outcome.has_progressed = sums[PROGRESSED] || totals->computed;
    study->outcome.has_checkpoint = sums[CHECKPOINTED] || totals->computed || !sums[PROGRESSED];
    if (study->progress && progress_is_due(study->progress))
        progress_report(study->progress,
                        (Milestone){.generation = study->earlier_weight + (int64_t)sums[WEIGHT],
                                    .members = totals->members,
                                    .members_done = totals->done});
}

/* Collective. If any group has a warning from a member, rank 0 logs one of those warnings. */
static void pass_on_warning(Study *study)
{
    Error warning = study->warning;
    if (team_agree(study->team, warning.status == STATUS_OK, &warning))
        return;
    study->warning.status = STATUS_OK;
    if (study->warnings++ < MOST_WARNINGS)
        log_warning(study->log, "%s", warning.message);
    if (study->warnings == 1)
        log_note(study->log, "Note: of the members' warnings, at most %d are shown.", MOST_WARNINGS);
}

void study_meet(Study *study)
{
    Team *team = study->team;
    double began = clock_seconds();
    save_results(study);
    add_up_work(study);
    pass_on_warning(study);
    enum { REASON, SIGNAL, IS_OVER, TOPICS };
    double topics[TOPICS] = {study->wanted_stop.reason, study->wanted_stop.signal,
                             team_is_root(team) && dispatch_is_over(&study->dispatch)};
    team_max(team, topics, TOPICS);
    study->outcome.stop = (Stop){(StopReason)topics[REASON], (int)topics[SIGNAL]};
    study->has_failed = !team_agree(team, study->failure.status == STATUS_OK, &study->failure);
    study->has_ended = study->has_failed || topics[REASON] > 0 || topics[IS_OVER] > 0;
    double seconds = clock_seconds() - began;
    study->slowest_meeting = fmax(study->slowest_meeting, seconds);
    dispatch_end_meeting(&study->dispatch, seconds);
}
