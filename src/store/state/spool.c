/* A spool's thread runs twice: first it writes and syncs the parts, and later it reads them back. */
#include "spool.h"

#include "base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void note_result(Spool *spool, bool ok)
{
    if (!ok && !spool->fault)
        spool->fault = errno;
    spool->last_progress = clock_seconds();
}

static void open_draft(Spool *spool)
{
    if (!spool->file.is_open && !spool->fault)
        note_result(spool,
                    shared_file_open(&spool->file, draft_path(&spool->draft).text, spool->has_company));
}

Spool spool_create(const FileDraft *draft, bool has_company, Pages copy)
{
    return (Spool){.draft = *draft, .has_company = has_company, .copy = copy};
}

static bool is_large_and_unbroken(const FilePart *part)
{
    return divide_up(part->region.columns, 8) == part->pitch &&
           region_bytes(part->region) >= LEAST_DIRECT_BYTES;
}

static void write_bytes(Spool *spool, const uint8_t *bytes, int64_t count, int64_t offset)
{
    if (!spool->fault && count)
        note_result(spool, shared_file_write(&spool->file, bytes, count, offset));
}

static void write_gathered(Spool *spool, Gathered *gathered)
{
    write_bytes(spool, gathered->bytes, gathered->count, gathered->offset);
    gathered->count = 0;
}

/* Short pieces that follow each other in the file are written together, since on NFS each write waits for the
 * server's disk. */
static void write_piece(Spool *spool, int bitplane, const uint8_t *bytes, int64_t count, int64_t offset)
{
    enum { GATHERED_BYTES = LEAST_DIRECT_BYTES / 2 };
    Gathered *gathered = &spool->gathered[bitplane];
    if (offset != gathered->offset + gathered->count || gathered->count + count > GATHERED_BYTES)
        write_gathered(spool, gathered);
    if (count < GATHERED_BYTES && !gathered->bytes)
        gathered->bytes = malloc(GATHERED_BYTES);
    if (count >= GATHERED_BYTES || !gathered->bytes) {
        write_bytes(spool, bytes, count, offset);
        return;
    }
    gathered->offset = offset - gathered->count;
    memcpy(gathered->bytes + gathered->count, bytes, (size_t)count);
    gathered->count += count;
}

/* Reads a part into `target`, or writes the part if `target` is NULL. Rows that follow each other in the file
 * go in one piece. */
static void transfer(Spool *spool, const FilePart *part, uint8_t *target)
{
    int64_t width = divide_up(part->region.columns, 8), all = region_bytes(part->region);
    int64_t length = width == part->pitch ? all : width;
    for (int64_t done = 0, at = part->offset; !spool->fault && done < all; done += length, at += part->pitch)
        if (target)
            note_result(spool, shared_file_read(&spool->file, target + done, length, at));
        else
            write_piece(spool, part->bitplane, part->bytes + done, length, at);
}

void spool_put(Spool *spool, FilePart part)
{
    if (spool->fault || region_is_empty(part.region))
        return;
    if (!RESERVE(&(Error){0}, spool->parts, spool->room, spool->count + 1)) {
        spool->fault = ENOMEM;
        return;
    }
    checksum_add_bitplane(&spool->sums[part.layer], part.bytes, part.region, part.bitplane);
    int64_t bytes = region_bytes(part.region), place = spool->copied_bytes;
    /* A part can bypass the system's cache only if it has the same offset within a page as in the file. */
    if (is_large_and_unbroken(&part))
        place += wrap64(part.offset - place, DIRECT_PAGE_BYTES);
    if (place + bytes <= spool->copy.bytes) {
        uint8_t *copied = (uint8_t *)spool->copy.words + place;
        memcpy(copied, part.bytes, (size_t)bytes);
        part.bytes = copied;
        spool->copied_bytes = place + bytes;
    } else {
        heartbeat_at_file(spool->draft.path.text);
        open_draft(spool);
        transfer(spool, &part, NULL);
        part.bytes = NULL;
    }
    spool->parts[spool->count++] = part;
}

static void *end_work(Spool *spool)
{
    note_result(spool, shared_file_close(&spool->file));
    spool->seconds += clock_seconds();
    spool->is_busy = false;
    latch_set(&spool->has_ended);
    return NULL;
}

static void *write_parts(void *context)
{
    Spool *spool = context;
    open_draft(spool);
    for (const FilePart *part = spool->parts; part != spool->parts + spool->count; part++)
        if (part->bytes)
            transfer(spool, part, NULL);
    for (int bitplane = 0; bitplane < MAX_BITPLANES; bitplane++)
        write_gathered(spool, &spool->gathered[bitplane]);
    note_result(spool, spool->fault || shared_file_sync(&spool->file));
    return end_work(spool);
}

static void *read_parts(void *context)
{
    Spool *spool = context;
    int64_t most_bytes = 0;
    for (int64_t i = 0; i < spool->count; i++)
        most_bytes = max64(most_bytes, region_bytes(spool->parts[i].region));
    uint8_t *pages =
        aligned_alloc(DIRECT_PAGE_BYTES, (size_t)round_up(most_bytes + DIRECT_PAGE_BYTES, DIRECT_PAGE_BYTES));
    note_result(spool, pages != NULL);
    open_draft(spool);
    note_result(spool, spool->fault || path_sync_and_uncache(spool->file.path.text));
    memset(spool->sums, 0, sizeof spool->sums);
    for (int64_t i = 0; pages && !spool->fault && i < spool->count; i++) {
        const FilePart *part = &spool->parts[i];
        uint8_t *bytes = pages + part->offset % DIRECT_PAGE_BYTES;
        transfer(spool, part, bytes);
        checksum_add_bitplane(&spool->sums[part->layer], bytes, part->region, part->bitplane);
    }
    free(pages);
    return end_work(spool);
}

/* Starts a thread on the work. If no thread can be started, the caller does the work at once, so that the
 * state is not lost. */
static void start_work(Spool *spool, void *(*work)(void *spool))
{
    spool->last_progress = clock_seconds();
    spool->seconds -= spool->last_progress;
    spool->is_busy = true;
    latch_create(&spool->has_ended);
    spool->has_thread = thread_start(&spool->thread, work, spool, &(Error){0});
    if (spool->has_thread)
        return;
    work(spool);
    latch_destroy(&spool->has_ended);
}

void spool_start_writing(Spool *spool)
{
    start_work(spool, write_parts);
}

void spool_start_reading(Spool *spool)
{
    start_work(spool, read_parts);
}

/* Waits for the thread. A heartbeat is given only when the thread has made progress, so that the watchdog
 * notices a stuck disk. */
static void join_thread(Spool *spool)
{
    double seen = -1;
    do {
        if (seen != spool->last_progress) {
            seen = spool->last_progress;
            heartbeat_at_file(spool->draft.path.text);
        }
    } while (!latch_wait(&spool->has_ended, 0.01));
    (void)pthread_join(spool->thread, NULL); /* fails only for a thread that does not exist */
    latch_destroy(&spool->has_ended);
    spool->has_thread = false;
}

bool spool_wait(Spool *spool, Error *error)
{
    if (spool->has_thread)
        join_thread(spool);
    heartbeat();
    errno = spool->fault;
    return !spool->fault || fail_errno(error, "cannot write %s", spool->draft.path.text);
}

void spool_close(Spool *spool)
{
    (void)spool_wait(spool, &(Error){0});
    (void)shared_file_close(&spool->file); /* it is still open only if the state has been given up */
    for (int bitplane = 0; bitplane < MAX_BITPLANES; bitplane++)
        free(spool->gathered[bitplane].bytes);
    free(spool->parts);
}
