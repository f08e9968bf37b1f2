/* The sector is stepped twice. The cells that are alive in any of the three generations fall into clusters,
 * of which no two share a neighbour. All begin as ash, and then these clusters are taken out again:
 *
 *   - those at an edge of the sector, or at a seam, where the opposite sides of the universe are joined.
 *     Shapes cannot be looked up there;
 *   - those with a cell that differs between generations 0 and 2. Such a cluster is a known ship, or else it
 *     is noted as activity, which the table cannot predict;
 *   - those with a connected piece that does not fit into 8 x 8 cells, or that needs a neighbour to stay as
 *     it is.
 *
 * A piece is a part of a cluster whose cells touch each other. Each piece of the rest is one object. If there
 * is activity, the sector is stepped on for as long as a trace lasts, and the ash that is disturbed in that
 * time is taken out too.
 *
 * The `Evolution` does the stepping, and calls a cell stirred once it has differed from two generations
 * before. sector.h has a picture of a sector's own lines, margin, fringe and frame. */
#include "known.h"

enum {
    ASH_SIDE = 8,
    /* A larger cluster is traced, since running every one of an active soup alone would take too long. */
    SHIP_SIDE = 12,
    /* A shape that is this many rows or columns from an edge is not affected by the edge. That allows one
     * line for the sector's dead frame, two for the two steps, and one empty line between. */
    EDGE_LINES = 4,
    /* A ship that is further from all activity is neither reached by it during a trace, nor part of the same
     * object. */
    ACTIVITY_REACH = WIDEST_OBJECT + TRACED_GENERATIONS + CLUSTER_REACH,
    /* A cluster that is further from the sector's own lines is no part of any object that has cells there. */
    FURTHEST_ACTIVITY = WIDEST_OBJECT + CLUSTER_REACH,
};

bool known_create(Known *known, const Sector *sector, Error *error)
{
    Extent largest = sector_largest(sector->universe);
    Bitmap *all[] = {&known->ash_cells, &known->aside, &known->unjudged};
    known->most_words = sector->most_words;
    known->shapes.stencil = sector->stencil;
    known->shapes.max_period = min64(sector->max_period, TRACED_GENERATIONS);
    TRY(known->used = bitmap_for_words(known->most_words, error));
    TRY(bitmaps_create(&known->memory, all, COUNT_OF(all), largest, error));
    return cell_list_create(&known->flood, largest.rows * largest.columns, error);
}

static void clear_cells(Known *known)
{
    FOR_EACH_SET (word, known->used, known->most_words) {
        bitmap_words(known->ash_cells)[word] = 0;
        bitmap_words(known->aside)[word] = 0;
        bitmap_words(known->unjudged)[word] = 0;
    }
    memset(known->used, 0, (size_t)divide_up(known->most_words, 8));
}

void known_free(Known *known)
{
    shapes_clear(&known->shapes);
    pages_free(&known->memory);
    free(known->used);
    free(known->flood.at);
    free(known->ash);
    free(known->ships);
    free(known->activity);
}

/* Removes a cell from a bitmap, with all that are connected to it by steps of up to `reach` cells, and lists
 * them in `known->flood`. */
static inline void flood(Known *known, const Sector *sector, Bitmap bitmap, CellIndex seed, int reach)
{
    CellIndex width = sector->across.size, *cells = known->flood.at;
    int64_t count = 0;
    bitmap_remove(bitmap, cells[count++] = seed);
    for (int64_t done = 0; done < count; done++)
        for (int row = -reach; row <= reach; row++) {
            CellIndex first = cells[done] + row * width - reach;
            for (uint64_t near = bitmap_peek(bitmap, first) & low_bits(2 * reach + 1); near; near &= near - 1)
                bitmap_remove(bitmap, cells[count++] = first + __builtin_ctzll(near));
        }
    known->flood.count = count;
}

/* Takes the first of `cells` that is still ash, removes its whole cluster from the ash, and lists the cluster
 * in `known->flood`. Returns false if none of them is ash. `cells` begins at the cell `first`. It is a whole
 * word of the bitmap, or up to PEEKED_CELLS cells from anywhere. */
static inline bool take_out_cluster(Known *known, const Sector *sector, int64_t first, uint64_t cells)
{
    cells &= bitmap_peek(known->ash_cells, first);
    if (cells)
        flood(known, sector, known->ash_cells, (CellIndex)first + __builtin_ctzll(cells), CLUSTER_REACH);
    return cells != 0;
}

/* ---- Ships and activity ---- */

