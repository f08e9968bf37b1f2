/* A member is an ordinary job on its group's ranks, which is why its results are those of a lone run. Unless
 * its run is kept, it has no directory, and touches the disk only if it lasts long enough for a checkpoint.
 */
#include "study_parts.h"

#include "census/census.h"
#include "comm/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void blame_member(const Study *study, Error *error)
{
    Choices choices = roster_choices(&study->header, study->member);
    error_prefix(error, "member %" PRId64 ", with %s: ", study->member,
                 roster_describe(&study->header.lists, &choices).text);
}

/* A member's notes are dropped. Its warnings reach rank 0 at the next meeting. */
static void keep_warning(void *context, LifeMessageKind kind, const char *message)
{
    Study *study = context;
    if (kind == LIFE_NOTE || study->warning.status != STATUS_OK || !team_is_root(study_group(study)))
        return;
    error_set(&study->warning, STATUS_FAILED, "%s", message);
    blame_member(study, &study->warning);
}

/* When another member has failed, this one stops as for the stop file, and so keeps its work. */
static bool poll_study(void *context, Stop *stop, Error *error)
{
    Study *study = context;
    study_attend(study);
    *stop = study->has_failed ? (Stop){STOP_FILE, 0} : study->outcome.stop;
    if (study->has_lost_claim)
        *error = study->failure;
    return !study->has_lost_claim;
}

static bool override(Study *study, const char *section, const char *key, const char *value, Error *error)
{
    return request_override(study->request, setting_named(section, key), value, error);
}

/* Members without a directory are saved by the clock alone, or a million short ones might all be. */
static bool make_request(Study *study, Error *error)
{
    if (!(study->request = request_for_members(study->header.provenance.config, error)))
        return false;
    return study->settings.study.keep_runs ||
           (override(study, "output", "directory", "none", error) &&
            (study->settings.output.checkpoint_every.generations == NEVER ||
             override(study, "output", "checkpoint_every", "1m", error)));
}

bool study_group_open(Study *study, Error *error)
{
    int64_t ranks = study->groups.ranks_per_member;
    Team *group =
        ranks == 1 ? team_alone(error) : mpi_team_split(study->team, study->team->rank / ranks, error);
    if (group)
        group->whole = study->team;
    study->group = (Program){.start_time = study->program->start_time,
                             .printer.log = {keep_warning, study},
                             .launch.team = group,
                             .stop_signal = study->program->stop_signal};
    study->membership =
        (Membership){.groups = min64(groups_working(study->groups), study_missing_members(study)),
                     .poll = poll_study,
                     .context = study};
    bool ok = group &&
              measures_create(&study->membership.measures, study->header.every, study->header.points,
                              &study->settings.run, error) &&
              (!team_is_root(group) ||
               (member_rows_create(&study->rows, &study->header, error) && make_request(study, error)));
    return team_agree(study->team, ok, error);
}

void study_group_close(Study *study)
{
    request_free(study->request);
    member_rows_free(&study->rows);
    free(study->spent.generations);
    measures_free(&study->membership.measures);
    team_free(study_group(study));
}

/* On the group's first rank. */
static bool choose_settings(Study *study, const Choices *choices, bool may_resume, Error *error)
{
    const Lists *lists = &study->header.lists;
    Membership *membership = &study->membership;
    membership->pattern_digest =
        study->header.pattern_digests[roster_choice(lists, choices, "start", "pattern")];
    const char *restart = may_resume ? "latest" : "no";
    FileStatus checkpoint = {0};
    if (study->settings.study.keep_runs) {
        if (!override(study, "output", "directory",
                      member_directory(study_directory(study), study->member).text, error))
            return false;
    } else if (may_resume) {
        if (!file_status(membership->checkpoint.text, &checkpoint, error))
            return false;
        restart = !checkpoint.exists ? "no" : membership->checkpoint.text;
    }
    return override(study, "run", "restart", restart, error) &&
           roster_apply(lists, choices, study->request, error) && request_refresh(study->request, error);
}

static Job *prepare_job(Study *study, const Choices *choices, bool may_resume, bool *is_damaged, Error *error)
{
    Team *group = study_group(study);
    Job *job =
        team_agree(group, !team_is_root(group) || choose_settings(study, choices, may_resume, error), error)
            ? job_create(&study->group, &study->membership, error)
            : NULL;
    if (!job || job_prepare(job, study->request, error))
        return job;
    Verdict verdict = job->origin.header.verdict;
    *is_damaged = verdict == FILE_DAMAGED || verdict == FILE_FOREIGN;
    job_free(job);
    return NULL;
}

/* A census has no use for the job's other polls. */
static bool poll_census(void *context)
{
    Job *job = context;
    return poll_job(job) && (job->poll.has_failed || job->poll.stop.reason != STOP_NOT_YET);
}

