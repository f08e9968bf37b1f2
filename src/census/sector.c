#include "sector.h"

#include "number_set.h"

#include "base/heartbeat.h"
#include "base/memory.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { OVERLAP = SECTOR_MARGIN + SECTOR_FRINGE };

/* The number of sectors along an axis of this length. A long, narrow universe is one sector if its area is
 * small enough. */
static int64_t parts_along(const Universe *universe, int64_t length)
{
    int64_t framed_side = LONGEST_WHOLE_SIDE + 2;
    bool all_fits = (universe->rows + 2) * (universe->columns + 2) <= framed_side * framed_side;
    return all_fits || length <= LONGEST_WHOLE_SIDE ? 1 : divide_up(length, SECTOR_STRIDE);
}

static SectorAxis axis_of(const Universe *universe, int64_t length, int64_t part)
{
    bool is_torus = universe->boundary == BOUNDARY_TORUS, is_cut = parts_along(universe, length) > 1;
    if (is_torus && !is_cut)
        return (SectorAxis){.size = (int32_t)length, .own_end = (int32_t)length, .wraps = true};
    int64_t own_low = part * SECTOR_STRIDE,
            own_end = is_cut ? min64(own_low + SECTOR_STRIDE, length) : length;
    int64_t low = own_low - OVERLAP, end = own_end + OVERLAP;
    if (!is_torus) {
        low = max64(low, 0);
        end = min64(end, length);
    }
    int64_t origin = low - 1;
    return (SectorAxis){.origin = origin,
                        .size = (int32_t)(end + 1 - origin),
                        .own_low = (int32_t)(own_low - origin),
                        .own_end = (int32_t)(own_end - origin),
                        .is_cut = is_cut};
}

/* An axis for a pattern on the plane that fits in one sector. The `count` lines from `first` on lie in the
 * middle of the lines that the sector answers for. */
static SectorAxis axis_around(int64_t first, int64_t count)
{
    return (SectorAxis){.origin = first - (SECTOR_STRIDE - count) / 2 - OVERLAP - 1,
                        .size = SECTOR_STRIDE + 2 * OVERLAP + 2,
                        .own_low = OVERLAP + 1,
                        .own_end = OVERLAP + 1 + SECTOR_STRIDE};
}

static int64_t sector_count(const Universe *universe)
{
    return parts_along(universe, universe->rows) * parts_along(universe, universe->columns);
}

static void move_sector(Sector *sector, int64_t number)
{
    const Universe *universe = sector->universe;
    int64_t across = parts_along(universe, universe->columns);
    if (!region_is_empty(sector->all_cells)) {
        sector->down = axis_around(sector->all_cells.row, sector->all_cells.rows);
        sector->across = axis_around(sector->all_cells.column, sector->all_cells.columns);
        sector->rows_per_cell = inverse_of(sector->across.size);
        return;
    }
    sector->down = axis_of(universe, universe->rows, number / across);
    sector->across = axis_of(universe, universe->columns, number % across);
    sector->rows_per_cell = inverse_of(sector->across.size);
}

static int64_t most_lines(const Universe *universe, int64_t length)
{
    return (parts_along(universe, length) > 1 ? SECTOR_STRIDE + 2 * OVERLAP : length) + 2;
}

Extent sector_largest(const Universe *universe)
{
    return (Extent){most_lines(universe, universe->rows), most_lines(universe, universe->columns)};
}

bool sector_is_crowded(const Sector *sector)
{
    int64_t count = 0;
    for (int64_t i = 0; i < words_for(sector_words(sector)); i++)
        count +=
            bitmap_words(sector->occupied)[i] ? __builtin_popcountll(bitmap_words(sector->occupied)[i]) : 0;
    return 3 * count > sector_words(sector);
}

bool sector_poll(const Sector *sector, Error *error)
{
    heartbeat();
    return !sector->poll || sector->poll->read(sector->poll->context, (Region){0}, NULL, 0, error);
}

