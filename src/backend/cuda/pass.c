/* Steps a block on a GPU. A pass is a series of launches. Each launch takes the cells a few generations on,
 * from one of the two copies to the other, and steps as many ghosts as the later launches will need.
 *
 * In a block with neighbours, a launch is cut into an interior and a border. The interior needs no ghosts, so
 * all its launches are queued at once, and run while the host waits for its neighbours. The border follows on
 * a more urgent stream:
 *
 *     host            begin | waits for ghosts | continue, and waits for the edges        | finish
 *     stream            interior 1 | interior 2 | ... | interior n                          | counts down
 *     border stream                 ghosts up |       | border 1 ... border n | edges down
 *
 * Each interior is smaller than the last by as much as any launch reads around what it writes. So it reads
 * only what the last interior wrote, and it leaves alone what the earlier borders have yet to read. That is
 * why the borders need only wait for the last interior but one, and no interior waits for a border.
 *
 * A lone block's launches are not cut, and it copies its ghosts from its own sides without the host. */
#include "layout.h"

#include <string.h>

/* In a launch of n generations, a strip has up to STRIP_ROWS * (n + 1) rows. That keeps the rows that are
 * read twice to 6%. Strips are shorter if there would otherwise be fewer warps than the device can hold at
 * once. */
enum { STRIP_ROWS = 32, LEAST_STRIP_ROWS = 4 };

typedef enum { PART_WHOLE, PART_INTERIOR, PART_BORDER } Part;

typedef struct {
    int count;
    const StepKernel *kernels[MAX_PASS_GENERATIONS];
    int64_t first, end; /* the generations of the pass that they take */
} Launches;

static Launches choose_launches(const GpuBlock *block, const Pass *pass, int64_t first, int64_t end)
{
    Launches launches = {.first = first, .end = end};
    for (int64_t done = first; done < end;) {
        const StepKernel *kernel = block->kernels->steps;
        while (kernel->generations > end - done ||
               (!kernel->is_counted && pass->counted >> done & low_bits(kernel->generations)))
            kernel++;
        launches.kernels[launches.count++] = kernel;
        done += kernel->generations;
    }
    return launches;
}

static int64_t length_of(IndexRange range)
{
    return range.end - range.first;
}

/* Returns the own cells together with the ghosts that so many more generations need. */
static Area area_with_ghosts(const GpuBlock *block, int64_t generations)
{
    Extent size = block->plan->size;
    return (Area){{-generations, size.rows + generations},
                  {generations ? -1 : 0, words_for(size.columns + generations)}};
}

/* Returns the interior of the launch with this index. It leaves all the edges to the border, so that they can
 * be sent before the interior is done. It also leaves the word that the last own cells share with ghosts. */
static Area interior_of(const GpuBlock *block, int64_t launch)
{
    Extent size = block->plan->size;
    int64_t words = SECTOR_WORDS + launch,
            rows = block->plan->depth + launch * block->kernels->steps[0].generations;
    return (Area){{rows, size.rows - rows}, {words, size.columns / 64 - words}};
}

static bool has_interior(const GpuBlock *block, const Launches *launches)
{
    Area last = interior_of(block, launches->count - 1);
    return length_of(last.rows) > 0 && length_of(last.words) > 0;
}

/* Fills in the areas that make up one part of a launch, and returns their number. */
static int cut_part(Area *areas, Part part, Area whole, Area interior)
{
    areas[0] = part == PART_WHOLE ? whole : interior;
    if (part != PART_BORDER)
        return 1;
    areas[0] = (Area){{whole.rows.first, interior.rows.first}, whole.words};
    areas[1] = (Area){{interior.rows.end, whole.rows.end}, whole.words};
    areas[2] = (Area){interior.rows, {whole.words.first, interior.words.first}};
    areas[3] = (Area){interior.rows, {interior.words.end, whole.words.end}};
    return MOST_AREAS;
}

static void launch_step(GpuBlock *block, CUstream stream, const StepKernel *kernel, StepArguments *step,
                        int areas)
{
    int64_t wanted = (int64_t)block->calls.gpu->multiprocessors * max64(1, kernel->resident_warps);
    int64_t tiles[MOST_AREAS], rows = 0, warps = 0, unit = kernel->generations + 1;
    for (int i = 0; i < areas; i++) {
        tiles[i] = divide_up(length_of(step->areas[i].words), TILE_WORDS(kernel->generations));
        rows += length_of(step->areas[i].rows) * tiles[i];
    }
    step->strip_rows = unit * clamp64(rows / wanted / unit, LEAST_STRIP_ROWS, STRIP_ROWS);
    for (int i = 0; i < areas; i++)
        warps = max64(warps, divide_up(length_of(step->areas[i].rows), step->strip_rows) * tiles[i]);
    gpu_launch(block, stream, kernel->function, (Extent){areas, warps}, LANES, step);
}

/* Returns where cells can live along one axis: as far as the margin goes, or up to a wall. */
static IndexRange live_range(const BlockPlan *plan, Side before, int64_t size, int64_t margin)
{
    return (IndexRange){plan->is_wall[before] ? 0 : -margin, size + (plan->is_wall[before + 1] ? 0 : margin)};
}

