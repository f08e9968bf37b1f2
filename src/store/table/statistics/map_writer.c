/* A tile of the map belongs to the rank whose block holds the tile's top-left cell. A rank counts its cells
 * in every tile that its block touches. Only the first column and the first row of those can be another's:
 *
 *        +----+----+----+
 *        | <^ |  ^ |  ^ |      <  goes left, to the rank that holds that column of tiles
 *        +----+----+----+      ^  goes up afterwards, with what has come from the right
 *        | <  |own |own |
 *        +----+----+----+      The last column and row get what other ranks send in the same way.
 *
 * So only the outermost counts of a rank's tiles are sent, and none are where blocks end on the edges of
 * tiles. The one call that involves all ranks adds up a single number for each map, its check value.
 *
 * Small maps are gathered into a batch, which takes one round of messages and one write. A map too large for
 * the buffer goes through it in strips of whole rows of tiles.
 *
 * Across a network, each rank's write would have a few bytes, and take a round trip to the server. So there,
 * maps that fit the buffer are added up on rank 0 instead, which writes the whole batch at once. */
#include "map_writer.h"

#include "base/memory.h"
#include "store/table/table.h"

#include <stdlib.h>
#include <string.h>

/* The size of the buffer, which should fit in the processor's cache. A test's build lowers this, to get
 * strips from a small map. */
#ifndef MAP_BUFFER_COUNTS
#define MAP_BUFFER_COUNTS (1 << 16)
#endif

/* The ranks that a rank trades counts with, along a row or a column of the grid. */
typedef struct {
    int64_t owner;   /* the rank that owns this rank's first tiles, or NO_RANK if they are its own */
    int64_t senders; /* how many ranks after this one have cells in its last tiles */
    int64_t step;    /* the difference between the numbers of two neighbouring ranks in this direction */
} Partners;

struct MapWriter {
    Team *team;
    Statistics *statistics;
    MapShape map;
    Region block;          /* this rank's part of the map's box, counted from the box's corner */
    Region whole_block;    /* this rank's whole block, counted from the same corner */
    Region touched, owned; /* in tiles */
    Partners across, down;
    bool gathers;              /* whole maps are added up on rank 0 */
    int64_t strip_rows;        /* the most rows of tiles in a strip */
    int64_t batch, waiting;    /* the most maps in a batch, and how many the present batch has */
    int64_t *counts;           /* by map, row of the strip, and touched column */
    int64_t *left, *top;       /* the first column and the first row of counts, to be sent */
    int64_t *parcel, *arrived; /* one received message, and the sum of all of them */
    uint64_t *weights;         /* the check weights of the tiles in the strip that begins at `weighted_row` */
    int64_t weighted_row;
    int64_t generations[MOST_MAPS_AT_ONCE];
    uint64_t sums[MOST_MAPS_AT_ONCE];
};

/* The tiles that a region touches, or only those whose top-left cell it holds. */
static Region tiles_of(Region cells, int64_t tile, bool only_owned)
{
    int64_t row = only_owned ? divide_up(cells.row, tile) : cells.row / tile;
    int64_t column = only_owned ? divide_up(cells.column, tile) : cells.column / tile;
    return (Region){row, column, divide_up(cells.row + cells.rows, tile) - row,
                    divide_up(cells.column + cells.columns, tile) - column};
}

static int64_t owner_of(const MapWriter *writer, const Decomposition *cut, int64_t row, int64_t column)
{
    return decomposition_owner(cut, writer->map.box.row + row, writer->map.box.column + column);
}

static void find_partners(MapWriter *writer, const Decomposition *cut)
{
    int64_t rank = writer->team->rank, tile = writer->map.tile;
    Region block = writer->block, touched = writer->touched, owned = writer->owned;
    int64_t last_row = min64((touched.row + touched.rows) * tile, writer->map.box.rows) - 1;
    int64_t last_column = min64((touched.column + touched.columns) * tile, writer->map.box.columns) - 1;
    writer->across = (Partners){
        owned.column > touched.column ? owner_of(writer, cut, block.row, touched.column * tile) : NO_RANK,
        owned.columns ? owner_of(writer, cut, block.row, last_column) - rank : 0, 1};
    writer->down = (Partners){
        owned.row > touched.row ? owner_of(writer, cut, touched.row * tile, block.column) : NO_RANK,
        owned.rows ? (owner_of(writer, cut, last_row, block.column) - rank) / cut->grid.columns : 0,
        cut->grid.columns};
}

