/* A file is judged by its content: by the attribute `format` of an HDF5 file, and by typical lines of a text
 * file. */
#include "ownership.h"

#include "base/words.h"
#include "store/hdf/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char HDF5_START[] = "\x89HDF";
enum { MOST_TEXT_BYTES = 1 << 26 };

/* What an HDF5 file says of itself. */
typedef struct {
    bool is_corrupt; /* it begins as HDF5 files do, or with zeros, but cannot be opened */
    bool is_ours, is_study;
    int64_t members; /* of a study, or INT64_MAX if that cannot be read */
} Label;

static bool read_label(const char *path, Label *label, Error *error)
{
    char *start;
    TRY(file_read_text_if_any(path, 1, &start, error));
    *label =
        (Label){.is_corrupt = start && (!*start || starts_with(start, HDF5_START)), .members = INT64_MAX};
    free(start);
    if (!label->is_corrupt)
        return true;
    HdfFile file;
    hdf_open(&file, path, HDF_READ_CUT, NULL);
    bool has_format = hdf_has_attribute(&file, "format");
    label->is_corrupt = !hdf_ok(&file);
    char *format = has_format ? hdf_get_text(&file, "format") : NULL;
    label->is_ours = format && starts_with(format, "life-mpi ");
    label->is_study = format && strcmp(format, STUDY_FORMAT) == 0;
    free(format);
    if (label->is_study) {
        HdfDataset members = hdf_open_dataset(&file, "members", HDF_INT64, 2);
        label->members = hdf_ok(&file) ? members.shape[0] : INT64_MAX;
    }
    return hdf_close(&file, error) || file.verdict != FILE_UNREADABLE;
}

/* Finds out whether a text file begins with `start`, and contains both `part` and `other`. */
static bool text_has(const char *path, const char *start, const char *part, const char *other, bool *has,
                     Error *error)
{
    char *text;
    TRY(file_read_text_if_any(path, MOST_TEXT_BYTES, &text, error));
    *has = text && starts_with(text, start) && strstr(text, part) && strstr(text, other);
    free(text);
    return true;
}

static bool settings_are_ours(const char *directory, bool *are_ours, Error *error)
{
    return text_has(path_join(directory, SETTINGS_NAME).text, "[",
                    "\nmap_size = ", "\ncheckpoint_keep = ", are_ours, error);
}

static bool study_settings_have(const char *directory, const char *part, bool *has, Error *error)
{
    return text_has(path_join(directory, SETTINGS_NAME).text, "[", "\n[study]\n", part, has, error);
}

static bool holds_study_as(const char *directory, const char *name, bool *holds_study, Error *error)
{
    Path path = path_join(directory, name);
    FileStatus status;
    Label label = {0};
    *holds_study = false;
    TRY(file_status(path.text, &status, error));
    if (!status.exists || status.is_directory)
        return true;
    TRY(study_settings_have(directory, "", holds_study, error));
    TRY(*holds_study || read_label(path.text, &label, error));
    *holds_study |= label.is_study;
    return true;
}

bool directory_holds_study(const char *directory, bool *holds_study, Error *error)
{
    TRY(holds_study_as(directory, STUDY_NAME, holds_study, error));
    return *holds_study || holds_study_as(directory, STUDY_COPY_NAME, holds_study, error);
}

/* A member's directory looks like any other run's. It counts as somebody else's if the study beside it keeps
 * no runs, or has no such member. If there is no study, the job only gets this far after the user was told of
 * the directory and gave --overwrite. */
static bool member_run_is_ours(const char *directory, int64_t member, bool *is_ours, Error *error)
{
    Label study;
    bool holds_study, keeps_runs;
    TRY(directory_holds_study(directory, &holds_study, error));
    TRY(read_label(path_join(directory, STUDY_NAME).text, &study, error));
    TRY(study_settings_have(directory, "\nkeep_runs = yes\n", &keeps_runs, error));
    *is_ours = !holds_study || (keeps_runs && member < study.members);
    return true;
}

/* A draft may have been cut short anywhere, or may still be all zeros. So only its first byte is checked. */
static bool draft_is_ours(const char *path, NameKind kind, bool *is_ours, Error *error)
{
    char *start;
    TRY(file_read_text_if_any(path, 1, &start, error));
    const char *ours = kind == NAME_SUMMARY ? "{" : kind == NAME_SETTINGS ? "[" : HDF5_START;
    *is_ours = !start || !*start || *start == *ours;
    free(start);
    return true;
}

/* A link to a file is judged by that file, since removing the link leaves the file as it is. A link to a
 * directory is never ours, since we would remove what is in it. */
bool file_is_ours(const char *directory, Name name, bool *is_ours, Error *error)
{
    Path path = name_path(directory, name);
    struct stat own, target;
    *is_ours = lstat(path.text, &own) != 0;
    if (*is_ours)
        return errno_means_absent(errno) || fail_errno(error, "cannot read %s", path.text);
    if (name.kind == NAME_MEMBER_RUN)
        return !S_ISDIR(own.st_mode) || member_run_is_ours(directory, name.number, is_ours, error);
    if (name.is_draft)
        return !S_ISREG(own.st_mode) || draft_is_ours(path.text, name.kind, is_ours, error);
    if (stat(path.text, &target) != 0)
        return errno_means_absent(errno) || fail_errno(error, "cannot read %s", path.text);
    *is_ours = S_ISREG(target.st_mode) && target.st_size == 0;
    if (*is_ours || !S_ISREG(target.st_mode) || name.kind == NAME_STOP)
        return true;
    if (name.kind == NAME_SUMMARY)
        return text_has(path.text, "{\n  \"complete\": ", "\"stopped_by\"", "\"software_version\"", is_ours,
                        error);
    if (name.kind == NAME_SETTINGS)
        return settings_are_ours(directory, is_ours, error);
    Label label;
    TRY(read_label(path.text, &label, error));
    /* A corrupt file with a numbered name counts as ours, because nobody else is likely to use such a name.
     * But anyone might have a statistics.h5, so that needs our used.ini beside it. */
    if (label.is_corrupt &&
        (name.kind == NAME_STATISTICS || name_is_study(name) || name.kind == NAME_TIMINGS))
        return settings_are_ours(directory, is_ours, error);
    *is_ours = label.is_ours || label.is_corrupt;
    return true;
}

bool directory_check_is_no_link(const char *path, Error *error)
{
    struct stat status;
    return lstat(path, &status) != 0 || !S_ISLNK(status.st_mode) ||
           refuse(error, "%s is a link, and a study writes only inside its own directory. Remove the link",
                  path);
}
