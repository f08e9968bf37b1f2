#include "base/text.h"

#include "base/arithmetic.h"

#include <stdlib.h>

static bool is_open(Text *text)
{
    if (!text->stream && !text->out_of_memory)
        text->stream = open_memstream(&text->characters, &text->length);
    return text->stream && !text->out_of_memory;
}

/* Flushing is what brings `characters` and `length` up to date. */
void text_append(Text *text, const char *characters, size_t length)
{
    text->out_of_memory =
        !is_open(text) || fwrite(characters, 1, length, text->stream) != length || fflush(text->stream) != 0;
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    locale_t callers = uselocale(c_locale());
    text->out_of_memory =
        !is_open(text) || vfprintf(text->stream, format, arguments) < 0 || fflush(text->stream) != 0;
    (void)uselocale(callers);
    va_end(arguments);
}

char *text_finish(Text *text, Error *error)
{
    bool ok = is_open(text);
    ok &= text->stream && fclose(text->stream) == 0;
    char *characters = text->characters;
    *text = (Text){0};
    if (ok && characters)
        return characters;
    free(characters);
    error_set(error, STATUS_FAILED, "out of memory while putting a text together");
    return NULL;
}

void text_discard(Text *text)
{
    Error ignored;
    free(text_finish(text, &ignored));
}

ShortText short_text(const char *format, ...)
{
    ShortText result;
    va_list arguments;
    va_start(arguments, format);
    format_into(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

ShortText bytes_text(int64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return short_text("%.*f %s", unit > 0, amount, units[unit]);
}
