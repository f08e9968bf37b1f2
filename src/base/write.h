/* Writing to a file descriptor that may take only some of the bytes at a time. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Writes all the bytes, and waits if the descriptor is full. Returns false, with errno set, on failure. It
 * is safe in a signal handler. */
bool write_whole(int descriptor, const char *text, size_t length);
