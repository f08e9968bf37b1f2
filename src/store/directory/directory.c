/* Lists an output directory, and removes, sets aside and publishes its files. directory.h gives the order of
 * the calls. */
#include "directory.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/shared_file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Path entry_path(const Directory *directory, const Entry *entry)
{
    return name_path(directory->path.text, entry->name);
}

static bool add_entry(Directory *directory, Name name, Error *error)
{
    return APPEND(error, directory->entries, directory->count, directory->room,
                  (Entry){.name = name, .is_obsolete = name.is_draft});
}

static int compare_entries(const void *a, const void *b)
{
    Name first = ((const Entry *)a)->name, second = ((const Entry *)b)->name;
    return first.kind != second.kind ? COMPARE(first.kind, second.kind)
                                     : COMPARE(second.number, first.number);
}

static bool read_entries(Directory *directory, Error *error)
{
    const char *path = directory->path.text;
    directory->count = 0;
    path_refresh(path);
    DIR *stream = opendir(path);
    if (!stream)
        return errno == ENOENT || fail_errno(error, "cannot read the directory %s", path);
    bool ok = true;
    while (ok) {
        errno = 0; /* readdir gives NULL both at the end and after a failure */
        const struct dirent *found = readdir(stream);
        if (!found)
            break;
        Name name;
        if (name_parse(found->d_name, &name) && name.kind != NAME_STOP)
            ok = add_entry(directory, name, error);
    }
    if (ok && errno)
        ok = fail_errno(error, "cannot read the directory %s", path);
    (void)closedir(stream);
    TRY(ok);
    sort_items(directory->entries, directory->count, sizeof(Entry), compare_entries);
    if (directory_has(directory, NAME_STUDY) || directory_has(directory, NAME_STUDY_COPY))
        TRY(directory_holds_study(path, &directory->holds_study, error));
    directory->holds_run = directory->holds_study || directory_has(directory, NAME_SUMMARY);
    for (NameKind kind = NAME_CHECKPOINT; kind <= NAME_SETTINGS; kind++)
        directory->holds_run |= directory_has(directory, kind);
    return true;
}

bool directory_list(Directory *directory, const char *path, Error *error)
{
    directory->path = path_with_suffix(path, "");
    return read_entries(directory, error);
}

/* A directory that is missing can be made if the nearest one above it can be written. */
bool directory_check_writable(const char *path, Error *error)
{
    Path nearest;
    FileStatus status;
    bool is_found = path_nearest_existing(path, &nearest, &status, error);
    if (is_found && status.exists && !status.is_directory)
        return refuse(error, "output.directory = %s: %s is a file. Choose another directory", path,
                      nearest.text);
    if (access(nearest.text, W_OK | X_OK) == 0)
        return is_found;
    error_set_errno(error, "output.directory = %s: cannot write to %s", path, nearest.text);
    return errno_blames_path(errno) && refuse(error, "%s. Choose another directory", error->message);
}

bool directory_open(Directory *directory, const char *path, bool claims, const Log *log, Error *error)
{
    FileStatus status;
    directory->log = log;
    TRY(directory_check_writable(path, error));
    TRY(file_status(path, &status, error));
    if (claims && status.exists)
        TRY(directory->claim = claim_take(path, log, error));
    return directory_list(directory, path, error);
}

void directory_close(Directory *directory)
{
    claim_release(directory->claim);
    free(directory->entries);
}

int64_t directory_number_at(const Directory *directory, NameKind kind, int64_t index)
{
    for (int64_t i = 0; i < directory->count; i++) {
        const Entry *entry = &directory->entries[i];
        if (entry->name.kind == kind && !entry->is_obsolete && index-- == 0)
            return entry->name.number;
    }
    return -1;
}

Entry *directory_find(const Directory *directory, NameKind kind, int64_t number)
{
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        if (entry->name.kind == kind && entry->name.number == number && !entry->is_obsolete)
            return entry;
    return NULL;
}

