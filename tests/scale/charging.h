/* Charges each simulated rank the time that a real rank needs for its passes. */
#pragma once

#include <stdbool.h>

/* For the calling rank, whose passes take `slowdown` times as long as on this machine. Unless `steps` is set,
 * they only take their time, and leave the cells as they are. */
void charging_begin(double slowdown, bool steps);

/* The simulated seconds that the calling rank has been charged so far. */
double charged_seconds(void);
