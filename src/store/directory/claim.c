/* A claim is a file that names its owner, who locks it and keeps changing it. A held lock proves life. A free
 * one proves death only on the owner's own host, since a cluster's locks may be local to each node, or
 * missing. Anywhere else, the owner is dead if the file stops changing. */
#include "claim.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/ticker.h"
#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { RENEWAL_SECONDS = 1, SILENCE_SECONDS = 12, LONG_DEAD_SECONDS = 600, RECORD_BYTES = 512 };

/* Three lines: "HOST BOOT-ID locked|unlocked", "process PID since TIME", and the number of the renewal. */
typedef struct {
    bool exists;
    char text[RECORD_BYTES];
} Record;

struct Claim {
    Path path;
    const Log *log;
    int descriptor;
    bool is_locked;
    Record owner; /* the first two lines */
    uint64_t renewals;
    Ticker renewer;
};

/* The file is opened anew each time, which is what makes NFS show another host's writes. */
static bool read_record(const char *path, Record *record, Error *error)
{
    char *text;
    bool ok = file_read_text_if_any(path, RECORD_BYTES, &text, error);
    record->exists = text != NULL;
    (void)snprintf(record->text, sizeof record->text, "%s", text ? text : "");
    free(text);
    return ok;
}

static void describe_owner(Claim *claim)
{
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    /* Without a boot id, the next job has to watch the claim to be sure that this one is dead. */
    Record boot;
    Error ignored;
    (void)read_record("/proc/sys/kernel/random/boot_id", &boot, &ignored);
    (void)snprintf(claim->owner.text, sizeof claim->owner.text, "%s %.36s %s\nprocess %ld since %s\n", host,
                   boot.text, claim->is_locked ? "locked" : "unlocked", (long)getpid(), clock_date().text);
}

static bool renew(Claim *claim)
{
    char text[2 * RECORD_BYTES];
    int length = snprintf(text, sizeof text, "%s%020" PRIu64 "\n", claim->owner.text, claim->renewals++);
    return pwrite(claim->descriptor, text, (size_t)length, 0) == length;
}

/* On a full disk the record may never have been written, so an empty one counts. */
static bool is_ours(const Claim *claim, const Record *record)
{
    return record->exists &&
           (!record->text[0] || strncmp(record->text, claim->owner.text, strlen(claim->owner.text)) == 0);
}

/* On a thread of its own, because one write of a large checkpoint can outlast the silence that means death.
 */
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

/* Fails if the record changes, which shows that its owner is alive. One that goes away was released. */
static bool watch_for_silence(const Claim *claim, const char *directory, const Record *seen, Error *error)
{
    log_note(claim->log, "%s was claimed by a job on %.*s; watching for up to %d s whether it is alive.",
             directory, (int)strcspn(seen->text, " \n"), seen->text, SILENCE_SECONDS);
    Record now = *seen;
    for (double end = clock_seconds() + SILENCE_SECONDS; now.exists && clock_seconds() < end;
         clock_sleep(0.1)) {
        TRY(read_record(claim->path.text, &now, error));
        if (now.exists && strcmp(now.text, seen->text) != 0)
            return turn_away(directory, seen, error);
    }
    return true;
}

/* From an earlier owner, once this job has the lock or has found that the file system has none. */
static bool take_over(Claim *claim, const char *directory, const struct stat *file, Error *error)
{
    Record seen;
    TRY(read_record(claim->path.text, &seen, error));
    size_t first_line = strcspn(claim->owner.text, "\n") + 1;
    bool lock_is_proof =
        claim->is_locked && (!seen.text[0] || strncmp(seen.text, claim->owner.text, first_line) == 0);
    if (!lock_is_proof && difftime(time(NULL), file->st_mtime) < LONG_DEAD_SECONDS &&
        !watch_for_silence(claim, directory, &seen, error))
        return false;
    if (ftruncate(claim->descriptor, 0) != 0)
        return fail_errno(error, "cannot write %s", claim->path.text);
    if (lock_is_proof)
        return true;
    /* Of several jobs that found the owner dead, the last to write wins. */
    if (renew(claim))
        (void)fdatasync(claim->descriptor);
    clock_sleep(RENEWAL_SECONDS);
    return read_record(claim->path.text, &seen, error) &&
           (!seen.exists || is_ours(claim, &seen) || turn_away(directory, &seen, error));
}

/* Succeeds without a descriptor if the file went away meanwhile, as it does when its owner ends. */
static bool try_to_take(Claim *claim, const char *directory, Error *error)
{
    claim->descriptor = open(claim->path.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_new = claim->descriptor >= 0;
    if (!is_new && errno == EEXIST) {
        claim->descriptor = open(claim->path.text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
        if (claim->descriptor < 0 && errno == ENOENT)
            return true;
    }
    if (claim->descriptor < 0)
        return fail_on_path(error, "cannot write to output.directory %s", directory);
    claim->is_locked = flock(claim->descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!claim->is_locked && errno == EWOULDBLOCK) {
        Record owner;
        return read_record(claim->path.text, &owner, error) && turn_away(directory, &owner, error);
    }
    describe_owner(claim);
    struct stat opened;
    FileStatus named;
    if (!(fstat(claim->descriptor, &opened) == 0 || fail_errno(error, "cannot read %s", claim->path.text)) ||
        !(is_new || take_over(claim, directory, &opened, error)) ||
        !file_status(claim->path.text, &named, error)) {
        if (is_new)
            (void)unlink(claim->path.text);
        return false;
    }
    if (!named.exists || named.inode != opened.st_ino) {
        (void)close(claim->descriptor);
        claim->descriptor = -1;
    }
    return true;
}

static bool start_renewing(Claim *claim, Error *error)
{
    /* A full disk must not keep --overwrite from freeing it, so the first renewal may fail. */
    (void)renew(claim);
    return ticker_start(&claim->renewer, RENEWAL_SECONDS, renew_if_ours, claim, error);
}

Claim *claim_take(const char *directory, const Log *log, Error *error)
{
    Claim *claim = memory_allocate(1, sizeof *claim, error);
    if (!claim)
        return NULL;
    *claim = (Claim){.path = path_join(directory, CLAIM_NAME), .log = log, .descriptor = -1};
    bool ok = true;
    while (ok && claim->descriptor < 0)
        ok = try_to_take(claim, directory, error);
    if (ok && start_renewing(claim, error))
        return claim;
    if (claim->descriptor >= 0)
        (void)close(claim->descriptor);
    free(claim);
    return NULL;
}

bool claim_confirm(Claim *claim, Error *error)
{
    Record record;
    return read_record(claim->path.text, &record, error) &&
           (is_ours(claim, &record) ||
            fail(error, "%s is gone or belongs to another job now, so this one writes no more",
                 claim->path.text));
}

void claim_release(Claim *claim)
{
    if (!claim)
        return;
    ticker_stop(&claim->renewer);
    /* If it stays behind, the next job takes it over. */
    Error ignored;
    if (claim_confirm(claim, &ignored))
        (void)unlink(claim->path.text);
    (void)close(claim->descriptor);
    free(claim);
}
