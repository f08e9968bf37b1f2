#include "directory.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "store/table/study_file.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const KIND_NAMES[STATE_KINDS] = {"checkpoint", "snapshot"};
static const char *const RUN_FILES[] = {SUMMARY_NAME, STATISTICS_NAME, SETTINGS_NAME};

static ShortText state_name(StateKind kind, int64_t generation)
{
    ShortText name;
    (void)snprintf(name.text, sizeof name.text, "%s-%012" PRId64 ".h5", KIND_NAMES[kind], generation);
    return name;
}

Path state_path(const char *directory, StateKind kind, int64_t generation)
{
    return path_join(directory, state_name(kind, generation).text);
}

static ShortText member_name(int64_t member)
{
    return short_text("member-%06" PRId64, member);
}

Path member_directory(const char *directory, int64_t member)
{
    return path_join(directory, member_name(member).text);
}

Path member_checkpoint(const char *directory, int64_t member)
{
    return path_with_suffix(member_directory(directory, member).text, ".h5");
}

/* -1 unless the name begins as a member's does. */
static int64_t member_in(const char *name)
{
    const char *dash = strchr(name, '-');
    int64_t member = dash ? strtoll(dash + 1, NULL, 10) : -1;
    ShortText ours = member_name(member);
    return strncmp(name, ours.text, strlen(ours.text)) == 0 ? member : -1;
}

/* -1 unless the name is exactly one that we would give, followed by the suffix. */
static int64_t generation_in(const char *name, StateKind kind, const char *suffix)
{
    const char *dash = strchr(name, '-');
    int64_t generation = dash ? strtoll(dash + 1, NULL, 10) : -1;
    ShortText ours = state_name(kind, generation);
    size_t length = strlen(ours.text);
    bool matches = strncmp(name, ours.text, length) == 0 && strcmp(name + length, suffix) == 0;
    return generation >= 0 && matches ? generation : -1;
}

bool state_list_add(StateList *list, int64_t generation, Error *error)
{
    int64_t *larger = memory_make_room(list->generations, list->count, &list->room, sizeof *larger);
    if (!larger)
        return fail(error, "out of memory while listing the states of the output directory");
    list->generations = larger;
    list->generations[list->count++] = generation;
    return true;
}

static bool add_name(Listing *listing, const char *name, Error *error)
{
    for (int i = 0; i < COUNT_OF(RUN_FILES); i++)
        listing->holds_run |= strcmp(name, RUN_FILES[i]) == 0;
    listing->has_study_name |= strcmp(name, STUDY_NAME) == 0;
    if (member_in(name) >= 0)
        return state_list_add(&listing->members, member_in(name), error);
    for (StateKind kind = 0; kind < STATE_KINDS; kind++) {
        int64_t whole = generation_in(name, kind, ""), partial = generation_in(name, kind, PARTIAL_SUFFIX);
        listing->holds_run |= whole >= 0;
        if (whole >= 0)
            return state_list_add(&listing->states[kind], whole, error);
        if (partial >= 0)
            return state_list_add(&listing->leftovers[kind], partial, error);
    }
    return true;
}

static bool add_names(Listing *listing, const char *directory, Error *error)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return errno == ENOENT || fail_errno(error, "cannot read the directory %s", directory);
    bool ok = true;
    for (const struct dirent *entry; ok && (errno = 0, entry = readdir(stream));)
        ok = add_name(listing, entry->d_name, error);
    if (ok && errno)
        ok = fail_errno(error, "cannot read the directory %s", directory);
    (void)closedir(stream);
    return ok;
}

static int newest_first(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first < second) - (first > second);
}

bool directory_holds_study(const char *directory, bool *holds_study, Error *error)
{
    enum { MOST_CONFIG_BYTES = 16 << 20 };
    Path path = path_join(directory, STUDY_NAME);
    FileStatus status;
    char *used = NULL;
    bool ok = file_status(path.text, &status, error) &&
              (!status.exists || file_read_text_if_any(path_join(directory, SETTINGS_NAME).text,
                                                       MOST_CONFIG_BYTES, &used, error));
    *holds_study =
        ok && status.exists && ((used && strstr(used, "\n[study]\n")) || study_file_is_ours(path.text));
    free(used);
    return ok;
}

