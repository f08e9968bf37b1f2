#include "field.h"

#include "base/bits.h"

#include <string.h>

/* The 168 extra words keep the three copies of a tile from falling into the same set of the cache. */
enum { FIELD_WORDS = FIELD_SIDE * STRIP_ROWS / 2 + 168, COUNT_WORDS = 2 * FIELD_SIDE * FIELD_SIDE };

/* A row is read as 64 cells from three strips: all of the middle one, and SIDE_CELLS on each side. */
enum { SIDE_CELLS = (64 - FIELD_TILE) / 2 };

bool field_create(Field *field, const BlockPlan *plan, Error *error)
{
    const Kernel *kernel = cpu_kernel(plan);
    *field = (Field){.box = NO_TILES,
                     .kernel = kernel->field,
                     .section_bits = __builtin_ctzll((uint64_t)(PADDED_WORDS / kernel->words))};
    if (needs_program(plan->stencil)) {
        field->program = program_for(plan, error);
        TRY(field->program);
    }
    TRY(pages_allocate(&field->memory, 3 * FIELD_WORDS + COUNT_WORDS, PAGES_SPARSELY_USED, error));
    uint64_t *words = field->memory.words;
    field->cells =
        (FieldCells){(uint32_t *)words, (uint32_t *)(words + FIELD_WORDS), .awake = {field->tile_sets[0]},
                     .spare = field->tile_sets[1], .program = field->program};
    field->seen = (uint32_t *)(words + 2 * (int64_t)FIELD_WORDS);
    field->counts = (PassCounts *)(words + 3 * (int64_t)FIELD_WORDS);
    return true;
}

void field_free(Field *field)
{
    program_free(field->program);
    pages_free(&field->memory);
}

/* The index of a row of a strip in an array of cells. */
static inline int64_t place_of(const Field *field, int64_t strip, int64_t row)
{
    int bits = field->section_bits;
    row += FIELD_PASS;
    return strip * STRIP_ROWS + (row & ((1 << bits) - 1)) * (STRIP_ROWS >> bits) + (row >> bits);
}

static uint64_t lines_of(Bounds tiles, int axis)
{
    return bit_range(tiles.low[axis], tiles.high[axis] + 1);
}

static void include_awake(Field *field)
{
    const uint64_t lines[AXES] = {field->cells.awake.rows, field->cells.awake.strips};
    for (int axis = 0; axis < AXES && lines[axis]; axis++) {
        field->box.low[axis] = min64(field->box.low[axis], __builtin_ctzll(lines[axis]));
        field->box.high[axis] = max64(field->box.high[axis], 63 - __builtin_clzll(lines[axis]));
    }
}

int64_t field_step(Field *field, int64_t passes)
{
    passes = field->kernel->step(&field->cells, passes, lines_of(field->box, 1), lines_of(field->box, 0));
    include_awake(field);
    return passes;
}

/* A strip has fewer than 2^16 cells, so its tiles' 16-bit counts can be added without overflow. */
void field_add_counts(const Field *field, LifeCounts counts[FIELD_PASS])
{
    for (int64_t strip = field->box.low[1]; strip <= field->box.high[1]; strip++) {
        PassCounts sum = {0};
        for (int64_t row = field->box.low[0]; row <= field->box.high[0]; row++) {
            sum.populations += field->counts[strip * FIELD_SIDE + row].populations;
            sum.changes += field->counts[strip * FIELD_SIDE + row].changes;
        }
        for (int i = 0; i < FIELD_PASS; i++) {
            counts[i].population += (uint16_t)(sum.populations >> 16 * i);
            counts[i].births += (uint16_t)(sum.changes >> 16 * i);
        }
    }
}

void field_wake(Field *field, Bounds tiles)
{
    FieldTiles *awake = &field->cells.awake;
    for (int64_t strip = tiles.low[1]; strip <= tiles.high[1]; strip++)
        awake->in_strip[strip] |= lines_of(tiles, 0);
    awake->rows |= lines_of(tiles, 0);
    awake->strips |= lines_of(tiles, 1);
    include_awake(field);
}

bool field_add(Field *field, Bounds bounds, const uint64_t *rows)
{
    Bounds tiles;
    for (int axis = 0; axis < AXES; axis++) {
        tiles.low[axis] = (bounds.low[axis] - FIELD_PASS) / FIELD_TILE;
        tiles.high[axis] = (bounds.high[axis] + FIELD_PASS) / FIELD_TILE;
        if (tiles.low[axis] < FIRST_TILE || tiles.high[axis] > LAST_TILE)
            return false;
    }
    field_flip(field, field->cells.now, bounds, rows);
    field_wake(field, tiles);
    return true;
}

