/* The cells along a block's sides, in the form in which they travel. */
#pragma once

#include "backend/types.h"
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
    int64_t bitplanes, row_words;
    int64_t split_row;  /* rows above it travel early; 0 where the block is too small for that */
    bool wraps_columns; /* only the rows travel, as the block is its own neighbour at the sides */
    int64_t side_words[SIDE_COUNT], corner_words;
} FrameShape;

/* The parts of a frame: first the sides, then the corners. */
enum { FRAME_PARTS = SIDE_COUNT + CORNER_COUNT };

/* The sides of a sparse block are too long for frames. Each part travels as a list of its words that are not
 * zero. The list's length and its first words go in a packet of a fixed size, which is mostly all there is.
 */
typedef struct {
    EdgeWord *words;
    int64_t count, room;
} EdgeList;

enum { PACKET_WORDS = 8 };

typedef struct {
    int64_t count;
    EdgeWord first[PACKET_WORDS];
} Packet;

/* A lone block has only the shape. A sparse one has frames only if its back end has no tiles. */
typedef struct {
    FrameShape shape;
    Frame own, ghost;
    Pages pages;
    EdgeList own_lists[FRAME_PARTS], ghost_lists[FRAME_PARTS];
    Packet *own_packets, *ghost_packets; /* one for each part */
    bool is_lost;                        /* memory ran out, so the cells are rubbish */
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
    int index;
    bool is_ghost;
} FramePart;

/* A part of the own or the ghost frame. */
FramePart edges_part(const Edges *edges, const Frame *frame, int part);

/* The part that travels as this piece, which is not an early one. */
int frame_part_of(Piece piece);

/* These three reach a part's words whether the block has frames or lists. The first gives those that are not
 * zero, one by one, and its `cursor` starts at 0. The second removes the word that the first has just given.
 */
bool edges_next_word(const Edges *edges, const FramePart *part, int64_t *cursor, EdgeWord *word);
void edges_remove_word(Edges *edges, const FramePart *part, int64_t *cursor);
void edges_add_word(Edges *edges, const BlockPlan *plan, const FramePart *part, EdgeWord word);

void edges_clear_frame_part(const Edges *edges, const FramePart *part);

/* For a sparse block: from the own frame, if there is one, to the lists and on to the packets; and the other
 * way for the ghosts. Packing empties the lists of ghosts. */
void edges_pack(Edges *edges, const BlockPlan *plan);
void edges_unpack(Edges *edges, const BlockPlan *plan);
void edge_list_add(Edges *edges, const BlockPlan *plan, EdgeList *list, EdgeWord word);
void edges_free_lists(Edges *edges);

/* Tells the block's owner, once. */
void edges_note_loss(Edges *edges, const BlockPlan *plan, const Error *error);

/* Copies the own corners out of the own north and south rows. */
void edges_fill_corners(Edges *edges);

/* If the columns wrap, these fill the ghosts that do not travel: the sides from the own ones, and the corners
 * from the ghost rows. */
void edges_wrap_sides(Edges *edges);
void edges_wrap_corners(Edges *edges);

/* Columns `column` to `column + count`, at most 64, of some rows of a strip `width` bits wide. */
typedef struct {
    int64_t width, row, rows, column, count;
} StripPart;

/* A value for each row, with nothing set above its `count` bits. */
void strip_read(const uint64_t *strip, StripPart part, uint64_t *values);
void strip_write(uint64_t *strip, StripPart part, const uint64_t *values);
