/* A universe's rule and neighbourhood, in the form that kernels use. */
#pragma once

#include "model/geometry.h"
#include "model/universe.h"

typedef enum {
    STENCIL_LIFE, /* B3/S23 on Moore, which has a circuit of its own */
    STENCIL_MOORE,
    STENCIL_VON_NEUMANN,
    STENCIL_HEXAGONAL,
    STENCIL_OFFSETS,
    STENCIL_MAP,   /* any other rule of 3 x 3 cells, which only `next` describes */
    STENCIL_LARGER /* Larger than Life, with a shape and no offsets */
} StencilKind;

enum { NEIGHBOURHOODS = 512 };

/* The neighbour counts at which a rule's outcome differs from that of the count before. Before count 0,
 * the outcome is taken as dead. */
typedef struct {
    int count;
    int at[MAX_NEIGHBOURS + 1];
} Thresholds;

typedef struct {
    StencilKind kind;
    Extent reach;      /* how far away a neighbour can be; at least 1 */
    bool births_alone; /* a cell with no live neighbours can be born (B0) */
    int bitplanes;     /* the bits that a cell has */

    /* What the rule is, for every kind. All that follows is derived from these. */
    Rule rule;
    int offset_count;
    Offset offsets[MAX_NEIGHBOURS];
    Chance chance;
    unsigned
        /* with chances by count: which of 3 x 3 cells are neighbours, numbered as in model/universe.h */
        counted;
    Extent universe; /* its size, at which the rows and columns of the draws wrap round */

    /* For STENCIL_LARGER, and for offsets that form a shape with a range of 2 or more. Otherwise its range is
     * 0. */
    Shape shape;

    /* For every rule of reach 1: the next state for each 3 x 3 neighbourhood. Use stencil_next(). */
    bool next[NEIGHBOURHOODS];

    /* These are for STENCIL_OFFSETS only. A count of neighbours has `count_digits` binary digits. */
    int count_digits;
    Thresholds birth, survival;
} Stencil;

void stencil_compile(Stencil *stencil, const Universe *universe);

/* The next state of the middle one of 3 x 3 cells, for a stencil whose reach is 1 each way. Each argument
 * holds three cells of a row, with the western one in bit 0, as in a plain row. Higher bits are ignored. */
static inline bool stencil_next(const Stencil *stencil, uint64_t above, uint64_t level, uint64_t below)
{
    return stencil->next[(above & 7) | (level & 7) << 3 | (below & 7) << 6];
}
