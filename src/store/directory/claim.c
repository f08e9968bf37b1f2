/* A claim is a file that names the job that owns it. The owner locks the file, and rewrites it once a second.
 *
 * The lock shows whether the owner is alive, but only on the owner's own host. A cluster's locks may be local
 * to each node, or missing, and an NFS server keeps the lock of a node that has died. So from any other host,
 * the owner counts as dead once the file stops changing. The next job then makes a new file, so whatever the
 * old owner still writes goes nowhere. */
#include "claim.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/ticker.h"
#include "store/lookup.h"
#include "store/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The owner renews its claim every RENEWAL_SECONDS, and counts as dead after SILENCE_SECONDS without a
 * renewal. */
enum {
    RENEWAL_SECONDS = 1,
    SILENCE_SECONDS = 12,
    LOOKS_PER_SECOND = 10,
};

/* The text of a claim's file. It has three lines: "HOST BOOT-ID locked|unlocked", "process PID since TIME",
 * and the number of the renewal. */
typedef struct {
    bool exists;
    char text[CLAIM_RECORD_BYTES];
} Record;

struct Claim {
    ClaimMark mark; /* `mark.owner` has the record's first two lines */
    const Log *log;
    int descriptor;
    bool has_removed_another; /* this job has removed the claim of a dead job */
    uint64_t renewals;
    Ticker renewer;
};

static bool read_record(const char *path, Record *record, Error *error)
{
    char *text;
    bool ok = file_read_text_if_any(path, CLAIM_RECORD_BYTES, &text, error);
    record->exists = text != NULL;
    (void)snprintf(record->text, sizeof record->text, "%s", text ? text : "");
    free(text);
    return ok;
}

static void describe_owner(char owner[CLAIM_RECORD_BYTES], bool is_locked)
{
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    /* Without a boot id, the next job has to watch the claim to be sure that this one is dead. */
    Record boot;
    Error ignored;
    (void)read_record("/proc/sys/kernel/random/boot_id", &boot, &ignored);
    (void)snprintf(owner, CLAIM_RECORD_BYTES, "%s %.36s %s\nprocess %ld since %s\n", host, boot.text,
                   is_locked ? "locked" : "unlocked", (long)getpid(), clock_date().text);
}

static bool renew(Claim *claim)
{
    char text[2 * CLAIM_RECORD_BYTES];
    int length = snprintf(text, sizeof text, "%s%020" PRIu64 "\n", claim->mark.owner, claim->renewals++);
    return pwrite(claim->descriptor, text, (size_t)length, 0) == length;
}

/* On a full disk the record may never have been written, so an empty record counts as ours. */
static bool is_ours(const ClaimMark *mark, const Record *record)
{
    return record->exists &&
           (!record->text[0] || strncmp(record->text, mark->owner, strlen(mark->owner)) == 0);
}

/* This runs on a thread of its own, because one write of a large checkpoint can take longer than
 * SILENCE_SECONDS. */
static void renew_if_ours(void *context)
{
    Claim *claim = context;
    /* A renewal that fails is tried again; claim_confirm finds out if it mattered. */
    if (claim_confirm(claim, &(Error){0}) && renew(claim))
        (void)fdatasync(claim->descriptor);
}

static bool turn_away(const char *directory, const Record *owner, Error *error)
{
    return refuse(
        error,
        "%s is in use by another job, on %.*s. Wait for it, stop it, or choose another output.directory",
        directory, (int)strcspn(owner->text, " \n"), owner->text);
}

/* Watches another job's claim, and refuses the directory if the record changes, which shows that its owner is
 * alive. It succeeds if the record stays the same, or is removed. */
static bool watch_for_silence(const Claim *claim, const char *directory, const Record *seen, Error *error)
{
    log_note(claim->log, "%s was claimed by a job on %.*s; watching for up to %d s whether it is alive.",
             directory, (int)strcspn(seen->text, " \n"), seen->text, SILENCE_SECONDS);
    Record now = *seen;
    /* The readings are counted in place of seconds. An outage of the file server holds up the owner too, and
     * so must not count as silence. */
    for (int looks = 0; now.exists && looks < SILENCE_SECONDS * LOOKS_PER_SECOND; looks++) {
        clock_sleep(1.0 / LOOKS_PER_SECOND);
        TRY(read_record(claim->mark.path.text, &now, error));
        if (now.exists && strcmp(now.text, seen->text) != 0)
            return turn_away(directory, seen, error);
    }
    return true;
}

/* Whether the lock shows if the owner is alive. That needs an owner on this host that did take the lock. With
 * an empty record, there is nothing else to go by. */
static bool lock_is_proof(const Record *seen)
{
    Record local;
    describe_owner(local.text, true);
    return !seen->text[0] || strncmp(seen->text, local.text, strcspn(local.text, "\n") + 1) == 0;
}

