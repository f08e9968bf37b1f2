/* Passes each heartbeat to the calling thread's listener, if it has one. */
#include "base/heartbeat.h"

#include <stddef.h>

static _Thread_local HeartbeatListener *own_listener;

void heartbeat(void)
{
    heartbeat_at_file(NULL);
}

void heartbeat_at_file(const char *path)
{
    if (own_listener)
        own_listener->on_work(own_listener, path);
}

void heartbeat_waiting(int64_t rank)
{
    if (own_listener)
        own_listener->on_wait(own_listener, rank);
}

void heartbeat_set_listener(HeartbeatListener *listener)
{
    own_listener = listener;
}
