/* NumPy's .npy format:
 *
 *     \x93NUMPY  major minor  length  {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }  items
 *
 * The length of the header is little-endian, in two bytes for version 1 and in four for versions 2 and 3.
 * The items follow row by row, or column by column in Fortran order. Under a rule with two states, any item
 * but zero is a live cell. Under a rule with more, each item is a state. */
#include "base/bits.h"
#include "scan.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* NumPy itself refuses a header that is longer than this. */
enum { LONGEST_NPY_HEADER = 10000 };

typedef struct {
    char kind; /* NumPy's letter: b, i, u, f or c */
    int64_t item_size;
    bool is_big_endian, is_fortran_order;
} ArrayForm;

static bool refuse_header(PatternScan *scan)
{
    return refuse(scan->error, "its .npy header is corrupt or cut short; write it again with numpy.save");
}

/* Returns what follows 'key': in the header, or an empty text. */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at || !at[strlen(key)])
        return "";
    const char *colon = skip_spaces(at + strlen(key) + 1); /* after the key's closing quote */
    return *colon == ':' ? skip_spaces(colon + 1) : "";
}

static bool is_readable(const ArrayForm *form)
{
    int64_t size = form->kind == 'c' && form->item_size % 2 == 0 ? form->item_size / 2 : form->item_size;
    bool is_word = size == 2 || size == 4 || size == 8;
    if (form->kind == 'f' || form->kind == 'c')
        return is_word || size == sizeof(long double);
    return (form->kind == 'b' && size == 1) ||
           ((form->kind == 'i' || form->kind == 'u') && (is_word || size == 1));
}

static bool parse_dtype(PatternScan *scan, const char *value, ArrayForm *form)
{
    if (!*value || !strchr("'\"[(", *value))
        return refuse_header(scan);
    const char *at = value + 1;
    form->is_big_endian = *at == '>';
    at += *at && strchr("<>|=", *at);
    form->kind = *at;
    at += *at != '\0';
    if (take_digits(&at, INT32_MAX, &form->item_size) && *at == *value && is_readable(form))
        return true;
    const char *content = *value == '[' || *value == '(' || form->kind == 'V' ? "records"
                          : form->kind == 'O'                                 ? "Python objects"
                          : form->kind == 'S' || form->kind == 'U'            ? "strings"
                          : lower_case(form->kind) == 'm'                     ? "dates or times"
                                                                              : "items of an unknown type";
    return refuse(scan->error, "the array holds %s; save booleans or numbers, as with array.astype(bool)",
                  content);
}

static bool parse_shape(PatternScan *scan, const char *at)
{
    if (*at++ != '(')
        return refuse_header(scan);
    int64_t sides[2] = {0}, side;
    int dimensions = 0;
    for (; take_integer(&at, &side) && side >= 0; dimensions++) {
        sides[dimensions % 2] = side;
        at = skip_spaces(at + (*at == 'L')); /* Python 2 wrote 3L. */
        at += *at == ',';
    }
    if (*at != ')')
        return refuse_header(scan);
    if (dimensions != 2)
        return refuse(scan->error,
                      "the array is %d-dimensional; a pattern has 2 dimensions, rows and columns",
                      dimensions);
    scan->rows = sides[0];
    scan->columns = sides[1];
    if (min64(sides[0], sides[1]) == 0)
        return refuse(scan->error, "the array is empty: its shape is (%" PRId64 ", %" PRId64 ")", sides[0],
                      sides[1]);
    return max64(sides[0], sides[1]) <= MAX_SIDE || refuse_too_large(scan);
}

static bool read_header(PatternScan *scan, ArrayForm *form)
{
    enum { VERSION_AT = sizeof NPY_SIGNATURE - 1, LENGTH_AT = VERSION_AT + 2 };
    Source *source = scan->source;
    if (source->end - source->at < LENGTH_AT + 4)
        return refuse_header(scan);
    int major = (unsigned char)source->at[VERSION_AT], minor = (unsigned char)source->at[VERSION_AT + 1];
    if (major < 1 || major > 3 || minor != 0)
        return refuse(scan->error, "it has .npy format version %d.%d; versions 1.0 to 3.0 are supported",
                      major, minor);
    uint32_t length = 0;
    size_t length_size = major == 1 ? 2 : 4;
    memcpy(&length, source->at + LENGTH_AT, length_size);
    source->at += LENGTH_AT + length_size;
    if (length > LONGEST_NPY_HEADER)
        return refuse(scan->error, "its .npy header is longer than the limit of %d bytes",
                      LONGEST_NPY_HEADER);
    if (length > source->end - source->at)
        return refuse_header(scan);
    char header[LONGEST_NPY_HEADER + 1];
    memcpy(header, source->at, length);
    header[length] = '\0';
    source->at += length;
    const char *order = find_value(header, "fortran_order");
    form->is_fortran_order = starts_with(order, "True");
    return parse_dtype(scan, find_value(header, "descr"), form) &&
           parse_shape(scan, find_value(header, "shape")) &&
           (form->is_fortran_order || starts_with(order, "False") || refuse_header(scan));
}

