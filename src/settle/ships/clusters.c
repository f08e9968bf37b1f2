#include "clusters.h"

#include "base/memory.h"
#include "census/number_set.h"
#include "engine/bounds.h"
#include "engine/gather.h"

#include <stdlib.h>
#include <string.h>

/* Clusters are made of squares of this side, and every rank holds a list of the occupied squares. A pattern
 * with more than MOST_CELLS cells is not split into clusters. */
enum { SQUARE = 32, SQUARES_ACROSS = 2 * PLANE_ORIGIN / SQUARE, MOST_CELLS = 1 << 20, MOST_CLUSTERS = 4096 };

static Band bands_of(const Copy *copy, Region area)
{
    return block_bands_in(copy->block, region_moved(area, -copy->own->region.row, -copy->own->region.column));
}

/* Adds a region as a cluster, and merges it with every cluster within `gap` of it, until none is that
 * near. */
static bool add_cluster(Clusters *clusters, Region bounds, Extent gap, Error *error)
{
    for (int64_t i = clusters->count - 1; i >= 0; i--)
        if (!region_is_empty(region_intersection(region_widened(bounds, gap), clusters->at[i].bounds))) {
            bounds = region_union(bounds, clusters->at[i].bounds);
            clusters->at[i] = clusters->at[--clusters->count];
            i = clusters->count;
        }
    return APPEND(error, clusters->at, clusters->count, clusters->room, (Cluster){.bounds = bounds});
}

/* Lists the squares in which this rank has cells. It goes cell by cell, so that the list does not depend on
 * the block's layout or the cuts. */
static bool list_squares(const Copy *present, NumberSet *squares, Error *error)
{
    Region own = present->own->region;
    for (Band band = block_bands(present->block); band_next_occupied(&band, present->block);)
        for (int64_t word = 0; word < band.region.rows * band.stride; word++)
            for (uint64_t bits = band.words[word]; bits; bits &= bits - 1) {
                int64_t row = own.row + band.region.row + word / band.stride;
                int64_t column =
                    own.column + band.region.column + word % band.pitch * 64 + __builtin_ctzll(bits);
                TRY(number_set_add(squares, row / SQUARE * SQUARES_ACROSS + column / SQUARE, error));
            }
    return true;
}

/* Replaces the single cluster with the groups of occupied squares that lie near each other. */
static bool split(Clusters *clusters, const Copy *present, Error *error)
{
    Team *team = present->own->team;
    Extent reach = present->own->plan->stencil.reach,
           gap = {SQUARE + 4 * reach.rows, SQUARE + 4 * reach.columns};
    NumberSet squares = {0};
    bool ok = team_agree(team, list_squares(present, &squares, error), error) &&
              number_set_unite(team, &squares, error);
    clusters->count = 0;
    for (int64_t i = 0; ok && i < squares.count && clusters->count < MOST_CLUSTERS; i++) {
        int64_t square = squares.numbers[i];
        ok = add_cluster(
            clusters,
            (Region){square / SQUARES_ACROSS * SQUARE, square % SQUARES_ACROSS * SQUARE, SQUARE, SQUARE}, gap,
            error);
    }
    free(squares.numbers);
    return team_agree(team, ok, error);
}

bool clusters_begin(Clusters *clusters, const Copy *present, Error *error)
{
    Subdomain *own = present->own;
    if (clusters->count) {
        TRY(subdomain_clear(own, error));
        own->generation = present->generation;
        for (Band band = bands_of(present, clusters->at[clusters->done].bounds);
             band_next_occupied(&band, present->block);)
            band_write(&band, own->block);
    } else {
        clusters->period = 1;
        TRY(team_agree(own->team, add_cluster(clusters, (Region){0}, (Extent){0}, error), error));
    }
    uint64_t counts[] = {(uint64_t)subdomain_population(own), (uint64_t)subdomain_dying(own)};
    team_sum(own->team, counts, COUNT_OF(counts));
    clusters->counts = (Counts){.population = (int64_t)counts[0], .dying = (int64_t)counts[1]};
    Cluster *cluster = &clusters->at[clusters->done];
    cluster->swept = cluster->bounds = subdomain_bounds(own);
    return true;
}

