/* Decoded text from a file, a pipe or a string, in constant memory. A file may be gzipped. */
#pragma once

#include "base/decoder.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

/* A piece may have the first bytes of a character from the piece before in front of it. */
enum { SOURCE_PIECE = 1 << 16, SOURCE_PIECE_ROOM = SOURCE_PIECE + 4 };

typedef struct {
    const char *at, *end; /* decoded and not yet read; *end is '\0' */
    int64_t line;         /* of `at`, from 1 */
    /* May be set before the first read. Data that starts with these bytes is not decoded, and is_binary. */
    const char *binary_signature;
    bool is_binary;
    int64_t file_size; /* 0 unless it is a regular file */

    /* The rest is private. */
    const char *string, *path;
    struct gzFile_s *file;
    Decoder decoder;
    int64_t bytes, limit;
    bool started, ended;
    Error failure;
    size_t undecoded; /* bytes in `piece` */
    char piece[SOURCE_PIECE_ROOM];
    char window[SOURCE_PIECE + DECODED_SIZE(SOURCE_PIECE_ROOM) + 1];
} Source;

/* `limit` is in bytes after decompression. The path must outlive the source. NULL on failure. No message here
 * names the file. */
Source *source_open(const char *path, int64_t limit, Error *error);

/* The string must outlive the source. */
Source *source_from_string(const char *string, Error *error);

/* Brings SOURCE_PIECE bytes, or all that is left, between `at` and `end`. False if nothing is left. */
bool source_look_ahead(Source *source);

/* EOF at the end, and after a failure, which source_check then reports. */
static inline int source_peek(Source *source)
{
    return source->at < source->end || source_look_ahead(source) ? (unsigned char)*source->at : EOF;
}

static inline int source_next(Source *source)
{
    int c = source_peek(source);
    source->at += c != EOF;
    source->line += c == '\n';
    return c;
}

/* Moves past the end of the line, and keeps what fits. False if that is not all of it. */
bool source_read_line(Source *source, char *line, size_t size);

void source_skip_line(Source *source);

/* Leaves `error` alone unless reading has failed. */
bool source_check(const Source *source, Error *error);

/* Reads to the end, where gzip keeps its checksum, and then checks. */
bool source_finish(Source *source, Error *error);

/* After source_finish. */
bool source_rewind(Source *source, Error *error);

void source_close(Source *source);
