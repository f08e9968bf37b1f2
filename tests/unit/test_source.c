#include "base/source.h"

#include "inputs.h"

#include <string.h>
#include <zlib.h>

enum { LIMIT = 4 << 20 };

/* Easy to compress at first, and hard at the end. */
static char letter_at(int64_t index, int64_t size)
{
    return (char)('a' + (index < size - size / 8 ? (uint64_t)index / 1000 : mix64((uint64_t)index)) % 26);
}

static Source *open_gzipped(int64_t size)
{
    Error error;
    gzFile file = gzopen("text", "wb1");
    for (int64_t i = 0; i < size; i++)
        assert_true(gzputc(file, letter_at(i, size)) >= 0);
    assert_int_equal(gzclose(file), Z_OK);
    Source *source = source_open("text", LIMIT, &error);
    assert_non_null(source);
    return source;
}

static void text_at_the_limit_is_read_whole(void **state)
{
    (void)state;
    Error error;
    Source *source = open_gzipped(LIMIT);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t i = 0; i < LIMIT; i++)
            assert_int_equal(source_next(source), letter_at(i, LIMIT));
        assert_int_equal(source_next(source), EOF);
        assert_true(source_finish(source, &error) && source_rewind(source, &error));
    }
    source_close(source);
}

static void text_beyond_the_limit_is_refused(void **state)
{
    (void)state;
    Error error;
    Source *source = open_gzipped(LIMIT + 1);
    assert_refusal(source_finish(source, &error), &error, "4.0 MiB", "one byte too many");
    source_close(source);
}

static void decoding_does_not_depend_on_the_pieces(void **state)
{
    (void)state;
    /* It has a pair of surrogates, each kind of surrogate alone, and half a unit at the end. */
    static const char utf16[] = "\xFF\xFE"
                                "a\0\r\0\n\0\x3D\xD8\0\xDE\xE9\0\r\0\xAC\x20\x3D\xD8\r\0\0\xDE\r\0\n";
    for (size_t first = 4; first < sizeof utf16; first++) {
        Decoder decoder = {0};
        Error error;
        char bytes[sizeof utf16], text[4 * sizeof utf16] = {0};
        size_t count = first, rest = sizeof utf16 - 1 - first;
        memcpy(bytes, utf16, first);
        assert_true(decoder_open(&decoder, bytes, &count, &error));
        size_t length = decoder_feed(&decoder, bytes, &count, false, text);
        memcpy(bytes + count, utf16 + first, rest);
        count += rest;
        length += decoder_feed(&decoder, bytes, &count, true, text + length);
        text[length] = '\0';
        decoder_close(&decoder);
        assert_string_equal(text, "a\n\U0001F600\u00E9\n\u20AC?\n?\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_at_the_limit_is_read_whole),
        cmocka_unit_test(text_beyond_the_limit_is_refused),
        cmocka_unit_test(decoding_does_not_depend_on_the_pieces),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
