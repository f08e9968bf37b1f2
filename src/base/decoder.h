/* Turns text as editors save it into one form, piece by piece: UTF-16 becomes UTF-8, a byte-order mark
 * and the Ctrl-Z that ends a DOS file go, and every line ends in '\n'. Other encodings pass through as bytes.
 */
#pragma once

#include "base/error.h"

#include <iconv.h>

/* Start it as {0}, and end it with decoder_close. */
typedef struct {
    bool is_utf16;
    iconv_t converter;
    int held_returns; /* carriage returns whose meaning depends on what follows */
} Decoder;

#define DECODED_SIZE(count) (2 * (count) + 8)

/* Tells the encoding from the first piece, and takes a byte-order mark off it. */
bool decoder_open(Decoder *decoder, char *bytes, size_t *count, Error *error);

/* Returns the number of bytes written to `text`, at most DECODED_SIZE(*count). If a piece ends inside a
 * character, those few bytes stay at the start of `bytes` and in *count, for the next piece to be added to.
 */
size_t decoder_feed(Decoder *decoder, char *bytes, size_t *count, bool is_last, char *text);

void decoder_close(Decoder *decoder);
