/* What study.h5 says about the study itself: its settings, its lists, and the order of its members. */
#include "study_parts.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const char *const study_table_names[TABLES] = {"choices", "population", "changes", "members", "census"};

static const char FIELD_NAMES[] =
    "check rows columns generation population checksum ending settled_generation "
    "settled_period samples population_sum changes_sum points census_start "
    "census_bytes";

int64_t study_pattern_count(const StudyHeader *header)
{
    int64_t place = lists_find(&header->lists, "start", "pattern");
    return place < 0 ? 1 : header->lists.items[place].count;
}

/* The header's arrays: the growth, the digests, and then the lists. */
typedef struct {
    void *data;
    int64_t bytes;
} Array;

static int64_t array_count(const StudyHeader *header)
{
    return 2 + header->lists.count;
}

static Array array_at(const StudyHeader *header, int64_t index)
{
    if (index < 2)
        return index ? (Array){header->pattern_digests, 8 * study_pattern_count(header)}
                     : (Array){header->growth, 8 * header->steps * study_width(header)};
    const List *list = &header->lists.items[index - 2];
    return (Array){list->values, list->count * list->width};
}

static int64_t arrays_checksum(const StudyHeader *header)
{
    uLong sum = 0;
    for (int64_t i = 0; i < array_count(header); i++)
        sum = crc32_z(sum, array_at(header, i).data, (size_t)array_at(header, i).bytes);
    return (int64_t)sum;
}

static bool allocate_arrays(StudyHeader *header, Error *error)
{
    bool ok = (header->growth = memory_allocate(1, array_at(header, 0).bytes, error)) &&
              (header->pattern_digests = memory_allocate(1, array_at(header, 1).bytes, error));
    for (List *list = header->lists.items; ok && list < header->lists.items + header->lists.count; list++)
        ok = (list->values = memory_allocate(list->count, list->width, error));
    return ok;
}

int64_t study_file_bytes(const StudyHeader *header)
{
    int64_t row = member_row_bytes(study_width(header), header->points);
    int64_t bytes = saturating_add(saturating_multiply(header->members, row), header->census_room);
    for (int64_t i = 0; i < array_count(header); i++)
        bytes = saturating_add(bytes, array_at(header, i).bytes);
    return saturating_add(bytes, 8 * header->points);
}

static ShortText list_path(const List *list)
{
    return short_text("lists/%s", list_setting(list)->name);
}

static bool put_lists(hid_t file, const Lists *lists)
{
    char names[MOST_LISTS * sizeof(ShortText)] = "", *end = names;
    bool ok = hdf_create_group(file, "lists");
    for (const List *list = lists->items; ok && list < lists->items + lists->count; list++) {
        hid_t type = H5Tcopy(H5T_C_S1);
        ok = type >= 0 && H5Tset_size(type, (size_t)list->width) >= 0 &&
             H5Tset_cset(type, H5T_CSET_UTF8) >= 0 &&
             hdf_put_array(file, list_path(list).text, type, 1, &(hsize_t){list->count}, list->values);
        hdf_close(type);
        end = stpcpy(stpcpy(end, end > names ? " " : ""), list_setting(list)->name);
    }
    return ok && hdf_put_text(file, "lists", names);
}

static bool put_generations(hid_t file, const StudyHeader *header)
{
    int64_t *generations = calloc((size_t)header->points, sizeof *generations);
    for (int64_t i = 0; generations && i < header->points; i++)
        generations[i] = schedule_at(header->every, i);
    if (!generations)
        hdf_note_fault(ENOMEM);
    bool ok = generations &&
              hdf_put_array(file, "generation", H5T_STD_I64LE, 1, &(hsize_t){header->points}, generations);
    free(generations);
    return ok;
}

/* The small datasets come first, so that a file that is cut short still says what it holds. The others are
 * left as the zeros of the new file. */
bool study_skeleton_create(const char *path, const StudyHeader *header)
{
    HdfFile file = hdf_create(path, STUDY_FORMAT, &header->provenance, study_file_bytes(header));
    hsize_t width = study_width(header);
    bool ok = file.id >= 0 && hdf_put_text(file.id, "fields", FIELD_NAMES) &&
              hdf_put_number(file.id, "per_decade", -header->every) &&
              hdf_put_number(file.id, "lists_checksum", arrays_checksum(header)) &&
              put_lists(file.id, &header->lists) && put_generations(file.id, header) &&
              hdf_put_array(file.id, "growth", H5T_STD_I64LE, 2, (hsize_t[]){header->steps, width},
                            header->growth) &&
              hdf_put_array(file.id, "pattern_checksums", H5T_STD_U64LE, 1,
                            &(hsize_t){study_pattern_count(header)}, header->pattern_digests);
    const struct {
        StudyTable table;
        hsize_t width;
    } tables[] = {{TABLE_MEMBERS, RESULT_FIELDS},
                  {TABLE_CHOICES, width},
                  {TABLE_POPULATION, header->points},
                  {TABLE_CHANGES, header->points}};
    for (int i = 0; ok && i < COUNT_OF(tables); i++)
        ok = hdf_put_array(file.id, study_table_names[tables[i].table], H5T_STD_I64LE, 2,
                           (hsize_t[]){header->members, tables[i].width}, NULL);
    ok = ok && hdf_put_array(file.id, study_table_names[TABLE_CENSUS], H5T_STD_U8LE, 1,
                             &(hsize_t){header->census_room}, NULL);
    return hdf_close_file(&file) && ok;
}

static bool get_length(hid_t file, const char *name, size_t item_bytes, int rank, int64_t *length)
{
    hsize_t shape[2] = {0};
    hid_t dataset = hdf_open_dataset(file, name, item_bytes, rank, shape);
    *length = (int64_t)shape[0];
    return dataset >= 0 && hdf_close(dataset) && *length > 0;
}

