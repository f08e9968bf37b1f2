/* The owner of an output directory, for runs and studies alike. Only rank 0 has one.
 *
 * A job opens the directory, marks the entries that it makes obsolete, and checks the room; none of that
 * changes anything. It then takes the directory, drafts its table, and begins. Only files that life-mpi wrote
 * are ever removed or replaced. Anything else that has one of our names is set aside, with a warning. */
#pragma once

#include "claim.h"
#include "ownership.h"

#include <stddef.h>

typedef struct {
    Name name;
    bool is_obsolete; /* directory_clear will remove it. Partial files are so from the start */
    bool is_spared; /* a checkpoint that is corrupt or another run's: pruning neither counts nor removes it */
    bool is_ours;   /* that is known already, so it can be replaced without being read again */
} Entry;

/* Start it as {0}. */
typedef struct {
    Path path;
    const Log *log;
    Claim *claim;
    /* What had one of our names when it was opened: by kind, and the highest number first. Nobody else writes
     * here while the claim holds, so it is listed only once. */
    Entry *entries;
    int64_t count, room;
    bool holds_run;   /* it has a name that a run or a study leaves */
    bool holds_study; /* it has a study.h5 that is ours */
    double next_stop_look;
} Directory;

static inline Entry *directory_entries_end(const Directory *directory)
{
    return directory->entries ? directory->entries + directory->count : NULL;
}

/* Only lists it. A missing directory is an empty one. Close it after a failure too. */
bool directory_list(Directory *directory, const char *path, Error *error);

/* Refuses a directory that cannot be written or made, claims it if it exists and `claims`, and lists it. */
bool directory_open(Directory *directory, const char *path, bool claims, const Log *log, Error *error);
void directory_close(Directory *directory);

/* Refuses one that cannot be written or made. */
bool directory_check_writable(const char *path, Error *error);

/* The number of a whole file of this kind, counted from the highest, or -1 if there are no more. Obsolete
 * ones do not count. A kind without numbers has 0. */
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

/* For a study that grows: refuses by name whatever is in the place of the members from `first` to `end` - 1.
 */
bool directory_check_new_members(const Directory *directory, int64_t first, int64_t end, Error *error);

/* Whether a state's file is one that replacing the directory's run or study could remove. */
bool directory_owns_state(const char *directory, const char *path);

void directory_mark_all_obsolete(Directory *directory);

/* The bytes that are free now, or INT64_MAX if that is unknown, and those that clearing would add. */
bool directory_room(const Directory *directory, int64_t *free_bytes, int64_t *obsolete_bytes, Error *error);

/* Makes and claims a directory that was missing, and sets aside what is in the way and not ours. */
bool directory_take(Directory *directory, Error *error);

/* Removes the obsolete entries. A kill on the way leaves something that a restart can make sense of. */
bool directory_clear(Directory *directory, Error *error);

/* Removes the last job's summary, clears, and writes used.ini. */
bool directory_begin(Directory *directory, const char *config, Error *error);

/* Fails if the claim is lost. A job that was suspended must not touch the next one's files. */
bool directory_confirm(Directory *directory, Error *error);

/* Publishes a draft in this directory, if the claim still holds. A failure discards it. */
bool directory_publish(Directory *directory, const FileDraft *draft, Error *error);

/* Once the checkpoint of generation `newest` is published: removes all but the `keep` newest. */
bool directory_prune(Directory *directory, int64_t newest, int64_t keep, bool *has_pruned, Error *error);

/* Looks for the stop file, unless the last look was only a moment ago. */
bool directory_poll_stop(Directory *directory, bool *is_there, Error *error);

/* Writes summary.json, and removes the stop file if that is what ended the job. */
bool directory_end(Directory *directory, const char *summary, bool was_stopped_by_file, Error *error);
