#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/version.h"
#include "config/number.h"
#include "hdf.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

void provenance_free(Provenance *provenance)
{
    free(provenance->config);
    provenance->config = NULL;
}

const char *store_library(void)
{
    return "HDF5 " H5_PACKAGE_VERSION;
}

int64_t provenance_bytes(const Provenance *provenance)
{
    return 32768 + (int64_t)strlen(provenance->config);
}

/* HDF5 keeps no checksum of an attribute too large for the object's header. */
static ShortText config_checksum(const char *config)
{
    ShortText text;
    (void)snprintf(text.text, sizeof text.text, "%08lx", crc32_z(0, (const Bytef *)config, strlen(config)));
    return text;
}

static const char *const CHANCE_NAMES[] = {"update_probability", "noise", "seed"};

/* As text, like the settings, which read back exactly. */
static bool put_chance(hid_t file, const Chance *chance)
{
    return !chance_matters(chance) ||
           (hdf_put_text(file, CHANCE_NAMES[0], decimal_text(chance_update_probability(chance)).text) &&
            hdf_put_text(file, CHANCE_NAMES[1], decimal_text(chance->noise).text) &&
            hdf_put_text(file, CHANCE_NAMES[2], short_text("%" PRIu64, chance->seed).text));
}

static bool get_chance(hid_t file, Chance *chance, Error *error)
{
    if (H5Aexists(file, CHANCE_NAMES[0]) == 0)
        return true;
    char *texts[COUNT_OF(CHANCE_NAMES)];
    for (int i = 0; i < COUNT_OF(texts); i++)
        texts[i] = hdf_get_text(file, CHANCE_NAMES[i]);
    double probability = 1;
    Whole seed = 0;
    bool ok = texts[0] && texts[1] && texts[2] && fraction_parse(texts[0], &probability, error) &&
              fraction_parse(texts[1], &chance->noise, error) &&
              whole_parse(texts[2], 0, UINT64_MAX, NULL, &seed, error);
    chance_set_update_probability(chance, probability);
    chance->seed = (uint64_t)seed;
    for (int i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return ok || fail(error, "its update_probability, noise or seed cannot be read");
}

static bool put_universe(hid_t file, const Universe *universe)
{
    return put_chance(file, &universe->chance) && hdf_put_number(file, "rows", universe->rows) &&
           hdf_put_number(file, "columns", universe->columns) &&
           hdf_put_text(file, "boundary", boundary_name(universe->boundary)) &&
           hdf_put_text(file, "rule", rule_spelling(&universe->rule).text) &&
           hdf_put_text(file, "neighbours", neighbourhood_spelling(&universe->neighbours).text);
}

/* A study has many universes, and version 1 had no studies. */
static bool has_universe(const char *format)
{
    return strcmp(format, STUDY_FORMAT) != 0;
}

static int64_t version_for(const char *format, const Universe *universe)
{
    return has_universe(format) ? universe_format_version(universe) : 2;
}

bool hdf_put_provenance(hid_t file, const char *format, const Provenance *provenance)
{
    return hdf_put_text(file, "format", format) &&
           hdf_put_number(file, "format_version", version_for(format, &provenance->universe)) &&
           (!has_universe(format) || put_universe(file, &provenance->universe)) &&
           hdf_put_text(file, "config", provenance->config) &&
           hdf_put_text(file, "config_checksum", config_checksum(provenance->config).text) &&
           hdf_put_text(file, "pattern_checksum",
                        short_text("%016" PRIx64, provenance->pattern_digest).text) &&
           hdf_put_text(file, "software_version", SOFTWARE_VERSION) &&
           hdf_put_text(file, "date", clock_date().text);
}

static Verdict check_format(hid_t file, const char *format, int64_t *version, Error *error)
{
    char *found = hdf_get_text(file, "format");
    Verdict verdict = FILE_GOOD;
    if (found ? strcmp(found, format) != 0 : H5Aexists(file, "format") == 0) {
        error_set(error, STATUS_BAD_INPUT, "it is %s%s file, not a %s file", found ? "a " : "some other HDF5",
                  found ? found : "", format);
        verdict = FILE_FOREIGN;
    } else if (!found || !hdf_get_number(file, "format_version", version) || *version < 1) {
        error_set(error, STATUS_FAILED, "its format attributes cannot be read");
        verdict = FILE_DAMAGED;
    } else if (*version > FORMAT_VERSION) {
        error_set(error, STATUS_BAD_INPUT,
                  "it has format_version %" PRId64 ", and this life-mpi reads up to %d; use a newer life-mpi",
                  *version, FORMAT_VERSION);
        verdict = FILE_TOO_NEW;
    }
    free(found);
    return verdict;
}

static bool get_side(hid_t file, const char *name, int64_t *side, Error *error)
{
    return (hdf_get_number(file, name, side) && *side >= 1 && *side <= MAX_SIDE) ||
           fail(error, "its attribute '%s' is missing or out of range", name);
}

Verdict hdf_get_provenance(hid_t file, const char *format, Provenance *provenance, Error *error)
{
    *provenance = (Provenance){0};
    int64_t version = 0;
    Verdict verdict = check_format(file, format, &version, error);
    if (verdict != FILE_GOOD)
        return verdict;
    enum { BOUNDARY, RULE, NEIGHBOURS, CONFIG, CONFIG_CHECKSUM, PATTERN_CHECKSUM, TEXTS };
    static const char *const names[TEXTS] = {
        "boundary", "rule", "neighbours", "config", "config_checksum", "pattern_checksum"};
    char *texts[TEXTS] = {0};
    Universe *universe = &provenance->universe;
    bool ok = true;
    for (int i = has_universe(format) ? 0 : CONFIG; ok && i < TEXTS; i++)
        ok = (texts[i] = hdf_get_text(file, names[i])) ||
             fail(error, "its attribute '%s' cannot be read", names[i]);
    if (has_universe(format))
        ok = ok && get_side(file, "rows", &universe->rows, error) &&
             get_side(file, "columns", &universe->columns, error) &&
             universe_from_spellings(universe, texts[BOUNDARY], texts[RULE], texts[NEIGHBOURS], error) &&
             get_chance(file, &universe->chance, error);
    if (ok && strcmp(config_checksum(texts[CONFIG]).text, texts[CONFIG_CHECKSUM]) != 0)
        ok = fail(error, "its attribute 'config' does not match its checksum");
    if (ok && version < version_for(format, universe))
        ok = fail(error, "its format_version cannot describe its universe");
    /* Whatever made such a file need its version is unknown here. */
    bool is_too_new = ok && version > version_for(format, universe);
    if (is_too_new) {
        error_set(error, STATUS_BAD_INPUT,
                  "it has format_version %" PRId64
                  ", but nothing that this life-mpi knows of that version; use a newer life-mpi",
                  version);
    } else if (ok) {
        provenance->pattern_digest = strtoull(texts[PATTERN_CHECKSUM], NULL, 16);
        provenance->config = texts[CONFIG];
        texts[CONFIG] = NULL;
    } else {
        error->status = STATUS_FAILED;
    }
    for (int i = 0; i < TEXTS; i++)
        free(texts[i]);
    return is_too_new ? FILE_TOO_NEW : ok ? FILE_GOOD : FILE_DAMAGED;
}
