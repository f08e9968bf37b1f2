/* Passes edges and ghosts between a cropped block and its inner block. The inner block holds the crop
 * (cropped.h). A frame is all of a block's edges or all of its ghosts, and its parts are the four sides and
 * the four corners (backend/edges.h). The two blocks have halos of the same depth, so a part of the inner
 * frame is a stretch of the same part of the outer one. */
#include "cropped.h"

/* Whether the inner block has a neighbour beyond a part of its frame. A corner lies between two sides. */
static bool has_neighbour(const Cropped *cropped, int part)
{
    const bool *is_wall = cropped->inner->plan.is_wall;
    if (part < SIDE_COUNT)
        return !is_wall[part];
    int corner = part - SIDE_COUNT;
    return !is_wall[corner / 2 ? SIDE_SOUTH : SIDE_NORTH] && !is_wall[corner % 2 ? SIDE_EAST : SIDE_WEST];
}

/* Returns a region that holds a word's live cells. The west and east sides and the corners pack their short
 * rows without gaps. There the cells may lie in several rows, and the region then has the part's whole width.
 * A line is one bitplane of one row. */
static Region word_bounds(const FramePart *part, int64_t bitplanes, EdgeWord word)
{
    int64_t first = word.position + __builtin_ctzll(word.bits);
    int64_t last = word.position + 63 - __builtin_clzll(word.bits);
    int64_t first_line = first / part->width, last_line = last / part->width;
    Region bounds = {part->cells.row + first_line / bitplanes, part->cells.column,
                     last_line / bitplanes - first_line / bitplanes + 1, part->cells.columns};
    if (first_line == last_line) {
        bounds.column += first % part->width;
        bounds.columns = last - first + 1;
    }
    return bounds;
}

Region cropped_allow_for_ghosts(Cropped *cropped)
{
    Region misfits = {0};
    for (int index = 0; index < FRAME_PARTS; index++) {
        FramePart part = edges_part(cropped->edges, &cropped->edges->ghost, index);
        EdgeWord word;
        for (int64_t cursor = 0; edges_next_word(cropped->edges, &part, &cursor, &word);) {
            Region bounds = word_bounds(&part, cropped->edges->shape.bitplanes, word);
            if (!cropped_allow_for(cropped, bounds))
                misfits = region_union(misfits, bounds);
        }
    }
    return misfits;
}

/* Finds a word's place in the same part of the other block's frame. `corner` is where the top-left cell of
 * the word's own block lies in that other block. */
static EdgeWord moved_word(EdgeWord word, const FramePart *from, const FramePart *to, int64_t bitplanes,
                           Cell corner)
{
    int64_t lines_down = (from->cells.row + corner.row - to->cells.row) * bitplanes;
    int64_t across = from->cells.column + corner.column - to->cells.column;
    int64_t line = from->width == to->width ? 0 : word.position / from->width;
    word.position += (line + lines_down) * to->width - line * from->width + across;
    return word;
}

void cropped_relay_ghosts(Cropped *cropped)
{
    Edges *outer = cropped->edges, *inner = &cropped->inner->edges;
    Cell corner = {-cropped->crop.row, -cropped->crop.column};
    int64_t bitplanes = outer->shape.bitplanes;
    for (int index = 0; index < FRAME_PARTS; index++) {
        if (!has_neighbour(cropped, index))
            continue;
        FramePart from = edges_part(outer, &outer->ghost, index),
                  to = edges_part(inner, &inner->ghost, index);
        edges_clear_frame_part(inner, &to);
        EdgeWord word;
        for (int64_t cursor = 0; edges_next_word(outer, &from, &cursor, &word);) {
            if (cropped_leaves_outside(cropped, word_bounds(&from, bitplanes, word)))
                continue;
            edges_add_word(inner, &cropped->inner->plan, &to,
                           moved_word(word, &from, &to, bitplanes, corner));
            edges_remove_word(outer, &from, &cursor);
        }
    }
}

void cropped_relay_edges(Cropped *cropped)
{
    Edges *outer = cropped->edges, *inner = &cropped->inner->edges;
    Cell corner = {cropped->crop.row, cropped->crop.column};
    for (int index = 0; index < FRAME_PARTS; index++) {
        if (!has_neighbour(cropped, index))
            continue;
        FramePart from = edges_part(inner, &inner->own, index), to = edges_part(outer, &outer->own, index);
        EdgeWord word;
        for (int64_t cursor = 0; edges_next_word(inner, &from, &cursor, &word);)
            edges_add_word(outer, cropped->plan, &to,
                           moved_word(word, &from, &to, outer->shape.bitplanes, corner));
    }
}
