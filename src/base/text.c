/* Growing strings, and short texts for messages. */
#include "base/text.h"

#include "base/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_ROOM = 64 };

/* Makes room for so many more characters, and the zero that ends them. */
static bool reserve(Text *text, size_t more)
{
    size_t needed = text->length + more + 1;
    if (needed > text->room && !text->out_of_memory) {
        size_t room = 2 * needed + LEAST_ROOM;
        char *larger = realloc(text->characters, room);
        text->out_of_memory = !larger;
        text->characters = larger ? larger : text->characters;
        text->room = larger ? room : text->room;
    }
    return !text->out_of_memory;
}

void text_append(Text *text, const char *characters, size_t length)
{
    if (!reserve(text, length))
        return;
    memcpy(text->characters + text->length, characters, length);
    text->length += length;
    text->characters[text->length] = '\0';
}

void text_printf(Text *text, const char *format, ...)
{
    /* If the result does not fit, the first try has found its length. */
    for (int length = 0; reserve(text, (size_t)length);) {
        size_t left = text->room - text->length;
        va_list arguments;
        va_start(arguments, format);
        length = format_into(text->characters + text->length, left, format, arguments);
        va_end(arguments);
        text->out_of_memory = length < 0;
        if (length >= 0 && (size_t)length < left) {
            text->length += (size_t)length;
            return;
        }
    }
}

char *text_finish(Text *text, Error *error)
{
    text_append(text, "", 0);
    Text finished = *text;
    *text = (Text){0};
    if (!finished.out_of_memory)
        return finished.characters;
    free(finished.characters);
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
