/* Adds up tallies, and converts them to and from text. */
#include "tally.h"
#include "tally_lines.h"

#include "base/memory.h"
#include "base/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int numbers;  /* how many numbers a line has */
    int examples; /* how many lines are kept for each key; 0 means that a key's lines are added up */
} LINE_KINDS[KINDS] = {
    [DONE] = {"done", 2, 0},
    [COUNTED] = {"counted", 2, 0},
    [LATEST] = {"latest", 1, 0},
    [MEMBERS] = {"members", 1, 0},
    [OBJECT] = {"object", 2, 0},
    [LONGEST] = {"longest", LONGEST_NUMBERS, TALLY_EXAMPLES},
    [GROWING] = {"growing", 1, 0},
    [GROWING_SEED] = {"growing_seed", 1, TALLY_EXAMPLES},
    [LIMIT] = {"limit", 1, 0},
    [LIMIT_SEED] = {"limit_seed", 1, TALLY_EXAMPLES},
    [OBJECT_SEED] = {"object_seed", 1, EXAMPLE_SEEDS},
    [LIFESPAN] = {"lifespan", LIFESPAN_NUMBERS, TALLY_EXAMPLES},
    [GROWTH] = {"growth", 1, 0},
    [GROWTH_SEED] = {"growth_seed", 1, TALLY_EXAMPLES},
};

void tally_free(Tally *tally)
{
    for (int64_t i = 0; i < tally->count; i++)
        free(tally->lines[i].key);
    free(tally->lines);
    free(tally->done.items);
    free(tally->counted.items);
    *tally = (Tally){0};
}

static int compare_keys(const TallyLine *one, const TallyLine *other)
{
    return one->kind != other->kind ? COMPARE(one->kind, other->kind) : strcmp(one->key, other->key);
}

/* Sorts by kind and key. Within a key, lives go from the longest down, and ties and other lines go by their
 * seeds. */
static int compare_lines(const void *a, const void *b)
{
    const TallyLine *one = a, *other = b;
    int order = compare_keys(one, other), seed = one->kind == LONGEST ? LONGEST_SEED : 0;
    int length = one->kind == LIFESPAN ? LIFESPAN_SETTLED_GENERATION : LONGEST_SETTLED_GENERATION;
    order = order ? order : COMPARE(other->numbers[length], one->numbers[length]);
    return order ? order : COMPARE(one->numbers[seed], other->numbers[seed]);
}

/* Whether the next line of the sorted order keeps a place of its own after the `count` lines that are
 * `kept`. */
static bool is_wanted(const TallyLine *kept, int64_t count, const TallyLine *line)
{
    int examples = LINE_KINDS[line->kind].examples, most = examples ? examples : 1;
    /* A seed comes several times if it made an object in several orientations. */
    if (examples && count && compare_lines(&kept[count - 1], line) == 0)
        return false;
    return count < most || compare_keys(&kept[count - most], line) != 0;
}

/* Sorts the lines, drops the examples that are too many, and adds up the other lines with equal keys. The
 * first number is summed, except that LATEST keeps the largest. The second number is an object's smallest
 * seed. */
static void merge_lines(Tally *tally)
{
    TallyLine *lines = tally->lines;
    sort_items(lines, tally->count, sizeof *lines, compare_lines);
    int64_t kept = 0;
    for (int64_t i = 0; i < tally->count; i++) {
        TallyLine line = lines[i];
        if (is_wanted(lines, kept, &line)) {
            lines[kept++] = line;
            continue;
        }
        uint64_t *sums = lines[kept - 1].numbers;
        if (!LINE_KINDS[line.kind].examples) {
            sums[0] = line.numbers[0] + (line.kind == LATEST ? 0 : sums[0]);
            sums[1] = line.numbers[1] < sums[1] ? line.numbers[1] : sums[1];
        }
        free(line.key);
    }
    tally->count = tally->merged = kept;
}