/* Makes an island of the flooded cells that are alive in the bitmap `generation`. Their box must be at most
 * SHIP_SIDE across. Returns false if none is alive. */
static bool flooded_island(const Known *known, const Sector *sector, const uint8_t *generation,
                           BoundingBox box, Island *island)
{
    uint64_t rows[SHIP_SIDE] = {0};
    for (int64_t i = 0; i < known->flood.count; i++) {
        Offset at = sector_place(sector, known->flood.at[i]);
        rows[at.row - box.top] |= (uint64_t)bitmap_has(generation, known->flood.at[i])
                                  << (at.column - box.left);
    }
    return island_from_rows(island, rows, box.bottom - box.top + 1, box.top, box.left);
}

/* The box around all that a ship covers in one period, after `periods` earlier ones. */
static BoundingBox swept_box(Placed ship, int64_t periods)
{
    Bounds swept = bounds_moved(placed_envelope(ship), ship.shape->shift, periods);
    return (BoundingBox){(int32_t)swept.low[0], (int32_t)swept.low[1], (int32_t)swept.high[0],
                         (int32_t)swept.high[1]};
}

static void set_flood_aside(Known *known)
{
    for (int64_t i = 0; i < known->flood.count; i++)
        bitmap_add(known->aside, known->flood.at[i]);
}

/* Sets the flooded cells aside, and removes them from the evolution, so that they are not stepped again. */
static void drop_flood(Known *known, Evolution *evolution)
{
    set_flood_aside(known);
    evolution_remove(evolution, known->flood);
}

static bool add_activity(Known *known, BoundingBox box, Error *error)
{
    return APPEND(error, known->activity, known->activity_count, known->activity_room, box);
}

/* Notes the flooded cluster, which does not repeat after two generations, as a ship or as activity. */
static bool judge_cluster(Known *known, const Sector *sector, Evolution *evolution, Error *error)
{
    BoundingBox box = sector_box(sector, known->flood);
    if (!sector_is_near(sector, box, FURTHEST_ACTIVITY)) {
        drop_flood(known, evolution);
        return true;
    }
    Island island;
    if (box.bottom - box.top >= SHIP_SIDE || box.right - box.left >= SHIP_SIDE ||
        !flooded_island(known, sector, sector->state, box, &island))
        return add_activity(known, box, error);
    KnownShape *shape = shapes_learn(&known->shapes, &island, error);
    TRY(shape);
    if (!shape_moves(shape) || !shape->has_connected_phase)
        return add_activity(known, box, error);
    set_flood_aside(known);
    Placed placed = placed_island(shape, &island, 0);
    KnownShip ship = {.placed = placed, .cell = known->flood.at[0], .swept = swept_box(placed, 0)};
    return APPEND(error, known->ships, known->ship_count, known->ship_room, ship);
}

/* Judges a flooded cluster that touches an edge. One that lies wholly in the sector's fringe may be a part of
 * an object that the sector has cut in two, and is dropped, as nothing there can matter. Any other is left to
 * the trace. */
static bool judge_cluster_at_edge(Known *known, const Sector *sector, Evolution *evolution, Error *error)
{
    bool is_stirred = false, matters = false;
    for (int64_t i = 0; i < known->flood.count; i++) {
        is_stirred |= bitmap_has(evolution->stirred, known->flood.at[i]);
        matters |= sector_is_near(sector, sector_cell_box(sector, known->flood.at[i]), SECTOR_MARGIN);
    }
    if (matters)
        return !is_stirred || add_activity(known, sector_box(sector, known->flood), error);
    drop_flood(known, evolution);
    return true;
}

/* Returns a box around all cells but the known ships'. If there are none, its top is below its bottom. */
static BoundingBox box_of_obstacles(const Known *known, const Evolution *evolution)
{
    const Sector *sector = evolution->sector;
    if (sector_is_crowded(sector)) /* The smallest box would be nearly as large. */
        return (BoundingBox){0, 0, sector->down.size, sector->across.size};
    BoundingBox all = {INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN};
    FOR_EACH_SET (word, known->used, sector_words(sector)) {
        if (!(evolution_seen(evolution, 64 * (int64_t)word) & ~bitmap_words(known->aside)[word]))
            continue;
        BoundingBox box =
            box_union(sector_cell_box(sector, 64 * word), sector_cell_box(sector, 64 * word + 63));
        all = box_union(
            all, box.top == box.bottom ? box : (BoundingBox){box.top, 0, box.bottom, sector->across.size});
    }
    return all;
}

