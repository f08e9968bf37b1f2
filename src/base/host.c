/* Finds the limits on memory in /proc, in the files of the process's cgroup, and in its resource limits. */
#include "base/host.h"

#include "base/arithmetic.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* The number after `label` at the start of a line, or -1. */
static int64_t number_in_file(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return -1;
    int64_t number = -1;
    for (char line[256], *end; number < 0 && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0) {
            number = strtoll(line + strlen(label), &end, 10);
            number = end == line + strlen(label) ? -1 : number;
        }
    (void)fclose(file);
    return number;
}

/* Lowers the limit to `bytes` if that is less. A negative number means that the source sets no limit. */
static void tighten(MemoryLimit *limit, int64_t bytes, const char *source)
{
    if (bytes >= 0 && bytes < limit->bytes)
        *limit = (MemoryLimit){bytes, source};
}

/* The files in which a version of cgroups keeps a group's limit and its use, and the lines of memory.stat
 * that count what the kernel can take back by dropping caches. */
typedef struct {
    const char *mount, *limit, *usage, *caches[3];
} CgroupFiles;

static const CgroupFiles VERSION_1 = {"/sys/fs/cgroup/memory",
                                      "memory.limit_in_bytes",
                                      "memory.usage_in_bytes",
                                      {"total_active_file ", "total_inactive_file "}};
static const CgroupFiles VERSION_2 = {"/sys/fs/cgroup",
                                      "memory.max",
                                      "memory.current",
                                      {"active_file ", "inactive_file ", "slab_reclaimable "}};

static int64_t number_in_group(const CgroupFiles *files, const char *group, const char *name,
                               const char *label)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%s/%s", files->mount, group, name);
    return number_in_file(path, label);
}

/* Returns how many more bytes the cgroup may take, or -1 if it has no limit. The limit covers all
 * processes of the cgroup together, so what they hold already, apart from caches, is subtracted. */
static int64_t left_in_group(const CgroupFiles *files, const char *group)
{
    int64_t ceiling = number_in_group(files, group, files->limit, "");
    /* Version 1 gives a huge number for no limit. The use takes long to read, so it is left alone then. */
    if (ceiling < 0 || ceiling > INT64_MAX / 2)
        return -1;
    int64_t held = number_in_group(files, group, files->usage, "");
    for (int i = 0; i < COUNT_OF(files->caches) && files->caches[i]; i++)
        held -= max64(0, number_in_group(files, group, "memory.stat", files->caches[i]));
    return ceiling - clamp64(held, 0, ceiling);
}

/* Any of a group's ancestors may set the limit. */
static void tighten_by_cgroup(MemoryLimit *limit, const CgroupFiles *files, char *group)
{
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        tighten(limit, left_in_group(files, group), "the job's cgroup leaves");
    }
}

MemoryLimit host_memory_limit(void)
{
    MemoryLimit limit = {INT64_MAX, "there is"};
    tighten(&limit, 1024 * number_in_file("/proc/meminfo", "MemAvailable:"), "the node has available");
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    for (char line[PATH_MAX], *found; fgets(line, sizeof line, groups);)
        if (strncmp(line, "0::", 3) == 0)
            tighten_by_cgroup(&limit, &VERSION_2, line + 3);
        else if ((found = strstr(line, ":memory:")))
            tighten_by_cgroup(&limit, &VERSION_1, found + strlen(":memory:"));
    (void)fclose(groups);
    return limit;
}

static void tighten_by_rlimit(MemoryLimit *limit, int resource, const char *usage_label, const char *source)
{
    struct rlimit allowed;
    if (getrlimit(resource, &allowed) != 0 || allowed.rlim_cur >= INT64_MAX)
        return;
    int64_t used = 1024 * max64(0, number_in_file("/proc/self/status", usage_label));
    tighten(limit, max64(0, (int64_t)allowed.rlim_cur - used), source);
}

MemoryLimit process_memory_limit(void)
{
    MemoryLimit limit = {INT64_MAX, "there is"};
    tighten_by_rlimit(&limit, RLIMIT_AS, "VmSize:", "ulimit -v leaves");
    tighten_by_rlimit(&limit, RLIMIT_DATA, "VmData:", "ulimit -d leaves");
    return limit;
}

int64_t process_resident_bytes(void)
{
    return 1024 * max64(0, number_in_file("/proc/self/status", "RssAnon:"));
}
