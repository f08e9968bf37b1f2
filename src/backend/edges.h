/* The cells along a block's sides, in the form in which they are sent to the neighbours. */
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

/* A frame is the cells all around a block: either its own edges, or its ghosts. North and south are
 * `halo.rows` plain rows each. West, east and the corners are strips, which have `halo.columns` bits for each
 * row, packed without gaps. Where a cell has several bits, each bitplane of a row counts as a row. */
typedef struct {
    uint64_t *sides[SIDE_COUNT], *corners[CORNER_COUNT];
} Frame;

typedef struct {
    Extent size, halo;
    int64_t bitplanes, row_words;
    int64_t split_row;  /* rows above it are in the early pieces; 0 if there are none */
    bool wraps_columns; /* the block is its own neighbour at the sides, so only rows are sent */
    int64_t side_words[SIDE_COUNT], corner_words;
} FrameShape;

/* The parts of a frame: first the sides, then the corners. */
enum { FRAME_PARTS = SIDE_COUNT + CORNER_COUNT };

/* The sides of a sparse block are too long for frames. So each part is sent as a list of its words that are
 * not zero. The list's length and its first words go in a packet of a fixed size. Most lists fit in the
 * packet, and need no second message. */
typedef struct {
    EdgeWord *words;
    int64_t count, room;
} EdgeList;

enum { PACKET_WORDS = 8 };

typedef struct {
    int64_t count;
    EdgeWord first[PACKET_WORDS];
} Packet;

/* A block's edges and ghosts. A lone block has only the shape. A sparse block has lists and packets, and has
 * frames too only if its back end cannot skip empty space. */
typedef struct {
    FrameShape shape;
    Frame own, ghost;
    Pages pages;
    EdgeList own_lists[FRAME_PARTS], ghost_lists[FRAME_PARTS];
    Packet *own_packets, *ghost_packets; /* one for each part */
    bool is_lost;                        /* memory ran out, so the block's cells are no longer right */
} Edges;

FrameShape frame_shape(const BlockPlan *plan);
int64_t frame_words(const FrameShape *shape);

/* Returns a frame whose parts lie in this memory, which must have frame_words() words. */
Frame frame_at(const FrameShape *shape, uint64_t *memory);

Span frame_piece(const FrameShape *shape, const Frame *frame, Piece piece);

/* Allocates the own frame and the ghost frame, with all cells dead. It fails if memory is short. */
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

/* Describes one part of a frame. `frame` must point to the `own` or the `ghost` of these edges. */
FramePart edges_part(const Edges *edges, const Frame *frame, int part);

/* Returns the index of the part that is sent as this piece. The piece must not be an early one. */
int frame_part_of(Piece piece);

/* These three reach a part's words whether the block has frames or lists. edges_next_word gives the next word
 * that is not zero, and returns false after the last. Its `cursor` starts at 0. edges_remove_word removes the
 * word that edges_next_word has just given. edges_add_word adds a word's live cells. */
bool edges_next_word(const Edges *edges, const FramePart *part, int64_t *cursor, EdgeWord *word);
void edges_remove_word(Edges *edges, const FramePart *part, int64_t *cursor);
void edges_add_word(Edges *edges, const BlockPlan *plan, const FramePart *part, EdgeWord word);

void edges_clear_frame_part(const Edges *edges, const FramePart *part);

/* These serve a sparse block. edges_pack gets the edges ready to be sent: it lists the own frame, if there is
 * one, fills the packets, and empties the lists of ghosts. edges_unpack adds the packets that have arrived to
 * the lists of ghosts, and fills the ghost frame, if there is one. */
void edges_pack(Edges *edges, const BlockPlan *plan);
void edges_unpack(Edges *edges, const BlockPlan *plan);
/* Appends a word to a list. If memory is short, it calls edges_note_loss(). */
void edge_list_add(Edges *edges, const BlockPlan *plan, EdgeList *list, EdgeWord word);
void edges_free_lists(Edges *edges);

/* Marks the block's cells as lost. The first time, it passes the error to the plan's `on_loss`. */
void edges_note_loss(Edges *edges, const BlockPlan *plan, const Error *error);

/* Copies the own corners out of the own north and south rows. */
void edges_fill_corners(Edges *edges);

/* If the block is its own neighbour at the sides, its western and eastern ghosts are not sent. These calls
 * fill them instead: the sides from the own edges, and the corners from the ghost rows. For any other block
 * they do nothing. */
void edges_wrap_sides(Edges *edges);
void edges_wrap_corners(Edges *edges);

/* Columns `column` to `column + count`, at most 64, of some rows of a strip `width` bits wide. */
typedef struct {
    int64_t width, row, rows, column, count;
} StripPart;

/* These read or write the part with one value for each row. A value has no bit set above its `count` bits. */
void strip_read(const uint64_t *strip, StripPart part, uint64_t *values);
void strip_write(uint64_t *strip, StripPart part, const uint64_t *values);