BoundingBox sector_box(const Sector *sector, CellList cells)
{
    assert(cells.count > 0);
    BoundingBox box = {INT32_MAX, INT32_MAX, 0, 0};
    for (int64_t i = 0; i < cells.count; i++)
        box = box_union(box, sector_cell_box(sector, cells.at[i]));
    return box;
}

bool sector_box_is_too_wide(const Sector *sector, BoundingBox box)
{
    return (sector->down.is_cut && box.bottom - box.top >= WIDEST_OBJECT) ||
           (sector->across.is_cut && box.right - box.left >= WIDEST_OBJECT);
}

bool sector_owns(const Sector *sector, BoundingBox box)
{
    return box.top >= sector->down.own_low && box.top < sector->down.own_end &&
           box.left >= sector->across.own_low && box.left < sector->across.own_end;
}

Cell sector_locate(const Sector *sector, CellIndex cell)
{
    Offset at = sector_place(sector, cell);
    return (Cell){wrap64(sector->down.origin + at.row, sector->universe->rows),
                  wrap64(sector->across.origin + at.column, sector->universe->columns)};
}

static int32_t shifted_line(const SectorAxis *axis, int32_t line)
{
    if (line >= 0 && line < axis->size)
        return line;
    return axis->wraps ? (int32_t)wrap64(line, axis->size) : -1;
}

CellIndex sector_shift(const Sector *sector, CellIndex cell, Offset shift)
{
    Offset at = sector_place(sector, cell);
    int32_t row = shifted_line(&sector->down, at.row + shift.row);
    int32_t column = shifted_line(&sector->across, at.column + shift.column);
    return row < 0 || column < 0 ? -1 : row * sector->across.size + column;
}

bool cell_list_create(CellList *list, int64_t most_cells, Error *error)
{
    *list = (CellList){.at = malloc((size_t)(most_cells + 1) * sizeof(CellIndex))};
    return list->at || fail(error, "out of memory while telling objects apart; put fewer ranks on a node");
}

int compare_cells(const void *a, const void *b)
{
    return *(const CellIndex *)a - *(const CellIndex *)b;
}

/* An assignment is a number that names a sector and the part of it that has to be read. Each axis of the
 * sector is divided into 32 sections. The low bits hold the first and the last section to read along each
 * axis, and the high bits the sector's number. */
typedef int64_t Assignment;

enum { SECTION_BITS = 5, SECTIONS = 1 << SECTION_BITS, PART_BITS = 4 * SECTION_BITS };

typedef struct {
    int64_t first, last;
} Sections;

static Assignment assignment_of(int64_t sector, Sections rows, Sections columns)
{
    return (((sector * SECTIONS + rows.first) * SECTIONS + rows.last) * SECTIONS + columns.first) * SECTIONS +
           columns.last;
}

static Sections sections_of(Assignment assignment, bool of_rows)
{
    int64_t bits = assignment >> (of_rows ? 2 * SECTION_BITS : 0);
    return (Sections){bits / SECTIONS % SECTIONS, bits % SECTIONS};
}

static Sections sections_joined(Sections a, Sections b)
{
    return (Sections){min64(a.first, b.first), max64(a.last, b.last)};
}

/* Lines that follow each other in both the sector and the universe. */
typedef struct {
    int64_t in_sector, in_universe, count;
} Stretch;

/* Finds where some sections of an axis lie in the universe. The second stretch is empty unless they lie
 * across the torus's seam. */
static void find_stretches(const SectorAxis *axis, Sections sections, int64_t length, Stretch stretches[2])
{
    int64_t frame = !axis->wraps, section = divide_up(axis->size, SECTIONS);
    int64_t low = max64(sections.first * section, frame);
    int64_t lines = max64(0, min64((sections.last + 1) * section, axis->size - frame) - low);
    int64_t first = wrap64(axis->origin + low, length), before_seam = min64(lines, length - first);
    stretches[0] = (Stretch){low, first, before_seam};
    stretches[1] = (Stretch){low + before_seam, 0, lines - before_seam};
}

