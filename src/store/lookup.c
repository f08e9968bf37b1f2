/* Each look-up first calls path_refresh, so that it does not get a stale answer from an NFS client's
 * cache. */
#include "lookup.h"

#include "base/arithmetic.h"
#include "base/text.h"
#include "shared_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_status(const char *path, FileStatus *status, Error *error)
{
    struct stat found;
    *status = (FileStatus){0};
    path_refresh(path);
    if (!watched(path, stat(path, &found) == 0))
        return errno_means_absent(errno) || fail_errno(error, "cannot read %s", path);
    /* A checkpoint and a snapshot may be two links to one file, and then each counts for half. A file with
     * more links has one that is not ours, so removing ours frees nothing. */
    int64_t links = max64((int64_t)found.st_nlink, 1);
    *status = (FileStatus){.exists = true,
                           .is_directory = S_ISDIR(found.st_mode),
                           .device = found.st_dev,
                           .inode = found.st_ino,
                           .disk_bytes = links <= 2 ? 512 * (int64_t)found.st_blocks / links : 0};
    return true;
}

bool path_nearest_existing(const char *path, Path *nearest, FileStatus *status, Error *error)
{
    *nearest = path_with_suffix(path, "");
    while (file_status(nearest->text, status, error)) {
        char *slash = strrchr(nearest->text, '/');
        if (status->exists || strcmp(nearest->text, ".") == 0 || strcmp(nearest->text, "/") == 0)
            return true;
        if (!slash || slash == nearest->text)
            *nearest = path_with_suffix(slash ? "/" : ".", "");
        else
            *slash = '\0';
    }
    return false;
}

bool files_compare(const char *a, const char *b, bool *are_same, Error *error)
{
    FileStatus first, second;
    bool ok = file_status(a, &first, error) && file_status(b, &second, error);
    *are_same = ok && file_status_is_same(first, second);
    return ok;
}

/* False, with errno set, on failure. */
static bool append_file(const char *path, int64_t most_bytes, Text *text)
{
    path_refresh(path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    char chunk[4096];
    ssize_t count = 0;
    for (int64_t total = 0; total < most_bytes && (count = read(descriptor, chunk, sizeof chunk)) > 0;
         total += count)
        text_append(text, chunk, (size_t)count);
    return close_after(descriptor, count >= 0);
}

/* On NFS, reading gives ESTALE if another node has removed or replaced the file since it was opened. The file
 * is then opened again, for three attempts in all. */
bool file_read_text_if_any(const char *path, int64_t most_bytes, char **text, Error *error)
{
    *text = NULL;
    int fault = ESTALE;
    for (int attempt = 0; attempt < 3 && fault == ESTALE; attempt++) {
        Text found = {0};
        if (watched(path, append_file(path, most_bytes, &found))) {
            *text = text_finish(&found, error);
            return *text != NULL;
        }
        fault = errno;
        text_discard(&found);
    }
    errno = fault;
    return errno_means_absent(fault) || fail_errno(error, "cannot read %s", path);
}

bool directory_make(const char *path, Error *error)
{
    Path part = path_with_suffix(path, "/");
    for (char *slash = strchr(part.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        FileStatus status;
        TRY(file_status(part.text, &status, error));
        if (!status.exists && mkdir(part.text, 0777) != 0 && errno != EEXIST)
            return fail_on_path(error, "cannot make the directory %s", part.text);
        *slash = '/';
    }
    return true;
}
