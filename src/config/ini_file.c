/* The lines of a config file. Each is a [section], a key with its value, a comment, or a title above them
 * all. The reader looks one line ahead, because some values go on over indented lines. */
#include "ini_file.h"

#include "base/memory.h"
#include "base/source.h"
#include "base/words.h"
#include "config/values/quoting.h"
#include "pattern/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONFIG_BYTES = 16 << 20 };

typedef struct {
    Layer *layer;
    Error *error;
    char *rest;        /* the text after `next` */
    char *next;        /* the next line with anything on it but a comment, or NULL */
    int64_t next_line; /* its number */
    const char *section;
    bool has_begun; /* a section or a setting has come, so a title no longer can */
    const char *title;
    int64_t title_line;
} IniReader;

static void advance(IniReader *reader)
{
    while ((reader->next = strsep(&reader->rest, "\n"))) {
        reader->next_line++;
        char first = *skip_spaces(reader->next);
        if (first && first != '#' && first != ';')
            return;
    }
}

/* Puts the file and the line in front of the error's message. It always returns false. */
static bool at_line(IniReader *reader, int64_t line)
{
    error_prefix(reader->error, "%s, line %" PRId64 ": ", reader->layer->file, line);
    return false;
}

static bool is_heading(const char *line)
{
    return *line == '[' && is_letter(*skip_spaces(line + 1));
}

static bool is_assignment(const char *line)
{
    if (!is_letter(*line) || is_rle_header(line))
        return false;
    while (is_letter(*line) || is_digit(*line) || (*line && strchr("_-. \t", *line)))
        line++;
    line = skip_spaces(line);
    return *line == '=' || *line == ':';
}

/* Whether the next line continues a value. That line must be indented. As a whole file may be indented,
 * the line must also look like neither a heading nor a setting. */
static bool next_continues(const IniReader *reader)
{
    const char *text = reader->next ? skip_spaces(reader->next) : NULL;
    return text != reader->next && !is_heading(text) && !is_assignment(text);
}

static bool gather_value(IniReader *reader, const Setting *setting, bool is_list, char *piece, int64_t line,
                         Text *value)
{
    for (;;) {
        piece = is_list && quotes_first_of_list(piece) ? value_unquoted(piece)
                                                       : value_in_file(piece, reader->error);
        if (!piece) {
            error_prefix(reader->error, "%s: ", setting->name);
            return at_line(reader, line);
        }
        text_printf(value, "%s%s", value->length ? "\n" : "", piece);
        if (!(is_list || setting->flags & MULTI_LINE) || !next_continues(reader))
            return true;
        piece = reader->next;
        line = reader->next_line;
        advance(reader);
    }
}

static bool read_setting(IniReader *reader, const char *key, char *rest, int64_t line)
{
    bool is_list;
    const Setting *setting = setting_find_given(reader->section, key, &is_list, reader->error);
    if (!setting)
        return at_line(reader, line);
    Text value = {0};
    if (!gather_value(reader, setting, is_list, rest, line, &value)) {
        text_discard(&value);
        return false;
    }
    char *text = text_finish(&value, reader->error);
    bool ok =
        text && (is_list ? layer_add_list : layer_add)(reader->layer, setting, text, line, reader->error);
    free(text);
    return ok;
}

static bool refuse_pattern(IniReader *reader, const char *format, int64_t line)
{
    error_set(reader->error, STATUS_BAD_INPUT,
              "this is %s pattern, not a config; give it as start.pattern=FILE", format);
    return at_line(reader, line);
}