static void queue_steps(GpuBlock *block, CUstream stream, const Launches *launches, Part part)
{
    const BlockPlan *plan = block->plan;
    StepArguments step = {.pitch = block->shape.pitch,
                          .live_rows =
                              live_range(plan, SIDE_NORTH, plan->size.rows, block->shape.margin_rows),
                          .live_columns = live_range(plan, SIDE_WEST, plan->size.columns, 64),
                          .own_rows = plan->size.rows,
                          .own_columns = plan->size.columns};
    for (int64_t i = 0, done = launches->first; i < launches->count; i++) {
        step.from = block->cells[i % 2];
        step.to = block->cells[!(i % 2)];
        step.counts = block->staging + 2 * done;
        done += launches->kernels[i]->generations;
        int areas =
            cut_part(step.areas, part, area_with_ghosts(block, launches->end - done), interior_of(block, i));
        if (part == PART_INTERIOR && i == launches->count - 1)
            (void)GPU_CALL(&block->calls, cuEventRecord, block->border_may_start, stream);
        launch_step(block, stream, launches->kernels[i], &step, areas);
    }
}

static void change_over(GpuBlock *block, const Launches *launches)
{
    uint64_t *present = block->cells[launches->count % 2], *other = block->cells[!(launches->count % 2)];
    block->cells[0] = present;
    block->cells[1] = other;
}

/* Queues the copy of a frame. The own frame goes from the cells to the staging area, and the ghost frame goes
 * from the staging area to the cells. */
static void copy_frame(GpuBlock *block, CUstream stream, const Frame *frame)
{
    bool is_own = frame == &block->edges->own;
    CopyArguments copies;
    for (int i = 0; i < FRAME_PARTS; i++) {
        FramePart part = edges_part(block->edges, frame, i);
        int64_t offset =
            (is_own ? block->shape.own_frame : block->shape.ghost_frame) + (part.bits - frame->sides[0]);
        BitRows staged = {block->staging + offset, 0, part.width};
        BitRows cells = gpu_rows_at(block, part.cells.row, part.cells.column);
        copies.copies[i] =
            (BitCopy){is_own ? staged : cells, is_own ? cells : staged, part.cells.rows, part.cells.columns};
    }
    gpu_copy(block, stream, &copies, FRAME_PARTS);
}

static void receive_ghosts(GpuBlock *block)
{
    int64_t words = frame_words(&block->edges->shape);
    memcpy(block->host_staging + block->shape.ghost_frame, block->edges->ghost.sides[0],
           (size_t)words * sizeof(uint64_t));
    gpu_upload(block, block->border_stream, block->shape.ghost_frame, words);
    copy_frame(block, block->border_stream, &block->edges->ghost);
}

void gpu_publish(void *cells)
{
    GpuBlock *block = cells;
    int64_t words = frame_words(&block->edges->shape);
    copy_frame(block, block->border_stream, &block->edges->own);
    gpu_download(block, block->border_stream, block->shape.own_frame, words);
    gpu_await(block, block->border_stream);
    memcpy(block->edges->own.sides[0], block->host_staging + block->shape.own_frame,
           (size_t)words * sizeof(uint64_t));
}

/* Gives a lone block ghosts for so many generations, from its own far sides. */
static void wrap(GpuBlock *block, int64_t generations)
{
    const BlockPlan *plan = block->plan;
    Extent size = plan->size;
    CopyArguments copies;
    int count = 0;
    for (int down = -plan->wraps_rows; down <= plan->wraps_rows; down++)
        for (int across = -plan->wraps_columns; across <= plan->wraps_columns; across++) {
            Cell ghost = {down < 0 ? -generations : down * size.rows,
                          across < 0 ? -generations : across * size.columns};
            if (down || across)
                copies.copies[count++] = (BitCopy){
                    gpu_rows_at(block, ghost.row, ghost.column),
                    gpu_rows_at(block, ghost.row - down * size.rows, ghost.column - across * size.columns),
                    down ? generations : size.rows, across ? generations : size.columns};
        }
    gpu_copy(block, block->stream, &copies, count);
}

static void step_alone(GpuBlock *block, const Pass *pass)
{
    for (int64_t done = 0; done < pass->generations; done += block->shape.margin_rows) {
        Launches launches =
            choose_launches(block, pass, done, min64(done + block->shape.margin_rows, pass->generations));
        wrap(block, launches.end - done);
        queue_steps(block, block->stream, &launches, PART_WHOLE);
        change_over(block, &launches);
    }
}

void gpu_pass_begin(void *cells, Pass *pass)
{
    GpuBlock *block = cells;
    if (block_is_lone(block->plan)) {
        step_alone(block, pass);
        return;
    }
    Launches launches = choose_launches(block, pass, 0, pass->generations);
    if (has_interior(block, &launches))
        queue_steps(block, block->stream, &launches, PART_INTERIOR);
}

void gpu_pass_continue(void *cells, Pass *pass)
{
    GpuBlock *block = cells;
    if (block_is_lone(block->plan))
        return;
    Launches launches = choose_launches(block, pass, 0, pass->generations);
    bool is_cut = has_interior(block, &launches);
    receive_ghosts(block);
    if (is_cut)
        (void)GPU_CALL(&block->calls, cuStreamWaitEvent, block->border_stream, block->border_may_start, 0);
    queue_steps(block, block->border_stream, &launches, is_cut ? PART_BORDER : PART_WHOLE);
    change_over(block, &launches);
    gpu_publish(block);
}

/* The counts are cleared here for the next pass, because both streams are waited for before that pass
 * begins. */
void gpu_pass_finish(void *cells, Pass *pass)
{
    GpuBlock *block = cells;
    bool is_counted = pass->counted & low_bits(pass->generations);
    if (is_counted) {
        gpu_download(block, block->stream, 0, 2 * pass->generations);
        gpu_clear(block, block->stream, block->staging, 2 * pass->generations);
    }
    if (!gpu_await(block, block->stream) || !is_counted)
        return;
    for (int64_t i = 0; i < pass->generations; i++)
        pass->counts[i] = (Counts){.population = (int64_t)block->host_staging[2 * i],
                                   .changes = (int64_t)block->host_staging[2 * i + 1]};
}
