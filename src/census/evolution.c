#include "evolution.h"

/* A poll costs about as much as stepping a few hundred words. */
enum { GENERATIONS_BETWEEN_POLLS = 32 };

/* A row of a tile, with one more cell on each side, fits in one bitmap_peek. A column of tiles is a strip. */
enum { TILE_ROWS = 4, TILE_COLUMNS = PEEKED_CELLS - 2 };
typedef uint64_t Tile __attribute__((vector_size(8 * TILE_ROWS)));

/* Tiles are returned only from functions that are inlined, so that the calling convention never matters. */
#pragma GCC diagnostic ignored "-Wpsabi"
#define INLINED static inline __attribute__((always_inline))

/* Makes a term for each number of live cells with which a cell can be alive in the next generation. */
static void find_terms(Evolution *evolution, const Stencil *stencil)
{
    bool lives[AROUND + 1][2] = {0}, dies[AROUND + 1][2] = {0};
    for (int cells = 0; cells < NEIGHBOURHOODS; cells++) {
        int count = __builtin_popcount((unsigned)cells), self = cells >> CENTRE & 1;
        if (stencil->next[cells])
            lives[count][self] = true;
        else
            dies[count][self] = true;
    }
    for (int count = 1; count <= AROUND; count++) {
        if (!lives[count][0] && !lives[count][1])
            continue;
        RuleTerm *term = &evolution->terms[evolution->term_count++];
        for (int digit = 0; digit < 4; digit++)
            term->digits[digit] = -(uint64_t)(count >> digit & 1);
        for (int self = 0; self < 2; self++) {
            term->always[self] = -(uint64_t)(lives[count][self] && !dies[count][self]);
            term->depends[self] = -(uint64_t)(lives[count][self] && dies[count][self]);
        }
    }
}

static TileSet empty_set(uint64_t *words)
{
    return (TileSet){words, INT64_MAX, -1};
}

bool evolution_create(Evolution *evolution, const Sector *sector, Error *error)
{
    Extent largest = sector_largest(sector->universe);
    *evolution = (Evolution){.most_words = sector->most_words,
                             .tier_words = words_for(divide_up(largest.columns, TILE_COLUMNS))};
    find_terms(evolution, sector->stencil);
    int64_t set_words = divide_up(largest.rows, TILE_ROWS) * evolution->tier_words;
    TRY(sector_pages_allocate(&evolution->tile_memory, 3 * set_words * (int64_t)sizeof(uint64_t), false,
                              error));
    evolution->due = empty_set(evolution->tile_memory.words);
    evolution->woken = empty_set(evolution->due.words + set_words);
    evolution->changed = empty_set(evolution->woken.words + set_words);
    Bitmap *all[] = {&evolution->cells[0], &evolution->cells[1], &evolution->early, &evolution->stirred};
    TRY(evolution->used = bitmap_for_words(evolution->most_words, error));
    return bitmaps_create(&evolution->memory, all, COUNT_OF(all), largest, error);
}

/* Empties the bitmaps. */
static void clear_cells(Evolution *evolution)
{
    FOR_EACH_SET (word, evolution->used, evolution->most_words) {
        bitmap_words(evolution->cells[0])[word] = 0;
        bitmap_words(evolution->cells[1])[word] = 0;
        bitmap_words(evolution->early)[word] = 0;
        bitmap_words(evolution->stirred)[word] = 0;
    }
    memset(evolution->used, 0, (size_t)divide_up(evolution->most_words, 8));
}

void evolution_free(Evolution *evolution)
{
    free(evolution->used);
    pages_free(&evolution->memory);
    pages_free(&evolution->tile_memory);
}

/* ---- Which tiles are due ---- */

static void add_tile(const Evolution *evolution, TileSet *set, int64_t tier, int64_t strip)
{
    set->words[tier * evolution->tier_words + strip / 64] |= UINT64_C(1) << strip % 64;
    set->first_tier = min64(set->first_tier, tier);
    set->last_tier = max64(set->last_tier, tier);
}

static void clear_tiles(const Evolution *evolution, TileSet *set)
{
    for (int64_t tier = set->first_tier; tier <= set->last_tier; tier++)
        for (int64_t i = 0; i < evolution->tier_words; i++)
            set->words[tier * evolution->tier_words + i] = 0;
    *set = empty_set(set->words);
}

/* Returns the line of the sector that stands for a line just outside it. On a torus that is the line on the
 * other side. Otherwise it is the frame, which is dead like everything beyond it. */
static inline int64_t line_inside(const SectorAxis *axis, int64_t line)
{
    if (line >= 0 && line < axis->size)
        return line;
    return axis->wraps ? wrap64(line, axis->size) : clamp64(line, 0, axis->size - 1);
}

