/* The watchdog enforces run.stall_limit: it ends a job in which a rank has made no progress for that long.
 * All calls are collective, and are made on the main thread. */
#pragma once

#include "engine/team.h"

typedef struct Watchdog Watchdog;

/* Makes a watchdog without a limit. NULL on failure. After a stall, `end_process` is called on the watchdog's
 * thread. So it must not call MPI, and it must not return. */
Watchdog *watchdog_start(Team *team, void (*end_process)(void *context, const Error *error), void *context,
                         Error *error);

/* In seconds, or 0 for no limit. */
bool watchdog_set_limit(Watchdog *watchdog, double seconds, Error *error);

void watchdog_stop(Watchdog *watchdog);
