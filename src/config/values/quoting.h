/* Quotes and comments around a value. A backslash is an ordinary character except in $'...', the form
 * that can hold any byte. */
#pragma once

#include "base/text.h"

/* Whether a list opens with a quote that belongs to its first value, and not to all of it. */
bool quotes_first_of_list(const char *text);

/* These three work in place, and return the value. */

/* Drops spaces and a comment. */
char *value_unquoted(char *text);

/* From the text after the '=' in a file: drops spaces, a comment and quotes. NULL if a quote is not closed.
 */
char *value_in_file(char *text, Error *error);

/* Drops quotes that enclose all of `text`. */
char *value_in_argument(char *text);

/* Writes "key = value", quoted so that value_in_file gives the value back. */
void value_write_line(Text *text, const char *key, const char *value);
