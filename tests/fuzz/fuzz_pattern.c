/* A pattern that opens must stream, inside its box. */
#include "fuzz.h"
#include "pattern/pattern.h"

enum { MOST_WORDS = 20000 };

typedef struct {
    const PatternInfo *info;
    int64_t words;
} Tally;

static bool check_words(void *context, const CellWord *words, int64_t count, int state, Error *error)
{
    Tally *tally = context;
    REQUIRE(state >= 1 && state <= tally->info->highest_state && state < MAX_STATES);
    for (const CellWord *word = words; word < words + count; word++) {
        REQUIRE(word->bits && word->row >= 0 && word->row < tally->info->rows && word->column >= 0);
        REQUIRE(word->column + 63 - __builtin_clzll(word->bits) < tally->info->columns);
    }
    tally->words += count;
    return tally->words < MOST_WORDS || fail(error, "enough");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error = {0};
    Pattern *pattern = pattern_open(as_file(data, size), NULL, &error);
    if (!pattern) {
        require_refusal(&error);
        return 0;
    }
    Tally tally = {pattern_info(pattern), 0};
    REQUIRE(tally.info->rows <= MAX_SIDE && tally.info->columns <= MAX_SIDE);
    if (pattern_fit_states(pattern, size % 2 ? 2 : MAX_STATES, &error))
        REQUIRE(pattern_stream(pattern, check_words, &tally, &error) || tally.words >= MOST_WORDS);
    else
        require_refusal(&error);
    pattern_close(pattern);
    return 0;
}
