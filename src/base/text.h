/* Putting text together. Numbers are written in the C locale. */
#pragma once

#include "base/error.h"
#include "base/format.h"

#include <stddef.h>
#include <stdint.h>

/* A growing string. Start it as {0}, and end it with text_finish or text_discard. A failed allocation is
 * remembered until the end. */
typedef struct {
    char *characters;
    size_t length, room;
    bool out_of_memory;
} Text;

void text_append(Text *text, const char *characters, size_t length);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);

/* Hands over the string, to be passed to free(), and empties `text`. NULL on failure. */
char *text_finish(Text *text, Error *error);

void text_discard(Text *text);

/* Returned by value, for use among the arguments of a message. */
typedef struct {
    char text[40];
} ShortText;

PRINTF_LIKE(1) ShortText short_text(const char *format, ...);

/* The ending of a noun of which there are so many. */
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Such as "1.5 GiB". */
ShortText bytes_text(int64_t bytes);
