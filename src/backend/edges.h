/* The cells along a block's sides, in the form in which they travel. */
#pragma once

#include "backend/block.h"
#include "base/bits.h"
#include "base/memory.h"

typedef enum {
    CORNER_NORTH_WEST,
    CORNER_NORTH_EAST,
    CORNER_SOUTH_WEST,
    CORNER_SOUTH_EAST,
    CORNER_COUNT
} Corner;

/* North and south are `halo.rows` plain rows. West, east and the corners are strips: `halo.columns` bits
 * for each row, packed without gaps. Where a cell has several bits, each plane of a row counts as a row. */
typedef struct {
    uint64_t *sides[SIDE_COUNT], *corners[CORNER_COUNT];
} Frame;

typedef struct {
    Extent size, halo;
    int64_t planes, row_words;
    int64_t split_row; /* rows above it travel early; 0 where the block is too small for that */
    int64_t side_words[SIDE_COUNT], corner_words;
} FrameShape;

/* A lone block has only the shape. */
typedef struct {
    FrameShape shape;
    Frame own, ghost;
    Pages pages;
} Edges;

FrameShape frame_shape(const BlockPlan *plan);
int64_t frame_words(const FrameShape *shape);

/* Lays a frame out in frame_words() words. */
Frame frame_at(const FrameShape *shape, uint64_t *memory);

Span frame_piece(const FrameShape *shape, const Frame *frame, Piece piece);

bool edges_create(Edges *edges, const BlockPlan *plan, Error *error);
void edges_free(Edges *edges);

/* A side or a corner of a frame, with the cells that it holds. */
typedef struct {
    uint64_t *bits;
    int64_t width; /* in bits, from one row to the next */
    Region cells;  /* a ghost's lie outside the block */
} FramePart;

/* The parts of the own or the ghost frame: first the sides, then the corners. */
enum { FRAME_PARTS = SIDE_COUNT + CORNER_COUNT };
FramePart edges_part(const Edges *edges, const Frame *frame, int part);

/* Copies the own corners out of the own north and south rows. */
void edges_fill_corners(Edges *edges);

/* Columns `column` to `column + count`, at most 64, of some rows of a strip `width` bits wide. */
typedef struct {
    int64_t width, row, rows, column, count;
} StripPart;

/* A value for each row, with nothing set above its `count` bits. */
void strip_read(const uint64_t *strip, StripPart part, uint64_t *values);
void strip_write(uint64_t *strip, StripPart part, const uint64_t *values);
