/* Growing strings, and numbers as text, whatever the host's locale. */
#pragma once

#include <zicount/core.h>

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>

/* Starts as {0}. A failed allocation sets `failed`, and later additions do nothing. */
typedef struct {
    char *data;
    int64_t length, capacity;
    bool failed;
} zi_text;

__attribute__((format(printf, 2, 3))) void zi_text_add(zi_text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void zi_text_add_list(zi_text *text, const char *format,
                                                            va_list arguments);

void zi_text_add_bytes(zi_text *text, const char *bytes, int64_t size);

/* Puts blanks for the control characters from byte `start` on, so that a label cannot give orders
 * to a terminal. Whatever is written for people passes through this. */
void zi_text_blank_controls(zi_text *text, int64_t start, bool keep_lines);

/* Adds a UTF-8 string, with blanks for its control characters, then spaces up to `width`. */
void zi_text_add_padded(zi_text *text, const char *string, int64_t width);

/* Adds a paragraph broken into lines at spaces, each after `indent` spaces. */
void zi_text_add_wrapped(zi_text *text, const char *paragraph, int indent);

void zi_text_free(zi_text *text);

/* Hands the text to a caller's buffer, by the rule of zic_fit_summary, and frees it. */
zic_status zi_text_deliver(zi_text *text, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error);

/* The columns that a UTF-8 string takes on a terminal. */
int64_t zi_string_width(const char *string);

/* Gives this thread the C locale, until it leaves with what entering returned. */
locale_t zi_locale_enter(void);
void zi_locale_leave(locale_t host);

/* strtod with a decimal point. */
double zi_string_to_double(const char *string, char **end);
