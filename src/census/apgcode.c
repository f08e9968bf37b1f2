/* A shape is spelt in strips of five rows, which are parted by "z". Each column of a strip is a digit in base
 * 32, with the top cell in its lowest bit, and runs of empty columns are shortened:
 *
 *     o o o     1 + 0 + 0 = 1
 *     . . o     1 + 0 + 4 = 5     so this glider is "153"
 *     . o .     1 + 2 + 0 = 3
 */
#include "apgcode.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789abcdefghijklmnopqrstuvwxyz";

/* An orientation flips the rows if bit 0 is set, flips the columns if bit 1 is, and transposes if bit 2 is.
 * One "y" spells up to LONGEST_BLANK empty columns. */
enum { ORIENTATIONS = 8, LONGEST_BLANK = 39, MOST_STARTS = 32 };

/* The lines at which a phase may be said to begin along one axis, and its length from there. */
typedef struct {
    int32_t starts[MOST_STARTS], count, length;
} AxisSpan;

/* Finds where a phase begins along one axis, and its length. On a torus it begins after its widest gap. A
 * phase that goes all the way round may have several widest gaps, and so several starts. */
static bool find_span(const Sector *sector, CellList cells, bool of_rows, BoundingBox box, AxisSpan *span,
                      Error *error)
{
    const SectorAxis *axis = of_rows ? &sector->down : &sector->across;
    int32_t low = of_rows ? box.top : box.left, high = of_rows ? box.bottom : box.right;
    span->starts[0] = low;
    span->count = 1;
    span->length = high - low + 1;
    if (!axis->wraps || 2 * span->length <= axis->size)
        return true;
    bool *is_used = memory_allocate(axis->size, sizeof *is_used, error);
    TRY(is_used);
    for (int64_t i = 0; i < cells.count; i++) {
        Offset at = sector_place(sector, cells.at[i]);
        is_used[of_rows ? at.row : at.column] = true;
    }
    span->length = INT32_MAX;
    for (int32_t line = low, previous = high - axis->size; line <= high; line++) {
        if (!is_used[line])
            continue;
        int32_t length = axis->size - (line - previous - 1);
        if (length < span->length)
            *span = (AxisSpan){.length = length};
        if (length == span->length && span->count++ < MOST_STARTS)
            span->starts[span->count - 1] = line;
        previous = line;
    }
    free(is_used);
    return true;
}

static char *spell_blanks(char *text, int blanks)
{
    for (; blanks >= 4; blanks -= (int)min64(blanks, LONGEST_BLANK)) {
        *text++ = 'y';
        *text++ = DIGITS[min64(blanks, LONGEST_BLANK) - 4];
    }
    if (blanks > 0)
        *text++ = "0wx"[blanks - 1];
    return text;
}

/* Spells `count` strips of `width` columns. Each byte of `strips` has the five cells of one column, with the
 * top one in the lowest bit. */
static void spell_strips(const uint8_t *strips, int64_t count, int64_t width, char *text)
{
    for (int64_t strip = 0; strip < count; strip++) {
        if (strip > 0)
            *text++ = 'z';
        int blanks = 0;
        for (int64_t column = 0; column < width; column++) {
            uint8_t digit = strips[strip * width + column];
            if (digit) {
                text = spell_blanks(text, blanks);
                *text++ = DIGITS[digit];
            }
            blanks = digit ? 0 : blanks + 1;
        }
    }
    *text = '\0';
}

static void spell(const Sector *sector, CellList cells, Region place, int orientation, char *text)
{
    bool transposes = orientation & 4;
    int64_t width = transposes ? place.rows : place.columns;
    int64_t count = divide_up(transposes ? place.columns : place.rows, STRIP_HEIGHT);
    uint8_t strips[MOST_STRIPS * WIDEST_OBJECT];
    memset(strips, 0, (size_t)(count * width));
    for (int64_t i = 0; i < cells.count; i++) {
        Offset at = sector_place(sector, cells.at[i]);
        int64_t row = at.row - place.row + (at.row < place.row ? sector->down.size : 0);
        int64_t column = at.column - place.column + (at.column < place.column ? sector->across.size : 0);
        row = orientation & 1 ? place.rows - 1 - row : row;
        column = orientation & 2 ? place.columns - 1 - column : column;
        int64_t down = transposes ? column : row, across = transposes ? row : column;
        strips[down / STRIP_HEIGHT * width + across] |= (uint8_t)(1 << down % STRIP_HEIGHT);
    }
    spell_strips(strips, count, width, text);
}

