#include "census_destination.h"

#include "base/arithmetic.h"
#include "store/directory/directory.h"
#include "store/state/state.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* By name as well as by content, since a damaged state may yet be saved, and a missing one be written. */
static bool is_run_file(const char *path)
{
    static const char *const names[] = {SETTINGS_NAME, SUMMARY_NAME, STOP_NAME};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *ending = strstr(name, ".h5");
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return (ending && (ending[3] == '\0' || strcmp(ending + 3, PARTIAL_SUFFIX) == 0)) ||
           state_has_signature(path);
}

static bool check_replaceable(const char *path, Error *error)
{
    if (is_run_file(path))
        return refuse(
            error, "--output would replace %s, which is a run's data or named like it; try census.csv", path);
    /* Renaming onto a link or a device would put a file in its place. */
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           refuse(error, "--output: %s is not a plain file; name one, or leave the option out for stdout",
                  path);
}

bool destination_check(const char *path, Error *error)
{
    if (!check_replaceable(path, error) || !check_replaceable(path_partial(path).text, error))
        return false;
    if (!partial_reserve(path, 0, error)) {
        if (errno_blames_path(errno))
            error->status = STATUS_BAD_INPUT;
        return false;
    }
    return file_remove(path_partial(path).text, error);
}