static void clear_state(const Sector *sector)
{
    FOR_EACH_SET (word, sector->occupied, sector->most_words)
        bitmap_words(sector->state)[word] = 0;
    memset(sector->occupied, 0, (size_t)divide_up(sector->most_words, 8));
}

static bool is_empty_row(const uint64_t *row, int64_t words)
{
    uint64_t cells = 0;
    for (int64_t i = 0; i < words; i++)
        cells |= row[i];
    return !cells;
}

/* Adds a plain row of `words` words to the state, from the cell `first` on. */
static void add_row(const Sector *sector, int64_t first, const uint64_t *row, int64_t words)
{
    uint64_t *state = bitmap_words(sector->state), *occupied = bitmap_words(sector->occupied), carried = 0;
    for (int64_t i = 0, word = first / 64; i <= words; i++, word++) {
        uint64_t read = i < words ? row[i] : 0, cells = read << first % 64 | carried, unused = 0;
        carried = read >> 1 >> (63 - first % 64);
        /* This leaves empty space untouched without a branch, which the CPU could not predict in ash. */
        uint64_t *targets[] = {&unused, state + word};
        *targets[cells != 0] |= cells;
        occupied[word >> 6] |= (uint64_t)(cells != 0) << (word & 63);
    }
}

static bool read_part(const Sector *sector, RegionReader reader, Stretch rows, Stretch columns, Error *error)
{
    int64_t pitch = words_for(columns.count);
    uint64_t *words = memory_allocate(rows.count * pitch, sizeof *words, error);
    Region region = {rows.in_universe, columns.in_universe, words ? rows.count : 0, columns.count};
    bool ok = reader.read(reader.context, region, words, pitch, error) && words;
    for (int64_t row = 0; ok && sector && row < rows.count; row++)
        if (!is_empty_row(words + row * pitch, pitch))
            add_row(sector, (rows.in_sector + row) * sector->across.size + columns.in_sector,
                    words + row * pitch, pitch);
    free(words);
    return ok;
}

/* Fills the sector's state. A sector across the seams of a torus has four parts. All ranks must call the
 * reader equally often, so it is always called four times, even if `sector` is NULL because this rank has no
 * work. */
static bool read_sector(const Sector *sector, Assignment assignment, RegionReader reader, Error *error)
{
    Stretch rows[2] = {0}, columns[2] = {0};
    if (sector) {
        clear_state(sector);
        find_stretches(&sector->down, sections_of(assignment, true), sector->universe->rows, rows);
        find_stretches(&sector->across, sections_of(assignment, false), sector->universe->columns, columns);
    }
    bool ok = true;
    for (int i = 0; i < 4; i++)
        ok &= read_part(sector, reader, rows[i / 2], columns[i % 2], error);
    return ok;
}

/* An iterator over the sectors along an axis that show any of some lines. */
typedef struct {
    int64_t line, end, length;
    bool is_cut;
} PartsOver;

static PartsOver parts_over(const Universe *universe, int64_t length, int64_t first, int64_t count)
{
    PartsOver parts = {first - OVERLAP, first + count + OVERLAP, length, parts_along(universe, length) > 1};
    if (universe->boundary != BOUNDARY_TORUS)
        parts = (PartsOver){max64(parts.line, 0), min64(parts.end, length), length, parts.is_cut};
    return parts;
}

static int64_t next_part(PartsOver *parts)
{
    int64_t line = wrap64(parts->line, parts->length), part = parts->is_cut ? line / SECTOR_STRIDE : 0;
    parts->line =
        parts->is_cut ? parts->line + min64((part + 1) * SECTOR_STRIDE, parts->length) - line : parts->end;
    return part;
}

