/* How this folder calls HDF5, so that a failure ends up in the file's handle. */
#pragma once

#include "file.h"

/* The error handler that the program had, while ours is installed. */
typedef struct {
    unsigned is_new_style;
    H5E_auto2_t handler;
    herr_t (*old_style_handler)(void *argument);
    void *argument;
} HdfHandler;

/* Every HDF5 call must lie between these two. If a call fails in between, an error handler records that in
 * the file's handle. So results need no check, and a later call that is given an invalid identifier just
 * fails too. */
HdfHandler hdf_enter(HdfFile *file);
void hdf_leave(HdfHandler before);

/* Whether a call that may be collective must be left out, because the file has failed or is not open. In a
 * shared file, such calls go on after a failure until all ranks know of it. The other ranks would otherwise
 * wait for ever. */
static inline bool hdf_has_stopped(const HdfFile *file)
{
    return file->id <= 0 || (!hdf_ok(file) && (!file->is_shared || file->all_know_of_failure));
}

static inline bool hdf_is_writing(const HdfFile *file)
{
    return file->access == HDF_WRITE;
}

/* Closes an identifier of any kind, if it is valid. */
static inline void hdf_release(hid_t id)
{
    if (id > 0)
        (void)H5Idec_ref(id);
}

/* A type for texts of a fixed length, to be released by the caller. Texts of variable length are not used,
 * since a flipped bit in one can crash or hang HDF5. */
hid_t hdf_text_type(size_t bytes);

/* Whether an errno can only have come from a disk or a file server. */
bool errno_is_from_storage(int number);

void hdf_put_provenance(HdfFile *file, const char *format, const Provenance *provenance);
