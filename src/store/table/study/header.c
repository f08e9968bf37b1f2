/* What study.h5 says about the study itself: its settings, its lists, and the order of its members. */
#include "header.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const ResultField RESULT_FIELDS[RESULT_FIELD_COUNT] = {
    {"check", offsetof(MemberResult, check)},
    {"rows", offsetof(MemberResult, rows)},
    {"columns", offsetof(MemberResult, columns)},
    {"generation", offsetof(MemberResult, generation)},
    {"population", offsetof(MemberResult, population)},
    {"checksum", offsetof(MemberResult, checksum)},
    {"ending", offsetof(MemberResult, ending)},
    {"settled_generation", offsetof(MemberResult, settled_generation)},
    {"settled_period", offsetof(MemberResult, settled_period)},
    {"samples", offsetof(MemberResult, samples)},
    {"population_sum", offsetof(MemberResult, population_sum)},
    {"changes_sum", offsetof(MemberResult, changes_sum)},
    {"points", offsetof(MemberResult, points)},
    {"census_start", offsetof(MemberResult, census_start)},
    {"census_bytes", offsetof(MemberResult, census_bytes)},
};

/* The version of the definitions of a member's results. Release 1.2.0 had version 1, and did not write this
 * attribute. */
enum { DEFINITIONS = 2 };

TableFile study_layout(const StudyHeader *header)
{
    const Column columns[MEMBER_COLUMNS] = {
        [MEMBER_RESULT] = {"members", 2, .row.rows = RESULT_FIELD_COUNT},
        [MEMBER_CHOICES] = {"choices", 2, .row.rows = study_width(header)},
        [MEMBER_POPULATION] = {"population", 2, .row.rows = header->points, .may_widen = true},
        [MEMBER_CHANGES] = {"changes", 2, .row.rows = header->points, .may_widen = true},
        [MEMBER_EXTRA_CHECK] = {"checks/extra", .dimensions = 1},
        [MEMBER_LAST_POPULATION] = {"extra/last_population", .dimensions = 1},
        [MEMBER_LAST_CHANGES] = {"extra/last_changes", .dimensions = 1},
        [MEMBER_CHANGES_SQUARES] = {"extra/changes_squares", 2, .row.rows = 2},
        [MEMBER_DAMAGE] = {"extra/damage", 2, .row.rows = header->points, .may_widen = true},
        [MEMBER_LAST_DAMAGE] = {"extra/last_damage", .dimensions = 1},
        [MEMBER_LIFESPAN] = {"extra/lifespan", .dimensions = 1},
        [MEMBER_GROWTH] = {"extra/growth", 2, .row.rows = 3},
    };
    TableFile file = {.tables = {{.capacity = header->members}, {.capacity = header->census_room}}};
    for (MemberColumn i = 0; i < MEMBER_COLUMNS; i++) {
        bool applies = true;
        if (i == MEMBER_DAMAGE || i == MEMBER_LAST_DAMAGE)
            applies = header->has_damage;
        else if (i == MEMBER_LIFESPAN || i == MEMBER_GROWTH)
            applies = header->has_plane;
        Column column = applies ? columns[i] : (Column){0};
        column.is_optional = i >= MEMBER_EXTRA_CHECK;
        column.blank = column.is_optional ? -1 : 0;
        table_add(&file.tables[TABLE_MEMBERS], column);
    }
    table_add(&file.tables[TABLE_CENSUS], (Column){"census", 1, .holds_bytes = true});
    return file;
}

static int64_t pattern_count(const StudyHeader *header)
{
    return lists_length(&header->lists, SETTING(start.pattern));
}

static int64_t growth_bytes(const StudyHeader *header)
{
    return 8 * header->steps * study_width(header);
}

static uLong add_list_to_crc(uLong sum, const List *list)
{
    return crc32_z(sum, (const Bytef *)list->values, (size_t)list_bytes(list));
}

static int64_t lists_checksum(const StudyHeader *header)
{
    uLong sum = crc32_z(0, (const Bytef *)header->growth, (size_t)growth_bytes(header));
    sum = crc32_z(sum, (const Bytef *)header->pattern_digests, 8 * (size_t)pattern_count(header));
    for (int64_t i = 0; i < header->lists.count; i++)
        sum = add_list_to_crc(sum, &header->lists.items[i]);
    return (int64_t)sum;
}

