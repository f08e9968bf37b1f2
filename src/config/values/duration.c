/* A duration is amounts with falling units, as in 23h30m, or one of Slurm's forms. Those of Slurm's that
 * other programs read differently, a bare 90 and 1:30, are refused as ambiguous. */
#include "base/arithmetic.h"
#include "base/words.h"
#include "number.h"

#include <inttypes.h>
#include <string.h>

#define LONGEST_DURATION (10000 * 86400.0)

static const struct {
    double seconds;
    const char *names[5];
} units[] = {{86400, {"d", "day", "days"}},
             {3600, {"h", "hr", "hrs", "hour", "hours"}},
             {60, {"m", "min", "mins", "minute", "minutes"}},
             {1, {"s", "sec", "secs", "second", "seconds"}},
             {0.001, {"ms"}}};

/* Returns an index into `units`, or -1. */
static int take_unit(const char **at)
{
    size_t length = 0;
    while (is_letter((*at)[length]))
        length++;
    for (int unit = 0; unit < COUNT_OF(units); unit++)
        for (int i = 0; i < COUNT_OF(units[unit].names) && units[unit].names[i]; i++)
            if (strlen(units[unit].names[i]) == length && starts_with(*at, units[unit].names[i])) {
                *at += length;
                return unit;
            }
    return -1;
}

bool looks_like_duration(const char *text)
{
    if (starts_with(text, "0x"))
        return false;
    size_t digits = count_digits(text);
    return strpbrk(text, ":dhmsDHMS") || (digits > 0 && text[digits] == '-');
}

static bool parse_with_units(const char *at, double *seconds)
{
    *seconds = 0;
    for (int previous = -1; *at; at = skip_spaces(at)) {
        double amount;
        if (!decimal_take(&at, 0, &amount))
            return false;
        at = skip_spaces(at);
        int unit = take_unit(&at);
        if (unit <= previous)
            return false;
        previous = unit;
        *seconds += amount * units[unit].seconds;
    }
    return true;
}

/* H:M:S, D-H, D-H:M or D-H:M:S. */
static bool parse_slurm(const char *at, double *seconds)
{
    bool has_days = strchr(at, '-') != NULL;
    *seconds = 0;
    for (int unit = has_days ? 0 : 1; unit <= 3; unit++) {
        int64_t amount;
        if (!take_digits(&at, INT64_MAX, &amount))
            return false;
        *seconds += (double)amount * units[unit].seconds;
        if (!*at)
            return unit == 3 || (has_days && unit > 0);
        if (*at++ != (unit == 0 ? '-' : ':'))
            return false;
    }
    return false;
}

static bool check_unambiguous(const char *text, Error *error)
{
    const char *at = text;
    double amount;
    Excerpt shown = excerpt(text);
    if (decimal_take(&at, 0, &amount) && !*at)
        return refuse(
            error,
            "without a unit this is ambiguous; write %ss for seconds, %sm for minutes or %sh for hours",
            shown.text, shown.text, shown.text);
    int lead = (int)count_digits(shown.text);
    const char *rest = shown.text + lead + 1;
    size_t more = shown.text[lead] ? count_digits(rest) : 0;
    if (lead > 0 && shown.text[lead] == ':' && more > 0 && !rest[more])
        return refuse(
            error,
            "this is ambiguous; write %.*sh%sm for hours and minutes, or %.*sm%ss for minutes and seconds",
            lead, text, rest, lead, text, rest);
    return comma_check(text, error);
}

bool duration_parse(const char *text, double *seconds, Error *error)
{
    TRY(check_unambiguous(text, error));
    if (!parse_slurm(text, seconds) && !parse_with_units(text, seconds))
        return refuse(error, "write a duration such as 90s, 10m, 23h30m, 1:30:00 or 2-12:00:00");
    return (*seconds > 0 && *seconds <= LONGEST_DURATION) ||
           refuse(error, "write a duration above 0s and of at most 10000d");
}

void duration_write(double seconds, Text *text)
{
    int64_t left = (int64_t)seconds;
    if ((double)left != seconds) {
        text_printf(text, "%ss", decimal_text(seconds).text);
        return;
    }
    for (int unit = 0; left > 0; unit++) {
        int64_t size = (int64_t)units[unit].seconds;
        if (left >= size)
            text_printf(text, "%" PRId64 "%s", left / size, units[unit].names[0]);
        left %= size;
    }
}