void field_clear(Field *field, Bounds tiles)
{
    Bounds cells = tiles_in_cells(tiles);
    FieldTiles *awake = &field->cells.awake;
    int64_t sections = 1 << field->section_bits;
    size_t bytes = (size_t)(bounds_length(cells, 0) >> field->section_bits) * sizeof(uint32_t);
    for (int64_t strip = tiles.low[1]; strip <= tiles.high[1]; strip++) {
        for (int64_t row = cells.low[0]; row < cells.low[0] + sections; row++) {
            memset(field->cells.now + place_of(field, strip, row), 0, bytes);
            memset(field->cells.before + place_of(field, strip, row), 0, bytes);
        }
        if (field->cells.counts)
            memset(field->counts + strip * FIELD_SIDE + tiles.low[0], 0,
                   (size_t)bounds_length(tiles, 0) * sizeof(PassCounts));
        awake->in_strip[strip] &= ~lines_of(tiles, 0);
        awake->strips &= ~((uint64_t)!awake->in_strip[strip] << strip);
    }
    awake->rows = 0;
    for (uint64_t strips = awake->strips; strips; strips &= strips - 1)
        awake->rows |= awake->in_strip[__builtin_ctzll(strips)];
}

void field_flip(const Field *field, uint32_t *cells, Bounds bounds, const uint64_t *rows)
{
    for (int64_t strip = bounds.low[1] / FIELD_TILE; strip * FIELD_TILE <= bounds.high[1]; strip++) {
        int64_t skipped = strip * FIELD_TILE - bounds.low[1];
        int64_t right = max64(skipped, 0), left = max64(-skipped, 0) + FIELD_PASS;
        for (int64_t i = 0; i < bounds_length(bounds, 0); i++)
            cells[place_of(field, strip, bounds.low[0] + i)] ^=
                (uint32_t)(rows[i] >> right << left) & TILE_BITS;
    }
}

enum { WORDS_AT_ONCE = 32 };

/* Returns the index of the first of WORDS_AT_ONCE words that has any of these columns, or WORDS_AT_ONCE if
 * none has. The compiler makes vector instructions of this loop, where a branch for each word would often be
 * mispredicted. */
static inline int64_t first_occupied(const uint32_t *words, uint32_t columns)
{
    int32_t left = 0;
    for (int32_t i = 0; i < WORDS_AT_ONCE; i++) {
        int32_t rest = -((words[i] & columns) != 0) & (WORDS_AT_ONCE - i);
        left = rest > left ? rest : left;
    }
    return WORDS_AT_ONCE - left;
}

/* It goes through a strip section by section, because the rows of a section lie side by side in memory. */
FOR_EACH_CPU bool field_find(const Field *field, const uint32_t *cells, Bounds bounds, int64_t at[AXES])
{
    int64_t sections = 1 << field->section_bits, row = at[0];
    for (int64_t strip = at[1] / FIELD_TILE; strip * FIELD_TILE <= bounds.high[1]; strip++) {
        int64_t left = strip * FIELD_TILE - FIELD_PASS;
        uint64_t columns = bit_range(bounds.low[1] - left, bounds.high[1] + 1 - left);
        for (int64_t section = (row - bounds.low[0]) & (sections - 1); section < sections;
             row = bounds.low[0] + ++section)
            for (const uint32_t *words = cells + place_of(field, strip, row); row <= bounds.high[0];
                 row += WORDS_AT_ONCE * sections, words += WORDS_AT_ONCE) {
                int64_t first = first_occupied(words, (uint32_t)columns);
                if (first < WORDS_AT_ONCE && row + first * sections <= bounds.high[0]) {
                    at[0] = row + first * sections;
                    at[1] = left + __builtin_ctzll(words[first] & columns);
                    return true;
                }
            }
        row = bounds.low[0];
    }
    return false;
}

static inline uint64_t read_row(const Field *field, const uint32_t *cells, int64_t strip, int64_t row)
{
    cells += place_of(field, strip, row);
    return cells[-STRIP_ROWS] >> (FIELD_PASS + FIELD_TILE - SIDE_CELLS) |
           (uint64_t)cells[0] << (SIDE_CELLS - FIELD_PASS) |
           (uint64_t)cells[STRIP_ROWS] << (SIDE_CELLS + FIELD_TILE - FIELD_PASS);
}

