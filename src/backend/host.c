/* The calls on whole blocks (WholeBlockCalls), for a back end that has none of its own. They reach a block's
 * cells only by reading and writing bands. A copy keeps plain rows without gaps, except that the copy of a
 * sparse block keeps tiles. */
#include "backend.h"

#include "base/cancel.h"
#include "block.h"
#include "model/soup.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Pages pages;
    int64_t bitplanes, pitch;
} PlainRows;

static uint64_t *row_of(const PlainRows *plain, int64_t row)
{
    return plain->pages.words + row * plain->bitplanes * plain->pitch;
}

static int64_t plain_bytes(const BlockPlan *plan)
{
    return saturating_multiply(plan->stencil->bitplanes * plan->size.rows, 8 * words_for(plan->size.columns));
}

static void plain_free(void *cells)
{
    PlainRows *plain = cells;
    pages_free(&plain->pages);
    free(plain);
}

static void *plain_create(const BlockPlan *plan, Edges *edges, Error *error)
{
    (void)edges;
    PlainRows *plain = memory_allocate(1, sizeof *plain, error);
    if (!plain)
        return NULL;
    *plain = (PlainRows){.bitplanes = plan->stencil->bitplanes, .pitch = words_for(plan->size.columns)};
    if (pages_allocate(&plain->pages, plain_bytes(plan) / 8, PAGES_FULLY_USED, error))
        return plain;
    plain_free(plain);
    return NULL;
}

static void plain_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *words,
                             int64_t pitch)
{
    const PlainRows *plain = cells;
    rows_copy(row_of(plain, first_row), plain->pitch, words, pitch,
              (Region){.rows = rows * plain->bitplanes, .columns = 64 * plain->pitch});
}

static void plain_read(const void *cells, Region region, uint64_t *words, int64_t pitch)
{
    const PlainRows *plain = cells;
    for (int64_t line = 0; line < region.rows * plain->bitplanes; line++, words += pitch) {
        words[words_for(region.columns) - 1] = 0;
        bits_copy(words, 0, row_of(plain, region.row) + line * plain->pitch, region.column, region.columns);
    }
}

static const Layout plain_layout = {.bytes = plain_bytes,
                                    .create = plain_create,
                                    .free = plain_free,
                                    .write_rows = plain_write_rows,
                                    .read = plain_read};

/* A soup has no dying cells, so all bitplanes but the first are zero. */
static void host_fill_soup(Block *block, uint64_t seed, double density)
{
    Cell origin = block->plan.origin;
    Band band = block_bands(block);
    while (band_next(&band) && !work_is_cancelled()) {
        if (band.bitplanes > 1)
            memset(band.words, 0, (size_t)(band.region.rows * band.stride) * sizeof *band.words);
        for (int64_t row = 0; row < band.region.rows; row++)
            soup_row(seed, density, origin.row + band.region.row + row, origin.column + band.region.column,
                     band.region.columns, band.words + row * band.stride);
        band_write(&band, block);
    }
}

static void host_assign(Block *block, Block *source)
{
    Extent size = block->plan.size;
    const PlainRows *plain = block->plan.is_copy ? block->cells : source->cells;
    if (block->plan.is_copy)
        block_read(source, (Region){0, 0, size.rows, size.columns}, row_of(plain, 0), plain->pitch);
    else
        block_write_rows(block, 0, size.rows, row_of(plain, 0), plain->pitch);
}

static void host_swap(Block *block, Block *copy)
{
    for (Band band = block_bands(block); band_next(&band);) {
        band_read(&band, block);
        block_write_rows(block, band.region.row, band.region.rows, row_of(copy->cells, band.region.row),
                         band.pitch);
        band_write(&band, copy);
    }
}

/* The row that differed last time nearly always differs again. So the first read takes only that row, and
 * each later read takes about twice as many rows. */
static bool host_differs(Block *block, Block *copy)
{
    Extent size = block->plan.size;
    for (int64_t done = 0; done < size.rows;) {
        Band band = block_bands_in(
            block, (Region){(block->differing_row + done) % size.rows, 0, done + 1, size.columns});
        band_next(&band);
        band_read(&band, block);
        for (int64_t i = 0; i < band.region.rows; i++, done++)
            if (memcmp(band.words + i * band.stride, row_of(copy->cells, band.region.row + i),
                       (size_t)band.stride * sizeof *band.words) != 0) {
                block->differing_row = band.region.row + i;
                return true;
            }
    }
    return false;
}

