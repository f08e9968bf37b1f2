/* The names that life-mpi gives to files in an output directory. */
#pragma once

#include "store/draft.h"
#include "store/lookup.h"

#define STATISTICS_NAME "statistics.h5"
#define TIMINGS_NAME "timings.h5"
#define SETTINGS_NAME "used.ini"
#define SUMMARY_NAME "summary.json"
#define STOP_NAME "stop"
#define STUDY_NAME "study.h5"
#define STUDY_COPY_NAME "study-copy.h5"

/* Files are removed in this order, so that a kill on the way leaves a run that a restart can make sense of.
 * A study's member has a directory if its run is kept, and otherwise a checkpoint while it is unfinished. */
typedef enum {
    NAME_SUMMARY,
    NAME_TIMINGS,
    NAME_MEMBER_CHECKPOINT,
    NAME_MEMBER_RUN,
    NAME_STUDY_COPY,
    NAME_STUDY,
    NAME_CHECKPOINT,
    NAME_SNAPSHOT,
    NAME_STATISTICS,
    NAME_SETTINGS,
    NAME_STOP,
    NAME_KINDS
} NameKind;

typedef struct {
    NameKind kind;
    int64_t number; /* a state's generation, a member's number, or 0 */
    bool is_draft;  /* it is the name of a draft of that file */
    uint64_t token; /* of that draft */
} Name;

/* False unless the text is exactly a name that we would give. */
bool name_parse(const char *text, Name *name);

Path name_path(const char *directory, Name name);

static inline bool name_is_state(Name name)
{
    return (name.kind == NAME_CHECKPOINT || name.kind == NAME_SNAPSHOT) && !name.is_draft;
}

static inline bool name_is_study(Name name)
{
    return name.kind == NAME_STUDY || name.kind == NAME_STUDY_COPY;
}

static inline bool name_is_member(Name name)
{
    return name.kind == NAME_MEMBER_CHECKPOINT || name.kind == NAME_MEMBER_RUN;
}

static inline Path state_path(const char *directory, NameKind kind, int64_t generation)
{
    return name_path(directory, (Name){kind, .number = generation});
}

static inline Path member_directory(const char *directory, int64_t member)
{
    return name_path(directory, (Name){NAME_MEMBER_RUN, .number = member});
}

static inline Path member_checkpoint(const char *directory, int64_t member)
{
    return name_path(directory, (Name){NAME_MEMBER_CHECKPOINT, .number = member});
}