static bool has_obstacle(const Known *known, const Evolution *evolution, BoundingBox box)
{
    const Sector *sector = evolution->sector;
    box = (BoundingBox){(int32_t)max64(box.top, 0), (int32_t)max64(box.left, 0),
                        (int32_t)min64(box.bottom, sector->down.size - 1),
                        (int32_t)min64(box.right, sector->across.size - 1)};
    for (int64_t row = box.top; row <= box.bottom; row++)
        for (int64_t column = box.left; column <= box.right; column += PEEKED_CELLS) {
            int64_t cell = row * sector->across.size + column;
            /* Looking at the bit for the word first leaves the memory of empty space untouched. */
            if (bitmap_peek(evolution->used, cell >> 6) & 3 &&
                evolution_seen(evolution, cell) & ~bitmap_peek(known->aside, cell) &
                    low_bits(min64(box.right - column + 1, PEEKED_CELLS)))
                return true;
        }
    return false;
}

static bool meets_end(const SectorAxis *axis, int32_t first, int32_t last)
{
    return (first < 0 && !axis_goes_on(axis, false)) || (last >= axis->size && !axis_goes_on(axis, true));
}

/* Whether a ship may come near an edge of the universe, a seam, or any cell but a ship's, in time to be part
 * of an oscillator. */
static bool is_obstructed(const Known *known, const Evolution *evolution, const KnownShip *ship,
                          BoundingBox obstacles)
{
    const Sector *sector = evolution->sector;
    int64_t periods = max64(sector->max_period, TRACED_GENERATIONS) / ship->placed.shape->period;
    BoundingBox way = box_widened(box_union(ship->swept, swept_box(ship->placed, periods)), CLUSTER_REACH);
    if (meets_end(&sector->down, way.top, way.bottom) || meets_end(&sector->across, way.left, way.right))
        return true;
    for (int64_t i = 0; i <= periods && boxes_overlap(way, obstacles); i++) {
        BoundingBox box = box_widened(swept_box(ship->placed, i), CLUSTER_REACH);
        if (boxes_overlap(box, obstacles) && has_obstacle(known, evolution, box))
            return true;
    }
    return false;
}

static bool ships_may_meet(const KnownShip *one, const KnownShip *other)
{
    const KnownShape *a = one->placed.shape, *b = other->placed.shape;
    if (a == b || (a->period == b->period && a->shift[0] == b->shift[0] && a->shift[1] == b->shift[1]))
        return boxes_overlap(box_widened(one->swept, CLUSTER_REACH), other->swept);
    return placed_may_meet(one->placed, other->placed);
}

/* Decides which ships must be traced. A ship that may meet something counts as activity too, and every ship
 * near activity is traced. The other ships are removed from the evolution. */
static bool judge_ships(Known *known, Evolution *evolution, Error *error)
{
    KnownShip *ships = known->ships;
    BoundingBox obstacles = known->ship_count ? box_of_obstacles(known, evolution) : (BoundingBox){0};
    for (int64_t i = 0; i < known->ship_count; i++) {
        for (int64_t j = 0; j < i; j++)
            if (!(ships[i].is_traced && ships[j].is_traced) && ships_may_meet(&ships[i], &ships[j]))
                ships[i].is_traced = ships[j].is_traced = true;
    }
    for (int64_t i = 0; i < known->ship_count; i++)
        if (ships[i].is_traced || is_obstructed(known, evolution, &ships[i], obstacles))
            TRY(add_activity(known, ships[i].swept, error));
    for (int64_t i = 0; i < known->ship_count; i++) {
        BoundingBox reach = box_widened(ships[i].swept, ACTIVITY_REACH);
        for (int64_t j = 0; j < known->activity_count && !ships[i].is_traced; j++)
            ships[i].is_traced = boxes_overlap(reach, known->activity[j]);
        flood(known, evolution->sector, known->aside, ships[i].cell, CLUSTER_REACH);
        if (!ships[i].is_traced)
            drop_flood(known, evolution);
    }
    return true;
}

/* ---- Ash ---- */

/* Whether a shape, when it is alone, becomes this island and then itself again. */
static bool alternates_with(Placed placed, const Island *next)
{
    if (!placed.shape->period || placed.shape->period > 2 || shape_moves(placed.shape))
        return false;
    placed_step(&placed);
    return placed_is(placed, next);
}

