/* Formats notes and warnings, and hands them to the caller's log. */
#include "base/log.h"

#include "base/format.h"

__attribute__((format(printf, 3, 0))) static void write_formatted(const Log *log, LifeMessageKind kind,
                                                                  const char *format, va_list arguments)
{
    if (!log || !log->write)
        return;
    char text[2 * ERROR_MESSAGE_SIZE];
    format_into(text, sizeof text, format, arguments);
    log->write(log->context, kind, text);
}

void log_note(const Log *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_formatted(log, LIFE_NOTE, format, arguments);
    va_end(arguments);
}

void log_warning(const Log *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_formatted(log, LIFE_WARNING, format, arguments);
    va_end(arguments);
}
