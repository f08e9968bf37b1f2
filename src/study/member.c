/* Sets up a member, runs it, and keeps its results with the group.
 *
 * A member is an ordinary job on its group's ranks, which is why its results are those of a lone run. Without
 * study.keep_runs it has no directory, and touches the disk only if it lasts long enough for a checkpoint. */
#include "parts.h"

#include "census/census.h"
#include "comm/parts.h"
#include "job/states.h"
#include "model/chance.h"
#include "run/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void blame_member(const Study *study, Error *error)
{
    error_prefix(error, "member %" PRId64 ", with %s: ", study->group.member,
                 roster_describe(&study->header.lists, &study->group.choices).text);
}

/* The log of a member's job. Notes are dropped. The first warning is kept, and reaches rank 0 at the next
 * meeting. */
static void keep_warning(void *context, LifeMessageKind kind, const char *message)
{
    Study *study = context;
    if (kind == LIFE_NOTE || study->warning.status != STATUS_OK || !team_is_root(study->group.team))
        return;
    error_set(&study->warning, STATUS_FAILED, "%s", message);
    blame_member(study, &study->warning);
}

static bool equip_group(Study *study, Error *error)
{
    Group *group = &study->group;
    const StudyHeader *header = &study->header;
    group->team->whole = study->team;
    group->log = (Log){keep_warning, study};
    TRY(measures_create(&group->measures, header->every, header->points, &study->settings.run, error));
    if (!team_is_root(group->team))
        return true;
    TRY(member_rows_create(&group->rows, header, error));
    group->request = request_for_members(header->provenance.config, error);
    return group->request != NULL;
}

bool group_open(Study *study, Error *error)
{
    int64_t ranks = study->groups.ranks_per_member;
    study->group.team =
        ranks == 1 ? team_alone(error) : mpi_team_split(study->team, study->team->rank / ranks, error);
    return team_agree(study->team, study->group.team && equip_group(study, error), error);
}

void group_close(Group *group)
{
    search_close(group);
    tally_free(&group->tally);
    free(group->counted.items);
    request_free(group->request);
    settings_free(&group->settings);
    start_pattern_close(&group->pattern);
    member_rows_free(&group->rows);
    rule_cache_clear(&group->rules);
    measures_free(&group->measures);
    team_free(group->team);
}

/* ---- The member's settings ---- */

/* Under chances by count, a member always looks for a cycle, even without run.stop_when_settled. So it is
 * planned as if that setting were on. */
bool study_plan(const Study *study, Plan *plan, Team *team, const Settings *member, int64_t ranks,
                double density, const Log *log, Error *error)
{
    Settings planned = *member;
    if (chance_is_by_count_alone(&member->universe.chance))
        planned.run.stop_when_settled = STOP_WHEN_STATE_REPEATS;
    if (study->program->options.check)
        return plan_check(plan, team, &planned, ranks, density, log, error);
    return plan_make(plan, team, &planned, ranks, density, log, error);
}

static bool open_pattern(Group *group, Error *error)
{
    TRY(team_root_does(group->team, request_refresh(group->request, error), error));
    start_pattern_close(&group->pattern);
    const char *pattern = group->request ? request_preview(group->request)->start.pattern : NULL;
    return start_pattern_open(&group->pattern, group->team, pattern, &state_format, &group->log, error);
}

/* Refuses a pattern whose file has been edited since the study began. */
static bool check_model(Study *study, Error *error)
{
    Group *group = &study->group;
    const StudyHeader *header = &study->header;
    int64_t pattern = roster_choice(&header->lists, &group->choices, SETTING(start.pattern));
    if (!start_pattern_adopt_digest(&group->pattern, header->pattern_digests[pattern]))
        return refuse(error, "start.pattern has other cells than when the study began");
    char *model = model_text(&header->lists, &group->settings, error);
    bool ok =
        model &&
        model_check(model, list_value(&header->models, roster_model(&header->lists, &group->choices)), error);
    free(model);
    return ok;
}

/* On the group's first rank: makes the member's settings. A member without a directory takes checkpoints only
 * by the clock. Checkpoints by generation could make a million short members write one each. */
static bool resolve_settings(Study *study, Error *error)
{
    static const double CHECKPOINT_SECONDS = 60;
    Group *group = &study->group;
    Settings *settings = &group->settings;
    settings_free(settings);
    TRY(start_resolve(&group->pattern, group->request, settings, error));
    settings->run.restart = study->decided.has_member_files ? RESTART_LATEST : RESTART_NO;
    *settings->output.directory = '\0';
    if (!settings->study.keep_runs && settings->output.checkpoint_every.generations != NEVER)
        settings->output.checkpoint_every = (Interval){NEVER, CHECKPOINT_SECONDS};
    return group->pattern.kind == PATTERN_ABSENT || check_model(study, error);
}