/* Fills in the shape and the corner of a piece from its phases. */
static bool look_up_piece(Known *known, AshPiece *piece, Error *error)
{
    Island islands[2];
    for (int phase = 0; phase < 2; phase++) {
        uint64_t rows[ASH_SIDE];
        for (int row = 0; row < ASH_SIDE; row++)
            rows[row] = piece->phases[phase] >> ASH_SIDE * row & UINT8_MAX;
        if (!island_from_rows(&islands[phase], rows, ASH_SIDE, 0, 0))
            return true;
    }
    KnownShape *shape = shapes_learn(&known->shapes, &islands[0], error);
    TRY(shape);
    piece->shape = alternates_with(placed_island(shape, &islands[0], 0), &islands[1]) ? shape : NULL;
    piece->corner = (Offset){.column = (int)islands[0].bounds.low[1], .row = (int)islands[0].bounds.low[0]};
    return true;
}

/* Reads eight rows of eight cells into a word, with a byte for each row. */
static inline uint64_t read_square(const uint8_t *bitmap, int64_t corner, int64_t width)
{
    uint64_t square = 0;
    for (int64_t row = 0; row < ASH_SIDE; row++)
        square |= (bitmap_peek(bitmap, corner + row * width) & UINT8_MAX) << ASH_SIDE * row;
    return square;
}

/* Records a piece as an object, or takes its cluster out of the ash. `cell` is one of its cells, and `cells`
 * is all of them, as read_square gives them for this corner. */
static inline bool judge_piece(Known *known, const Evolution *evolution, CellIndex cell, CellIndex corner,
                               uint64_t cells, Error *error)
{
    const Sector *sector = evolution->sector;
    CellIndex width = sector->across.size;
    AshPiece fresh = {.phases = {cells & read_square(sector->state, corner, width),
                                 cells & read_square(evolution->cells[1], corner, width)}};
    AshPiece *piece = &known->pieces[mix64(fresh.phases[0] * 3 + fresh.phases[1]) % RECENT_PIECES];
    if (piece->phases[0] != fresh.phases[0] || piece->phases[1] != fresh.phases[1]) {
        TRY(look_up_piece(known, &fresh, error));
        *piece = fresh;
    }
    KnownAsh ash = {piece->shape, corner + piece->corner.row * width + piece->corner.column, cell};
    if (ash.shape)
        return APPEND(error, known->ash, known->ash_count, known->ash_room, ash);
    take_out_cluster(known, sector, cell, 1);
    return true;
}

/* Judges the piece with this cell, whatever its size. */
static bool judge_flooded_piece(Known *known, const Evolution *evolution, CellIndex cell, Error *error)
{
    const Sector *sector = evolution->sector;
    flood(known, sector, known->unjudged, cell, 1);
    BoundingBox box = sector_box(sector, known->flood);
    if (box.bottom - box.top >= ASH_SIDE || box.right - box.left >= ASH_SIDE) {
        take_out_cluster(known, sector, cell, 1);
        return true;
    }
    CellIndex corner = box.top * sector->across.size + box.left;
    uint64_t cells = 0;
    for (int64_t i = 0; i < known->flood.count; i++) {
        Offset at = sector_place(sector, known->flood.at[i] - corner);
        cells |= UINT64_C(1) << (at.row * ASH_SIDE + at.column);
    }
    return judge_piece(known, evolution, cell, corner, cells, error);
}

/* As judge_flooded_piece, but several times faster for the usual piece. `cell` must be the piece's first in
 * reading order. It is put in row 1 and column 3 of a square of 8 x 8, so that the flood works within one
 * word. A piece that reaches the square's border takes the slow way. */
static inline bool judge_piece_at(Known *known, const Evolution *evolution, CellIndex cell, Error *error)
{
    static const uint64_t BORDER = 0xFF818181818181FFU;
    CellIndex width = evolution->sector->across.size, corner = cell - width - 3;
    uint64_t square = read_square(known->unjudged, corner, width), cells = 0;
    for (uint64_t grown = UINT64_C(1) << (ASH_SIDE + 3); grown != cells && !(cells & BORDER);) {
        /* Five rounds finish nearly every piece, so the CPU can predict the outer loop. */
        for (int round = 0; round < 5; round++) {
            cells = grown;
            grown |= grown << 1 | grown >> 1;
            grown = (grown | grown << ASH_SIDE | grown >> ASH_SIDE) & square;
        }
    }
    if (cells & BORDER)
        return judge_flooded_piece(known, evolution, cell, error);
    for (int64_t row = 1; row < ASH_SIDE - 1; row++)
        bitmap_flip(known->unjudged, corner + row * width, cells >> ASH_SIDE * row & UINT8_MAX);
    return judge_piece(known, evolution, cell, corner, cells, error);
}

