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

/* It prints everything. The printer must stay where it is. */
void printer_start(Printer *printer, const char *program);

/* A program's answer on standard output. Unlike a note, it fails if it is cut short. */
PRINTF_LIKE(2) bool print_whole(Error *error, const char *format, ...);

/* At any verbosity. */
void printer_error(void *printer, const Error *error);
