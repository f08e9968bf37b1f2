/* Reads and changes a simulation's cells, which callers have as one byte each. */
#include "engine/bounds.h"
#include "engine/gather.h"
#include "engine/simulation.h"

#include "base/bits.h"
#include "base/memory.h"
#include "model/planes.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* These two turn the 64 bits of a word into bytes and back. Any byte but 0 is a set bit. */
#ifdef __SSE2__
static void unpack_word(uint8_t *cells, uint64_t word)
{
    __m128i twice = _mm_set1_epi64x((int64_t)word), bits = _mm_set1_epi64x((int64_t)0x8040201008040201U);
    twice = _mm_unpacklo_epi8(twice, twice);
    __m128i low = _mm_unpacklo_epi16(twice, twice), high = _mm_unpackhi_epi16(twice, twice);
    /* Each byte of the word now stands eight times in a row, and each copy keeps one of its bits. */
    __m128i copies[] = {_mm_unpacklo_epi32(low, low), _mm_unpackhi_epi32(low, low),
                        _mm_unpacklo_epi32(high, high), _mm_unpackhi_epi32(high, high)};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        _mm_storeu_si128((__m128i *)cells + i,
                         _mm_min_epu8(_mm_and_si128(copies[i], bits), _mm_set1_epi8(1)));
}

static uint64_t pack_word(const uint8_t *cells)
{
    uint64_t dead = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)cells + i);
        dead |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) << 16 * i;
    }
    return ~dead;
}
#else
static const uint64_t LOW_BITS = 0x0101010101010101U;

/* Eight cells at a time: a multiplication copies each bit to its byte, or each byte's bit to its place. */
static void unpack_word(uint8_t *cells, uint64_t word)
{
    for (int i = 0; i < 64; i += 8) {
        uint64_t spread = (word >> i & 0xFF) * LOW_BITS & 0x8040201008040201U;
        spread = (spread + 0x7F * LOW_BITS) >> 7 & LOW_BITS;
        memcpy(cells + i, &spread, sizeof spread);
    }
}

static uint64_t pack_word(const uint8_t *cells)
{
    uint64_t word = 0, bytes;
    for (int i = 0; i < 64; i += 8) {
        memcpy(&bytes, cells + i, sizeof bytes);
        uint64_t alive = (((bytes & 0x7F * LOW_BITS) + 0x7F * LOW_BITS) | bytes) >> 7 & LOW_BITS;
        word |= alive * 0x0102040810204080U >> 56 << i;
    }
    return word;
}
#endif

static void unpack_row(uint8_t *cells, const uint64_t *plain, int64_t columns)
{
    for (int64_t word = 0; word < columns / 64; word++)
        unpack_word(cells + 64 * word, plain[word]);
    for (int64_t column = columns / 64 * 64; column < columns; column++)
        cells[column] = (uint8_t)bits_get(plain, column, 1);
}

static void pack_row(uint64_t *plain, const uint8_t *cells, int64_t columns)
{
    for (int64_t word = 0; word < columns / 64; word++)
        plain[word] = pack_word(cells + 64 * word);
    for (int64_t column = columns / 64 * 64; column < columns; column++)
        plain[column / 64] |= (uint64_t)(cells[column] != 0) << column % 64;
}

static void pack_states(const Band *band, int64_t row, const uint8_t *cells)
{
    uint64_t *plain = band->words + row * band->stride;
    plain[band->pitch - 1] = 0;
    if (band->planes == 1)
        pack_row(plain, cells, band->region.columns);
    else
        planes_from_states(plain, band->pitch, band->planes, cells, band->region.columns);
}

/* The edges of a torus cut a region into four quarters, of unequal size. Some may be empty. */
enum { QUARTERS = 4 };

typedef struct {
    Region region;
    int64_t offset; /* of its first cell in the caller's array */
} Quarter;

static bool cut_region(const LifeSimulation *simulation, Region region, int64_t pitch,
                       Quarter quarters[QUARTERS], Error *error)
{
    int64_t origin = universe_origin(&simulation->settings.universe);
    Region universe = region_moved(universe_limits(&simulation->settings.universe), -origin, -origin);
    bool wraps = simulation->settings.universe.boundary == BOUNDARY_TORUS;
    Cell corner = wraps ? (Cell){wrap64(region.row, universe.rows), wrap64(region.column, universe.columns)}
                        : (Cell){region.row, region.column};
    if (!region_holds(universe, wraps ? (Region){0, 0, region.rows, region.columns} : region))
        return refuse(error,
                      "%" PRId64 " x %" PRId64 " cells at row %" PRId64 ", column %" PRId64
                      " are not inside the universe of %" PRId64 " x %" PRId64,
                      region.rows, region.columns, region.row, region.column, universe.rows,
                      universe.columns);
    for (int i = 0; i < QUARTERS; i++) {
        Region moved = {corner.row - i / 2 * universe.rows, corner.column - i % 2 * universe.columns,
                        region.rows, region.columns};
        Region quarter = region_intersection(moved, universe);
        quarters[i] = region_is_empty(quarter)
                          ? (Quarter){0}
                          : (Quarter){region_moved(quarter, origin, origin),
                                      (quarter.row - moved.row) * pitch + quarter.column - moved.column};
    }
    return true;
}

