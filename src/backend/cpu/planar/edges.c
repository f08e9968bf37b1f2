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

/* The marked ghosts copy the cells that are stored so many rows and bits further on. */
static Mirror mirror(const Planar *planar, Mask mask, int64_t rows, int64_t bits)
{
    return (Mirror){planar_mask(planar, mask), 64 * rows * planar->shape.row_pitch + bits};
}

/* Copies into the stored rows from `first` to `end`: in all their bands, or in those that have changed. */
static inline void copy_ghosts(Planar *planar, int64_t first, int64_t end, Mirror one, Mirror other,
                               bool in_all)
{
    PlanarBand *band = &planar->band;
    for (int64_t index = planar_band_with(planar, first); first < end; first += band->rows, index++) {
        band->cells = planar_row(planar, first);
        band->rows = min64(end, planar->shape.first_band_row + (index + 1) * BAND_ROWS) - first;
        if (in_all || planar->changed_in_pass[index])
            planar->changed_in_pass[index] |= planar->kernel->copy_cells(band, one, other);
    }
}

/* Rows are copied last, and with the ghosts at their ends, which makes the corners. */
void planar_fill_ghosts(Planar *planar)
{
    const BlockPlan *plan = planar->plan;
    const PlanarShape *shape = &planar->shape;
    bool is_lone = block_is_lone(plan);
    for (int part = 0; !is_lone && part < FRAME_PARTS; part++) {
        FramePart ghost = edges_part(planar->edges, &planar->edges->ghost, part);
        for (int64_t row = 0, rows = is_exchanged(plan, part) ? ghost.cells.rows : 0; row < rows; row++)
            take_row(planar, ghost, row);
    }
    int64_t halo = shape->halo.rows, rows = shape->panel_rows, last = shape->last_rows,
            taken = is_lone ? 0 : halo;
    if (plan->wraps_columns)
        copy_ghosts(planar, -taken, rows + taken, mirror(planar, MASK_WEST_GHOSTS, 0, plan->size.columns),
                    mirror(planar, MASK_EAST_GHOSTS, 0, -plan->size.columns), false);
    if (shape->panels == 1 && !plan->wraps_rows)
        return;
    int64_t across = (shape->panels - 1) * shape->panel_pitch;
    Mirror none = mirror(planar, MASK_NO_PANEL, 0, 0);
    copy_ghosts(planar, -halo, 0, mirror(planar, MASK_BUT_FIRST_PANEL, rows, -shape->panel_pitch),
                plan->wraps_rows ? mirror(planar, MASK_FIRST_PANEL, last, across) : none, true);
    copy_ghosts(planar, rows, rows + halo, mirror(planar, MASK_BUT_LAST_PANEL, -rows, shape->panel_pitch),
                none, true);
    if (plan->wraps_rows)
        copy_ghosts(planar, last, last + halo, mirror(planar, MASK_LAST_PANEL, -last, -across), none, true);
}
