/* The data of a study's job, and the calls between the files of this folder. study.c has the overview. */
#pragma once

#include "dispatch.h"
#include "job/program.h"
#include "job/summary.h"
#include "measures.h"
#include "tally.h"
#include "view/progress.h"

typedef struct SoupSearch SoupSearch;

/* The ranks that run a member together, and their present member. The settings, the pattern and the plan are
 * used again for the next member where that member has the same ones. */
typedef struct {
    Team *team;
    Log log;
    Request *request; /* only on the group's first rank */
    int64_t member;
    Choices choices;
    Combination combination;
    bool is_set_up; /* the settings, the pattern and the plan are those of `choices` */
    Settings settings;
    StartPattern pattern;
    Plan plan;
    RuleCache rules;
    Measures measures;
    const Job *job; /* while a member runs, or else NULL */

    /* The remaining fields are used only on the group's first rank. */
    MemberRows rows; /* results that wait for a meeting */
    /* Some of those members may have checkpoints, to be removed once the rows are saved. */
    bool rows_have_checkpoints;
    int64_t weight, objects; /* of the members that the group has finished in this job */
    int64_t progressed;      /* members that got further in this job */
    int64_t checkpointed;    /* unfinished members that got further, and saved that work in a checkpoint */
    double updates;          /* cells times generations computed in this job */
    SoupSearch *search;      /* the soups' fast path for the present combination, or NULL */

    /* With keep_members = no, results wait for a meeting in this tally. `rows` then only lists the members
     * whose checkpoints are to be removed. */
    Tally tally;
    bool is_tally_torn; /* a failure may have left only a part of a member in the tally */
    Spans counted;      /* a copy of Tally.counted as the job found it, which all ranks have */
} Group;

static inline double group_updates(const Group *group, int64_t generations)
{
    return (double)group->settings.universe.rows * (double)group->settings.universe.columns *
           (double)generations;
}

/* What rank 0 decides about the file that the job finds, and tells the others. */
typedef struct {
    /* how many rows of the existing study.h5 may be kept */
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
    Settings settings; /* the first member's settings, without the section [start] */
    Path path;         /* of study.h5 */
    StudyHeader header;
    StudyContents contents;
    Groups groups;
    bool has_work;

    Group group;

    /* What this rank will report at the next meeting. An Error whose status is STATUS_OK stands for no
     * error. */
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
    Tally tally;           /* with keep_members = no: the totals that study.h5 has */
    bool must_clear_first; /* the disk has room for the new file only once the obsolete files are gone */
    int64_t member_bytes;  /* the most that the members' own checkpoints take */
    Progress *progress;
    /* of the members that earlier jobs have finished */
    int64_t earlier_weight;
} Study;

static inline const char *study_directory(const Study *study)
{
    return study->settings.output.directory;
}

/* The number of members that had no results when the job began. */
static inline int64_t study_missing_members(const Study *study)
{
    return study->header.members - study->contents.done;
}

static inline int64_t study_busy_groups(const Study *study)
{
    return min64(groups_working(study->groups), study_missing_members(study));
}

/* Makes a member's plan with plan_make, or with plan_check under --check. */
bool study_plan(const Study *study, Plan *plan, Team *team, const Settings *member, int64_t ranks,
                double density, const Log *log, Error *error);

/* Collective. Reads and checks the request and any existing study, finds the missing members, and chooses the
 * groups. It leaves an existing study's files as they are. */
bool study_prepare(Study *study, Request *request, Error *error);

/* What rank 0 finds by going through the members' settings. */
typedef struct {
    /* the first member's settings, and those of the member that needs the most memory */
    Settings first, largest;
    double largest_density;   /* start_density of the largest */
    int64_t most_generations; /* the highest run.generations other than forever */
    bool has_endless;         /* some member has run.generations = forever */
    bool has_edges;           /* some member is not on the plane */
} Survey;

/* On rank 0. Fills in study->header and the survey. `earlier` is the header of the study that is continued,
 * or NULL. The caller frees survey->first, after a failure too. */
bool study_make_header(Study *study, Request *request, const StudyHeader *earlier, Survey *survey,
                       Error *error);

/* On rank 0. Fills in the survey, and refuses any member that could not run on `ranks` ranks. It also adds
 * the patterns' digests and the models to the header. A model is the text of the settings that a pattern and
 * a rule bring with them. */
bool study_survey(Study *study, Request *request, int64_t ranks, Survey *survey, Error *error);

/* Collective. Chooses how many ranks share a member, and fails if the memory is too small. Only rank 0 has
 * the survey. On rank 0, `plan` gets the plan of the largest member. */
bool study_choose_groups(Study *study, const Survey *survey, Plan *plan, Error *error);

/* On rank 0. These write the first and the last lines of the log. */
bool study_report_opening(const Study *study, const Plan *plan, const char *binding, Error *error);
void study_report_closing(const Study *study);

/* Collective. These make and free the group that this rank belongs to. */
bool group_open(Study *study, Error *error);
void group_close(Group *group);

/* Collective in the group. Runs one member. It leaves the results in the group, and any failure or reason to
 * stop in the study. It returns true if the member was a soup that needed no job, and so took only
 * microseconds. */
bool study_run_member(Study *study, int64_t member);

/* On the group's first rank: fills in the present member's size, and how it ended. */
void group_describe_end(const Group *group, const Outcome *outcome, MemberResult *result);

/* On the group's first rank: keeps the present member's results for the next meeting. The census may be NULL.
 */
bool group_add_member(Group *group, const Outcome *outcome, const LifeCensus *census, Error *error);

/* The part of group_add_member for keep_members = no: adds the member to the group's tally. */
bool group_tally_member(Group *group, const MemberResult *result, Settled settled, const LifeCensus *census,
                        Error *error);

/* Tries to run the present member on the soups' fast path, without a job. It sets *is_done if that worked,
 * which needs a small soup whose end the fast path can prove. */
bool search_run_member(Group *group, bool *is_done, Error *error);

/* The fast path adds up its soups by itself, and search_flush moves those sums to the group's tally. Before
 * the group's combination changes, call search_flush and then search_close. */
bool search_flush(Group *group, Error *error);
void search_close(Group *group);

/* On rank 0, with keep_members = no. Adds a file's totals to a tally. It fails if the totals name a member
 * whose number is not below `members`. */
bool totals_read(const char *path, int64_t members, Tally *tally, Error *error);

/* On rank 0. totals_draft writes study->tally to a draft. totals_publish makes and publishes a draft of
 * study.h5 or of its copy, as `kind` says. */
bool totals_draft(Study *study, const FileDraft *draft, Error *error);
bool totals_publish(Study *study, NameKind kind, Error *error);

/* Collective. From the totals that rank 0 has read, this fills in study->contents and the group's `counted`.
 * Free the contents after a failure too. */
bool totals_share(Study *study, Error *error);

/* Collective. Moves the groups' tallies to study.h5. *members gets the number of members that were
 * added. */
bool totals_save(Study *study, int64_t *members, Error *error);

/* Collective in the group: reads its messages, and joins a meeting if one has been called. */
void study_poll(Study *study);

/* Collective. Holds a meeting: saves the waiting results, adds up the progress, and agrees on any stop or
 * failure. */
void study_meet(Study *study);