bool directory_list(const char *directory, Listing *listing, Error *error)
{
    *listing = (Listing){0};
    if (!add_names(listing, directory, error) ||
        (listing->has_study_name && !directory_holds_study(directory, &listing->holds_study, error))) {
        listing_free(listing);
        return false;
    }
    listing->holds_run |= listing->holds_study;
    for (const StateList *list = listing->states; list < listing->states + STATE_KINDS; list++)
        if (list->count)
            qsort(list->generations, (size_t)list->count, sizeof *list->generations, newest_first);
    return true;
}

void listing_free(Listing *listing)
{
    for (StateKind kind = 0; kind < STATE_KINDS; kind++) {
        free(listing->states[kind].generations);
        free(listing->leftovers[kind].generations);
    }
    free(listing->members.generations);
    *listing = (Listing){0};
}

int64_t listing_at(const Listing *listing, StateKind kind, int64_t index)
{
    return index < listing->states[kind].count ? listing->states[kind].generations[index] : -1;
}

bool directory_remove_states(const char *directory, StateList lists[STATE_KINDS], const char *suffix,
                             Error *error)
{
    for (StateKind kind = 0; kind < STATE_KINDS; kind++) {
        for (int64_t i = 0; i < lists[kind].count; i++) {
            Path path = state_path(directory, kind, lists[kind].generations[i]);
            if (!file_remove(path_with_suffix(path.text, suffix).text, error))
                return false;
        }
        lists[kind].count = 0;
    }
    return true;
}

bool directory_remove_run(const char *directory, Listing *listing, Error *error)
{
    bool ok = file_remove(path_join(directory, SUMMARY_NAME).text, error) &&
              directory_remove_states(directory, listing->leftovers, PARTIAL_SUFFIX, error) &&
              directory_remove_states(directory, listing->states, "", error);
    for (int i = 0; ok && i < COUNT_OF(RUN_FILES); i++) {
        Path path = path_join(directory, RUN_FILES[i]);
        ok = file_remove(path_partial(path.text).text, error) && file_remove(path.text, error);
    }
    return ok;
}

static bool remove_member(const char *directory, int64_t member, Error *error)
{
    Path checkpoint = member_checkpoint(directory, member), run = member_directory(directory, member);
    FileStatus status;
    Listing listing = {0};
    bool ok = file_remove(path_partial(checkpoint.text).text, error) && file_remove(checkpoint.text, error) &&
              file_status(run.text, &status, error) &&
              (!status.is_directory || (directory_list(run.text, &listing, error) &&
                                        directory_remove_run(run.text, &listing, error) &&
                                        file_remove(path_join(run.text, CLAIM_NAME).text, error)));
    listing_free(&listing);
    /* This fails, as it should, if the user has files of their own there. */
    if (ok && status.is_directory)
        (void)rmdir(run.text);
    return ok;
}

bool directory_remove_study(const char *directory, Listing *listing, Error *error)
{
    bool ok = file_remove(path_join(directory, SUMMARY_NAME).text, error);
    while (ok && listing->members.count)
        ok = remove_member(directory, listing->members.generations[--listing->members.count], error);
    listing->holds_study = false;
    return ok && file_remove(path_join(directory, STUDY_NAME).text, error);
}

/* A directory that is missing can be made if the nearest one above it can be written. */
bool directory_check_writable(const char *directory, Error *error)
{
    Path nearest = path_with_suffix(directory, "");
    FileStatus status;
    bool is_found = path_nearest_existing(directory, &nearest, &status, error);
    if (is_found && status.exists && !status.is_directory)
        return refuse(error, "output.directory = %s: %s is a file. Choose another directory", directory,
                      nearest.text);
    if (access(nearest.text, W_OK | X_OK) == 0)
        return is_found;
    bool is_wrong = errno_blames_path(errno);
    error_set_errno(error, "output.directory = %s: cannot write to %s", directory, nearest.text);
    return is_wrong && refuse(error, "%s. Choose another directory", error->message);
}

bool directory_owns_state(const char *directory, const char *path)
{
    char folder[PATH_MAX], file[PATH_MAX];
    if (!realpath(directory, folder) || !realpath(path, file) || strncmp(file, folder, strlen(folder)) != 0 ||
        file[strlen(folder)] != '/')
        return false;
    const char *name = file + strlen(folder) + 1;
    return member_in(name) >= 0 || generation_in(name, STATE_CHECKPOINT, "") >= 0 ||
           generation_in(name, STATE_SNAPSHOT, "") >= 0;
}
