/* The time, for measuring, sleeping and dating files. */
#pragma once

#include "base/text.h"

/* Seconds from an arbitrary start; never goes back. */
double clock_seconds(void);

/* Sleeps for so long, or until a signal arrives. The watchdog does not count the sleep as a stall. */
void clock_sleep(double seconds);

/* Now, such as "2026-01-31T12:00:00Z". */
ShortText clock_date(void);
