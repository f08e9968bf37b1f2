/* The result of reading a rule's text. */
#pragma once

#include "model/universe.h"

/* A rule, and what its suffixes say. */
typedef struct {
    Rule rule;
    Neighbourhood neighbours; /* Moore's, unless the rule says otherwise */
    bool has_own_neighbours;  /* the notation allows no others: Hensel's, MAP, and Larger than Life */
    bool has_marks;           /* it ends in History or Super: a file's further states only mark cells */
    bool has_size;            /* it ends in :T or :P, which give the next three */
    int64_t rows, columns;
    Boundary boundary;
} ParsedRule;