bool directory_check_new_members(const Directory *directory, int64_t first, int64_t end, Error *error)
{
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        if (name_is_member(entry->name) && entry->name.number >= first && entry->name.number < end)
            return refuse(error, "%s is not this study's, and a new member needs that name. Move it away",
                          entry_path(directory, entry).text);
    return true;
}

bool directory_owns_state(const char *directory, const char *path)
{
    char folder[PATH_MAX], file[PATH_MAX];
    if (!realpath(directory, folder) || !realpath(path, file) || strncmp(file, folder, strlen(folder)) != 0 ||
        file[strlen(folder)] != '/')
        return false;
    char *first = file + strlen(folder) + 1;
    first[strcspn(first, "/")] = '\0';
    Name name;
    return name_parse(first, &name) && (name_is_member(name) || name_is_state(name));
}

void directory_mark_all_obsolete(Directory *directory)
{
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        entry->is_obsolete = true;
}

bool directory_room(const Directory *directory, int64_t *free_bytes, int64_t *obsolete_bytes, Error *error)
{
    Path nearest;
    FileStatus status;
    TRY(path_nearest_existing(directory->path.text, &nearest, &status, error));
    TRY(directory_free_bytes(nearest.text, free_bytes, error));
    *obsolete_bytes = 0;
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++) {
        if (!entry->is_obsolete)
            continue;
        TRY(file_status(entry_path(directory, entry).text, &status, error));
        *obsolete_bytes += status.disk_bytes;
    }
    return true;
}

/* If something that life-mpi did not write has this name, it is renamed to the first free name of NAME.aside,
 * NAME.aside-2 and so on. */
static bool set_aside_unless_ours(const Directory *directory, Name name, Error *error)
{
    bool is_ours;
    TRY(file_is_ours(directory->path.text, name, &is_ours, error));
    if (is_ours)
        return true;
    Path path = name_path(directory->path.text, name), aside = path_with_suffix(path.text, ".aside");
    struct stat taken;
    for (int64_t number = 2; lstat(aside.text, &taken) == 0; number++)
        aside = path_with_suffix(path.text, short_text(".aside-%" PRId64, number).text);
    if (errno != ENOENT || rename(path.text, aside.text) != 0)
        return fail_errno(error, "cannot set %s aside", path.text);
    log_warning(directory->log, "%s is not what life-mpi writes under that name, so it is set aside as %s",
                path.text, aside.text);
    return true;
}

/* Goes through the names that the job is about to remove or overwrite, and sets aside any file there that
 * life-mpi did not write. */
static bool set_others_files_aside(const Directory *directory, Error *error)
{
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        if (entry->is_obsolete || entry->name.kind == NAME_SUMMARY || entry->name.kind == NAME_SETTINGS)
            TRY(set_aside_unless_ours(directory, entry->name, error));
    return true;
}

/* Makes and claims a directory that was missing when the job opened it. Another job may have used the
 * directory since then, so it is listed again. */
static bool claim_new_directory(Directory *directory, Error *error)
{
    const char *path = directory->path.text;
    TRY(directory_make(path, error));
    TRY(directory->claim = claim_take(path, directory->log, error));
    TRY(read_entries(directory, error));
    return !directory->holds_run ||
           refuse(error, "another job has just written a run to %s. Choose another output.directory", path);
}

static bool remove_member_run(const Directory *study, const char *path, Error *error);

// NOLINTNEXTLINE(misc-no-recursion): a member's run has no members, so this goes one level deep.
bool directory_clear(Directory *directory, Error *error)
{
    int64_t kept = 0;
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++) {
        if (!entry->is_obsolete)
            directory->entries[kept++] = *entry;
        else if (entry->name.kind == NAME_MEMBER_RUN)
            TRY(remove_member_run(directory, entry_path(directory, entry).text, error));
        else
            TRY(file_remove(entry_path(directory, entry).text, error));
    }
    directory->count = kept;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool remove_member_run(const Directory *study, const char *path, Error *error)
{
    Directory run = {.log = study->log};
    bool ok = directory_list(&run, path, error);
    for (Entry *entry = run.entries; entry != directory_entries_end(&run); entry++)
        entry->is_obsolete = !name_is_member(entry->name) && !name_is_study(entry->name);
    ok = ok && set_others_files_aside(&run, error) && directory_clear(&run, error) &&
         file_remove(path_join(path, CLAIM_NAME).text, error);
    directory_close(&run);
    /* This fails, as it should, if the user has files of their own there. */
    if (ok)
        (void)rmdir(path);
    return ok;
}

