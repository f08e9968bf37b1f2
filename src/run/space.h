/* The disk space that a run needs. */
#pragma once

#include "origin.h"

/* On rank 0, before anything is changed: fails if not even one checkpoint fits, and warns if the whole run
 * may not fit. With `is_check`, it logs the need, and warns in place of failing. */
bool space_check(const Origin *origin, bool is_check, Error *error);
