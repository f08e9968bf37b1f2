/* Paths, and the plain system calls on files that the store needs. Nothing here is collective. */
#pragma once

#include "base/error.h"
#include "base/heartbeat.h"

#include <errno.h>
#include <limits.h>
#include <stdint.h>

/* Has room for any directory that is accepted, and any name of ours in it. */
typedef struct {
    char text[PATH_MAX + 128];
} Path;

Path path_join(const char *directory, const char *name);
Path path_with_suffix(const char *path, const char *suffix);
Path path_parent(const char *path);

/* Makes calls that may block on a file, so that the watchdog can name it. It keeps their result and errno. */
#define watched(path, calls) (heartbeat_at_file(path), after_watching(calls))
bool after_watching(bool result);

/* Closes the descriptor in any case, and returns whether both the earlier step and the closing succeeded. If
 * not, errno tells why the first one failed. */
bool close_after(int descriptor, bool ok);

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

/* A missing file is no failure. */
bool file_remove(const char *path, Error *error);

/* Sets aside disk space for a file, which is made if missing. False, with errno set, on failure. */
bool file_reserve(const char *path, int64_t bytes);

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
