/* Bytes go through three stages, a piece at a time:
 *
 *     file -> zlib -> piece -> decoder -> decoded, which the readers look at
 *
 * zlib passes on what is not compressed as it is. A pipe cannot be read twice, so it is
 * first copied to a temporary file. */
#include "base/source.h"

#include "base/arithmetic.h"
#include "base/cancel.h"
#include "base/heartbeat.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/write.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static void start_over(Source *source)
{
    source->at = source->end = source->decoded;
    source->decoded[0] = '\0';
    source->line = 1;
    source->bytes = 0;
    source->undecoded = 0;
    decoder_close(&source->decoder);
    source->started = source->ended = false;
}

static Source *create(int64_t limit, Error *error)
{
    Source *source = memory_allocate(1, sizeof *source, error);
    if (source) {
        source->limit = limit;
        start_over(source);
    }
    return source;
}

Source *source_from_string(const char *string, Error *error)
{
    Source *source = create(INT64_MAX, error);
    if (source)
        source->string = string;
    return source;
}

static bool refuse_size(const Source *source, Error *error)
{
    return refuse(error, "it holds more than the limit of %s of text", bytes_text(source->limit).text);
}

/* A wrong path or a missing permission is the user's to correct. Anything else, such as EIO or ESTALE, is the
 * system's failure, and the next try may succeed. */
static bool explain_open_failure(Error *error)
{
    if (errno == ENOENT)
        return refuse(error, "there is no such file");
    error_set_errno(error, "cannot open it");
    if (errno == ENOTDIR || errno == ENAMETOOLONG || errno == ELOOP || errno == EACCES || errno == EPERM ||
        errno == ENXIO)
        error->status = STATUS_BAD_INPUT;
    return false;
}

/* The copy of a config is small enough for memory, so reading one needs no place to write. */
static int create_temporary_file(const Source *source)
{
    enum { MOST_BYTES_IN_MEMORY = 16 << 20 };
    if (source->limit <= MOST_BYTES_IN_MEMORY)
        return memfd_create("life-mpi", MFD_CLOEXEC);
    const char *directory = getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/life-mpi-XXXXXX", directory && *directory ? directory : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        (void)unlink(path); /* If this fails, the file is only left behind. */
    return descriptor;
}

/* Waiting for the pipe's writer counts as progress, however long it takes. */
static bool copy_pipe(Source *source, int pipe, int copy, Error *error)
{
    for (int64_t bytes = 0; bytes <= source->limit;) {
        heartbeat();
        TRY(!work_is_cancelled() || fail(error, "the reading was stopped"));
        if (poll(&(struct pollfd){pipe, POLLIN, 0}, 1, 50) <= 0)
            continue;
        ssize_t count = read(pipe, source->piece, SOURCE_PIECE);
        if (count == 0)
            return lseek(copy, 0, SEEK_SET) == 0 || fail_errno(error, "cannot read the copy of the pipe");
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return fail_errno(error, "cannot read it");
        if (count > 0 && !write_whole(copy, source->piece, (size_t)count))
            return fail_errno(error, "cannot keep a temporary copy of the pipe (set TMPDIR)");
        bytes += max64(count, 0);
    }
    return refuse_size(source, error);
}

/* Checks the result of open(), and gives the file to zlib. A pipe is first copied to a temporary file,
 * whose descriptor then replaces the pipe's. */
static bool attach_file(Source *source, int *descriptor, Error *error)
{
    struct stat status;
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0)
        return explain_open_failure(error);
    if (S_ISDIR(status.st_mode))
        return refuse(error, "it is a directory, not a file");
    source->file_size = S_ISREG(status.st_mode) ? status.st_size : 0;
    if (source->file_size > source->limit)
        return refuse_size(source, error);
    if (!S_ISREG(status.st_mode) && lseek(*descriptor, 0, SEEK_CUR) < 0) {
        int pipe = *descriptor;
        *descriptor = create_temporary_file(source);
        bool ok =
            *descriptor >= 0
                ? copy_pipe(source, pipe, *descriptor, error)
                : fail_errno(error, "it is a pipe, and no file can be made to hold a copy (set TMPDIR)");
        (void)close(pipe);
        TRY(ok);
    }
    source->file = gzdopen(*descriptor, "rb");
    return source->file || fail_errno(error, "cannot read it");
}