/* Only pieces that could share a neighbour with one of the sector's own objects need judging. */
static bool judge_ash(Known *known, const Evolution *evolution, Error *error)
{
    const Sector *sector = evolution->sector;
    uint64_t *unjudged = bitmap_words(known->unjudged);
    memset(known->pieces, 0, sizeof known->pieces);
    FOR_EACH_SET (word, known->used, sector_words(sector))
        unjudged[word] = bitmap_words(known->ash_cells)[word];
    FOR_EACH_SET (word, known->used, sector_words(sector)) {
        BoundingBox cells = sector_cell_box(sector, 64 * word);
        cells.right += 63;
        if (cells.right < sector->across.size && !sector_is_near(sector, cells, ASH_SIDE + CLUSTER_REACH))
            continue;
        while (unjudged[word])
            TRY(judge_piece_at(known, evolution, 64 * word + __builtin_ctzll(unjudged[word]), error));
    }
    return true;
}

/* Takes out the ash that shares a neighbour with any of 32 cells from `first` on. */
static void take_out_ash_near(Known *known, const Sector *sector, int64_t first, uint64_t cells)
{
    uint64_t near = cells | cells << 1 | cells << 2 | cells << 3 | cells << 4;
    for (int64_t row = -CLUSTER_REACH; near && row <= CLUSTER_REACH; row++)
        while (take_out_cluster(known, sector, first + row * sector->across.size - CLUSTER_REACH, near))
            continue;
}

static bool take_out_disturbed_ash(Known *known, Evolution *evolution, Error *error)
{
    const Sector *sector = evolution->sector;
    while (evolution->generation < TRACED_GENERATIONS)
        TRY(evolution_step(evolution, error));
    FOR_EACH_SET (word, evolution->used, sector_words(sector)) {
        uint64_t stirred = bitmap_words(evolution->stirred)[word];
        if (!stirred)
            continue;
        take_out_ash_near(known, sector, 64 * (int64_t)word, stirred & UINT32_MAX);
        take_out_ash_near(known, sector, 64 * (int64_t)word + 32, stirred >> 32);
    }
    return true;
}

static void begin_as_ash(Known *known, const Evolution *evolution)
{
    clear_cells(known);
    memcpy(known->used, evolution->used, (size_t)divide_up(known->most_words, 8));
    FOR_EACH_SET (word, known->used, known->most_words)
        bitmap_words(known->ash_cells)[word] = evolution_seen(evolution, 64 * (int64_t)word);
    known->ash_count = known->ship_count = known->activity_count = 0;
}

bool known_find(Known *known, const Sector *sector, Evolution *evolution, Error *error)
{
    evolution_start(evolution, sector);
    while (evolution->generation < 2)
        TRY(evolution_step(evolution, error));
    begin_as_ash(known, evolution);
    FOR_EACH_SET (word, known->used, sector_words(sector))
        while (
            take_out_cluster(known, sector, 64 * (int64_t)word, sector_edge_cells(sector, word, EDGE_LINES)))
            TRY(judge_cluster_at_edge(known, sector, evolution, error));
    FOR_EACH_SET (word, known->used, sector_words(sector))
        while (take_out_cluster(known, sector, 64 * (int64_t)word, bitmap_words(evolution->stirred)[word]))
            TRY(judge_cluster(known, sector, evolution, error));
    TRY(judge_ships(known, evolution, error));
    TRY(judge_ash(known, evolution, error));
    return !known->activity_count || take_out_disturbed_ash(known, evolution, error);
}

/* An object belongs to a sector by the box of its present phase, as in objects.c. */
static bool is_owned(const Sector *sector, Placed object)
{
    return sector_owns(sector,
                       (BoundingBox){.top = (int32_t)object.corner[0], .left = (int32_t)object.corner[1]});
}

bool known_visit(const Known *known, const Sector *sector, KnownVisit visit, void *context, Error *error)
{
    for (int64_t i = 0; i < known->ash_count; i++) {
        Offset corner = sector_place(sector, known->ash[i].corner);
        Placed ash = {known->ash[i].shape, {corner.row, corner.column}, 0};
        /* Some of the ash has been taken out since it was noted. */
        if (bitmap_has(known->ash_cells, known->ash[i].cell) && is_owned(sector, ash))
            TRY(visit(context, sector, ash, error));
    }
    for (int64_t i = 0; i < known->ship_count; i++)
        if (!known->ships[i].is_traced && is_owned(sector, known->ships[i].placed))
            TRY(visit(context, sector, known->ships[i].placed, error));
    return true;
}
