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

/* Whether it has anything in [study]. */
bool request_is_study(const Request *request);

/* Adds a "section.key=value" below the config file and the command line, or replaces an earlier such default.
 * Like those two, it outranks a checkpoint and a pattern's rule and grid. The preview follows it. */
bool request_set_default(Request *request, const char *setting, Error *error);

/* The request over the defaults, enough to find the checkpoint and the pattern: only run.restart,
 * run.restart_file, output.directory and start.pattern are final. Owned by the request. */
const Settings *request_preview(const Request *request);
bool request_refresh(Request *request, Error *error);

/* Applies the precedence, draws a random seed, warns where the settings overrule the pattern, and
 * refuses what contradicts the checkpoint. */
bool request_resolve(const Request *request, const Inheritance *inherited, Settings *settings, Error *error);

/* The reverse of settings_text, for the `config` attribute of a file; `name` is for messages. It reads no
 * other file. */
bool settings_from_text(Settings *settings, const char *text, const char *name, Error *error);

/* The text of --help, to be passed to free(). NULL on failure. */
char *request_help(Error *error);