/* Wakes the tiles with a neighbour of any cell in a box that is no larger than a tile. */
static void wake_around(Evolution *evolution, BoundingBox box)
{
    const Sector *sector = evolution->sector;
    const int64_t rows[] = {box.top - 1, box.top, box.bottom + 1},
                  columns[] = {box.left - 1, box.left, box.right + 1};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            add_tile(evolution, &evolution->woken, line_inside(&sector->down, rows[i]) / TILE_ROWS,
                     line_inside(&sector->across, columns[j]) / TILE_COLUMNS);
}

/* Makes the woken tiles due. The words of the old due set must all be zero, as they become the new woken
 * set. */
static void end_waking(Evolution *evolution)
{
    TileSet empty = empty_set(evolution->due.words);
    evolution->due = evolution->woken;
    evolution->woken = empty;
}

/* ---- Starting ---- */

static void clear(Evolution *evolution, const Sector *sector)
{
    clear_cells(evolution);
    clear_tiles(evolution, &evolution->due);
    clear_tiles(evolution, &evolution->changed);
    evolution->sector = sector;
    evolution->generation = evolution->populations[0] = evolution->populations[1] = 0;
}

static void add_cells(Evolution *evolution, CellIndex word, uint64_t cells)
{
    bitmap_words(evolution->cells[0])[word] |= cells;
    bitmap_words(evolution->early)[word] |= cells;
    bitmap_add(evolution->used, word);
    /* These words are empty already. But a fresh page faults twice if it is read before it is written. */
    bitmap_words(evolution->cells[1])[word] = 0;
    bitmap_words(evolution->stirred)[word] = 0;
}

FOR_EACH_CPU void evolution_start(Evolution *evolution, const Sector *sector)
{
    clear(evolution, sector);
    bool wakes_all = sector_is_crowded(sector); /* Nearly every tile would be woken anyway. */
    FOR_EACH_SET (word, sector->occupied, sector_words(sector)) {
        uint64_t cells = bitmap_words(sector->state)[word];
        add_cells(evolution, word, cells);
        for (; cells && !wakes_all; cells &= cells - 1)
            wake_around(evolution, sector_cell_box(sector, 64 * word + __builtin_ctzll(cells)));
    }
    for (int64_t tier = 0; wakes_all && tier * TILE_ROWS < sector->down.size; tier++)
        for (int64_t strip = 0; strip * TILE_COLUMNS < sector->across.size; strip++)
            add_tile(evolution, &evolution->woken, tier, strip);
    end_waking(evolution);
}

void evolution_start_with(Evolution *evolution, const Sector *sector, CellList cells)
{
    clear(evolution, sector);
    for (int64_t i = 0; i < cells.count; i++) {
        add_cells(evolution, cells.at[i] / 64, UINT64_C(1) << cells.at[i] % 64);
        wake_around(evolution, sector_cell_box(sector, cells.at[i]));
    }
    end_waking(evolution);
    evolution->counts = true;
    evolution->populations[0] = cells.count;
}

void evolution_remove(Evolution *evolution, CellList cells)
{
    for (int64_t i = 0; i < cells.count; i++) {
        bitmap_remove(evolution->cells[0], cells.at[i]);
        bitmap_remove(evolution->cells[1], cells.at[i]);
        bitmap_remove(evolution->early, cells.at[i]);
        bitmap_remove(evolution->stirred, cells.at[i]);
    }
}

/* ---- Stepping ---- */

/* A number from 0 to 3 for each cell of a tile. */
typedef struct {
    Tile ones, twos;
} SumOfThree;

/* Vectors are passed by address, since their calling convention differs between the builds for each CPU. */
INLINED SumOfThree add_three(const Tile terms[3])
{
    return (SumOfThree){terms[0] ^ terms[1] ^ terms[2],
                        (terms[0] & terms[1]) | (terms[2] & (terms[0] ^ terms[1]))};
}

INLINED SumOfThree sum_along_rows(const uint64_t rows[TILE_ROWS])
{
    Tile west = {rows[0], rows[1], rows[2], rows[3]};
    return add_three((Tile[]){west, west >> 1, west >> 2});
}

INLINED uint64_t all_rows_of(const Tile *tile)
{
    return (*tile)[0] | (*tile)[1] | (*tile)[2] | (*tile)[3];
}

/* Where a tile lies, and which of its cells can live. */
typedef struct {
    int64_t tier, strip;
    int64_t firsts[TILE_ROWS]; /* the first cell of each row */
    Tile own;
} TilePlace;

/* Returns the next generation of a tile's own cells. `rows` begins one row above the tile, and one cell to
 * its left. */
