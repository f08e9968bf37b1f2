/* Writes and reads a file's provenance, as the attributes at its root. */
#include "base/clock.h"
#include "base/version.h"
#include "call.h"
#include "config/values/number.h"
#include "model/chance.h"
#include "model/spelling.h"
#include "rule/rule_parse.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The newest format that this release reads. A file is written with the oldest version that can describe
 * it. */
enum { NEWEST_FORMAT_VERSION = 4 };

void provenance_free(Provenance *provenance)
{
    free(provenance->config);
    provenance->config = NULL;
}

int64_t provenance_bytes(const Provenance *provenance)
{
    return 32768 + (int64_t)strlen(provenance->config);
}

/* The config needs a checksum of ours, because HDF5 keeps none of an attribute that is too large for the
 * object's header. */
static ShortText config_checksum(const char *config)
{
    return short_text("%08lx", crc32_z(0, (const Bytef *)config, strlen(config)));
}

/* A study has many universes, so its file names none. */
static bool has_universe(const char *format)
{
    return strcmp(format, STUDY_FORMAT) != 0;
}

/* The oldest format version that can describe the file. Studies came with version 2, and searches with
 * version 3. */
static int64_t version_for(const char *format, const Provenance *provenance)
{
    if (provenance->is_version_4)
        return 4;
    if (has_universe(format))
        return universe_format_version(&provenance->universe);
    return provenance->has_tally ? 3 : 2;
}

static void put_universe(HdfFile *file, const Universe *universe)
{
    const Chance *chance = &universe->chance;
    if (chance_matters(chance)) {
        /* These are stored as text, as in the settings, so that they read back exactly. */
        hdf_put_text(file, "update_probability", decimal_text(chance_update_probability(chance)).text);
        hdf_put_text(file, "noise", decimal_text(chance->noise).text);
        hdf_put_text(file, "seed", short_text("%" PRIu64, chance->seed).text);
    }
    for (int which = 0; which < CASES; which++)
        if (chance_draws_case(chance, which))
            hdf_put_text(file, case_name(which).text, decimal_text(chance->of_case[which]).text);
    if (universe->has_twin)
        hdf_put_number(file, "has_twin", 1);
    hdf_put_number(file, "rows", universe->rows);
    hdf_put_number(file, "columns", universe->columns);
    hdf_put_text(file, "boundary", boundary_name(universe->boundary));
    hdf_put_text(file, "rule", rule_spelling(&universe->rule).text);
    hdf_put_text(file, "neighbours", neighbourhood_spelling(&universe->neighbours).text);
}

void hdf_put_provenance(HdfFile *file, const char *format, const Provenance *provenance)
{
    hdf_put_text(file, "format", format);
    hdf_put_number(file, "format_version", version_for(format, provenance));
    if (has_universe(format))
        put_universe(file, &provenance->universe);
    hdf_put_text(file, "config", provenance->config);
    hdf_put_text(file, "config_checksum", config_checksum(provenance->config).text);
    hdf_put_text(file, "pattern_checksum", short_text("%016" PRIx64, provenance->pattern_digest).text);
    hdf_put_text(file, "software_version", SOFTWARE_VERSION);
    hdf_put_text(file, "date", clock_date().text);
}

static double get_fraction(HdfFile *file, const char *name)
{
    char *text = hdf_get_text(file, name);
    double fraction = 0;
    if (hdf_ok(file) && !fraction_parse(text, &fraction, &(Error){0}))
        hdf_reject(file, "its %s cannot be read", name);
    free(text);
    return fraction;
}

static void get_chance(HdfFile *file, Chance *chance)
{
    chance_set_update_probability(chance, get_fraction(file, "update_probability"));
    chance->noise = get_fraction(file, "noise");
    for (int which = 0; which < CASES; which++)
        if (hdf_has_attribute(file, case_name(which).text)) {
            chance->drawn_cases |= 1U << which;
            chance->of_case[which] = get_fraction(file, case_name(which).text);
        }
    char *seed = hdf_get_text(file, "seed");
    Whole number = 0;
    if (hdf_ok(file) && !whole_parse(seed, 0, UINT64_MAX, NULL, &number, &(Error){0}))
        hdf_reject(file, "its seed cannot be read");
    chance->seed = (uint64_t)number;
    free(seed);
}

static int64_t get_side(HdfFile *file, const char *name)
{
    int64_t side = hdf_get_number(file, name);
    if (side < 1 || side > MAX_SIDE)
        hdf_reject(file, "its attribute '%s' is out of range", name);
    return side;
}

static void get_universe(HdfFile *file, Universe *universe)
{
    universe->rows = get_side(file, "rows");
    universe->columns = get_side(file, "columns");
    char *boundary = hdf_get_text(file, "boundary"), *rule = hdf_get_text(file, "rule"),
         *neighbours = hdf_get_text(file, "neighbours");
    Error error;
    if (hdf_ok(file) && !universe_from_spellings(universe, boundary, rule, neighbours, &error))
        hdf_reject(file, "%s", error.message);
    free(boundary);
    free(rule);
    free(neighbours);
    universe->has_twin = hdf_has_attribute(file, "has_twin");
    if (hdf_has_attribute(file, "update_probability"))
        get_chance(file, &universe->chance);
}

/* Refuses a file of another format or of a newer version, and returns the file's version. */
static int64_t check_format(HdfFile *file, const char *format)
{
    if (!hdf_has_attribute(file, "format"))
        hdf_refuse(file, FILE_FOREIGN, "it is some other HDF5 file, not a %s file", format);
    char *found = hdf_get_text(file, "format");
    if (hdf_ok(file) && strcmp(found, format) != 0)
        hdf_refuse(file, FILE_FOREIGN, "it is a %s file, not a %s file", found, format);
    free(found);
    int64_t version = hdf_get_number(file, "format_version");
    if (version > NEWEST_FORMAT_VERSION)
        hdf_refuse(file, FILE_TOO_NEW,
                   "it has format_version %" PRId64
                   ", and this life-mpi reads up to %d; use a newer life-mpi",
                   version, NEWEST_FORMAT_VERSION);
    return version;
}

void hdf_get_provenance(HdfFile *file, const char *format, Provenance *provenance)
{
    *provenance = (Provenance){0};
    int64_t version = check_format(file, format);
    if (has_universe(format))
        get_universe(file, &provenance->universe);
    provenance->has_tally = hdf_has_attribute(file, "tally_checksum");
    provenance->is_version_4 = has_universe(format) ? hdf_has_attribute(file, "tree_checksum") : version == 4;
    provenance->config = hdf_get_text(file, "config");
    char *checksum = hdf_get_text(file, "config_checksum"), *digest = hdf_get_text(file, "pattern_checksum");
    if (hdf_ok(file)) {
        provenance->pattern_digest = strtoull(digest, NULL, 16);
        if (strcmp(config_checksum(provenance->config).text, checksum) != 0)
            hdf_reject(file, "its attribute 'config' does not match its checksum");
        if (version < version_for(format, provenance))
            hdf_reject(file, "its format_version cannot describe its universe");
        /* The file needs its version for some reason that this release does not know. */
        if (version > version_for(format, provenance))
            hdf_refuse(file, FILE_TOO_NEW,
                       "it has format_version %" PRId64
                       ", but nothing that this life-mpi knows of that version; use a newer life-mpi",
                       version);
    }
    free(checksum);
    free(digest);
    if (!hdf_ok(file))
        provenance_free(provenance);
}
