/* Comparing and quoting what people type. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static inline int lower_case(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool is_letter(int c)
{
    return lower_case(c) >= 'a' && lower_case(c) <= 'z';
}

static inline bool is_space(int c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Bytes in the white space character at `text`, or 0. Word processors' no-break spaces count. */
size_t space_length(const char *text);

const char *skip_spaces(const char *text);

/* Cuts white space off the end, and returns the start of the rest. */
char *trim(char *text);

size_t count_digits(const char *text);

/* Moves past decimal digits, and is false if there are none. A value above `most` reads as `most`. */
bool take_digits(const char **at, int64_t most, int64_t *value);

/* The same with an optional sign before the digits. */
bool take_signed(const char **at, int64_t most, int64_t *value);

/* Whether the text starts with the prefix, in any letter case. */
bool starts_with(const char *text, const char *prefix);

/* Whether the bytes begin with the signature of an HDF5 file. */
static inline bool starts_as_hdf5(const char *bytes)
{
    return starts_with(bytes, "\x89HDF");
}

/* Equal but for letter case, and for '-', '_' or ' ' in place of each other. */
bool same_word(const char *a, const char *b);

/* Returns the number of typing mistakes that turn `word` into `typed`, or NOT_ALIKE if there are too many
 * to suggest that word. */
enum { NOT_ALIKE = 1000 };
int typing_distance(const char *typed, const char *word);

typedef struct {
    char text[208];
} Excerpt;

/* `text` on one line, cut short with "..." where it would crowd out the rest of a message. */
Excerpt excerpt(const char *text);

/* Names a character for a message, such as "'z'" or "the byte 0x00". */
Excerpt character_name(int c);
