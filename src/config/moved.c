/* used.ini records its pattern by an absolute path, and lies in the project itself. After a move, the end of
 * the old path is still right, and the start of the new one is some folder above used.ini:
 *
 *     recorded    /home/me/old/patterns/p.rle      /home/me/old is gone
 *     used.ini    /data/new/output/used.ini
 *     found       /data/new/patterns/p.rle
 *
 * The longest end wins, and then the nearest folder. */
#include "moved.h"

#include "base/memory.h"
#include "base/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* What follows the first folder of `path` that does not exist, from its slash on. NULL if all exist. */
static const char *after_missing_folder(const char *path)
{
    char folder[PATH_MAX];
    struct stat status;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (stat(folder, &status) != 0)
            return errno == ENOENT ? slash : NULL;
    }
    return NULL;
}

/* Cuts the path of used.ini back to the run's working directory, if output.directory still leads from there
 * to the file, and otherwise to its own folder. */
static void cut_to_working_directory(char *path, const Given *directory)
{
    *strrchr(path, '/') = '\0';
    const char *name = directory ? directory->text : "";
    name += starts_with(name, "./") ? 2 : 0;
    size_t length = strlen(name), whole = strlen(path);
    while (length > 0 && name[length - 1] == '/')
        length--;
    if (length < whole && path[whole - length - 1] == '/' &&
        strncmp(path + whole - length, name, length) == 0)
        path[whole - length - 1] = '\0';
}

static bool find_above(const char *folder, const char *end, char found[PATH_MAX])
{
    struct stat status;
    for (const char *cut = strchr(folder, '\0'); cut; cut = memrchr(folder, '/', (size_t)(cut - folder)))
        if (snprintf(found, PATH_MAX, "%.*s%s", (int)(cut - folder), folder, end) < PATH_MAX &&
            stat(found, &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

static bool find_moved(const char *folder, const char *recorded, char found[PATH_MAX])
{
    const char *end = *recorded == '/' ? after_missing_folder(recorded) : NULL;
    while (end && !find_above(folder, end, found))
        end = strchr(end + 1, '/');
    return end != NULL;
}

/* Looks for each path in `recorded`, which is one value or a list. Sets `moved` to the text with the new
 * paths, to be passed to free(), or to NULL if nothing has moved. */
static bool follow_paths(const Layer *layer, const char *path, const char *folder, const char *recorded,
                         const char *separator, char **moved, Error *error)
{
    char *copy = memory_copy_text(recorded, error), found[PATH_MAX];
    TRY(copy);
    Text text = {0};
    bool has_moved = false;
    for (char *rest = copy, *value; (value = strsep(&rest, separator));) {
        value = *separator ? trim(value) : value;
        bool is_found = find_moved(folder, value, found);
        if (is_found && !has_moved)
            log_warning(layer->log,
                        "the folder of %s, which %s records as start.pattern, is gone; the run uses %s",
                        value, path, found);
        has_moved |= is_found;
        text_printf(&text, "%s%s", is_found ? found : value, rest ? separator : "");
    }
    free(copy);
    *moved = has_moved ? text_finish(&text, error) : NULL;
    text_discard(&text);
    return *moved || !has_moved;
}

bool layer_follow_move(Layer *layer, const char *path, Error *error)
{
    char folder[PATH_MAX], *moved = NULL;
    const char *name = realpath(path, folder) ? strrchr(folder, '/') : "";
    if (strcmp(name, "/used.ini") != 0 && strcmp(name, "/study.h5") != 0)
        return true;
    cut_to_working_directory(folder, layer_given(layer, SETTING(output.directory)));
    const Setting *setting = SETTING(start.pattern);
    const Given *single = layer_given(layer, setting);
    Given *list = &layer->listed[setting - setting_table];
    if (list->text || single)
        TRY(follow_paths(layer, path, folder, list->text ? list->text : single->text, list->text ? "|" : "",
                         &moved, error));
    if (!moved)
        return true;
    if (list->text) {
        free(list->text);
        list->text = moved;
        return true;
    }
    int64_t line = single->line;
    given_free(&layer->given[setting - setting_table]);
    bool ok = layer_add(layer, setting, moved, line, error);
    free(moved);
    return ok;
}

/* How many names at the end of two paths are the same. */
static int64_t names_in_common(const char *a, const char *b)
{
    int64_t names = 0;
    for (size_t i = strlen(a), j = strlen(b); i > 0 && j > 0 && a[--i] == b[--j];)
        names += a[i] == '/';
    return names;
}

bool list_follow_move(const List *earlier, const List *present, List *moved, Error *error)
{
    Text waiting = {0};
    *moved = (List){.setting = earlier->setting};
    for (int64_t i = 0; i < earlier->count; i++) {
        const char *old = list_value(earlier, i), *best = old;
        for (int64_t j = 0, most = 0; j < present->count && *old == '/'; j++) {
            int64_t names = names_in_common(old, list_value(present, j));
            if (names > most) {
                most = names;
                best = list_value(present, j);
            }
        }
        list_add(moved, &waiting, best);
    }
    return list_finish(moved, &waiting, error);
}