MapWriter *map_writer_create(Team *team, const Decomposition *cut, MapShape map, Statistics *statistics,
                             Error *error)
{
    MapWriter *writer = memory_allocate(1, sizeof *writer, error);
    if (!writer)
        return NULL;
    /* All ranks need the same batches and strips, so those follow from the largest block. */
    Extent largest = decomposition_largest(cut);
    int64_t rows = min64(map.rows, divide_up(largest.rows, map.tile) + 1);
    int64_t columns = min64(map.columns, divide_up(largest.columns, map.tile) + 1);
    bool gathers = statistics_cross_network(statistics) && map.rows * map.columns <= MAP_BUFFER_COUNTS;
    if (gathers) {
        rows = map.rows;
        columns = map.columns;
    }
    Region whole_block = region_moved(decomposition_block(cut, team->rank), -map.box.row, -map.box.column);
    Region block = region_intersection(whole_block, (Region){0, 0, map.box.rows, map.box.columns});
    block = region_is_empty(block) ? (Region){0} : block;
    *writer =
        (MapWriter){.team = team,
                    .statistics = statistics,
                    .map = map,
                    .block = block,
                    .whole_block = whole_block,
                    .touched = gathers ? (Region){0, 0, rows, columns} : tiles_of(block, map.tile, false),
                    .gathers = gathers,
                    .owned = tiles_of(block, map.tile, true),
                    .strip_rows = clamp64(MAP_BUFFER_COUNTS / columns, 1, rows),
                    .batch = clamp64(MAP_BUFFER_COUNTS / (rows * columns), 1, MOST_MAPS_AT_ONCE),
                    .weighted_row = -1};
    if (!gathers && !region_is_empty(block))
        find_partners(writer, cut);
    int64_t strip = writer->strip_rows * columns, edge = writer->batch * max64(writer->strip_rows, columns);
    writer->counts = memory_allocate(writer->batch * strip, sizeof(int64_t), error);
    writer->weights = memory_allocate(strip, sizeof(uint64_t), error);
    writer->left = memory_allocate(4 * edge, sizeof(int64_t), error); /* with room for the next three */
    if (!writer->counts || !writer->weights || !writer->left) {
        map_writer_free(writer);
        return NULL;
    }
    writer->top = writer->left + edge;
    writer->parcel = writer->top + edge;
    writer->arrived = writer->parcel + edge;
    return writer;
}

void map_writer_free(MapWriter *writer)
{
    if (!writer)
        return;
    free(writer->counts);
    free(writer->weights);
    free(writer->left);
    free(writer);
}

int64_t map_writer_waiting(const MapWriter *writer)
{
    return writer->waiting;
}

/* The strip of touched tiles that begins at `row`. It is empty beyond the last row. */
static Region strip_from(const MapWriter *writer, int64_t row)
{
    Region touched = writer->touched;
    return region_intersection((Region){row, touched.column, writer->strip_rows, touched.columns}, touched);
}

static int64_t *count_at(const MapWriter *writer, Region strip, int64_t map, int64_t row, int64_t column)
{
    return writer->counts + (map * strip.rows + row - strip.row) * strip.columns + column - strip.column;
}

/* This rank's part of a map's weighted sum. The sum is linear in the counts, so it does not matter that some
 * counts cover only a part of their tile. */
static uint64_t weighted_sum(MapWriter *writer, Region strip, const int64_t *counts)
{
    uint64_t *weights = writer->weights, sum = 0;
    for (int64_t row = 0; row < strip.rows && writer->weighted_row != strip.row; row++)
        for (int64_t column = 0; column < strip.columns; column++)
            weights[row * strip.columns + column] =
                check_weight((uint64_t)((strip.row + row) * writer->map.columns + strip.column + column));
    writer->weighted_row = strip.row;
#pragma GCC unroll 8
    for (int64_t i = 0; i < strip.rows * strip.columns; i++)
        sum += (uint64_t)counts[i] * weights[i];
    return sum;
}

static void count_strip(MapWriter *writer, const Block *block, Region strip, int64_t map)
{
    int64_t tile = writer->map.tile, *counts = count_at(writer, strip, map, strip.row, strip.column);
    Region whole = writer->whole_block;
    MapPart map_part = {counts,
                        strip.columns,
                        tile,
                        {whole.row - strip.row * tile, whole.column - strip.column * tile},
                        strip.rows};
    memset(counts, 0, (size_t)(strip.rows * strip.columns) * sizeof *counts);
    if (region_is_empty(writer->block))
        return;
    if (region_holds(writer->block, whole))
        block_count_map(block, &map_part);
    else
        block_count_map_in(block, region_moved(writer->block, -whole.row, -whole.column), &map_part);
    writer->sums[map] += weighted_sum(writer, strip, counts);
}

