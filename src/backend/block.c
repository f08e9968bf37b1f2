/* Passes the calls of block.h on to a block's back end. It also owns what all blocks have in common, which is
 * the edges and a band. */
#include "block.h"

#include "backend.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* These limits keep a band within 1 MiB, so that it stays in the second-level cache. */
enum { MOST_BAND_WORDS = 1 << 17, MOST_BAND_ROWS = 256 };

static bool starts_with_tiles(const BlockPlan *plan)
{
    return plan->is_sparse && backend_can_skip(plan->backend);
}

static const WholeBlockCalls *whole_block_calls(const BlockPlan *plan)
{
    if (plan->backend->whole_block)
        return plan->backend->whole_block;
    return starts_with_tiles(plan) ? &sparse_calls : &host_calls;
}

int64_t block_bytes(const BlockPlan *plan)
{
    FrameShape frame = frame_shape(plan);
    int64_t edge_words = block_is_lone(plan) || starts_with_tiles(plan) ? 0 : 2 * frame_words(&frame);
    const Backend *backend = plan->backend;
    return saturating_add(8 * edge_words, (backend->bytes ? backend->bytes : backend->layout->bytes)(plan));
}

int64_t block_bytes_per_tile(const BlockPlan *plan)
{
    return starts_with_tiles(plan) ? plan->backend->layout->bytes_per_tile(plan) : 0;
}

bool block_is_sparse(const Block *block)
{
    return block->plan.is_sparse;
}

int64_t block_tile_bytes(const Block *block)
{
    return block && block->plan.is_sparse && block->layout->tile_bytes
               ? block->layout->tile_bytes(block->cells)
               : 0;
}

int64_t block_device_bytes(const BlockPlan *plan, int copies)
{
    const Layout *layout = plan->backend->layout;
    return layout->device_bytes ? layout->device_bytes(plan, copies) : 0;
}

bool block_fits_device(const BlockPlan *plan, int copies, Error *error)
{
    const Layout *layout = plan->backend->layout;
    return !layout->has_room || layout->has_room(plan, copies, error);
}

static bool create_wide_bands(Block *block, Error *error)
{
    Extent size = block->plan.size;
    int bitplanes = block->plan.stencil->bitplanes;
    int64_t rows = min64(MOST_BAND_WORDS / (bitplanes * words_for(size.columns)), size.rows);
    rows = block->plan.is_sparse ? max64(rows, NARROW_BAND_ROWS) : clamp64(rows, 1, MOST_BAND_ROWS);
    TRY(band_create(&block->band, size, bitplanes, rows, error));
    return band_create(&block->whole_rows, size, bitplanes, rows, error);
}

static bool create_parts(Block *block, Error *error)
{
    const BlockPlan *plan = &block->plan;
    Edges *edges = &block->edges;
    edges->shape = frame_shape(plan);
    if (starts_with_tiles(plan)) {
        TRY(band_create(&block->band, (Extent){NARROW_BAND_ROWS, NARROW_BAND_COLUMNS},
                        plan->stencil->bitplanes, NARROW_BAND_ROWS, error));
        block->band.area = (Region){0, 0, plan->size.rows, plan->size.columns};
    } else {
        TRY(create_wide_bands(block, error));
        TRY(block_is_lone(plan) || edges_create(edges, plan, error));
    }
    if (plan->is_sparse && !block_is_lone(plan)) {
        TRY(edges->own_packets = memory_allocate((int64_t)2 * FRAME_PARTS, sizeof(Packet), error));
        edges->ghost_packets = edges->own_packets + FRAME_PARTS;
    }
    const Layout *for_copies = plan->is_copy ? whole_block_calls(plan)->copy_layout : NULL;
    if (for_copies)
        block->layout = for_copies;
    else if (plan->backend->first_layout)
        block->layout = plan->backend->first_layout(block);
    else
        block->layout = plan->backend->layout;
    block->cells = block->layout->create(plan, edges, error);
    return block->cells != NULL;
}

