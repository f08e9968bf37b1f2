/* Looks after an output directory, for runs and studies alike. Only rank 0 has a Directory.
 *
 * A job opens the directory, marks the entries that it makes obsolete, and checks the room. None of that
 * changes the files of an earlier job. It then calls directory_take, drafts its statistics or its study.h5,
 * and calls directory_begin. Only files that life-mpi wrote are ever removed or replaced. "Our names" are
 * those that life-mpi gives its files (names.h). Any other file that has one of our names is set aside, which
 * means that it is renamed to NAME.aside, with a warning. */
#pragma once

#include "claim.h"
#include "ownership.h"

#include <stddef.h>

typedef struct {
    Name name;
    bool is_obsolete; /* directory_clear will remove it; drafts are obsolete from the start */
    /* A checkpoint that is corrupt or another run's. directory_prune neither counts nor removes it. */
    bool is_spared;
    bool is_ours; /* life-mpi is known to have written it, so it can be replaced without being read */
} Entry;

/* Start it as {0}. */
typedef struct {
    Path path;
    const Log *log;
    Claim *claim;
    /* The files that had one of our names when the directory was opened, sorted by kind and then with the
     * highest number first. Nobody else writes here while the claim holds, so the directory is listed only
     * once. */
    Entry *entries;
    int64_t count, room;
    bool holds_run;         /* some file has a name that a run or a study leaves */
    bool holds_study;       /* it has a study.h5 that is ours */
    double next_stop_check; /* when to look for the stop file again */
} Directory;

static inline Entry *directory_entries_end(const Directory *directory)
{
    return directory->entries ? directory->entries + directory->count : NULL;
}

/* Lists a directory without claiming it. A missing directory counts as empty. Close it after a failure
 * too. */
bool directory_list(Directory *directory, const char *path, Error *error);

/* Refuses a directory that cannot be written or made. Then it claims the directory, if that exists and
 * `claims` is set, and lists it. */
bool directory_open(Directory *directory, const char *path, bool claims, const Log *log, Error *error);
void directory_close(Directory *directory);

/* Refuses a directory that cannot be written or made. */
bool directory_check_writable(const char *path, Error *error);

/* The number in the name of a file of this kind, or -1 if there are no more. The index 0 gives the highest
 * number. Drafts and obsolete files do not count. A kind whose names have no number gives 0. */
int64_t directory_number_at(const Directory *directory, NameKind kind, int64_t index);

static inline int64_t directory_newest(const Directory *directory, NameKind kind)
{
    return directory_number_at(directory, kind, 0);
}

static inline bool directory_has(const Directory *directory, NameKind kind)
{
    return directory_newest(directory, kind) >= 0;
}

/* NULL if there is none, or it is obsolete. */
Entry *directory_find(const Directory *directory, NameKind kind, int64_t number);

/* For a study that grows. Refuses the directory if any file in it has the name of a member from `first` to
 * `end` - 1. */
bool directory_check_new_members(const Directory *directory, int64_t first, int64_t end, Error *error);

/* Whether a state's file is one that replacing the directory's run or study could remove. */
bool directory_owns_state(const char *directory, const char *path);

void directory_mark_all_obsolete(Directory *directory);

/* Gives the bytes that are free now, or INT64_MAX if that is unknown, and the bytes that directory_clear
 * would free. */
bool directory_room(const Directory *directory, int64_t *free_bytes, int64_t *obsolete_bytes, Error *error);

/* Makes and claims the directory if it was missing. It also sets aside the files that are in the way and that
 * life-mpi did not write. */
bool directory_take(Directory *directory, Error *error);

/* Removes the obsolete entries. A kill on the way leaves something that a restart can make sense of. */
bool directory_clear(Directory *directory, Error *error);

/* Removes the last job's summary and the obsolete entries, and writes `config` to used.ini. */
bool directory_begin(Directory *directory, const char *config, Error *error);

/* Fails if the claim is lost. That can happen while a job is suspended, and the job must then not touch the
 * files of the job that has taken over the directory. */
bool directory_confirm(Directory *directory, Error *error);

/* Publishes a draft in this directory, if the claim still holds. After a failure, the draft is discarded. */
bool directory_publish(Directory *directory, const FileDraft *draft, Error *error);

/* Call this once the checkpoint of generation `newest` is published. It removes all but the `keep` newest
 * checkpoints, and *has_pruned says whether it removed any. */
bool directory_prune(Directory *directory, int64_t newest, int64_t keep, bool *has_pruned, Error *error);

/* Looks for the stop file, but at most every 0.4 seconds. In between, *is_there is false. */
bool directory_poll_stop(Directory *directory, bool *is_there, Error *error);

/* Writes summary.json, and removes the stop file if that is what ended the job. */
bool directory_end(Directory *directory, const char *summary, bool was_stopped_by_file, Error *error);
