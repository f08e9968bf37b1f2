/* Passes edges and ghosts between a cropped block and its inner block. The two have the same halo, so a part
 * of the inner frame is a stretch of the same part of the outer one. */
#include "cropped.h"

#include <string.h>

/* Whether the inner block has a neighbour beyond a part of its frame. A corner lies between two sides. */
static bool is_open(const Cropped *cropped, int part)
{
    const bool *is_wall = cropped->inner->plan.is_wall;
    if (part < SIDE_COUNT)
        return !is_wall[part];
    int corner = part - SIDE_COUNT;
    return !is_wall[corner / 2 ? SIDE_SOUTH : SIDE_NORTH] && !is_wall[corner % 2 ? SIDE_EAST : SIDE_WEST];
}

/* A word of a row lies in one line. A word of a strip may have several, and counts as all their cells. */
static Region word_bounds(const FramePart *part, int64_t planes, EdgeWord word)
{
    int64_t first = word.position + __builtin_ctzll(word.bits);
    int64_t last = word.position + 63 - __builtin_clzll(word.bits);
    int64_t first_line = first / part->width, last_line = last / part->width;
    Region bounds = {part->cells.row + first_line / planes, part->cells.column,
                     last_line / planes - first_line / planes + 1, part->cells.columns};
    if (first_line == last_line) {
        bounds.column += first % part->width;
        bounds.columns = last - first + 1;
    }
    return bounds;
}

Region cropped_ghost_bounds(const Cropped *cropped)
{
    Region bounds = {0};
    for (int index = 0; index < FRAME_PARTS; index++) {
        FramePart part = edges_part(cropped->edges, &cropped->edges->ghost, index);
        EdgeWord word;
        for (int64_t cursor = 0; edges_next_word(cropped->edges, &part, &cursor, &word);)
            bounds = region_union(bounds, word_bounds(&part, cropped->edges->shape.planes, word));
    }
    return bounds;
}

/* Replaces a part of one block's frame with the same part of the other's. `corner` is where the source
 * block's top-left cell lies in the target block. The source has no live cell that the target lacks room for.
 */
static void relay(Edges *target, const Frame *to_frame, const BlockPlan *plan, const Edges *source,
                  const Frame *from_frame, int index, Cell corner)
{
    FramePart from = edges_part(source, from_frame, index), to = edges_part(target, to_frame, index);
    int64_t lines_down = (from.cells.row + corner.row - to.cells.row) * source->shape.planes;
    int64_t across = from.cells.column + corner.column - to.cells.column;
    EdgeWord word;
    for (int64_t cursor = 0; edges_next_word(source, &from, &cursor, &word);) {
        int64_t line = from.width == to.width ? 0 : word.position / from.width;
        word.position += (line + lines_down) * to.width - line * from.width + across;
        edges_add_word(target, plan, &to, word);
    }
}

void cropped_relay_ghosts(Cropped *cropped)
{
    Edges *inner = &cropped->inner->edges;
    for (int part = 0; part < FRAME_PARTS; part++) {
        if (!is_open(cropped, part))
            continue;
        edges_clear_part(inner, edges_part(inner, &inner->ghost, part));
        relay(inner, &inner->ghost, &cropped->inner->plan, cropped->edges, &cropped->edges->ghost, part,
              (Cell){-cropped->crop.row, -cropped->crop.column});
    }
}

void cropped_relay_edges(void *cells)
{
    Cropped *cropped = cells;
    Edges *outer = cropped->edges;
    const Edges *inner = &cropped->inner->edges;
    for (int part = 0; part < FRAME_PARTS; part++) {
        edges_clear_part(outer, edges_part(outer, &outer->own, part));
        if (is_open(cropped, part))
            relay(outer, &outer->own, cropped->plan, inner, &inner->own, part,
                  (Cell){cropped->crop.row, cropped->crop.column});
    }
}