INLINED Tile next_tile(const Evolution *evolution, const uint64_t rows[TILE_ROWS + 2], const TilePlace *place,
                       bool is_life)
{
    Tile level = {rows[1], rows[2], rows[3], rows[4]};
    SumOfThree above = sum_along_rows(rows), middle = sum_along_rows(rows + 1),
               below = sum_along_rows(rows + 2);
    SumOfThree ones = add_three((Tile[]){above.ones, middle.ones, below.ones});
    SumOfThree twos = add_three((Tile[]){above.twos, middle.twos, below.twos});
    Tile carry = ones.twos & twos.ones, self = level >> 1, lives = {0}, undecided = {0};
    const Tile digits[] = {ones.ones, ones.twos ^ twos.ones, twos.twos ^ carry, twos.twos & carry};
    /* Under Conway's rule, a cell lives if its 3 x 3 has three live cells, or has four of which it is one. */
    if (is_life)
        return place->own & ~(digits[0] ^ digits[1]) & (digits[1] ^ digits[2]) & (digits[0] | self);
    for (const RuleTerm *term = evolution->terms; term < evolution->terms + evolution->term_count; term++) {
        Tile has_count = place->own & ~((digits[0] ^ term->digits[0]) | (digits[1] ^ term->digits[1]) |
                                        (digits[2] ^ term->digits[2]) | (digits[3] ^ term->digits[3]));
        lives |= has_count & ((term->always[0] & ~self) | (term->always[1] & self));
        undecided |= has_count & ((term->depends[0] & ~self) | (term->depends[1] & self));
    }
    if (!all_rows_of(&undecided))
        return lives;
    uint64_t decided[TILE_ROWS] = {0};
    for (int i = 0; i < TILE_ROWS; i++)
        for (uint64_t bits = undecided[i]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            decided[i] |= (uint64_t)stencil_next(evolution->sector->stencil, rows[i] >> bit,
                                                 rows[i + 1] >> bit, rows[i + 2] >> bit)
                          << bit;
        }
    return lives | (Tile){decided[0], decided[1], decided[2], decided[3]};
}

/* Reads the rows around a tile at an edge of the sector, and leaves only the cells inside as its own. */
static void read_at_edge(const Sector *sector, const uint8_t *cells, TilePlace *place,
                         uint64_t rows[TILE_ROWS + 2])
{
    int64_t width = sector->across.size, top = place->tier * TILE_ROWS, left = place->strip * TILE_COLUMNS;
    int64_t columns = min64(TILE_COLUMNS, width - left), frame = !sector->across.wraps;
    for (int64_t i = 0; i < TILE_ROWS + 2; i++) {
        int64_t row = top + i - 1, first = line_inside(&sector->down, row) * width;
        rows[i] =
            (bitmap_peek(cells, first + left) & low_bits(columns)) << 1 |
            bitmap_has(cells, (CellIndex)(first + line_inside(&sector->across, left - 1))) |
            (uint64_t)bitmap_has(cells, (CellIndex)(first + line_inside(&sector->across, left + columns)))
                << (columns + 1);
        if (i == 0 || i > TILE_ROWS)
            continue;
        bool is_inside = row < sector->down.size && !axis_is_frame(&sector->down, (int32_t)row);
        place->firsts[i - 1] = first + left;
        place->own[i - 1] &= is_inside ? bit_range(frame - left, width - frame - left) : 0;
    }
}

INLINED void mark_as_used(Evolution *evolution, const TilePlace *place)
{
    add_tile(evolution, &evolution->changed, place->tier, place->strip);
    for (int i = 0; i < TILE_ROWS; i++) {
        bitmap_add(evolution->used, (CellIndex)(place->firsts[i] / 64));
        bitmap_add(evolution->used, (CellIndex)min64((place->firsts[i] + TILE_COLUMNS - 1) / 64,
                                                     sector_words(evolution->sector) - 1));
    }
}

/* Wakes the tiles with a neighbour of any of these cells of a tile. */
INLINED void wake_around_tile(Evolution *evolution, const TilePlace *place, const Tile *news, bool is_inner)
{
    Tile cells = *news;
    uint64_t columns = all_rows_of(news);
    int64_t tier = place->tier, strip = place->strip;
    if (!is_inner || evolution->tier_words > 1) {
        int32_t top = (int32_t)(tier * TILE_ROWS), left = (int32_t)(strip * TILE_COLUMNS);
        wake_around(evolution, (BoundingBox){top + !cells[0], left + __builtin_ctzll(columns),
                                             top + (cells[3]   ? 3
                                                    : cells[2] ? 2
                                                               : cells[1] != 0),
                                             left + 63 - __builtin_clzll(columns)});
        return;
    }
    uint64_t strips = ((columns & 1) | 2 | columns >> (TILE_COLUMNS - 1) << 2) << (strip - 1);
    TileSet *woken = &evolution->woken;
    woken->words[tier - 1] |= strips & -(uint64_t)(cells[0] != 0);
    woken->words[tier] |= strips;
    woken->words[tier + 1] |= strips & -(uint64_t)(cells[TILE_ROWS - 1] != 0);
    woken->first_tier = min64(woken->first_tier, tier - 1);
    woken->last_tier = max64(woken->last_tier, tier + 1);
}

