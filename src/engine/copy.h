/* This rank's cells in another generation. */
#pragma once

#include "subdomain.h"

enum { NO_GENERATION = -1 };

typedef struct Copy {
    Subdomain *own;
    Block *block; /* see block_create_copy(); NULL on an idle rank */
    int64_t generation;
} Copy;

/* It must stay at this address, so that it can follow when the cuts move. Pass it to copy_free after a
 * failure too. Neither is collective. */
bool copy_create(Copy *copy, Subdomain *own, Error *error);
void copy_free(Copy *copy);

/* Collective. The cells and the generation go from the subdomain to the copy, or back, or both ways. */
void copy_take(Copy *copy);
void copy_restore(const Copy *copy);
void copy_swap(Copy *copy);
