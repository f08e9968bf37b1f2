/* The edges and ghosts of the tiled layout.
 *
 * A lone block copies a changed tile's edge cells straight to its ghosts on the opposite side, so its sides
 * cost nothing while nothing happens there. A sparse block lists the words in its tiles along the sides. Any
 * other block exchanges whole frames. Each phase keeps the frames that it last exchanged, so that only the
 * parts which have changed are copied from or to the tiles. */
#include "tiled.h"

#include <string.h>

typedef enum { FROM_TILES, TO_TILES } Direction;

static void move_cells(Tiled *tiled, int phase, Region ghosts, Cell shift)
{
    for (int bitplane = 0; bitplane < tiled->plan->stencil->bitplanes; bitplane++) {
        uint64_t values[TILE_ROWS];
        tiled_get(tiled, phase, bitplane, region_moved(ghosts, -shift.row, -shift.column), values);
        for (int64_t done = 0, rows; done < ghosts.rows; done += rows) {
            rows = rows_in_tile(ghosts, ghosts.row + done);
            tiled_put(tiled, phase, bitplane,
                      (Region){ghosts.row + done, ghosts.column, rows, ghosts.columns}, values + done);
        }
    }
}

static void wrap_tile(Tiled *tiled, int phase, Cell place)
{
    const BlockPlan *plan = tiled->plan;
    Extent size = plan->size, halo = tiled->halo;
    Region cells = region_intersection(tile_region(place), tiled->own);
    /* Each step moves the tile by the size of the block, and keeps what then falls on the ghosts. */
    Cell first = {-(plan->wraps_rows && cells.row + cells.rows > size.rows - halo.rows),
                  -(plan->wraps_columns && cells.column + cells.columns > size.columns - halo.columns)};
    Cell last = {plan->wraps_rows && cells.row < halo.rows,
                 plan->wraps_columns && cells.column < halo.columns};
    for (int64_t down = first.row; down <= last.row; down++)
        for (int64_t across = first.column; across <= last.column; across++) {
            Cell shift = {down * size.rows, across * size.columns};
            Region moved = region_moved(cells, shift.row, shift.column);
            if (down || across)
                move_cells(tiled, phase, region_intersection(moved, tiled->framed), shift);
        }
}

/* Returns the number of parts in a side of the frame, which has one for each tile along it. */
static int64_t side_parts(Extent size, Side side)
{
    return side < SIDE_WEST ? divide_up(size.columns, TILE_COLUMNS) : divide_up(size.rows, TILE_ROWS);
}

/* Each phase keeps an own frame and a ghost frame, and two flags for each of their parts. */
int64_t tiled_border_words(const BlockPlan *plan)
{
    if (block_is_lone(plan) || plan->is_sparse)
        return 0;
    FrameShape frame = frame_shape(plan);
    return 4 * frame_words(&frame) + side_parts(plan->size, SIDE_NORTH) + side_parts(plan->size, SIDE_WEST);
}

bool tiled_create_border(Tiled *tiled, Error *error)
{
    int64_t words = tiled_border_words(tiled->plan);
    if (!words)
        return true;
    TRY(pages_allocate(&tiled->border_pages, words, PAGES_FULLY_USED, error));
    const FrameShape *shape = &tiled->edges->shape;
    uint64_t *frames = tiled->border_pages.words;
    uint8_t *flags = (uint8_t *)(frames + 4 * frame_words(shape));
    for (Exchanged *each = tiled->exchanged; each < tiled->exchanged + 2;
         each++, frames += 2 * frame_words(shape)) {
        each->own = frame_at(shape, frames);
        each->ghost = frame_at(shape, frames + frame_words(shape));
        for (Side side = 0; side < SIDE_COUNT; flags += 2 * side_parts(shape->size, side++)) {
            each->own_is_stale[side] = flags;
            each->ghost_is_stale[side] = flags + side_parts(shape->size, side);
        }
    }
    return true;
}

