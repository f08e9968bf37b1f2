/* What is simulated: a size, a boundary, a rule, and the part that chance plays. It is plain data, safe to
 * copy and to broadcast. Zero is the simplest case of everything: two states, counted neighbours, no chance.
 */
#pragma once

#include "model/geometry.h"

/* A neighbour in a list of offsets is at most MAX_REACH rows and columns away. */
enum { MAX_REACH = 8, MAX_NEIGHBOURS = (2 * MAX_REACH + 1) * (2 * MAX_REACH + 1) };

#define MAX_SIDE INT64_C(2147483647)

typedef enum { BOUNDARY_TORUS, BOUNDARY_DEAD, BOUNDARY_OPEN } Boundary;

/* The open boundary is the unbounded plane, on which rows and columns go up to PLANE_LIMIT either way. To the
 * engine, and to checksums, it is a somewhat larger box with dead edges, in which the user's row 0 and column
 * 0 are PLANE_ORIGIN. A run ends before any cell can feel those edges. */
#define PLANE_LIMIT (INT64_C(1) << 30)
#define PLANE_ORIGIN (PLANE_LIMIT + (INT64_C(1) << 20))

typedef enum {
    NEIGHBOURS_MOORE,
    NEIGHBOURS_VON_NEUMANN,
    NEIGHBOURS_HEXAGONAL,
    NEIGHBOURS_OFFSETS
} NeighbourhoodKind;

typedef struct {
    int column, row;
} Offset;

/* The offsets are filled in for every kind. A list that equals a named neighbourhood has its kind. */
typedef struct {
    NeighbourhoodKind kind;
    int count;
    Offset offsets[MAX_NEIGHBOURS];
} Neighbourhood;

enum { MAX_STATES = 256, MAX_RANGE = 500, MAX_INTERVALS = 64 };

/* The neighbourhoods of Larger than Life, which Golly calls NM, NN and NC. */
typedef enum { SHAPE_SQUARE, SHAPE_DIAMOND, SHAPE_DISC } ShapeKind;

typedef struct {
    ShapeKind kind;
    int range;
    int middle; /* 1 if a cell counts itself, or else 0 */
} Shape;

/* Numbers of live neighbours. The intervals rise, and have gaps between them. */
typedef struct {
    int count;
    struct {
        int first, last;
    } at[MAX_INTERVALS];
} Intervals;

typedef enum {
    RULE_TOTALISTIC, /* counts the live cells in the universe's Neighbourhood */
    RULE_MAP,        /* looks up the 3 x 3 cells; isotropic rules with Hensel's letters are among these */
    RULE_LARGER      /* Larger than Life: counts the live cells in a Shape of its own */
} RuleKind;

/* A block of 3 x 3 cells is a number of 9 bits, which run as text does from the north-west:
 *
 *     0 1 2
 *     3 4 5      So each octal digit is a row, and the last one is the top row.
 *     6 7 8
 */
enum { BLOCKS_OF_NINE = 512, MIDDLE_OF_NINE = 020 };

/* A rule has the simplest kind that can describe it, and what its kind does not use is zero. It has no
 * padding, so equal rules have equal bytes. */
typedef struct {
    RuleKind kind;

    /* A live cell that does not survive goes through so many states, numbered from 2, before it is dead.
     * Meanwhile it is no one's neighbour, and nothing is born in its place. */
    int dying_states;

    /* RULE_TOTALISTIC, indexed by the number of live neighbours. */
    bool birth[MAX_NEIGHBOURS + 1], survival[MAX_NEIGHBOURS + 1];

    /* RULE_MAP: whether the middle cell is born or survives. */
    bool map[BLOCKS_OF_NINE];

    /* RULE_LARGER. */
    Shape shape;
    Intervals births, survivals;
} Rule;

/* A cell's case, under a totalistic rule of 3 x 3 cells, is its number of live neighbours, plus CASE_ALIVE if
 * it lives. So universe.birth_3 is the chance of case 3, and universe.survival_2 that of CASE_ALIVE + 2. */
