/* Threads besides the main one. They take no signals, and must not call MPI or HDF5. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <semaphore.h>

bool thread_start(pthread_t *thread, void *(*work)(void *context), void *context, Error *error);

/* False if it is still running after so long. */
bool thread_join_within(pthread_t thread, double seconds);

/* A thread that calls a function again and again, with a pause before each call. All zeros is a ticker that
 * is not running. A running one must stay where it is. */
typedef struct {
    double seconds;
    void (*tick)(void *context);
    void *context;
    pthread_t thread;
    sem_t stop;
} Ticker;

bool ticker_start(Ticker *ticker, double seconds, void (*tick)(void *context), void *context, Error *error);

/* Waits for a call that is under way. It does nothing to a ticker that is not running. */
void ticker_stop(Ticker *ticker);
