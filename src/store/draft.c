/* Names, publishes and discards drafts. draft.h says why. */
#include "draft.h"

#include "base/arithmetic.h"
#include "base/write.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ENDING ".partial"
enum { TOKEN_DIGITS = 16 };

/* The token is a hash of the time, the process and a counter. It is odd, and so never 0. */
FileDraft draft_begin(const char *path)
{
    static atomic_uint count;
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now); /* fails only for an unknown clock */
    uint64_t moment = mix64((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec);
    return (FileDraft){path_with_suffix(path, ""), mix64(moment ^ ((uint64_t)getpid() << 32 | count++)) | 1};
}

FileDraft draft_begin_together(Team *team, const char *path)
{
    FileDraft draft = draft_begin(path);
    team_broadcast(team, &draft.token, sizeof draft.token);
    return draft;
}

ShortText draft_suffix(uint64_t token)
{
    return token ? short_text(".%0*" PRIx64 ENDING, TOKEN_DIGITS, token) : short_text(ENDING);
}

Path draft_path(const FileDraft *draft)
{
    return path_with_suffix(draft->path.text, draft_suffix(draft->token).text);
}

bool draft_name_parse(const char *name, uint64_t *token)
{
    const char *ending = strrchr(name, '.');
    *token = 0;
    if (!ending || strcmp(ending, ENDING) != 0)
        return false;
    if (ending - name > TOKEN_DIGITS && strspn(ending - TOKEN_DIGITS, "0123456789abcdef") == TOKEN_DIGITS)
        *token = strtoull(ending - TOKEN_DIGITS, NULL, 16);
    return true;
}

bool draft_link(const FileDraft *other, const FileDraft *draft)
{
    return watched(draft->path.text, link(draft_path(other).text, draft_path(draft).text) == 0);
}

static bool sync_path(const char *path, int flags)
{
    int descriptor = open(path, flags | O_CLOEXEC);
    return close_after(descriptor, descriptor >= 0 && descriptor_sync(descriptor));
}

bool draft_publish(const FileDraft *draft, Error *error)
{
    const char *path = draft->path.text;
    if (!watched(path, sync_path(draft_path(draft).text, O_WRONLY)))
        return fail_errno(error, "cannot write %s", path);
    TRY(draft_rename(draft, error));
    return watched(path, sync_path(path_parent(path).text, O_RDONLY | O_DIRECTORY)) ||
           fail_errno(error, "cannot write %s", path);
}

bool draft_rename(const FileDraft *draft, Error *error)
{
    const char *path = draft->path.text;
    return watched(path, rename(draft_path(draft).text, path) == 0) ||
           fail_errno(error, "cannot write %s", path);
}

void draft_discard(const FileDraft *draft)
{
    (void)watched(draft->path.text, unlink(draft_path(draft).text) == 0);
}

bool file_write_text(const char *path, const char *text, Error *error)
{
    FileDraft draft = draft_begin(path);
    heartbeat_at_file(path);
    int descriptor = open(draft_path(&draft).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = close_after(descriptor, descriptor >= 0 && write_whole(descriptor, text, strlen(text))) ||
              fail_errno(error, "cannot write %s", path);
    if (ok && draft_publish(&draft, error))
        return true;
    draft_discard(&draft);
    return false;
}
