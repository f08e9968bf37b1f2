/* The lines of a tally, for tally.c, which adds them up, and tally_limit.c, which takes some out again. */
#pragma once

#include <stdint.h>

typedef enum {
    DONE,
    COUNTED,
    LATEST,
    MEMBERS,
    OBJECT,
    LONGEST,
    GROWING,
    GROWING_SEED,
    LIMIT,
    LIMIT_SEED,
    OBJECT_SEED, /* this kind and the later ones came with format version 4 */
    LIFESPAN,
    GROWTH,
    GROWTH_SEED,
    KINDS
} LineKind;

/* The numbers on a line of the kind LONGEST, in the order in which they are stored. */
enum {
    LIFE_MEMBER,
    LIFE_SEED,
    LIFE_ROWS,
    LIFE_COLUMNS,
    LIFE_GENERATION,
    LIFE_POPULATION,
    LIFE_CHECKSUM,
    LIFE_ENDING,
    LIFE_SETTLED_GENERATION,
    LIFE_SETTLED_PERIOD,
    LIFE_SAMPLES,
    LIFE_POPULATION_SUM,
    LIFE_CHANGES_SUM,
    LIFE_NUMBERS
};

/* The numbers on a line of the kind LIFESPAN. Each such line adds to the line of the kind LONGEST that has
 * the same seed. */
enum { SPAN_SEED, SPAN_SETTLED_GENERATION, SPAN_LIFESPAN, SPAN_NUMBERS };

struct TallyLine {
    LineKind kind;
    char *key; /* all that is between the kind and the numbers; it begins with the combination */
    uint64_t numbers[LIFE_NUMBERS];
};
