#include "spool.h"

#include "base/clock.h"
#include "base/heartbeat.h"
#include "base/ticker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void note_result(Spool *spool, bool ok)
{
    if (!ok && !spool->fault)
        spool->fault = errno;
    spool->last_progress = clock_seconds();
}

static void open_partial(Spool *spool, int flags)
{
    spool->descriptor = open(path_partial(spool->path.text).text, flags | O_CLOEXEC | O_NOFOLLOW);
    note_result(spool, spool->descriptor >= 0);
}

static void close_partial(Spool *spool)
{
    note_result(spool, spool->descriptor < 0 || close(spool->descriptor) == 0);
    spool->descriptor = -1;
}

void spool_open(Spool *spool)
{
    heartbeat_at_file(spool->path.text);
    open_partial(spool, O_WRONLY);
}

/* Reads into `target` if there is one, and else writes. Rows that touch in the file go in one call. */
static void transfer(Spool *spool, const Parcel *parcel, uint8_t *target)
{
    int64_t width = divide_up(parcel->region.columns, 8), all = region_bytes(parcel->region);
    int64_t length = width == parcel->pitch ? all : width;
    for (int64_t done = 0, at = parcel->offset; !spool->fault && done < all;
         done += length, at += parcel->pitch)
        note_result(spool, target ? read_at(spool->descriptor, target + done, length, at)
                                  : write_at(spool->descriptor, parcel->bytes + done, length, at));
}

void spool_put(Spool *spool, Parcel parcel)
{
    if (spool->fault || region_is_empty(parcel.region))
        return;
    Parcel *parcels = memory_make_room(spool->parcels, spool->count, &spool->room, sizeof parcel);
    if (!parcels) {
        spool->fault = ENOMEM;
        return;
    }
    checksum_add_plane(&spool->sums[parcel.layer], parcel.bytes, parcel.region, parcel.plane);
    int64_t bytes = region_bytes(parcel.region);
    if (spool->copied_bytes + bytes <= spool->copy.bytes) {
        parcel.bytes =
            memcpy((uint8_t *)spool->copy.words + spool->copied_bytes, parcel.bytes, (size_t)bytes);
        spool->copied_bytes += bytes;
    } else {
        heartbeat_at_file(spool->path.text);
        transfer(spool, &parcel, NULL);
        parcel.bytes = NULL;
    }
    (spool->parcels = parcels)[spool->count++] = parcel;
}

static void *end_work(Spool *spool)
{
    close_partial(spool);
    spool->seconds += clock_seconds();
    spool->is_busy = false;
    return NULL;
}

/* Every rank syncs, since one alone cannot sync what other hosts have cached. */
static void *write_parcels(void *context)
{
    Spool *spool = context;
    for (const Parcel *parcel = spool->parcels; parcel != spool->parcels + spool->count; parcel++)
        if (parcel->bytes)
            transfer(spool, parcel, NULL);
    note_result(spool, spool->fault || descriptor_sync(spool->descriptor));
    return end_work(spool);
}

/* The file is opened anew, which makes NFS look at what other hosts have written. */
static void *read_parcels(void *context)
{
    Spool *spool = context;
    int64_t most_bytes = 0;
    for (int64_t i = 0; i < spool->count; i++)
        most_bytes = max64(most_bytes, region_bytes(spool->parcels[i].region));
    uint8_t *bytes = malloc((size_t)most_bytes + 1);
    note_result(spool, bytes != NULL);
    open_partial(spool, O_RDONLY);
    memset(spool->sums, 0, sizeof spool->sums);
    for (int64_t i = 0; bytes && !spool->fault && i < spool->count; i++) {
        const Parcel *parcel = &spool->parcels[i];
        transfer(spool, parcel, bytes);
        checksum_add_plane(&spool->sums[parcel->layer], bytes, parcel->region, parcel->plane);
    }
    free(bytes);
    return end_work(spool);
}

/* A state must not be lost for want of a thread, so the caller then does the work. */
static void start_work(Spool *spool, void *(*work)(void *spool))
{
    spool->last_progress = clock_seconds();
    spool->seconds -= spool->last_progress;
    spool->is_busy = true;
    spool->has_thread = thread_start(&spool->thread, work, spool, &(Error){0});
    if (!spool->has_thread)
        work(spool);
}

void spool_start_writing(Spool *spool)
{
    start_work(spool, write_parcels);
}

void spool_start_reading(Spool *spool)
{
    start_work(spool, read_parcels);
}

bool spool_wait(Spool *spool, Error *error)
{
    for (double seen = -1; spool->has_thread;) {
        if (seen != spool->last_progress) {
            seen = spool->last_progress;
            heartbeat_at_file(spool->path.text);
        }
        spool->has_thread = !thread_join_within(spool->thread, 0.01);
    }
    heartbeat();
    errno = spool->fault;
    return !spool->fault || fail_errno(error, "cannot write %s", spool->path.text);
}

void spool_close(Spool *spool)
{
    (void)spool_wait(spool, &(Error){0});
    close_partial(spool);
    free(spool->parcels);
}
