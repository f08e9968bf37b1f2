/* Threads besides the main one. They take no signals, and must not call MPI or HDF5. */
#pragma once

#include "base/error.h"

#include <pthread.h>

bool thread_start(pthread_t *thread, void *(*work)(void *context), void *context, Error *error);

/* A flag that one thread sets once, and that another waits for. It must stay where it was created. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t change;
    bool is_set;
} Latch;

void latch_create(Latch *latch);
void latch_destroy(Latch *latch);
void latch_set(Latch *latch);

/* Waits until the latch is set, but no longer than `seconds`. Returns whether it is set. */
bool latch_wait(Latch *latch, double seconds);

/* A thread that calls a function again and again, with a pause before each call. All zeros is a ticker that
 * is not running. A running one must stay where it is. */
typedef struct {
    double seconds;
    void (*tick)(void *context);
    void *context;
    pthread_t thread;
    Latch stop;
} Ticker;

bool ticker_start(Ticker *ticker, double seconds, void (*tick)(void *context), void *context, Error *error);

/* Waits for a call that is under way. It does nothing to a ticker that is not running. */
void ticker_stop(Ticker *ticker);