int64_t study_file_bytes(const StudyHeader *header)
{
    int64_t bytes =
        growth_bytes(header) + 8 * (pattern_count(header) + header->points) + list_bytes(&header->models);
    for (int64_t i = 0; i < header->lists.count; i++)
        bytes += list_bytes(&header->lists.items[i]);
    TableFile layout = study_layout(header);
    return header->provenance.has_tally ? bytes : saturating_add(bytes, table_file_bytes(&layout));
}

static ShortText list_path(const List *list)
{
    return short_text("lists/%s", list_setting(list)->name);
}

static void name_axes(HdfFile *file, const HdfDataset *dataset, const char *first, const char *second)
{
    for (int axis = 0; axis < dataset->dimensions; axis++)
        hdf_name_axis(file, dataset, axis, axis ? second : first);
}

static void put_lists(HdfFile *file, const StudyHeader *header)
{
    char names[MOST_LISTS * sizeof(ShortText)] = "", *end = names;
    hdf_create_group(file, "lists");
    for (const List *list = header->lists.items; list < header->lists.items + header->lists.count; list++) {
        if (list->spans)
            hdf_put_array(file, list_path(list).text, HDF_UINT64, 2, (int64_t[]){list->spans, 2},
                          list->values);
        else
            hdf_put_array(file, list_path(list).text, (HdfType)list->width, 1, &list->count, list->values);
        end = stpcpy(stpcpy(end, end > names ? " " : ""), list_setting(list)->name);
    }
    hdf_put_text(file, "lists", names);
    hdf_put_number(file, "lists_checksum", lists_checksum(header));
    HdfDataset growth = hdf_put_array(file, "growth", HDF_INT64, 2,
                                      (int64_t[]){header->steps, study_width(header)}, header->growth);
    name_axes(file, &growth, "step", "list");
    int64_t patterns = pattern_count(header);
    HdfDataset digests =
        hdf_put_array(file, "pattern_checksums", HDF_UINT64, 1, &patterns, header->pattern_digests);
    name_axes(file, &digests, "pattern", NULL);
    const List *models = &header->models;
    HdfDataset texts = hdf_put_array(file, "models", (HdfType)models->width, 2,
                                     (int64_t[]){patterns, models->count / patterns}, models->values);
    name_axes(file, &texts, "pattern", "rule");
    hdf_put_number(file, "models_checksum", (int64_t)add_list_to_crc(0, models));
    hdf_put_number(file, header->every < 0 ? "per_decade" : "every", llabs(header->every));
}

static void put_field_names(HdfFile *file)
{
    char names[RESULT_FIELD_COUNT * sizeof(ShortText)], *end = names;
    for (int i = 0; i < RESULT_FIELD_COUNT; i++)
        end = stpcpy(end, short_text("%s%s", i ? " " : "", RESULT_FIELDS[i].name).text);
    hdf_put_text(file, "fields", names);
}

static void put_generations(HdfFile *file, const StudyHeader *header)
{
    int64_t *generations = hdf_allocate(file, header->points, sizeof *generations);
    for (int64_t i = 0; generations && i < header->points; i++)
        generations[i] = schedule_at(header->every, i);
    HdfDataset scale = hdf_put_array(file, "generation", HDF_INT64, 1, &header->points, generations);
    hdf_make_scale(file, &scale, "generation");
    free(generations);
}

/* The tables come last, so that a file that is cut short still says what it holds. */
bool study_header_write(const FileDraft *draft, const StudyHeader *header, Error *error)
{
    TableFile file = study_layout(header);
    hdf_create(&file.hdf, draft, STUDY_FORMAT, &header->provenance, study_file_bytes(header));
    put_field_names(&file.hdf);
    hdf_put_number(&file.hdf, "definitions", DEFINITIONS);
    put_lists(&file.hdf, header);
    put_generations(&file.hdf, header);
    table_file_create(&file);
    for (MemberColumn i = 0; i < MEMBER_COLUMNS; i++) {
        const Column *column = &file.tables[TABLE_MEMBERS].columns[i];
        const char *across = i == MEMBER_RESULT    ? "field"
                             : i == MEMBER_CHOICES ? "list"
                             : i == MEMBER_GROWTH  ? "number"
                                                   : "half";
        if (column->name)
            name_axes(&file.hdf, &column->data, "member", column->may_widen ? "generation" : across);
    }
    name_axes(&file.hdf, &file.tables[TABLE_CENSUS].columns[0].data, "byte", NULL);
    return hdf_close_draft(&file.hdf, error);
}

