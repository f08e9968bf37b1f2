#include "whole.h"

#include "base/memory.h"
#include "engine/bounds.h"
#include "engine/gather.h"

#include <stdlib.h>
#include <string.h>

FirstShape first_shape_of(const Copy *copy)
{
    Subdomain *own = copy->own;
    uint64_t counts[] = {(uint64_t)subdomain_population(own), (uint64_t)subdomain_dying(own)};
    team_sum(own->team, counts, COUNT_OF(counts));
    return (FirstShape){
        copy, subdomain_bounds(own), {.population = (int64_t)counts[0], .dying = (int64_t)counts[1]}};
}

/* Each rank asks for the cells that its bands of the copy should have become, until one finds others. */
static bool holds_shifted(const Copy *copy, Cell shift, bool *holds, Error *error)
{
    Subdomain *own = copy->own;
    *holds = true;
    for (Band band = block_bands(copy->block); *holds;) {
        bool has_band = band_next_occupied(&band, copy->block);
        if (!team_any(own->team, has_band))
            return true;
        Region there =
            region_moved(band.region, own->region.row + shift.row, own->region.column + shift.column);
        int64_t words = has_band ? band.region.rows * band.stride : 0;
        uint64_t *cells = memory_allocate(words, sizeof *cells, error);
        bool ok = team_agree(own->team, cells != NULL, error) &&
                  subdomain_gather(own, has_band ? there : (Region){0}, cells, band.pitch, error);
        bool differs = ok && words && memcmp(cells, band.words, (size_t)words * sizeof *cells) != 0;
        free(cells);
        TRY(ok);
        *holds = !team_any(own->team, differs);
    }
    return true;
}

/* With equal counts, a block that holds all the first cells holds no others. */
bool first_shape_recurs(const FirstShape *first, Counts counts, bool *recurs, Cell *shift, Error *error)
{
    *recurs = false;
    if (counts.population != first->counts.population || counts.dying != first->counts.dying)
        return true;
    Region bounds = subdomain_bounds(first->copy->own);
    *shift = (Cell){bounds.row - first->bounds.row, bounds.column - first->bounds.column};
    return bounds.rows != first->bounds.rows || bounds.columns != first->bounds.columns ||
           holds_shifted(first->copy, *shift, recurs, error);
}