static bool read_line(IniReader *reader, char *text, int64_t line)
{
    const char *format = is_rle_header(text)           ? "an RLE"
                         : starts_with(text, "[M2]")   ? "a macrocell"
                         : starts_with(text, "!Name:") ? "a plaintext"
                                                       : NULL;
    if (format && !*reader->section)
        return refuse_pattern(reader, format, line);
    bool heading = is_heading(text);
    char *end = strpbrk(text, heading ? "]" : "=:");
    if (!end && !heading && !reader->has_begun) {
        reader->title_line = reader->title ? reader->title_line : line;
        reader->title = reader->title ? reader->title : text;
        return true;
    }
    if (!end || memchr(text, ';', (size_t)(end - text)) ||
        (heading ? !strchr("#;", *skip_spaces(end + 1)) : *text == '[')) {
        error_set(
            reader->error, STATUS_BAD_INPUT,
            "cannot read '%s'; write [section] or key = value on a line of its own, and # before a comment",
            excerpt(text).text);
        return at_line(reader, line);
    }
    *end = '\0';
    reader->has_begun = true;
    if (!heading)
        return read_setting(reader, trim(text), end + 1, line);
    reader->section = trim(text + 1);
    return section_check(reader->section, reader->error) || at_line(reader, line);
}

static bool check_title(IniReader *reader)
{
    const char *title = reader->title;
    if (reader->has_begun) {
        log_warning(reader->layer->log,
                    "%s, line %" PRId64 ": '%s' is taken for a title and ignored; put # before it",
                    reader->layer->file, reader->title_line, excerpt(title).text);
        return true;
    }
    if (*title == '!' || !title[strspn(title, "0123456789.*boOX$![],;- \t")])
        return refuse_pattern(reader, strchr(title, '$') ? "an RLE" : "a", reader->title_line);
    error_set(reader->error, STATUS_BAD_INPUT,
              "this is not a config: it has no [section] and no key = value");
    return at_line(reader, reader->title_line);
}

/* Reads all lines of a config into the layer. It overwrites parts of `text`. */
static bool parse_ini(Layer *layer, char *text, Error *error)
{
    IniReader reader = {.layer = layer, .error = error, .rest = text, .section = ""};
    advance(&reader);
    if (!reader.next)
        log_warning(layer->log, "%s has no settings in it; check that it is the right file", layer->file);
    while (reader.next) {
        char *line = reader.next + (skip_spaces(reader.next) - reader.next);
        int64_t number = reader.next_line;
        advance(&reader);
        TRY(read_line(&reader, line, number));
    }
    return !reader.title || check_title(&reader);
}

static bool check_is_text(const Source *source, Error *error)
{
    if (starts_as_hdf5(source->at))
        return refuse(
            error, "it is an HDF5 file, not a config; give a state as --restart=FILE or start.pattern=FILE");
    return !memchr(source->at, '\0', (size_t)(source->end - source->at)) ||
           refuse(error, "it holds binary data; a config is plain text");
}

/* Reads a config from the source, and closes the source. That is NULL if it could not be opened, and
 * `error` then says why. */
static bool read_source(Layer *layer, Source *source, const char *name, Error *error)
{
    Text whole = {0};
    bool ok = source != NULL;
    while (ok && source_look_ahead(source) && (ok = check_is_text(source, error))) {
        text_append(&whole, source->at, (size_t)(source->end - source->at));
        source->at = source->end;
    }
    ok = ok && source_check(source, error);
    source_close(source);
    if (!ok) {
        text_discard(&whole);
        error_prefix(error, "config file %s: ", name);
        return false;
    }
    char *text = text_finish(&whole, error);
    TRY(text);
    layer->file = memory_copy_text(name, error);
    ok = layer->file && parse_ini(layer, text, error);
    free(text);
    return ok;
}

bool layer_read_text(Layer *layer, const char *text, const char *name, Error *error)
{
    return read_source(layer, source_from_string(text, error), name, error);
}

bool layer_read_file(Layer *layer, const char *path, Error *error)
{
    Source *source = source_open(path, MAX_CONFIG_BYTES, error);
    /* A pipe, or /dev/stdin, has no folder that a user would think of. */
    const char *slash = strrchr(path, '/');
    if (source && source->file_size > 0 && slash && strcmp(path, "/dev/stdin") != 0 &&
        !starts_with(path, "/dev/fd/")) {
        layer->folder = memory_copy_text(path, error);
        if (!layer->folder) {
            source_close(source);
            return false;
        }
        layer->folder[slash - path + 1] = '\0';
    }
    return read_source(layer, source, path, error);
}
