/* What a study's job is made of, for the files that carry out its steps. */
#pragma once

#include "dispatch.h"
#include "job/job_parts.h"

/* What a group has done in this job. Only its first rank counts. */
typedef struct {
    int64_t weight;       /* of its finished members */
    int64_t objects;      /* in their censuses */
    int64_t progressed;   /* members that got further, */
    int64_t checkpointed; /* and unfinished ones that have a checkpoint of that */
    double updates;
} GroupWork;

typedef struct {
    Program *program;
    Team *team;
    const Log *log;

    /* From study_prepare. */
    Options options;
    Settings settings; /* the first member's, without the pattern and the flips */
    Path path;         /* of study.h5 */
    StudyHeader header;
    StudyContents contents;
    Groups groups;
    Claim *claim;             /* on rank 0, */
    Listing listing;          /* as is this */
    bool must_clear_first;    /* on rank 0: the new file fits only in place of what it replaces */
    bool is_limited;          /* on rank 0: it was to run for ever, and now has a last generation */
    int64_t checkpoint_bytes; /* on rank 0: of the largest member, or 0 if it writes none */
    int64_t earlier_members;  /* in the file that the job found */
    bool is_continued, needs_new_file, has_member_files, has_work;

    /* The group, and its present member. */
    Program group;    /* what its members' jobs take for the whole program */
    Request *request; /* on its first rank */
    Membership membership;
    const Job *job; /* or NULL */
    int64_t member;
    MemberRows rows; /* results that wait for a meeting, */
    StateList spent; /* and the members among them whose checkpoints will then be of no use */
    GroupWork work;

    /* What this rank has to say at the next meeting. An error's status is 0 if there is none. */
    Stop wish;
    Error failure, warning;

    /* What the meetings have settled, which is the same on all ranks. */
    Dispatch dispatch;
    StudyFile *file; /* NULL once it cannot be written */
    bool has_ended, has_failed, has_lost_claim;
    int64_t warnings;
    double slowest_meeting;
    Outcome outcome;
    StudyOutcome totals;

    /* On rank 0. */
    Progress *progress;
    int64_t earlier_weight;
    double last_stop_check;
} Study;

static inline const char *study_directory(const Study *study)
{
    return study->settings.output.directory;
}

static inline Team *study_group(const Study *study)
{
    return study->group.launch.team;
}

/* As the job found the study. */
static inline int64_t study_missing_members(const Study *study)
{
    return study->header.members - study->contents.done;
}

static inline bool study_would_replace(const Listing *listing)
{
    return listing->holds_run || listing->has_study_name || listing->members.count;
}

/* Collective. Reads and checks everything, and changes nothing. */
bool study_prepare(Study *study, Request *request, Error *error);

/* What rank 0 finds by going through the members' settings. */
typedef struct {
    Settings first, largest;
    int64_t most_generations; /* of any member that has a last one */
    bool has_endless;
} Survey;

/* On rank 0: refuses any member that could not run on so many ranks, and notes the patterns' digests in the
 * header. Free the survey's settings after a failure too. */
bool study_survey(Study *study, Request *request, int64_t ranks, Survey *survey, Error *error);

/* On rank 0. `earlier` is the header of the study that is continued, or NULL. */
bool study_make_header(Study *study, Request *request, const StudyHeader *earlier, Survey *survey,
                       Error *error);

/* Collective. Only rank 0 has the survey. The plan, on rank 0, is that of the largest member. */
bool study_choose_groups(Study *study, const Survey *survey, Plan *plan, Error *error);

/* On rank 0: the most that the members' own checkpoints take. */
int64_t study_member_bytes(const Study *study);

/* On rank 0: fails if the disk cannot hold the file. With --check, it only warns. */
bool study_check_room(Study *study, Error *error);

/* On rank 0. */
bool study_report_opening(const Study *study, const Plan *plan, const char *binding, Error *error);
void study_report_closing(const Study *study);

/* Collective: makes the file, or a larger one, and opens it. */
bool study_take_directory(Study *study, Error *error);

/* Collective: writes the rows that wait. */
bool study_save(Study *study, Error *error);

/* Collective. Both go by the group that this rank is in. */
bool study_group_open(Study *study, Error *error);
void study_group_close(Study *study);

/* Collective in the group. It leaves the results in the rows, or a reason to stop, or a failure. */
void study_run_member(Study *study, int64_t member);

/* Collective in the group, which may be called to a meeting in it. */
void study_attend(Study *study);

/* Collective. */
void study_meet(Study *study);
