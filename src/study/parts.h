/* The state of a study's job, for the files that carry out its steps. */
#pragma once

#include "dispatch.h"
#include "job/program.h"
#include "job/summary.h"
#include "measures.h"
#include "tally.h"
#include "view/progress.h"

typedef struct SoupSearch SoupSearch;

/* The ranks that run a member together, and their present member. Its settings, pattern and plan stay for the
 * next one, as far as that has the same. */
typedef struct {
    Team *team;
    Log log;
    Request *request; /* on its first rank */
    int64_t member;
    Choices choices;
    Combination combination;
    bool is_set_up; /* for those choices */
    Settings settings;
    StartPattern pattern;
    Plan plan;
    RuleCache rules;
    Measures measures;
    const Job *job; /* while a member runs, or else NULL */

    /* The rest counts only on its first rank. */
    MemberRows rows;            /* results that wait for a meeting */
    bool rows_have_checkpoints; /* which are of no use once the rows are saved */
    int64_t weight, objects;    /* of the members that it has finished in this job */
    int64_t progressed;         /* members that got further, */
    int64_t checkpointed;       /* and unfinished ones that have a checkpoint of that */
    double updates;
    SoupSearch *search; /* or NULL */

    /* With keep_members = no, results wait here, and the rows have only members with a checkpoint. */
    Tally tally;
    bool is_tally_torn; /* by a failure */
    Spans counted;      /* as in the totals when the job began; all ranks have it */
} Group;

static inline double group_updates(const Group *group, int64_t generations)
{
    return (double)group->settings.universe.rows * (double)group->settings.universe.columns *
           (double)generations;
}

/* What rank 0 decides about the file that the job finds, and tells the others. */
typedef struct {
    int64_t earlier_members;
    bool is_continued, needs_new_file, has_member_files;
    bool has_lost_totals; /* study.h5 is missing or corrupt, and the search goes on from its copy */
    int64_t old_limit;    /* the earlier run.generations, which may be the present one */
} Decisions;

typedef struct {
    Program *program;
    Team *team;
    const Log *log;

    /* From study_prepare. */
    Decisions decided;
    Settings settings; /* the first member's, without [start] */
    Path path;         /* of study.h5 */
    StudyHeader header;
    StudyContents contents;
    Groups groups;
    bool has_work;

    Group group;

    /* What this rank has to say at the next meeting. An error's status is 0 if there is none. */
    Stop wanted_stop;
    Error failure, warning;

    /* What the meetings have agreed on, which is the same on all ranks. */
    Dispatch dispatch;
    StudyFile *file; /* NULL with keep_members = no */
    bool cannot_save, has_ended, has_failed, has_lost_claim;
    int64_t warnings;
    double slowest_meeting;
    Outcome outcome;
    StudyOutcome totals;

    /* On rank 0. */
    double node_ranks; /* the most ranks that run members on one node */
    ClaimMark claim;   /* lets any rank confirm that the directory is still this job's */
    Directory directory;
    Tally tally;           /* with keep_members = no: all that the file has */
    bool must_clear_first; /* the new file fits only in place of what it replaces */
    int64_t member_bytes;  /* the most that the members' own checkpoints take */
    Progress *progress;
    int64_t earlier_weight;
} Study;

static inline const char *study_directory(const Study *study)
{
    return study->settings.output.directory;
}

/* As the job found the study. */
static inline int64_t study_missing_members(const Study *study)
{
    return study->header.members - study->contents.done;
}

static inline int64_t study_busy_groups(const Study *study)
{
    return min64(groups_working(study->groups), study_missing_members(study));
}

/* As plan_make, for a member. */
bool study_plan(const Study *study, Plan *plan, Team *team, const Settings *member, int64_t ranks,
                double density, const Log *log, Error *error);

/* Collective. Reads and checks everything, and changes nothing. */
bool study_prepare(Study *study, Request *request, Error *error);

/* What rank 0 finds by going through the members' settings. */
typedef struct {
    Settings first, largest;
    double largest_density;   /* start_density of the largest */
    int64_t most_generations; /* of any member that has a last one */
    bool has_endless;
    bool has_edges; /* some member is not on the plane */
} Survey;

/* On rank 0. `earlier` is the header of the study that is continued, or NULL. Free the survey's first
 * settings after a failure too. */
bool study_make_header(Study *study, Request *request, const StudyHeader *earlier, Survey *survey,
                       Error *error);

/* On rank 0: refuses any member that could not run on so many ranks, and gives the header its patterns'
 * digests and its models. */
bool study_survey(Study *study, Request *request, int64_t ranks, Survey *survey, Error *error);

/* Collective. Only rank 0 has the survey. The plan, on rank 0, is that of the largest member. */
bool study_choose_groups(Study *study, const Survey *survey, Plan *plan, Error *error);

/* On rank 0. */
bool study_report_opening(const Study *study, const Plan *plan, const char *binding, Error *error);
void study_report_closing(const Study *study);

/* Collective. Both go by the group that this rank is in. */
bool group_open(Study *study, Error *error);
void group_close(Group *group);

/* Collective in the group. It leaves the results with the group, or a reason to stop, or a failure. True if
 * the member was a soup that needed no job, and so took only microseconds. */
bool study_run_member(Study *study, int64_t member);

/* On the group's first rank. The first fills in how a member ended. The second keeps all the results of the
 * present one, whose census may be NULL; the third is its part for keep_members = no. */
void group_describe_end(const Group *group, const Outcome *outcome, MemberResult *result);
bool group_add_member(Group *group, const Outcome *outcome, const LifeCensus *census, Error *error);
bool group_tally_member(Group *group, const MemberResult *result, Settled settled, const LifeCensus *census,
                        Error *error);

/* Runs the present member without a job, if it is a small soup whose end can be proved so. */
bool search_run_member(Group *group, bool *is_done, Error *error);

/* Brings the group's tally up to date with those soups. It must come before the combination changes, and then
 * the search must be closed. */
bool search_flush(Group *group, Error *error);
void search_close(Group *group);

/* On rank 0, with keep_members = no. Adds a file's totals to a tally. The study has so many members. */
bool totals_read(const char *path, int64_t members, Tally *tally, Error *error);

/* On rank 0. The first writes a draft of study.h5 or of its copy. The second publishes it too. */
bool totals_draft(Study *study, const FileDraft *draft, Error *error);
bool totals_publish(Study *study, NameKind kind, Error *error);

/* Collective. Tells all ranks what the totals that rank 0 has read say about the members. Free the contents
 * after a failure too. */
bool totals_share(Study *study, Error *error);

/* Collective. Moves the groups' tallies to the file, and says how many members they had. */
bool totals_save(Study *study, int64_t *members, Error *error);

/* Collective in the group: reads its messages, and joins a meeting if one has been called. */
void study_poll(Study *study);

/* Collective. */
void study_meet(Study *study);
