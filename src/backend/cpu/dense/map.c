/* Counts a dense block into a population map, by cutting its slabs into parts that the kernel can add up. */
#include "dense.h"

#include <string.h>

enum { MOST_COLUMNS = 256 };

/* Marks where the tiles end, and where the counted columns begin and end, for the columns from `home` on as
 * they are when the origin is 0. */
static void mark_cuts(uint64_t *cuts, const Dense *dense, const MapPart *map_part, Region counted,
                      int64_t home, int64_t columns)
{
    memset(cuts, 0, (size_t)columns * sizeof *cuts);
    for (int64_t lane = 0, first = home; first < dense->plan->size.columns;
         lane++, first += dense->ring.width) {
        int64_t end = min64(columns, dense->plan->size.columns - first);
        for (int64_t i = ~(map_part->origin.column + first) & (map_part->tile - 1); i < end;
             i += map_part->tile)
            cuts[i] |= UINT64_C(1) << lane;
        const int64_t limits[] = {counted.column - first, counted.column + counted.columns - first};
        for (int i = 0; i < COUNT_OF(limits); i++)
            if (limits[i] > 0 && limits[i] < end)
                cuts[limits[i] - 1] |= UINT64_C(1) << lane;
        cuts[end - 1] |= UINT64_C(1) << lane;
    }
}

/* Finds the row of the map for each word of one vector of a slab. Returns the number of vectors, from that
 * one on, that have the same rows of the map. */
static int64_t find_map_rows(DenseMapPart *part, const Dense *dense, const PlacedSlab *placed,
                             const MapPart *map_part, Region counted, int64_t vector)
{
    int64_t height = placed->slab.height, rows = height - vector, end = counted.row + counted.rows;
    int64_t row = placed->first_row - dense->shape.margin.rows + vector;
    for (int64_t word = 0; word < dense->shape.words; word++, row += height) {
        part->map_rows[word] = NULL;
        if (row < counted.row) {
            rows = min64(rows, counted.row - row);
        } else if (row < end) {
            int64_t map_row = (map_part->origin.row + row) >> part->shift;
            part->map_rows[word] = map_part->counts + map_row * map_part->pitch;
            rows = min64(rows, min64(end, (map_row + 1) * map_part->tile - map_part->origin.row) - row);
        }
    }
    return rows;
}

static void count_slab(const Dense *dense, const PlacedSlab *placed, const MapPart *map_part, Region counted)
{
    uint64_t cuts[MOST_COLUMNS];
    int64_t width = dense->ring.width;
    DenseMapPart part = {.pitch = placed->slab.pitch,
                         .cuts = cuts,
                         .width = width,
                         .shift = __builtin_ctzll(map_part->tile),
                         .first = map_part->origin.column + counted.column,
                         .end = map_part->origin.column + counted.column + counted.columns};
    for (int64_t home = 0; home < width; home += part.columns) {
        Place place = ring_place(&dense->ring, (Place){home, 0});
        part.columns = min64(MOST_COLUMNS, width - max64(home, place.column));
        part.rotation = place.lane;
        part.lead = map_part->origin.column + home;
        mark_cuts(cuts, dense, map_part, counted, home, part.columns);
        for (int64_t vector = 0; vector < placed->slab.height; vector += part.rows) {
            part.rows = find_map_rows(&part, dense, placed, map_part, counted, vector);
            part.cells = slab_column(&placed->slab, place.column) + vector * dense->shape.words;
            part.digits = 64 - __builtin_clzll(part.rows * min64(part.columns, map_part->tile));
            dense->kernel->count_map(&part);
        }
    }
}

void dense_count_part(const void *cells, const MapPart *map_part, Region part)
{
    const Dense *dense = cells;
    dense_fold(dense);
    for (int64_t index = dense_slab_with(dense, part.row);
         index <= dense_slab_with(dense, part.row + part.rows - 1); index++) {
        PlacedSlab placed = dense_slab(dense, index);
        count_slab(
            dense, &placed, map_part,
            region_intersection(part, (Region){placed.first_row, 0, placed.rows, dense->plan->size.columns}));
    }
}
