/* Any rule or neighbourhood that is accepted must come back from its canonical spelling. */
#include "fuzz.h"
#include "model/bitplanes.h"
#include "model/spelling.h"
#include "rule/reversed.h"
#include "rule/rule_parse.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    Error error = {0};
    ParsedRule rule, rule_again;
    if (rule_parse(text, &rule, &error)) {
        REQUIRE(rule_parse(rule_spelling(&rule.rule).text, &rule_again, &error));
        REQUIRE(memcmp(&rule.rule, &rule_again.rule, sizeof rule.rule) == 0);
        REQUIRE(rule_again.neighbours.kind == NEIGHBOURS_MOORE &&
                rule_bitplanes(&rule.rule) <= MAX_BITPLANES);
        REQUIRE(!rule.has_own_neighbours || rule_check(&rule.rule, &rule.neighbours, &error));
        REQUIRE(!rule.has_size ||
                (rule.rows > 0 && rule.rows <= MAX_SIDE && rule.columns > 0 && rule.columns <= MAX_SIDE));
        if (rule_is_inverted_by_golly(&rule.rule, &rule.neighbours)) {
            char *reversed = rule_reversed(&rule.rule, &rule.neighbours, &error);
            REQUIRE(reversed);
            free(reversed);
        }
    } else {
        require_refusal(&error);
    }
    Neighbourhood neighbours, again;
    if (neighbourhood_parse(text, &neighbours, &error)) {
        REQUIRE(neighbourhood_parse(neighbourhood_spelling(&neighbours).text, &again, &error));
        REQUIRE(neighbours.count > 0 && memcmp(&neighbours, &again, sizeof again) == 0);
    } else {
        require_refusal(&error);
    }
    free(text);
    return 0;
}
