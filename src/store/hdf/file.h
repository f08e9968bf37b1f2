/* An open HDF5 file, with the calls that all kinds of file need.
 *
 * The first call that fails leaves its error in the handle. Later calls do nothing, and return 0, NULL or an
 * invalid identifier. So a caller makes its calls one after another, and asks for the outcome once, with
 * hdf_agree or hdf_close. HDF5 prints nothing, and a program's own error handler stays in place. */
#pragma once

#include "engine/team.h"
#include "model/geometry.h"
#include "provenance.h"
#include "store/draft.h"

#include <hdf5.h>

#define STUDY_FORMAT "life-mpi study"

typedef enum {
    HDF_READ_SHARED, /* the ranks of a team share the file through MPI-IO, and rank 0 reads its metadata */
    HDF_READ_APART,  /* each rank opens it for itself, through the driver that reports every error */
    HDF_READ_CUT,    /* as HDF_READ_APART, but the file may have been cut short; the rest reads as zeros */
    HDF_WRITE, /* not for hdf_open: one rank writes a draft, and others write only plain bytes into it */
} HdfAccess;

/* All zeros is a closed file. */
typedef struct {
    hid_t id;
    Path path;
    uint64_t token; /* of the draft of that path, if this is one */
    HdfAccess access;
    Team *team;
    int descriptor;
    bool is_shared; /* the file is open through MPI-IO, which it never is for a team of one */

    /* The first failure, which these three fields keep when the file is closed. The message begins "cannot
     * write PATH", "cannot read PATH", "PATH is corrupt" or "cannot use PATH". */
    Error error;
    Verdict verdict;
    int fault; /* the errno, if the failure was the system's on this rank */

    bool all_know_of_failure;
} HdfFile;

/* Opens a file for reading. With a team, this call, hdf_agree and hdf_close are collective. In a shared file,
 * so are the calls that open datasets or use attributes. If the team is NULL, the file is this rank's
 * alone. */
void hdf_open(HdfFile *file, const char *path, HdfAccess access, Team *team);

/* A handle without an open file. It collects the failures of a team that writes plain bytes to `path`. */
HdfFile hdf_unopened(const char *path, HdfAccess access, Team *team);

/* Starts a draft on this rank alone, with disk space for `data_bytes` set aside, and with
 * the attributes that every file has. */
void hdf_create(HdfFile *file, const FileDraft *draft, const char *format, const Provenance *provenance,
                int64_t data_bytes);

/* Opens a draft again, to change its attributes. No other rank may be writing to it meanwhile. */
void hdf_reopen(HdfFile *file, const FileDraft *draft);

/* Closes a file of hdf_create and opens it again, with room for `data_bytes` more. It returns an offset in
 * the file. All metadata that is added from now on lies in the `metadata_bytes` at that offset, and the new
 * data follow without gaps. Datasets must be opened anew. */
int64_t hdf_extend(HdfFile *file, int64_t metadata_bytes, int64_t data_bytes);

/* Whether all calls on this rank have succeeded so far. */
static inline bool hdf_ok(const HdfFile *file)
{
    return file->error.status == STATUS_OK;
}

/* Whether all calls on all ranks of the file's team have succeeded. If not, all ranks get the same error. If
 * one rank could not read the file and another found it corrupt, the verdict is FILE_UNREADABLE. */
bool hdf_agree(HdfFile *file, Error *error);

/* Closes the file and all its datasets, and returns what hdf_agree does. It may be called again. Other nodes
 * can see all of a draft afterwards. A shared file stays open if MPI has failed, because closing it could
 * hang. */
bool hdf_close(HdfFile *file, Error *error);

/* As hdf_close, for a file of hdf_create. After a failure, it removes the draft. */
bool hdf_close_draft(HdfFile *file, Error *error);

/* Passes what HDF5 has buffered on to the operating system. */
void hdf_flush(HdfFile *file);

/* These record a failure that the caller has found. hdf_refuse and hdf_reject are for unusable content, with
 * a reason such as "its checksum is wrong". hdf_fail_errno is for an error of the system. */
PRINTF_LIKE(3) void hdf_refuse(HdfFile *file, Verdict verdict, const char *format, ...);
#define hdf_reject(file, ...) hdf_refuse(file, FILE_CORRUPT, __VA_ARGS__)
void hdf_fail_errno(HdfFile *file, int number);

/* If this rank has found the file corrupt, this forgets the failure and returns true. The caller can then go
 * on with the rest of the file. */
