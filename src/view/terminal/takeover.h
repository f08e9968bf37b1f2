/* Borrows the whole terminal, and gives it back as it was. That happens at the end, before a message, and
 * when a signal comes, since SIGKILL may follow the signal. There is only one terminal, so the variables
 * are global. */
#pragma once

#include "view/console.h"
#include "view/printer.h"

#include "base/error.h"

#include <stddef.h>

/* Nothing changes on the screen until the first write. */
bool takeover_begin(const Console *console, Printer *printer, Error *error);

/* Writes to the terminal, and first borrows it if need be. Returns false, with errno set, on failure. It
 * does nothing once a signal has ended the takeover. */
bool takeover_write(const char *text, size_t length);

void takeover_end(Printer *printer);
