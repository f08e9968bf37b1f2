/* Lays out a block's frames, and copies cells between their parts. */
#include "edges.h"

#include <string.h>

/* To overlap messages with work, a block steps its top rows apart from the rest. That pays only in a block
 * with at least so many rows, which is also at least so many times as high as its halo. */
enum { LEAST_OVERLAPPED_ROWS = 256, LEAST_OVERLAPPED_HALOS = 32 };

FrameShape frame_shape(const BlockPlan *plan)
{
    Extent size = plan->size, reach = plan->stencil->reach;
    Extent halo = {plan->depth * reach.rows, plan->depth * reach.columns};
    int64_t bitplanes = plan->stencil->bitplanes, row_words = words_for(size.columns);
    int64_t band_words = bitplanes * halo.rows * row_words;
    int64_t strip_words = words_for(bitplanes * size.rows * halo.columns);
    bool overlaps = plan->overlaps && !plan->is_sparse &&
                    size.rows >= max64(LEAST_OVERLAPPED_ROWS, LEAST_OVERLAPPED_HALOS * halo.rows);
    return (FrameShape){
        .size = size,
        .halo = halo,
        .bitplanes = bitplanes,
        .row_words = row_words,
        .split_row = overlaps ? round_up(size.rows / 2, 64) : 0,
        .wraps_columns = plan->wraps_columns && !block_is_lone(plan) && !plan->is_sparse,
        .side_words = {band_words, band_words, strip_words, strip_words},
        .corner_words = words_for(bitplanes * halo.rows * halo.columns),
    };
}

int64_t frame_words(const FrameShape *shape)
{
    return 2 * (shape->side_words[SIDE_NORTH] + shape->side_words[SIDE_WEST]) +
           CORNER_COUNT * shape->corner_words;
}

Frame frame_at(const FrameShape *shape, uint64_t *memory)
{
    Frame frame;
    for (Side side = 0; side < SIDE_COUNT; memory += shape->side_words[side++])
        frame.sides[side] = memory;
    for (Corner corner = 0; corner < CORNER_COUNT; corner++)
        frame.corners[corner] = memory + corner * shape->corner_words;
    return frame;
}

Span frame_piece(const FrameShape *shape, const Frame *frame, Piece piece)
{
    int64_t upper = shape->bitplanes * shape->split_row * shape->halo.columns / 64;
    int64_t lower = shape->side_words[SIDE_WEST] - upper;
    const Span pieces[PIECE_COUNT] = {
        [PIECE_UPPER_WEST] = {frame->sides[SIDE_WEST], upper},
        [PIECE_UPPER_EAST] = {frame->sides[SIDE_EAST], upper},
        [PIECE_WEST] = {frame->sides[SIDE_WEST] + upper, lower},
        [PIECE_EAST] = {frame->sides[SIDE_EAST] + upper, lower},
        [PIECE_NORTH] = {frame->sides[SIDE_NORTH], shape->side_words[SIDE_NORTH]},
        [PIECE_SOUTH] = {frame->sides[SIDE_SOUTH], shape->side_words[SIDE_SOUTH]},
        [PIECE_NORTH_WEST] = {frame->corners[CORNER_NORTH_WEST], shape->corner_words},
        [PIECE_NORTH_EAST] = {frame->corners[CORNER_NORTH_EAST], shape->corner_words},
        [PIECE_SOUTH_WEST] = {frame->corners[CORNER_SOUTH_WEST], shape->corner_words},
        [PIECE_SOUTH_EAST] = {frame->corners[CORNER_SOUTH_EAST], shape->corner_words},
    };
    return pieces[piece];
}

bool edges_create(Edges *edges, const BlockPlan *plan, Error *error)
{
    edges->shape = frame_shape(plan);
    int64_t words = frame_words(&edges->shape);
    TRY(pages_allocate(&edges->pages, 2 * words, PAGES_SPARSELY_USED, error));
    edges->own = frame_at(&edges->shape, edges->pages.words);
    edges->ghost = frame_at(&edges->shape, edges->pages.words + words);
    return true;
}