bool hdf_forgive_corruption(HdfFile *file);

/* Allocates zeroed memory, with one item to spare, which the caller frees. A lack of memory fails the file,
 * so check hdf_ok before using the result. */
void *hdf_allocate(HdfFile *file, int64_t count, int64_t item_bytes);

/* Attributes of the file. Writing may replace a value of the same size. Reading a missing attribute marks the
 * file as corrupt. */
bool hdf_has_attribute(HdfFile *file, const char *name);
void hdf_put_number(HdfFile *file, const char *name, int64_t value);
void hdf_put_text(HdfFile *file, const char *name, const char *text);
int64_t hdf_get_number(HdfFile *file, const char *name);
char *hdf_get_text(HdfFile *file, const char *name); /* for free() */

/* Attributes of a dataset. */
void hdf_put_number_on(HdfFile *file, hid_t dataset, const char *name, int64_t value);
int64_t hdf_get_number_on(HdfFile *file, hid_t dataset, const char *name);

/* Reads and checks what hdf_create wrote. A file of another format or a newer version fails too. */
void hdf_get_provenance(HdfFile *file, const char *format, Provenance *provenance);

/* What a dataset holds. A positive number stands for texts of that many bytes each. */
typedef enum { HDF_INT64 = -1, HDF_UINT64 = -2, HDF_BYTE = -3, HDF_DOUBLE = -4, HDF_ANY_TEXT = 0 } HdfType;

typedef struct {
    hid_t id;
    HdfType type;
    int dimensions; /* up to 3 */
    int64_t shape[3];
    bool is_chunked; /* then it cannot be shared or changed in place */
} HdfDataset;

/* A box in a dataset. It may be empty. */
typedef struct {
    int64_t start[3], count[3];
} HdfBox;

/* A contiguous dataset that is allocated at once and not filled. Groups in its name are created too. With
 * `has_fill_value` it declares that -1 stands for no value, but the caller has to write those. */
HdfDataset hdf_create_dataset(HdfFile *file, const char *name, HdfType type, int dimensions,
                              const int64_t *shape, bool has_fill_value);

/* Creates a dataset of two dimensions that gets its place in the file only when it is written. `chunk` is the
 * shape of its chunks, or NULL for a contiguous dataset. */
HdfDataset hdf_create_unallocated(HdfFile *file, const char *name, HdfType type, const int64_t *shape,
                                  const int64_t *chunk);

/* Gives chunks of cells their places in the file, in the order of the list. They then read as zeros. A long
 * list is passed in batches, with `more_follow` set for all but the last. */
void hdf_allocate_chunks(HdfFile *file, const HdfDataset *dataset, const Region *chunks, int64_t count,
                         int64_t chunk_bytes, bool more_follow);

/* The most bytes that the index of so many chunks takes. */
int64_t hdf_index_bytes(int64_t chunks);

/* Where a contiguous dataset begins in the file, or -1. */
int64_t hdf_offset(HdfFile *file, const HdfDataset *dataset);

/* If the dataset is missing, or has another type or number of dimensions, this marks the file as corrupt. */
HdfDataset hdf_open_dataset(HdfFile *file, const char *name, HdfType type, int dimensions);
bool hdf_has_dataset(HdfFile *file, const char *name);
void hdf_create_group(HdfFile *file, const char *name);

/* Makes a dataset a dimension scale, and labels an axis of another with it, as xarray expects. */
void hdf_make_scale(HdfFile *file, const HdfDataset *scale, const char *name);
void hdf_attach_scale(HdfFile *file, const HdfDataset *dataset, int axis, const HdfDataset *scale);

/* Labels an axis with the scale at the root that has this name. If there is none, it makes one that has no
 * values and takes no room. */
void hdf_name_axis(HdfFile *file, const HdfDataset *dataset, int axis, const char *name);

/* These are never collective, so each rank may make as many calls as it likes. */
void hdf_read(HdfFile *file, const HdfDataset *dataset, HdfBox box, void *values);
void hdf_write(HdfFile *file, const HdfDataset *dataset, HdfBox box, const void *values);

/* Creates a dataset and writes all its values. */
HdfDataset hdf_put_array(HdfFile *file, const char *name, HdfType type, int dimensions, const int64_t *shape,
                         const void *values);

/* Reads all values of a dataset into memory that the caller frees. */
void *hdf_get_array(HdfFile *file, const HdfDataset *dataset);
