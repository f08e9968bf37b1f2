/* SimGrid can time a rank's computing by itself. But all ranks take turns on one core, so it finds the caches
 * cold, and a small block seems up to a hundred times slower than it is. So that timing is switched off. The
 * linker's --wrap sends the calls of a pass here instead, and each sleeps for as long as it took in a
 * rehearsal. A rehearsal steps a copy of the block again and again, with no other rank in between.
 *
 * All ranks share one process and its globals, and only one runs at a time. */
#include "charging.h"

#include "backend/backend.h"
#include "backend/block.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* SimGrid's headers are on the path of smpicc alone. */
void sg_actor_sleep_for(double seconds);

void real_step_rim(Block *block) __asm__("__real_block_step_rim");
void real_begin(Block *block, Pass *pass) __asm__("__real_block_pass_begin");
void real_continue(Block *block, Pass *pass) __asm__("__real_block_pass_continue");
void real_finish(Block *block, Pass *pass) __asm__("__real_block_pass_finish");
void charged_step_rim(Block *block) __asm__("__wrap_block_step_rim");
void charged_begin(Block *block, Pass *pass) __asm__("__wrap_block_pass_begin");
void charged_continue(Block *block, Pass *pass) __asm__("__wrap_block_pass_continue");
void charged_finish(Block *block, Pass *pass) __asm__("__wrap_block_pass_finish");

enum { MOST_RANKS = 1 << 13, MOST_REHEARSALS = 1 << 16 };

typedef enum { CALL_RIM, CALL_BEGIN, CALL_CONTINUE, CALL_FINISH, CALLS } Call;

/* What the time of a pass depends on. The cells matter only in a block that may skip, and its origin stands
 * for them. */
typedef struct {
    Cell origin;
    Extent size;
    int64_t depth, generations, is_counted;
} PassKind;

typedef struct {
    PassKind kind;
    double seconds[CALLS];
} Rehearsal;

typedef struct {
    double slowdown, charged;
    bool steps;
    const Rehearsal *last;
} Rank;

static Rank ranks[MOST_RANKS];
static Rehearsal rehearsals[MOST_REHEARSALS];
static int rehearsal_count;

static Rank *own_rank(void)
{
    int rank;
    if (MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS || rank >= MOST_RANKS)
        abort();
    return &ranks[rank];
}

void charging_begin(double slowdown, bool steps)
{
    *own_rank() = (Rank){.slowdown = slowdown, .steps = steps};
}

double charged_seconds(void)
{
    return own_rank()->charged;
}