static CellSum host_sum(Block *block)
{
    CellSum sum = {0};
    for (Band band = block_bands(block); band_next_occupied(&band, block);) {
        Region placed = region_moved(band.region, block->plan.origin.row, block->plan.origin.column);
        for (int bitplane = 0; bitplane < band.bitplanes; bitplane++) {
            band_pack_bitplane(&band, bitplane);
            checksum_add_bitplane(&sum, band.bytes, placed, bitplane);
        }
    }
    return sum;
}

const WholeBlockCalls host_calls = {&plain_layout, host_fill_soup, host_assign,
                                    host_swap,     host_differs,   host_sum};

/* A pair of bands goes through the places where a sparse block or its copy has cells, and holds the cells of
 * both at each place. The leader is the one whose places are being visited: first the block, then the copy.
 * So a place may come twice. */
typedef struct {
    Block *blocks[2]; /* the second is the copy */
    Band bands[2];
    int leader;
} BandPair;

static BandPair band_pair(Block *block, Block *copy)
{
    return (BandPair){.blocks = {block, copy}, .bands = {block_bands(block), block_bands(copy)}};
}

/* Moves the leader's band to its next place. The block has led through all of its crop, so the copy skips the
 * places there. That matters, because a crop is slow to read in the order of the copy's tiles. */
static bool next_place(BandPair *pair)
{
    const Block *block = pair->blocks[0];
    Band *band = &pair->bands[pair->leader];
    for (Region region; block_next_occupied(pair->blocks[pair->leader], &band->next_occupied, &region);)
        if (!(pair->leader && block_is_cropped(block) && region_holds(block->crop, region)))
            return band_move_to(band, region);
    return false;
}

/* Moves both bands to the next place, and reads them. Returns false after the last place. */
static bool next_pair(BandPair *pair)
{
    while (!next_place(pair)) {
        if (pair->leader == 1)
            return false;
        pair->leader = 1;
    }
    Band *leader = &pair->bands[pair->leader], *follower = &pair->bands[!pair->leader];
    follower->region = leader->region;
    follower->pitch = leader->pitch;
    follower->stride = leader->stride;
    band_read(leader, pair->blocks[pair->leader]);
    band_read(follower, pair->blocks[!pair->leader]);
    return true;
}

static bool pair_differs(const BandPair *pair)
{
    const Band *bands = pair->bands;
    return memcmp(bands[0].words, bands[1].words,
                  (size_t)(bands->region.rows * bands->stride) * sizeof(uint64_t)) != 0;
}

/* Starting a copy gives back its tiles that have become empty. */
static void sparse_assign(Block *block, Block *source)
{
    bool to_copy = block->plan.is_copy;
    for (BandPair pair = to_copy ? band_pair(source, block) : band_pair(block, source); next_pair(&pair);)
        if (pair_differs(&pair))
            band_write(&pair.bands[!to_copy], block);
    if (to_copy)
        block_start(block);
}

/* Inverts the cells of one of the two wherever the other has a bit set. `target` is 0 to change the block,
 * and 1 to change the copy. */
static void flip_by_other(Block *block, Block *copy, int target)
{
    BandPair pair = band_pair(block, copy);
    pair.leader = !target;
    for (int leader = pair.leader; next_pair(&pair) && pair.leader == leader;) {
        Band *band = &pair.bands[target];
        for (int64_t i = 0; i < band->region.rows * band->stride; i++)
            band->words[i] ^= pair.bands[!target].words[i];
        band_write(band, pair.blocks[target]);
    }
}

/* Swaps by three exclusive ors. That needs no third block, and each of the three visits a place only once. */
static void sparse_swap(Block *block, Block *copy)
{
    flip_by_other(block, copy, 1);
    flip_by_other(block, copy, 0);
    flip_by_other(block, copy, 1);
    block_start(copy);
}

static bool sparse_differs(Block *block, Block *copy)
{
    for (BandPair pair = band_pair(block, copy); next_pair(&pair);)
        if (pair_differs(&pair))
            return true;
    return false;
}

const WholeBlockCalls sparse_calls = {NULL,        host_fill_soup, sparse_assign,
                                      sparse_swap, sparse_differs, host_sum};