/* Gets a block ready for its next exchange: the back end may change the layout, and a sparse block's edges
 * are packed. `pass` is the pass that has just ended, or NULL after a start. */
static void get_ready(Block *block, const Pass *pass)
{
    if (block->plan.backend->reconsider)
        block->plan.backend->reconsider(block, pass);
    if (block->edges.own_packets)
        edges_pack(&block->edges, &block->plan);
}

Block *block_create(const BlockPlan *plan, Error *error)
{
    Block *block = memory_allocate(1, sizeof *block, error);
    if (!block)
        return NULL;
    block->plan = *plan;
    if (create_parts(block, error))
        return block;
    block_free(block);
    return NULL;
}

void block_free(Block *block)
{
    if (!block)
        return;
    if (block->cells)
        block->layout->free(block->cells);
    edges_free(&block->edges);
    edges_free_lists(&block->edges);
    free(block->edges.own_packets);
    band_free(&block->band);
    band_free(&block->whole_rows);
    free(block->activity.scratch);
    rule_cache_clear(&block->activity.rules);
    free(block);
}

Band block_bands(const Block *block)
{
    return block ? block->band : (Band){0};
}

Band block_bands_in(const Block *block, Region area)
{
    Band band = block_bands(block);
    band.area = region_intersection(area, band.area);
    return band;
}

static bool next_candidate(Band *band, const Block *block)
{
    if (!block || !block_lists_occupied(block))
        return band_next(band);
    for (Region region; block_next_occupied(block, &band->next_occupied, &region);)
        if (band_move_to(band, region))
            return true;
    return false;
}

bool band_next_occupied(Band *band, const Block *block)
{
    while (next_candidate(band, block)) {
        band_read(band, block);
        for (int64_t i = 0; i < band->region.rows * band->stride; i++)
            if (band->words[i])
                return true;
    }
    return false;
}

void band_read(const Band *band, const Block *block)
{
    if (band->region.rows)
        block_read(block, band->region, band->words, band->pitch);
}

void band_write(const Band *band, Block *block)
{
    if (band->region.rows)
        block_write(block, band->region, band->words, band->pitch);
}

static void uncrop(Block *block)
{
    if (block_is_cropped(block))
        block->plan.backend->uncrop(block);
}

/* A cropped block can be written only inside its crop, so writing elsewhere gives up the crop. */
static void make_room_to_write(Block *block, Region region)
{
    if (!region_holds(block->crop, region))
        uncrop(block);
}

void block_write(Block *block, Region region, const uint64_t *cells, int64_t pitch)
{
    make_room_to_write(block, region);
    if (block->layout->write_part) {
        block->layout->write_part(block->cells, region, cells, pitch);
        return;
    }
    if (region.columns == block->plan.size.columns) {
        block->layout->write_rows(block->cells, region.row, region.rows, cells, pitch);
        return;
    }
    Band band = block->whole_rows;
    band.area.row = region.row;
    band.area.rows = region.rows;
    while (band_next(&band)) {
        band_read(&band, block);
        for (int64_t line = 0; line < band.region.rows * band.bitplanes; line++, cells += pitch)
            bits_copy(band.words + line * band.pitch, region.column, cells, 0, region.columns);
        block->layout->write_rows(block->cells, band.region.row, band.region.rows, band.words, band.pitch);
    }
}

void block_write_rows(Block *block, int64_t first_row, int64_t rows, const uint64_t *cells, int64_t pitch)
{
    block_write(block, (Region){first_row, 0, rows, block->plan.size.columns}, cells, pitch);
}

void block_edit(Block *block, CellWord word, CellEdit edit)
{
    if (!word.bits)
        return;
    make_room_to_write(block, (Region){word.row, word.column, 1, 64 - __builtin_clzll(word.bits)});
    block->layout->edit(block->cells, word, edit);
}

void block_fill_soup(Block *block, uint64_t seed, double density)
{
    whole_block_calls(&block->plan)->fill_soup(block, seed, density);
}

