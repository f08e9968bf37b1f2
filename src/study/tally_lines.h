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
    LONGEST_MEMBER,
    LONGEST_SEED,
    LONGEST_ROWS,
    LONGEST_COLUMNS,
    LONGEST_GENERATION,
    LONGEST_POPULATION,
    LONGEST_CHECKSUM,
    LONGEST_ENDING,
    LONGEST_SETTLED_GENERATION,
    LONGEST_SETTLED_PERIOD,
    LONGEST_SAMPLES,
    LONGEST_POPULATION_SUM,
    LONGEST_CHANGES_SUM,
    LONGEST_NUMBERS
};

/* The numbers on a line of the kind LIFESPAN. Each such line adds to the line of the kind LONGEST that has
 * the same seed. */
enum { LIFESPAN_SEED, LIFESPAN_SETTLED_GENERATION, LIFESPAN_VALUE, LIFESPAN_NUMBERS };

struct TallyLine {
    LineKind kind;
    char *key; /* all that is between the kind and the numbers; it begins with the combination */
    uint64_t numbers[LONGEST_NUMBERS];
};