unsigned apgcode_foreign_orientations(const Stencil *stencil)
{
    unsigned foreign = 0;
    for (int orientation = 0; stencil->kind == STENCIL_MAP && orientation < ORIENTATIONS; orientation++)
        for (int cells = 0; cells < NEIGHBOURHOODS; cells++) {
            int turned = 0;
            for (int place = 0; place < 9; place++) {
                int row = orientation & 1 ? 2 - place / 3 : place / 3,
                    column = orientation & 2 ? 2 - place % 3 : place % 3;
                turned |= (cells >> place & 1) << (orientation & 4 ? 3 * column + row : 3 * row + column);
            }
            foreign |= (unsigned)(stencil->next[turned] != stencil->next[cells]) << orientation;
        }
    return foreign;
}

static void keep_best_spelling(const Sector *sector, CellList cells, Region place, char *best)
{
    for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
        if (sector->foreign_orientations >> orientation & 1)
            continue;
        char text[APGCODE_SIZE];
        spell(sector, cells, place, orientation, text);
        size_t length = strlen(text), best_length = strlen(best);
        if (!*best || length < best_length || (length == best_length && strcmp(text, best) < 0))
            memcpy(best, text, length + 1);
    }
}

static bool can_be_spelt(const AxisSpan *span)
{
    return span->length <= WIDEST_OBJECT && span->count <= MOST_STARTS;
}

/* The part of a code that follows its "x" or "ov_", such as "s4" or "q4". */
static ShortText kind_text(bool moves, int64_t period, int64_t population)
{
    if (moves)
        return short_text("q%" PRId64, period);
    return period > 1 ? short_text("p%" PRId64, period) : short_text("s%" PRId64, population);
}

bool apgcode_of(Isolation *isolation, const Sector *sector, const Object *object, char code[APGCODE_SIZE],
                Error *error)
{
    ShortText kind = kind_text(object_moves(object), object->period, object->cells.count);
    char *best = code + snprintf(code, APGCODE_SIZE, "x%s_", kind.text);
    isolation_run(isolation, sector, object->cells, 0);
    for (int phase = 0; phase < object->period; phase++) {
        if (phase > 0)
            isolation_step(isolation);
        BoundingBox box = sector_box(sector, isolation->cells);
        AxisSpan rows, columns;
        TRY(find_span(sector, isolation->cells, true, box, &rows, error));
        TRY(find_span(sector, isolation->cells, false, box, &columns, error));
        if (!can_be_spelt(&rows) || !can_be_spelt(&columns)) {
            (void)snprintf(code, APGCODE_SIZE, "ov_%s", kind.text);
            return true;
        }
        for (int i = 0; i < rows.count; i++)
            for (int j = 0; j < columns.count; j++)
                keep_best_spelling(sector, isolation->cells,
                                   (Region){rows.starts[i], columns.starts[j], rows.length, columns.length},
                                   best);
    }
    return true;
}

void apgcode_of_shape(const KnownShape *shape, unsigned foreign_orientations, char code[APGCODE_SIZE])
{
    const Sector sector = {.foreign_orientations = foreign_orientations,
                           .down.size = ISLAND_ROWS,
                           .across.size = ISLAND_COLUMNS,
                           .rows_per_cell = inverse_of(ISLAND_COLUMNS)};
    ShortText kind = kind_text(shape_moves(shape), shape->period, shape->population);
    char *best = code + snprintf(code, APGCODE_SIZE, "x%s_", kind.text);
    for (int64_t phase = 0; phase < shape->period; phase++, shape = shape->next) {
        CellIndex room[ISLAND_CELLS];
        Region place = {0, 0, bounds_length(shape->bounds, 0), bounds_length(shape->bounds, 1)};
        keep_best_spelling(&sector, (CellList){room, shape_list_cells(shape, 0, ISLAND_COLUMNS, room)}, place,
                           best);
    }
}
