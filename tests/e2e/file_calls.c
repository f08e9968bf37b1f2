/* A library to preload. It stands between a program and the system for every path that begins with "output",
 * and is steered by the environment:
 *
 *     CALLS_LOG=PREFIX    appends a line for each call to PREFIX.RANK: kind, name, file, offset and bytes
 *     FAILING_READ=R:N    on rank R, read number N gives EIO; opens, stats and listings count as reads
 *     BLOCKED_WRITE=R:S   on rank R, a write to a file with S in its name waits until there is a file
 * "unblock" BLOCKED_CELLS=R:S   the same for the cells of a small state, and not its attributes
 *     FAILING_WRITE=R:S   writing those cells gives EIO
 *     FAILING_READ_BACK=R:S   reading them does
 *     SLOW_WRITE=R:S      there, each such write takes 0.1 s
 *     FULL_AT_RENAME=N    rank 0 gets ENOSPC from the N-th rename to statistics.h5, and all its later writes
 * of that NO_FALLOCATE=1      the file system cannot reserve space
 *
 * It includes no header that declares these calls, so that one macro can define them all. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

long syscall(long number, ...);
int dirfd(void *directory);

enum { PATH_BYTES = 4096, CELLS_BEGIN = 8192, WRITE_ONLY = 1, IN_WORKING_DIRECTORY = -100 };

static const char *rank(void)
{
    const char *found = getenv("OMPI_COMM_WORLD_RANK");
    found = found ? found : getenv("PMI_RANK");
    return found ? found : "0";
}

/* The part of the path from "output" on, or NULL for any other file. Links in /proc/self/fd are followed. */
static const char *watched(const char *path, int descriptor, char *buffer)
{
    char link[64];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (path && strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) != 0)
        return strncmp(path, "output", strlen("output")) == 0 ? path : NULL;
    long length = syscall(SYS_readlinkat, IN_WORKING_DIRECTORY, path ? path : link, buffer, PATH_BYTES - 1);
    buffer[length > 0 ? length : 0] = '\0';
    const char *found = strstr(buffer, "/output");
    return found ? found + 1 : NULL;
}

static bool names_file(const char *variable, const char *file)
{
    const char *value = getenv(variable);
    size_t digits = strlen(rank());
    return value && strncmp(value, rank(), digits) == 0 && value[digits] == ':' &&
           strstr(file, value + digits + 1);
}

