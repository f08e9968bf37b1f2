/* The spellings of a number:
 *
 *     numeral    12   .5   0,5   3.75e-1     a point or a comma before the decimals, and an exponent
 *     whole      a numeral with a whole value, whose digits may be in groups: 4,096  4 096  4'096  4_096
 *                0x1000   2^12   2**12   2^31-1
 *     fraction   a numeral, alone or before % or before / and a second one
 *
 * A numeral is rewritten as bare digits and a power of ten, and strtoull or strtod_l converts those. A whole
 * number never passes through a double, so all 64 bits of a seed count. */
#include "number.h"

#include "base/words.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The exact decimal form of any double is shorter than this. */
enum { LONGEST_NUMBER = 2000 };

/* Arithmetic stops here, far beyond every range. */
#define TOO_LARGE ((Whole)1 << 100)

typedef struct {
    char digits[LONGEST_NUMBER + 1];
    int64_t exponent;
} Numeral;

static bool take_numeral(const char **at, Numeral *numeral)
{
    size_t before = count_digits(*at);
    const char *decimals = *at + before + ((*at)[before] == '.' || (*at)[before] == ',');
    size_t after = count_digits(decimals);
    if (before + after == 0 || before + after > LONGEST_NUMBER)
        return false;
    *(char *)mempcpy(mempcpy(numeral->digits, *at, before), decimals, after) = '\0';
    *at = decimals + after;
    const char *power = *at + 1;
    numeral->exponent = 0;
    if (lower_case(**at) == 'e' && take_signed(&power, INT32_MAX, &numeral->exponent))
        *at = power;
    numeral->exponent -= (int64_t)after;
    return true;
}

bool decimal_take(const char **at, int shift, double *value)
{
    Numeral numeral;
    char plain[LONGEST_NUMBER + 32];
    if (!take_numeral(at, &numeral))
        return false;
    (void)snprintf(plain, sizeof plain, "%se%" PRId64, numeral.digits, numeral.exponent + shift);
    *value = strtod_l(plain, NULL, c_locale());
    return true;
}

ShortText decimal_text(double value)
{
    for (int digits = 15;; digits++) {
        ShortText result = short_text("%.*g", digits, value);
        if (digits == 17 || strtod_l(result.text, NULL, c_locale()) == value)
            return result;
    }
}

/* Spreadsheets and printf write 4,096E+03 where the comma starts decimals, and never put groups there. */
static bool is_printed_with_exponent(const char *text)
{
    return count_digits(text) == 1 && text[1] == ',' && count_digits(text + 2) == 3 &&
           (starts_with(text + 5, "e+") || starts_with(text + 5, "e-")) && count_digits(text + 7) == 2;
}

bool comma_check(const char *text, Error *error)
{
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
        const char *number = comma;
        while (number > text && is_digit(number[-1]))
            number--;
        int before = (int)(comma - text);
        if (number < comma && *number != '0' && count_digits(comma + 1) == 3 &&
            !is_printed_with_exponent(number))
            return refuse(error,
                          "this is ambiguous; write %.*s%s if the comma marks thousands, or %.*s.%s if it "
                          "starts decimals",
                          before, text, comma + 1, before, text, comma + 1);
    }
    return true;
}

bool fraction_parse(const char *text, double *value, Error *error)
{
    const char *at = text + (*text == '+');
    bool percent = strchr(text, '%') != NULL;
    bool ok = decimal_take(&at, percent ? -2 : 0, value);
    at = skip_spaces(at);
    if (ok && !*at && *value > 1 && *value <= 100)
        return refuse(error, "this is above 1; for a percentage write %s%%", excerpt(text).text);
    if (percent) {
        at += *at == '%';
    } else if (*at == '/') {
        at = skip_spaces(at + 1);
        const char *point = strpbrk(at, ".,");
        if (point && count_digits(point + 1) == 3)
            return refuse(error, "the divisor is ambiguous; write it with no point or comma");
        double divisor = 0;
        ok = ok && decimal_take(&at, 0, &divisor) && divisor > 0;
        *value = ok ? *value / divisor : 0;
    }
    if (!ok || *at || *value > 1)
        return refuse(error, "write a number from 0 to 1, such as 0.375, 37.5%% or 3/8");
    /* A comma can only mark thousands if a thousand times the value is still a fraction. */
    return *value > 0.001 || comma_check(text, error);
}

static bool take_whole(const char **at, int base, Whole *value)
{
    size_t length = base == 16 ? strspn(*at, "0123456789abcdefABCDEF") : count_digits(*at);
    errno = 0;
    *value = length ? strtoull(*at, NULL, base) : 0;
    *value = errno == ERANGE ? TOO_LARGE : *value;
    *at += length;
    return length > 0;
}

