/* Opens, writes and copies the files of tables that table.h describes. */
#include "table.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie in memory");

/* The least share of a file that is worth a rank of its own when the file is read or copied. A test's build
 * lowers this. */
#ifndef LEAST_STRETCH_BYTES
#define LEAST_STRETCH_BYTES (8 << 20)
#endif

void table_add(Table *table, Column column)
{
    assert(table->count < MOST_COLUMNS);
    column.row = (Extent){max64(1, column.row.rows), max64(1, column.row.columns)};
    table->columns[table->count++] = column;
}

static int64_t value_bytes(const Column *column)
{
    return column->holds_bytes ? 1 : 8;
}

static HdfType value_type(const Column *column)
{
    return column->holds_bytes ? HDF_BYTE : column->holds_reals ? HDF_DOUBLE : HDF_INT64;
}

int64_t table_row_bytes(const Table *table)
{
    int64_t bytes = 0;
    for (const Column *column = table->columns; column < table->columns + table->count; column++)
        bytes += column->name ? column_width(column) * value_bytes(column) : 0;
    return bytes;
}

int64_t table_file_bytes(const TableFile *file)
{
    int64_t bytes = 0;
    for (const Table *table = file->tables; table < file->tables + MOST_TABLES; table++)
        bytes = saturating_add(bytes, saturating_multiply(table->capacity, table_row_bytes(table)));
    return bytes;
}

void table_file_create(TableFile *file)
{
    for (Table *table = file->tables; table < file->tables + MOST_TABLES; table++)
        for (Column *column = table->columns; column < table->columns + table->count; column++)
            if (column->name)
                column->data =
                    hdf_create_dataset(&file->hdf, column->name, value_type(column), column->dimensions,
                                       column_rows(column, 0, table->capacity).count, column->blank != 0);
}

static void open_column(HdfFile *hdf, Column *column)
{
    HdfDataset data = hdf_open_dataset(hdf, column->name, value_type(column), column->dimensions);
    column->data = data;
    if (column->may_widen)
        column->row.rows = clamp64(data.shape[1], 1, column->row.rows);
    if ((column->dimensions > 1 && data.shape[1] != column->row.rows) ||
        (column->dimensions > 2 && data.shape[2] != column->row.columns))
        hdf_reject(hdf, "/%s has the wrong shape", column->name);
}

void table_file_open(TableFile *file, const char *path, HdfAccess access, Team *team)
{
    hdf_open(&file->hdf, path, access, team);
    for (Table *table = file->tables; table < file->tables + MOST_TABLES; table++)
        for (int i = 0; i < table->count; i++) {
            Column *column = &table->columns[i];
            column->data = (HdfDataset){0};
            if (!column->name || (column->is_optional && !hdf_has_dataset(&file->hdf, column->name)))
                continue;
            open_column(&file->hdf, column);
            table->capacity = i == 0 ? column->data.shape[0] : min64(table->capacity, column->data.shape[0]);
        }
}

typedef int64_t ColumnOffsets[MOST_TABLES][MOST_COLUMNS];

/* On rank 0. Finds where each column begins in the file. It also checks the shapes, because nothing else
 * would keep the plain bytes that are written later within their datasets. */
static bool find_offsets(const TableFile *file, const char *name, ColumnOffsets offsets, Error *error)
{
    HdfFile hdf;
    hdf_open(&hdf, name, HDF_READ_APART, NULL);
    for (int index = 0; index < MOST_TABLES; index++) {
        const Table *table = &file->tables[index];
        for (int i = 0; table->capacity && i < table->count; i++) {
            Column column = table->columns[i];
            if (!column.name)
                continue;
            column.may_widen = false;
            open_column(&hdf, &column);
            offsets[index][i] = hdf_offset(&hdf, &column.data);
            if (offsets[index][i] < 0 || column.data.shape[0] < table->capacity)
                hdf_reject(&hdf, "/%s cannot be written in place", column.name);
        }
    }
    return hdf_close(&hdf, error);
}

