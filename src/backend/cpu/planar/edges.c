/* Moves the planar layout's cells to its edges, and fills the frames of ghosts around its panels. */
#include "planar.h"

/* Whether a part of the frame is exchanged with another block. The sides come first among the parts, and each
 * corner touches two of them. */
static bool is_exchanged(const BlockPlan *plan, int part)
{
    if (part < SIDE_COUNT)
        return !plan->is_wall[part] && !(part < SIDE_WEST ? plan->wraps_rows : plan->wraps_columns);
    int corner = part - SIDE_COUNT;
    return !plan->wraps_rows && !plan->is_wall[corner / 2 ? SIDE_SOUTH : SIDE_NORTH] &&
           !plan->wraps_columns && !plan->is_wall[corner % 2 ? SIDE_EAST : SIDE_WEST];
}

/* A side takes one word from each row, which the hardware does not see coming. */
static void prefetch_below(const Planar *planar, const uint64_t *line, int64_t at)
{
    enum { ROWS_AHEAD = 8 };
    __builtin_prefetch((const char *)line + at / 8 + ROWS_AHEAD * planar->shape.row_pitch * 8);
}

/* Only the long sides that a block would send to itself are left out. A neighbour with another layout may
 * want all the rest. */
void planar_publish(void *cells)
{
    Planar *planar = cells;
    int64_t words = planar->shape.words, planes = planar->plan->stencil->planes;
    for (int part = 0; part < FRAME_PARTS; part++) {
        if ((part == SIDE_WEST || part == SIDE_EAST) && !is_exchanged(planar->plan, part))
            continue;
        FramePart edge = edges_part(planar->edges, &planar->edges->own, part);
        for (int64_t row = 0, position = 0; row < edge.cells.rows; row++) {
            Cell at = planar_locate(planar, edge.cells.row + row, edge.cells.column);
            const uint64_t *line = planar_row(planar, at.row);
            for (int plane = 0; plane < planes; plane++, line += words, position += edge.width) {
                prefetch_below(planar, line, at.column);
                planar_copy_bits(edge.bits, position, line, at.column, edge.cells.columns);
            }
        }
    }
}

static void take_row(Planar *planar, FramePart ghost, int64_t row)
{
    Cell at = planar_locate(planar, ghost.cells.row + row, ghost.cells.column);
    int64_t planes = planar->plan->stencil->planes;
    uint64_t *line = planar_row(planar, at.row), changed = 0;
    for (int plane = 0; plane < planes; plane++, line += planar->shape.words)
        for (int64_t done = 0; done < ghost.cells.columns; done += 64) {
            int64_t first = at.column + done, count = min64(64, ghost.cells.columns - done);
            prefetch_below(planar, line, first);
            uint64_t bits = bits_get(ghost.bits, (row * planes + plane) * ghost.width + done, count);
            uint64_t differs = bits != bits_get(line, first, count);
            changed |= differs << (first >> planar->segment_shift) |
                       differs << ((first + count - 1) >> planar->segment_shift);
            bits_put(line, first, count, bits);
        }
    planar->changed_in_pass[planar_band_with(planar, at.row)] |= changed;
}

/* Gives the marked columns of the stored rows from `first` to `end` the cells that are stored `away`. */
static void copy_ghosts(Planar *planar, int64_t first, int64_t end, Mask mask, Cell away)
{
    const PlanarShape *shape = &planar->shape;
    PlanarBand *band = &planar->band;
    for (int64_t index = planar_band_with(planar, first); first < end; first += band->rows, index++) {
        band->cells = planar_row(planar, first);
        band->rows = min64(end, shape->first_band_row + (index + 1) * BAND_ROWS) - first;
        planar->changed_in_pass[index] |= planar->kernel->copy_cells(
            band, planar_mask(planar, mask), 64 * away.row * shape->row_pitch + away.column);
    }
}

/* In a band where nothing has changed, the ghosts at the sides are still right. */
static void wrap_columns(Planar *planar)
{
    const PlanarShape *shape = &planar->shape;
    for (int64_t index = 0; index < shape->bands; index++) {
        if (!planar->changed_in_pass[index])
            continue;
        int64_t top = shape->first_band_row + index * BAND_ROWS, first = max64(top, -shape->halo.rows);
        int64_t end = min64(top + BAND_ROWS, shape->panel_rows + shape->halo.rows);
        copy_ghosts(planar, first, end, MASK_WEST_GHOSTS, (Cell){0, planar->plan->size.columns});
        copy_ghosts(planar, first, end, MASK_EAST_GHOSTS, (Cell){0, -planar->plan->size.columns});
    }
}

/* Rows are copied last, and with the ghosts at their ends, which makes the corners. */
void planar_fill_ghosts(Planar *planar)
{
    const BlockPlan *plan = planar->plan;
    const PlanarShape *shape = &planar->shape;
    for (int part = 0; !block_is_lone(plan) && part < FRAME_PARTS; part++) {
        FramePart ghost = edges_part(planar->edges, &planar->edges->ghost, part);
        for (int64_t row = 0, rows = is_exchanged(plan, part) ? ghost.cells.rows : 0; row < rows; row++)
            take_row(planar, ghost, row);
    }
    if (plan->wraps_columns)
        wrap_columns(planar);
    int64_t halo = shape->halo.rows, rows = shape->panel_rows, last = shape->last_rows;
    if (shape->panels > 1) {
        copy_ghosts(planar, -halo, 0, MASK_BUT_FIRST_PANEL, (Cell){rows, -shape->panel_pitch});
        copy_ghosts(planar, rows, rows + halo, MASK_BUT_LAST_PANEL, (Cell){-rows, shape->panel_pitch});
    }
    if (plan->wraps_rows) {
        int64_t across = (shape->panels - 1) * shape->panel_pitch;
        copy_ghosts(planar, -halo, 0, MASK_FIRST_PANEL, (Cell){last, across});
        copy_ghosts(planar, last, last + halo, MASK_LAST_PANEL, (Cell){-last, -across});
    }
}
