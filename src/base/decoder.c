/* Converts UTF-16 with iconv, and then unifies the line ends. */
#include "base/decoder.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

enum { MOST_HELD_RETURNS = 2, CONTROL_Z = 0x1A };

/* Removes a byte-order mark from the start of the bytes. Returns false if they do not start with it. */
static bool take_mark(char *bytes, size_t *count, const char *mark)
{
    size_t length = strlen(mark);
    if (*count < length || memcmp(bytes, mark, length) != 0)
        return false;
    *count -= length;
    memmove(bytes, bytes + length, *count);
    return true;
}

bool decoder_open(Decoder *decoder, char *bytes, size_t *count, Error *error)
{
    const char *encoding = NULL;
    if (take_mark(bytes, count, "\xEF\xBB\xBF"))
        return true;
    if (take_mark(bytes, count, "\xFF\xFE"))
        encoding = "UTF-16LE";
    else if (take_mark(bytes, count, "\xFE\xFF"))
        encoding = "UTF-16BE";
    else if (*count >= 4 && !bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3])
        encoding = bytes[0] ? "UTF-16LE" : "UTF-16BE"; /* With no mark, the zero half of ASCII shows it. */
    else
        return true;
    decoder->converter = iconv_open("UTF-8", encoding);
    decoder->is_utf16 = (intptr_t)decoder->converter != -1;
    return decoder->is_utf16 || fail_errno(error, "cannot convert it from %s", encoding);
}

/* A broken character becomes '?', which does no harm in a comment and is refused anywhere else. */
static size_t convert(iconv_t converter, char **bytes, size_t *count, char *text)
{
    char *end = text;
    size_t room = 2 * *count;
    while (iconv(converter, bytes, count, &end, &room) == (size_t)-1 && errno == EILSEQ) {
        *end++ = '?';
        room--;
        *bytes += 2;
        *count -= 2;
    }
    return (size_t)(end - text);
}

/* Copies the input to `text` with '\n' for each line end, and returns the new length. CR, LF and CR LF
 * each end a line. CR CR LF, which is left by converting a file twice, also ends one line, because two
 * would add rows to a picture. `text` may overlap the input if it starts MOST_HELD_RETURNS bytes before
 * it. */
static size_t unify_line_ends(Decoder *decoder, const char *input, size_t length, bool is_last, char *text)
{
    int held = decoder->held_returns;
    if (!held && !memchr(input, '\r', length) && !memchr(input, CONTROL_Z, length)) {
        memmove(text, input, length);
        return length;
    }
    char *end = text;
    for (size_t i = 0; i < length; i++) {
        char c = input[i];
        if (c == '\r' && held < MOST_HELD_RETURNS) {
            held++;
        } else if (c == '\r') {
            *end++ = '\n';
        } else if (c != CONTROL_Z) {
            for (held = c == '\n' ? 0 : held; held > 0; held--)
                *end++ = '\n';
            *end++ = c;
        }
    }
    for (; is_last && held > 0; held--)
        *end++ = '\n';
    decoder->held_returns = held;
    return (size_t)(end - text);
}

size_t decoder_feed(Decoder *decoder, char *bytes, size_t *count, bool is_last, char *text)
{
    size_t length = 0;
    if (decoder->is_utf16) {
        char *rest = bytes, *converted = text + MOST_HELD_RETURNS;
        length = unify_line_ends(decoder, converted, convert(decoder->converter, &rest, count, converted),
                                 false, text);
        memmove(bytes, rest, *count);
        if (!is_last)
            return length;
    }
    length += unify_line_ends(decoder, bytes, *count, is_last, text + length);
    *count = 0;
    return length;
}

void decoder_close(Decoder *decoder)
{
    if (decoder->is_utf16)
        (void)iconv_close(decoder->converter);
    *decoder = (Decoder){0};
}