static bool add_line(Tally *tally, LineKind kind, const char *key, const uint64_t *numbers, Error *error)
{
    if (tally->count >= 2 * tally->merged + 1024)
        merge_lines(tally);
    TRY(RESERVE(error, tally->lines, tally->room, tally->count + 1));
    TallyLine *line = &tally->lines[tally->count];
    *line = (TallyLine){.kind = kind, .key = memory_copy_text(key, error)};
    TRY(line->key);
    memcpy(line->numbers, numbers, (size_t)LINE_KINDS[kind].numbers * sizeof *numbers);
    tally->count++;
    return true;
}

bool tally_add_members(Tally *tally, const char *combination, int64_t count, Error *error)
{
    return add_line(tally, MEMBERS, combination, &(uint64_t){count}, error);
}

static bool add_object_seeds(Tally *tally, const char *combination, const char *code, const LeastSeeds *seeds,
                             Error *error)
{
    Text text = {0};
    text_printf(&text, "%s,%s", combination, code);
    char *key = text_finish(&text, error);
    bool ok = key != NULL;
    for (int64_t i = 0; ok && i < seeds->count; i++)
        ok = add_line(tally, OBJECT_SEED, key, &seeds->at[i], error);
    free(key);
    return ok;
}

bool tally_add_objects(Tally *tally, const char *combination, LifeSpecies species, const LeastSeeds *seeds,
                       Error *error)
{
    Text text = {0};
    text_printf(&text, "%s,%s,%s,%" PRId64, combination, species.apgcode, species.name, species.period);
    char *key = text_finish(&text, error);
    bool ok = key && add_line(tally, OBJECT, key, (uint64_t[]){species.count, seeds->at[0]}, error);
    free(key);
    return ok && add_object_seeds(tally, combination, species.apgcode, seeds, error);
}

static bool add_growth(Tally *tally, const char *combination, GrowthCode code, uint64_t seed, Error *error)
{
    Text text = {0};
    text_printf(&text, "%s,%s", combination, growth_text(code).text);
    char *key = text_finish(&text, error);
    bool ok = key && add_line(tally, GROWTH, key, &(uint64_t){1}, error) &&
              add_line(tally, GROWTH_SEED, key, &seed, error);
    free(key);
    return ok;
}

bool tally_add_lifespan(Tally *tally, const char *combination, uint64_t seed, Settled settled, Error *error)
{
    uint64_t numbers[LIFESPAN_NUMBERS] = {[LIFESPAN_SEED] = seed,
                                          [LIFESPAN_SETTLED_GENERATION] = settled.generation,
                                          [LIFESPAN_VALUE] = settled.lifespan};
    return !settled.has_lifespan || add_line(tally, LIFESPAN, combination, numbers, error);
}

bool tally_add_ending(Tally *tally, const char *combination, int64_t member, uint64_t seed,
                      const MemberResult *result, Settled settled, Error *error)
{
    /* A ship's way round a torus may end long after the run does, and a limit must leave time for it. */
    uint64_t latest =
        (uint64_t)max64(result->generation, result->settled_generation + result->settled_period);
    TRY(add_line(tally, LATEST, "", &latest, error));
    if (settled.is_growing)
        TRY(add_growth(tally, combination, settled.growth, seed, error));
    TRY(tally_add_lifespan(tally, combination, seed, settled, error));
    if (result->settled_period) {
        uint64_t numbers[LONGEST_NUMBERS] = {[LONGEST_MEMBER] = member,
                                             [LONGEST_SEED] = seed,
                                             [LONGEST_ROWS] = result->rows,
                                             [LONGEST_COLUMNS] = result->columns,
                                             [LONGEST_GENERATION] = result->generation,
                                             [LONGEST_POPULATION] = result->population,
                                             [LONGEST_CHECKSUM] = result->checksum,
                                             [LONGEST_ENDING] = result->ending,
                                             [LONGEST_SETTLED_GENERATION] = result->settled_generation,
                                             [LONGEST_SETTLED_PERIOD] = result->settled_period,
                                             [LONGEST_SAMPLES] = result->samples,
                                             [LONGEST_POPULATION_SUM] = result->population_sum,
                                             [LONGEST_CHANGES_SUM] = result->changes_sum};
        return add_line(tally, LONGEST, combination, numbers, error);
    }
    bool is_limit = result->ending == ENDED_AT_LAST_GENERATION;
    return add_line(tally, is_limit ? LIMIT : GROWING, combination, &(uint64_t){1}, error) &&
           add_line(tally, is_limit ? LIMIT_SEED : GROWING_SEED, combination, &seed, error);
}