/* The sections of a part's axis that show any of some lines. On a torus they may lie beyond a seam. */
static Sections sections_over(const Universe *universe, int64_t length, int64_t part, int64_t first,
                              int64_t count)
{
    SectorAxis axis = axis_of(universe, length, part);
    int64_t section = divide_up(axis.size, SECTIONS), laps = universe->boundary == BOUNDARY_TORUS;
    Sections sections = {SECTIONS - 1, 0};
    for (int64_t lap = -laps; lap <= laps; lap++) {
        int64_t low = first + lap * length - axis.origin, high = min64(low + count, axis.size) - 1;
        if (max64(low, 0) <= high)
            sections = sections_joined(sections, (Sections){max64(low, 0) / section, high / section});
    }
    return sections;
}

/* Sorts the assignments, and merges those of the same sector into one that covers them all. */
static void join_assignments(NumberSet *set)
{
    number_set_sort(set);
    int64_t kept = 0;
    for (int64_t i = 0; i < set->count; i++) {
        Assignment next = set->numbers[i], last = kept ? set->numbers[kept - 1] : -1;
        if (next >> PART_BITS != last >> PART_BITS)
            set->numbers[kept++] = next;
        else
            set->numbers[kept - 1] = assignment_of(
                next >> PART_BITS, sections_joined(sections_of(next, true), sections_of(last, true)),
                sections_joined(sections_of(next, false), sections_of(last, false)));
    }
    set->count = kept;
}

static bool add_assignments(const Universe *universe, Region region, NumberSet *set, Error *error)
{
    int64_t across = parts_along(universe, universe->columns);
    for (PartsOver rows = parts_over(universe, universe->rows, region.row, region.rows);
         rows.line < rows.end;) {
        int64_t row = next_part(&rows);
        Sections down = sections_over(universe, universe->rows, row, region.row, region.rows);
        PartsOver columns = parts_over(universe, universe->columns, region.column, region.columns);
        while (columns.line < columns.end) {
            int64_t column = next_part(&columns);
            Sections along =
                sections_over(universe, universe->columns, column, region.column, region.columns);
            TRY(number_set_add(set, assignment_of(row * across + column, down, along), error));
        }
    }
    return true;
}

/* Collective. Every rank gets an assignment for each sector that may have a live cell. */
static bool list_assignments(Team *team, const Universe *universe, RegionReader reader, NumberSet *set,
                             Error *error)
{
    bool ok = true;
    int64_t cursor = 0, joined = 0;
    for (Region region; ok && reader.next_occupied(reader.context, &cursor, &region);) {
        ok = add_assignments(universe, region, set, error);
        if (set->count < 2 * joined + 4096)
            continue;
        join_assignments(set);
        joined = set->count;
    }
    join_assignments(set);
    TRY(team_agree(team, ok, error));
    TRY(number_set_unite(team, set, error));
    join_assignments(set);
    return true;
}

/* The sectors are dealt out to the ranks in turn, which spreads a busy region over them. If `assignments` is
 * NULL, all sectors are visited, and are read whole. */
static bool visit_sectors(Team *team, Sector sector, const Assignment *assignments, int64_t sectors,
                          RegionReader reader, SectorVisit visit, void *context, Error *error)
{
    const Sections all = {0, SECTIONS - 1};
    /* Several ranks must call the reader equally often, so only a lone one may call it in between. */
    sector.poll = team->size == 1 ? &reader : NULL;
    Extent largest = sector_largest(sector.universe);
    sector.most_words = words_for(largest.rows * largest.columns);
    sector.occupied = team->rank < sectors ? bitmap_for_words(sector.most_words, error) : NULL;
    Pages memory = {0};
    bool ok = team->rank >= sectors ||
              (sector.occupied && bitmaps_create(&memory, (Bitmap *[]){&sector.state}, 1, largest, error));
    for (int64_t number = team->rank; number - team->rank < sectors; number += team->size) {
        bool has_work = ok && number < sectors;
        Assignment assignment =
            has_work && assignments ? assignments[number] : assignment_of(number, all, all);
        if (has_work)
            move_sector(&sector, assignment >> PART_BITS);
        Error later;
        ok &= read_sector(has_work ? &sector : NULL, assignment, reader, ok ? error : &later);
        CellIndex words = (CellIndex)sector_words(&sector);
        if (ok && has_work && bitmap_next(sector.occupied, 0, words) < words)
            ok = visit(context, &sector, error);
        heartbeat();
    }
    free(sector.occupied);
    pages_free(&memory);
    return team_agree(team, ok, error);
}