static void delay_write(const char *file, long offset)
{
    bool is_blocked =
        names_file("BLOCKED_WRITE", file) || (offset >= CELLS_BEGIN && names_file("BLOCKED_CELLS", file));
    for (bool waits = names_file("SLOW_WRITE", file);
         waits || (is_blocked && syscall(SYS_faccessat, IN_WORKING_DIRECTORY, "unblock", 0) != 0);
         waits = false)
        (void)nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

static bool is_full_for(const char *call, const char *file)
{
    static long renames;
    const char *first = getenv("FULL_AT_RENAME");
    if (!first || strcmp(rank(), "0") != 0 || !strstr(file, "statistics.h5"))
        return false;
    bool is_rename = strcmp(call, "rename") == 0;
    renames += is_rename;
    return renames >= strtol(first, NULL, 10) && (is_rename || strstr(call, "write"));
}

/* Only the main thread is logged and counted, so that the same number is the same call in every run. */
static bool fails(const char *kind, const char *name, const char *path, int descriptor, long offset,
                  long bytes)
{
    static int reads;
    int before = errno;
    char buffer[PATH_BYTES], text[PATH_BYTES];
    const char *file = watched(path, descriptor, buffer);
    if (file && bytes && strcmp(kind, "write") == 0)
        delay_write(file, offset);
    if (file && bytes && names_file(strcmp(kind, "write") ? "FAILING_READ_BACK" : "FAILING_WRITE", file) &&
        offset >= CELLS_BEGIN) {
        errno = EIO;
        return true;
    }
    if (file && is_full_for(name, file)) {
        errno = ENOSPC;
        return true;
    }
    errno = before;
    if (syscall(SYS_gettid) != syscall(SYS_getpid))
        return false;
    const char *prefix = getenv("CALLS_LOG"), *failing = getenv("FAILING_READ");
    (void)snprintf(text, sizeof text, "%s.%s", prefix ? prefix : "", rank());
    FILE *log = file && prefix ? fopen(text, "a") : NULL;
    if (log) {
        (void)fprintf(log, "%s\t%s\t%s\t%ld\t%ld\n", kind, name, file, offset, bytes);
        (void)fclose(log);
    }
    bool is_read = file && strcmp(kind, "read") == 0;
    (void)snprintf(text, sizeof text, "%s:%d", rank(), reads);
    reads += is_read;
    bool is_chosen = is_read && failing && strcmp(failing, text) == 0;
    errno = is_chosen ? EIO : before;
    return is_chosen;
}

/* `facts` are the path or NULL, the descriptor, the offset and the bytes. */
#define FACTS(...) __VA_ARGS__
#define WRAP(kind, type, failure, name, parameters, arguments, facts)               \
    type wrapped_##name(FACTS parameters) __asm__(#name);                           \
    type wrapped_##name(FACTS parameters)                                           \
    {                                                                               \
        type (*next)(FACTS parameters);                                             \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                  \
        return fails(kind, #name, FACTS facts) ? (failure) : next(FACTS arguments); \
    }

typedef struct {
    void *bytes;
    long length;
} Vector;

#define BY_PATH(name) \
    WRAP("read", int, -1, name, (const char *path, void *status), (path, status), (path, -1, 0, 0))
#define BY_DESCRIPTOR(name) \
    WRAP("read", int, -1, name, (int file, void *status), (file, status), (NULL, file, 0, 0))
#define OPEN(name)                                                                                          \
    WRAP(flags &WRITE_ONLY ? "write" : "read", int, -1, name, (const char *path, int flags, unsigned mode), \
         (path, flags, mode), (path, -1, 0, 0))
#define TRANSFER(kind, name)                                                     \
    WRAP(kind, long, -1, name, (int file, void *bytes, long count, long offset), \
         (file, bytes, count, offset), (NULL, file, offset, count))
#define VECTORS(kind, name)                                                       \
    WRAP(kind, long, -1, name, (int file, Vector *parts, int count, long offset), \
         (file, parts, count, offset), (NULL, file, offset, parts->length))

BY_PATH(stat)
BY_PATH(stat64)
BY_PATH(statvfs)
BY_DESCRIPTOR(fstat)
BY_DESCRIPTOR(fstat64)
OPEN(open)
OPEN(open64)
TRANSFER("read", pread)
TRANSFER("read", pread64)
TRANSFER("write", pwrite)
TRANSFER("write", pwrite64)
VECTORS("read", preadv)
VECTORS("write", pwritev)
WRAP("read", long, -1, read, (int file, void *bytes, long count), (file, bytes, count),
     (NULL, file, 0, count))
WRAP("write", long, -1, write, (int file, void *bytes, long count), (file, bytes, count),
     (NULL, file, 0, count))
WRAP("read", int, -1, access, (const char *path, int mode), (path, mode), (path, -1, 0, 0))
WRAP("read", void *, NULL, opendir, (const char *path), (path), (path, -1, 0, 0))
WRAP("read", void *, NULL, readdir, (void *stream), (stream), (NULL, dirfd(stream), 0, 0))
WRAP("change", int, -1, unlink, (const char *path), (path), (path, -1, 0, 0))
WRAP("change", int, -1, rename, (const char *from, const char *to), (from, to), (to, -1, 0, 0))

int fallocate(int file, int mode, long offset, long bytes);
int fallocate(int file, int mode, long offset, long bytes)
{
    if (!getenv("NO_FALLOCATE"))
        return (int)syscall(SYS_fallocate, file, mode, offset, bytes);
    errno = EOPNOTSUPP;
    return -1;
}
