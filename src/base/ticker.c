#include "base/ticker.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <time.h>

static struct timespec deadline_after(double seconds)
{
    double until = clock_seconds() + seconds;
    return (struct timespec){(time_t)until, (long)(1e9 * (until - floor(until)))};
}

bool thread_start(pthread_t *thread, void *(*work)(void *context), void *context, Error *error)
{
    /* A new thread inherits the signal mask. */
    sigset_t all, before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(thread, NULL, work, context);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = failure;
    return !failure || fail_errno(error, "cannot start a thread");
}

bool thread_join_within(pthread_t thread, double seconds)
{
    struct timespec deadline = deadline_after(seconds);
    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *keep_ticking(void *argument)
{
    Ticker *ticker = argument;
    for (;;) {
        struct timespec deadline = deadline_after(ticker->seconds);
        if (sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        ticker->tick(ticker->context);
    }
}

bool ticker_start(Ticker *ticker, double seconds, void (*tick)(void *context), void *context, Error *error)
{
    *ticker = (Ticker){.seconds = seconds, .tick = tick, .context = context};
    (void)sem_init(&ticker->stop, 0, 0); /* fails only for a value that is too large */
    if (thread_start(&ticker->thread, keep_ticking, ticker, error))
        return true;
    ticker->tick = NULL;
    return false;
}

void ticker_stop(Ticker *ticker)
{
    if (!ticker->tick)
        return;
    (void)sem_post(&ticker->stop);
    (void)pthread_join(ticker->thread, NULL);
    (void)sem_destroy(&ticker->stop);
    ticker->tick = NULL;
}
