/* One rank's cells, as the engine sees them. Rows and columns here count from the block's own top-left cell.
 *
 * How and where the cells are kept is private to a back end (backend.h): they need not be in host memory.
 * Every pointer in this header is to host memory, the edges and ghosts too, and cells cross only by copying.
 *
 * Cells go in and out as plain rows (base/bits.h). A cell has one bit in each of the stencil's bitplanes, and
 * bitplane 0 says whether the cell is alive. Each bitplane of a row is a plain row of its own, so bitplane p
 * of row r begins at word (r * bitplanes + p) * pitch. Counts, maps and edits are about the live cells. */
#pragma once

#include "backend/backends.h"
#include "backend/band.h"

/* block_bytes returns the most host memory that a block with this plan takes. A sparse block grows, so there
 * it returns what the empty block takes, and block_bytes_per_tile returns what each tile of live cells
 * adds. */
int64_t block_bytes(const BlockPlan *plan);
int64_t block_bytes_per_tile(const BlockPlan *plan);

bool block_is_sparse(const Block *block);

/* Returns the bytes that a sparse block's tiles take just now. For any other block, and for a layout without
 * tiles, it returns 0. */
int64_t block_tile_bytes(const Block *block);

/* block_device_bytes returns the device memory that a block and so many copies of it take. block_fits_device
 * fails if that much is not free just now. Without a device, they return 0 and true. */
int64_t block_device_bytes(const BlockPlan *plan, int copies);
bool block_fits_device(const BlockPlan *plan, int copies, Error *error);

/* Makes a block whose cells are all dead. Returns NULL if memory is short or the device fails. */
Block *block_create(const BlockPlan *plan, Error *error);
void block_free(Block *block);

/* These calls put a state together, or change it between passes. After them, block_start gets the block ready
 * and fills its edges. Until then the block can be read, but not counted or stepped. */
void block_write(Block *block, Region region, const uint64_t *cells, int64_t pitch);
void block_write_rows(Block *block, int64_t first_row, int64_t rows, const uint64_t *cells, int64_t pitch);
void block_edit(Block *block, CellWord word,
                CellEdit edit); /* the word's set bits must lie inside the block */
void block_fill_soup(Block *block, uint64_t seed, double density); /* every cell becomes the soup's */
void block_start(Block *block);

/* Copies a region to plain rows. It may not be called during a pass. Bits past the region's last column come
 * out as 0. */
void block_read(const Block *block, Region region, uint64_t *cells, int64_t pitch);

/* block_lists_occupied tells whether the block knows where its cells are, without looking at empty space.
 * Only then may block_next_occupied be called. That call gives one small region each time, and returns false
 * after the last. The regions do not overlap, and together hold all cells that are not dead. Some of them may
 * have no such cells. `cursor` starts at 0. Most callers want band_next_occupied() instead. */
bool block_lists_occupied(const Block *block);
bool block_next_occupied(const Block *block, int64_t *cursor, Region *region);

/* Returns a region that holds all cells that are not dead, without reading any cells. The region may be far
 * too large. */
Region block_rough_bounds(const Block *block);

/* Returns a band that goes through the whole block. The band's memory belongs to the block, so only one such
 * band can be in use at a time. */
Band block_bands(const Block *block);

/* As block_bands(), but the band goes through only this area of the block, which may be empty. */
Band block_bands_in(const Block *block, Region area);

/* Moves the band to the next cells that are not all dead, and reads them. Returns false after the last. In a
 * sparse block, passing over empty space costs nothing. The regions do not overlap, and come in no particular
 * order. Each begins on a multiple of 64 columns, or where the area does. The block must not be changed or
 * stepped on the way. */
bool band_next_occupied(Band *band, const Block *block);

/* These copy the band's region from the block and to the block. They do nothing if the region is empty. */
void band_read(const Band *band, const Block *block);
void band_write(const Band *band, Block *block);

/* Adds each live cell that falls in the map part to the count of its tile. */
void block_count_map(const Block *block, const MapPart *map_part);

/* As block_count_map, for only this part of the block. */
void block_count_map_in(const Block *block, Region area, const MapPart *map_part);

int64_t block_population(const Block *block);

/* Returns the number of cells that differ between two started blocks with the same size and bitplanes. */
int64_t block_differences(const Block *first, const Block *second);

/* Returns the block's share of the universe's checksum (model/checksum.h). The block's first column in the
 * universe must be a multiple of 8. */
CellSum block_sum(Block *block);

/* Makes a copy, which is a block of the same size that can only hold a state. Its cells start dead;
 * block_assign() fills them. A copy is on the same device as the original, and may outlive it. It can be
 * written by rows, read and summed, but not edited, counted, started or stepped. Returns NULL on failure. */
Block *block_create_copy(const Block *block, Error *error);

/* Each of these takes a block and one of its copies. block_assign gives `block` the cells of `source`, and
 * either of the two may be the copy. block_assign and block_swap count as writing, so block_start() must
 * follow them. */
void block_assign(Block *block, Block *source);
void block_swap(Block *block, Block *copy);
bool block_differs(Block *block, Block *copy);

/* These return the memory from which a piece of the edge is sent, and into which a piece of the halo is
 * received. */
Span block_edge(const Block *block, Piece piece);
Span block_ghost(const Block *block, Piece piece);

/* The edges of a sparse block vary in length, and the spans above hold only the beginning of each.
 * block_rest_of_edge gives the words that must be sent after the span. Once a ghost's span has arrived,
 * block_rest_of_ghost tells how many more words will come. Both return 0 for a block that is not sparse. The
 * words must be passed to block_add_to_ghost before block_pass_continue. */
int64_t block_rest_of_edge(const Block *block, Piece piece, const EdgeWord **words);
int64_t block_rest_of_ghost(const Block *block, Piece piece);
void block_add_to_ghost(Block *block, Piece piece, const EdgeWord *words, int64_t count);

/* Sets a pass's counts to zero and leaves it without signatures, as a pass through no cells would. */
void pass_clear_results(Pass *pass);

/* Returns the most generations that the block can take on one set of ghosts. That is the plan's depth, or
 * MAX_PASS_GENERATIONS if the block is lone. */
int64_t block_depth(const Block *block);

/* Returns the most generations that the next pass may have. That is the depth, or a multiple of the depth if
 * the block has a rim just now. A lone block with a crop may allow fewer. */
int64_t block_longest_pass(const Block *block);

/* Takes only the rim through the plan's depth of generations. It uses all the ghosts, and fills all the
 * edges. A pass that is longer than the depth needs this call after each of its exchanges but the last. The
 * pass's three calls then take the whole block through all its generations, in one trip to memory. */
void block_step_rim(Block *block);

/* A pass is these three calls in this order, so that messages can travel between them. block_pass_begin needs
 * only the early pieces (see Piece) to have been exchanged. block_pass_continue needs all pieces, and
 * afterwards the early pieces are ready for the next exchange. After block_pass_finish the other pieces are
 * ready too, and the pass has its counts. */
void block_pass_begin(Block *block, Pass *pass);
void block_pass_continue(Block *block, Pass *pass);
void block_pass_finish(Block *block, Pass *pass);

/* Takes a leap. A block whose back end leaps takes no passes. */
void block_leap(Block *block, Leap *leap);

/* Returns the cells of a block whose back end leaps. Returns NULL for any other block, and on an idle
 * rank. */
Quadtree *block_quadtree(const Block *block);

/* block_is_skipping tells whether the block's present layout passes over empty space. block_is_cropped tells
 * whether it does so with a crop. */
bool block_is_skipping(const Block *block);
bool block_is_cropped(const Block *block);
