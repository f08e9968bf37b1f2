/* The edges and ghosts of the tiled layout.
 *
 * A lone block copies a changed tile's edge cells straight to its ghosts on the opposite side, so its sides
 * cost nothing while nothing happens there. Any other block exchanges whole edges. Each phase keeps what it
 * last exchanged, so that only the parts which have changed are copied from or to the tiles. */
#include "tiled.h"

#include <string.h>

typedef enum { FROM_TILES, TO_TILES } Direction;

static void wrap_tile(Tiled *tiled, int phase, Cell tile)
{
    const BlockPlan *plan = tiled->plan;
    Extent size = plan->size, halo = tiled->tiling.halo;
    Region cells =
        region_intersection(tile_region(&tiled->tiling, tile), (Region){0, 0, size.rows, size.columns});
    Region framed = {-halo.rows, -halo.columns, size.rows + 2 * halo.rows, size.columns + 2 * halo.columns};
    /* Each step moves the tile by the size of the block, and keeps what then falls on the ghosts. */
    Cell first = {-(plan->wraps_rows && cells.row + cells.rows > size.rows - halo.rows),
                  -(plan->wraps_columns && cells.column + cells.columns > size.columns - halo.columns)};
    Cell last = {plan->wraps_rows && cells.row < halo.rows,
                 plan->wraps_columns && cells.column < halo.columns};
    for (int64_t down = first.row; down <= last.row; down++)
        for (int64_t across = first.column; across <= last.column; across++) {
            if (!down && !across)
                continue;
            Cell shift = {down * size.rows, across * size.columns};
            Region ghosts = region_intersection(
                (Region){cells.row + shift.row, cells.column + shift.column, cells.rows, cells.columns},
                framed);
            uint64_t values[TILE_ROWS];
            tiled_get(
                tiled, phase,
                (Region){ghosts.row - shift.row, ghosts.column - shift.column, ghosts.rows, ghosts.columns},
                values);
            for (int64_t done = 0, rows; done < ghosts.rows; done += rows) {
                rows = rows_in_tile(ghosts, ghosts.row + done);
                tiled_put(tiled, phase, (Region){ghosts.row + done, ghosts.column, rows, ghosts.columns},
                          values + done);
            }
        }
}

void tiled_border_changed(Tiled *tiled, int phase, Cell tile)
{
    if (tiled->is_lone) {
        wrap_tile(tiled, phase, tile);
        return;
    }
    const Exchanged *exchanged = &tiled->phases[phase].exchanged;
    Region interior = tiled->tiling.interior;
    const bool is_near[SIDE_COUNT] = {tile.row < interior.row, tile.row >= interior.row + interior.rows,
                                      tile.column < interior.column,
                                      tile.column >= interior.column + interior.columns};
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (is_near[side]) {
            int64_t part = side < SIDE_WEST ? tile.column : tile.row;
            exchanged->own_is_stale[side][part] = 1;
            /* A halo of depth 1 is never stepped. */
            exchanged->ghost_is_stale[side][part] |= tiled->plan->depth > 1;
        }
}

static void copy_cells(Tiled *tiled, FramePart buffer, Region region, Direction direction)
{
    for (int64_t row = region.row, rows; row < region.row + region.rows; row += rows) {
        rows = rows_in_tile(region, row);
        for (int64_t done = 0; done < region.columns; done += 64) {
            Region cells = {row, region.column + done, rows, min64(64, region.columns - done)};
            StripPart part = {buffer.width, row - buffer.cells.row, rows, cells.column - buffer.cells.column,
                              cells.columns};
            uint64_t values[TILE_ROWS];
            if (direction == TO_TILES) {
                strip_read(buffer.bits, part, values);
                tiled_put(tiled, tiled->now, cells, values);
            } else {
                tiled_get(tiled, tiled->now, cells, values);
                strip_write(buffer.bits, part, values);
            }
        }
    }
}

/* Between the tiles and the present phase's copy of a ghost or an edge. */
static void copy_stale_parts(Tiled *tiled, Side side, Direction direction)
{
    const Exchanged *exchanged = &tiled->phases[tiled->now].exchanged;
    bool is_ghost = direction == TO_TILES;
    FramePart buffer = edges_part(tiled->edges, is_ghost ? &tiled->edges->ghost : &tiled->edges->own, side);
    buffer.bits = (is_ghost ? exchanged->ghost.sides : exchanged->own.sides)[side];
    uint8_t *is_stale = (is_ghost ? exchanged->ghost_is_stale : exchanged->own_is_stale)[side];
    const uint8_t *end = is_stale + side_parts(&tiled->tiling, side);
    for (uint8_t *flag = is_stale; (flag = memchr(flag, 1, (size_t)(end - flag))); *flag++ = 0) {
        Region tile = tile_region(&tiled->tiling, (Cell){flag - is_stale, flag - is_stale}),
               whole = buffer.cells;
        Region part = side < SIDE_WEST ? (Region){whole.row, tile.column, whole.rows, tile.columns}
                                       : (Region){tile.row, whole.column, tile.rows, whole.columns};
        copy_cells(tiled, buffer, region_intersection(part, whole), direction);
    }
}

/* Brings the copy of a ghost up to date, and marks the parts that were not. */
static void compare_ghost(const Tiled *tiled, const Exchanged *exchanged, Side side)
{
    const FrameShape *shape = &tiled->edges->shape;
    const uint64_t *fresh = tiled->edges->ghost.sides[side];
    uint64_t *known = exchanged->ghost.sides[side];
    if (memcmp(known, fresh, (size_t)shape->side_words[side] * sizeof *known) == 0)
        return;
    int64_t part_bits = TILE_ROWS * shape->halo.columns;
    uint8_t *is_stale =
        exchanged->ghost_is_stale[side] + (side < SIDE_WEST ? tiled->tiling.margin.columns / TILE_COLUMNS
                                                            : tiled->tiling.margin.rows / TILE_ROWS);
    for (int64_t word = 0; word < shape->side_words[side]; word++) {
        uint64_t differs = known[word] ^ fresh[word];
        if (!differs)
            continue;
        known[word] = fresh[word];
        if (side < SIDE_WEST) {
            is_stale[word % shape->row_words] = 1;
        } else {
            is_stale[(64 * word + __builtin_ctzll(differs)) / part_bits] = 1;
            is_stale[(64 * word + 63 - __builtin_clzll(differs)) / part_bits] = 1;
        }
    }
}

void tiled_import_ghosts(Tiled *tiled)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        compare_ghost(tiled, &tiled->phases[tiled->now].exchanged, side);
        copy_stale_parts(tiled, side, TO_TILES);
    }
    for (int part = SIDE_COUNT; part < FRAME_PARTS; part++) {
        FramePart corner = edges_part(tiled->edges, &tiled->edges->ghost, part);
        copy_cells(tiled, corner, corner.cells, TO_TILES);
    }
}

void tiled_publish(void *cells)
{
    Tiled *tiled = cells;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        copy_stale_parts(tiled, side, FROM_TILES);
        memcpy(tiled->edges->own.sides[side], tiled->phases[tiled->now].exchanged.own.sides[side],
               (size_t)tiled->edges->shape.side_words[side] * sizeof(uint64_t));
    }
    edges_fill_corners(tiled->edges);
}
