/* The members' results in study.h5.
 *
 * All datasets have their full size and their disk space from the start, so a kill cannot damage the file's
 * structure, and ranks can write rows without asking each other. Censuses differ in length. They lie one
 * after another in a dataset of bytes, and a row says where its own is.
 *
 * A member counts only if its check matches all its data. So one that a kill or a bad disk has torn is simply
 * missing, and is computed again. For more members or more census, the ranks copy the file to a larger one.
 */
#include "study_parts.h"

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { ROWS_BYTES = 4 << 20, LEAST_SHARE_BYTES = 8 << 20 };

struct StudyFile {
    Team *team;
    Path path;
    HdfFile file;
    hid_t tables[TABLES];
    int64_t lengths[TABLES], widths[TABLES];
    bool is_stuck; /* a write has failed, so closing could hang */
};

static bool rows_create(MemberRows *rows, int64_t members, int64_t width, int64_t points, Error *error)
{
    int64_t room = clamp64(ROWS_BYTES / member_row_bytes(width, points), 1, members);
    *rows = (MemberRows){.room = room, .width = width, .points = points};
    return (rows->numbers = memory_allocate(room, sizeof(int64_t), error)) &&
           (rows->results = memory_allocate(room, sizeof(MemberResult), error)) &&
           (rows->choices = memory_allocate(room * width, sizeof(int64_t), error)) &&
           (rows->population = memory_allocate(room * points, sizeof(int64_t), error)) &&
           (rows->changes = memory_allocate(room * points, sizeof(int64_t), error)) &&
           member_rows_add_census(rows, 0, error);
}

bool member_rows_create(MemberRows *rows, const StudyHeader *header, Error *error)
{
    return rows_create(rows, header->members, study_width(header), header->points, error);
}

void member_rows_free(MemberRows *rows)
{
    free(rows->numbers);
    free(rows->results);
    free(rows->choices);
    free(rows->population);
    free(rows->changes);
    free(rows->census);
}

char *member_rows_add_census(MemberRows *rows, int64_t bytes, Error *error)
{
    while (rows->census_room <= rows->census_bytes + bytes) {
        char *larger = memory_make_room(rows->census, rows->census_room, &rows->census_room, 1);
        if (!larger) {
            error_set(error, STATUS_FAILED, "out of memory for the members' censuses");
            return NULL;
        }
        rows->census = larger;
    }
    rows->census_bytes += bytes;
    return rows->census + rows->census_bytes - bytes;
}

static int64_t *row_in(const MemberRows *rows, StudyTable table, int64_t index)
{
    return table == TABLE_MEMBERS ? &rows->results[index].check
           : table == TABLE_CHOICES
               ? rows->choices + index * rows->width
               : (table == TABLE_CHANGES ? rows->changes : rows->population) + index * rows->points;
}

static int64_t check_of(const MemberRows *rows, int64_t index, const char *census)
{
    const MemberResult *result = &rows->results[index];
    uLong sum =
        crc32_z(0, (const Bytef *)result + sizeof result->check, sizeof *result - sizeof result->check);
    for (StudyTable table = 0; table < TABLE_MEMBERS; table++)
        sum = crc32_z(sum, (const Bytef *)row_in(rows, table, index),
                      8 * (size_t)(table == TABLE_CHOICES ? rows->width : result->points));
    return (INT64_C(1) << 32) + (int64_t)crc32_z(sum, (const Bytef *)census, (size_t)result->census_bytes);
}

/* For NULL, on this rank alone. Close it after a failure too. */
static bool open_tables(StudyFile *file, const char *path, HdfAccess access, Team *team)
{
    *file = (StudyFile){team, path_with_suffix(path, ""), .file = hdf_open(path, access, team)};
    bool ok = file->file.id >= 0;
    for (StudyTable table = 0; table < TABLES; table++) {
        hsize_t shape[2] = {0, 1};
        bool is_census = table == TABLE_CENSUS;
        file->tables[table] = ok ? hdf_open_dataset(file->file.id, study_table_names[table],
                                                    is_census ? 1 : 8, 2 - is_census, shape)
                                 : H5I_INVALID_HID;
        ok = file->tables[table] >= 0;
        file->lengths[table] = (int64_t)shape[0];
        file->widths[table] = (int64_t)shape[1];
    }
    return ok && file->widths[TABLE_MEMBERS] == RESULT_FIELDS &&
           file->widths[TABLE_POPULATION] == file->widths[TABLE_CHANGES];
}

static bool close_tables(StudyFile *file)
{
    if (file->is_stuck && file->file.is_shared)
        return true;
    bool ok = true;
    for (StudyTable table = 0; table < TABLES; table++)
        ok &= hdf_close(file->tables[table]);
    return hdf_close_file(&file->file) && ok;
}

