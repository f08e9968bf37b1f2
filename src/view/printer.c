/* Formats and prints the lines of a program's log. */
#include "view/printer.h"

#include "base/clock.h"
#include "console.h"

#include <stdio.h>

/* A run goes on when its log cannot be written, so failures here are ignored. */
static void print_line(const Printer *printer, const char *kind, bool is_dated, const char *message)
{
    char text[2 * ERROR_MESSAGE_SIZE];
    (void)snprintf(text, sizeof text, "%s", message);
    for (char *at = text; *at; at++)
        if (((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') || *at == '\x7f')
            *at = '?';
    if (printer->before_message)
        printer->before_message(printer->context);
    is_dated &= !printer->is_on_screen;
    ShortText date = is_dated ? clock_date() : (ShortText){""};
    FILE *stream = kind ? stderr : stdout;
    if (kind)
        (void)fprintf(stream, "%s%s%s: %s: %s\n", date.text, is_dated ? " " : "", printer->program, kind,
                      text);
    else
        (void)fprintf(stream, "%s%s%s\n", date.text, is_dated ? " " : "", text);
    (void)fflush(stream);
}

static void print_message(void *context, LifeMessageKind kind, const char *message)
{
    const Printer *printer = context;
    if (printer->verbosity >= (kind == LIFE_NOTE ? PRINT_NOTES : PRINT_WARNINGS))
        print_line(printer, kind == LIFE_NOTE ? NULL : "warning", printer->is_dated, message);
}

void printer_start(Printer *printer, const char *program)
{
    *printer = (Printer){.log = {print_message, printer}, .program = program, .verbosity = PRINT_NOTES};
    Console console = console_find();
    printer->is_on_screen = console_is_in_foreground(&console);
    console_close(&console);
}

/* Bad input is refused before a run and its log begin, so such an error has no date. */
void printer_error(void *context, const Error *error)
{
    const Printer *printer = context;
    print_line(printer, "error", printer->is_dated && error->status != STATUS_BAD_INPUT, error->message);
}

bool print_whole(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vprintf(format, arguments);
    va_end(arguments);
    return (length >= 0 && fflush(stdout) == 0) || fail_errno(error, "cannot write to standard output");
}
