/* How failures are reported. A function that fails fills in an Error and returns false or NULL. It prints
 * nothing, so that all ranks can agree on one error before that is printed. */
#pragma once

#include "life.h"

/* Short names for the public types. */
typedef LifeError Error;
typedef LifeStatus Status;
#define STATUS_OK LIFE_OK
#define STATUS_FAILED LIFE_FAILED
#define STATUS_BAD_INPUT LIFE_BAD_INPUT

enum { ERROR_MESSAGE_SIZE = sizeof((Error *)0)->message };

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

PRINTF_LIKE(3) void error_set(Error *error, Status status, const char *format, ...);

/* As error_set with STATUS_FAILED, followed by ": " and the meaning of errno, which it keeps. */
PRINTF_LIKE(2) void error_set_errno(Error *error, const char *format, ...);

/* Puts context in front of the message that is there. */
PRINTF_LIKE(2) void error_prefix(Error *error, const char *format, ...);

/* Each of these fills in the error and has the value false, as in `return refuse(error, "...")`. Use
 * refuse for input that the user must correct, and fail for everything else. They are macros so that
 * compilers and analysers see the value. */
#define fail(error, ...) (error_set(error, STATUS_FAILED, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)
#define refuse(error, ...) (error_set(error, STATUS_BAD_INPUT, __VA_ARGS__), false)

/* Reports a failure that was stored earlier. If `kept` holds one, this copies it to `error` and returns
 * false. Otherwise it returns true. */
static inline bool error_check(const Error *kept, Error *error)
{
    if (kept->status != STATUS_OK)
        *error = *kept;
    return kept->status == STATUS_OK;
}

/* Returns false from the calling function if the step fails, so that steps read straight down. The step has
 * filled in the error. */
#define TRY(step)         \
    do {                  \
        if (!(step))      \
            return false; \
    } while (0)
