/* Thin wrappers of system calls, which keep errno for the caller's message. */
#include "store/files.h"

#include "base/arithmetic.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool after_watching(bool result)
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

Path path_parent(const char *path)
{
    Path copy = path_of(path, "", "");
    return path_of(dirname(copy.text), "", "");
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

bool file_remove(const char *path, Error *error)
{
    return watched(path, unlink(path) == 0) || errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

bool close_after(int descriptor, bool ok)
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

/* Reserves `bytes` for a file. posix_fallocate is not used, because where a file system cannot reserve space
 * it would write every block from this one rank. Such a file system is only asked whether it has enough free
 * for `bytes` and `other_bytes`. */
static bool allocate(int descriptor, int64_t bytes, int64_t other_bytes)
{
    int result = 0;
    if (bytes > 0) {
        do
            result = fallocate(descriptor, 0, 0, bytes);
        while (result != 0 && errno == EINTR);
    }
    if (result == 0 || (errno != EOPNOTSUPP && errno != ENOSYS))
        return result == 0;
    struct statvfs disk = {0};
    if (fstatvfs(descriptor, &disk) != 0 && errno != ENOSYS)
        return false;
    errno = ENOSPC;
    return free_bytes(&disk) >= saturating_add(bytes, other_bytes);
}

bool file_reserve(const char *path, int64_t bytes)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    return close_after(descriptor, descriptor >= 0 && allocate(descriptor, bytes, 0));
}

/* Opens a file without a name, so that its space comes back even after a kill. O_TMPFILE would do that in one
 * step, but cluster file systems lack it. */
static int open_nameless(const char *directory)
{
    Path path = path_join(directory, ".life-mpi.room");
    int descriptor = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0 || unlink(path.text) == 0)
        return descriptor;
    close_after(descriptor, false);
    return -1;
}

/* Empties and closes a nameless file, and returns as close_after does. An NFS server may keep a removed file,
 * and its space, for some seconds. Emptying the file takes effect at once. */
static bool give_back(int descriptor, bool ok)
{
    int cause = errno;
    bool is_emptied = descriptor >= 0 && ftruncate(descriptor, 0) == 0;
    if (!ok)
        errno = cause;
    return close_after(descriptor, ok && is_emptied);
}

bool directory_has_room(const char *directory, int64_t bytes, int64_t other_bytes)
{
    heartbeat_at_file(directory);
    int first = open_nameless(directory);
    bool ok = first >= 0 && allocate(first, bytes, other_bytes);
    if (ok && other_bytes > 0) {
        int second = open_nameless(directory);
        ok = give_back(second, second >= 0 && allocate(second, other_bytes, 0));
    }
    return after_watching(give_back(first, ok));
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
