/* An argument is an option if it starts with a dash, a setting if it has an = and names no existing file, and
 * otherwise the config file. */
#include "arguments.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/words.h"
#include "config/values/number.h"
#include "config/values/quoting.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Refuses an unknown option, and suggests the setting or the option that was probably meant. */
static bool refuse_option(const char *argument, const char *name, Error *error)
{
    static const char *const known[] = {"restart", "overwrite", "check",  "benchmark",
                                        "quiet",   "help",      "version"};
    Error unknown;
    const Setting *setting = setting_find("", name, &unknown);
    for (int i = 0; i < setting_count && !setting; i++)
        setting = setting_named(setting_table[i].section, name);
    if (setting && !same_word(name, "restart"))
        return refuse(error, "unknown option %s; a setting has no dashes: %s=VALUE", excerpt(argument).text,
                      setting->name);
    for (int i = 0; i < COUNT_OF(known); i++)
        if (typing_distance(name, known[i]) != NOT_ALIKE)
            return refuse(error, "unknown option %s; did you mean --%s?", excerpt(argument).text, known[i]);
    return refuse(error, "unknown option %s; --help lists the options", excerpt(argument).text);
}

static bool read_option(const char *argument, Options *options, Layer *layer, Error *error)
{
    Excerpt copy = excerpt(argument);
    copy.text[strcspn(copy.text, "=")] = '\0';
    const char *option = copy.text, *value = strchr(argument, '=');
    if (same_word(option, "--restart"))
        return layer_add(layer, SETTING(run.restart), value ? value + 1 : "latest", 0, error);
    if (same_word(option, "--check")) {
        Whole ranks = 0;
        if (value && !whole_parse(value + 1, 1, INT32_MAX, NULL, &ranks, error))
            return refuse(error, "%s: %s", excerpt(argument).text, error->message);
        options->check = true;
        options->check_ranks = (int64_t)ranks;
        return true;
    }
    if (!value && same_word(option, "--overwrite"))
        options->overwrite = true;
    else if (!value && same_word(option, "--benchmark"))
        options->benchmark = true;
    else if (!value && same_word(option, "--quiet"))
        options->quiet = true;
    else
        return refuse_option(argument, option + strspn(option, "-"), error);
    return true;
}

bool arguments_read_setting(const char *argument, Layer *layer, Error *error)
{
    if (!strchr(argument, '='))
        return refuse(error, "%s is no setting; write section.key=value", excerpt(argument).text);
    char *name = memory_copy_text(argument, error);
    if (!name)
        return false;
    char *value = name + strcspn(name, "=");
    bool spaced = value > name && is_space(value[-1]);
    *value++ = '\0';
    bool is_list;
    const Setting *setting = setting_find_given("", trim(name), &is_list, error);
    if (!setting && layer_is_command_line(layer))
        error_prefix(error, "command line: ");
    if (setting && (spaced || !(setting->flags & HOLDS_PATH)))
        value = trim(value);
    if (!is_list || !quotes_first_of_list(value))
        value = value_in_argument(value);
    bool ok = setting && (is_list ? layer_add_list : layer_add)(layer, setting, value, 0, error);
    free(name);
    return ok;
}

static bool is_setting(const char *argument)
{
    struct stat status;
    return argument[strcspn(argument, "=/")] == '=' && stat(argument, &status) != 0;
}

static bool read_config_name(const char *argument, const char **config, Error *error)
{
    struct stat status;
    Error unknown;
    bool exists = stat(argument, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return refuse(error,
                      "%s is a directory, not a config file; to use it as the output directory, write "
                      "output.directory=%s",
                      argument, argument);
    if (!exists && setting_find("", argument, &unknown))
        return refuse(error, "command line: write %s=VALUE, with no spaces around the =", argument);
    if (*config && (same_word(argument, "per") || same_word(argument, "decade")))
        return refuse(error, "command line: put \"N per decade\" in quotes, or write N/decade");
    if (*config)
        return refuse(error,
                      "both %s and %s are given as the config file; give one, and write the rest as "
                      "section.key=value or --option=value",
                      excerpt(*config).text, excerpt(argument).text);
    *config = argument;
    return true;
}

bool arguments_read(int argc, char **argv, Options *options, Layer *layer, const char **config, Error *error)
{
    /* --help and --version get their answer even if the rest of the line is wrong. */
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        options->help |= same_word(argv[i], "--help") || strcmp(argv[i], "-h") == 0;
        options->version |= same_word(argv[i], "--version");
    }
    bool options_ended = false, ok = true;
    for (int i = 1; i < argc && ok && !options->help && !options->version; i++) {
        if (!options_ended && strcmp(argv[i], "--") == 0)
            options_ended = true;
        else if (!options_ended && argv[i][0] == '-')
            ok = read_option(argv[i], options, layer, error);
        else if (is_setting(argv[i]))
            ok = arguments_read_setting(argv[i], layer, error);
        else
            ok = read_config_name(argv[i], config, error);
    }
    return ok;
}
