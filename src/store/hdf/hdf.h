/* What all kinds of file need from HDF5. */
#pragma once

#include "comm/mpi_team.h"
#include "provenance.h"
#include "store/files.h"

#include <hdf5.h>

/* The earlier interface, for callers that have not moved to file.h yet. */
#define hdf_open old_hdf_open
#define hdf_enter old_hdf_enter
#define hdf_leave old_hdf_leave
#define hdf_create old_hdf_create
#define hdf_sync old_hdf_sync
#define hdf_close old_hdf_close
#define hdf_create_group old_hdf_create_group
#define hdf_create_dataset old_hdf_create_dataset
#define hdf_open_dataset old_hdf_open_dataset
#define hdf_put_array old_hdf_put_array
#define hdf_get_array old_hdf_get_array
#define hdf_put_number old_hdf_put_number
#define hdf_put_text old_hdf_put_text
#define hdf_get_number old_hdf_get_number
#define hdf_get_text old_hdf_get_text
#define hdf_get_provenance old_hdf_get_provenance
#define hdf_put_provenance old_hdf_put_provenance

/* The newest. A file has the oldest that can describe its universe. */
enum { FORMAT_VERSION = 2 };

#define STUDY_FORMAT "life-mpi study"

/* All use of HDF5 lies between hdf_enter and hdf_leave. Meanwhile HDF5 prints nothing, and the guard keeps
 * the reason for a failure. Afterwards the program has its own error handler back. Guards may be nested. */
typedef struct {
    char cause[256];
    int fault; /* the errno of the first failure that was the system's and not the file's, or 0 */
    unsigned has_new_handler;
    H5E_auto2_t handler;
    herr_t (*old_handler)(void *argument); /* as H5Eset_auto1 takes it */
    void *argument;
} HdfGuard;

void hdf_enter(HdfGuard *guard);

/* Returns `result`, for `return hdf_leave(&guard, work())`. */
bool hdf_leave(const HdfGuard *guard, bool result);

/* The innermost guard's fault. After one, a failure says nothing about the file's content. */
int hdf_fault(void);
void hdf_note_fault(int number);

/* Whether an errno can only have come from a disk or a file server. */
bool hdf_is_storage_fault(int number);

/* Sets the error to "doing PATH: " and the reason. The macro is false. */
void hdf_report(Error *error, const char *doing, const char *path);
#define hdf_fail(error, doing, path) (hdf_report(error, doing, path), false)

typedef struct {
    hid_t id; /* negative if it is not open */
    int descriptor;
    bool is_shared; /* among several ranks, through MPI-IO */
} HdfFile;

#define HDF_NO_FILE ((HdfFile){H5I_INVALID_HID, -1, false})

/* To salvage is to inspect a file that may have been cut short. Only one rank may do that, or create one. */
typedef enum { HDF_INSPECT, HDF_SALVAGE, HDF_CHANGE, HDF_CREATE } HdfAccess;

/* On all ranks of the team, which must then open datasets and attributes together. For NULL, on this rank
 * alone. */
HdfFile hdf_open(const char *path, HdfAccess access, Team *team);

/* Starts the partial file for `path` on this rank alone, with disk space for `data_bytes` set aside and the
 * attributes that every file has. */
HdfFile hdf_create(const char *path, const char *format, const Provenance *provenance, int64_t data_bytes);

/* To the disk, from every rank that has it open. */
bool hdf_sync(const HdfFile *file);

/* Closing a shared file can hang after a write to it has failed, so then it is left open. */
bool hdf_close_file(HdfFile *file);

/* Closes any other kind of identifier, and skips invalid ones. */
bool hdf_close(hid_t id);

bool hdf_create_group(hid_t file, const char *name);

/* Contiguous, and allocated at once. With `has_fill_value` it says that -1 stands for no value, but
 * writing those is left to the caller. */
hid_t hdf_create_dataset(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape,
                         bool has_fill_value);

/* Negative unless it is there, and holds integers of this size in this many dimensions. */
hid_t hdf_open_dataset(hid_t file, const char *name, size_t item_bytes, int rank, hsize_t *shape);

typedef enum { HDF_READ, HDF_WRITE } HdfDirection;

/* A box in a dataset of up to three dimensions. It may be empty. */
typedef struct {
    hsize_t start[3], count[3];
} HdfBox;

/* With `collective`, all ranks that opened the file make the call. */
bool hdf_transfer(HdfDirection direction, hid_t dataset, hid_t type, HdfBox box, void *values,
                  bool collective);

/* Creates a dataset of one or two dimensions, and writes all its values unless they are NULL. */
bool hdf_put_array(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape, void *values);

/* Reads a whole dataset as it is stored. False unless it has exactly so many bytes. */
bool hdf_get_array(hid_t file, const char *name, void *values, int64_t bytes);

/* Writing replaces an attribute's value, if it is there with the same size. */
bool hdf_put_number(hid_t object, const char *name, int64_t value);
bool hdf_put_text(hid_t object, const char *name, const char *text);
bool hdf_get_number(hid_t object, const char *name, int64_t *value);

/* To be passed to free(). NULL if it is missing or no fixed-length string. */
char *hdf_get_text(hid_t object, const char *name);

/* Reads and checks what hdf_create wrote. The error is a reason, without the path. The verdict holds only
 * if there was no fault. */
Verdict hdf_get_provenance(hid_t file, const char *format, Provenance *provenance, Error *error);
bool hdf_put_provenance(hid_t file, const char *format, const Provenance *provenance);