/* Sends this rank's counts to their owner, and leaves the sum of what the others send in `arrived`. Messages
 * only go to lower ranks, so no ring of ranks can wait for each other. */
static void trade(MapWriter *writer, Partners partners, const int64_t *sent, int64_t count)
{
    Team *team = writer->team;
    int64_t bytes = count * (int64_t)sizeof *sent;
    team_trade(team, sent, partners.owner == NO_RANK ? 0 : bytes, partners.owner, writer->arrived,
               partners.senders ? bytes : 0, team->rank + partners.step);
    for (int64_t sender = 2; sender <= partners.senders; sender++) {
        team_receive(team, writer->parcel, bytes, team->rank + sender * partners.step);
        for (int64_t i = 0; i < count; i++)
            writer->arrived[i] += writer->parcel[i];
    }
}

static void trade_across(MapWriter *writer, Region strip)
{
    int64_t rows = writer->waiting * strip.rows;
    for (int64_t row = 0; row < rows && writer->across.owner != NO_RANK; row++)
        writer->left[row] = writer->counts[row * strip.columns];
    trade(writer, writer->across, writer->left, rows);
    for (int64_t row = 0; row < rows && writer->across.senders; row++)
        writer->counts[(row + 1) * strip.columns - 1] += writer->arrived[row];
}

/* The top row of counts is sent only with the last strip, because the rank above is not ready for it
 * sooner. */
static void trade_down(MapWriter *writer, Region strip)
{
    Region owned = writer->owned;
    int64_t last_row = writer->touched.row + writer->touched.rows - 1;
    for (int64_t map = 0; map < writer->waiting && strip.row < owned.row; map++)
        memcpy(writer->top + map * owned.columns, count_at(writer, strip, map, strip.row, owned.column),
               (size_t)owned.columns * sizeof *writer->top);
    if (strip.row + strip.rows <= last_row)
        return;
    trade(writer, writer->down, writer->top, writer->waiting * owned.columns);
    for (int64_t map = 0; map < writer->waiting && writer->down.senders; map++) {
        int64_t *bottom = count_at(writer, strip, map, last_row, owned.column);
        for (int64_t i = 0; i < owned.columns; i++)
            bottom[i] += writer->arrived[map * owned.columns + i];
    }
}

/* Closes the gaps that other ranks' tiles leave in the buffer. */
static void pack(MapWriter *writer, Region strip, Region tiles)
{
    int64_t *to = writer->counts;
    for (int64_t map = 0; map < writer->waiting; map++)
        for (int64_t row = tiles.row; row < tiles.row + tiles.rows; row++, to += tiles.columns)
            memmove(to, count_at(writer, strip, map, row, tiles.column), (size_t)tiles.columns * sizeof *to);
}

static void write_strip(MapWriter *writer, Region strip)
{
    if (writer->gathers) {
        team_sum_at_root(writer->team, writer->counts, writer->waiting * strip.rows * strip.columns);
        if (team_is_root(writer->team))
            statistics_write_tiles(writer->statistics, strip, writer->waiting, writer->counts);
        return;
    }
    trade_across(writer, strip);
    trade_down(writer, strip);
    Region tiles = region_intersection(strip, writer->owned);
    if (region_is_empty(tiles))
        return;
    if (tiles.rows < strip.rows || tiles.columns < strip.columns)
        pack(writer, strip, tiles);
    statistics_write_tiles(writer->statistics, tiles, writer->waiting, writer->counts);
}

/* Writes the waiting maps, whose first strip has been counted already. There are further strips only if the
 * batch is a single map, and then `block` still has that map's cells. */
static void write_batch(MapWriter *writer, const Block *block)
{
    for (Region strip = strip_from(writer, writer->touched.row); !region_is_empty(strip);
         strip = strip_from(writer, strip.row + strip.rows)) {
        if (strip.row > writer->touched.row)
            count_strip(writer, block, strip, 0);
        write_strip(writer, strip);
    }
    statistics_add_maps(writer->statistics, writer->generations, writer->sums, writer->waiting);
    writer->waiting = 0;
}

void map_writer_add(MapWriter *writer, const Block *block, int64_t generation)
{
    writer->sums[writer->waiting] = 0;
    if (!region_is_empty(writer->touched))
        count_strip(writer, block, strip_from(writer, writer->touched.row), writer->waiting);
    writer->generations[writer->waiting++] = generation;
    if (writer->waiting == writer->batch)
        write_batch(writer, block);
}

void map_writer_flush(MapWriter *writer)
{
    if (writer->waiting)
        write_batch(writer, NULL);
}