/* SMPI replaces clock_gettime by a macro, which the brackets get round. */
static double real_seconds(clockid_t clock)
{
    struct timespec now;
    if ((clock_gettime)(clock, &now) != 0)
        abort();
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double lap_seconds(void)
{
    static double last;
    double before = last;
    last = real_seconds(CLOCK_MONOTONIC);
    return last - before;
}

/* Gives the time of each call, and returns the time of the whole pass. The thread's own clock is too slow to
 * read between the calls. So it only corrects for the time in which other programs had the core. */
static double time_pass(Block *block, PassKind kind, double seconds[CALLS])
{
    Pass pass = {.generations = min64(kind.generations, block_longest_pass(block)),
                 .counted = kind.is_counted ? ~UINT64_C(0) : 0};
    int64_t rim_steps = (pass.generations - 1) / block_depth(block);
    double began = real_seconds(CLOCK_THREAD_CPUTIME_ID);
    lap_seconds();
    for (int64_t i = 0; i < rim_steps; i++)
        real_step_rim(block);
    seconds[CALL_RIM] = lap_seconds();
    real_begin(block, &pass);
    seconds[CALL_BEGIN] = lap_seconds();
    real_continue(block, &pass);
    seconds[CALL_CONTINUE] = lap_seconds();
    real_finish(block, &pass);
    seconds[CALL_FINISH] = lap_seconds();
    double elapsed = seconds[CALL_RIM] + seconds[CALL_BEGIN] + seconds[CALL_CONTINUE] + seconds[CALL_FINISH];
    double own = fmin(elapsed, real_seconds(CLOCK_THREAD_CPUTIME_ID) - began);
    /* The copy may have taken another layout than the block, with shorter passes. */
    double lengthening = (double)kind.generations / (double)pass.generations;
    for (Call call = 0; call < CALLS; call++)
        seconds[call] *= own / elapsed * (call == CALL_RIM ? 1 / (double)max64(rim_steps, 1) : lengthening);
    return own;
}

/* All passes are alike, and a disturbance can only add time. */
static void take_fastest_pass(Rehearsal *best, Block *block)
{
    static const double LEAST_SECONDS = 0.02;
    Rehearsal trial = *best;
    double least = INFINITY, spent = 0;
    for (int passes = 0; passes < 4 || spent < LEAST_SECONDS; passes++) {
        double seconds = time_pass(block, trial.kind, trial.seconds);
        spent += seconds;
        *best = seconds < least ? trial : *best;
        least = fmin(least, seconds);
    }
}

/* A block that may skip first finds its layout. After that, some of its passes also survey its cells. */
static void take_mean_pass(Rehearsal *mean, Block *block)
{
    enum { GENERATIONS = 128 };
    int64_t passes = divide_up(GENERATIONS, mean->kind.generations);
    for (int64_t i = -passes; i < passes; i++) {
        double seconds[CALLS];
        time_pass(block, mean->kind, seconds);
        for (Call call = 0; i >= 0 && call < CALLS; call++)
            mean->seconds[call] += seconds[call] / (double)passes;
    }
}

static Rehearsal rehearse(const Block *block, PassKind kind)
{
    Block *copy = block_create(&block->plan, &(Error){0});
    if (!copy)
        abort();
    for (Band band = block_bands(block); band_next_occupied(&band, block);)
        band_write(&band, copy);
    block_start(copy);
    Rehearsal rehearsal = {kind, {0}};
    (block->plan.may_skip ? take_mean_pass : take_fastest_pass)(&rehearsal, copy);
    block_free(copy);
    return rehearsal;
}

static bool is_of_kind(const Rehearsal *rehearsal, PassKind kind)
{
    return rehearsal && memcmp(&rehearsal->kind, &kind, sizeof kind) == 0;
}

static const Rehearsal *rehearsal_for(const Rank *rank, const Block *block, int64_t generations,
                                      bool is_counted)
{
    const BlockPlan *plan = &block->plan;
    PassKind kind = {plan->may_skip ? plan->origin : (Cell){-1, -1}, plan->size, plan->depth, generations,
                     is_counted};
    if (is_of_kind(rank->last, kind))
        return rank->last;
    for (int i = 0; i < rehearsal_count; i++)
        if (is_of_kind(&rehearsals[i], kind))
            return &rehearsals[i];
    if (rehearsal_count == MOST_REHEARSALS)
        abort();
    rehearsals[rehearsal_count] = rehearse(block, kind);
    return &rehearsals[rehearsal_count++];
}

/* A layout may keep its cells in a block of its own, whose calls are part of the outer one's time. */
static void charge(Call call, void (*real)(Block *, Pass *), Block *block, Pass *pass)
{
    static bool is_inside;
    if (is_inside) {
        real(block, pass);
        return;
    }
    Rank *rank = own_rank();
    is_inside = true;
    if (call == CALL_RIM)
        rank->last = rehearsal_for(rank, block, block_longest_pass(block), true);
    if (call == CALL_BEGIN)
        rank->last = rehearsal_for(rank, block, pass->generations, pass->counted != 0);
    if (rank->steps)
        real(block, pass);
    else if (pass)
        pass_clear_results(pass);
    is_inside = false;
    double seconds = rank->slowdown * rank->last->seconds[call];
    rank->charged += seconds;
    sg_actor_sleep_for(seconds);
}

static void step_rim(Block *block, Pass *pass)
{
    (void)pass;
    real_step_rim(block);
}

void charged_step_rim(Block *block)
{
    charge(CALL_RIM, step_rim, block, NULL);
}

void charged_begin(Block *block, Pass *pass)
{
    charge(CALL_BEGIN, real_begin, block, pass);
}

void charged_continue(Block *block, Pass *pass)
{
    charge(CALL_CONTINUE, real_continue, block, pass);
}

void charged_finish(Block *block, Pass *pass)
{
    charge(CALL_FINISH, real_finish, block, pass);
}
