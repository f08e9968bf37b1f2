/* Tells a pattern's format from its content, and not from the file's name. A wrong guess cannot go
 * unnoticed, because each reader refuses the characters that mark the other formats. */
#include "scan.h"

#include <string.h>

static bool refuse_unknown(PatternScan *scan)
{
    const Source *source = scan->source;
    const char *kind =
        starts_with(source->at, "PK\x03\x04") ? "a zip archive; unpack it and give the pattern inside"
        : starts_as_hdf5(source->at)          ? "an HDF5 file, which must be a plain file to serve as a state"
        : memchr(source->at, '\0', (size_t)(source->end - source->at)) ? "binary data, not a pattern"
                                                                       : NULL;
    if (kind)
        return refuse(scan->error, "it is %s", kind);
    Excerpt line = excerpt(source->at);
    size_t length = strcspn(source->at, "\n");
    line.text[length < 40 ? length : 40] = '\0';
    return refuse(scan->error,
                  "'%s' does not start a pattern in RLE, plaintext, Life 1.05 or 1.06, macrocell "
                  "or 0/1 matrix form; if it is a remark, put # before it",
                  line.text);
}

/* Whether the text is RLE without a header. RLE with many states may begin with any capital, even
 * plaintext's O and X. But only RLE has a $, or a ! after cells. */
static bool is_bare_rle(const char *text)
{
    size_t length = strspn(text, "0123456789.ABCDEFGHIJKLMNOPQRSTUVWXbopqrstuvwxy");
    return length > 0 && (text[length] == '$' || (text[length] == '!' && !*skip_spaces(text + length + 1)));
}

/* Text with no header: the first character that only one format has decides. */
static bool recognise_body(PatternScan *scan, Format *format)
{
    bool digits = false, letters = false, dots = false, line_start = true;
    for (const char *at = scan->source->at; at < scan->source->end; at++) {
        bool lone_end = *at == '!' && !dots && !*skip_spaces(at + 1);
        if (*at == '#' || (line_start && *at == '!' && !lone_end)) {
            at += strcspn(at, "\n");
            line_start = true;
            continue;
        }
        line_start = *at == '\n' || (line_start && is_space(*at));
        digits |= is_digit(*at);
        letters |= *at == 'o' || *at == 'x';
        dots |= *at == '.';
        if (digits && (*at == ',' || *at == ';'))
            break;
        if (*at && strchr("O*X", *at)) {
            *format = FORMAT_PLAINTEXT;
            return true;
        }
        if ((*at && strchr("b$Ay!", *at)) || (digits && letters)) {
            *format = FORMAT_RLE;
            return true;
        }
        if (!digits && !letters && !dots && !is_space(*at) && !(*at && strchr(",;\"-+", *at)))
            return refuse_unknown(scan);
    }
    *format = digits ? FORMAT_MATRIX : FORMAT_PLAINTEXT;
    return true;
}

/* dbLife places its pattern with the keys of its editor, as in "5k10h@!". We centre it instead. */
static bool is_dblife_command(const char *line)
{
    line += strspn(line, "0123456789hjkl");
    return *line == '@' && strchr("\n", line[1 + strspn(line + 1, "! \t")]);
}

bool recognise_format(PatternScan *scan, Format *format)
{
    Source *source = scan->source;
    if (source_look_ahead(source) && source->is_binary) {
        *format = FORMAT_NPY;
        return true;
    }
    for (;;) {
        /* The spaces before a first row are left in place: in a picture they may matter. */
        (void)source_look_ahead(source);
        const char *first = source->at + strspn(source->at, " \t\f\v");
        bool names_macrocell = starts_with(first, "[M2]");
        scan->says_macrocell |= names_macrocell;
        bool names_separator = starts_with(first, "sep="); /* Excel's first line of CSV */
        bool is_command = is_dblife_command(first);
        scan->has_counts |= is_command || *first == '!';
        if (*first == '\n' || names_macrocell || names_separator || is_command) {
            source_skip_line(source);
        } else if (scan->says_mcell && (*first != '#' || is_mcell_row(first))) {
            *format = FORMAT_MCELL;
            return true;
        } else if (*first == '#' || *first == '!') {
            TRY(read_comment(scan));
        } else {
            break;
        }
    }
    const char *body = skip_spaces(source->at);
    if (scan->says_macrocell)
        *format = FORMAT_MACROCELL;
    else if (apgcode_length(body))
        *format = FORMAT_APGCODE;
    else if (is_rle_header(body) || (!scan->says_life && is_bare_rle(body)))
        *format = FORMAT_RLE;
    else if (scan->says_life)
        *format = FORMAT_LIFE;
    else if (body == source->end)
        return refuse(scan->error, "it holds no cells, only comments or nothing at all");
    else if (*body == '[' && !is_letter(body[1]))
        *format = FORMAT_MATRIX;
    else if (!recognise_body(scan, format))
        return false;
    if (*format == FORMAT_PLAINTEXT && scan->has_block)
        *format = FORMAT_LIFE;
    return true;
}