/* Sets `holds` to whether the block has the cells that the present has in `area`, moved by `shift`. Each rank
 * takes its bands of the present in turn, and gathers the shifted region from the block to compare. */
static bool holds_shifted(const Copy *present, Region area, Cell shift, bool *holds, Error *error)
{
    Subdomain *own = present->own;
    *holds = true;
    for (Band band = bands_of(present, area); *holds;) {
        bool has_band = band_next_occupied(&band, present->block);
        if (!team_any(own->team, has_band))
            return true;
        Region there =
            region_moved(band.region, own->region.row + shift.row, own->region.column + shift.column);
        int64_t words = has_band ? band.region.rows * band.stride : 0;
        uint64_t *cells = team_allocate(own->team, words, sizeof *cells, error);
        TRY(cells);
        bool ok = subdomain_gather(own, has_band ? there : (Region){0}, cells, band.pitch, error);
        bool differs = ok && words && memcmp(cells, band.words, (size_t)words * sizeof *cells) != 0;
        free(cells);
        TRY(ok);
        *holds = !team_any(own->team, differs);
    }
    return true;
}

/* Whether b lies above a or to its left, out of reach, and never gains on it. The boxes are widened by one
 * shift, because a cluster is never further than that from where its mean speed would carry its swept box. */
static bool stays_behind(const Cluster *a, const Cluster *b, Extent reach)
{
    Motion u = a->motion, v = b->motion;
    Region first = region_widened(
        a->swept, (Extent){reach.rows + labs(u.shift.row), reach.columns + labs(u.shift.column)});
    Region second = region_widened(
        b->swept, (Extent){reach.rows + labs(v.shift.row), reach.columns + labs(v.shift.column)});
    return (second.row + second.rows <= first.row && v.shift.row * u.period <= u.shift.row * v.period) ||
           (second.column + second.columns <= first.column &&
            v.shift.column * u.period <= u.shift.column * v.period);
}

static ClusterVerdict accept_cluster(Clusters *clusters, Extent reach, int64_t max_period)
{
    const Cluster *last = &clusters->at[clusters->done++];
    for (const Cluster *other = clusters->at; other < last; other++)
        if (!stays_behind(last, other, reach) && !stays_behind(other, last, reach))
            return CLUSTERS_UNPROVED;
    clusters->period = saturating_lcm(clusters->period, last->motion.period);
    if (clusters->period > max_period)
        return CLUSTERS_UNPROVED;
    return clusters->done == clusters->count ? CLUSTERS_PROVED : CLUSTERS_UNDECIDED;
}

/* If the counts are equal and the block holds all the cluster's first cells, it can hold no others. */
bool clusters_note(Clusters *clusters, const Copy *present, Counts counts, int64_t max_period, Error *error)
{
    Subdomain *own = present->own;
    Cluster *cluster = &clusters->at[clusters->done];
    bool recurs = counts.population == clusters->counts.population && counts.dying == clusters->counts.dying;
    Region first = cluster->bounds, now = recurs || clusters->count > 1 ? subdomain_bounds(own) : first;
    cluster->swept = region_union(cluster->swept, now);
    cluster->motion =
        (Motion){own->generation - present->generation, {now.row - first.row, now.column - first.column}};
    recurs &= now.rows == first.rows && now.columns == first.columns;
    TRY(!recurs || holds_shifted(present, first, cluster->motion.shift, &recurs, error));
    if (recurs) {
        clusters->verdict = accept_cluster(clusters, own->plan->stencil.reach, max_period);
    } else if (cluster->motion.period < max_period) {
        return true;
    } else {
        bool splits = clusters->count == 1 && clusters->counts.population <= MOST_CELLS;
        TRY(!splits || split(clusters, present, error));
        bool goes_on = splits && clusters->count > 1 && clusters->count < MOST_CLUSTERS;
        clusters->verdict = goes_on ? CLUSTERS_UNDECIDED : CLUSTERS_UNPROVED;
    }
    own->generation = present->generation; /* The cells are replaced before they are used again. */
    return true;
}