/* A stop leaves the census NULL, and the member unfinished. */
static bool take_census(Job *job, LifeCensus **census, Error *error)
{
    life_set_poll(job->simulation, poll_census, job);
    if ((*census = life_census(job->simulation, error)) || error->status != LIFE_INTERRUPTED)
        return *census != NULL;
    if (job->poll.has_failed)
        *error = job->poll.failure;
    job->outcome.stop = job->poll.stop;
    return !job->poll.has_failed;
}

static MemberResult *add_blank_row(Study *study, const LifeCensus *census, Error *error)
{
    if (!census)
        return member_rows_add(&study->rows, study->member, "", error);
    Text text = {0};
    census_write_rows(census, &text);
    char *lines = text_finish(&text, error);
    MemberResult *result = lines ? member_rows_add(&study->rows, study->member, lines, error) : NULL;
    free(lines);
    for (int64_t i = 0; i < census->count; i++)
        study->work.objects += census->species[i].count;
    return result;
}

/* On the group's first rank. */
static bool add_row(Study *study, const Job *job, const Choices *choices, const LifeCensus *census,
                    Error *error)
{
    MemberRows *rows = &study->rows;
    const Outcome *outcome = &job->outcome;
    Settled settled = outcome->settled;
    int64_t index = rows->count;
    MemberResult *result = add_blank_row(study, census, error);
    TRY(result);
    *result = (MemberResult){.rows = job->settings.universe.rows,
                             .columns = job->settings.universe.columns,
                             .generation = outcome->generation,
                             .population = outcome->population,
                             .checksum = strtoull(outcome->checksum.text, NULL, 16),
                             .ending = !settled.period              ? ENDED_AT_LAST_GENERATION
                                       : settled.is_population_only ? ENDED_STEADY
                                                                    : ENDED_SETTLED,
                             .settled_generation = settled.period ? settled.generation : -1,
                             .settled_period = settled.period,
                             .census_start = result->census_start,
                             .census_bytes = result->census_bytes};
    bool has_checkpoint = study->has_member_files || job->archive.last_checkpoint >= 0;
    TRY(!has_checkpoint || job_has_directory(job) || state_list_add(&study->spent, study->member, error));
    measures_take(&study->membership.measures, outcome->generation, settled.period, result,
                  member_values(rows, index, MEMBER_POPULATION), member_values(rows, index, MEMBER_CHANGES));
    memcpy(member_values(rows, index, MEMBER_CHOICES), choices->of, 8 * (size_t)rows->widths[MEMBER_CHOICES]);
    study->work.weight += roster_weight(&study->header, &study->dispatch.scales, study->member);
    return true;
}

static bool note_outcome(Study *study, const Job *job, const Choices *choices, const LifeCensus *census,
                         Error *error)
{
    const Outcome *outcome = &job->outcome;
    study->work.updates += (double)job->settings.universe.rows * (double)job->settings.universe.columns *
                           (double)(outcome->generation - outcome->first_generation);
    study->work.progressed += outcome->has_progressed;
    if (stop_is_complete(outcome->stop))
        return add_row(study, job, choices, census, error);
    study->work.checkpointed += outcome->has_progressed && outcome->has_checkpoint;
    if (outcome->stop.reason > study->wish.reason && !study->has_ended)
        study->wish = outcome->stop;
    return true;
}

static bool run_member(Study *study, Error *error)
{
    Team *group = study_group(study);
    Choices choices = roster_choices(&study->header, study->member);
    bool is_damaged = false;
    study->membership.checkpoint = member_checkpoint(study_directory(study), study->member);
    Job *job = prepare_job(study, &choices, study->has_member_files, &is_damaged, error);
    if (is_damaged) {
        log_warning(&study->group.printer.log, "%s. The member starts again", error->message);
        job = prepare_job(study, &choices, false, &is_damaged, error);
    }
    if (job)
        study->membership.plan = job->plan;
    LifeCensus *census = NULL;
    study->job = job;
    bool had_warning = study->warning.status != STATUS_OK;
    bool ok = job && job_compute(job, error) &&
              (!study->settings.study.census || !stop_is_complete(job->outcome.stop) ||
               take_census(job, &census, error)) &&
              job_finish(job, error) &&
              (!team_is_root(group) || note_outcome(study, job, &choices, census, error));
    study->job = NULL;
    /* Without a directory, a running member only ever warns that it may not settle. */
    if (ok && job->outcome.settled.period && !had_warning && !job_has_directory(job))
        study->warning.status = STATUS_OK;
    life_census_free(census);
    job_free(job);
    return ok;
}

void study_run_member(Study *study, int64_t member)
{
    Choices last = roster_choices(&study->header, study->member),
            next = roster_choices(&study->header, member);
    study->membership.has_same_plan =
        study->membership.plan.backend && roster_differ_by_seed(&study->header.lists, &last, &next);
    study->member = member;
    Error error;
    if (run_member(study, &error) || study->failure.status != STATUS_OK)
        return;
    blame_member(study, &error);
    study->failure = error;
}
