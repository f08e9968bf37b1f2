/* Large parts go from the copy straight to the disk and back, where the file system allows that. Through
 * the system's cache they would take their memory a second time, and filling that costs more processor time
 * than all the rest of a state. */
#include "spool.h"

#include "base/clock.h"
#include "base/heartbeat.h"
#include "base/ticker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Direct transfers are of whole pages, both in memory and in the file. */
enum { PAGE_BYTES = 4096, LEAST_DIRECT_BYTES = 1 << 18 };

static void note_result(Spool *spool, bool ok)
{
    if (!ok && !spool->fault)
        spool->fault = errno;
    spool->last_progress = clock_seconds();
}

static void open_partial(Spool *spool, int flags, bool may_be_direct)
{
    Path partial = path_partial(spool->path.text);
    if (spool->descriptor < 0)
        spool->descriptor = open(partial.text, flags | O_CLOEXEC | O_NOFOLLOW);
    note_result(spool, spool->descriptor >= 0);
    if (may_be_direct && spool->copied_bytes >= LEAST_DIRECT_BYTES)
        spool->direct = open(partial.text, flags | O_DIRECT | O_CLOEXEC | O_NOFOLLOW);
}

static void close_descriptor(Spool *spool, int *descriptor)
{
    note_result(spool, *descriptor < 0 || close(*descriptor) == 0);
    *descriptor = -1;
}

static void close_partial(Spool *spool)
{
    close_descriptor(spool, &spool->direct);
    close_descriptor(spool, &spool->descriptor);
}

Spool spool_create(const char *path, Pages copy)
{
    return (Spool){.path = path_with_suffix(path, ""), .copy = copy, .descriptor = -1, .direct = -1};
}

/* Reads into `target` if there is one, and else writes. `done` bytes of the part come before these. */
static bool move_bytes(int descriptor, const FilePart *part, uint8_t *target, int64_t done, int64_t count,
                       int64_t offset)
{
    return target ? read_at(descriptor, target + done, count, offset)
                  : write_at(descriptor, part->bytes + done, count, offset);
}

static bool is_large_and_unbroken(const FilePart *part)
{
    return divide_up(part->region.columns, 8) == part->pitch &&
           region_bytes(part->region) >= LEAST_DIRECT_BYTES;
}

/* Returns whether it has dealt with the part, whose memory must lie on a page as it does in the file. */
static bool transfer_directly(Spool *spool, const FilePart *part, uint8_t *target)
{
    int64_t all = region_bytes(part->region), at = part->offset;
    int64_t head = wrap64(-at, PAGE_BYTES), tail = (at + all) % PAGE_BYTES;
    bool ok = move_bytes(spool->direct, part, target, head, all - head - tail, at + head);
    if (!ok && errno == EINVAL) { /* this file system has other rules for them */
        close_descriptor(spool, &spool->direct);
        return false;
    }
    note_result(spool, ok && move_bytes(spool->descriptor, part, target, 0, head, at) &&
                           move_bytes(spool->descriptor, part, target, all - tail, tail, at + all - tail));
    return true;
}

/* Rows that touch in the file go in one call. */
static void transfer(Spool *spool, const FilePart *part, uint8_t *target)
{
    if (spool->fault || (spool->direct >= 0 && part->bytes && is_large_and_unbroken(part) &&
                         transfer_directly(spool, part, target)))
        return;
    int64_t width = divide_up(part->region.columns, 8), all = region_bytes(part->region);
    int64_t length = width == part->pitch ? all : width;
    for (int64_t done = 0, at = part->offset; !spool->fault && done < all; done += length, at += part->pitch)
        note_result(spool, move_bytes(spool->descriptor, part, target, done, length, at));
}

void spool_put(Spool *spool, FilePart part)
{
    if (spool->fault || region_is_empty(part.region))
        return;
    if (!RESERVE(&(Error){0}, spool->parts, spool->room, spool->count + 1)) {
        spool->fault = ENOMEM;
        return;
    }
    checksum_add_plane(&spool->sums[part.layer], part.bytes, part.region, part.plane);
    int64_t bytes = region_bytes(part.region), place = spool->copied_bytes;
    if (is_large_and_unbroken(&part))
        place += wrap64(part.offset - place, PAGE_BYTES);
    if (place + bytes <= spool->copy.bytes) {
        part.bytes = memcpy((uint8_t *)spool->copy.words + place, part.bytes, (size_t)bytes);
        spool->copied_bytes = place + bytes;
    } else {
        heartbeat_at_file(spool->path.text);
        if (spool->descriptor < 0)
            open_partial(spool, O_WRONLY, false);
        transfer(spool, &part, NULL);
        part.bytes = NULL;
    }
    spool->parts[spool->count++] = part;
}

static void *end_work(Spool *spool)
{
    close_partial(spool);
    spool->seconds += clock_seconds();
    spool->is_busy = false;
    return NULL;
}

/* Every rank syncs, since one alone cannot sync what other hosts have cached. */
static void *write_parts(void *context)
{
    Spool *spool = context;
    open_partial(spool, O_WRONLY, true);
    for (const FilePart *part = spool->parts; part != spool->parts + spool->count; part++)
        if (part->bytes)
            transfer(spool, part, NULL);
    note_result(spool, spool->fault || descriptor_sync(spool->descriptor));
    return end_work(spool);
}

/* The file is opened anew, which makes NFS look at what other hosts have written. */
static void *read_parts(void *context)
{
    Spool *spool = context;
    int64_t most_bytes = 0;
    for (int64_t i = 0; i < spool->count; i++)
        most_bytes = max64(most_bytes, region_bytes(spool->parts[i].region));
    uint8_t *pages = aligned_alloc(PAGE_BYTES, (size_t)round_up(most_bytes + PAGE_BYTES, PAGE_BYTES));
    note_result(spool, pages != NULL);
    open_partial(spool, O_RDONLY, true);
    memset(spool->sums, 0, sizeof spool->sums);
    for (int64_t i = 0; pages && !spool->fault && i < spool->count; i++) {
        const FilePart *part = &spool->parts[i];
        uint8_t *bytes = pages + part->offset % PAGE_BYTES;
        transfer(spool, part, bytes);
        checksum_add_plane(&spool->sums[part->layer], bytes, part->region, part->plane);
    }
    free(pages);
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
    start_work(spool, write_parts);
}

void spool_start_reading(Spool *spool)
{
    start_work(spool, read_parts);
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
    free(spool->parts);
}
