/* Any tally that is accepted must come back from its own text. */
#include "fuzz.h"
#include "study/tally.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *given = strndup((const char *)data, size);
    REQUIRE(given);
    Error error = {0};
    Tally tally = {0}, again = {0};
    if (tally_add_text(&tally, given, &error)) {
        char *text = tally_text(&tally, &error), *copy = text ? strdup(text) : NULL;
        REQUIRE(copy && tally_add_text(&again, copy, &error));
        char *second = tally_text(&again, &error);
        REQUIRE(second && strlen(second) == strlen(text) && again.count == tally.count);
        free(second);
        free(copy);
        free(text);
    } else {
        REQUIRE(*error.message);
    }
    tally_free(&tally);
    tally_free(&again);
    free(given);
    return 0;
}