static Whole times_power(Whole value, Whole base, Whole exponent)
{
    for (int i = 0; i < exponent && i < 128; i++)
        value = base != 0 && value > TOO_LARGE / base ? TOO_LARGE : value * base;
    return value;
}

/* What follows the operator in 2^12, 2**12 or 2^31-1. */
static bool parse_power(const char *at, Whole base, Whole *value)
{
    Whole exponent, addend = 0;
    at = skip_spaces(at);
    bool ok = take_whole(&at, 10, &exponent);
    at = skip_spaces(at);
    int sign = *at == '-' ? -1 : *at == '+';
    at = skip_spaces(at + (sign != 0));
    ok = ok && (sign == 0 || take_whole(&at, 10, &addend));
    *value = times_power(1, base, exponent);
    *value = *value >= TOO_LARGE || addend >= TOO_LARGE ? TOO_LARGE : *value + sign * addend;
    return ok && !*at;
}

static bool parse_ungrouped(const char *text, Whole *value)
{
    const char *at = text;
    if (starts_with(text, "0x")) {
        at += 2;
        return take_whole(&at, 16, value) && !*at;
    }
    (void)take_whole(&at, 10, value);
    at = skip_spaces(at);
    if (*at == '^' || starts_with(at, "**"))
        return parse_power(at + (*at == '^' ? 1 : 2), *value, value);
    Numeral numeral;
    if (!take_numeral(&text, &numeral) || *text)
        return false;
    for (char *last = strchr(numeral.digits, '\0') - 1; last > numeral.digits && *last == '0'; last--) {
        *last = '\0';
        numeral.exponent++;
    }
    (void)take_whole(&(const char *){numeral.digits}, 10, value);
    *value = times_power(*value, 10, numeral.exponent);
    return numeral.exponent >= 0 || *value == 0;
}

static bool may_be_grouped(const char *text)
{
    return *text != '0' && count_digits(text) >= 1 && count_digits(text) <= 3 &&
           !is_printed_with_exponent(text);
}

/* The length of the mark at `at` if it stands between two groups of digits of `text`, or else 0. */
static size_t group_mark_length(const char *text, const char *at)
{
    if (*at == '_')
        return is_digit(at[1]);
    bool has_several_points = strchr(text, '.') != strrchr(text, '.'); /* 1.000.000 has only one meaning. */
    size_t length = *at == ',' || *at == '\'' || (has_several_points && *at == '.') ? 1
                    : starts_with(at, "\u2019")                                     ? strlen("\u2019")
                    : *at == '\n' || *at == '\t'                                    ? 0
                                                                                    : space_length(at);
    return length && may_be_grouped(text) && count_digits(at + length) == 3 ? length : 0;
}

static bool parse_unsigned(const char *text, Whole *value)
{
    char plain[LONGEST_NUMBER + 1];
    if (!is_digit(*text) || strlen(text) > LONGEST_NUMBER)
        return false;
    const char *first = text + count_digits(text), *at = first;
    char *end = mempcpy(plain, text, count_digits(text));
    for (size_t mark; *at == *first && (mark = group_mark_length(text, at)); at += count_digits(at)) {
        at += mark;
        end = mempcpy(end, at, count_digits(at));
    }
    memcpy(end, at, strlen(at) + 1);
    /* What marks groups cannot start decimals too: 1,000,00 has lost a digit. */
    return !(at > first && *at == *first && (*at == ',' || *at == '.')) && parse_ungrouped(plain, value);
}

static ShortText whole_text(Whole value)
{
    return short_text("%s%" PRIu64, value < 0 ? "-" : "", (uint64_t)(value < 0 ? -value : value));
}

bool whole_parse(const char *text, Whole low, Whole high, const char *or_word, Whole *value, Error *error)
{
    const char *at = text + (*text == '-' || *text == '+'), *mark = at + count_digits(at);
    bool has_one_group = may_be_grouped(at) && *mark && count_digits(mark + 1) == 3;
    int lead = (int)(mark - at);
    if (has_one_group && *mark == '.' && !mark[4])
        return refuse(error,
                      "this is ambiguous; write %.*s%s if the point marks thousands, or %.*s if it "
                      "starts decimals, since the number must be whole",
                      lead, at, mark + 1, lead, at);
    if (has_one_group && lower_case(mark[4]) == 'e' && !comma_check(text, error))
        return false;
    *value = 0;
    bool ok = parse_unsigned(at, value);
    if (*text == '-')
        *value = -*value;
    if (ok && *value >= low && *value <= high)
        return true;
    return refuse(error, "%s; write a whole number from %s to %s%s%s",
                  ok ? "this is out of range" : "this is not a whole number", whole_text(low).text,
                  whole_text(high).text, or_word ? ", or " : "", or_word ? or_word : "");
}
