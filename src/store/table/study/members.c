/* The members' results in study.h5. Each member has its own row, so ranks write without asking each other.
 *
 * A member counts only if its checks match all its data. So one that a kill or a bad disk has torn is simply
 * missing, and is computed again. */
#include "header.h"

#include "base/bits.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { ROWS_BYTES = 4 << 20 };

/* Makes the buffer of censuses `bytes` long. A spare byte keeps an empty buffer from being NULL. */
static bool resize_census(MemberRows *rows, int64_t bytes, Error *error)
{
    TRY(RESERVE(error, rows->census, rows->census_room, bytes + 1));
    rows->census_bytes = bytes;
    return true;
}

static bool create_rows(MemberRows *rows, const Table *table, Error *error)
{
    *rows = (MemberRows){.room = max64(1, min64(ROWS_BYTES / table_row_bytes(table), table->capacity))};
    TRY(rows->numbers = memory_allocate(rows->room, sizeof(int64_t), error));
    TRY(rows->results = memory_allocate(rows->room, sizeof *rows->results, error));
    for (MemberColumn column = 0; column < MEMBER_COLUMNS; column++) {
        rows->widths[column] = column_width(&table->columns[column]);
        TRY(rows->values[column] =
                memory_allocate(rows->room * rows->widths[column], sizeof(int64_t), error));
    }
    return resize_census(rows, 0, error);
}

bool member_rows_create(MemberRows *rows, const StudyHeader *header, Error *error)
{
    TableFile layout = study_layout(header);
    return create_rows(rows, &layout.tables[TABLE_MEMBERS], error);
}

void member_rows_free(MemberRows *rows)
{
    free(rows->numbers);
    free(rows->results);
    for (MemberColumn column = 0; column < MEMBER_COLUMNS; column++)
        free(rows->values[column]);
    free(rows->census);
}

bool member_rows_add(MemberRows *rows, int64_t member, const char *census, Error *error)
{
    int64_t start = rows->census_bytes, bytes = (int64_t)strlen(census), index = rows->count;
    TRY(resize_census(rows, start + bytes, error));
    memcpy(rows->census + start, census, (size_t)bytes);
    for (MemberColumn column = 0; column < MEMBER_COLUMNS; column++)
        memset(member_values(rows, index, column), column < MEMBER_EXTRA_CHECK ? 0 : -1,
               8 * (size_t)rows->widths[column]);
    rows->numbers[rows->count++] = member;
    *member_result(rows, index) = (MemberResult){.census_start = start, .census_bytes = bytes};
    return true;
}

/* These copy a result to and from its row in the column MEMBER_RESULT. */
static void pack_result(const MemberRows *rows, int64_t index)
{
    int64_t *stored = member_values(rows, index, MEMBER_RESULT);
    for (int i = 0; i < RESULT_FIELD_COUNT; i++)
        memcpy(&stored[i], (const char *)member_result(rows, index) + RESULT_FIELDS[i].offset,
               sizeof *stored);
}

static void unpack_result(const MemberRows *rows, int64_t index)
{
    const int64_t *stored = member_values(rows, index, MEMBER_RESULT);
    for (int i = 0; i < RESULT_FIELD_COUNT; i++)
        memcpy((char *)member_result(rows, index) + RESULT_FIELDS[i].offset, &stored[i], sizeof *stored);
}

/* The check value of a packed result, the choices, the series and the census. It is never 0. */
static int64_t check_of(const MemberRows *rows, int64_t index, const char *census)
{
    const MemberResult *result = member_result(rows, index);
    const int64_t *after_check = member_values(rows, index, MEMBER_RESULT) + 1;
    uLong sum = crc32_z(0, (const Bytef *)after_check, (RESULT_FIELD_COUNT - 1) * sizeof *after_check);
    for (MemberColumn column = MEMBER_CHOICES; column < MEMBER_EXTRA_CHECK; column++)
        sum = crc32_z(sum, (const Bytef *)member_values(rows, index, column),
                      8 * (size_t)(column == MEMBER_CHOICES ? rows->widths[column] : result->points));
    return (INT64_C(1) << 32) + (int64_t)crc32_z(sum, (const Bytef *)census, (size_t)result->census_bytes);
}

/* The check value of the optional columns. The weights follow from the columns' names, so a reader can check
 * columns that it does not know. */
static int64_t extra_check_of(const Table *table, const MemberRows *rows, int64_t index)
{
    uint64_t sum = UINT64_MAX;
    for (MemberColumn place = MEMBER_EXTRA_CHECK + 1; place < MEMBER_COLUMNS; place++) {
        const Column *column = &table->columns[place];
        if (!column->name)
            continue;
        uint64_t first = (uint64_t)crc32_z(0, (const Bytef *)column->name, strlen(column->name)) << 32;
        for (int64_t i = 0; i < rows->widths[place]; i++)
            sum +=
                check_term(column, check_weight(first + (uint64_t)i), member_values(rows, index, place)[i]);
    }
    return (int64_t)sum;
}

