#include "base/text.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_WIDTH = 88
};

static locale_t c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

locale_t zi_locale_enter(void)
{
    return uselocale(c_locale());
}

void zi_locale_leave(locale_t host)
{
    freelocale(uselocale(host));
}

static bool reserve(zi_text *text, int64_t extra)
{
    if (text->length + extra < text->capacity)
        return true;
    int64_t capacity = 2 * (text->length + extra) + 64;
    char *data = realloc(text->data, (size_t)capacity);
    if (data == NULL)
        return false;
    text->data = data;
    text->capacity = capacity;
    return true;
}

void zi_text_add_bytes(zi_text *text, const char *bytes, int64_t size)
{
    text->failed = text->failed || !reserve(text, size);
    if (text->failed)
        return;
    memcpy(text->data + text->length, bytes, (size_t)size);
    text->length += size;
    text->data[text->length] = '\0';
}

void zi_text_add_list(zi_text *text, const char *format, va_list arguments)
{
    if (text->failed)
        return;
    locale_t host = zi_locale_enter();
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    text->failed = size < 0 || !reserve(text, size);
    if (!text->failed)
        text->length += vsnprintf(text->data + text->length, (size_t)size + 1, format, arguments);
    zi_locale_leave(host);
}

void zi_text_add(zi_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(text, format, arguments);
    va_end(arguments);
}

void zi_text_blank_controls(zi_text *text, int64_t start, bool keep_lines)
{
    if (text->failed || text->data == NULL)
        return;
    char *end = text->data + start;
    for (const unsigned char *c = (const unsigned char *)end; *c; c++) {
        /* U+0080 to U+009F are controls too, and a terminal may start a command at U+009B. */
        bool wide = c[0] == 0xC2 && c[1] >= 0x80 && c[1] <= 0x9F;
        bool control = wide || *c == 0x7F || (*c < ' ' && !(keep_lines && *c == '\n'));
        *end++ = (char)(control ? ' ' : *c);
        c += wide;
    }
    *end = 0;
    text->length = end - text->data;
}

void zi_text_add_padded(zi_text *text, const char *string, int64_t width)
{
    int64_t padding = width - zi_string_width(string);
    int64_t start = text->length;
    zi_text_add(text, "%s%*s", string, padding > 0 ? (int)padding : 0, "");
    zi_text_blank_controls(text, start, false);
}

void zi_text_add_wrapped(zi_text *text, const char *paragraph, int indent)
{
    int64_t start = text->length;
    while (*paragraph) {
        size_t line = strcspn(paragraph, " ");
        while (paragraph[line]) {
            size_t longer = line + 1 + strcspn(paragraph + line + 1, " ");
            if (longer + (size_t)indent > LINE_WIDTH)
                break;
            line = longer;
        }
        zi_text_add(text, "%*s%.*s\n", indent, "", (int)line, paragraph);
        paragraph += line + (paragraph[line] != 0);
    }
    zi_text_blank_controls(text, start, true);
}

void zi_text_free(zi_text *text)
{
    free(text->data);
    *text = (zi_text){0};
}

zic_status zi_text_deliver(zi_text *text, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error)
{
    zic_status status = ZIC_OK;
    int64_t size = text->length + 1;
    if (text->failed)
        ZI_TRY(ZI_OUT_OF_MEMORY(error));
    if (needed)
        *needed = size;
    if (buffer && capacity < size)
        ZI_TRY(ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                       "`capacity` is %lld, but the text needs %lld bytes", (long long)capacity,
                       (long long)size));
    if (buffer)
        memcpy(buffer, text->data ? text->data : "", (size_t)size);
out:
    zi_text_free(text);
    return status;
}

int64_t zi_string_width(const char *string)
{
    int64_t width = 0;
    /* By their first bytes: combining marks take no column, and Chinese, Japanese or Korean two. */
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        width += (*c & 0xC0) == 0x80 || *c == 0xCC ? 0 : *c >= 0xE3 && *c <= 0xED ? 2 : 1;
    return width;
}

double zi_string_to_double(const char *string, char **end)
{
    locale_t plain = c_locale();
    double value = strtod_l(string, end, plain);
    freelocale(plain);
    return value;
}
