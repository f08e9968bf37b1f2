/* An apgcode, such as xq4_153, is a kind with a number, and then the cells in strips of five rows. Each of
 * 0 to 9 and a to v is one column of a strip, with the top cell in its lowest bit. Of the other letters, w is
 * two empty columns, x is three, y with the next character is 4 to 39, and z begins the next strip. */
#include "scan.h"

#include <inttypes.h>
#include <string.h>

static const char DIGITS[] = "0123456789abcdefghijklmnopqrstuvwxyz";

enum { ROWS_PER_STRIP = 5 };

size_t apgcode_length(const char *text)
{
    if (text[0] != 'x' || !text[1] || !strchr("spq", text[1]) || !is_digit(text[2]))
        return 0;
    size_t prefix = 2 + strspn(text + 2, "0123456789");
    return text[prefix] == '_' ? prefix + 1 + strspn(text + prefix + 1, DIGITS) : 0;
}

/* Reads one character of DIGITS, and returns its value. At any other character it stays in place and
 * returns -1. */
static int take_digit(Source *source)
{
    int c = source_peek(source);
    const char *digit = c > 0 ? strchr(DIGITS, c) : NULL;
    source->at += digit != NULL;
    return digit ? (int)(digit - DIGITS) : -1;
}

bool read_apgcode(PatternScan *scan)
{
    Source *source = scan->source;
    const char *at = skip_spaces(source->at) + 2;
    bool is_still_life = at[-1] == 's';
    int64_t number = 0, population = 0;
    (void)take_integer(&at, &number);
    source->at += at + 1 - source->at;
    Cell next = {0, 0};
    for (int digit; (digit = take_digit(source)) >= 0;) {
        char letter = DIGITS[digit];
        if (letter == 'z') {
            next = (Cell){next.row + ROWS_PER_STRIP, 0};
        } else if (letter == 'y') {
            digit = take_digit(source);
            if (digit < 0)
                return refuse(scan->error, "in an apgcode, a digit or a small letter must follow each y");
            next.column += 4 + digit;
        } else if (letter >= 'w') {
            next.column += 2 + letter - 'w';
        } else {
            for (int row = 0; row < ROWS_PER_STRIP; row++)
                TRY(!(digit >> row & 1) || cells_add(&scan->cells, next.row + row, next.column, 1));
            population += __builtin_popcount((unsigned)digit);
            next.column++;
        }
    }
    while (skip_blanks(source) == '\n')
        (void)source_next(source);
    if (source_peek(source) != EOF)
        return refuse(scan->error, "%s has no meaning in an apgcode or after it",
                      character_name(source_peek(source)).text);
    return !is_still_life || population == number ||
           refuse(scan->error, "the apgcode names a still life of %" PRId64 " cells, but spells %" PRId64,
                  number, population);
}
