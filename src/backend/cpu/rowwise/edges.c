/* Copies the rowwise layout's cells to its edges, and fills the frames of ghosts around its panels. */
#include "rowwise.h"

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

/* A western or eastern edge takes one word from each row, which is a pattern that the hardware does not
 * prefetch. */
static void prefetch_below(const Rowwise *rowwise, const uint64_t *line, int64_t at)
{
    enum { ROWS_AHEAD = 8 };
    __builtin_prefetch((const char *)line + at / 8 + ROWS_AHEAD * rowwise->shape.row_pitch * 8);
}

/* Fills all edges, except western and eastern ones that no other block would get. The corners and rows are
 * always filled, because a neighbour with another layout may want them. */
void rowwise_publish(void *cells)
{
    Rowwise *rowwise = cells;
    int64_t words = rowwise->shape.words, bitplanes = rowwise->plan->stencil->bitplanes;
    for (int part = 0; part < FRAME_PARTS; part++) {
        if ((part == SIDE_WEST || part == SIDE_EAST) && !is_exchanged(rowwise->plan, part))
            continue;
        FramePart edge = edges_part(rowwise->edges, &rowwise->edges->own, part);
        for (int64_t row = 0, position = 0; row < edge.cells.rows; row++) {
            Cell at = rowwise_locate(rowwise, edge.cells.row + row, edge.cells.column);
            const uint64_t *line = rowwise_row(rowwise, at.row);
            for (int bitplane = 0; bitplane < bitplanes; bitplane++, line += words, position += edge.width) {
                prefetch_below(rowwise, line, at.column);
                rowwise_copy_bits(edge.bits, position, line, at.column, edge.cells.columns);
            }
        }
    }
}

/* Copies one row of a part of the ghost frame into the layout, and wakes the segments where that changes a
 * cell. */
static void take_row(Rowwise *rowwise, FramePart ghost, int64_t row)
{
    Cell at = rowwise_locate(rowwise, ghost.cells.row + row, ghost.cells.column);
    int64_t bitplanes = rowwise->plan->stencil->bitplanes;
    uint64_t *line = rowwise_row(rowwise, at.row), changed = 0;
    for (int bitplane = 0; bitplane < bitplanes; bitplane++, line += rowwise->shape.words)
        for (int64_t done = 0; done < ghost.cells.columns; done += 64) {
            int64_t first = at.column + done, count = min64(64, ghost.cells.columns - done);
            prefetch_below(rowwise, line, first);
            uint64_t bits = bits_get(ghost.bits, (row * bitplanes + bitplane) * ghost.width + done, count);
            uint64_t differs = bits != bits_get(line, first, count);
            changed |= differs << (first >> rowwise->segment_shift) |
                       differs << ((first + count - 1) >> rowwise->segment_shift);
            bits_put(line, first, count, bits);
        }
    rowwise->changed_in_pass[rowwise_band_with(rowwise, at.row)] |= changed;
}

/* Describes ghosts, marked by a mask, that are copies of the cells stored so many rows and bits further
 * on. */
static Mirror mirror(const Rowwise *rowwise, Mask mask, int64_t rows, int64_t bits)
{
    return (Mirror){rowwise_mask(rowwise, mask), 64 * rows * rowwise->shape.row_pitch + bits};
}

/* Brings two sets of ghosts up to date, in the stored rows from `first` to `end`. It does so in all bands if
 * in_all is set, and otherwise only in the bands that have changed. */
static inline void copy_ghosts(Rowwise *rowwise, int64_t first, int64_t end, Mirror one, Mirror other,
                               bool in_all)
{
    RowwiseBand *band = &rowwise->band;
    for (int64_t index = rowwise_band_with(rowwise, first); first < end; first += band->rows, index++) {
        band->cells = rowwise_row(rowwise, first);
        band->rows = min64(end, rowwise->shape.first_band_row + (index + 1) * BAND_ROWS) - first;
        if (in_all || rowwise->changed_in_pass[index])
            rowwise->changed_in_pass[index] |= rowwise->kernel->copy_cells(band, one, other);
    }
}

/* The ghost rows are copied last, together with the ghosts at their ends. That fills the corners. */
void rowwise_fill_ghosts(Rowwise *rowwise)
{
    const BlockPlan *plan = rowwise->plan;
    const RowwiseShape *shape = &rowwise->shape;
    bool is_lone = block_is_lone(plan);
    for (int part = 0; !is_lone && part < FRAME_PARTS; part++) {
        FramePart ghost = edges_part(rowwise->edges, &rowwise->edges->ghost, part);
        for (int64_t row = 0, rows = is_exchanged(plan, part) ? ghost.cells.rows : 0; row < rows; row++)
            take_row(rowwise, ghost, row);
    }
    int64_t halo = shape->halo.rows, rows = shape->panel_rows, last = shape->last_rows,
            taken = is_lone ? 0 : halo;
    if (plan->wraps_columns)
        copy_ghosts(rowwise, -taken, rows + taken, mirror(rowwise, MASK_WEST_GHOSTS, 0, plan->size.columns),
                    mirror(rowwise, MASK_EAST_GHOSTS, 0, -plan->size.columns), false);
    if (shape->panels == 1 && !plan->wraps_rows)
        return;
    int64_t across = (shape->panels - 1) * shape->panel_pitch;
    Mirror none = mirror(rowwise, MASK_NO_PANEL, 0, 0);
    copy_ghosts(rowwise, -halo, 0, mirror(rowwise, MASK_BUT_FIRST_PANEL, rows, -shape->panel_pitch),
                plan->wraps_rows ? mirror(rowwise, MASK_FIRST_PANEL, last, across) : none, true);
    copy_ghosts(rowwise, rows, rows + halo, mirror(rowwise, MASK_BUT_LAST_PANEL, -rows, shape->panel_pitch),
                none, true);
    if (plan->wraps_rows)
        copy_ghosts(rowwise, last, last + halo, mirror(rowwise, MASK_LAST_PANEL, -last, -across), none, true);
}
