/* liblife: Conway's Game of Life and its relatives, as an object in your program.
 *
 * Compile and link with `pkg-config --cflags --libs life`. This library needs neither MPI nor HDF5.
 * <life_mpi.h> adds a simulation that is spread over the ranks of a communicator.
 *
 * Failures. A call that can fail takes a LifeError, and returns false or NULL after filling it in. The
 * library never exits, never prints, and installs no signal handler.
 *
 * Ownership. The library keeps no pointer that you pass to it, unless the call says so. What it returns is
 * yours, and the call names the function that releases it.
 *
 * Threads. Simulations share nothing, so each thread may have its own. One simulation must not be used by
 * two threads at the same time.
 *
 * Ranks. On a spread simulation, every call that takes a LifeError is collective, and so is life_destroy:
 * all ranks make the call, in the same order and with the same arguments, and all get the same result. The
 * other calls are local.
 *
 * Cells. Row 0 is the top, and column 0 the left. An array of cells has one byte for each, which is 0 for a
 * dead cell and 1 for a live one. Under a rule with more states, those from 2 on are dying. The array's
 * `pitch` is the number of bytes from one row to the next. */
#ifndef LIFE_H
#define LIFE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LIFE_API __attribute__((visibility("default")))

/* These are also the exit statuses of the programs. */
typedef enum { LIFE_OK = 0, LIFE_FAILED = 1, LIFE_BAD_INPUT = 2, LIFE_INTERRUPTED = 3 } LifeStatus;

typedef struct {
    LifeStatus status;
    char message[2048]; /* for the user: what life-mpi would print */
} LifeError;

typedef enum { LIFE_NOTE, LIFE_WARNING } LifeMessageKind;

/* Receives the messages that are no failures, such as the warning that a pattern may be cut short. */
typedef struct {
    void (*write)(void *context, LifeMessageKind kind, const char *message);
    void *context;
} LifeLog;

/* The version of the library, such as "1.1.0". */
LIFE_API const char *life_version(void);

/* ---- Making a simulation ---- */

typedef struct LifeSimulation LifeSimulation;

/* `settings` is a list of "section.key=value" as on life-mpi's command line, and ends in NULL. A NULL list
 * gives the defaults. [universe] and [start] say what is simulated; run.kernel, run.skip_settled,
 * run.halo_depth and run.grid say how. Other settings are checked, and only recorded in saved states.
 *
 * `log` may be NULL, and is used during this call alone. Release the result with life_destroy. */
LIFE_API LifeSimulation *life_create(const char *const *settings, const LifeLog *log, LifeError *error);

/* As life_create, but the universe has the array's size and starts with its cells. The cells' values are
 * taken as by life_write. */
LIFE_API LifeSimulation *life_create_from_cells(const uint8_t *cells, int64_t rows, int64_t columns,
                                                int64_t pitch, const char *const *settings,
                                                const LifeLog *log, LifeError *error);

/* Returns a new simulation with the same settings, cells, generation and ranks. It has no poll function. */
LIFE_API LifeSimulation *life_copy(LifeSimulation *simulation, LifeError *error);

/* Makes a copy as life_copy does, and then gives the copy these settings as life_set does. */
LIFE_API LifeSimulation *life_copy_with(LifeSimulation *simulation, const char *const *settings,
                                        const LifeLog *log, LifeError *error);

/* Releases a simulation. It accepts NULL. */
LIFE_API void life_destroy(LifeSimulation *simulation);

/* ---- Reading and changing it ---- */

/* A rectangle of cells: its top-left cell, and its size. */
typedef struct {
    int64_t row, column, rows, columns;
} LifeRegion;

/* life_universe returns the whole universe. life_block returns the part that this rank holds, which may be
 * empty. With run.balance=yes, life_advance may change that part.
 *
 * With universe.boundary=open, life_universe returns only the box of universe.rows x universe.columns.
 * Cells may then be in any row and column from -2^30 to 2^30, and the ranks' blocks cover all of those. */
LIFE_API LifeRegion life_universe(const LifeSimulation *simulation);
LIFE_API LifeRegion life_block(const LifeSimulation *simulation);

/* The least region that holds all cells that are not dead. It is all 0 if there are none. */
LIFE_API bool life_bounds(LifeSimulation *simulation, LifeRegion *bounds, LifeError *error);

LIFE_API int64_t life_generation(const LifeSimulation *simulation);

/* The text of used.ini, with every setting as used, such as a seed that was drawn. It belongs to the
 * simulation, and is valid until the next call on that. NULL on failure. */
LIFE_API const char *life_settings(LifeSimulation *simulation, LifeError *error);

/* The number of live cells, or -1 on failure. */
LIFE_API int64_t life_population(LifeSimulation *simulation, LifeError *error);

/* Writes the 16 hex digits that summary.json and saved states have for this state, and a final zero. */
LIFE_API bool life_checksum(LifeSimulation *simulation, char checksum[17], LifeError *error);

/* Copies a region to `cells`. On a torus it may begin anywhere and wraps round, but cannot be larger than the
 * universe; with dead edges it must lie inside. Each rank may ask for another region, or for an empty one. */