bool directory_take(Directory *directory, Error *error)
{
    TRY(directory->claim || claim_new_directory(directory, error));
    TRY(set_others_files_aside(directory, error));
    /* A spared checkpoint may be replaced later. Whether it is ours is found out now, because the old run's
     * files are read only before anything is changed. */
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        if (entry->is_spared)
            TRY(file_is_ours(directory->path.text, entry->name, &entry->is_ours, error));
    return true;
}

bool directory_begin(Directory *directory, const char *config, Error *error)
{
    TRY(file_remove(path_join(directory->path.text, SUMMARY_NAME).text, error));
    TRY(directory_clear(directory, error));
    return file_write_text(path_join(directory->path.text, SETTINGS_NAME).text, config, error);
}

bool directory_confirm(Directory *directory, Error *error)
{
    return claim_confirm(directory->claim, error);
}

bool directory_publish(Directory *directory, const FileDraft *draft, Error *error)
{
    Name name;
    bool has_our_name = name_parse(basename(draft->path.text), &name);
    const Entry *old = has_our_name ? directory_find(directory, name.kind, name.number) : NULL;
    bool is_free = !has_our_name || (old && old->is_ours);
    if (directory_confirm(directory, error) && (is_free || set_aside_unless_ours(directory, name, error)) &&
        draft_publish(draft, error))
        return true;
    draft_discard(draft);
    return false;
}

bool directory_prune(Directory *directory, int64_t newest, int64_t keep, bool *has_pruned, Error *error)
{
    /* This generation may be listed already. A job whose finder is at work may save one generation several
     * times, and the new checkpoint may have replaced a corrupt one. */
    Entry *known = directory_find(directory, NAME_CHECKPOINT, newest);
    if (known)
        known->is_spared = false;
    else
        TRY(add_entry(directory, (Name){NAME_CHECKPOINT, .number = newest}, error));
    sort_items(directory->entries, directory->count, sizeof(Entry), compare_entries);
    int64_t found = 0;
    for (Entry *entry = directory->entries; entry != directory_entries_end(directory); entry++)
        if (entry->name.kind == NAME_CHECKPOINT && !entry->is_spared)
            entry->is_obsolete = ++found > keep;
    *has_pruned = found > keep;
    return directory_clear(directory, error);
}

bool directory_poll_stop(Directory *directory, bool *is_there, Error *error)
{
    static const double SECONDS_BETWEEN_CHECKS = 0.4;
    *is_there = false;
    if (clock_seconds() < directory->next_stop_check)
        return true;
    directory->next_stop_check = clock_seconds() + SECONDS_BETWEEN_CHECKS;
    FileStatus status;
    TRY(file_status(path_join(directory->path.text, STOP_NAME).text, &status, error));
    *is_there = status.exists;
    return true;
}

bool directory_end(Directory *directory, const char *summary, bool was_stopped_by_file, Error *error)
{
    const char *path = directory->path.text;
    TRY(directory_confirm(directory, error));
    TRY(set_aside_unless_ours(directory, (Name){.kind = NAME_SUMMARY}, error));
    TRY(file_write_text(path_join(path, SUMMARY_NAME).text, summary, error));
    if (!was_stopped_by_file)
        return true;
    TRY(set_aside_unless_ours(directory, (Name){.kind = NAME_STOP}, error));
    return file_remove(path_join(path, STOP_NAME).text, error);
}
