/* Lets long work be given up half way, however deep in the calls its loops are. Whoever begins the work sets
 * a Cancellation for its thread, and the loops ask work_is_cancelled() in each round. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool (*ask)(void *context); /* says whether to give up; it is called about four times a second */
    void *context;
    double next_time; /* at which to ask */
    bool is_cancelled;
} Cancellation;

/* The cancellation must last until cancellation_end. */
void cancellation_begin(Cancellation *cancellation, bool (*ask)(void *context), void *context);
void cancellation_end(void);

/* Once it is true it stays so, until cancellation_end. It is false while no cancellation is set. */
bool work_is_cancelled(void);
