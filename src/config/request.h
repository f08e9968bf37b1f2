/* What the user asked for, on the command line and in the config file. Only rank 0 has one. */
#pragma once

#include "base/log.h"
#include "config/settings.h"
#include "pattern/pattern.h"

typedef struct Request Request;

/* Reads the arguments and the config file, and refuses what is wrong whatever the pattern and the
 * checkpoint hold. NULL on failure. */
Request *request_read(int argc, char **argv, const Log *log, Error *error);

/* The same for a list of "section.key=value" that ends in NULL, as the library takes them. In both, the log
 * must outlive the request. */
Request *request_from_settings(const char *const *settings, const Log *log, Error *error);

void request_free(Request *request);

const Options *request_options(const Request *request);

/* Whether the config file or the command line gives the setting. universe.size gives rows and columns too. */
bool request_gives(const Request *request, const char *section, const char *key);

/* Whether the request gives anything in [study], which makes the job a study. */
bool request_is_study(const Request *request);

/* Adds a "section.key=value" below the config file and the command line, or replaces an earlier such default.
 * Like those two, it outranks a checkpoint and a pattern's rule and grid. The preview follows it. */
bool request_set_default(Request *request, const char *setting, Error *error);

/* Returns the defaults with the request laid over them. This preview is enough to find the checkpoint and
 * the pattern. Only run.restart, run.restart_file, output.directory and start.pattern are final in it. The
 * request owns it. */
const Settings *request_preview(const Request *request);
/* Brings the preview up to date after a layer has changed. */
bool request_refresh(Request *request, Error *error);

/* Makes the final settings from the request and from what is inherited, which may be NULL. It draws any
 * random seed, warns where the request overrules the pattern, and refuses what contradicts the checkpoint.
 * Release the settings with settings_free. */
bool request_resolve(const Request *request, const Inheritance *inherited, Settings *settings, Error *error);

/* The reverse of settings_text, for the `config` attribute of a file; `name` is for messages. It reads no
 * other file. */
bool settings_from_text(Settings *settings, const char *text, const char *name, Error *error);

/* The text of --help, to be passed to free(). NULL on failure. */
char *request_help(Error *error);