/* Writes rows whose members have consecutive numbers. The result's column goes last, so a reader who finds it
 * finds the other columns too. */
static void write_rows(TableFile *store, const MemberRows *rows, int64_t first, int64_t count)
{
    for (int place = MEMBER_COLUMNS - 1; place >= 0; place--) {
        const Column *column = &store->tables[TABLE_MEMBERS].columns[place];
        column_write(store, column, column_rows(column, rows->numbers[first], count),
                     member_values(rows, first, (MemberColumn)place));
    }
}

bool study_file_save(StudyFile *store, MemberRows *rows, int64_t census_start, Error *error)
{
    for (int64_t i = 0; i < rows->count; i++) {
        MemberResult *result = member_result(rows, i);
        const char *census = rows->census + result->census_start;
        result->census_start += census_start;
        pack_result(rows, i);
        *member_values(rows, i, MEMBER_RESULT) = check_of(rows, i, census);
        *member_values(rows, i, MEMBER_EXTRA_CHECK) = extra_check_of(&store->tables[TABLE_MEMBERS], rows, i);
    }
    const Column *census = store->tables[TABLE_CENSUS].columns;
    column_write(store, census, column_rows(census, census_start, rows->census_bytes), rows->census);
    for (int64_t first = 0, end = 1; first < rows->count; end++)
        if (end == rows->count || rows->numbers[end] != rows->numbers[end - 1] + 1) {
            write_rows(store, rows, first, end - first);
            first = end;
        }
    return table_file_confirm(store, true, error);
}

bool study_file_keep_only(StudyFile *store, const Spans *kept, int64_t end, Error *error)
{
    enum { ROWS_AT_ONCE = 256 };
    static const int64_t missing[ROWS_AT_ONCE][RESULT_FIELD_COUNT];
    const Column *results = &store->tables[TABLE_MEMBERS].columns[MEMBER_RESULT];
    NumberSpan gap;
    for (uint64_t next = 0; kept && spans_next_gap(kept, next, &gap) && gap.first < (uint64_t)end;) {
        int64_t first = (int64_t)gap.first, gap_end = gap.last < (uint64_t)end ? (int64_t)gap.last + 1 : end;
        int64_t count = min64(ROWS_AT_ONCE, gap_end - first);
        column_write(store, results, column_rows(results, first, count), missing);
        next = (uint64_t)(first + count);
    }
    return table_file_confirm(store, true, error);
}

static StudyFile *allocate_file(Team *team, const StudyHeader *header, Error *error)
{
    StudyFile *file = team_allocate(team, 1, sizeof *file, error);
    if (file)
        *file = study_layout(header);
    return file;
}

StudyFile *study_file_open(Team *team, const char *path, const StudyHeader *header, Error *error)
{
    StudyFile *file = allocate_file(team, header, error);
    if (!file)
        return NULL;
    if (table_file_open_in_place(file, path, team, error))
        return file;
    study_file_close(file, &(Error){0});
    return NULL;
}

StudyFile *study_file_draft(Team *team, const FileDraft *draft, const StudyHeader *header, int64_t members,
                            int64_t census_bytes, Error *error)
{
    StudyFile *file = allocate_file(team, header, error);
    if (!file)
        return NULL;
    file->tables[TABLE_MEMBERS].rows = members;
    file->tables[TABLE_CENSUS].rows = census_bytes;
    if (team_root_does(team, study_header_write(draft, header, error), error) &&
        table_file_fill(file, draft, team, false, error))
        return file;
    free(file);
    return NULL;
}

bool study_file_close(StudyFile *file, Error *error)
{
    bool ok = !file || table_file_close(file, error);
    free(file);
    return ok;
}

/* Whether a member's row has been written, and its sizes are such that its check can be computed within its
 * data. */
static bool is_plausible(const TableFile *store, const MemberRows *rows, const MemberResult *result)
{
    int64_t room = store->tables[TABLE_CENSUS].capacity;
    return result->check && result->points >= 0 &&
           result->points <= min64(rows->widths[MEMBER_POPULATION], rows->widths[MEMBER_CHANGES]) &&
           result->census_start >= 0 && result->census_bytes >= 0 &&
           result->census_bytes <= room - min64(result->census_start, room);
}

/* Reads the censuses of the rows from `first` on, as far as they follow each other in the file. *end gets the
 * first row whose census was not read. */
static bool read_censuses(TableFile *store, MemberRows *rows, int64_t first, int64_t *end, Error *error)
{
    int64_t start = member_result(rows, first)->census_start, bytes = 0;
    for (*end = first; *end < rows->count && is_plausible(store, rows, member_result(rows, *end)) &&
                       member_result(rows, *end)->census_start == start + bytes;
         ++*end)
        bytes += member_result(rows, *end)->census_bytes;
    TRY(resize_census(rows, bytes, error));
    const Column *census = store->tables[TABLE_CENSUS].columns;
    if (bytes)
        column_read(store, census, column_rows(census, start, bytes), rows->census);
    return true;
}