LIFE_API bool life_read(LifeSimulation *simulation, LifeRegion region, uint8_t *cells, int64_t pitch,
                        LifeError *error);

/* Replaces the cells of a region, which may lie where life_read's may. With two states, any value but 0 is
 * alive. With more states, a value that the rule does not have is refused. Each rank takes from its own
 * array the cells that lie in its block. So all ranks may pass the same region, or each its life_block(). */
LIFE_API bool life_write(LifeSimulation *simulation, LifeRegion region, const uint8_t *cells, int64_t pitch,
                         LifeError *error);

/* A live cell becomes dead, and any other alive. */
LIFE_API bool life_flip(LifeSimulation *simulation, int64_t row, int64_t column, LifeError *error);

/* Changes universe.rule, universe.neighbours, the chances or start.chance_seed from now on. They are given as
 * to life_create. The cells and the generation stay, and after a failure so does all else. It is quick if a
 * simulation with chance only gets other chances. */
LIFE_API bool life_set(LifeSimulation *simulation, const char *const *settings, const LifeLog *log,
                       LifeError *error);

/* The number of cells that differ between two simulations of the same size and on the same ranks, or -1 on
 * failure. */
LIFE_API int64_t life_distance(LifeSimulation *a, LifeSimulation *b, LifeError *error);

/* start.damage gives a simulation a twin, which gets the same draws, writes, flips and settings. The damage
 * is the distance between the two, or -1 on failure. */
LIFE_API bool life_has_twin(const LifeSimulation *simulation);
LIFE_API int64_t life_damage(LifeSimulation *simulation, LifeError *error);

/* ---- Running it ---- */

/* Births and deaths are those of the one step that led to the generation. */
typedef struct {
    int64_t generation, population, births, deaths;
    int64_t dying; /* the cells in states above 1 */
} LifeCounts;

/* The counts that life_advance records. You supply the array `rows`, and its length as `room`. Each
 * generation that is a multiple of `every` adds one row at the index `count`, and increases `count`. With
 * `every` = LIFE_PER_DECADE(N), for N from 1 to 1000, the recorded generations are instead round(10^(k/N))
 * for k = 0, 1, 2, ..., each of them once. */
typedef struct {
    LifeCounts *rows;
    int64_t count, room;
    int64_t every;
} LifeSeries;

#define LIFE_PER_DECADE(rows) (-(int64_t)(rows))

/* The rows that a series gains when `generations` are computed after generation `from`. It is -1 if
 * life_advance would refuse these numbers. */
LIFE_API int64_t life_series_rows(int64_t every, int64_t from, int64_t generations);

/* Computes so many generations. `series` may be NULL, which is faster; one with too little room is refused.
 * With run.kernel=hashlife, it leaps from one row of the series to the next. */
LIFE_API bool life_advance(LifeSimulation *simulation, int64_t generations, LifeSeries *series,
                           LifeError *error);

/* As life_advance, and also sets `damage[i]` to the damage in the generation of `series->rows[i]`.
 * `damage` may be NULL. */
LIFE_API bool life_advance_with_damage(LifeSimulation *simulation, int64_t generations, LifeSeries *series,
                                       int64_t *damage, LifeError *error);

/* Sets a function that life_advance, life_settle and life_census call about ten times a second, or more
 * often. NULL sets none. If it returns true on any rank, the call ends with LIFE_INTERRUPTED. The simulation
 * is then whole, at life_generation(), and a series has its rows up to there. The function must not use the
 * simulation. The library keeps `context`. */
LIFE_API void life_set_poll(LifeSimulation *simulation, bool (*poll)(void *context), void *context);

/* The first generation whose state recurs, and its least period. The period is 0 if none was found. On the
 * plane they are those of the population, and the generation is LIFE_GROWING if that grows periodically. */
#define LIFE_GROWING (-1)
typedef struct {
    int64_t generation, period;
} LifeCycle;

/* As a `max_period`: 1000 for what stays in place, while a ship may take any time to go round the torus. */
#define LIFE_AUTO_PERIOD (-1)

/* Runs until the whole universe repeats itself with a period of at most `max_period`, but for no more than
 * `limit` generations. It reports a cycle only if the first repeat is within the limit, though it may
 * prove that and return long before. It looks from the present generation on, and leaves the simulation
 * somewhere on its cycle. Meanwhile it keeps two more copies of the cells.
 *
 * With chance, the call ends in the first generation in which no cell can change, and reports period 1. If
 * the only chances are universe.birth_N and universe.survival_N, it also ends in the first generation of a
 * cycle in which no cell needs a random draw. The call is refused with noise, or with a twin. */
LIFE_API bool life_settle(LifeSimulation *simulation, int64_t max_period, int64_t limit, LifeCycle *cycle,
                          LifeError *error);

/* ---- Counting its objects ---- */

/* One kind of object. Cells that belong to no object are counted in groups, under the code "unsettled". */
typedef struct {
    const char *apgcode;
    const char *name; /* empty for an object that has none */
    int64_t period, count;
} LifeSpecies;

