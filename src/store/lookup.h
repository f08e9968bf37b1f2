/* Finds out what a name leads to now, even if another node has only just changed that. Not collective. */
#pragma once

#include "files.h"

typedef struct {
    bool exists, is_directory;
    uint64_t device, inode;
    int64_t disk_bytes; /* the space that removing it would free */
} FileStatus;

/* Looks a path up. A missing file is no failure. The call fails only if the system cannot tell. */
bool file_status(const char *path, FileStatus *status, Error *error);

/* The path itself if it exists, or else the nearest directory above it that does. */
bool path_nearest_existing(const char *path, Path *nearest, FileStatus *status, Error *error);

static inline bool file_status_is_same(FileStatus a, FileStatus b)
{
    return a.exists && b.exists && a.device == b.device && a.inode == b.inode;
}

/* Finds out whether two paths lead to the very same file. It does not compare contents. */
bool files_compare(const char *a, const char *b, bool *are_same, Error *error);

/* Reads a file into a text, which the caller frees. It stops once it has at least `most_bytes`, which it
 * checks every 4 KiB. A missing file is no failure, and gives NULL. */
bool file_read_text_if_any(const char *path, int64_t most_bytes, char **text, Error *error);

/* Makes a directory and any missing parents. */
bool directory_make(const char *path, Error *error);
