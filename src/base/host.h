/* How much more memory this process and this machine can take, beyond what they hold now.
 * INT64_MAX where nothing sets a limit. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t bytes;
    const char *source; /* what sets the limit, as words for a message, such as "ulimit -v leaves" */
} MemoryLimit;

/* What the machine has available, or what the job's cgroup leaves if that is less. All ranks on the machine
 * share it. */
MemoryLimit host_memory_limit(void);

/* What `ulimit -v` and `ulimit -d` leave to this process. */
MemoryLimit process_memory_limit(void);

/* The memory that this process has touched and holds, or 0 if the system does not say. */
int64_t process_resident_bytes(void);