/* Collective. `name` is what the file is called now, and `path` is its final name, which messages use. */
static bool open_for_writing(TableFile *file, const char *path, const char *name, Team *team, Error *error)
{
    ColumnOffsets offsets = {0};
    file->hdf = hdf_unopened(path, HDF_WRITE, team);
    TRY(team_root_does(team, find_offsets(file, name, offsets, error), error));
    team_broadcast(team, offsets, sizeof offsets);
    for (int index = 0; index < MOST_TABLES; index++)
        for (int i = 0; i < file->tables[index].count; i++)
            file->tables[index].columns[i].offset = offsets[index][i];
    /* A table is always opened as shared with other nodes, because people read it from there while the job
     * runs. */
    if (!watched(path, shared_file_open(&file->shared, name, true)))
        hdf_fail_errno(&file->hdf, errno);
    return hdf_agree(&file->hdf, error);
}

bool table_file_open_in_place(TableFile *file, const char *path, Team *team, Error *error)
{
    TRY(path_await_agreement(team, path, error));
    return open_for_writing(file, path, path, team, error);
}

bool table_file_confirm(TableFile *file, bool syncs, Error *error)
{
    if (syncs && file->shared.is_open && hdf_ok(&file->hdf) &&
        !watched(file->hdf.path.text, shared_file_sync(&file->shared)))
        hdf_fail_errno(&file->hdf, errno);
    return hdf_agree(&file->hdf, error);
}

bool table_file_close(TableFile *file, Error *error)
{
    if (!watched(file->hdf.path.text, shared_file_close(&file->shared)))
        hdf_fail_errno(&file->hdf, errno);
    return hdf_close(&file->hdf, error);
}

static void blank_values(const Column *column, HdfBox box, void *values)
{
    memset(values, column->blank, (size_t)(box.count[0] * box.count[1] * box.count[2] * value_bytes(column)));
}

void column_read(TableFile *file, const Column *column, HdfBox box, void *values)
{
    if (column->data.dimensions)
        hdf_read(&file->hdf, &column->data, box, values);
    else
        blank_values(column, box, values);
}

/* Values that lie next to each other in the file go in one write. That is the whole box if it has whole rows.
 * Otherwise it is each row of the box, or each line of a row's matrix. */
void column_write(TableFile *file, const Column *column, HdfBox box, const void *values)
{
    if (!column->name || !hdf_ok(&file->hdf))
        return;
    int64_t lines = column->dimensions > 1 ? box.count[1] : 1,
            width = column->dimensions > 2 ? box.count[2] : 1;
    int64_t run = width < column->row.columns ? 1 : lines < column->row.rows ? lines : box.count[0] * lines;
    int64_t size = value_bytes(column);
    for (int64_t done = 0; done < box.count[0] * lines && hdf_ok(&file->hdf); done += run) {
        int64_t line = (box.start[0] + done / lines) * column->row.rows + box.start[1] + done % lines;
        int64_t offset = column->offset + (line * column->row.columns + box.start[2]) * size;
        const uint8_t *bytes = (const uint8_t *)values + done * width * size;
        if (!watched(file->hdf.path.text,
                     shared_file_write(&file->shared, bytes, run * width * size, offset)))
            hdf_fail_errno(&file->hdf, errno);
    }
}

int64_t table_file_workers(const TableFile *file, const Team *team)
{
    return clamp64(table_file_bytes(file) / LEAST_STRETCH_BYTES, 1, team->size);
}

RowRange row_range_of(const Team *team, int64_t workers, int64_t rows)
{
    int64_t share = divide_up(rows, workers);
    return (RowRange){min64(share * team->rank, rows), min64(share * (team->rank + 1), rows)};
}

Pieces pieces_of(const Column *column, RowRange range)
{
    return (Pieces){{{range.first}, {0}}, 0, column->row, range.end};
}