/* IEEE 754's numbers of 16 bits, for which C11 has no type. */
static long double half_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    long double size = exponent == 31
                           ? (fraction ? NAN : INFINITY)
                           : ldexp(fraction + (exponent ? 1024 : 0), (exponent ? exponent : 1) - 25);
    return bits >> 15 ? -size : size;
}

/* An item, or one part of a complex one. */
static long double value_of(const ArrayForm *form, const char *bytes, int64_t size)
{
    union {
        char bytes[sizeof(long double)];
        uint64_t bits;
        float single;
        double twice;
        long double
            extended; /* The file does not say which kind it has, so, like NumPy, we take this machine's. */
    } number = {{0}};
    for (int64_t i = 0; i < size; i++)
        number.bytes[i] = bytes[form->is_big_endian ? size - 1 - i : i];
    if (form->kind == 'b')
        return number.bits != 0;
    if (form->kind == 'i' && number.bits >> (8 * size - 1))
        return (int64_t)(number.bits | ~low_bits(8 * size));
    if (form->kind == 'i' || form->kind == 'u')
        return number.bits;
    return size == 2   ? half_value(number.bits)
           : size == 4 ? number.single
           : size == 8 ? number.twice
                       : number.extended;
}

static bool read_item(PatternScan *scan, const ArrayForm *form, Cell cell)
{
    Source *source = scan->source;
    if (source->end - source->at < form->item_size &&
        (!source_look_ahead(source) || source->end - source->at < form->item_size))
        return refuse(scan->error, "the array is cut short at row %" PRId64 ", column %" PRId64, cell.row,
                      cell.column);
    int64_t size = form->kind == 'c' ? form->item_size / 2 : form->item_size;
    long double real = value_of(form, source->at, size);
    long double imaginary = form->kind == 'c' ? value_of(form, source->at + size, size) : 0;
    source->at += form->item_size;
    if (isnan(real) || isnan(imaginary))
        return refuse(scan->error,
                      "the array has NaN at row %" PRId64 ", column %" PRId64
                      ", which is neither dead nor alive; "
                      "replace it, as with numpy.nan_to_num",
                      cell.row, cell.column);
    if (real == 0 && imaginary == 0)
        return true;
    if (real != 1 || imaginary != 0)
        scan->items_hash +=
            mix64(mix64((uint64_t)(cell.row << 32 | cell.column)) + (uint64_t)fminl(fabsl(real), 256));
    int states = scan->array_states;
    if (states && (imaginary != 0 || real < 0 || real >= states || real != (int)real))
        return refuse(
            scan->error,
            "the item at row %" PRId64 ", column %" PRId64 " is %Lg%s, but the rule has the states 0 to %d",
            cell.row, cell.column, real, imaginary != 0 ? " with an imaginary part" : "", states - 1);
    return cells_use_state(&scan->cells, states ? (int)real : 1) &&
           cells_add(&scan->cells, cell.row, cell.column, 1);
}

bool read_npy(PatternScan *scan)
{
    ArrayForm form = {0};
    TRY(read_header(scan, &form));
    bool by_columns = form.is_fortran_order;
    int64_t lines = by_columns ? scan->columns : scan->rows;
    int64_t length = by_columns ? scan->rows : scan->columns;
    for (int64_t line = 0; line < lines; line++)
        for (int64_t i = 0; i < length; i++)
            if (!read_item(scan, &form, by_columns ? (Cell){i, line} : (Cell){line, i}))
                return false;
    return source_peek(scan->source) == EOF ||
           refuse(scan->error, "more data follows the array; save one array to a file");
}
