/* Removes quotes and comments from values that are read, and adds quotes to values that are written. */
#include "quoting.h"

#include "base/arithmetic.h"
#include "base/words.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *open, *close;
} Quotes;

static const Quotes *quotes_at(const char *text)
{
    static const Quotes kinds[] = {{"\"", "\""},         {"'", "'"},           {"$'", "'"},
                                   {"\u201C", "\u201D"}, {"\u2018", "\u2019"}, {"\u201E", "\u201C"}};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(text, kinds[i].open))
            return &kinds[i];
    return NULL;
}

/* Returns the first '#' or ';' that follows a space, or the end. */
static const char *find_comment(const char *text)
{
    while (*text) {
        const char *next = skip_spaces(text);
        if (next > text && (*next == '#' || *next == ';'))
            return next;
        text = next > text ? next : text + 1;
    }
    return text;
}

static void unescape(char *text)
{
    char *to = text;
    for (; *text; text++) {
        char digits[3] = "";
        if (text[0] == '\\' && text[1] == 'x' && text[2])
            memcpy(digits, text + 2, 2);
        long byte = strspn(digits, "0123456789abcdefABCDEF") == 2 ? strtol(digits, NULL, 16) : 0;
        *to++ = (char)(byte ? byte : *text);
        text += byte ? 3 : 0;
    }
    *to = '\0';
}

static char *between(char *start, char *close, const Quotes *quotes)
{
    *close = '\0';
    start += strlen(quotes->open);
    if (quotes->open[0] == '$')
        unescape(start);
    return start;
}

char *value_unquoted(char *text)
{
    text[find_comment(text) - text] = '\0';
    return trim(text);
}

bool quotes_first_of_list(const char *text)
{
    text = skip_spaces(text);
    const Quotes *quotes = quotes_at(text);
    const char *close = quotes ? strstr(text + strlen(quotes->open), quotes->close) : NULL;
    return close && *skip_spaces(close + strlen(quotes->close)) == '|';
}

char *value_in_file(char *text, Error *error)
{
    char *start = text + (skip_spaces(text) - text);
    const Quotes *quotes = quotes_at(start);
    if (!quotes)
        return value_unquoted(text);
    for (char *at = start + strlen(quotes->open); *at; at++) {
        if (!starts_with(at, quotes->close))
            continue;
        char after = *skip_spaces(at + strlen(quotes->close));
        if (!after || after == '#' || after == ';')
            return between(start, at, quotes);
    }
    error_set(error, STATUS_BAD_INPUT, "the quote that opens %s does not close at the end of the value",
              excerpt(start).text);
    return NULL;
}

char *value_in_argument(char *text)
{
    const Quotes *quotes = quotes_at(text);
    size_t length = strlen(text);
    if (!quotes || length < strlen(quotes->open) + strlen(quotes->close))
        return text;
    char *close = text + length - strlen(quotes->close);
    return strcmp(close, quotes->close) == 0 ? between(text, close, quotes) : text;
}

/* The number of bytes in the UTF-8 character at `text`, or 0 for a control character or another encoding.
 * This is mbrtowc's job, but iconv does it without a UTF-8 locale, which a machine need not have. */
static size_t printable_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text >= ' ' && *text != 0x7F;
    iconv_t converter = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)converter == -1)
        return 0;
    wchar_t code = 0;
    char *rest = (char *)text, *end = (char *)&code;
    (void)iconv(converter, &rest, &(size_t){strnlen(text, 4)}, &end, &(size_t){sizeof code});
    (void)iconv_close(converter);
    return code >= 0xA0 && code <= 0x10FFFF ? (size_t)(rest - text) : 0;
}

static void write_escaped(const char *value, Text *text)
{
    text_printf(text, "$'");
    while (*value) {
        size_t length = *value == '\'' || *value == '\\' ? 0 : printable_length(value);
        if (length)
            text_append(text, value, length);
        else
            text_printf(text, "\\x%02x", (unsigned char)*value);
        value += length ? length : 1;
    }
    text_printf(text, "'");
}

static void value_quote(const char *value, Text *text)
{
    bool printable = true, ends_in_space = false;
    for (const char *at = value; *at && printable; at += printable_length(at)) {
        printable = printable_length(at) > 0;
        ends_in_space = space_length(at) > 0;
    }
    bool bare = !ends_in_space && !space_length(value) && !quotes_at(value) && *value != '#' &&
                *value != ';' && !*find_comment(value);
    if (printable && bare)
        text_append(text, value, strlen(value));
    else if (printable && !strchr(value, '"'))
        text_printf(text, "\"%s\"", value);
    else
        write_escaped(value, text);
}

void value_write_line(Text *text, const char *key, const char *value)
{
    text_append(text, key, strlen(key));
    text_append(text, " = ", 3);
    value_quote(value, text);
    text_append(text, "\n", 1);
}