bool tally_needs_version_4(const Tally *tally)
{
    bool needs = tally->counted.count > 0;
    for (int64_t i = 0; i < tally->count; i++)
        needs |= tally->lines[i].kind >= OBJECT_SEED;
    return needs;
}

int64_t tally_latest(const Tally *tally)
{
    int64_t latest = 0;
    for (int64_t i = 0; i < tally->count; i++)
        if (tally->lines[i].kind == LATEST)
            latest = max64(latest, (int64_t)tally->lines[i].numbers[0]);
    return latest;
}

bool tally_sort_members(Tally *tally, Error *error)
{
    uint64_t twice;
    if (!spans_sort(&tally->done, &twice) || !spans_sort(&tally->counted, &twice))
        return fail(error, "member %" PRIu64 " is counted twice", twice);
    return spans_remove(&tally->counted, &tally->done, error);
}

static void write_members(Text *text, LineKind kind, const Spans *members)
{
    for (int64_t i = 0; i < members->count; i++)
        text_printf(text, "%s,,%" PRIu64 ",%" PRIu64 "\n", LINE_KINDS[kind].name, members->items[i].first,
                    members->items[i].last + 1);
}

char *tally_text(Tally *tally, Error *error)
{
    if (!tally_sort_members(tally, error))
        return NULL;
    merge_lines(tally);
    Text text = {0};
    write_members(&text, DONE, &tally->done);
    write_members(&text, COUNTED, &tally->counted);
    for (int64_t i = 0; i < tally->count; i++) {
        const TallyLine *line = &tally->lines[i];
        text_printf(&text, "%s,%s", LINE_KINDS[line->kind].name, line->key);
        for (int j = 0; j < LINE_KINDS[line->kind].numbers; j++)
            text_printf(&text, ",%" PRIu64, line->numbers[j]);
        text_printf(&text, "\n");
    }
    return text_finish(&text, error);
}

/* Reads a line of the form "kind,key,number,...". The numbers are taken from the end, since a key may have
 * commas. */
static bool add_text_line(Tally *tally, char *line, Error *error)
{
    const char *name = strsep(&line, ",");
    LineKind kind = 0;
    while (kind < KINDS && strcmp(LINE_KINDS[kind].name, name) != 0)
        kind++;
    uint64_t numbers[LONGEST_NUMBERS] = {0};
    bool ok = line && kind < KINDS;
    for (int i = ok ? LINE_KINDS[kind].numbers - 1 : -1; ok && i >= 0; i--) {
        char *comma = strrchr(line, ','), *end = NULL;
        ok = comma && is_digit(comma[1]);
        if (ok) {
            numbers[i] = strtoull(comma + 1, &end, 10);
            ok = !*end;
            *comma = '\0';
        }
    }
    bool has_members = kind == DONE || kind == COUNTED;
    if (!ok || (has_members && numbers[0] >= numbers[1]))
        return fail(error, "a line of its totals, of the kind %s, makes no sense", excerpt(name).text);
    if (!has_members)
        return add_line(tally, kind, line, numbers, error);
    return spans_add(kind == DONE ? &tally->done : &tally->counted, (NumberSpan){numbers[0], numbers[1] - 1},
                     error);
}

bool tally_add_text(Tally *tally, char *text, Error *error)
{
    while (text && *text)
        TRY(add_text_line(tally, strsep(&text, "\n"), error));
    return tally_sort_members(tally, error);
}