Source *source_open(const char *path, int64_t limit, Error *error)
{
    Source *source = create(limit, error);
    if (!source)
        return NULL;
    source->path = path;
    heartbeat_at_file(path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    heartbeat();
    if (attach_file(source, &descriptor, error))
        return source;
    if (descriptor >= 0)
        (void)close(descriptor);
    free(source);
    return NULL;
}

/* Reads up to SOURCE_PIECE bytes, and returns how many. A failure is kept in the source. The bytes before
 * the failure are still returned, so that the message can name the line. */
static size_t read_file_piece(Source *source, char *piece)
{
    heartbeat_at_file(source->path);
    size_t count = (size_t)max64(gzread(source->file, piece, SOURCE_PIECE), 0);
    int cause = errno, code;
    heartbeat();
    source->bytes += (int64_t)count;
    (void)gzerror(source->file, &code);
    errno = code == Z_MEM_ERROR ? ENOMEM : cause;
    if (code == Z_ERRNO || code == Z_MEM_ERROR)
        error_set_errno(&source->failure, "cannot read it");
    else if (code != Z_OK)
        error_set(&source->failure, STATUS_BAD_INPUT, "its gzip data is %s; copy or download the file again",
                  code == Z_BUF_ERROR ? "cut off" : "corrupt");
    else if (source->bytes > source->limit)
        (void)refuse_size(source, &source->failure);
    else if (work_is_cancelled())
        error_set(&source->failure, STATUS_FAILED, "the reading was stopped");
    return count;
}

static size_t read_piece(Source *source, char *piece)
{
    if (!source->string)
        return source->failure.status == STATUS_OK ? read_file_piece(source, piece) : 0;
    size_t count = strnlen(source->string + source->bytes, SOURCE_PIECE);
    memcpy(piece, source->string + source->bytes, count);
    source->bytes += (int64_t)count;
    return count;
}

/* Returns the number of bytes written to `text`. */
static size_t decode_piece(Source *source, char *text)
{
    size_t count = read_piece(source, source->piece + source->undecoded);
    const char *signature = source->binary_signature;
    source->ended = count == 0;
    source->undecoded += count;
    if (!source->started) {
        source->started = true;
        source->is_binary = signature && count >= strlen(signature) &&
                            memcmp(source->piece, signature, strlen(signature)) == 0;
        if (!source->is_binary &&
            !decoder_open(&source->decoder, source->piece, &source->undecoded, &source->failure))
            return 0;
    }
    if (!source->is_binary)
        return decoder_feed(&source->decoder, source->piece, &source->undecoded, source->ended, text);
    source->undecoded = 0;
    memcpy(text, source->piece, count);
    return count;
}

bool source_look_ahead(Source *source)
{
    size_t held = (size_t)(source->end - source->at);
    if (held >= SOURCE_PIECE || source->ended)
        return held > 0;
    memmove(source->decoded, source->at, held);
    while (held < SOURCE_PIECE && !source->ended)
        held += decode_piece(source, source->decoded + held);
    source->decoded[held] = '\0';
    source->at = source->decoded;
    source->end = source->decoded + held;
    return held > 0;
}

void source_skip_line(Source *source)
{
    while (source_peek(source) != EOF) {
        const char *newline = memchr(source->at, '\n', (size_t)(source->end - source->at));
        source->at = newline ? newline : source->end;
        if (newline) {
            (void)source_next(source);
            return;
        }
    }
}

bool source_read_line(Source *source, char *line, size_t size)
{
    size_t length = 0;
    int c;
    while ((c = source_next(source)) != EOF && c != '\n' && length + 1 < size)
        line[length++] = (char)(c ? c : '?'); /* A zero byte would hide the rest of the line. */
    line[length] = '\0';
    if (c == EOF || c == '\n')
        return true;
    source_skip_line(source);
    return false;
}

bool source_check(const Source *source, Error *error)
{
    return error_check(&source->failure, error);
}

bool source_finish(Source *source, Error *error)
{
    while (source_peek(source) != EOF)
        source_skip_line(source);
    return source_check(source, error);
}

bool source_rewind(Source *source, Error *error)
{
    start_over(source);
    return source->string || gzrewind(source->file) == 0 || fail_errno(error, "cannot read it again");
}

void source_close(Source *source)
{
    if (!source)
        return;
    if (source->file)
        (void)gzclose(source->file);
    decoder_close(&source->decoder);
    free(source);
}