/* The work of field_island. Each round goes down the rows that have been found and those within reach of
 * them, until a round adds nothing. */
static inline __attribute__((always_inline)) bool flood(const Field *field, const uint32_t *cells,
                                                        const int64_t at[AXES], int64_t reach,
                                                        int64_t longest, Island *island)
{
    enum { MIDDLE = ISLAND_ROWS + 9 };
    int64_t strip = at[1] / FIELD_TILE, left = strip * FIELD_TILE - SIDE_CELLS, top = MIDDLE, bottom = MIDDLE;
    uint64_t found[2 * MIDDLE + 1], columns = UINT64_C(1) << (at[1] - left);
    memset(found + MIDDLE - 2 * reach, 0, (size_t)(4 * reach + 1) * sizeof *found);
    found[MIDDLE] = columns;
    for (uint64_t added = 1; added;) {
        added = 0;
        for (int64_t i = top - reach; i <= bottom + reach; i++) {
            uint64_t near = found[i];
            for (int step = 1; step <= reach; step++)
                near |= found[i - step] | found[i + step];
            for (int step = 1; step <= reach; step++)
                near |= near << 1 | near >> 1;
            uint64_t row = read_row(field, cells, strip, at[0] + i - MIDDLE);
            near &= row;
            near |= (near << 1 | near >> 1) & row;
            added |= near ^ found[i];
            columns |= found[i] = near;
            while (near && i < top)
                found[--top - 2 * reach] = 0;
            while (near && i > bottom)
                found[++bottom + 2 * reach] = 0;
            if (bottom - top >= min64(longest, ISLAND_ROWS) || columns >> __builtin_ctzll(columns) >> longest)
                return false;
        }
    }
    return !(columns & ~bit_range(reach, 64 - reach)) &&
           island_from_rows(island, found + top, bottom - top + 1, at[0] + top - MIDDLE, left);
}

FOR_EACH_CPU bool field_island(const Field *field, const uint32_t *cells, const int64_t at[AXES], int reach,
                               int64_t longest, Island *island)
{
    /* A reach that the compiler knows makes the loops several times faster. */
    return reach == 1   ? flood(field, cells, at, 1, longest, island)
           : reach == 2 ? flood(field, cells, at, 2, longest, island)
                        : flood(field, cells, at, 3, longest, island);
}

bool field_alive_in(const Field *field, const Island *area, Island *alive)
{
    Bounds bounds = area->bounds;
    int64_t strip = (bounds.low[1] + bounds.high[1]) / 2 / FIELD_TILE, left = strip * FIELD_TILE - SIDE_CELLS;
    if (bounds.low[1] < left || bounds.high[1] >= left + 64)
        return false;
    uint64_t rows[ISLAND_ROWS];
    int64_t count = bounds_length(bounds, 0);
    for (int64_t i = 0; i < count; i++)
        rows[i] = read_row(field, field->cells.now, strip, bounds.low[0] + i) >> (bounds.low[1] - left) &
                  area->rows[i];
    return island_from_rows(alive, rows, count, bounds.low[0], bounds.low[1]);
}

FOR_EACH_CPU uint64_t field_hash(const Field *field)
{
    uint64_t hash = 0;
    for (int64_t strip = field->box.low[1]; strip <= field->box.high[1]; strip++)
        for (uint64_t tiles = field->cells.awake.in_strip[strip]; tiles; tiles &= tiles - 1) {
            int64_t top = __builtin_ctzll(tiles) * (int64_t)FIELD_TILE;
            uint64_t sum = (uint64_t)place_of(field, strip, top);
            for (int64_t row = top; row < top + FIELD_TILE; row++)
                sum = 5 * sum + field->cells.now[place_of(field, strip, row)];
            hash += mix64(sum);
        }
    return hash;
}

uint64_t field_sum_cells(const Field *field)
{
    Bounds cells = tiles_in_cells(field->box);
    uint64_t sum = 0;
    for (int64_t strip = field->box.low[1]; strip <= field->box.high[1]; strip++)
        for (int64_t row = cells.low[0]; row <= cells.high[0]; row++)
            for (uint32_t bits = field->cells.now[place_of(field, strip, row)]; bits; bits &= bits - 1)
                sum += cell_hash(row, strip * FIELD_TILE - FIELD_PASS + __builtin_ctz(bits));
    return sum;
}