/* The commonest kind comes first, and ties go by apgcode. */
typedef struct {
    int64_t count;
    LifeSpecies *species;
} LifeCensus;

/* Counts the still lifes, oscillators and spaceships, as life-census does. Release the result with
 * life_census_free. */
LIFE_API LifeCensus *life_census(LifeSimulation *simulation, LifeError *error);

/* As life_census, but recognises periods of up to `max_period`. Both life_census and LIFE_AUTO_PERIOD use
 * 1000. */
LIFE_API LifeCensus *life_census_up_to(LifeSimulation *simulation, int64_t max_period, LifeError *error);

/* Releases the census and its strings. It accepts NULL. */
LIFE_API void life_census_free(LifeCensus *census);

/* What a pattern is, as life-census --identify prints it. What does not apply is NULL, empty or 0. */
enum { LIFE_APGCODE_SIZE = 8192 };
typedef struct {
    /* "still life", "oscillator", "spaceship", "settles", "dies" or "growing". NULL if it was given up. */
    const char *kind;
    int64_t period;
    int64_t rows_moved, columns_moved; /* by a spaceship, in one period */
    int64_t lifespan;                  /* -1 unless it settles or dies */
    int64_t generations;               /* how long it was run, unless its first shape came back */
    char apgcode[LIFE_APGCODE_SIZE];   /* of the whole pattern, or of its growth */
} LifeIdentity;

/* Runs a copy of the present cells, which must lie on the plane. Generations count from the present one. With
 * LIFE_AUTO_PERIOD, it looks for periods of up to 1000. */
LIFE_API bool life_identify(LifeSimulation *simulation, int64_t max_period, LifeIdentity *identity,
                            LifeError *error);

/* ---- Saving it ---- */

/* Cells on the plane as a quadtree. A leaf is a square of 32 x 32 cells in 128 bytes, laid out as the `cells`
 * below. A node is five numbers: its level n, which makes its side 2^n, and its quarters in reading order.
 * Those are leaves if n is 6, and otherwise earlier nodes. Leaves and nodes are each numbered from 1, and 0
 * is empty space. The last node is the root, and its top-left cell is at `row` and `column`. */
typedef struct {
    int64_t row, column, leaf_count, node_count;
    uint8_t *leaves;
    int64_t *nodes;
} LifeTree;

/* All that a checkpoint holds, in memory. The fields are named and spelt as in the file format. For files,
 * see <life_mpi.h> and the Python package. */
typedef struct LifeState {
    int64_t rows, columns, generation, population;
    const char *boundary, *rule, *neighbours, *config, *pattern_checksum, *checksum;
    /* Eight to a byte, the first in the top bit; each row begins on a new byte. All the rows of /cells come
     * first, and then those of each further bitplane. */
    const uint8_t *cells;
    int64_t planes; /* the number of bitplanes, which is 1 under a rule with two states */
    /* What `cells` covers. It is read only if the boundary is open, and then begins and ends on a multiple of
     * 8 columns. */
    LifeRegion region;
    /* These are read only if `cells` is NULL. All cells outside the pieces are then dead. `piece_cells` has
     * one piece after the other, each laid out as `cells` would be. */
    const LifeRegion *pieces;
    int64_t piece_count;
    const uint8_t *piece_cells;
    /* The twin's cells, population and checksum, or NULL. It is read only if the config has start.damage. */
    const struct LifeState *twin;
    /* These two are read only if `checksum` is NULL. They then take the place of the checksum and the
     * cells. */
    const char *tree_checksum;
    LifeTree tree;
} LifeState;

/* Copies the simulation's present state to memory. Release the result with life_state_free. A simulation
 * that is spread over several ranks is refused. Once cells have been written or flipped, the [start] in
 * the state's config is empty, because no start leads to those cells. */
LIFE_API LifeState *life_export(LifeSimulation *simulation, LifeError *error);

/* As life_export, but stores the cells in `pieces`, so that empty space takes no memory. */
LIFE_API LifeState *life_export_pieces(LifeSimulation *simulation, LifeError *error);

/* As life_export, but in the form that a checkpoint has. That is a tree with run.kernel=hashlife and more
 * than 10^6 live cells, and otherwise pieces. The two calls above fail if such a tree's cells do not fit
 * in memory. */
LIFE_API LifeState *life_export_compact(LifeSimulation *simulation, LifeError *error);

/* It accepts NULL. */
LIFE_API void life_state_free(LifeState *state);

/* Makes a simulation from a state. It fails if the checksum does not match. `settings` and `log` are as for
 * life_create, but the settings must not contradict the state's [universe] and [start]. */
LIFE_API LifeSimulation *life_import(const LifeState *state, const char *const *settings, const LifeLog *log,
                                     LifeError *error);

/* As life_create, for a start.pattern that names a saved state. This library reads no HDF5, so you pass what
 * the file holds. */
LIFE_API LifeSimulation *life_create_with_pattern(const LifeState *pattern, const char *const *settings,
                                                  const LifeLog *log, LifeError *error);

#ifdef __cplusplus
}
#endif

#endif
