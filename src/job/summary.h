/* summary.json: how the last job ended. Only rank 0 calls these. */
#pragma once

#include "outcome.h"
#include "store/directory/directory.h"

/* Writing it ends the job's work in the directory; see directory_end. */
bool summary_write(Directory *directory, const Outcome *outcome, const Plan *plan, Error *error);

/* `done` counts the members of earlier jobs too; `computed`, `objects` and `updates` are this job's. */
typedef struct {
    int64_t members, done, computed, objects, ranks, ranks_per_member;
    double updates;
    const char *kernel;
    bool saw_stop_file; /* even if the last member ended in time */
} StudyOutcome;

/* Of the outcome, a study has the stop, the two flags and the seconds. */
bool summary_write_study(Directory *directory, const Outcome *outcome, const StudyOutcome *study,
                         Error *error);

typedef enum { SUMMARY_ABSENT, SUMMARY_CORRUPT, SUMMARY_SOUND } SummaryCondition;

/* What later jobs and life-status need to know of the file. The rest means something only if it is sound. */
typedef struct {
    SummaryCondition condition;
    bool is_complete;
    Stop stop; /* STOP_NOT_YET for a reason that this version does not know */
    bool has_progressed, has_checkpoint;
    int64_t generation; /* -1 if the file names none */
} Summary;

/* Fails only if the file cannot be read, which may pass. A missing or a corrupt file is an answer. */
bool summary_read(const char *directory, Summary *summary, Error *error);
