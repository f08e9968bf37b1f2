/* A pattern is read twice and never held. The first scan checks it and finds its box and digest, which the
 * settings and the plan need. The second hands its cells to a sink, and must find the same box and digest. */
#include "pattern/pattern.h"

#include "base/arithmetic.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "builtin.h"
#include "digest.h"
#include "macrocell.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_PATTERN_BYTES (INT64_C(8) << 30)

/* What a scan finds. */
typedef struct {
    PatternInfo info;
    PatternBounds box;         /* in the reader's coordinates */
    uint64_t placeless_digest; /* the digest before keep_place_in_universe */
} Outline;

struct Pattern {
    char *value;
    Source *source; /* stays open, so that a file replaced between the scans is still the same one */
    Macrocell tree;
    Outline first;
    PatternInfo info;
    char rule[LONGEST_HEADER], neighbours[LONGEST_HEADER];
    uint64_t live_digest;   /* the digest if each item of a NumPy array is only alive or dead */
    uint64_t states_digest; /* the digest if the items are states; the same if all are 0 or 1 */
    int array_states;
    DigestTables tables;
    PatternScan scan;
};

bool pattern_is_inline(const char *value)
{
    if (!*value || *value == '/' || starts_with(value, "./") || starts_with(value, "../") ||
        starts_with(value, "~/"))
        return false;
    return builtin_text(value) || !value[apgcode_length(value)] || strrchr(value, '\0')[-1] == '!' ||
           strchr(value, '\n') || (*value == '[' && !value[strspn(value, "[]0123456789.,; \t")]);
}

Excerpt pattern_label(const char *value)
{
    size_t length = strlen(value), room = sizeof(Excerpt) - sizeof "...";
    if (length <= room || pattern_is_inline(value))
        return excerpt(value);
    Excerpt label;
    (void)snprintf(label.text, sizeof label.text, "...%s", value + length - room);
    return label;
}

static PatternScan *begin_scan(Pattern *pattern, Error *error)
{
    PatternScan *scan = &pattern->scan;
    memset(scan, 0, sizeof *scan);
    scan->source = pattern->source;
    scan->error = scan->cells.error = error;
    scan->cells.tables = &pattern->tables;
    scan->cells.state = scan->cells.highest_state = 1;
    scan->array_states = pattern->array_states;
    scan->block = (Cell){LIFE_MIDDLE, LIFE_MIDDLE};
    return scan;
}

static bool read_cells(Pattern *pattern, Format format)
{
    static bool (*const readers[])(PatternScan *) = {
        [FORMAT_RLE] = read_rle,        [FORMAT_PLAINTEXT] = read_plaintext,
        [FORMAT_LIFE] = read_life,      [FORMAT_MATRIX] = read_matrix,
        [FORMAT_NPY] = read_npy,        [FORMAT_MCELL] = read_mcell,
        [FORMAT_APGCODE] = read_apgcode};
    PatternScan *scan = &pattern->scan;
    if (format != FORMAT_MACROCELL)
        return readers[format](scan);
    return scan->cells.sink ? cells_changed(scan->error) : macrocell_read(&pattern->tree, scan);
}

/* Decides whether a Life 1.05, Life 1.06 or macrocell file has a position. These formats give each cell's
 * coordinates. If the file's rule gives a size, the coordinates say how far the pattern is from the edges,
 * so it keeps its place. Otherwise the pattern is centred. The exception is a macrocell file with a #CXRLE
 * position, such as our export, which is meant to stay in its place. */
static void keep_place_in_universe(const PatternScan *scan, Format format, PatternBounds box,
                                   PatternInfo *info)
{
    ParsedRule rule;
    Error unsupported;
    if ((format != FORMAT_LIFE && format != FORMAT_MACROCELL) || info->rows == 0)
        return;
    if (!rule_parse(scan->rule, &rule, &unsupported) || !rule.has_size) {
        info->has_position = format == FORMAT_MACROCELL && scan->has_position;
        info->position = info->has_position ? scan->position : info->position;
        return;
    }
    Cell position =
        format == FORMAT_LIFE ? (Cell){box.top - LIFE_MIDDLE, box.left - LIFE_MIDDLE} : scan->position;
    info->has_position = position.row != -(info->rows / 2) || position.column != -(info->columns / 2);
    if (info->has_position)
        info->position = position;
}

static bool describe(PatternScan *scan, Format format, Outline *outline)
{
    const Cells *cells = &scan->cells;
    PatternBounds box = format == FORMAT_LIFE || format == FORMAT_MCELL || format == FORMAT_APGCODE
                            ? cells->live
                            : (PatternBounds){0, 0, max64(scan->rows, cells->live.bottom),
                                              max64(scan->columns, cells->live.right)};
    PatternInfo info = {.rows = box.bottom - box.top,
                        .columns = box.right - box.left,
                        .population = cells->population,
                        .highest_state = cells->highest_state};
    if (format == FORMAT_RLE && scan->has_position) {
        info.has_position = true;
        info.position = scan->position;
    }
    choose_rule(scan);
    uint64_t sum = digest_moved_back(cells->tables, cells->sum, (uint64_t)box.top, (uint64_t)box.left);
    uint64_t placeless_digest = digest_finish(sum, &info);
    keep_place_in_universe(scan, format, box, &info);
    info.digest = digest_finish(sum, &info);
    *outline = (Outline){info, box, placeless_digest};
    return max64(info.rows, info.columns) <= MAX_SIDE || refuse_too_large(scan);
}