/* The four sides of a box, as numbers that grow outwards, so that a maximum over the ranks joins boxes. */
enum { MINUS_TOP, MINUS_LEFT, BOTTOM, RIGHT, SIDES };

static bool widen_bounds(void *context, const Sector *sector, Error *error)
{
    (void)error;
    double *sides = context;
    BoundingBox box = {INT32_MAX, INT32_MAX, 0, 0};
    FOR_EACH_SET (word, sector->occupied, sector_words(sector))
        for (uint64_t cells = bitmap_words(sector->state)[word]; cells; cells &= cells - 1)
            box = box_union(box, sector_cell_box(sector, 64 * word + __builtin_ctzll(cells)));
    sides[MINUS_TOP] = fmax(sides[MINUS_TOP], -(double)(sector->down.origin + box.top));
    sides[MINUS_LEFT] = fmax(sides[MINUS_LEFT], -(double)(sector->across.origin + box.left));
    sides[BOTTOM] = fmax(sides[BOTTOM], (double)(sector->down.origin + box.bottom + 1));
    sides[RIGHT] = fmax(sides[RIGHT], (double)(sector->across.origin + box.right + 1));
    return true;
}

static Sections sections_around(int64_t first, int64_t count)
{
    SectorAxis axis = axis_around(first, count);
    int64_t section = divide_up(axis.size, SECTIONS);
    return (Sections){(first - axis.origin) / section, (first + count - 1 - axis.origin) / section};
}

/* Collective. If all live cells fit into the lines that one sector answers for, a single sector around them
 * replaces the others. The cells are read to find that out. The reader's list of occupied regions would not
 * do, because how much empty space it includes depends on the ranks. */
static bool try_one_sector(Team *team, Sector *sector, RegionReader reader, NumberSet *assignments,
                           Error *error)
{
    double sides[SIDES] = {-INFINITY, -INFINITY, 0, 0};
    TRY(visit_sectors(team, *sector, assignments->numbers, assignments->count, reader, widen_bounds, sides,
                      error));
    team_max(team, sides, SIDES);
    if (sides[BOTTOM] == 0 ||
        fmax(sides[BOTTOM] + sides[MINUS_TOP], sides[RIGHT] + sides[MINUS_LEFT]) > SECTOR_STRIDE)
        return true;
    Region all = {(int64_t)-sides[MINUS_TOP], (int64_t)-sides[MINUS_LEFT],
                  (int64_t)(sides[BOTTOM] + sides[MINUS_TOP]), (int64_t)(sides[RIGHT] + sides[MINUS_LEFT])};
    sector->all_cells = all;
    assignments->numbers[0] =
        assignment_of(0, sections_around(all.row, all.rows), sections_around(all.column, all.columns));
    assignments->count = 1;
    return true;
}

bool sectors_visit(Team *team, Sector sector, RegionReader reader, SectorVisit visit, void *context,
                   Error *error)
{
    Extent size = universe_extent(sector.universe);
    bool may_be_one = sector.stencil && sector.universe->boundary == BOUNDARY_OPEN;
    sector.universe =
        &(Universe){.rows = size.rows, .columns = size.columns, .boundary = sector.universe->boundary};
    if (!reader.next_occupied)
        return visit_sectors(team, sector, NULL, sector_count(sector.universe), reader, visit, context,
                             error);
    NumberSet occupied = {0};
    bool ok = list_assignments(team, sector.universe, reader, &occupied, error) &&
              (!may_be_one || try_one_sector(team, &sector, reader, &occupied, error)) &&
              visit_sectors(team, sector, occupied.numbers, occupied.count, reader, visit, context, error);
    free(occupied.numbers);
    return ok;
}
