/* All ranks learn what each one asks for. Then they go round in a ring: in step k, a rank sends its part of
 * the region to the rank k places ahead, and receives from the one k places behind. Most steps are empty. */
#include "gather.h"

#include "base/bits.h"

#include <stdlib.h>

static int64_t words_in(const Subdomain *own, Region region)
{
    return region_is_empty(region) ? 0
                                   : own->plan->stencil.bitplanes * region.rows * words_for(region.columns);
}

/* Copies `part`, which has arrived as plain rows in `words`, to its place among the cells of `region`. */
static void place_part(const Subdomain *own, Region region, uint64_t *cells, int64_t pitch, Region part,
                       const uint64_t *words)
{
    int bitplanes = own->plan->stencil.bitplanes;
    for (int64_t row = 0; words_in(own, part) && row < bitplanes * part.rows; row++)
        bits_copy(cells + ((part.row - region.row) * bitplanes + row) * pitch, part.column - region.column,
                  words + row * words_for(part.columns), 0, part.columns);
}

/* Goes round the ring. `wanted` has the region that each rank asks for. */
static bool trade_parts(const Subdomain *own, const Region *wanted, uint64_t *cells, int64_t pitch,
                        Error *error)
{
    Team *team = own->team;
    Region region = wanted[team->rank];
    int64_t most_sent = 0;
    for (int64_t rank = 0; rank < team->size; rank++)
        most_sent = max64(most_sent, words_in(own, region_intersection(wanted[rank], own->region)));
    uint64_t *sent = team_allocate(team, most_sent + words_in(own, region), sizeof *sent, error);
    TRY(sent);
    for (int64_t row = 0; words_in(own, region) && row < own->plan->stencil.bitplanes * region.rows; row++)
        cells[row * pitch + words_for(region.columns) - 1] = 0;
    for (int64_t step = 0; step < team->size; step++) {
        int64_t to = (team->rank + step) % team->size, from = (team->rank + team->size - step) % team->size;
        Region given = region_intersection(wanted[to], own->region);
        Region taken = region_intersection(region, decomposition_block(&own->plan->cut, from));
        uint64_t *received = step ? sent + most_sent : sent;
        if (words_in(own, given))
            block_read(own->block, region_moved(given, -own->region.row, -own->region.column), sent,
                       words_for(given.columns));
        if (step && (words_in(own, given) || words_in(own, taken)))
            team_trade(team, sent, 8 * words_in(own, given), to, received, 8 * words_in(own, taken), from);
        place_part(own, region, cells, pitch, taken, received);
    }
    free(sent);
    return subdomain_is_sound(own, error);
}

bool subdomain_gather(Subdomain *own, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    Team *team = own->team;
    const Block *block = subdomain_to_read(own);
    if (team->size == 1) {
        if (!region_is_empty(region))
            block_read(block, region, cells, pitch);
        return subdomain_is_sound(own, error);
    }
    Region *wanted = team_allocate(team, team->size, sizeof *wanted, error);
    TRY(wanted);
    wanted[team->rank] = region;
    team_sum(team, (uint64_t *)wanted, team->size * (int64_t)(sizeof region / sizeof(uint64_t)));
    bool ok = trade_parts(own, wanted, cells, pitch, error);
    free(wanted);
    return ok;
}

static bool read_region(void *own, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    return subdomain_gather(own, region, cells, pitch, error);
}

static bool next_occupied(void *context, int64_t *cursor, Region *region)
{
    const Subdomain *own = context;
    if (!own->block || !block_lists_occupied(own->block)) {
        *region = own->region;
        if (!own->block)
            return false;
        *cursor += 1;
        return *cursor == 1;
    }
    TRY(block_next_occupied(own->block, cursor, region));
    *region = region_moved(*region, own->region.row, own->region.column);
    return true;
}

RegionReader subdomain_reader(Subdomain *own)
{
    return (RegionReader){read_region, own, next_occupied};
}
