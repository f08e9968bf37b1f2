/* Compares the settings that a file records with those of a job. */
#include "lineage.h"

bool lineage_read_settings(const char *config, Settings *settings, bool *is_known, Error *error)
{
    *settings = (Settings){0};
    *is_known = config && settings_from_text(settings, config, "", error);
    return *is_known || !config || error->status == STATUS_BAD_INPUT;
}

bool lineage_of(const Provenance *recorded, const Job *job, Lineage *lineage, Error *error)
{
    Settings settings;
    bool is_known;
    *lineage = LINEAGE_UNKNOWN;
    TRY(lineage_read_settings(recorded->config, &settings, &is_known, error));
    if (!is_known)
        return true;
    bool is_same = !settings_first_difference(&settings, job->settings) &&
                   settings.output.map_size == job->settings->output.map_size &&
                   recorded->pattern_digest == job->pattern->digest;
    *lineage = is_same ? LINEAGE_SAME_RUN : LINEAGE_OTHER_RUN;
    settings_free(&settings);
    return true;
}
