#include "store/files.h"

#include "base/arithmetic.h"
#include "base/heartbeat.h"
#include "base/text.h"
#include "base/write.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Makes calls that may block on a file, so that the watchdog can name it. It keeps their result and errno. */
#define watched(path, calls) (heartbeat_at_file(path), after_watching(calls))

static bool after_watching(bool result)
{
    int cause = errno;
    heartbeat();
    errno = cause;
    return result;
}

static Path path_of(const char *first, const char *second, const char *third)
{
    Path path;
    /* A path that is cut off here is longer than PATH_MAX, so the system refuses it. */
    if (snprintf(path.text, sizeof path.text, "%s%s%s", first, second, third) < 0)
        path.text[0] = '\0';
    return path;
}

Path path_join(const char *directory, const char *name)
{
    return path_of(directory, *directory && directory[strlen(directory) - 1] == '/' ? "" : "/", name);
}

Path path_with_suffix(const char *path, const char *suffix)
{
    return path_of(path, suffix, "");
}

Path path_partial(const char *path)
{
    return path_of(path, PARTIAL_SUFFIX, "");
}

bool errno_means_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG || number == ELOOP;
}

bool errno_blames_path(int number)
{
    return errno_means_absent(number) || number == EACCES || number == EPERM || number == EROFS ||
           number == EISDIR;
}

bool errno_means_full(int number)
{
    return number == ENOSPC || number == EDQUOT;
}

bool file_status(const char *path, FileStatus *status, Error *error)
{
    struct stat found;
    *status = (FileStatus){0};
    if (!watched(path, stat(path, &found) == 0))
        return errno_means_absent(errno) || fail_errno(error, "cannot read %s", path);
    *status = (FileStatus){
        true, S_ISDIR(found.st_mode), found.st_dev, found.st_ino,
        found.st_nlink <= 2 ? 512 * (int64_t)found.st_blocks / max64((int64_t)found.st_nlink, 1) : 0};
    return true;
}

