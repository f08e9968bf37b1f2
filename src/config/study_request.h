/* What a request means for a study: its lists, its used.ini, and the request of each member. */
#pragma once

#include "list.h"
#include "request.h"

/* Takes from a study's used.ini whatever the request leaves open. `name` is for messages. */
bool request_continue_study(Request *request, const char *config, const char *name, Error *error);

/* Parses the request's lists, and ties those that vary together. Call lists_free after a failure too. */
bool request_lists(const Request *request, Lists *lists, Error *error);

/* Sets a value that overrides all other layers, and any earlier override. Call request_refresh afterwards
 * to bring the preview up to date. */
bool request_override(Request *request, const Setting *setting, const char *value, Error *error);

/* If the request asks for a random seed, keeps the one that was drawn for these settings. */
bool request_keep_seeds(Request *request, const Settings *drawn, Error *error);

/* Returns a member's model, to be passed to free(), or NULL on failure. The model is lines of "name=value"
 * for the settings that a pattern or a rule can bring with it, with the values that the member uses.
 * Settings that have a list of their own are left out, except for the rule. */
char *model_text(const Lists *lists, const Settings *member, Error *error);

/* Refuses a model that lacks a line of the recorded one, and names that setting. */
bool model_check(const char *model, const char *recorded, Error *error);

/* The study's used.ini, to be passed to free(), given the settings of its first member. NULL on failure. */
char *request_study_text(const Request *request, const Lists *lists, const Settings *first, Error *error);

/* Checks a restart of a study. `config` is the used.ini that this job would write. It is refused if it
 * would give other members or results than the stored study has. The caller must compare the contents of
 * pattern files and the values in the lists. The caller also judges a change of run.generations, whose
 * earlier value is then put in `old_limit`. */
bool request_check_study(const Request *request, const char *config, int64_t *old_limit, Error *error);

/* A silent request for the settings in a study's used.ini, to be overridden for each member. */
Request *request_for_members(const char *config, Error *error);