static bool run_scan(Pattern *pattern, Outline *outline, Error *error)
{
    PatternScan *scan = &pattern->scan;
    Format format = FORMAT_RLE;
    if (recognise_format(scan, &format) && read_cells(pattern, format) && cells_finish(&scan->cells) &&
        describe(scan, format, outline) && source_finish(pattern->source, error))
        return true;
    if (scan->cells.sink_failed)
        return false;
    /* If the file could not be read to its end, that failure is the real cause, and replaces the reader's
     * message. */
    (void)source_check(pattern->source, error);
    ShortText line =
        short_text(", line %" PRId64, scan->fault_line ? scan->fault_line : pattern->source->line);
    error_prefix(error, "pattern %s%s: ", pattern_label(pattern->value).text,
                 format == FORMAT_NPY ? "" : line.text);
    return false;
}

static void add_hint(const char *path, Error *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *builtin = builtin_suggestion(name);
    if (builtin)
        error_set(error, error->status, "%s; did you mean the built-in pattern %s?", error->message, builtin);
    else if (!strchr(name, '.'))
        error_set(error, error->status, "%s; --help lists the built-in patterns, and RLE text ends in '!'",
                  error->message);
}

static bool open_source(Pattern *pattern, Error *error)
{
    const char *value = pattern->value, *builtin = builtin_text(value);
    pattern->source = pattern_is_inline(value) ? source_from_string(builtin ? builtin : value, error)
                                               : source_open(value, MAX_PATTERN_BYTES, error);
    if (pattern->source) {
        pattern->source->binary_signature = NPY_SIGNATURE;
        return true;
    }
    error_prefix(error, "pattern %s: ", pattern_label(value).text);
    if (error->status == STATUS_BAD_INPUT && access(value, F_OK) != 0)
        add_hint(value, error);
    return false;
}

static bool examine(Pattern *pattern, const Log *log, Error *error)
{
    digest_prepare(&pattern->tables);
    const PatternScan *scan = begin_scan(pattern, error);
    TRY(run_scan(pattern, &pattern->first, error));
    pattern->info = pattern->first.info;
    pattern->live_digest = pattern->info.digest;
    pattern->states_digest = pattern->info.digest + scan->items_hash;
    memcpy(pattern->rule, scan->rule, sizeof pattern->rule);
    pattern->info.rule = *pattern->rule ? pattern->rule : NULL;
    memcpy(pattern->neighbours, scan->listed_neighbours, sizeof pattern->neighbours);
    pattern->info.neighbours = *pattern->neighbours ? pattern->neighbours : NULL;
    for (const char *digit = scan->generation.text; *digit; digit++)
        pattern->info.is_odd_generation = is_digit(*digit) && (*digit - '0') % 2;
    Excerpt label = pattern_label(pattern->value);
    if (scan->cut_short)
        log_warning(log, "pattern %s %s, so it may be cut short", label.text,
                    pattern->tree.nodes ? "does not end in its largest node" : "has no '!' at its end");
    if (scan->generation.text[strspn(scan->generation.text, "0")])
        log_note(log, "The pattern %s was saved at generation %s; this run counts from 0.", label.text,
                 scan->generation.text);
    return true;
}

Pattern *pattern_open(const char *value, const Log *log, Error *error)
{
    Pattern *pattern = memory_allocate(1, sizeof *pattern, error);
    if (!pattern)
        return NULL;
    pattern->value = memory_copy_text(value, error);
    if (!pattern->value || !open_source(pattern, error) || !examine(pattern, log, error)) {
        pattern_close(pattern);
        return NULL;
    }
    return pattern;
}

const PatternInfo *pattern_info(const Pattern *pattern)
{
    return &pattern->info;
}

bool pattern_fit_states(Pattern *pattern, int states, Error *error)
{
    int array_states = states > 2 ? states : 0;
    if (pattern->states_digest == pattern->live_digest || array_states == pattern->array_states)
        return true;
    pattern->array_states = array_states;
    pattern->info.digest = pattern->states_digest;
    begin_scan(pattern, error);
    TRY(source_rewind(pattern->source, error));
    TRY(run_scan(pattern, &pattern->first, error));
    pattern->info.highest_state = pattern->first.info.highest_state;
    return true;
}

bool pattern_adopt_digest(Pattern *pattern, uint64_t digest)
{
    if (digest == pattern->live_digest || digest == pattern->states_digest) {
        pattern->info.digest = pattern->states_digest = digest;
    } else if (digest != pattern->info.digest && digest == pattern->first.placeless_digest) {
        pattern->info.has_position = false;
        pattern->info.digest = digest;
    }
    return digest == pattern->info.digest;
}

bool pattern_stream(Pattern *pattern, PatternSink sink, void *context, Error *error)
{
    PatternScan *scan = begin_scan(pattern, error);
    scan->cells.sink = sink;
    scan->cells.context = context;
    scan->cells.expected = pattern->first.box;
    scan->cells.highest_expected = pattern->info.highest_state;
    if (pattern->tree.nodes)
        return macrocell_stream(&pattern->tree, &scan->cells) && cells_finish(&scan->cells);
    if (source_rewind(pattern->source, error)) {
        Outline second;
        TRY(run_scan(pattern, &second, error));
        if (second.info.digest == pattern->first.info.digest &&
            !memcmp(&second.box, &pattern->first.box, sizeof second.box) &&
            strcmp(scan->rule, pattern->rule) == 0)
            return true;
        (void)cells_changed(error);
    }
    error_prefix(error, "pattern %s: ", pattern_label(pattern->value).text);
    return false;
}

bool pattern_is_tree(const Pattern *pattern)
{
    return macrocell_is_packable(&pattern->tree);
}

bool pattern_pack(const Pattern *pattern, PackedTree *packed, Error *error)
{
    return macrocell_pack(&pattern->tree, packed, error);
}

void pattern_close(Pattern *pattern)
{
    if (!pattern)
        return;
    source_close(pattern->source);
    macrocell_free(&pattern->tree);
    free(pattern->value);
    free(pattern);
}