void layout_start(const Layout *layout, void *cells, const BlockPlan *plan)
{
    if (layout->start)
        layout->start(cells);
    if (layout->publish && !block_is_lone(plan))
        layout->publish(cells);
}

void block_start(Block *block)
{
    layout_start(block->layout, block->cells, &block->plan);
    get_ready(block, NULL);
}

void block_read(const Block *block, Region region, uint64_t *cells, int64_t pitch)
{
    block->layout->read(block->cells, region, cells, pitch);
}

bool block_lists_occupied(const Block *block)
{
    return block->layout->lists_occupied && block->layout->lists_occupied(block->cells);
}

bool block_next_occupied(const Block *block, int64_t *cursor, Region *region)
{
    return block->layout->next_occupied(block->cells, cursor, region);
}

Region block_rough_bounds(const Block *block)
{
    if (!block_lists_occupied(block))
        return block->band.area;
    Region bounds = {0}, part;
    for (int64_t cursor = 0; block_next_occupied(block, &cursor, &part);)
        bounds = region_union(bounds, region_intersection(part, block->band.area));
    return bounds;
}

void block_count_map(const Block *block, const MapPart *map_part)
{
    block_count_map_in(block, block->band.area, map_part);
}

/* Adds the live cells of a plain row to a row of the map. The plain row's first cell is `lead` cells from the
 * map's western side. */
FOR_EACH_CPU static void count_row(int64_t *counts, const uint64_t *plain, int64_t words, int64_t lead,
                                   int64_t tile)
{
    int shift = __builtin_ctzll((uint64_t)tile);
    for (int64_t word = 0; word < words; word++, lead += 64)
        for (uint64_t bits = plain[word]; bits;) {
            int64_t index = (lead + __builtin_ctzll(bits)) >> shift;
            uint64_t inside = bits & low_bits(((index + 1) << shift) - lead);
            counts[index] += __builtin_popcountll(inside);
            bits ^= inside;
        }
}

void block_count_map_in(const Block *block, Region area, const MapPart *map_part)
{
    Cell origin = map_part->origin;
    int64_t tile = map_part->tile;
    area = region_intersection(area, (Region){-origin.row, area.column, map_part->rows * tile, area.columns});
    area = region_intersection(area, block->band.area);
    if (region_is_empty(area))
        return;
    if (block->layout->count_part) {
        block->layout->count_part(block->cells, map_part, area);
        return;
    }
    if (area.columns == block->plan.size.columns) {
        block->layout->count_map(block->cells, map_part, area.row, area.row + area.rows);
        return;
    }
    for (Band band = block_bands_in(block, area); band_next_occupied(&band, block);)
        for (int64_t row = 0; row < band.region.rows; row++)
            count_row(map_part->counts + (origin.row + band.region.row + row) / tile * map_part->pitch,
                      band.words + row * band.stride, band.pitch, origin.column + band.region.column, tile);
}

/* Counts the block into a map with one tile, which is larger than any universe. */
int64_t block_population(const Block *block)
{
    int64_t population = 0;
    block_count_map(block, &(MapPart){.counts = &population, .tile = 256 * (MAX_SIDE + 1), .rows = 1});
    return population;
}

/* A copy is planned as a lone block, so that it gets no edges. */
Block *block_create_copy(const Block *block, Error *error)
{
    BlockPlan plan = block->plan;
    plan.is_copy = plan.wraps_rows = plan.wraps_columns = true;
    plan.depth = 1;
    plan.rules = NULL;
    return block_create(&plan, error);
}

void block_assign(Block *block, Block *source)
{
    assert(block->plan.is_copy != source->plan.is_copy);
    uncrop(block);
    whole_block_calls(&block->plan)->assign(block, source);
}

void block_swap(Block *block, Block *copy)
{
    uncrop(block);
    whole_block_calls(&block->plan)->swap(block, copy);
}