static bool all_wrote(StudyFile *file, bool ok, const char *path, Error *error)
{
    file->is_stuck = !team_agree_or_abort(file->team, ok || hdf_fail(error, "cannot write", path), error);
    return !file->is_stuck;
}

/* Of rows that have consecutive numbers. A file may have longer series than the rows do. */
static bool transfer_rows(HdfDirection direction, const StudyFile *file, const MemberRows *rows,
                          int64_t first, int64_t count)
{
    bool ok = true;
    for (StudyTable table = 0; ok && table <= TABLE_MEMBERS; table++) {
        int64_t width = table == TABLE_MEMBERS   ? RESULT_FIELDS
                        : table == TABLE_CHOICES ? rows->width
                                                 : rows->points;
        ok =
            hdf_transfer(direction, file->tables[table], H5T_NATIVE_INT64,
                         (HdfBox){{rows->numbers[first]}, {count, width}}, row_in(rows, table, first), false);
    }
    return ok;
}

static bool transfer_census(HdfDirection direction, const StudyFile *file, int64_t start,
                            const MemberRows *rows)
{
    return !rows->census_bytes || hdf_transfer(direction, file->tables[TABLE_CENSUS], H5T_NATIVE_UINT8,
                                               (HdfBox){{start}, {rows->census_bytes}}, rows->census, false);
}

static bool write_rows(const StudyFile *file, MemberRows *rows, int64_t census_start)
{
    for (int64_t i = 0; i < rows->count; i++) {
        const char *census = rows->census + rows->results[i].census_start;
        rows->results[i].census_start += census_start;
        rows->results[i].check = check_of(rows, i, census);
    }
    bool ok = transfer_census(HDF_WRITE, file, census_start, rows);
    for (int64_t first = 0, end = 1; ok && first < rows->count; end++)
        if (end == rows->count || rows->numbers[end] != rows->numbers[end - 1] + 1) {
            ok = transfer_rows(HDF_WRITE, file, rows, first, end - first);
            first = end;
        }
    return ok;
}

bool study_file_save(StudyFile *file, MemberRows *rows, int64_t census_start, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    return hdf_leave(&guard, all_wrote(file, write_rows(file, rows, census_start), file->path.text, error) &&
                                 all_wrote(file, hdf_sync(&file->file), file->path.text, error));
}

StudyFile *study_file_open(Team *team, const char *path, Error *error)
{
    StudyFile *file = memory_allocate(1, sizeof *file, error);
    HdfGuard guard;
    hdf_enter(&guard);
    bool has_memory = team_agree(team, file != NULL, error);
    bool ok = has_memory && all_wrote(file, open_tables(file, path, HDF_CHANGE, team), path, error);
    if (has_memory && !ok)
        close_tables(file);
    if (hdf_leave(&guard, ok))
        return file;
    free(file);
    return NULL;
}

bool study_file_close(StudyFile *file, Error *error)
{
    if (!file)
        return true;
    HdfGuard guard;
    hdf_enter(&guard);
    bool ok = all_wrote(file, close_tables(file), file->path.text, error);
    free(file);
    return hdf_leave(&guard, ok);
}

/* One rank's part in reading the whole file. */
typedef struct {
    StudyFile source;
    const StudyFile *copy; /* or NULL */
    MemberRows rows;
    StudyContents *contents;
    Error *error;
} Scan;

static bool is_plausible(const Scan *scan, const MemberResult *result)
{
    int64_t room = scan->source.lengths[TABLE_CENSUS];
    return result->check && result->points >= 0 && result->points <= scan->rows.points &&
           result->census_start >= 0 && result->census_bytes >= 0 &&
           result->census_bytes <= room - min64(result->census_start, room);
}

/* Checks the members from `*first` on whose censuses follow each other, which takes one read. */
static bool check_run(Scan *scan, int64_t *first)
{
    MemberRows *rows = &scan->rows;
    StudyContents *contents = scan->contents;
    int64_t start = rows->results[*first].census_start, bytes = 0, end = *first;
    for (const MemberResult *next = &rows->results[end];
         end < rows->count && is_plausible(scan, next) && next->census_start == start + bytes; next++, end++)
        bytes += next->census_bytes;
    rows->census_bytes = 0;
    if (!member_rows_add_census(rows, bytes, scan->error))
        return false;
    if (!transfer_census(HDF_READ, &scan->source, start, rows))
        return hdf_fail(scan->error, "cannot read", scan->source.path.text);
    for (int64_t i = *first; i < max64(end, *first + 1); i++) {
        MemberResult *result = &rows->results[i];
        if (i < end && result->check == check_of(rows, i, rows->census + result->census_start - start)) {
            contents->is_done[rows->numbers[i] / 64] |= UINT64_C(1) << rows->numbers[i] % 64;
            contents->done++;
            contents->last_generation = max64(contents->last_generation, result->generation);
            contents->census_end = max64(contents->census_end, result->census_start + result->census_bytes);
        } else {
            contents->damaged += result->check != 0;
            result->check = 0;
        }
    }
    *first = max64(end, *first + 1);
    return !scan->copy || transfer_census(HDF_WRITE, scan->copy, start, rows) ||
           hdf_fail(scan->error, "cannot write", scan->source.path.text);
}

