/* Carries out the rules that shared_file.h states. */
#include "shared_file.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The numbers by which statfs(2) tells file systems apart. */
static const uint32_t NFS_TYPE = 0x6969;
static const uint32_t COHERENT_TYPES[] = {
    0x0BD00BD0, /* Lustre */
    0x47504653, /* GPFS */
    0x0000EF53, /* ext2, ext3 and ext4 */
    0x58465342, /* XFS */
    0x9123683E, /* Btrfs */
    0x2FC12FC1, /* ZFS */
    0xF2F52010, /* F2FS */
    0x01021994, /* tmpfs */
    0x794C7630, /* overlayfs */
};

/* The type of the file system that holds `path`, or 0 if the system cannot tell. 0 counts as not coherent. */
static uint32_t file_system_of(const char *path)
{
    struct statfs found;
    return statfs(path_parent(path).text, &found) == 0 ? (uint32_t)found.f_type : 0;
}

bool path_is_coherent(const char *path)
{
    uint32_t type = file_system_of(path);
    for (int i = 0; i < COUNT_OF(COHERENT_TYPES); i++)
        if (type == COHERENT_TYPES[i])
            return true;
    return false;
}

/* Opening a directory makes an NFS client ask the server about it again. If that fails, the caller's own use
 * of the path will report why. */
static void visit_directory(const char *path)
{
    (void)close_after(open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), true);
}

/* Visits all directories on the path, from the top. Another node may have made or renamed any of them. */
static void refresh_name(const char *path)
{
    Path part = path_with_suffix(path, "");
    visit_directory(*path == '/' ? "/" : ".");
    for (char *slash = strchr(part.text + 1, '/'); *path && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        visit_directory(part.text);
        *slash = '/';
    }
}

static bool uncache(const char *path, bool syncs)
{
    int descriptor = open(path, (syncs ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    bool ok = descriptor >= 0 && (!syncs || descriptor_sync(descriptor));
    if (ok)
        (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED); /* fails only for what has no pages */
    return close_after(descriptor, ok);
}

void path_refresh(const char *path)
{
    if (watched(path, path_is_coherent(path)))
        return;
    heartbeat_at_file(path);
    refresh_name(path);
    /* Only a plain file is opened, since opening a pipe would disturb its writer. */
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        (void)uncache(path, false);
    heartbeat();
}

/* The ranks compare inode numbers, but only on NFS. NFS gives a file the same inode number on every client,
 * and other file systems do not all promise that. */
bool path_await_agreement(Team *team, const char *path, Error *error)
{
    enum { MOST_SECONDS = 90 }; /* by default, NFS forgets a name within 60 */
    if (team->size == 1 || !team_any(team, watched(path, file_system_of(path) == NFS_TYPE)))
        return true;
    for (int waited = 0; waited < MOST_SECONDS; waited++) {
        struct stat status;
        path_refresh(path);
        bool exists = watched(path, stat(path, &status) == 0);
        TRY(team_agree(team, exists || errno_means_absent(errno) || fail_errno(error, "cannot read %s", path),
                       error));
        uint64_t own = exists ? status.st_ino : 0, first = own;
        team_broadcast(team, &first, sizeof first);
        if (!team_any(team, own != first))
            return true;
        clock_sleep(1);
    }
    return fail(error, "cannot read %s: that name does not lead to the same file on all nodes", path);
}

bool path_sync_and_uncache(const char *path)
{
    return uncache(path, true);
}

bool path_hand_over(const char *path)
{
    return path_is_coherent(path) || path_sync_and_uncache(path);
}

/* A file system without O_DIRECT gives EINVAL. That is no failure, and the cached descriptor is then used for
 * everything. */
static bool open_direct(SharedFile *file)
{
    file->has_tried_direct = true;
    file->direct = open(file->path.text, O_RDWR | O_DIRECT | O_CLOEXEC);
    return file->direct >= 0 || errno == EINVAL;
}

bool shared_file_open(SharedFile *file, const char *path, bool has_company)
{
    *file =
        (SharedFile){.is_coherent = path_is_coherent(path), .direct = -1, .path = path_with_suffix(path, "")};
    if (!file->is_coherent)
        refresh_name(path);
    file->cached = open(path, O_RDWR | O_CLOEXEC);
    file->is_open = file->cached >= 0;
    file->bypasses_cache = has_company && !file->is_coherent;
    return file->is_open && (!file->bypasses_cache || open_direct(file));
}

/* A transfer reads into `target` if that is not NULL, and otherwise writes from `source`. */
typedef struct {
    uint8_t *target;
    const uint8_t *source;
    int64_t offset;
} Transfer;

static bool move_bytes(int descriptor, Transfer transfer, int64_t first, int64_t end)
{
    return transfer.target
               ? read_at(descriptor, transfer.target + first, end - first, transfer.offset + first)
               : write_at(descriptor, transfer.source + first, end - first, transfer.offset + first);
}

/* Transfers the bytes from `first` up to `end` with O_DIRECT. If the file system refuses that, as some do for
 * unaligned bytes, the cache is used from then on. */
static bool move_directly(SharedFile *file, Transfer transfer, int64_t first, int64_t end)
{
    if (file->direct >= 0) {
        if (move_bytes(file->direct, transfer, first, end))
            return true;
        if (errno != EINVAL)
            return false;
        (void)close(file->direct);
        file->direct = -1;
    }
    return move_bytes(file->cached, transfer, first, end);
}

/* A large transfer bypasses the cache for its whole pages, and uses the cache for the parts of pages at its
 * ends. */
static bool move(SharedFile *file, Transfer transfer, int64_t count)
{
    if (!file->is_open) {
        errno = EBADF;
        return false;
    }
    if (file->bypasses_cache && transfer.source)
        return move_directly(file, transfer, 0, count);
    uintptr_t memory = (uintptr_t)(transfer.target ? transfer.target : transfer.source);
    if (count < LEAST_DIRECT_BYTES || (memory - (uintptr_t)transfer.offset) % DIRECT_PAGE_BYTES != 0)
        return move_bytes(file->cached, transfer, 0, count);
    if (!file->has_tried_direct)
        (void)open_direct(file); /* if this fails, the transfer is only slower */
    int64_t first = wrap64(-transfer.offset, DIRECT_PAGE_BYTES);
    int64_t end = count - (transfer.offset + count) % DIRECT_PAGE_BYTES;
    return move_directly(file, transfer, first, end) && move_bytes(file->cached, transfer, 0, first) &&
           move_bytes(file->cached, transfer, end, count);
}

bool shared_file_write(SharedFile *file, const uint8_t *bytes, int64_t count, int64_t offset)
{
    return move(file, (Transfer){.source = bytes, .offset = offset}, count);
}

bool shared_file_read(SharedFile *file, uint8_t *bytes, int64_t count, int64_t offset)
{
    return move(file, (Transfer){.target = bytes, .offset = offset}, count);
}

bool shared_file_sync(SharedFile *file)
{
    return descriptor_sync(file->cached);
}

bool shared_file_close(SharedFile *file)
{
    if (!file->is_open)
        return true;
    file->is_open = false;
    return close_after(file->cached, file->direct < 0 || close(file->direct) == 0);
}
