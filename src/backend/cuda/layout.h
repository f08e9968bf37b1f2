/* A block on a GPU. Two generations lie there as plain rows, inside a margin that takes the ghosts:
 *
 *     word  -1   0   1  ...                    All that crosses to or from the host goes through a staging
 *          +---+------------+----+             area, of which one is in pinned memory and one on the device:
 *          |   :   north    :    |
 *   row 0  |...+----------+......|             +--------+-----------+---------------+--------+
 *          | w |   own    | east |             | counts | own frame | ghosts' frame | buffer |
 *          |...+----------+......|             +--------+-----------+---------------+--------+
 *          |   :   south    :    |
 *          +---+------------+----+             The buffer takes rows, edits and maps, a piece at a time.
 *
 * Work is queued on streams, and runs while the host goes on. Both streams are idle between the calls of
 * block.h, except within a pass. */
#pragma once

#include "backend/backend.h"
#include "backend/block.h"
#include "backend/cuda/kernels/arguments.h"
#include "device.h"

/* The sizes of a block's memory. All but margin_rows are in words. */
typedef struct {
    int64_t margin_rows; /* the most generations on one set of ghosts */
    int64_t pitch, generation_words;

    /* Where three parts of the staging area begin, and where the area ends. */
    int64_t own_frame, ghost_frame, buffer, staging_words;
} GpuShape;

typedef struct {
    const BlockPlan *plan;
    Edges *edges;
    GpuShape shape;
    GpuCalls calls;
    RuleKernels *kernels;
    CUstream stream, border_stream; /* a lone block has only the first, and no event */
    CUevent border_may_start;
    uint64_t *host_staging;

    /* On the device. */
    uint64_t *memory, *staging;
    uint64_t *cells[2]; /* the first own word of this generation, and of the other; a copy has one */

    int64_t waiting_edits; /* edits in the pinned buffer that have not been made yet */
    CellEdit waiting_kind;
} GpuBlock;

/* queue.c. These queue a copy between the two staging areas, or the clearing of device memory. Offsets and
 * lengths are in words. */
void gpu_upload(GpuBlock *block, CUstream stream, int64_t offset, int64_t words);
void gpu_download(GpuBlock *block, CUstream stream, int64_t offset, int64_t words);
void gpu_clear(GpuBlock *block, CUstream stream, uint64_t *memory, int64_t words);

/* Launches so many rows and columns of thread groups. */
void gpu_launch(GpuBlock *block, CUstream stream, CUfunction kernel, Extent groups, int threads,
                void *arguments);
void gpu_launch_threads(GpuBlock *block, CUfunction kernel, int64_t threads, void *arguments);
void gpu_copy(GpuBlock *block, CUstream stream, CopyArguments *copies, int count);

/* Describes the present generation's rows on the device, from this cell on. */
BitRows gpu_rows_at(const GpuBlock *block, int64_t row, int64_t column);

/* Waits for the stream. If any call has failed, it tells the plan's owner and returns false. */
bool gpu_await(GpuBlock *block, CUstream stream);

/* cells.c: calls of the Layout, and the soup. */
void gpu_write_rows(void *cells, int64_t first_row, int64_t rows, const uint64_t *plain, int64_t pitch);
void gpu_edit(void *cells, CellWord word, CellEdit edit);
void gpu_apply_edits(void *cells);
void gpu_fill_soup(Block *whole, uint64_t seed, double density);
void gpu_read(const void *cells, Region region, uint64_t *plain, int64_t pitch);
void gpu_count_map(const void *cells, const MapPart *map_part, int64_t first_row, int64_t end_row);

/* whole_block.c: the other WholeBlockCalls. */
void gpu_assign(Block *whole, Block *source);
void gpu_swap(Block *whole, Block *copy);
bool gpu_differs(Block *whole, Block *copy);
CellSum gpu_sum(Block *whole);

/* pass.c: the Layout's calls for edges and passes. */
void gpu_publish(void *cells);
void gpu_pass_begin(void *cells, Pass *pass);
void gpu_pass_continue(void *cells, Pass *pass);
void gpu_pass_finish(void *cells, Pass *pass);
