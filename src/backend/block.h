/* One rank's cells, as the engine sees them. Rows and columns here count from the block's own top-left cell.
 *
 * How and where the cells are kept is private to a back end (backend.h): they need not be in host memory.
 * Every pointer in this header is to host memory, the edges and ghosts too, and cells cross only by copying.
 *
 * Cells go in and out as plain rows (base/bits.h). A cell has the stencil's number of `planes` as bits, of
 * which bit 0 says whether it is alive. Each plane of a row is a plain row of its own, so that plane p of row
 * r begins at word (r * planes + p) * pitch. Counts, maps and edits are about the live cells. */
#pragma once

#include "backend/backends.h"
#include "backend/band.h"

/* The most host memory that such a block takes. For a sparse one it is what it takes while it is empty, and
 * the second call tells by how much a tile of live cells adds to that. */
int64_t block_bytes(const BlockPlan *plan);
int64_t block_bytes_per_tile(const BlockPlan *plan);

bool block_is_sparse(const Block *block);

/* What a sparse block's tiles take just now. It is 0 in a layout whose memory does not grow. */
int64_t block_tile_bytes(const Block *block);

/* With so many copies: the device's memory that it takes, and a refusal if that is not free just now. */
int64_t block_device_bytes(const BlockPlan *plan, int copies);
bool block_fits_device(const BlockPlan *plan, int copies, Error *error);

/* All dead. NULL on failure. */
Block *block_create(const BlockPlan *plan, Error *error);
void block_free(Block *block);

/* A state is put together, or changed between passes, with these calls. block_start then gets it ready, and
 * fills the edges. Until then the block can be read, but not counted or stepped. */
void block_write(Block *block, Region region, const uint64_t *cells, int64_t pitch);
void block_write_rows(Block *block, int64_t first_row, int64_t rows, const uint64_t *cells, int64_t pitch);
void block_edit(Block *block, CellWord word, CellEdit edit);       /* its live bits lie inside the block */
void block_fill_soup(Block *block, uint64_t seed, double density); /* every cell becomes the soup's */
void block_start(Block *block);

/* Reading is possible between passes. Bits past the region's last column come out as 0. */
void block_read(const Block *block, Region region, uint64_t *cells, int64_t pitch);

/* Whether the block knows where its cells are, without looking at empty space. Only then does the second call
 * work. That gives small regions, one by one, which do not overlap and hold all cells that are not dead. Some
 * may be empty. `cursor` starts at 0. Most callers want band_next_occupied() instead. */
bool block_lists_occupied(const Block *block);
bool block_next_occupied(const Block *block, int64_t *cursor, Region *region);

/* A region that holds all cells that are not dead, found without reading any. It may be far too large. */
Region block_rough_bounds(const Block *block);

/* A band in memory that belongs to the block, so a block has only one of these in use at a time. */
Band block_bands(const Block *block);

/* It goes through only this part of the block, which may be empty. */
Band block_bands_in(const Block *block, Region area);

/* Moves on and reads, but passes over empty space, which in a sparse block costs nothing. The bands do not
 * overlap, and come in no particular order. Each begins on a multiple of 64 columns, or where the area does.
 * The block must not be changed or stepped on the way. */
bool band_next_occupied(Band *band, const Block *block);

/* Neither does anything with an empty band. */
void band_read(const Band *band, const Block *block);
void band_write(const Band *band, Block *block);

/* Adds the live cells that fall in the window. */
void block_count_map(const Block *block, const MapPart *map_part);

/* As block_count_map, for only this part of the block. */
void block_count_map_in(const Block *block, Region area, const MapPart *map_part);

int64_t block_population(const Block *block);

/* The number of cells that differ between two started blocks of the same size and planes. */
int64_t block_differences(const Block *first, const Block *second);

/* The block must begin on a byte of the universe's rows. */
CellSum block_sum(Block *block);

/* A copy is a block of the same size, kept on the same device, which may outlive the original. It starts with
 * all cells dead. It can be written by rows, read and summed, but not edited, counted, started or stepped. */
Block *block_create_copy(const Block *block, Error *error);

/* Between a block and one of its copies; assigning goes either way. The first two count as writing. */
void block_assign(Block *block, Block *source);
void block_swap(Block *block, Block *copy);
bool block_differs(Block *block, Block *copy);

Span block_edge(const Block *block, Piece piece);
Span block_ghost(const Block *block, Piece piece);

/* The edges of a sparse block vary in length. The spans above hold only their beginning. Once those have
 * arrived, and before block_pass_continue, the rest of each edge must be added to the ghost that it belongs
 * to. The first two return a number of words, which is 0 for any other block. */
int64_t block_rest_of_edge(const Block *block, Piece piece, const EdgeWord **words);
int64_t block_rest_of_ghost(const Block *block, Piece piece);
void block_add_to_ghost(Block *block, Piece piece, const EdgeWord *words, int64_t count);

/* As a pass through no cells would leave it. */
void pass_clear_results(Pass *pass);

/* The most generations on one set of ghosts: the plan's depth, or MAX_PASS_GENERATIONS if the block is lone.
 */
int64_t block_depth(const Block *block);

/* The most generations in the next pass. It is the depth, or a multiple of it if the block has a rim just
 * now. A lone block may allow fewer. */
int64_t block_longest_pass(const Block *block);

/* Takes only the cells near the sides through the plan's depth of generations, with all the ghosts, and fills
 * all the edges. A pass that is longer than the depth needs this for each of its exchanges but the last. Its
 * three calls then take the whole block through all its generations, in one trip to memory. */
void block_step_rim(Block *block);

/* A pass is these three calls. The first uses only the early ghosts and edges. After the second the early
 * edges are new and the early ghosts are done with; after the third, all the others. */
void block_pass_begin(Block *block, Pass *pass);
void block_pass_continue(Block *block, Pass *pass);
void block_pass_finish(Block *block, Pass *pass);

/* If the back end leaps, the block takes these in place of passes. */
void block_leap(Block *block, Leap *leap);

/* The cells of such a block. NULL for any other, and for an idle rank's. */
Quadtree *block_quadtree(const Block *block);

/* Whether empty space is being passed over just now, and whether that is done by stepping one rectangle
 * densely.
 */
bool block_is_skipping(const Block *block);
bool block_is_cropped(const Block *block);
