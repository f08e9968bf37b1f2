/* summary.json says how the last job in a directory ended. Only rank 0 calls these functions. */
#pragma once

#include "outcome.h"
#include "store/directory/directory.h"

/* Writes a run's summary, which ends the job's work in the directory; see directory_end. */
bool summary_write(Directory *directory, const Outcome *outcome, const Plan *plan, Error *error);

/* `done` counts the members of earlier jobs too; `computed`, `objects` and `updates` are this job's. */
typedef struct {
    int64_t members, done, computed, objects, ranks, ranks_per_member;
    double updates;
    const char *kernel;
    bool saw_stop_file; /* the stop file is to be removed, even if the study was completed anyway */
} StudyOutcome;

/* Writes a study's summary. From the outcome it takes only the stop, `has_progressed`, `has_checkpoint` and
 * the seconds. */
bool summary_write_study(Directory *directory, const Outcome *outcome, const StudyOutcome *study,
                         Error *error);

typedef enum { SUMMARY_ABSENT, SUMMARY_CORRUPT, SUMMARY_SOUND } SummaryCondition;

/* What later jobs and life-status need to know of the file. The other fields are valid only if the condition
 * is SUMMARY_SOUND. */
typedef struct {
    SummaryCondition condition;
    bool is_complete;
    Stop stop; /* STOP_NOT_YET for a reason that this version does not know */
    bool has_progressed, has_checkpoint;
    int64_t generation; /* -1 if the file names none */
} Summary;

/* A missing or corrupt file is no failure, and is reported in summary->condition. The call fails only if the
 * file cannot be read, which may be a passing fault. */
bool summary_read(const char *directory, Summary *summary, Error *error);