/* Changes the settings and the plan for a member that differs from the last one only in its seeds. */
static void change_seeds(Group *group, const Lists *lists)
{
    StartSettings *start = &group->settings.start;
    for (int64_t i = 0; i < lists->count; i++) {
        const char *value = list_value(&lists->items[i], group->choices.of[i]);
        const ValueType *type = list_setting(&lists->items[i])->type;
        if (type == &seed_type)
            start->seed = strtoull(value, NULL, 10);
        else if (type == &chance_seed_type)
            start->chance_seed = (ChanceSeed){is_digit(*value) ? CHANCE_SEED_GIVEN : CHANCE_SEED_FOLLOWS,
                                              strtoull(value, NULL, 10)};
    }
    Chance *chance = &group->settings.universe.chance;
    if (chance_matters(chance))
        chance->seed = group->plan.stencil.chance.seed = start_chance_seed(start);
}

/* Gives the group a member's settings, pattern and plan. Most members differ from the one before only in
 * their seeds, and take over its plan and compiled rule. */
static bool set_up(Study *study, int64_t member, Error *error)
{
    Group *group = &study->group;
    const Lists *lists = &study->header.lists;
    Choices last = group->choices;
    group->member = member;
    group->choices = roster_choices(&study->header, member);
    Combination combination = roster_combination(lists, &group->choices);
    if (strcmp(combination.text, group->combination.text) != 0) {
        TRY(search_flush(group, error));
        search_close(group);
        group->combination = combination;
    }
    if (group->is_set_up && roster_differ_by_seed(lists, &last, &group->choices)) {
        change_seeds(group, lists);
        return true;
    }
    bool has_pattern = group->is_set_up && roster_choice(lists, &last, SETTING(start.pattern)) ==
                                               roster_choice(lists, &group->choices, SETTING(start.pattern));
    group->is_set_up = false;
    TRY(team_root_does(group->team, roster_apply(lists, &group->choices, group->request, error), error));
    TRY(has_pattern || open_pattern(group, error));
    TRY(team_root_does(group->team, resolve_settings(study, error), error));
    start_share_settings(group->team, &group->settings);
    TRY(study_plan(study, &group->plan, group->team, &group->settings, group->team->size,
                   start_density(&group->pattern, &group->settings), &group->log, error));
    group->plan.rules = &group->rules;
    group->plan.node_ranks = fmin(study->node_ranks, (double)(study_busy_groups(study) * group->team->size));
    group->is_set_up = true;
    return true;
}

/* ---- Its results, on the group's first rank ---- */

static bool add_row(Group *group, const LifeCensus *census, Error *error)
{
    if (!census)
        return member_rows_add(&group->rows, group->member, "", error);
    Text text = {0};
    census_write_rows(census, &text);
    char *lines = text_finish(&text, error);
    bool ok = lines && member_rows_add(&group->rows, group->member, lines, error);
    free(lines);
    return ok;
}

static MemberEnding ending_of(const Outcome *outcome)
{
    if (outcome->stop.reason == STOP_GENERATIONS)
        return ENDED_AT_LAST_GENERATION;
    if (outcome->stop.reason == STOP_GROWING)
        return ENDED_GROWING;
    return outcome->settled.is_population_only ? ENDED_STEADY : ENDED_SETTLED;
}

void group_describe_end(const Group *group, const Outcome *outcome, MemberResult *result)
{
    Settled settled = outcome->settled;
    result->rows = group->settings.universe.rows;
    result->columns = group->settings.universe.columns;
    result->generation = outcome->generation;
    result->population = outcome->population;
    result->checksum = strtoull(outcome->checksum.text, NULL, 16);
    result->ending = ending_of(outcome);
    result->settled_generation = settled.period ? settled.generation : -1;
    result->settled_period = settled.period;
}

/* Stores a member's lifespan and its kind of growth, where it has those. */
static void note_fate(Settled settled, const MemberRows *rows, int64_t index)
{
    if (settled.has_lifespan)
        *member_values(rows, index, MEMBER_LIFESPAN) = settled.lifespan;
    if (!settled.is_growing)
        return;
    int64_t *code = member_values(rows, index, MEMBER_GROWTH);
    code[0] = settled.growth.period;
    code[1] = settled.growth.gain_period;
    code[2] = settled.growth.gain;
}

bool group_add_member(Group *group, const Outcome *outcome, const LifeCensus *census, Error *error)
{
    MemberRows *rows = &group->rows;
    bool is_dropped = group->settings.study.drops_members;
    TRY(add_row(group, is_dropped ? NULL : census, error));
    MemberResult *result = member_result(rows, rows->count - 1);
    group_describe_end(group, outcome, result);
    measures_take(&group->measures, outcome, rows);
    note_fate(outcome->settled, rows, rows->count - 1);
    memcpy(member_values(rows, rows->count - 1, MEMBER_CHOICES), group->choices.of,
           8 * (size_t)rows->widths[MEMBER_CHOICES]);
    for (int64_t i = 0; census && i < census->count; i++)
        group->objects += census->species[i].count;
    if (!is_dropped)
        return true;
    /* A search needs the row only to remove the member's checkpoint. */
    if (!group->rows_have_checkpoints)
        rows->count--;
    group->is_tally_torn = !group_tally_member(group, result, outcome->settled, census, error);
    return !group->is_tally_torn;
}