void edges_free(Edges *edges)
{
    pages_free(&edges->pages);
}

FramePart edges_part(const Edges *edges, const Frame *frame, int part)
{
    /* For each part, where it lies along each axis: at the start, all along it, or at the end. */
    static const Cell places[FRAME_PARTS] = {{-1, 0},  {1, 0},  {0, -1}, {0, 1},
                                             {-1, -1}, {-1, 1}, {1, -1}, {1, 1}};
    Cell place = places[part];
    Extent size = edges->shape.size, halo = edges->shape.halo;
    Region cells = {place.row > 0 ? size.rows - halo.rows : 0,
                    place.column > 0 ? size.columns - halo.columns : 0, place.row ? halo.rows : size.rows,
                    place.column ? halo.columns : size.columns};
    if (frame == &edges->ghost)
        cells = region_moved(cells, place.row * halo.rows, place.column * halo.columns);
    return (FramePart){part < SIDE_COUNT ? frame->sides[part] : frame->corners[part - SIDE_COUNT],
                       place.column ? halo.columns : 64 * edges->shape.row_words, cells, part,
                       frame == &edges->ghost};
}

/* Copies the ends of a frame's northern and southern rows to its corners. A ghost corner takes the end on the
 * opposite side, because the columns wrap. */
static void fill_corners(const FrameShape *shape, const Frame *frame, bool is_ghost)
{
    int64_t width = shape->halo.columns;
    for (Corner corner = 0; corner < CORNER_COUNT; corner++) {
        const uint64_t *rows = frame->sides[corner < CORNER_SOUTH_WEST ? SIDE_NORTH : SIDE_SOUTH];
        int64_t column = corner % 2 != is_ghost ? shape->size.columns - width : 0;
        for (int64_t row = 0; row < shape->bitplanes * shape->halo.rows; row++)
            bits_copy(frame->corners[corner], row * width, rows + row * shape->row_words, column, width);
    }
}

void edges_fill_corners(Edges *edges)
{
    if (!edges->shape.wraps_columns)
        fill_corners(&edges->shape, &edges->own, false);
}

void edges_wrap_sides(Edges *edges)
{
    size_t bytes = (size_t)edges->shape.side_words[SIDE_WEST] * sizeof(uint64_t);
    for (Side side = SIDE_WEST; edges->shape.wraps_columns && side <= SIDE_EAST; side++)
        memcpy(edges->ghost.sides[side], edges->own.sides[side ^ 1], bytes);
}

void edges_wrap_corners(Edges *edges)
{
    if (edges->shape.wraps_columns)
        fill_corners(&edges->shape, &edges->ghost, true);
}

/* A narrow strip has several rows in a word, which strip_read and strip_write handle in one go. */
static int64_t rows_per_word(StripPart part)
{
    return part.count == part.width ? (uint32_t)64 / (uint32_t)part.width : 1;
}

void strip_read(const uint64_t *strip, StripPart part, uint64_t *values)
{
    uint64_t mask = low_bits(part.count);
    for (int64_t done = 0, most = rows_per_word(part); done < part.rows; done += most) {
        int64_t rows = min64(most, part.rows - done);
        uint64_t bits = bits_get(strip, (part.row + done) * part.width + part.column, rows * part.count);
        for (int64_t i = 0; i < rows; i++)
            values[done + i] = bits >> i * part.count & mask;
    }
}

void strip_write(uint64_t *strip, StripPart part, const uint64_t *values)
{
    for (int64_t done = 0, most = rows_per_word(part); done < part.rows; done += most) {
        int64_t rows = min64(most, part.rows - done);
        uint64_t bits = 0;
        for (int64_t i = 0; i < rows; i++)
            bits |= values[done + i] << i * part.count;
        bits_put(strip, (part.row + done) * part.width + part.column, rows * part.count, bits);
    }
}
