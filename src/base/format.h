/* Formats text in the C locale, so that numbers come out the same whatever locale the calling program has
 * set. */
#pragma once

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>

/* Linux's C libraries have this locale built in, so asking for it neither allocates nor fails. */
static inline locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* vsnprintf in the C locale. */
__attribute__((format(printf, 3, 0))) static inline int format_into(char *buffer, size_t size,
                                                                    const char *format, va_list arguments)
{
    locale_t callers = uselocale(c_locale());
    int length = vsnprintf(buffer, size, format, arguments);
    (void)uselocale(callers);
    return length;
}
