/* Reads, writes and counts the cells of a block on a GPU. Data that is larger than the staging buffer goes
 * through it in pieces. */
#include "layout.h"

#include "model/soup_group.h"

#include <string.h>

static int64_t buffer_words(const GpuBlock *block)
{
    return block->shape.staging_words - block->shape.buffer;
}

/* Returns the piece of `whole` that comes after this one, or the first piece if this one is empty. A piece
 * has at most as many items as the buffer has words. After the last piece, the result has no rows. */
static Region next_piece(const GpuBlock *block, Extent whole, Region piece)
{
    piece.column += piece.columns;
    if (piece.column == whole.columns) {
        piece.row += piece.rows;
        piece.column = 0;
    }
    piece.columns = min64(buffer_words(block), whole.columns - piece.column);
    piece.rows = min64(max64(1, buffer_words(block) / max64(1, whole.columns)), whole.rows - piece.row);
    return piece;
}

#define FOR_EACH_PIECE(piece, block, whole)                                             \
    for (Region piece = next_piece(block, whole, (Region){0}); !region_is_empty(piece); \
         (piece) = next_piece(block, whole, piece))

/* Describes the copy from the cells to the buffer, for one piece of the region. The piece's columns are given
 * in words. */
static BitCopy copy_out(const GpuBlock *block, Region region, Region piece)
{
    return (BitCopy){.to = {block->staging + block->shape.buffer, 0, 64 * piece.columns},
                     .from = gpu_rows_at(block, region.row + piece.row, region.column + 64 * piece.column),
                     .rows = piece.rows,
                     .columns = min64(64 * piece.columns, region.columns - 64 * piece.column)};
}

void gpu_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch)
{
    GpuBlock *block = cells;
    Region region = {first_row, 0, rows, block->plan->size.columns};
    Extent words = {rows, words_for(region.columns)};
    gpu_apply_edits(block);
    FOR_EACH_PIECE(piece, block, words)
    {
        for (int64_t row = 0; row < piece.rows; row++)
            memcpy(block->host_staging + block->shape.buffer + row * piece.columns,
                   plain + (piece.row + row) * pitch + piece.column, (size_t)piece.columns * sizeof *plain);
        BitCopy out = copy_out(block, region, piece);
        gpu_upload(block, block->stream, block->shape.buffer, piece.rows * piece.columns);
        gpu_copy(block, block->stream, &(CopyArguments){{{out.from, out.to, out.rows, out.columns}}}, 1);
        gpu_await(block, block->stream);
    }
}

/* Reading changes no cell. But it queues work, which the block keeps track of, so the block cannot stay
 * const. */
void gpu_read(const void *cells, Region region, uint64_t *plain, int64_t pitch)
{
    GpuBlock *block = (GpuBlock *)cells;
    Extent words = {region.rows, words_for(region.columns)};
    gpu_apply_edits(block);
    FOR_EACH_PIECE(piece, block, words)
    {
        BitCopy out = copy_out(block, region, piece);
        gpu_copy(block, block->stream, &(CopyArguments){{out}}, 1);
        gpu_download(block, block->stream, block->shape.buffer, piece.rows * piece.columns);
        gpu_await(block, block->stream);
        for (int64_t row = 0; row < piece.rows; row++) {
            uint64_t *target = plain + (piece.row + row) * pitch + piece.column;
            memcpy(target, block->host_staging + block->shape.buffer + row * piece.columns,
                   (size_t)piece.columns * sizeof *plain);
            target[piece.columns - 1] &= low_bits(out.columns - 64 * (piece.columns - 1));
        }
    }
}

enum { EDIT_WORDS = sizeof(WordEdit) / sizeof(uint64_t) };

void gpu_apply_edits(void *cells)
{
    GpuBlock *block = cells;
    if (!block->waiting_edits)
        return;
    EditArguments edit = {block->cells[0], (const WordEdit *)(block->staging + block->shape.buffer),
                          block->waiting_edits, block->waiting_kind == CELLS_FLIP};
    gpu_upload(block, block->stream, block->shape.buffer, edit.count * EDIT_WORDS);
    gpu_launch_threads(block, block->calls.gpu->edit_words, edit.count, &edit);
    gpu_await(block, block->stream);
    block->waiting_edits = 0;
}