bool study_tally_write(const FileDraft *draft, const StudyHeader *header, const char *tally, Error *error)
{
    HdfFile file;
    int64_t bytes = (int64_t)strlen(tally);
    hdf_create(&file, draft, STUDY_FORMAT, &header->provenance, study_file_bytes(header) + bytes);
    put_lists(&file, header);
    hdf_put_number(&file, "tally_checksum", (int64_t)crc32_z(0, (const Bytef *)tally, (size_t)bytes));
    hdf_put_array(&file, "tally", HDF_BYTE, 1, &bytes, tally);
    return hdf_close_draft(&file, error);
}

bool study_tally_read(const char *path, char **tally, Error *error)
{
    HdfFile file;
    hdf_open(&file, path, HDF_READ_APART, NULL);
    HdfDataset dataset = hdf_open_dataset(&file, "tally", HDF_BYTE, 1);
    int64_t bytes = dataset.shape[0], checksum = hdf_get_number(&file, "tally_checksum");
    *tally = hdf_allocate(&file, saturating_add(bytes, 1), 1);
    hdf_read(&file, &dataset, (HdfBox){.count = {bytes}}, *tally);
    if (hdf_ok(&file) && checksum != (int64_t)crc32_z(0, (const Bytef *)*tally, (size_t)bytes))
        hdf_reject(&file, "its totals do not match their checksum");
    return hdf_close(&file, error);
}

static void get_texts(HdfFile *file, const char *name, int dimensions, List *list)
{
    HdfDataset dataset = hdf_open_dataset(file, name, HDF_ANY_TEXT, dimensions);
    list->count = dataset.shape[0] * (dimensions > 1 ? dataset.shape[1] : 1);
    list->width = dataset.type;
    list->values = hdf_get_array(file, &dataset);
}

static void get_spans(HdfFile *file, List *list)
{
    HdfDataset dataset = hdf_open_dataset(file, list_path(list).text, HDF_UINT64, 2);
    if (dataset.shape[0] < 1 || dataset.shape[1] != 2)
        hdf_reject(file, "its seeds make no sense");
    list->values = hdf_get_array(file, &dataset);
    list->spans = hdf_ok(file) ? dataset.shape[0] : 0;
    Spans spans = list_spans(list);
    list->count = spans_total(&spans);
}

static void get_lists(HdfFile *file, StudyHeader *header)
{
    char *names = hdf_get_text(file, "lists"), *rest = NULL;
    Lists *lists = &header->lists;
    for (char *name = names ? strtok_r(names, " ", &rest) : NULL; name; name = strtok_r(NULL, " ", &rest)) {
        const Setting *setting = setting_find("", name, &(Error){0});
        if (!setting || lists->count == MOST_LISTS)
            break;
        List *list = &lists->items[lists->count++];
        list->setting = setting - setting_table;
        if (header->provenance.has_tally && setting == SETTING(start.seed))
            get_spans(file, list);
        else
            get_texts(file, list_path(list).text, 1, list);
    }
    free(names);
    HdfDataset growth = hdf_open_dataset(file, "growth", HDF_INT64, 2);
    HdfDataset digests = hdf_open_dataset(file, "pattern_checksums", HDF_UINT64, 1);
    header->steps = growth.shape[0];
    header->growth = hdf_get_array(file, &growth);
    header->pattern_digests = hdf_get_array(file, &digests);
    int64_t checksum = hdf_get_number(file, "lists_checksum");
    if (hdf_ok(file) && (growth.shape[1] != study_width(header) ||
                         digests.shape[0] != pattern_count(header) || checksum != lists_checksum(header)))
        hdf_reject(file, "its lists do not match their checksum");
    if (!hdf_has_attribute(file, "models_checksum"))
        return;
    get_texts(file, "models", 2, &header->models);
    if (hdf_get_number(file, "models_checksum") != (int64_t)add_list_to_crc(0, &header->models))
        hdf_reject(file, "its models do not match their checksum");
}