/* Computes one tile. Until now, the bitmap that gets the next generation has held the one before the present,
 * so the difference shows which neighbours to wake. An inner tile touches no edge of the sector. `is_life`
 * may be set only under Conway's rule. */
INLINED void update_tile(Evolution *evolution, const Sector *sector, int64_t tier, int64_t strip,
                         bool is_life, bool is_inner)
{
    int64_t parity = evolution->generation & 1, width = sector->across.size;
    int64_t top = tier * TILE_ROWS, left = strip * TILE_COLUMNS, corner = top * width + left;
    const uint8_t *present = evolution->cells[parity];
    Bitmap target = evolution->cells[!parity];
    TilePlace place = {tier,
                       strip,
                       {corner, corner + width, corner + 2 * width, corner + 3 * width},
                       (Tile){0} + low_bits(TILE_COLUMNS)};
    uint64_t rows[TILE_ROWS + 2];
    if (is_inner)
        for (int64_t i = 0; i < TILE_ROWS + 2; i++)
            rows[i] = bitmap_peek(present, corner + (i - 1) * width - 1);
    else
        read_at_edge(sector, present, &place, rows);
    Tile old = place.own & (Tile){bitmap_peek(target, place.firsts[0]), bitmap_peek(target, place.firsts[1]),
                                  bitmap_peek(target, place.firsts[2]), bitmap_peek(target, place.firsts[3])};
    Tile next = next_tile(evolution, rows, &place, is_life), changes = next ^ old, news = changes;
    /* Generation 0 has no past, so all its cells count as changed in the first step. */
    bool is_first = !evolution->generation;
    if (is_first)
        news |= (Tile){rows[1], rows[2], rows[3], rows[4]} >> 1 & place.own;
    if (!all_rows_of(&news))
        return;
    Bitmap record = is_first ? evolution->early : evolution->stirred;
    for (int i = 0; i < TILE_ROWS; i++) {
        bitmap_flip(target, place.firsts[i], changes[i]);
        bitmap_add_cells(record, place.firsts[i], changes[i]);
    }
    for (int i = 0; evolution->counts && i < TILE_ROWS; i++)
        evolution->populations[!parity] += __builtin_popcountll(next[i]) - __builtin_popcountll(old[i]);
    if (!(evolution->changed.words[tier * evolution->tier_words + strip / 64] >> strip % 64 & 1))
        mark_as_used(evolution, &place);
    wake_around_tile(evolution, &place, &news, is_inner);
}

/* The usual tile gets a copy of the code to itself, in which the compiler knows both conditions. */
INLINED void update_any_tile(Evolution *evolution, const Sector *sector, int64_t tier, int64_t strip)
{
    bool is_life = sector->stencil->kind == STENCIL_LIFE;
    bool is_inner = tier && strip && (tier + 1) * TILE_ROWS < sector->down.size &&
                    (strip + 1) * TILE_COLUMNS < sector->across.size;
    if (is_life && is_inner)
        update_tile(evolution, sector, tier, strip, true, true);
    else
        update_tile(evolution, sector, tier, strip, false, is_inner);
}

FOR_EACH_CPU bool evolution_step(Evolution *evolution, Error *error)
{
    const Sector sector = *evolution->sector;
    const TileSet due = evolution->due;
    int64_t tier_words = evolution->tier_words;
    int64_t end_tier = due.last_tier + 1, first_tier = min64(due.first_tier, end_tier);
    for (int64_t word = first_tier * tier_words; word < end_tier * tier_words; word++) {
        if (!due.words[word])
            continue;
        int64_t tier = word / tier_words, first_strip = 64 * (word % tier_words);
        for (uint64_t strips = due.words[word]; strips; strips &= strips - 1)
            update_any_tile(evolution, &sector, tier, first_strip + __builtin_ctzll(strips));
        due.words[word] = 0;
    }
    end_waking(evolution);
    evolution->generation++;
    return evolution->generation % GENERATIONS_BETWEEN_POLLS || sector_poll(&sector, error);
}
