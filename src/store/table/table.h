/* An HDF5 file of tables that survives a kill at any moment. statistics.h5, study.h5 and timings.h5 are such
 * files.
 *
 * A dataset that grows does not survive SIGKILL. So each column is a dataset with its full size and its disk
 * space from the start, and the file's structure never changes. A row counts once its first column has been
 * written, which happens last, and only if its check value fits. For more room, the ranks copy the rows to a
 * draft, which then replaces the file.
 *
 * Rank 0 makes that structure with HDF5. After that, all ranks write the values as plain bytes at the places
 * that HDF5 has given them, by the rules in store/shared_file.h.
 *
 * Failures stay in the file's HdfFile. Calls are not collective unless they say so. */
#pragma once

#include "base/arithmetic.h"
#include "model/geometry.h"
#include "store/hdf/file.h"
#include "store/shared_file.h"

enum { MOST_TABLES = 2, MOST_COLUMNS = 17 };

typedef struct {
    const char *name; /* of its dataset, or NULL for a column that does not apply to this file */
    int dimensions;   /* 1 for a number in each row, 2 for a vector, 3 for a matrix */
    Extent row;       /* n x 1 for a vector; table_add makes it 1 x 1 for a number */
    int blank;        /* the value in an unwritten row, which is 0 or -1 */
    bool holds_bytes; /* the values are bytes, and not int64 */
    bool holds_reals; /* the values are doubles, and not int64 */
    bool may_widen;   /* an earlier file may have shorter vectors; opening it shortens `row` to match */
    bool is_optional; /* files of earlier releases lack the column, and it then reads as blank */
    HdfDataset data;  /* has 0 dimensions while the file is closed, or if it lacks the column */
    int64_t offset;   /* of its first value in a file that is open for writing */
} Column;

typedef struct {
    int64_t capacity; /* the rows that the file has room for */
    int64_t rows;     /* the rows in use, which come first; a draft takes them over */
    int count;        /* of the columns */
    Column columns[MOST_COLUMNS];
} Table;

/* Start it as {0}, and add the columns. */
typedef struct TableFile {
    HdfFile hdf;
    SharedFile shared; /* while it is open for writing */
    Table tables[MOST_TABLES];
} TableFile;

void table_add(Table *table, Column column);

static inline int64_t column_width(const Column *column)
{
    return column->row.rows * column->row.columns;
}

int64_t table_row_bytes(const Table *table);
int64_t table_file_bytes(const TableFile *file);

/* Creates the columns in a file that hdf_create has begun. */
void table_file_create(TableFile *file);

/* As hdf_open, for reading. It sets the tables' capacities to those in the file. */
void table_file_open(TableFile *file, const char *path, HdfAccess access, Team *team);

/* The next five calls are collective, and have the same result on all ranks. */

/* Opens a published file for writing in place. Close it after a failure too. */
bool table_file_open_in_place(TableFile *file, const char *path, Team *team, Error *error);

/* Opens a draft that rank 0 has created, copies the rows in use from the file that the draft is to replace,
 * and blanks the other rows. The draft is synced if `syncs` is set, or if other nodes may need that. After a
 * failure, the draft is closed and removed. */
bool table_file_fill(TableFile *file, const FileDraft *draft, Team *team, bool syncs, Error *error);

/* Whether all writes of all ranks have succeeded. With `syncs`, they are also taken to the disk. */
bool table_file_confirm(TableFile *file, bool syncs, Error *error);

/* Closing a file twice is harmless. table_file_discard also removes a draft that is not needed after all. */
bool table_file_close(TableFile *file, Error *error);
void table_file_discard(TableFile *file, const FileDraft *draft, Team *team);

static inline HdfBox column_rows(const Column *column, int64_t first, int64_t count)
{
    return (HdfBox){{first}, {count, column->row.rows, column->row.columns}};
}

void column_read(TableFile *file, const Column *column, HdfBox box, void *values);
void column_write(TableFile *file, const Column *column, HdfBox box, const void *values);

/* A large file is read and copied by several ranks, the workers. Each opens the file for itself, and takes a
 * range of its rows. A worker pays only if it has some megabytes to do, so the ranks from `workers` on get an
 * empty range. */
typedef struct {
    int64_t first, end;
} RowRange;

int64_t table_file_workers(const TableFile *file, const Team *team);
RowRange row_range_of(const Team *team, int64_t workers, int64_t rows);

/* Goes through some rows of a column in pieces of up to PIECE_VALUES. A piece is several whole rows, or a
 * part of one long row. */
enum { PIECE_VALUES = 1 << 16 };

typedef struct {
    HdfBox box;
    int64_t values; /* in the box */
    Extent row;
    int64_t end;
} Pieces;

Pieces pieces_of(const Column *column, RowRange range);
bool pieces_next(Pieces *pieces);

/* A row's check value comes from a weighted sum of its values; docs/reference/file-format.md has the
 * formulas. A value in an optional column counts as one more than it is. So that column's blank of -1 adds
 * nothing, and an older row keeps its check value in a newer file. */
static inline uint64_t check_weight(uint64_t position)
{
    return mix64(position) | 1;
}

static inline uint64_t check_term(const Column *column, uint64_t weight, int64_t value)
{
    return weight * ((uint64_t)value + column->is_optional);
}
