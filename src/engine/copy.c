#include "copy.h"

#include <assert.h>

/* Returns the subdomain's slot that points to this copy. For NULL, that is a free slot. */
static Copy **place_of(Subdomain *own, const Copy *copy)
{
    int i = 0;
    while (own->copies[i] != copy) {
        i++;
        assert(i < SUBDOMAIN_COPIES);
    }
    return &own->copies[i];
}

bool copy_create(Copy *copy, Subdomain *own, Error *error)
{
    *copy = (Copy){.own = own, .generation = NO_GENERATION};
    *place_of(own, NULL) = copy;
    if (!own->block)
        return true;
    copy->block = block_create_copy(own->block, error);
    return copy->block != NULL;
}

void copy_free(Copy *copy)
{
    if (copy->own)
        *place_of(copy->own, copy) = NULL;
    block_free(copy->block);
}

void copy_take(Copy *copy)
{
    if (subdomain_to_read(copy->own))
        block_assign(copy->block, copy->own->block);
    copy->generation = copy->own->generation;
}

void copy_restore(const Copy *copy)
{
    if (subdomain_to_change(copy->own))
        block_assign(copy->own->block, copy->block);
    copy->own->generation = copy->generation;
}

void copy_swap(Copy *copy)
{
    Subdomain *own = copy->own;
    subdomain_to_read(own);
    if (subdomain_to_change(own))
        block_swap(own->block, copy->block);
    int64_t generation = own->generation;
    own->generation = copy->generation;
    copy->generation = generation;
}
