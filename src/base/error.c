/* Formats the messages of errors. A message that is too long is cut short. */
#include "base/error.h"

#include "base/format.h"

#include <errno.h>
#include <string.h>

static void append(Error *error, const char *text)
{
    size_t used = strlen(error->message);
    size_t length = strnlen(text, sizeof error->message - used - 1);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

/* Formats into a copy, so that the old message may be among the arguments. */
__attribute__((format(printf, 3, 0))) static void write_message(Error *error, Status status,
                                                                const char *format, va_list arguments)
{
    Error fresh = {.status = status};
    format_into(fresh.message, sizeof fresh.message, format, arguments);
    *error = fresh;
}

void error_set(Error *error, Status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(error, status, format, arguments);
    va_end(arguments);
}

void error_set_errno(Error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    write_message(error, STATUS_FAILED, format, arguments);
    va_end(arguments);
    append(error, ": ");
    append(error, strerror_l(cause, c_locale()));
    errno = cause;
}

void error_prefix(Error *error, const char *format, ...)
{
    Error inner = *error;
    va_list arguments;
    va_start(arguments, format);
    write_message(error, inner.status, format, arguments);
    va_end(arguments);
    append(error, inner.message);
}
