/* Tells a program's watchdog that this thread is not stuck. Any loop that can run for a second or more should
 * call heartbeat() in each round. Without a listener, as in the libraries, these calls do nothing. */
#pragma once

#include <stdint.h>

/* Work has been done: a pass, a band, a message. It costs a few nanoseconds. */
void heartbeat(void);

/* The same, before a call that may block on this file. The watchdog names it until the next heartbeat. */
void heartbeat_at_file(const char *path);

/* No work has been done, as this thread is waiting for a rank, or for several if that is negative. */
void heartbeat_waiting(int64_t rank);

typedef struct HeartbeatListener HeartbeatListener;
struct HeartbeatListener {
    void (*on_work)(HeartbeatListener *listener, const char *path); /* the path may be NULL */
    void (*on_wait)(HeartbeatListener *listener, int64_t rank);
};

/* Sets the listener of the calling thread alone, so that another thread's work never hides a stuck main
 * thread. NULL removes the listener. */
void heartbeat_set_listener(HeartbeatListener *listener);