enum { MOST_COUNTED = 8, CASE_DIGITS = 5, CASE_ALIVE = 16, CASES = CASE_ALIVE + MOST_COUNTED + 1 };

/* Chances by count, and asynchronous and noisy updating, for rules with two states. model/chance.h has the
 * draws. */
typedef struct {
    bool is_asynchronous;
    double update_probability; /* below 1, and used only if is_asynchronous */
    double noise;
    uint64_t seed;         /* start.chance_seed; it matters only if chance_matters() */
    uint32_t drawn_cases;  /* bit c is set if a draw, and not the rule, decides case c */
    double of_case[CASES]; /* each drawn case's chance of life, above 0 and below 1 */
} Chance;

typedef struct {
    int64_t rows, columns; /* on the plane, of the box that a soup fills and a map covers */
    Boundary boundary;
    Rule rule;
    Neighbourhood neighbours; /* Moore's, and unused, unless the rule is RULE_TOTALISTIC */
    Chance chance;
    bool has_twin; /* start.damage gives it one, which runs beside it with the same draws */
} Universe;

/* What the engine adds to the user's rows and columns. */
static inline int64_t universe_origin(const Universe *universe)
{
    return universe->boundary == BOUNDARY_OPEN ? PLANE_ORIGIN : 0;
}

/* The size of the engine's universe. */
static inline Extent universe_extent(const Universe *universe)
{
    return universe->boundary == BOUNDARY_OPEN ? (Extent){2 * PLANE_ORIGIN, 2 * PLANE_ORIGIN}
                                               : (Extent){universe->rows, universe->columns};
}

/* Where the box of universe.rows x universe.columns lies in the engine's universe. */
static inline Region universe_box(const Universe *universe)
{
    return (Region){universe_origin(universe), universe_origin(universe), universe->rows, universe->columns};
}

/* Where cells may live in the engine's universe. */
static inline Region universe_limits(const Universe *universe)
{
    const int64_t first = PLANE_ORIGIN - PLANE_LIMIT, side = 2 * PLANE_LIMIT + 1;
    return universe->boundary == BOUNDARY_OPEN ? (Region){first, first, side, side} : universe_box(universe);
}

static inline int rule_states(const Rule *rule)
{
    return 2 + rule->dying_states;
}

static inline bool intervals_hold(const Intervals *intervals, int count)
{
    for (int i = 0; i < intervals->count; i++)
        if (count >= intervals->at[i].first && count <= intervals->at[i].last)
            return true;
    return false;
}

/* Whether a cell with no live neighbours is born (B0), so that empty space comes alive. */
static inline bool rule_births_alone(const Rule *rule)
{
    return rule->birth[0] || rule->map[0] || intervals_hold(&rule->births, 0);
}

static inline bool chance_matters(const Chance *chance)
{
    return chance->is_asynchronous || chance->noise > 0 || chance->drawn_cases;
}

static inline double chance_update_probability(const Chance *chance)
{
    return chance->is_asynchronous ? chance->update_probability : 1;
}

static inline void chance_set_update_probability(Chance *chance, double probability)
{
    chance->is_asynchronous = probability < 1;
    chance->update_probability = probability < 1 ? probability : 0;
}

/* The oldest format of the files that can describe the universe. */
static inline int universe_format_version(const Universe *universe)
{
    const Rule *rule = &universe->rule;
    if (universe->boundary == BOUNDARY_OPEN || universe->chance.drawn_cases || universe->has_twin)
        return 3;
    return rule->kind == RULE_TOTALISTIC && !rule->dying_states && !chance_matters(&universe->chance) ? 1 : 2;
}

typedef struct {
    int64_t row, column;
} Cell;

/* Up to 64 cells of one row: bit i is the cell in `column` + i. */
typedef struct {
    int64_t row, column;
    uint64_t bits;
} CellWord;
