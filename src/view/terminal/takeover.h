/* Borrows the whole terminal, and gives it back as it was: at the end, before a message, and at a signal,
 * since SIGKILL may follow that. There is one terminal, so the state is global. */
#pragma once

#include "view/console.h"
#include "view/printer.h"

#include "base/error.h"

#include <stddef.h>

/* Nothing changes on the screen until the first write. */
bool takeover_begin(const Console *console, Printer *printer, Error *error);

/* False, with errno set, on failure. Does nothing once a signal has ended the takeover. */
bool takeover_write(const char *text, size_t length);

void takeover_end(Printer *printer);
