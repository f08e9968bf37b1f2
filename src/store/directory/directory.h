/* The names in an output directory. Only rank 0 looks at it. */
#pragma once

#include "store/files.h"

#define STATISTICS_NAME "statistics.h5"
#define SETTINGS_NAME "used.ini"
#define SUMMARY_NAME "summary.json"
#define STOP_NAME "stop"
#define CLAIM_NAME ".life-mpi.claim"
#define STUDY_NAME "study.h5"

typedef enum { STATE_CHECKPOINT, STATE_SNAPSHOT, STATE_KINDS } StateKind;

Path state_path(const char *directory, StateKind kind, int64_t generation);

/* A study's member has a directory if its run is kept. Otherwise it has a checkpoint while it is unfinished.
 */
Path member_directory(const char *directory, int64_t member);
Path member_checkpoint(const char *directory, int64_t member);

/* Start it as {0}, and free its generations. */
typedef struct {
    int64_t *generations, count, room;
} StateList;

bool state_list_add(StateList *list, int64_t generation, Error *error);

typedef struct {
    StateList states[STATE_KINDS];    /* newest first */
    StateList leftovers[STATE_KINDS]; /* the partial files of a job that was killed, in no order */
    bool holds_run;                   /* it has a file that only a run or a study leaves */
    bool holds_study;                 /* which is not so for a user's own file of that name */
    bool has_study_name;
    StateList members; /* the numbers of those that have left anything, in no order */
} Listing;

/* A study.h5 that says that it is ours, or that is damaged and has a study's used.ini beside it. */
bool directory_holds_study(const char *directory, bool *holds_study, Error *error);

/* A missing directory is an empty one. */
bool directory_list(const char *directory, Listing *listing, Error *error);
void listing_free(Listing *listing);

/* The generation of a state, counted from the newest. -1 if there are no more. */
int64_t listing_at(const Listing *listing, StateKind kind, int64_t index);

static inline int64_t listing_newest(const Listing *listing, StateKind kind)
{
    return listing_at(listing, kind, 0);
}

/* Removes the files of these lists in their order, and empties the lists. `suffix` follows each name. */
bool directory_remove_states(const char *directory, StateList lists[STATE_KINDS], const char *suffix,
                             Error *error);

/* Each removes what the listing has of its kind, and leaves the user's own files. A kill on the way leaves
 * something that a restart can make sense of. */
bool directory_remove_study(const char *directory, Listing *listing, Error *error);
bool directory_remove_run(const char *directory, Listing *listing, Error *error);

/* Refuses one that cannot be written or made. */
bool directory_check_writable(const char *directory, Error *error);

/* Whether a state's file is one that replacing the directory's run or study could remove. */
bool directory_owns_state(const char *directory, const char *path);
