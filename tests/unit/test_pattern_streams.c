/* Patterns that are long, compressed, piped, changed or huge. */
#include "pattern/pattern.h"

#include "base/text.h"
#include "inputs.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { ROWS = 400, COLUMNS = 1500 };

static bool expected[ROWS][COLUMNS], found[ROWS][COLUMNS];

static bool mark(void *context, const CellWord *words, int64_t count, int state, Error *error)
{
    (void)state;
    (void)context, (void)error;
    for (const CellWord *word = words; word < words + count; word++)
        for (int bit = 0; bit < 64; bit++)
            if (word->bits >> bit & 1) {
                assert_true(word->row < ROWS && word->column + bit < COLUMNS);
                found[word->row][word->column + bit] = true;
            }
    return true;
}

static Pattern *opened(const char *path)
{
    Error error;
    Pattern *pattern = pattern_open(path, NULL, &error);
    if (!pattern)
        fail_msg("%s", error.message);
    return pattern;
}

/* Returns the digest. */
static uint64_t check_cells(Pattern *pattern)
{
    Error error;
    memset(found, 0, sizeof found);
    if (!pattern_stream(pattern, mark, NULL, &error))
        fail_msg("%s", error.message);
    assert_memory_equal(found, expected, sizeof found);
    uint64_t digest = pattern_info(pattern)->digest;
    pattern_close(pattern);
    return digest;
}

/* Random runs, short and long, as several windows of RLE with CRLF. */
static char *random_rle(void)
{
    Text text = {0};
    uint64_t random = 1;
    text_printf(&text, "#C \u00E9\U0001F600\r\n");
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0, length; column < COLUMNS; column += length) {
            random = mix64(random);
            length = (int)min64((int64_t)(random % (random >> 58 ? 4 : 200)) + 1, COLUMNS - column);
            bool live = column == 0 || column + length == COLUMNS || random >> 20 & 1;
            memset(&expected[row][column], live, (size_t)length);
            text_printf(&text, "%d%s%c", length, random >> 30 & 3 ? "" : "\r\n", live ? 'o' : 'b');
        }
        text_printf(&text, row + 1 < ROWS ? "$" : "!");
    }
    Error error;
    return text_finish(&text, &error);
}

static void write_gzip(const char *path, const char *text)
{
    gzFile file = gzopen(path, "wb1");
    assert_int_equal(gzwrite(file, text, (unsigned)strlen(text)), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
}

static void write_recoded(const char *path, char *text, const char *encoding)
{
    size_t length = strlen(text), size = 2 * length + 2, room = size;
    char *bytes = malloc(size), *end = bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    assert_int_equal(iconv(converter, &text, &length, &end, &room), 0);
    iconv_close(converter);
    write_input(path, bytes, size - room);
    free(bytes);
}

static void a_long_pattern_is_the_same_in_every_form(void **state)
{
    (void)state;
    char *rle = random_rle();
    Text picture = {0}, pairs = {0};
    write_input_text("long", rle);
    uint64_t digest = check_cells(opened("long"));
    write_gzip("long", rle);
    assert_int_equal(check_cells(opened("long")), digest);
    const char *encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"};
    for (int i = 0; i < COUNT_OF(encodings); i++) {
        write_recoded("long", rle, encodings[i]);
        assert_int_equal(check_cells(opened("long")), digest);
    }
    text_printf(&pairs, "#Life 1.06\n");
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            text_append(&picture, expected[row][column] ? "O" : ".", 1);
            if (expected[ROWS - 1 - row][column])
                text_printf(&pairs, "%d %d\n", column - 1000, -row);
        }
        text_printf(&picture, "\r\n");
    }
    Error error;
    char *texts[] = {text_finish(&picture, &error), text_finish(&pairs, &error), rle};
    for (int i = 0; i < COUNT_OF(texts); i++) {
        write_input_text("long", texts[i]);
        assert_int_equal(check_cells(opened("long")), digest);
        free(texts[i]);
    }
}

static void broken_gzip_is_refused(void **state)
{
    (void)state;
    char *rle = random_rle();
    Error error;
    struct stat status;
    write_gzip("cut", rle);
    assert_int_equal(stat("cut", &status), 0);
    FILE *file = fopen("cut", "r+b");
    assert_true(fseek(file, -8, SEEK_END) == 0 && fwrite("crc?", 4, 1, file) == 1 && fclose(file) == 0);
    assert_refusal(pattern_open("cut", NULL, &error), &error, "corrupt", "a wrong checksum");
    const off_t sizes[] = {status.st_size - 6, status.st_size / 2, 12, 2};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal(truncate("cut", sizes[i]), 0);
        assert_refusal(pattern_open("cut", NULL, &error), &error, "line |cut off", "cut gzip");
    }
    free(rle);
}