void tiled_border_changed(Tiled *tiled, int phase, Cell place)
{
    Region cells = tile_region(place), interior = tiled->interior;
    const bool is_near[SIDE_COUNT] = {
        [SIDE_NORTH] = (cells.row < interior.row),
        [SIDE_SOUTH] = (cells.row + cells.rows > interior.row + interior.rows),
        [SIDE_WEST] = (cells.column < interior.column),
        [SIDE_EAST] = (cells.column + cells.columns > interior.column + interior.columns)};
    if (tiled->is_lone && (is_near[0] || is_near[1] || is_near[2] || is_near[3]))
        wrap_tile(tiled, phase, place);
    const Exchanged *exchanged = &tiled->exchanged[phase];
    for (Side side = 0; !tiled->is_lone && !tiled->plan->is_sparse && side < SIDE_COUNT; side++) {
        int64_t part = side < SIDE_WEST ? place.column : place.row;
        if (is_near[side] && part >= 0 && part < side_parts(tiled->plan->size, side)) {
            exchanged->own_is_stale[side][part] = 1;
            /* A halo of depth 1 is never stepped. */
            exchanged->ghost_is_stale[side][part] |= tiled->plan->depth > 1;
        }
    }
}

/* Copies a region between the tiles and a part of a frame. It copies only bitplane 0, because only a sparse
 * block has tiles with several bitplanes, and that has no frames. */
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
                tiled_put(tiled, tiled->now, 0, cells, values);
            } else {
                tiled_get(tiled, tiled->now, 0, cells, values);
                strip_write(buffer.bits, part, values);
            }
        }
    }
}

/* Copies the stale parts of one side between the tiles and the present phase's copy of the ghost or the
 * edge. */
static void copy_stale_parts(Tiled *tiled, Side side, Direction direction)
{
    const Exchanged *exchanged = &tiled->exchanged[tiled->now];
    bool is_ghost = direction == TO_TILES;
    FramePart buffer = edges_part(tiled->edges, is_ghost ? &tiled->edges->ghost : &tiled->edges->own, side);
    buffer.bits = (is_ghost ? exchanged->ghost.sides : exchanged->own.sides)[side];
    uint8_t *is_stale = (is_ghost ? exchanged->ghost_is_stale : exchanged->own_is_stale)[side];
    const uint8_t *end = is_stale + side_parts(tiled->plan->size, side);
    for (uint8_t *flag = is_stale; (flag = memchr(flag, 1, (size_t)(end - flag))); *flag++ = 0) {
        Region tile = tile_region((Cell){flag - is_stale, flag - is_stale}), whole = buffer.cells;
        Region part = side < SIDE_WEST ? (Region){whole.row, tile.column, whole.rows, tile.columns}
                                       : (Region){tile.row, whole.column, tile.rows, whole.columns};
        copy_cells(tiled, buffer, region_intersection(part, whole), direction);
    }
}