/* Whether the file is whole, and has all columns as contiguous datasets, so that it can be written as it
 * is. */
static bool is_writable_in_place(const char *path, const StudyHeader *header)
{
    TableFile file = study_layout(header);
    table_file_open(&file, path, HDF_READ_APART, NULL);
    bool is_writable = true;
    for (const Table *table = file.tables; table < file.tables + MOST_TABLES; table++)
        for (int i = 0; i < table->count; i++)
            is_writable &= !table->columns[i].name ||
                           (table->columns[i].data.dimensions && !table->columns[i].data.is_chunked);
    return hdf_close(&file.hdf, &(Error){0}) && is_writable;
}

bool study_header_read(const char *path, StudyHeader *header, Error *error)
{
    *header = (StudyHeader){0};
    HdfFile file;
    hdf_open(&file, path, HDF_READ_CUT, NULL);
    hdf_get_provenance(&file, STUDY_FORMAT, &header->provenance);
    get_lists(&file, header);
    header->every = hdf_has_attribute(&file, "every") ? hdf_get_number(&file, "every")
                                                      : -hdf_get_number(&file, "per_decade");
    if (!header->steps || header->every == NEVER || !schedule_is_valid(header->every))
        hdf_reject(&file, "its attributes make no sense");
    header->members = 1;
    for (int64_t i = 0; hdf_ok(&file) && i < header->lists.count; i++)
        header->members = saturating_multiply(header->members,
                                              header->growth[(header->steps - 1) * header->lists.count + i]);
    if (header->provenance.has_tally)
        return hdf_close(&file, error);
    header->points = hdf_open_dataset(&file, "generation", HDF_INT64, 1).shape[0];
    header->members = hdf_open_dataset(&file, "members", HDF_INT64, 2).shape[0];
    header->has_old_definitions = !hdf_has_attribute(&file, "definitions");
    header->has_damage = hdf_has_dataset(&file, "extra/damage");
    header->has_plane = hdf_has_dataset(&file, "extra/lifespan");
    header->census_room = hdf_open_dataset(&file, "census", HDF_BYTE, 1).shape[0];
    TRY(hdf_close(&file, error));
    header->needs_copy = !is_writable_in_place(path, header);
    return true;
}

/* Collective. Gives all ranks a copy of rank 0's data, and returns this rank's copy. After a failure, *ok is
 * false on all ranks, and further calls send no data. */
static void *share(Team *team, void *data, int64_t bytes, bool *ok, Error *error)
{
    team_broadcast(team, &bytes, sizeof bytes);
    if (!team_is_root(team))
        data = *ok ? memory_allocate(1, bytes, error) : NULL;
    *ok = *ok && team_agree(team, data != NULL, error);
    if (*ok)
        team_broadcast(team, data, bytes);
    return data;
}

bool study_header_share(Team *team, StudyHeader *header, Error *error)
{
    bool ok = true;
    int64_t config_bytes = team_is_root(team) ? (int64_t)strlen(header->provenance.config) + 1 : 0;
    team_broadcast(team, header, sizeof *header);
    header->provenance.config = share(team, header->provenance.config, config_bytes, &ok, error);
    header->growth = share(team, header->growth, growth_bytes(header), &ok, error);
    header->pattern_digests = share(team, header->pattern_digests, 8 * pattern_count(header), &ok, error);
    header->models.values = share(team, header->models.values, list_bytes(&header->models), &ok, error);
    for (List *list = header->lists.items; list < header->lists.items + header->lists.count; list++)
        list->values = share(team, list->values, list_bytes(list), &ok, error);
    return ok && team_is_sound(team, error);
}

void study_header_free(StudyHeader *header)
{
    provenance_free(&header->provenance);
    lists_free(&header->lists);
    free(header->growth);
    free(header->pattern_digests);
    free(header->models.values);
    *header = (StudyHeader){0};
}
