/* Moves the planar layout's cells to its edges, and its ghosts into the frame around it. */
#include "planar.h"

/* The sides come first among the parts, and each corner touches two of them. */
static bool is_beyond_wall(const BlockPlan *plan, int part)
{
    if (part < SIDE_COUNT)
        return plan->is_wall[part];
    int corner = part - SIDE_COUNT;
    return plan->is_wall[corner / 2 ? SIDE_SOUTH : SIDE_NORTH] ||
           plan->is_wall[corner % 2 ? SIDE_EAST : SIDE_WEST];
}

/* A side takes one word from each row, which the hardware does not see coming. */
static void prefetch_below(const Planar *planar, const uint64_t *line, int64_t at)
{
    enum { ROWS_AHEAD = 8 };
    __builtin_prefetch((const char *)line + at / 8 + ROWS_AHEAD * planar->shape.row_pitch * 8);
}

void planar_publish(void *cells)
{
    Planar *planar = cells;
    int64_t words = planar->shape.words, planes = planar->plan->stencil->planes;
    for (int part = 0; part < FRAME_PARTS; part++) {
        FramePart edge = edges_part(planar->edges, &planar->edges->own, part);
        int64_t at = planar->shape.lead + edge.cells.column, count = edge.cells.columns, position = 0;
        for (int64_t row = 0; row < edge.cells.rows && !is_beyond_wall(planar->plan, part); row++) {
            const uint64_t *line = planar_row(planar, edge.cells.row + row);
            for (int plane = 0; plane < planes; plane++, line += words, position += edge.width) {
                prefetch_below(planar, line, at);
                if (count <= 64)
                    bits_put(edge.bits, position, count, bits_get(line, at, count));
                else
                    bits_copy(edge.bits, position, line, at, count);
            }
        }
    }
}

/* Returns whether anything was different. */
static bool take_row(Planar *planar, FramePart ghost, int64_t row)
{
    int64_t at = planar->shape.lead + ghost.cells.column, planes = planar->plan->stencil->planes;
    uint64_t *line = planar_row(planar, ghost.cells.row + row), differences = 0;
    for (int plane = 0; plane < planes; plane++, line += planar->shape.words)
        for (int64_t done = 0; done < ghost.cells.columns; done += 64) {
            prefetch_below(planar, line, at + done);
            int64_t count = min64(64, ghost.cells.columns - done);
            uint64_t bits = bits_get(ghost.bits, (row * planes + plane) * ghost.width + done, count);
            differences |= bits ^ bits_get(line, at + done, count);
            bits_put(line, at + done, count, bits);
        }
    return differences != 0;
}

/* Ghosts at the sides wake their segments only if they have changed. Those above and below always do, since
 * the last pass stopped stepping them. */
void planar_take_ghosts(Planar *planar)
{
    int64_t segment_columns = 64 * cpu_kernel(planar->plan)->words << planar->band.grouping;
    for (int part = 0; part < FRAME_PARTS; part++) {
        if (is_beyond_wall(planar->plan, part))
            continue;
        FramePart ghost = edges_part(planar->edges, &planar->edges->ghost, part);
        int64_t at = planar->shape.lead + ghost.cells.column;
        uint64_t segments =
            bit_range(at / segment_columns, divide_up(at + ghost.cells.columns, segment_columns));
        for (int64_t row = 0; row < ghost.cells.rows; row++)
            if (take_row(planar, ghost, row) || ghost.cells.row != 0)
                planar->changed[planar->now][planar_band_with(planar, ghost.cells.row + row)] |= segments;
    }
}