bool block_differs(Block *block, Block *copy)
{
    return whole_block_calls(&block->plan)->differs(block, copy);
}

CellSum block_sum(Block *block)
{
    return whole_block_calls(&block->plan)->sum(block);
}

static Span piece_of(const Block *block, const Frame *frame, Packet *packets, Piece piece)
{
    bool is_row = piece == PIECE_NORTH || piece == PIECE_SOUTH;
    if (block_is_lone(&block->plan) || (packets && piece < EARLY_PIECES) ||
        (block->edges.shape.wraps_columns && !is_row))
        return (Span){block->band.words, 0};
    if (packets)
        return (Span){(uint64_t *)&packets[frame_part_of(piece)], sizeof *packets / sizeof(uint64_t)};
    return frame_piece(&block->edges.shape, frame, piece);
}

Span block_edge(const Block *block, Piece piece)
{
    return piece_of(block, &block->edges.own, block->edges.own_packets, piece);
}

Span block_ghost(const Block *block, Piece piece)
{
    return piece_of(block, &block->edges.ghost, block->edges.ghost_packets, piece);
}

int64_t block_rest_of_edge(const Block *block, Piece piece, const EdgeWord **words)
{
    const EdgeList *list = &block->edges.own_lists[frame_part_of(piece)];
    *words = list->count > PACKET_WORDS ? list->words + PACKET_WORDS : NULL;
    return max64(0, list->count - PACKET_WORDS);
}

int64_t block_rest_of_ghost(const Block *block, Piece piece)
{
    const Packet *packets = block->edges.ghost_packets;
    return packets ? max64(0, packets[frame_part_of(piece)].count - PACKET_WORDS) : 0;
}

void block_add_to_ghost(Block *block, Piece piece, const EdgeWord *words, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        edge_list_add(&block->edges, &block->plan, &block->edges.ghost_lists[frame_part_of(piece)], words[i]);
}

int64_t block_depth(const Block *block)
{
    return block_is_lone(&block->plan) ? MAX_PASS_GENERATIONS : block->plan.depth;
}

int64_t block_longest_pass(const Block *block)
{
    return block->layout->longest_pass ? block->layout->longest_pass(block->cells) : block_depth(block);
}

void block_step_rim(Block *block)
{
    edges_wrap_sides(&block->edges);
    edges_wrap_corners(&block->edges);
    block->layout->step_rim(block->cells);
}

void pass_clear_results(Pass *pass)
{
    memset(pass->counts, 0, (size_t)pass->generations * sizeof *pass->counts);
    pass->signed_from = pass->generations;
}

void block_pass_begin(Block *block, Pass *pass)
{
    assert(pass->generations >= 1 && pass->generations <= block_longest_pass(block) && !block->layout->leap);
    pass_clear_results(pass);
    edges_wrap_sides(&block->edges);
    if (block->layout->pass_begin)
        block->layout->pass_begin(block->cells, pass);
}

void block_pass_continue(Block *block, Pass *pass)
{
    if (block->edges.own_packets)
        edges_unpack(&block->edges, &block->plan);
    edges_wrap_corners(&block->edges);
    if (block_is_cropped(block) && !block_is_lone(&block->plan))
        block->plan.backend->admit_ghosts(block, pass);
    if (block->layout->pass_continue)
        block->layout->pass_continue(block->cells, pass);
}

void block_pass_finish(Block *block, Pass *pass)
{
    if (block->layout->pass_finish)
        block->layout->pass_finish(block->cells, pass);
    get_ready(block, pass);
}

void block_leap(Block *block, Leap *leap)
{
    block->layout->leap(block->cells, leap);
}

Quadtree *block_quadtree(const Block *block)
{
    return block && block->layout->quadtree ? block->layout->quadtree(block->cells) : NULL;
}

bool block_is_skipping(const Block *block)
{
    return block->layout->tile_bytes || block->layout->leap;
}

bool block_is_cropped(const Block *block)
{
    return !region_is_empty(block->crop);
}
