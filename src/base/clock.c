/* Reads the system's clocks. */
#include "base/clock.h"

#include "base/heartbeat.h"

#include <math.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* fails only for an unknown clock */
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* It sleeps in short pieces with a heartbeat before each, so that the watchdog leaves a paused viewer
 * alone. */
void clock_sleep(double seconds)
{
    static const double LONGEST_PIECE = 0.05;
    double until = clock_seconds() + seconds, left = seconds;
    while (left > 0) {
        heartbeat();
        struct timespec span = {0, (long)(1e9 * fmin(left, LONGEST_PIECE))};
        if (nanosleep(&span, NULL) != 0)
            return; /* a signal cuts it short, as callers want */
        left = until - clock_seconds();
    }
}

ShortText clock_date(void)
{
    ShortText date;
    time_t now = time(NULL);
    struct tm parts;
    if (!gmtime_r(&now, &parts) || !strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", &parts))
        return (ShortText){"unknown"};
    return date;
}
