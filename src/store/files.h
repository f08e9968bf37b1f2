/* Paths, and the plain system calls on files that the store needs. Nothing here is collective. */
#pragma once

#include "base/error.h"
#include "base/heartbeat.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>

/* A path, with room for any output directory that is accepted and any of our names in it. */
typedef struct {
    char text[PATH_MAX + 128];
} Path;

Path path_join(const char *directory, const char *name);
Path path_with_suffix(const char *path, const char *suffix);
Path path_parent(const char *path);

/* Evaluates `calls`, which may block on the file at `path`, so that the watchdog can name that file after a
 * stall. It keeps their result and errno. */
#define watched(path, calls) (heartbeat_at_file(path), after_watching(calls))
bool after_watching(bool result);

/* Closes the descriptor, if it is valid. `ok` says whether the work on it has succeeded. It returns whether
 * both that work and the closing succeeded. If not, errno tells the cause of the first failure. */
bool close_after(int descriptor, bool ok);

/* Whether an errno means that there is no such file, and not that the system could not tell. */
bool errno_means_absent(int number);

/* Whether an errno means that a path is wrong or forbidden, which trying again will not mend. */
bool errno_blames_path(int number);

/* As fail_errno, but the status is STATUS_BAD_INPUT if errno blames the path. */
#define fail_on_path(error, ...)          \
    (error_set_errno(error, __VA_ARGS__), \
     (error)->status = errno_blames_path(errno) ? STATUS_BAD_INPUT : STATUS_FAILED, false)

/* Whether an errno means a full disk or an exhausted quota. */
bool errno_means_full(int number);

/* Removes a file. A missing file is no failure. */
bool file_remove(const char *path, Error *error);

/* Sets aside disk space for a file, which is made if missing. False, with errno set, on failure. */
bool file_reserve(const char *path, int64_t bytes);

/* Whether a directory has room for two more files of these sizes. It really reserves the space and gives it
 * back, because only that reveals a quota. If there is no room, it returns false with errno set. */
bool directory_has_room(const char *directory, int64_t bytes, int64_t other_bytes);

/* The bytes that the file system reports as free, or INT64_MAX if it does not say. It writes nothing. */
bool directory_free_bytes(const char *directory, int64_t *bytes, Error *error);

/* Calls fsync, and returns false with errno set on failure. What the file system cannot sync at all counts as
 * synced. */
bool descriptor_sync(int descriptor);

/* These transfer all `count` bytes, or return false with errno set. */
bool read_at(int descriptor, uint8_t *bytes, int64_t count, int64_t offset);
bool write_at(int descriptor, const uint8_t *bytes, int64_t count, int64_t offset);