/* Brings the present phase's copy of a ghost up to date, and marks the parts that have changed as stale. */
static void compare_ghost(const Tiled *tiled, const Exchanged *exchanged, Side side)
{
    const FrameShape *shape = &tiled->edges->shape;
    const uint64_t *fresh = tiled->edges->ghost.sides[side];
    uint64_t *known = exchanged->ghost.sides[side];
    if (memcmp(known, fresh, (size_t)shape->side_words[side] * sizeof *known) == 0)
        return;
    int64_t part_bits = TILE_ROWS * shape->halo.columns;
    uint8_t *is_stale = exchanged->ghost_is_stale[side];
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

/* Returns the cells of a border tile that lie in a part of the frame. There may be none. */
static Region cells_in_part(const Tiled *tiled, int64_t index, const FramePart *part)
{
    return region_intersection(tile_region(tile_place(tiled, tiled->pool.border.ids[index])), part->cells);
}

static void list_edges(Tiled *tiled)
{
    int bitplanes = tiled->plan->stencil->bitplanes;
    for (int index = 0; index < FRAME_PARTS; index++) {
        FramePart part = edges_part(tiled->edges, &tiled->edges->own, index);
        EdgeList *list = &tiled->edges->own_lists[index];
        list->count = 0;
        for (int64_t i = 0; i < tiled->pool.border.count; i++) {
            Region cells = cells_in_part(tiled, i, &part);
            for (int bitplane = 0; !region_is_empty(cells) && bitplane < bitplanes; bitplane++) {
                uint64_t values[TILE_ROWS];
                tiled_get(tiled, tiled->now, bitplane, cells, values);
                for (int64_t row = 0; row < cells.rows; row++) {
                    int64_t line = (cells.row + row - part.cells.row) * bitplanes + bitplane;
                    if (values[row])
                        edge_list_add(
                            tiled->edges, tiled->plan, list,
                            (EdgeWord){line * part.width + cells.column - part.cells.column, values[row]});
                }
            }
        }
    }
}

/* Grows `border_pages` so that it has a tile's worth of words for each border tile. If memory is short, it
 * marks the block as lost and returns false. */
static bool has_room_for_ghosts(Tiled *tiled)
{
    Error error;
    int64_t words = tiled->pool.border.count * tiled->pool.arrays.tile_words;
    if (8 * words <= tiled->border_pages.bytes ||
        pages_resize(&tiled->border_pages, 2 * words, PAGES_FULLY_USED, &error))
        return true;
    edges_note_loss(tiled->edges, tiled->plan, &error);
    return false;
}

/* Adds a word of ghosts to `border_pages`, and makes the tiles that it falls in. A word of a narrow strip may
 * have several rows, and any word may lie across two tiles. */
static void gather_word(Tiled *tiled, const FramePart *part, EdgeWord word)
{
    int bitplanes = tiled->plan->stencil->bitplanes;
    while (word.bits) {
        int skipped = __builtin_ctzll(word.bits);
        int64_t line = (word.position + skipped) / part->width,
                across = (word.position + skipped) % part->width;
        Cell cell = {part->cells.row + line / bitplanes, part->cells.column + across};
        int64_t shift = cell.column & (TILE_COLUMNS - 1);
        uint64_t bits = word.bits >> skipped & low_bits(min64(part->width - across, TILE_COLUMNS - shift));
        word.bits ^= bits << skipped;
        TileId id = pool_make(tiled, tile_with(cell.row, cell.column));
        if (id && has_room_for_ghosts(tiled))
            tiled->border_pages
                .words[tiled->pool.arrays.tiles[id].border_index * tiled->pool.arrays.tile_words +
                       line % bitplanes * TILE_ROWS + (cell.row & (TILE_ROWS - 1))] |= bits << shift;
    }
}

/* Writes a sparse block's listed ghosts to its tiles. Ghosts that are not listed are dead. The ghosts are
 * first put together in `border_pages`, so that only a real change wakes a tile. */
static void take_listed_ghosts(Tiled *tiled)
{
    for (int index = 0; index < FRAME_PARTS && has_room_for_ghosts(tiled); index++) {
        FramePart part = edges_part(tiled->edges, &tiled->edges->ghost, index);
        const EdgeList *list = &tiled->edges->ghost_lists[index];
        for (int64_t i = 0; i < list->count; i++)
            gather_word(tiled, &part, list->words[i]);
        for (int64_t i = 0, count = tiled->pool.border.count; i < count && !tiled->edges->is_lost; i++) {
            Region cells = cells_in_part(tiled, i, &part);
            for (int bitplane = 0; !region_is_empty(cells) && bitplane < tiled->plan->stencil->bitplanes;
                 bitplane++) {
                uint64_t *values = tiled->border_pages.words + i * tiled->pool.arrays.tile_words +
                                   (int64_t)bitplane * TILE_ROWS + (cells.row & (TILE_ROWS - 1));
                for (int64_t row = 0; row < cells.rows; row++)
                    values[row] >>= cells.column & (TILE_COLUMNS - 1);
                tiled_put(tiled, tiled->now, bitplane, cells, values);
                memset(values, 0, (size_t)cells.rows * sizeof *values);
            }
        }
    }
}

void tiled_import_ghosts(Tiled *tiled)
{
    if (tiled->plan->is_sparse) {
        take_listed_ghosts(tiled);
        return;
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        compare_ghost(tiled, &tiled->exchanged[tiled->now], side);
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
    if (tiled->plan->is_sparse) {
        list_edges(tiled);
        return;
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        copy_stale_parts(tiled, side, FROM_TILES);
        memcpy(tiled->edges->own.sides[side], tiled->exchanged[tiled->now].own.sides[side],
               (size_t)tiled->edges->shape.side_words[side] * sizeof(uint64_t));
    }
    edges_fill_corners(tiled->edges);
}
