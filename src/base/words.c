/* Reads digits and white space, compares words, and makes excerpts for messages. */
#include "base/words.h"

#include "base/arithmetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t space_length(const char *text)
{
    static const char *const wide[] = {"\u00A0", "\u2009", "\u202F", "\u200B", "\uFEFF"};
    if ((unsigned char)*text < 0x80)
        return is_space(*text);
    for (int i = 0; i < COUNT_OF(wide); i++)
        if (starts_with(text, wide[i]))
            return strlen(wide[i]);
    return 0;
}

const char *skip_spaces(const char *text)
{
    for (size_t length; (length = space_length(text)) > 0;)
        text += length;
    return text;
}

char *trim(char *text)
{
    text += skip_spaces(text) - text;
    char *end = text;
    for (char *at = text; *at; at += skip_spaces(at) - at)
        end = ++at;
    *end = '\0';
    return text;
}

size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

bool take_digits(const char **at, int64_t most, int64_t *value)
{
    if (!is_digit(**at))
        return false;
    char *end;
    *value = min64(strtoll(*at, &end, 10), most);
    *at = end;
    return true;
}

bool take_signed(const char **at, int64_t most, int64_t *value)
{
    const char *digits = *at + (**at == '-' || **at == '+');
    if (!take_digits(&digits, most, value))
        return false;
    *value *= **at == '-' ? -1 : 1;
    *at = digits;
    return true;
}

bool starts_with(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (lower_case(*text) != lower_case(*prefix))
            return false;
    return true;
}

static int folded(char c)
{
    return c == '-' || c == ' ' ? '_' : lower_case(c);
}

bool same_word(const char *a, const char *b)
{
    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return !*a && !*b;
}

/* This is Levenshtein's distance, except that swapping two neighbouring letters counts as one mistake. A
 * word is close enough if about a third of it is wrong, or if at least three of its first letters were
 * typed. */
int typing_distance(const char *typed, const char *word)
{
    enum { LONGEST = 40 };
    int64_t rows = (int64_t)strnlen(typed, LONGEST), columns = (int64_t)strnlen(word, LONGEST);
    if (rows == LONGEST || columns == LONGEST)
        return NOT_ALIKE;
    int64_t cost[LONGEST][LONGEST] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int64_t best = i + j;
            if (i > 0 && j > 0)
                best = min64(min64(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + (folded(typed[i - 1]) != folded(word[j - 1])));
            if (i > 1 && j > 1 && folded(typed[i - 1]) == folded(word[j - 2]) &&
                folded(typed[i - 2]) == folded(word[j - 1]))
                best = min64(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    bool shortened = rows >= 3 && starts_with(word, typed);
    return shortened || cost[rows][columns] <= (columns + 2) / 3 ? (int)cost[rows][columns] : NOT_ALIKE;
}

Excerpt excerpt(const char *text)
{
    Excerpt result = {{0}};
    size_t length = strnlen(text, sizeof result.text - sizeof "...");
    bool cut = text[length] != '\0';
    while (cut && length > 0 && (text[length] & 0xC0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        result.text[i] = (char)(text[i] == '\n' ? ' ' : text[i]);
    if (cut)
        memcpy(result.text + length, "...", sizeof "...");
    return result;
}

Excerpt character_name(int c)
{
    Excerpt result;
    if (c == EOF || c == '\n')
        (void)snprintf(result.text, sizeof result.text, "the end of the %s", c == EOF ? "text" : "line");
    else if (c >= ' ' && c < 0x7F)
        (void)snprintf(result.text, sizeof result.text, "'%c'", c);
    else
        (void)snprintf(result.text, sizeof result.text, "the byte 0x%02X", (unsigned)c & 0xFF);
    return result;
}
