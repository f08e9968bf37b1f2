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
    Path path;      /* that the file will have once it is published */
    uint64_t token; /* makes the temporary name unique */
} FileDraft;

/* These only choose the name. The second is collective, and gives all ranks the same one. */
FileDraft draft_begin(const char *path);
FileDraft draft_begin_together(Team *team, const char *path);

/* The temporary name, which is the final one followed by the suffix. Releases before 1.3.0 had no tokens,
 * and the token 0 stands for the names that they left behind. */
Path draft_path(const FileDraft *draft);
ShortText draft_suffix(uint64_t token);

/* Whether a name ends as a draft's does. */
bool draft_name_parse(const char *name, uint64_t *token);

/* Makes `draft` a second name for the file of `other`. Some file systems cannot. */
bool draft_link(const FileDraft *other, const FileDraft *draft);

/* Syncs the draft, renames it, and syncs the directory. */
bool draft_publish(const FileDraft *draft, Error *error);

/* The same without the syncs, for a file that nothing relies on yet. */
bool draft_rename(const FileDraft *draft, Error *error);

/* Removes it, if it exists. This is for after a failure, so a second failure is not reported. */
void draft_discard(const FileDraft *draft);

/* Writes and publishes a whole file. */
bool file_write_text(const char *path, const char *text, Error *error);