static void a_pipe_is_read_twice(void **state)
{
    (void)state;
    int ends[2];
    char path[32];
    assert_true(pipe(ends) == 0 && write(ends[1], "o$bo!", 5) == 5 && close(ends[1]) == 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    memset(expected, 0, sizeof expected);
    expected[0][0] = expected[1][1] = true;
    check_cells(opened(path));
    assert_int_equal(close(ends[0]), 0);
}

static void a_file_that_changes_is_not_misread(void **state)
{
    (void)state;
    const char *changes[] = {"bo$o!", "o$b9999o!", "o$bob!", "[M2]\n*$.*$\n", "#r 1/1\no$bo!"};
    for (int i = 0; i < COUNT_OF(changes); i++) {
        Error error;
        write_input_text("moving", "o$bo!");
        Pattern *pattern = opened("moving");
        write_input_text("moving", changes[i]);
        assert_refusal(pattern_stream(pattern, mark, NULL, &error), &error, "moving|changed", changes[i]);
        pattern_close(pattern);
    }
    write_input_text("moving", "o$bo!");
    Pattern *pattern = opened("moving");
    assert_int_equal(unlink("moving"), 0);
    write_input_text("moving", "3o!");
    memset(expected, 0, sizeof expected);
    expected[0][0] = expected[1][1] = true;
    check_cells(pattern);
}

/* A solid square of side 2^full, in the far corner of one of side 2^levels. */
static void write_macrocell(int full, int levels)
{
    Text text = {0};
    text_printf(&text, "[M2]\n1 1 1 1 1\n");
    for (int level = 2; level <= levels; level++) {
        int others = level <= full ? level - 1 : 0;
        text_printf(&text, "%d %d %d %d %d\n", level, others, others, others, level - 1);
    }
    write_input_text("tree", text.characters);
    text_discard(&text);
}

static void huge_patterns_are_measured_without_expanding(void **state)
{
    (void)state;
    Error error;
    write_macrocell(30, 64);
    Pattern *pattern = opened("tree");
    assert_true(pattern_info(pattern)->rows == 1 << 30 && pattern_info(pattern)->columns == 1 << 30);
    pattern_close(pattern);
    write_macrocell(64, 64);
    assert_refusal(pattern_open("tree", NULL, &error), &error, "too large|18446744073709551616 rows", "2^64");
    write_macrocell(1, 64);
    memset(expected, 0, sizeof expected);
    expected[0][0] = expected[0][1] = expected[1][0] = expected[1][1] = true;
    assert_int_equal(check_cells(opened("tree")), check_cells(opened("block")));

    Pattern *whole = opened("2147483647o!"), *halves = opened("2000000000o7o147483640o!");
    assert_int_equal(pattern_info(whole)->digest, pattern_info(halves)->digest);
    pattern_close(whole);
    pattern_close(halves);
}

static void a_run_that_began_centred_is_centred_again(void **state)
{
    (void)state;
    write_input_text("tree", "[M2]\n#R B3/S23:P40,40\n$...**$..**$...*$\n4 0 0 0 1\n5 0 0 0 2\n");
    Pattern *placed = opened("tree"), *centred = opened("r-pentomino"), *other = opened("glider");
    const PatternInfo *info = pattern_info(placed);
    assert_true(info->has_position && info->position.row == 10 && info->position.column == 10);
    assert_int_not_equal(info->digest, pattern_info(centred)->digest);
    assert_true(pattern_adopt_digest(placed, info->digest) && info->has_position);
    assert_true(!pattern_adopt_digest(placed, pattern_info(other)->digest) && info->has_position);
    assert_true(pattern_adopt_digest(placed, pattern_info(centred)->digest) && !info->has_position);
    memset(expected, 0, sizeof expected);
    expected[0][1] = expected[0][2] = expected[1][0] = expected[1][1] = expected[2][1] = true;
    check_cells(placed);
    pattern_close(centred);
    pattern_close(other);
}

static void the_library_alone_says_where_states_are_read(void **state)
{
    (void)state;
    Error error;
    write_input_text("state.h5", "\x89HDF\r\n\x1a\n");
    assert_refusal(life_create(ARGUMENTS("start.pattern=state.h5"), NULL, &error), &error,
                   "state.h5|life_mpi_create|Simulation.load", "a saved state");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_pattern_is_the_same_in_every_form),
        cmocka_unit_test(broken_gzip_is_refused),
        cmocka_unit_test(a_pipe_is_read_twice),
        cmocka_unit_test(a_file_that_changes_is_not_misread),
        cmocka_unit_test(huge_patterns_are_measured_without_expanding),
        cmocka_unit_test(a_run_that_began_centred_is_centred_again),
        cmocka_unit_test(the_library_alone_says_where_states_are_read),
    };
    return cmocka_run_group_tests(tests, enter_input_folder, leave_input_folder);
}
