/* Replaces files so that a crash leaves the old one or the new one, whole. The new one is written as a draft
 * under a temporary name, and then published by renaming it.
 *
 * No two drafts ever have the same name. So no node can mistake a draft for an earlier file that it remembers
 * under that name, and a job can never touch the draft of another job. */
#pragma once

#include "base/text.h"
#include "engine/team.h"
#include "files.h"

typedef struct {
    Path path;      /* the name that the file will have once it is published */
    uint64_t token; /* makes the temporary name unique */
} FileDraft;

/* These only choose the temporary name, and make no file. draft_begin_together is collective, and gives all
 * ranks the same name. */
FileDraft draft_begin(const char *path);
FileDraft draft_begin_together(Team *team, const char *path);

/* A draft's temporary name is its final name followed by the suffix. Releases before 1.3.0 had no tokens, and
 * the token 0 stands for the drafts that they may have left behind. */
Path draft_path(const FileDraft *draft);
ShortText draft_suffix(uint64_t token);

/* Whether a name ends as a draft's name does. If so, *token gets its token. */
bool draft_name_parse(const char *name, uint64_t *token);

/* Makes `draft` a hard link to the file of `other`. It returns false if that fails, as it does on some file
 * systems. */
bool draft_link(const FileDraft *other, const FileDraft *draft);

/* Syncs the draft, renames it, and syncs the directory. */
bool draft_publish(const FileDraft *draft, Error *error);

/* Renames the draft without syncing anything. This is for a file that nothing relies on yet. */
bool draft_rename(const FileDraft *draft, Error *error);

/* Removes the draft, if it exists. This is for use after a failure, so a second failure is not reported. */
void draft_discard(const FileDraft *draft);

/* Writes and publishes a whole file. */
bool file_write_text(const char *path, const char *text, Error *error);