static bool get_list_shape(hid_t file, const char *name, List *list)
{
    const Setting *setting = setting_find("", name, &(Error){0});
    if (!setting)
        return false;
    list->setting = setting - setting_table;
    hid_t dataset = H5Dopen2(file, list_path(list).text, H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    list->count = H5Sget_simple_extent_npoints(space);
    list->width = (int64_t)H5Tget_size(type);
    bool ok = H5Tis_variable_str(type) == 0 && list->count > 0 && list->width > 0;
    return hdf_close(space) && hdf_close(type) && hdf_close(dataset) && ok;
}

static bool get_shapes(hid_t file, StudyHeader *header)
{
    char *names = hdf_get_text(file, "lists"), *rest = NULL;
    Lists *lists = &header->lists;
    bool ok = names != NULL;
    for (char *name = ok ? strtok_r(names, " ", &rest) : NULL; ok && name; name = strtok_r(NULL, " ", &rest))
        ok = lists->count < MOST_LISTS && get_list_shape(file, name, &lists->items[lists->count++]);
    free(names);
    int64_t per_decade = 0;
    ok = ok && hdf_get_number(file, "per_decade", &per_decade) &&
         get_length(file, "growth", 8, 2, &header->steps) &&
         get_length(file, "generation", 8, 1, &header->points) &&
         get_length(file, study_table_names[TABLE_MEMBERS], 8, 2, &header->members) &&
         get_length(file, study_table_names[TABLE_CENSUS], 1, 1, &header->census_room);
    header->every = -per_decade;
    return ok;
}

static Verdict get_header(hid_t file, StudyHeader *header, Error *error)
{
    Verdict verdict = hdf_get_provenance(file, STUDY_FORMAT, &header->provenance, error);
    if (verdict != FILE_GOOD)
        return verdict;
    int64_t checksum = 0;
    bool ok = hdf_get_number(file, "lists_checksum", &checksum) && get_shapes(file, header);
    if (ok && !allocate_arrays(header, error))
        return FILE_UNREADABLE;
    for (int64_t i = 0; ok && i < array_count(header); i++)
        ok = hdf_get_array(file,
                           i == 0   ? "growth"
                           : i == 1 ? "pattern_checksums"
                                    : list_path(&header->lists.items[i - 2]).text,
                           array_at(header, i).data, array_at(header, i).bytes);
    return (ok && checksum == arrays_checksum(header)) || fail(error, "its lists do not match their checksum")
               ? FILE_GOOD
               : FILE_DAMAGED;
}

static bool are_tables_contiguous(hid_t file)
{
    bool are_all = true;
    for (StudyTable table = 0; table < TABLES; table++) {
        hid_t dataset = H5Dopen2(file, study_table_names[table], H5P_DEFAULT);
        are_all &= H5Dget_offset(dataset) != HADDR_UNDEF;
        hdf_close(dataset);
    }
    return are_all;
}

bool study_header_read(const char *path, StudyHeader *header, Error *error)
{
    *header = (StudyHeader){0};
    HdfGuard guard;
    hdf_enter(&guard);
    HdfFile file = hdf_open(path, HDF_INSPECT, NULL);
    header->needs_copy = file.id < 0 || !are_tables_contiguous(file.id);
    if (file.id < 0)
        file = hdf_open(path, HDF_SALVAGE, NULL);
    Verdict verdict = FILE_DAMAGED;
    if (file.id >= 0)
        verdict = get_header(file.id, header, error);
    else
        hdf_report(error, "HDF5 cannot read", "it");
    hdf_close_file(&file);
    if (guard.fault)
        hdf_report(error, "cannot read", path);
    else if (verdict != FILE_GOOD)
        error_prefix(error, verdict == FILE_DAMAGED ? "%s is damaged: " : "cannot use %s: ", path);
    return hdf_leave(&guard, verdict == FILE_GOOD && !guard.fault);
}

bool study_file_is_ours(const char *path)
{
    HdfGuard guard;
    hdf_enter(&guard);
    HdfFile file = hdf_open(path, HDF_SALVAGE, NULL);
    char *format = file.id < 0 ? NULL : hdf_get_text(file.id, "format");
    bool is_ours = format && strcmp(format, STUDY_FORMAT) == 0;
    free(format);
    hdf_close_file(&file);
    return hdf_leave(&guard, is_ours);
}

bool study_header_share(Team *team, StudyHeader *header, Error *error)
{
    bool is_root = team_is_root(team), ok = true;
    int64_t config_bytes = is_root ? (int64_t)strlen(header->provenance.config) + 1 : 0;
    team_broadcast(team, &config_bytes, sizeof config_bytes);
    team_broadcast(team, header, sizeof *header);
    if (!is_root) {
        header->growth = NULL;
        header->pattern_digests = NULL;
        for (int64_t i = 0; i < header->lists.count; i++)
            header->lists.items[i].values = NULL;
        ok = (header->provenance.config = memory_allocate(1, config_bytes, error)) &&
             allocate_arrays(header, error);
    }
    if (!team_agree(team, ok, error))
        return false;
    team_broadcast(team, header->provenance.config, config_bytes);
    for (int64_t i = 0; i < array_count(header); i++)
        team_broadcast(team, array_at(header, i).data, array_at(header, i).bytes);
    return team_is_sound(team, error);
}

void study_header_free(StudyHeader *header)
{
    provenance_free(&header->provenance);
    lists_free(&header->lists);
    free(header->growth);
    free(header->pattern_digests);
    *header = (StudyHeader){0};
}