/* Each rank looks at the cells that it takes. */
static bool check_states(const LifeSimulation *simulation, Quarter quarter, const uint8_t *cells,
                         int64_t pitch, Error *error)
{
    int states = rule_states(&simulation->settings.universe.rule);
    Region region = quarter.region, part = region_intersection(region, simulation->own.region);
    for (int64_t row = part.row; states > 2 && row < part.row + part.rows; row++)
        for (int64_t column = part.column; column < part.column + part.columns; column++) {
            int state = cells[quarter.offset + (row - region.row) * pitch + column - region.column];
            if (state >= states)
                return refuse(
                    error,
                    "the cell %" PRId64 ",%" PRId64 " is given state %d; the rule has the states 0 to %d",
                    row - simulation->plan.box.row, column - simulation->plan.box.column, state, states - 1);
        }
    return true;
}

bool life_read(LifeSimulation *simulation, LifeRegion region, uint8_t *cells, int64_t pitch, LifeError *error)
{
    int64_t words = words_for(region.columns);
    int planes = simulation->plan.stencil.planes;
    Quarter quarters[QUARTERS] = {0};
    uint64_t *plain = cut_region(simulation, region, pitch, quarters, error)
                          ? memory_allocate(planes * region.rows * words, sizeof *plain, error)
                          : NULL;
    bool ok = team_agree(simulation->team, plain != NULL, error);
    for (const Quarter *quarter = quarters; ok && quarter < quarters + QUARTERS; quarter++) {
        ok = subdomain_gather(&simulation->own, quarter->region, plain, words, error);
        for (int64_t row = 0; ok && row < quarter->region.rows; row++) {
            uint8_t *first = cells + quarter->offset + row * pitch;
            if (planes == 1)
                unpack_row(first, plain + row * words, quarter->region.columns);
            else
                planes_to_states(first, plain + row * planes * words, words, planes, quarter->region.columns);
        }
    }
    free(plain);
    return ok;
}

static Block *cells_to_edit(LifeSimulation *simulation)
{
    simulation->is_edited = true;
    simulation->next_limit_check = 0;
    return simulation_cells_to_fill(simulation, simulation->generation);
}

static void write_quarter(const Subdomain *own, Block *block, Block *twin, Quarter quarter,
                          const uint8_t *cells, int64_t pitch)
{
    Region region = region_moved(quarter.region, -own->region.row, -own->region.column);
    for (Band band = block_bands_in(block, region); band_next(&band);) {
        Region part = band.region;
        int64_t first = quarter.offset + (part.row - region.row) * pitch + part.column - region.column;
        for (int64_t row = 0; row < part.rows; row++)
            pack_states(&band, row, cells + first + row * pitch);
        band_write(&band, block);
        if (twin)
            band_write(&band, twin);
    }
}

bool life_write(LifeSimulation *simulation, LifeRegion region, const uint8_t *cells, int64_t pitch,
                LifeError *error)
{
    Quarter quarters[QUARTERS] = {0};
    bool ok = cut_region(simulation, region, pitch, quarters, error);
    for (int i = 0; ok && i < QUARTERS; i++)
        ok = check_states(simulation, quarters[i], cells, pitch, error);
    TRY(team_agree(simulation->team, ok, error));
    Block *block = cells_to_edit(simulation);
    for (int i = 0; i < QUARTERS; i++)
        write_quarter(&simulation->own, block, simulation_twin_cells(simulation), quarters[i], cells, pitch);
    return subdomain_is_sound(&simulation->own, error);
}

bool life_flip(LifeSimulation *simulation, int64_t row, int64_t column, LifeError *error)
{
    TRY(universe_check_cell(&simulation->settings.universe, (Cell){row, column}, error));
    Region own = simulation->own.region, box = simulation->plan.box;
    Region cell = {box.row + row, box.column + column, 1, 1};
    Block *blocks[] = {cells_to_edit(simulation), simulation_twin_cells(simulation)};
    for (int i = 0; i < COUNT_OF(blocks) && blocks[i] && region_holds(own, cell); i++)
        block_edit(blocks[i], (CellWord){cell.row - own.row, cell.column - own.column, 1}, CELLS_FLIP);
    return team_is_sound(simulation->team, error);
}

bool life_bounds(LifeSimulation *simulation, LifeRegion *bounds, LifeError *error)
{
    simulation_cells(simulation);
    Region box = simulation->plan.box;
    *bounds = region_moved(subdomain_bounds(&simulation->own), -box.row, -box.column);
    return subdomain_is_sound(&simulation->own, error);
}