bool path_nearest_existing(const char *path, Path *nearest, FileStatus *status, Error *error)
{
    *nearest = path_of(path, "", "");
    while (file_status(nearest->text, status, error)) {
        char *slash = strrchr(nearest->text, '/');
        if (status->exists || strcmp(nearest->text, ".") == 0 || strcmp(nearest->text, "/") == 0)
            return true;
        if (!slash || slash == nearest->text)
            *nearest = path_of(slash ? "/" : ".", "", "");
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

bool file_remove(const char *path, Error *error)
{
    return watched(path, unlink(path) == 0) || errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

/* Closes the file in any case. If either step failed, errno tells why the first one did. */
static bool close_after(int descriptor, bool ok)
{
    int cause = errno;
    bool closed = descriptor >= 0 && close(descriptor) == 0;
    if (!ok)
        errno = cause;
    return ok && closed;
}

static int64_t free_bytes(const struct statvfs *disk)
{
    return disk->f_blocks == 0 || disk->f_bavail > INT64_MAX
               ? INT64_MAX
               : saturating_multiply((int64_t)disk->f_bavail, (int64_t)disk->f_frsize);
}

bool directory_free_bytes(const char *directory, int64_t *bytes, Error *error)
{
    struct statvfs disk = {0};
    if (statvfs(directory, &disk) != 0 && errno != ENOSYS)
        return fail_errno(error, "cannot find the free space of %s", directory);
    *bytes = free_bytes(&disk);
    return true;
}

/* posix_fallocate would fall back on writing every block from this one rank. So where the file system cannot
 * reserve space, it is only asked whether it has enough for these bytes and for `other_bytes`. */
static bool allocate(int descriptor, int64_t bytes, int64_t other_bytes)
{
    int result = 0;
    while (bytes > 0 && (result = fallocate(descriptor, 0, 0, bytes)) != 0 && errno == EINTR) {
    }
    if (result == 0 || (errno != EOPNOTSUPP && errno != ENOSYS))
        return result == 0;
    struct statvfs disk = {0};
    if (fstatvfs(descriptor, &disk) != 0 && errno != ENOSYS)
        return false;
    errno = ENOSPC;
    return free_bytes(&disk) >= saturating_add(bytes, other_bytes);
}

bool partial_reserve(const char *path, int64_t bytes, Error *error)
{
    heartbeat_at_file(path);
    int descriptor = open(path_partial(path).text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    return after_watching(close_after(descriptor, descriptor >= 0 && allocate(descriptor, bytes, 0))) ||
           fail_on_path(error, "cannot write %s", path);
}

/* A file without a name, so that its space comes back even after a kill. O_TMPFILE would do that in one step,
 * but cluster file systems lack it. */
static int open_nameless(const char *directory)
{
    Path path = path_join(directory, ".life-mpi.room");
    int descriptor = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0 || unlink(path.text) == 0)
        return descriptor;
    close_after(descriptor, false);
    return -1;
}

bool directory_has_room(const char *directory, int64_t bytes, int64_t other_bytes)
{
    heartbeat_at_file(directory);
    int first = open_nameless(directory);
    bool ok = first >= 0 && allocate(first, bytes, other_bytes);
    if (ok && other_bytes > 0) {
        int second = open_nameless(directory);
        ok = close_after(second, second >= 0 && allocate(second, other_bytes, 0));
    }
    return after_watching(close_after(first, ok));
}

/* Some file systems cannot sync a directory, and say EINVAL. */
bool descriptor_sync(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL;
}

static bool transfer_at(int descriptor, uint8_t *target, const uint8_t *source, int64_t count, int64_t offset)
{
    for (int64_t done = 0, moved; done < count; done += max64(moved, 0)) {
        errno = EIO; /* for a file that ends too early */
        moved = target ? pread(descriptor, target + done, (size_t)(count - done), offset + done)
                       : pwrite(descriptor, source + done, (size_t)(count - done), offset + done);
        if (moved <= 0 && errno != EINTR)
            return false;
    }
    return true;
}

bool read_at(int descriptor, uint8_t *bytes, int64_t count, int64_t offset)
{
    return transfer_at(descriptor, bytes, NULL, count, offset);
}

bool write_at(int descriptor, const uint8_t *bytes, int64_t count, int64_t offset)
{
    return transfer_at(descriptor, NULL, bytes, count, offset);
}

bool partial_link(const char *other, const char *path)
{
    return watched(path, link(path_partial(other).text, path_partial(path).text) == 0);
}

static bool sync_path(const char *path, int flags)
{
    int descriptor = open(path, flags | O_CLOEXEC);
    return close_after(descriptor, descriptor >= 0 && descriptor_sync(descriptor));
}

bool partial_publish(const char *path, Error *error)
{
    Path partial = path_partial(path), copy = path_of(path, "", "");
    return watched(path, sync_path(partial.text, O_WRONLY) && rename(partial.text, path) == 0 &&
                             sync_path(dirname(copy.text), O_RDONLY | O_DIRECTORY)) ||
           fail_errno(error, "cannot write %s", path);
}

bool partial_rename(const char *path, Error *error)
{
    return watched(path, rename(path_partial(path).text, path) == 0) ||
           fail_errno(error, "cannot write %s", path);
}

void partial_discard(const char *path)
{
    Path partial = path_partial(path);
    struct stat status;
    if (lstat(partial.text, &status) != 0)
        return;
    /* Emptied first, so that the space comes back even if the file is stuck open. That must not reach through
     * a link. */
    bool is_only_name = S_ISREG(status.st_mode) && status.st_nlink == 1;
    if (!is_only_name || truncate(partial.text, 0) == 0 || errno != ENOENT)
        (void)unlink(partial.text);
}

bool file_write_text(const char *path, const char *text, Error *error)
{
    heartbeat_at_file(path);
    int descriptor =
        open(path_partial(path).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666);
    bool ok = close_after(descriptor, descriptor >= 0 && write_whole(descriptor, text, strlen(text))) ||
              fail_errno(error, "cannot write %s", path);
    if (ok && partial_publish(path, error))
        return true;
    partial_discard(path);
    return false;
}

static bool read_text(const char *path, int64_t most_bytes, char **text, Error *error)
{
    *text = NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno_means_absent(errno) || fail_errno(error, "cannot read %s", path);
    Text found = {0};
    char chunk[4096];
    ssize_t count = 0;
    for (int64_t total = 0; total < most_bytes && (count = read(descriptor, chunk, sizeof chunk)) > 0;
         total += count)
        text_append(&found, chunk, (size_t)count);
    if (close_after(descriptor, count >= 0))
        return (*text = text_finish(&found, error)) != NULL;
    error_set_errno(error, "cannot read %s", path);
    text_discard(&found);
    return false;
}

bool file_read_text_if_any(const char *path, int64_t most_bytes, char **text, Error *error)
{
    return watched(path, read_text(path, most_bytes, text, error));
}

bool directory_make(const char *path, Error *error)
{
    Path part = path_of(path, "/", "");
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