bool pieces_next(Pieces *pieces)
{
    Extent row = pieces->row;
    int64_t index = pieces->box.start[0], line = pieces->box.start[1] + pieces->box.count[1];
    if (line == row.rows) {
        index += pieces->box.count[0];
        line = 0;
    }
    if (index >= pieces->end)
        return false;
    int64_t rows = clamp64(PIECE_VALUES / (row.rows * row.columns), 1, pieces->end - index);
    int64_t lines = clamp64(PIECE_VALUES / row.columns, 1, row.rows - line);
    pieces->box = (HdfBox){{index, line, 0}, {rows, lines, row.columns}};
    pieces->values = rows * lines * row.columns;
    return true;
}

/* Writes the blank value to some rows, unless that is 0, which a new file holds already. */
static void blank_rows(TableFile *draft, const Column *column, RowRange range, void *values)
{
    for (Pieces pieces = pieces_of(column, range);
         column->blank && hdf_ok(&draft->hdf) && pieces_next(&pieces);) {
        blank_values(column, pieces.box, values);
        column_write(draft, column, pieces.box, values);
    }
}

static void fill_table(TableFile *draft, TableFile *old, int index, const Team *team, void *values)
{
    const Table *table = &draft->tables[index];
    int64_t workers = table_file_workers(draft, team);
    RowRange used = row_range_of(team, workers, table->rows);
    RowRange unused = row_range_of(team, workers, table->capacity - table->rows);
    for (int i = 0; i < table->count; i++) {
        const Column *column = &table->columns[i], *source = &old->tables[index].columns[i];
        if (source->row.rows < column->row.rows)
            blank_rows(draft, column, used, values);
        for (Pieces pieces = pieces_of(source, used);
             column->name && hdf_ok(&draft->hdf) && pieces_next(&pieces);) {
            column_read(old, source, pieces.box, values);
            if (!hdf_ok(&old->hdf))
                return;
            column_write(draft, column, pieces.box, values);
        }
        blank_rows(draft, column, (RowRange){table->rows + unused.first, table->rows + unused.end}, values);
    }
}

/* Fills this rank's share of the draft. The result says only whether the old file could be read. Failures to
 * write stay in the draft. */
static bool fill_own_rows(TableFile *draft, const char *path, const Team *team, Error *error)
{
    TableFile old = {0};
    memcpy(old.tables, draft->tables, sizeof old.tables);
    bool copies = false;
    for (const Table *table = draft->tables; table < draft->tables + MOST_TABLES; table++)
        copies |= table->rows > 0 && team->rank < table_file_workers(draft, team);
    if (copies)
        table_file_open(&old, path, HDF_READ_CUT, NULL);
    void *values = hdf_allocate(&draft->hdf, PIECE_VALUES, sizeof(int64_t));
    for (int index = 0; index < MOST_TABLES && hdf_ok(&old.hdf) && hdf_ok(&draft->hdf); index++)
        fill_table(draft, &old, index, team, values);
    free(values);
    return hdf_close(&old.hdf, error);
}

static bool fill(TableFile *file, const FileDraft *draft, Team *team, bool syncs, Error *error)
{
    const char *path = draft->path.text;
    TRY(open_for_writing(file, path, draft_path(draft).text, team, error));
    TRY(path_await_agreement(team, path, error));
    bool has_read = fill_own_rows(file, path, team, error);
    TRY(hdf_agree(&file->hdf, error));
    TRY(team_agree(team, has_read, error));
    return table_file_confirm(file, syncs || team->size > 1 || !file->shared.is_coherent, error);
}

bool table_file_fill(TableFile *file, const FileDraft *draft, Team *team, bool syncs, Error *error)
{
    if (fill(file, draft, team, syncs, error))
        return true;
    table_file_discard(file, draft, team);
    return false;
}

void table_file_discard(TableFile *file, const FileDraft *draft, Team *team)
{
    table_file_close(file, &(Error){0});
    if (team_is_root(team))
        draft_discard(draft);
}
