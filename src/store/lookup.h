/* Finds out what a name leads to now, even if another node has only just changed that. Not collective. */
#pragma once

#include "files.h"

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

/* At most `most_bytes` of it, to be passed to free(). A missing file is no failure, and gives NULL. */
bool file_read_text_if_any(const char *path, int64_t most_bytes, char **text, Error *error);

/* With its parents. */
bool directory_make(const char *path, Error *error);