static void let_go(Claim *claim)
{
    if (claim->descriptor >= 0)
        (void)close(claim->descriptor);
    claim->descriptor = -1;
}

/* Deals with a claim's file that was there already. `lock_fault` is the errno of the attempt to lock it, or
 * 0. If the owner is alive, this refuses. Otherwise this job either keeps the file, or removes and closes it,
 * so that the caller makes a new one. */
static bool take_over(Claim *claim, const char *directory, int lock_fault, Error *error)
{
    Record seen;
    TRY(read_record(claim->mark.path.text, &seen, error));
    if (lock_is_proof(&seen) && lock_fault == EWOULDBLOCK)
        return turn_away(directory, &seen, error);
    if (lock_is_proof(&seen) && !lock_fault)
        return ftruncate(claim->descriptor, 0) == 0 ||
               fail_errno(error, "cannot write %s", claim->mark.path.text);
    let_go(claim);
    TRY(watch_for_silence(claim, directory, &seen, error));
    claim->has_removed_another = true;
    return file_remove(claim->mark.path.text, error);
}

/* The file may have been removed by its owner between the opening and the locking. */
static bool let_go_if_removed(Claim *claim, Error *error)
{
    struct stat opened;
    FileStatus named;
    TRY(file_status(claim->mark.path.text, &named, error));
    if (named.exists && fstat(claim->descriptor, &opened) != 0)
        return fail_errno(error, "cannot read %s", claim->mark.path.text);
    if (!named.exists || named.inode != opened.st_ino)
        let_go(claim);
    return true;
}

/* Makes one attempt to take the claim. If it succeeds but leaves no descriptor, the file has gone meanwhile,
 * and the caller tries again. */
static bool try_to_take(Claim *claim, const char *directory, Error *error)
{
    path_refresh(claim->mark.path.text);
    claim->descriptor = open(claim->mark.path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_new = claim->descriptor >= 0;
    if (!is_new && errno == EEXIST) {
        claim->descriptor = open(claim->mark.path.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (claim->descriptor < 0 && errno == ENOENT)
            return true;
    }
    if (claim->descriptor < 0)
        return fail_on_path(error, "cannot write to output.directory %s", directory);
    int lock_fault = flock(claim->descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    describe_owner(claim->mark.owner, !lock_fault);
    if (!is_new || lock_fault == EWOULDBLOCK)
        TRY(take_over(claim, directory, lock_fault, error));
    if (claim->descriptor < 0 || let_go_if_removed(claim, error))
        return true;
    if (is_new)
        (void)unlink(claim->mark.path.text);
    return false;
}

/* Several jobs may have found the same owner dead, and removed each other's new files. So each waits a
 * second, and only the job whose file is still there goes on. */
static bool outlast_rivals(Claim *claim, const char *directory, Error *error)
{
    Record seen;
    if (renew(claim))
        (void)fdatasync(claim->descriptor);
    clock_sleep(RENEWAL_SECONDS);
    TRY(read_record(claim->mark.path.text, &seen, error));
    return is_ours(&claim->mark, &seen) || turn_away(directory, &seen, error);
}

static bool start_renewing(Claim *claim, Error *error)
{
    /* A full disk must not keep --overwrite from freeing it, so the first renewal may fail. */
    if (renew(claim) && !path_is_coherent(claim->mark.path.text))
        (void)fdatasync(claim->descriptor);
    return ticker_start(&claim->renewer, RENEWAL_SECONDS, renew_if_ours, claim, error);
}

Claim *claim_take(const char *directory, const Log *log, Error *error)
{
    Claim *claim = memory_allocate(1, sizeof *claim, error);
    if (!claim)
        return NULL;
    *claim = (Claim){.mark.path = path_join(directory, CLAIM_NAME), .log = log, .descriptor = -1};
    bool ok = true;
    while (ok && claim->descriptor < 0)
        ok = try_to_take(claim, directory, error);
    if (ok && (!claim->has_removed_another || outlast_rivals(claim, directory, error)) &&
        start_renewing(claim, error))
        return claim;
    let_go(claim);
    free(claim);
    return NULL;
}

ClaimMark claim_mark(const Claim *claim)
{
    return claim->mark;
}

bool claim_mark_confirm(const ClaimMark *mark, Error *error)
{
    Record record;
    TRY(read_record(mark->path.text, &record, error));
    return is_ours(mark, &record) ||
           fail(error, "%s is gone or belongs to another job now, so this one writes no more",
                mark->path.text);
}

bool claim_confirm(Claim *claim, Error *error)
{
    return claim_mark_confirm(&claim->mark, error);
}

void claim_release(Claim *claim)
{
    if (!claim)
        return;
    ticker_stop(&claim->renewer);
    /* If the file cannot be removed, the next job takes it over. */
    Error ignored;
    if (claim_confirm(claim, &ignored))
        (void)unlink(claim->mark.path.text);
    (void)close(claim->descriptor);
    free(claim);
}
