/* The observer that measures what a study keeps of a member: a series, and the sums over its last
 * generations. */
#pragma once

#include "job/job.h"
#include "store/table/study/study_file.h"

typedef struct {
    int64_t population, changes;
} Sample;

/* One serves a group's members in turn. */
typedef struct {
    int64_t every, points; /* the schedule of the series, and their length in this member */
    int64_t limit;         /* its run.generations */
    int64_t tail_start;    /* the sums are of the generations after this one */
    int64_t recent;        /* so many of the latest generations are kept, as a cycle may end the run */
    bool has_twin;
    /* All that has been measured, in one array, for a checkpoint to carry. */
    int64_t *numbers, count;
    Sample *long_cycle; /* or NULL: one period of counts that the latest generations could not hold */
} Measures;

/* For members with at most so many points. Free it after a failure too. */
bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error);

void measures_free(Measures *measures);

/* The length of the series in a member with this run.generations. */
int64_t measures_points(int64_t every, int64_t generations);

void measures_observe(Measures *measures, Job *job);

/* In place of a job: takes the counts of a member's first generations. */
void measures_replay(Measures *measures, const Settings *settings, const Plan *plan, const LifeCounts *rows,
                     int64_t count);

/* Collective, once the member has evolved to its end. A stop can leave the job incomplete after all. */
bool measures_follow_cycle(Measures *measures, Job *job, Error *error);

/* Fills in the sums and the series of a member that has ended, which is the last of the rows. */
void measures_take(const Measures *measures, const Outcome *outcome, MemberRows *rows);
