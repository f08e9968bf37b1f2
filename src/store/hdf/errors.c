/* Keeps a file's first failure, and tells corrupt content from an error of the system. */
#include "call.h"

#include "base/heartbeat.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void note_failure(HdfFile *file, Verdict verdict, const char *reason)
{
    if (!hdf_ok(file))
        return;
    const char *path = file->path.text;
    file->verdict = verdict;
    if (hdf_is_writing(file))
        error_set(&file->error, STATUS_FAILED, "cannot write %s: %s", path, reason);
    else if (verdict == FILE_UNREADABLE)
        error_set(&file->error, STATUS_FAILED, "cannot read %s: %s", path, reason);
    else if (verdict == FILE_CORRUPT)
        error_set(&file->error, STATUS_FAILED, "%s is corrupt: %s", path, reason);
    else
        error_set(&file->error, STATUS_BAD_INPUT, "cannot use %s: %s", path, reason);
}

void hdf_refuse(HdfFile *file, Verdict verdict, const char *format, ...)
{
    char reason[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    format_into(reason, sizeof reason, format, arguments);
    va_end(arguments);
    note_failure(file, verdict, reason);
}

void hdf_fail_errno(HdfFile *file, int number)
{
    if (hdf_ok(file))
        file->fault = number;
    note_failure(file, FILE_UNREADABLE, strerror(number));
}

bool hdf_forgive_corruption(HdfFile *file)
{
    if (file->verdict != FILE_CORRUPT)
        return false;
    file->verdict = FILE_GOOD;
    file->error.status = STATUS_OK;
    file->all_know_of_failure = false;
    return true;
}

void *hdf_allocate(HdfFile *file, int64_t count, int64_t item_bytes)
{
    void *memory = hdf_ok(file) ? calloc((size_t)count + 1, (size_t)item_bytes) : NULL;
    if (!memory)
        hdf_fail_errno(file, ENOMEM);
    return memory;
}

bool errno_is_from_storage(int number)
{
    return errno_means_full(number) || number == EIO || number == EFBIG || number == EROFS ||
           number == ESTALE || number == ESHUTDOWN || number == EREMOTEIO;
}

static herr_t find_innermost(unsigned depth, const H5E_error2_t *entry, void *innermost)
{
    if (depth == 0 && entry->desc)
        *(H5E_error2_t *)innermost = *entry;
    return 0;
}

/* Whether HDF5 read the file's bytes and found fault with them. This goes by the part of HDF5 in which the
 * failure began. */
static bool blames_content(const H5E_error2_t *cause)
{
    hid_t part = cause->maj_num;
    return part > 0 && part != H5E_IO && part != H5E_VFL && part != H5E_RESOURCE && part != H5E_PLUGIN &&
           part != H5E_PLINE && cause->min_num != H5E_CANTOPENFILE && cause->min_num != H5E_BADFILE;
}

/* HDF5 calls this as soon as one of its calls has failed. It decides whether the file is corrupt or only
 * unreadable. hdf_enter has cleared errno, so a value in errno shows that a system call failed. There are two
 * exceptions. MPI leaves harmless values in errno, so in a shared file only some values count. And after a
 * failure HDF5 may look for other files, such as plug-ins or the time zone, so ENOENT says nothing if the
 * file exists. */
static herr_t on_failure(hid_t stack, void *context)
{
    HdfFile *file = context;
    int number = errno;
    H5E_error2_t cause = {.desc = "no reason"};
    (void)H5Ewalk2(stack, H5E_WALK_UPWARD, find_innermost, &cause);
    if (file->is_shared ? !errno_is_from_storage(number) && number != EACCES && number != ENOMEM : !number)
        hdf_reject(file, "HDF5 says: %s", cause.desc);
    else if (number == ENOENT && (file->id > 0 || access(file->path.text, F_OK) == 0 || errno != ENOENT))
        hdf_refuse(file, blames_content(&cause) ? FILE_CORRUPT : FILE_UNREADABLE, "HDF5 says: %s",
                   cause.desc);
    else
        hdf_fail_errno(file, number);
    return 0;
}

HdfHandler hdf_enter(HdfFile *file)
{
    heartbeat_at_file(file->path.text);
    HdfHandler before = {.is_new_style = true};
    (void)H5Eauto_is_v2(H5E_DEFAULT, &before.is_new_style);
    if (before.is_new_style)
        (void)H5Eget_auto2(H5E_DEFAULT, &before.handler, &before.argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eget_auto1(&before.old_style_handler, &before.argument);
#endif
    if (H5Eset_auto2(H5E_DEFAULT, on_failure, file) < 0)
        note_failure(file, FILE_UNREADABLE, "HDF5 did not start");
    errno = 0;
    return before;
}

void hdf_leave(HdfHandler before)
{
    if (before.is_new_style)
        (void)H5Eset_auto2(H5E_DEFAULT, before.handler, before.argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eset_auto1(before.old_style_handler, before.argument);
#endif
    heartbeat();
}

void store_silence_library(void)
{
    (void)H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

bool hdf_agree(HdfFile *file, Error *error)
{
    if (file->team && !file->all_know_of_failure) {
        Error own = file->error;
        /* A failure inside MPI-IO can leave the other ranks waiting there. */
        if (!team_all_ok(file->team, hdf_ok(file), file->is_shared, &file->error)) {
            file->all_know_of_failure = true;
            if (team_agree(file->team, file->verdict != FILE_UNREADABLE, &own)) {
                file->verdict = file->verdict == FILE_GOOD ? FILE_CORRUPT : file->verdict;
            } else {
                file->verdict = FILE_UNREADABLE;
                file->error = own;
            }
        }
    }
    return error_check(&file->error, error);
}