static bool is_outdated(const StudyHeader *header, const MemberResult *result, const char *census)
{
    static const char UNSETTLED_OBJECTS[] = "unsettled,";
    return header->has_old_definitions &&
           (result->ending == ENDED_GROWING || (header->doubts_unsettled && !result->settled_period) ||
            memmem(census, (size_t)result->census_bytes, UNSETTLED_OBJECTS, strlen(UNSETTLED_OBJECTS)));
}

/* Checks the rows of the members from `number` on. It counts them in `contents`, and sets the bits of the
 * sound ones in `is_done`. */
static bool check_rows(TableFile *store, const StudyHeader *header, MemberRows *rows, int64_t number,
                       uint64_t *is_done, StudyContents *contents, Error *error)
{
    for (int64_t i = 0, end = 0, census_start = 0; i < rows->count; i++, number++) {
        const MemberResult *result = member_result(rows, i);
        if (i >= end) {
            TRY(read_censuses(store, rows, i, &end, error));
            census_start = result->census_start;
        }
        if (i >= end ||
            result->check != check_of(rows, i, rows->census + result->census_start - census_start) ||
            *member_values(rows, i, MEMBER_EXTRA_CHECK) !=
                extra_check_of(&store->tables[TABLE_MEMBERS], rows, i)) {
            contents->corrupt += result->check != 0;
            continue;
        }
        if (is_outdated(header, result, rows->census + result->census_start - census_start)) {
            contents->outdated++;
            continue;
        }
        is_done[number / 64] |= UINT64_C(1) << number % 64;
        contents->done++;
        contents->last_generation = max64(contents->last_generation, result->generation);
        contents->census_end = max64(contents->census_end, result->census_start + result->census_bytes);
    }
    return true;
}

static bool scan_range(TableFile *store, const StudyHeader *header, RowRange range, uint64_t *is_done,
                       StudyContents *contents, Error *error)
{
    const Table *table = &store->tables[TABLE_MEMBERS];
    MemberRows rows;
    bool ok = create_rows(&rows, table, error);
    for (int64_t first = range.first; ok && first < min64(range.end, table->capacity); first += rows.count) {
        rows.count = min64(rows.room, min64(range.end, table->capacity) - first);
        for (MemberColumn place = 0; place < MEMBER_COLUMNS; place++)
            column_read(store, &table->columns[place], column_rows(&table->columns[place], first, rows.count),
                        rows.values[place]);
        for (int64_t i = 0; i < rows.count; i++)
            unpack_result(&rows, i);
        ok = hdf_agree(&store->hdf, error) &&
             check_rows(store, header, &rows, first, is_done, contents, error);
    }
    member_rows_free(&rows);
    return ok;
}

static bool scan_own_rows(const Team *team, const char *path, const StudyHeader *header, uint64_t *is_done,
                          StudyContents *contents, Error *error)
{
    TableFile store = study_layout(header);
    RowRange range = row_range_of(team, table_file_workers(&store, team), header->members);
    if (range.first == range.end)
        return true;
    table_file_open(&store, path, HDF_READ_CUT, NULL);
    bool ok = scan_range(&store, header, range, is_done, contents, error);
    return hdf_close(&store.hdf, error) && ok;
}

bool study_file_scan(Team *team, const char *path, const StudyHeader *header, StudyContents *contents,
                     Error *error)
{
    *contents = (StudyContents){0};
    TRY(path_await_agreement(team, path, error));
    uint64_t *is_done = memory_allocate(words_for(header->members), sizeof *is_done, error);
    bool ok = team_agree(team, is_done && scan_own_rows(team, path, header, is_done, contents, error), error);
    if (ok)
        team_sum(team, is_done, words_for(header->members));
    for (int64_t i = 0; ok && team_is_root(team) && i < header->members; i++)
        ok = !(is_done[i / 64] >> i % 64 & 1) || spans_add(&contents->members, (NumberSpan){i, i}, error);
    free(is_done);
    TRY(team_agree(team, ok, error));
    uint64_t counts[] = {contents->done, contents->corrupt, contents->outdated};
    double most[] = {(double)contents->census_end, (double)contents->last_generation};
    team_sum(team, counts, COUNT_OF(counts));
    team_max(team, most, COUNT_OF(most));
    *contents = (StudyContents){.members = contents->members,
                                .done = (int64_t)counts[0],
                                .corrupt = (int64_t)counts[1],
                                .outdated = (int64_t)counts[2],
                                .census_end = (int64_t)most[0],
                                .last_generation = (int64_t)most[1]};
    return team_is_sound(team, error);
}
