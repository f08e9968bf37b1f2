/* Prints a program's messages, a line each: notes to stdout, and warnings and errors to stderr. Control
 * characters in them are shown as '?'. */
#pragma once

#include "base/log.h"

/* All ranks but one are silent, so that code common to them prints each message once. */
typedef enum { PRINT_NOTHING, PRINT_WARNINGS, PRINT_NOTES } Verbosity;

typedef struct {
    Log log;             /* writes to this printer */
    const char *program; /* the name in front of warnings and errors */
    Verbosity verbosity;
    bool is_dated;     /* lines begin with the time, */
    bool is_on_screen; /* unless they go to a terminal in the foreground */

    /* Set by whatever has drawn on the screen, to clear it away before a message. It may be NULL. */
    void (*before_message)(void *context);
    void *context;
} Printer;

/* Starts a printer at the highest verbosity. Its log points to it, so the printer must not be moved or
 * copied. */
void printer_start(Printer *printer, const char *program);

/* Prints a program's result, such as --help, to stdout. Unlike a note, it fails if the text cannot be
 * written whole. */
PRINTF_LIKE(2) bool print_whole(Error *error, const char *format, ...);

/* Prints an error to stderr, whatever the verbosity. */
void printer_error(void *printer, const Error *error);
