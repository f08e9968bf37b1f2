/* Threads, latches and tickers, on top of pthreads. */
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

/* These calls fail only for arguments that are invalid. The monotonic clock keeps a change of the date from
 * lengthening a wait. */
void latch_create(Latch *latch)
{
    pthread_condattr_t attributes;
    (void)pthread_condattr_init(&attributes);
    (void)pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    (void)pthread_cond_init(&latch->change, &attributes);
    (void)pthread_condattr_destroy(&attributes);
    (void)pthread_mutex_init(&latch->lock, NULL);
    latch->is_set = false;
}

void latch_destroy(Latch *latch)
{
    (void)pthread_cond_destroy(&latch->change);
    (void)pthread_mutex_destroy(&latch->lock);
}

void latch_set(Latch *latch)
{
    (void)pthread_mutex_lock(&latch->lock);
    latch->is_set = true;
    (void)pthread_cond_signal(&latch->change);
    (void)pthread_mutex_unlock(&latch->lock);
}

bool latch_wait(Latch *latch, double seconds)
{
    struct timespec deadline = deadline_after(seconds);
    (void)pthread_mutex_lock(&latch->lock);
    while (!latch->is_set && pthread_cond_timedwait(&latch->change, &latch->lock, &deadline) == 0) {
    }
    bool is_set = latch->is_set;
    (void)pthread_mutex_unlock(&latch->lock);
    return is_set;
}

static void *keep_ticking(void *argument)
{
    Ticker *ticker = argument;
    while (!latch_wait(&ticker->stop, ticker->seconds))
        ticker->tick(ticker->context);
    return NULL;
}

bool ticker_start(Ticker *ticker, double seconds, void (*tick)(void *context), void *context, Error *error)
{
    *ticker = (Ticker){.seconds = seconds, .tick = tick, .context = context};
    latch_create(&ticker->stop);
    if (thread_start(&ticker->thread, keep_ticking, ticker, error))
        return true;
    latch_destroy(&ticker->stop);
    ticker->tick = NULL;
    return false;
}

void ticker_stop(Ticker *ticker)
{
    if (!ticker->tick)
        return;
    latch_set(&ticker->stop);
    (void)pthread_join(ticker->thread, NULL);
    latch_destroy(&ticker->stop);
    ticker->tick = NULL;
}
