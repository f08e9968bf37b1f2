/* Finds a small network of three-input gates for a Boolean function. Used by circuit.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MAX_VARIABLES = 9, TRUTH_WORDS = (1 << MAX_VARIABLES) / 64, MAX_NODES = 128 + MAX_VARIABLES };

/* A set of inputs, in which variable i is bit i. */
typedef struct {
    uint64_t words[TRUTH_WORDS];
} Truth;

/* Where a function must be 1, and where 0. Elsewhere it may be either. */
typedef struct {
    Truth on, off;
} Target;

typedef struct {
    uint8_t table; /* gives bit 4a + 2b + c */
    uint8_t inputs[3];
} GateNode;

/* The first nodes stand for the variables, and the last is the result. */
typedef struct {
    int count;
    GateNode nodes[MAX_NODES];
} Network;

/* `costs` gives the price of a gate with each table. */
void synthesize(Network *network, const Target *target, int variable_count, const uint8_t costs[256]);