static bool note_outcome(Study *study, const Job *job, const LifeCensus *census, Error *error)
{
    Group *group = &study->group;
    const Outcome *outcome = &job->outcome;
    group->updates += group_updates(group, outcome->generation - outcome->first_generation);
    group->progressed += outcome->has_progressed;
    if (!stop_is_complete(outcome->stop)) {
        group->checkpointed += outcome->has_progressed && outcome->has_checkpoint;
        if (outcome->stop.reason > study->wanted_stop.reason && !study->has_ended)
            study->wanted_stop = outcome->stop;
        return true;
    }
    group->rows_have_checkpoints |=
        !group->settings.study.keep_runs && (study->decided.has_member_files || job->last_checkpoint >= 0);
    group->weight += roster_weight(&study->header, &study->dispatch.scales, group->member);
    return group_add_member(group, outcome, census, error);
}

/* ---- Its job ---- */

/* Other groups wait for this one at a meeting, so it polls more often than a lone run. */
static bool begin_polling(void *self, Job *job, Error *error)
{
    (void)self, (void)error;
    job->simulation->polling.is_eager = true;
    return true;
}

/* Polls the study from a running member. When another member has failed, this member stops as it would for
 * the stop file, and so saves its work. */
static bool poll_study(void *self, Job *job, Vote *vote, Error *error)
{
    (void)job;
    Study *study = self;
    study_poll(study);
    vote->stop = study->has_failed ? (Stop){STOP_FILE, 0} : study->outcome.stop;
    if (study->has_lost_claim)
        *error = study->failure;
    return !study->has_lost_claim;
}

static bool start_kept_run(Study *study, Job *job, Error *error)
{
    OutputSettings *output = &study->group.settings.output;
    Path directory = member_directory(study_directory(study), study->group.member);
    if (!memccpy(output->directory, directory.text, '\0', sizeof output->directory))
        return refuse(error, "output.directory is too long for the members' directories");
    return job_start_in_directory(job, error);
}

static bool run_job(Study *study, Job *job, const char *checkpoint, LifeCensus **census, Error *error)
{
    static const ObserverCalls study_calls = {.begin = begin_polling, .poll = poll_study};
    const StudySettings *settings = &study->settings.study;
    job_observe(job, &study_calls, study);
    measures_observe(&study->group.measures, job);
    bool has_started = settings->keep_runs
                           ? start_kept_run(study, job, error)
                           : job_start_with_checkpoint(job, checkpoint, &study->claim,
                                                       study->decided.has_member_files, error);
    if (!has_started) {
        /* A member that was stopped during its set-up has no work to save. */
        TRY(error->status == LIFE_INTERRUPTED);
        return !team_is_root(job->team) || note_outcome(study, job, NULL, error);
    }
    bool had_warning = study->warning.status != STATUS_OK;
    TRY(job_evolve(job, error));
    TRY(measures_follow_cycle(&study->group.measures, job, error));
    /* On the plane, the census has only members that have settled. */
    bool is_counted = job->settings->universe.boundary != BOUNDARY_OPEN || job->outcome.settled.period;
    TRY(!settings->census || !is_counted || !stop_is_complete(job->outcome.stop) ||
        job_take_census(job, census, error));
    TRY(job_finish(job, error));
    /* The only warning that a running member without a directory gives is that it may never settle. If it has
     * settled after all, that warning is dropped. */
    if (job->outcome.settled.period && !had_warning && !settings->keep_runs)
        study->warning.status = STATUS_OK;
    return !team_is_root(job->team) || note_outcome(study, job, *census, error);
}

static bool run_as_job(Study *study, Error *error)
{
    Group *group = &study->group;
    Job job = program_job(study->program, &group->settings, &group->plan, &group->pattern);
    job.team = group->team;
    job.log = &group->log;
    job.seeks_lifespan = true;
    job.other_jobs = study_busy_groups(study) - 1;
    Path checkpoint = member_checkpoint(study_directory(study), group->member);
    LifeCensus *census = NULL;
    group->job = &job;
    bool ok = run_job(study, &job, checkpoint.text, &census, error);
    group->job = NULL;
    life_census_free(census);
    job_close(&job);
    return ok;
}

bool study_run_member(Study *study, int64_t member)
{
    Group *group = &study->group;
    Error error;
    bool is_done = false;
    bool ok = set_up(study, member, &error) && search_run_member(group, &is_done, &error) &&
              (is_done || run_as_job(study, &error));
    if (is_done)
        group->weight += roster_weight(&study->header, &study->dispatch.scales, member);
    if (!ok && study->failure.status == STATUS_OK) {
        blame_member(study, &error);
        study->failure = error;
    }
    return is_done;
}
