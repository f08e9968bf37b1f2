/* Expands and joins paths. */
#include "path.h"

#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool join(char path[PATH_MAX], const char *folder, const char *name, Error *error)
{
    bool joined = folder && *name != '/';
    while (joined && starts_with(name, "./") && name[2] && name[2] != '/')
        name += 2;
    const char *slash = joined && *folder && strrchr(folder, '\0')[-1] != '/' ? "/" : "";
    int length = snprintf(path, PATH_MAX, "%s%s%s", joined ? folder : "", slash, name);
    return (length >= 0 && length < PATH_MAX) ||
           refuse(error, "the path is longer than the limit of %d bytes", PATH_MAX - 1);
}

/* No shell has seen a config file, and not every shell expands the ~ in key=~/name. */
bool path_parse(char path[PATH_MAX], const char *folder, const char *name, Error *error)
{
    if (!starts_with(name, "~/"))
        return join(path, folder, name, error);
    const char *home = getenv("HOME");
    if (!home || *home != '/')
        return refuse(error, "HOME is not set to a directory; write the path in full");
    return join(path, home, name + 1 + strspn(name + 1, "/"), error);
}

bool path_parse_absolute(char path[PATH_MAX], const char *folder, const char *name, Error *error)
{
    char given[PATH_MAX], here[PATH_MAX] = "";
    TRY(path_parse(given, folder, name, error));
    if (*given != '/' && !getcwd(here, sizeof here))
        return fail_errno(error, "cannot find the working directory");
    return join(path, here, given, error);
}
