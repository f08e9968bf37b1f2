/* The objects never have to be told apart. A state's hash is the sum of X^row Y^column over its cells, so a
 * shift multiplies it by a constant. The hash h of all objects with one motion therefore obeys
 *
 *     h(t + period) - constant * h(t) = 0
 *
 * in every generation, also backwards. The left side is a filter that takes these objects out of a series of
 * hashes. After the filters of all motions, nothing is left of a series that has only the last objects, while
 * any other cell shows. */
#include "lifespan.h"

#include "base/memory.h"

#include <stdlib.h>

/* Any odd numbers would do whose powers do not repeat soon. The arithmetic is modulo 2^64. */
static const uint64_t ROW_BASE = 0x9E3779B97F4A7C15U, COLUMN_BASE = 0xD1342543DE82EF95U;

struct LifespanFilter {
    Motion motion;
    uint64_t factor;  /* by which the shift multiplies a hash */
    uint64_t *recent; /* the last period's inputs, as a ring */
    int64_t inputs;
};

/* Raises an odd base to a power, modulo 2^64. Its power 2^64 is 1, so a negative exponent may simply be taken
 * as unsigned. */
static uint64_t power(uint64_t base, int64_t exponent)
{
    uint64_t result = 1;
    for (uint64_t rest = (uint64_t)exponent; rest; rest >>= 1, base *= base)
        result *= rest & 1 ? base : 1;
    return result;
}

static bool add_filter(LifespanWatch *watch, Motion motion, Error *error)
{
    for (int64_t i = 0; i < watch->count; i++) {
        Motion known = watch->filters[i].motion;
        if (known.period == motion.period && known.shift.row == motion.shift.row &&
            known.shift.column == motion.shift.column)
            return true;
    }
    LifespanFilter filter = {motion, .factor = power(ROW_BASE, motion.shift.row) *
                                               power(COLUMN_BASE, motion.shift.column)};
    TRY(APPEND(error, watch->filters, watch->count, watch->room, filter));
    watch->delay += motion.period;
    watch->filters[watch->count - 1].recent = memory_allocate(motion.period, sizeof(uint64_t), error);
    return watch->filters[watch->count - 1].recent != NULL;
}

static bool add_filters(LifespanWatch *watch, const Forecast *forecast, Error *error)
{
    const Clusters *clusters = &forecast->clusters;
    if (clusters->verdict == CLUSTERS_PROVED) {
        for (int64_t i = 0; i < clusters->count; i++)
            TRY(add_filter(watch, clusters->at[i].motion, error));
        return true;
    }
    for (int64_t i = 0; i < forecast->fleet_count; i++)
        TRY(add_filter(watch, forecast->trails[i].motion, error));
    return add_filter(watch, (Motion){.period = forecast->ash_period}, error);
}

bool lifespan_begin(LifespanWatch *watch, const Forecast *forecast, Error *error)
{
    lifespan_free(watch);
    return team_agree(forecast->present->own->team, add_filters(watch, forecast, error), error);
}

void lifespan_free(LifespanWatch *watch)
{
    for (int64_t i = 0; i < watch->count; i++)
        free(watch->filters[i].recent);
    free(watch->filters);
    *watch = (LifespanWatch){0};
}

/* Collective. Returns the hash of the whole state. Under a rule with several states, each bitplane has a
 * weight of its own. */
static uint64_t hash_of(Subdomain *own)
{
    const Block *block = subdomain_to_read(own);
    uint64_t hash = 0, columns[65] = {1};
    for (int i = 1; i <= 64; i++)
        columns[i] = columns[i - 1] * COLUMN_BASE;
    for (Band band = block_bands(block); band_next_occupied(&band, block);) {
        uint64_t row_factor = power(ROW_BASE, own->region.row + band.region.row) *
                              power(COLUMN_BASE, own->region.column + band.region.column);
        for (int64_t row = 0; row < band.region.rows; row++, row_factor *= ROW_BASE)
            for (int64_t bitplane = 0; bitplane < band.bitplanes; bitplane++) {
                const uint64_t *words = band.words + row * band.stride + bitplane * band.pitch;
                uint64_t factor = row_factor * (mix64((uint64_t)bitplane) | 1);
                for (int64_t word = 0; word < band.pitch; word++, factor *= columns[64])
                    for (uint64_t bits = words[word]; bits; bits &= bits - 1)
                        hash += factor * columns[__builtin_ctzll(bits)];
            }
    }
    team_sum(own->team, &hash, 1);
    return hash;
}

bool lifespan_note(LifespanWatch *watch, Subdomain *own)
{
    uint64_t value = hash_of(own);
    for (LifespanFilter *filter = watch->filters; filter < watch->filters + watch->count; filter++) {
        uint64_t *slot = &filter->recent[filter->inputs % filter->motion.period], period_ago = *slot;
        *slot = value;
        if (filter->inputs++ < filter->motion.period)
            return false;
        value -= filter->factor * period_ago;
    }
    return value == 0;
}
