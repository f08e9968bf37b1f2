/* Replacing files so that a crash leaves the old one or the new one, whole. Not collective. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stdint.h>

/* Has room for any directory that is accepted, and any name of ours in it. */
typedef struct {
    char text[PATH_MAX + 128];
} Path;

Path path_join(const char *directory, const char *name);
Path path_with_suffix(const char *path, const char *suffix);

/* The name under which a file is written until it is whole. */
#define PARTIAL_SUFFIX ".partial"
Path path_partial(const char *path);

/* Whether an errno means that there is no such file, and not that the system could not tell. */
bool errno_means_absent(int number);

/* Whether it means that a path is wrong or forbidden, which trying again will not mend. */
bool errno_blames_path(int number);

/* As fail_errno, but such an errno makes it bad input. */
#define fail_on_path(error, ...)          \
    (error_set_errno(error, __VA_ARGS__), \
     (error)->status = errno_blames_path(errno) ? STATUS_BAD_INPUT : STATUS_FAILED, false)

/* Whether it means a full disk or an exhausted quota. */
bool errno_means_full(int number);

typedef struct {
    bool exists, is_directory;
    uint64_t device, inode;
    int64_t disk_bytes; /* that removing it would free; a snapshot and a checkpoint may share theirs */
} FileStatus;

/* Fails only if the system cannot tell. A missing file is no failure. */
bool file_status(const char *path, FileStatus *status, Error *error);

/* The path itself if it exists, or else the nearest directory above it that does. */
bool path_nearest_existing(const char *path, Path *nearest, FileStatus *status, Error *error);

static inline bool file_status_is_same(FileStatus a, FileStatus b)
{
    return a.exists && b.exists && a.device == b.device && a.inode == b.inode;
}

bool files_compare(const char *a, const char *b, bool *are_same, Error *error);

/* A missing file is no failure. */
bool file_remove(const char *path, Error *error);

/* Sets aside disk space for a partial file, which is made if missing. A failure sets errno too, and its
 * message names the final `path`. */
bool partial_reserve(const char *path, int64_t bytes, Error *error);

/* Whether a directory has room for two more files of these sizes, which it tries out, since only that shows a
 * quota. False, with errno set, if not. */
bool directory_has_room(const char *directory, int64_t bytes, int64_t other_bytes);

/* What the file system says that it has free, or INT64_MAX if it does not say. It writes nothing. */
bool directory_free_bytes(const char *directory, int64_t *bytes, Error *error);

/* False, with errno set, on failure. What the file system cannot sync at all counts as synced. */
bool descriptor_sync(int descriptor);

/* All of the bytes, or false with errno set. */
bool read_at(int descriptor, uint8_t *bytes, int64_t count, int64_t offset);
bool write_at(int descriptor, const uint8_t *bytes, int64_t count, int64_t offset);

/* Makes the partial file of `path` a second name for that of `other`. Some file systems cannot. */
bool partial_link(const char *other, const char *path);

/* Syncs the partial file, renames it to `path`, and syncs the directory. */
bool partial_publish(const char *path, Error *error);

/* The same without the syncs, for a file that holds nothing yet. */
bool partial_rename(const char *path, Error *error);

/* After a failure, when a second one would add nothing. */
void partial_discard(const char *path);

bool file_write_text(const char *path, const char *text, Error *error);

/* At most `most_bytes` of it, to be passed to free(). A missing file is no failure, and gives NULL. */
bool file_read_text_if_any(const char *path, int64_t most_bytes, char **text, Error *error);

/* With its parents. */
bool directory_make(const char *path, Error *error);
