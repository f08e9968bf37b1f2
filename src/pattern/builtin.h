/* The patterns that start.pattern knows by name, such as glider. */
#pragma once

/* The built-in names, from index 0; NULL past the last. */
const char *pattern_builtin_name(int index);

/* The RLE text of a built-in pattern, or NULL. */
const char *builtin_text(const char *name);

/* The built-in name that `typed` may have meant, or NULL. */
const char *builtin_suggestion(const char *typed);
