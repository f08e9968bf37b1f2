/* Numbers and durations as people write them, the same in every locale. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Wide enough to tell 2^64 from 2^64-1, and -1 from either. */
__extension__ typedef __int128 Whole;

/* Refuses what is ambiguous or outside [low, high]. `or_word`, if not NULL, is for the message. */
bool whole_parse(const char *text, Whole low, Whole high, const char *or_word, Whole *value, Error *error);

/* Moves past an unsigned number such as 12, .5, 0,5 or 5e-1. The value is multiplied by 10^shift
 * before it is rounded, so 37.5 with a shift of -2 is the same double as 0.375. */
bool decimal_take(const char **at, int shift, double *value);

/* The shortest text that decimal_take reads back exactly. */
ShortText decimal_text(double value);

/* Refuses a comma before exactly three digits, for a value in which it could mark thousands or start
 * decimals. */
bool comma_check(const char *text, Error *error);

/* Reads a number from 0 to 1, written as 0.375, 37.5% or 3/8. */
bool fraction_parse(const char *text, double *value, Error *error);

/* Whether `text` is meant as a duration rather than as a count, right or wrong. */
bool looks_like_duration(const char *text);

bool duration_parse(const char *text, double *seconds, Error *error);
void duration_write(double seconds, Text *text);