static bool scan_stretch(Scan *scan, int64_t first, int64_t end)
{
    MemberRows *rows = &scan->rows;
    const char *path = scan->source.path.text;
    bool ok = rows_create(rows, end - first, scan->source.widths[TABLE_CHOICES],
                          scan->source.widths[TABLE_POPULATION], scan->error);
    for (; ok && first < end; first += rows->count) {
        rows->count = min64(rows->room, end - first);
        for (int64_t i = 0; i < rows->count; i++)
            rows->numbers[i] = first + i;
        ok = transfer_rows(HDF_READ, &scan->source, rows, 0, rows->count) ||
             hdf_fail(scan->error, "cannot read", path);
        for (int64_t i = 0; ok && i < rows->count;)
            ok = check_run(scan, &i);
        ok = ok && (!scan->copy || transfer_rows(HDF_WRITE, scan->copy, rows, 0, rows->count) ||
                    hdf_fail(scan->error, "cannot write", path));
    }
    member_rows_free(rows);
    return ok;
}

/* Each worker opens the file for itself, through the serial driver, which reports every failed read. That
 * pays only for some megabytes. `members` may be more than the file has. */
static bool scan_share(Team *team, const char *path, int64_t members, const StudyFile *copy,
                       StudyContents *contents, Error *error)
{
    *contents = (StudyContents){.is_done = memory_allocate(words_for(members), sizeof(uint64_t), error)};
    int64_t share = max64(divide_up(members, team->size), LEAST_SHARE_BYTES / member_row_bytes(1, 100));
    int64_t first = share * team->rank;
    if (!contents->is_done || first >= members)
        return contents->is_done != NULL;
    Scan scan = {.copy = copy, .contents = contents, .error = error};
    bool ok = open_tables(&scan.source, path, HDF_SALVAGE, NULL) || hdf_fail(error, "cannot read", path);
    int64_t end = min64(min64(first + share, members), scan.source.lengths[TABLE_MEMBERS]);
    ok = ok && (first >= end || scan_stretch(&scan, first, end));
    close_tables(&scan.source);
    return ok;
}

bool study_file_scan(Team *team, const char *path, int64_t members, StudyContents *contents, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    if (!hdf_leave(&guard, team_agree(team, scan_share(team, path, members, NULL, contents, error), error)))
        return false;
    uint64_t counts[] = {contents->done, contents->damaged};
    double most[] = {(double)contents->census_end, (double)contents->last_generation};
    team_sum(team, contents->is_done, words_for(members));
    team_sum(team, counts, COUNT_OF(counts));
    team_max(team, most, COUNT_OF(most));
    *contents = (StudyContents){contents->is_done, (int64_t)counts[0], (int64_t)counts[1], (int64_t)most[0],
                                (int64_t)most[1]};
    return team_is_sound(team, error);
}

static bool copy_members(Team *team, const char *path, int64_t members, Error *error)
{
    StudyFile copy;
    StudyContents contents = {0};
    bool ok = all_wrote(&copy, open_tables(&copy, path_partial(path).text, HDF_CHANGE, team), path, error) &&
              team_agree_or_abort(team, scan_share(team, path, members, &copy, &contents, error), error) &&
              all_wrote(&copy, hdf_sync(&copy.file), path, error);
    free(contents.is_done);
    copy.is_stuck = !ok;
    bool is_closed = close_tables(&copy);
    return ok && all_wrote(&copy, is_closed, path, error);
}

bool study_file_draft(Team *team, const char *path, const StudyHeader *header, bool copies, Error *error)
{
    HdfGuard guard;
    hdf_enter(&guard);
    bool ok = team_agree(team,
                         !team_is_root(team) || study_skeleton_create(path, header) ||
                             hdf_fail(error, "cannot write", path),
                         error) &&
              (!copies || copy_members(team, path, header->members, error));
    if (!ok && team_is_root(team))
        partial_discard(path);
    return hdf_leave(&guard, ok);
}
