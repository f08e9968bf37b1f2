/* A copy of this rank's cells in some generation. The finder and the scout use copies to compare generations
 * and to go back. */
#pragma once

#include "subdomain.h"

enum { NO_GENERATION = -1 };

typedef struct Copy {
    Subdomain *own;
    Block *block; /* see block_create_copy(); NULL on an idle rank */
    int64_t generation;
} Copy;

/* Makes a copy that holds no generation yet. The subdomain keeps its address, so that its cells can follow
 * when the cuts move; so it must not be moved. Call copy_free after a failure too. Neither call is
 * collective. */
bool copy_create(Copy *copy, Subdomain *own, Error *error);
void copy_free(Copy *copy);

/* Collective. copy_take stores the subdomain's cells and generation in the copy, copy_restore puts them back
 * into the subdomain, and copy_swap exchanges the two. */
void copy_take(Copy *copy);
void copy_restore(const Copy *copy);
void copy_swap(Copy *copy);
