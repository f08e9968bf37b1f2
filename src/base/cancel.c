/* Keeps each thread's cancellation, and limits how often its function is asked. */
#include "base/cancel.h"

#include "base/clock.h"

#include <stddef.h>

static const double SECONDS_BETWEEN_QUESTIONS = 0.25;

static _Thread_local Cancellation *current;

void cancellation_begin(Cancellation *cancellation, bool (*ask)(void *context), void *context)
{
    *cancellation = (Cancellation){
        .ask = ask, .context = context, .next_time = clock_seconds() + SECONDS_BETWEEN_QUESTIONS};
    current = cancellation;
}

void cancellation_end(void)
{
    current = NULL;
}

bool work_is_cancelled(void)
{
    Cancellation *cancellation = current;
    if (!cancellation)
        return false;
    if (cancellation->is_cancelled || clock_seconds() < cancellation->next_time)
        return cancellation->is_cancelled;
    /* Finding the answer may run such loops too, and those must not ask again. */
    current = NULL;
    cancellation->is_cancelled = cancellation->ask(cancellation->context);
    cancellation->next_time = clock_seconds() + SECONDS_BETWEEN_QUESTIONS;
    current = cancellation;
    return cancellation->is_cancelled;
}
