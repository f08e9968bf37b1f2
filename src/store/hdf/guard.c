/* Keeps the reason for which an HDF5 call failed.
 *
 * HDF5 clears its stack of errors at the next call, which is usually one that tidies up. So a guard installs
 * an error handler that copies the reason at once. The guard is that handler's argument, which is how the
 * functions here find it without a global variable. */
#include "hdf.h"

#include "base/arithmetic.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool hdf_is_storage_fault(int number)
{
    return number == ENOSPC || number == EDQUOT || number == EIO || number == EFBIG || number == EROFS ||
           number == ESTALE || number == ESHUTDOWN || number == EREMOTEIO;
}

/* The first fault is kept, since whatever fails after it follows from it. */
static void note_fault(HdfGuard *guard, int number)
{
    if (guard->fault)
        return;
    guard->fault = number;
    (void)snprintf(guard->cause, sizeof guard->cause, "%s", strerror(number));
}

/* HDF5 puts the errno of a failed system call into the text of the entry. */
static herr_t note_entry(unsigned depth, const H5E_error2_t *entry, void *context)
{
    static const char label[] = "errno = ";
    HdfGuard *guard = context;
    const char *number = entry->desc ? strstr(entry->desc, label) : NULL;
    if (number)
        note_fault(guard, (int)max64(1, strtol(number + strlen(label), NULL, 10)));
    else if (depth == 0 && entry->desc && !guard->fault)
        (void)snprintf(guard->cause, sizeof guard->cause, "%s", entry->desc);
    return 0;
}

/* MPI-IO keeps the system's reason to itself, but it is still in errno. So is that of a failed malloc. */
static herr_t note_failure(hid_t stack, void *guard)
{
    if (hdf_is_storage_fault(errno) || errno == EACCES || errno == ENOMEM)
        note_fault(guard, errno);
    return H5Ewalk2(stack, H5E_WALK_UPWARD, note_entry, guard);
}

/* If the handler cannot be changed, HDF5 has not started, and the next call fails too. */
void hdf_enter(HdfGuard *guard)
{
    *guard = (HdfGuard){.cause = "HDF5 gives no reason", .has_new_handler = true};
    (void)H5Eauto_is_v2(H5E_DEFAULT, &guard->has_new_handler);
    if (guard->has_new_handler)
        (void)H5Eget_auto2(H5E_DEFAULT, &guard->handler, &guard->argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eget_auto1(&guard->old_handler, &guard->argument);
#endif
    (void)H5Eset_auto2(H5E_DEFAULT, note_failure, guard);
    errno = 0;
}

bool hdf_leave(const HdfGuard *guard, bool result)
{
    if (guard->has_new_handler)
        (void)H5Eset_auto2(H5E_DEFAULT, guard->handler, guard->argument);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    else
        (void)H5Eset_auto1(guard->old_handler, guard->argument);
#endif
    return result;
}

static HdfGuard *present_guard(void)
{
    H5E_auto2_t handler = NULL;
    void *guard = NULL;
    if (H5Eget_auto2(H5E_DEFAULT, &handler, &guard) < 0)
        return NULL;
    assert(handler == note_failure);
    return guard;
}

void hdf_note_fault(int number)
{
    HdfGuard *guard = present_guard();
    if (guard)
        note_fault(guard, number);
}

int hdf_fault(void)
{
    const HdfGuard *guard = present_guard();
    return guard ? guard->fault : ENOMEM;
}

void hdf_report(Error *error, const char *doing, const char *path)
{
    const HdfGuard *guard = present_guard();
    error_set(error, STATUS_FAILED, "%s %s: %s", doing, path, guard ? guard->cause : "HDF5 did not start");
}