/* Edits of one kind may be made in any order, so they wait in the buffer and are made together. */
void gpu_edit(void *cells, CellWord word, CellEdit edit)
{
    GpuBlock *block = cells;
    int64_t first = word.row * block->shape.pitch + (word.column >> 6), shift = word.column & 63;
    const WordEdit parts[] = {{first, word.bits << shift}, {first + 1, word.bits >> 1 >> (63 - shift)}};
    if (edit != block->waiting_kind ||
        (block->waiting_edits + COUNT_OF(parts)) * EDIT_WORDS > buffer_words(block))
        gpu_apply_edits(block);
    block->waiting_kind = edit;
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].bits)
            memcpy(block->host_staging + block->shape.buffer + EDIT_WORDS * block->waiting_edits++, &parts[i],
                   sizeof *parts);
}

void gpu_fill_soup(Block *whole, uint64_t seed, double density)
{
    GpuBlock *block = whole->cells;
    Cell origin = block->plan->origin;
    Extent size = block->plan->size;
    SoupArguments soup = {.to = gpu_rows_at(block, 0, 0),
                          .rows = {origin.row, origin.row + size.rows},
                          .columns = {origin.column, origin.column + size.columns},
                          .seed = seed,
                          .threshold = density < 1 ? soup_threshold(density) : 0,
                          .is_full = density >= 1};
    int64_t groups = divide_up(soup.columns.end, SOUP_GROUP_CELLS) - origin.column / SOUP_GROUP_CELLS;
    gpu_apply_edits(block);
    gpu_launch_threads(block, block->calls.gpu->fill_soup, size.rows * groups, &soup);
    gpu_await(block, block->stream);
}

/* Queues the counting of these tiles of the map part. The counts end up in the pinned buffer. */
static void count_tiles(GpuBlock *block, const MapPart *map_part, Region rows, Region tiles)
{
    int64_t side = map_part->tile, run = min64(side, MAP_RUN);
    Cell origin = {map_part->origin.row - tiles.row * side, map_part->origin.column - tiles.column * side};
    Region cells = region_intersection(
        rows, (Region){-origin.row, -origin.column, tiles.rows * side, tiles.columns * side});
    MapArguments map = {.cells = block->cells[0],
                        .pitch = block->shape.pitch,
                        .rows = {cells.row, cells.row + cells.rows},
                        .columns = {cells.column, cells.column + cells.columns},
                        .origin_row = origin.row,
                        .origin_column = origin.column,
                        .tile_shift = __builtin_ctzll((uint64_t)side),
                        .run_shift = __builtin_ctzll((uint64_t)run),
                        .counts = block->staging + block->shape.buffer,
                        .counts_pitch = tiles.columns};
    int64_t runs = divide_up(origin.row + map.rows.end, run) - (origin.row + cells.row) / run;
    gpu_clear(block, block->stream, map.counts, tiles.rows * tiles.columns);
    gpu_launch_threads(block, block->calls.gpu->count_map,
                       runs * (words_for(map.columns.end) - cells.column / 64), &map);
    gpu_download(block, block->stream, block->shape.buffer, tiles.rows * tiles.columns);
}

void gpu_count_map(const void *cells, const MapPart *map_part, int64_t first_row, int64_t end_row)
{
    GpuBlock *block = (GpuBlock *)cells;
    Region rows = {first_row, 0, end_row - first_row, block->plan->size.columns};
    Cell first = {(map_part->origin.row + first_row) / map_part->tile,
                  map_part->origin.column / map_part->tile};
    Extent touched = {divide_up(map_part->origin.row + end_row, map_part->tile) - first.row,
                      divide_up(map_part->origin.column + rows.columns, map_part->tile) - first.column};
    FOR_EACH_PIECE(piece, block, touched)
    {
        Region tiles = {first.row + piece.row, first.column + piece.column, piece.rows, piece.columns};
        count_tiles(block, map_part, rows, tiles);
        if (!gpu_await(block, block->stream))
            return;
        const uint64_t *counts = block->host_staging + block->shape.buffer;
        for (int64_t row = tiles.row; row < tiles.row + tiles.rows; row++)
            for (int64_t column = tiles.column; column < tiles.column + tiles.columns; column++)
                map_part->counts[row * map_part->pitch + column] += (int64_t)*counts++;
    }
}
