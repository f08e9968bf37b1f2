/* The observer that measures what a study keeps of a member. That is a series of samples on a schedule of
 * generations, and the sums of the samples over the member's last generations. */
#pragma once

#include "job/job.h"
#include "store/table/study/study_file.h"

/* One generation's live cells, and its births plus its deaths. */
typedef struct {
    int64_t population, changes;
} Sample;

/* A group has one of these, and uses it for each of its members in turn. */
typedef struct {
    int64_t every, points; /* the series' schedule (model/schedule.h), and this member's number of points */
    int64_t limit;         /* the member's run.generations */
    int64_t tail_start;    /* the sums are of the generations after this one */
    /* The size of the ring that keeps the latest generations, or 0 if the member has no finder. */
    int64_t ring_size;
    bool has_twin;

    /* What has been measured so far. */
    Sample sums;
    /* The sum of the squared changes, which is squares[0] * 2^62 + squares[1]. /extra/changes_squares stores
     * it in the same way. Both numbers are -1 if the sum is unknown. */
    int64_t squares[2];
    Sample *series, *ring;
    Sample at_limit;       /* the sample of generation `limit`, or -1s if that has not been measured */
    int64_t *damage;       /* at each point of the series; used only with a twin */
    int64_t latest_damage; /* in the last generation that was counted */

    int64_t *stored;    /* room for all of that in the form of a checkpoint's /measures */
    Sample *long_cycle; /* one period of samples if the ring is too short for that, or else NULL */
} Measures;

/* Allocates room for members whose series have at most `points` points. Call measures_free after a failure
 * too. */
bool measures_create(Measures *measures, int64_t every, int64_t points, const RunSettings *run, Error *error);

void measures_free(Measures *measures);

/* The length of the series in a member with this run.generations. */
int64_t measures_points(int64_t every, int64_t generations);

/* Adds the measures to a member's job as an observer. */
void measures_observe(Measures *measures, Job *job);

/* Measures a member that ran on the soups' fast path, and so had no job. `rows` has the counts of its first
 * `count` generations. */
void measures_replay(Measures *measures, const Settings *settings, const Plan *plan, const LifeCounts *rows,
                     int64_t count);

/* Collective. Call it once the member has evolved to its end. If the member has settled on a cycle whose
 * samples were not kept, this computes one period of them. A stop during that work leaves the job
 * incomplete. */
bool measures_follow_cycle(Measures *measures, Job *job, Error *error);

/* Fills in the sums and the series of a member that has ended. The member is the last row of `rows`. */
void measures_take(const Measures *measures, const Outcome *outcome, MemberRows *rows);
