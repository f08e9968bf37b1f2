/* A source gives decoded text (base/decoder.h) from a file, a pipe or a string, in constant memory. A file
 * may be gzipped. The readers of configs and of patterns take their characters from a source. */
#pragma once

#include "base/decoder.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

/* The input is read in pieces of SOURCE_PIECE bytes. The extra room is for the first bytes of a character
 * that the piece before ended in. */
enum { SOURCE_PIECE = 1 << 16, SOURCE_PIECE_ROOM = SOURCE_PIECE + 4 };

typedef struct {
    const char *at, *end; /* decoded and not yet read; *end is '\0' */
    int64_t line;         /* of `at`, from 1 */
    /* The caller may set a signature before the first read. Data that starts with those bytes is passed on
     * without decoding, and is_binary is then set. */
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
    char decoded[SOURCE_PIECE + DECODED_SIZE(SOURCE_PIECE_ROOM) + 1];
} Source;

/* Opens a file or a pipe, or returns NULL. Reading fails after `limit` bytes, counted after decompression.
 * The path must outlive the source. The messages call the file "it", so the caller must put its name
 * first. */
Source *source_open(const char *path, int64_t limit, Error *error);

/* The string must outlive the source. */
Source *source_from_string(const char *string, Error *error);

/* Brings SOURCE_PIECE bytes, or all that is left, between `at` and `end`. False if nothing is left. */
bool source_look_ahead(Source *source);

/* Returns the next byte without moving past it. It returns EOF at the end, and also after a failure, which
 * source_check then reports. */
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

/* Copies the rest of the line to `line`, and moves past its end. Returns false if the line did not fit. */
bool source_read_line(Source *source, char *line, size_t size);

void source_skip_line(Source *source);

/* Returns false, and fills in the error, if reading has failed. */
bool source_check(const Source *source, Error *error);

/* Reads to the end, where gzip keeps its checksum, and then checks. */
bool source_finish(Source *source, Error *error);

/* Goes back to the first byte. Call source_finish first. */
bool source_rewind(Source *source, Error *error);

void source_close(Source *source);
