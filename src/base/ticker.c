#include "base/ticker.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <time.h>

static void *keep_ticking(void *argument)
{
    Ticker *ticker = argument;
    for (;;) {
        double until = clock_seconds() + ticker->seconds;
        struct timespec deadline = {(time_t)until, (long)(1e9 * (until - floor(until)))};
        if (sem_clockwait(&ticker->stop, CLOCK_MONOTONIC, &deadline) == 0)
            return NULL;
        ticker->tick(ticker->context);
    }
}

bool ticker_start(Ticker *ticker, double seconds, void (*tick)(void *context), void *context, Error *error)
{
    *ticker = (Ticker){.seconds = seconds, .tick = tick, .context = context};
    (void)sem_init(&ticker->stop, 0, 0); /* fails only for a value that is too large */

    /* A new thread inherits the signal mask. */
    sigset_t all, before;
    (void)sigfillset(&all);
    (void)pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&ticker->thread, NULL, keep_ticking, ticker);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return true;
    ticker->tick = NULL;
    errno = failure;
    return fail_errno(error, "cannot start a thread");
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
