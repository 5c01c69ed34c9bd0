/* From a formula's tree back to text. */
#include "data/formula/syntax.h"
#include "data/number.h"

enum {
    CONTEXT = 36 /* characters shown on each side of a fault */
};

static bool is_continuation(char c)
{
    return ((uint8_t)c & 0xC0) == 0x80;
}

void zi_syntax_error(const char *text, int64_t position, zic_error **error, const char *format, ...)
{
    zi_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    zi_text_add_list(&message, format, arguments);
    va_end(arguments);
    int64_t before = 0;
    for (int64_t i = 0; i < position; i++)
        before += !is_continuation(text[i]);
    int64_t hidden = zi_max(before - CONTEXT, 0), character = -1;
    zi_text_add(&message, " (character %lld of the formula)\n  %s", (long long)before + 1,
                hidden ? "..." : "");
    for (; *text && (character += !is_continuation(*text)) <= before + CONTEXT; text++)
        if (character >= hidden)
            zi_text_add(&message, "%c", (uint8_t)*text < ' ' ? ' ' : *text);
    zi_text_add(&message, "%s\n  %*s^", *text ? "..." : "",
                (int)(before - hidden) + (hidden ? 3 : 0), "");
    zi_error_set(error, ZIC_ERROR_FORMULA, "%s", message.failed ? "bad formula" : message.data);
    zi_text_free(&message);
}

int64_t zi_name_length(const char *text)
{
    const char *at = text;
    while (((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') || *at == '.' || *at == '_' ||
           zi_is_digit(*at) || ((uint8_t)*at >= 0x80 && (at[0] != '\xC2' || at[1] != '\xA0')))
        at++;
    return zi_is_digit(text[*text == '.']) ? 0 : at - text;
}

/* Counts bytes, and stores them too once there is a buffer. */
typedef struct {
    char *buffer;
    int64_t length;
} printer;

static void print_byte(printer *self, char byte)
{
    if (self->buffer)
        self->buffer[self->length] = byte;
    self->length++;
}

static void print(printer *self, const char *text)
{
    while (*text)
        print_byte(self, *text++);
}

static void print_quoted(printer *self, const char *text, char quote)
{
    print_byte(self, quote);
    for (; *text; text++) {
        if (*text == quote || *text == '\\')
            print_byte(self, '\\');
        print_byte(self, *text);
    }
    print_byte(self, quote);
}

static bool is_plain_name(const char *name)
{
    return *name && name[zi_name_length(name)] == 0 && strcmp(name, ".") != 0 &&
           strcmp(name, "TRUE") != 0 && strcmp(name, "FALSE") != 0;
}

static void print_name(printer *self, const char *name)
{
    if (is_plain_name(name))
        print(self, name);
    else
        print_quoted(self, name, '`');
}

static void print_node(printer *self, const zi_node *node)
{
    if (node->kind == ZI_NODE_NAME)
        print_name(self, node->text);
    else if (node->kind == ZI_NODE_STRING)
        print_quoted(self, node->text, '"');
    else if (node->text)
        print(self, node->text);
    bool enclosed = node->kind == ZI_NODE_CALL || node->kind == ZI_NODE_PARENTHESES;
    print(self, enclosed ? "(" : "");
    for (const zi_node *child = node->first; child; child = child->next) {
        const zi_operator_form *form = &zi_operator_forms[child->joiner];
        const char *space = form->spaced && node->kind == ZI_NODE_CHAIN ? " " : "";
        print(self, enclosed && child != node->first ? ", " : space);
        print(self, form->symbol);
        print(self, space);
        if (child->keyword) {
            print_name(self, child->keyword);
            print(self, " = ");
        }
        print_node(self, child);
    }
    print(self, enclosed ? ")" : "");
}

const char *zi_node_label(zi_pool *pool, const zi_node *node)
{
    if (node->kind == ZI_NODE_NAME && is_plain_name(node->text))
        return node->text;
    printer self = {0};
    print_node(&self, node);
    self = (printer){ZI_NEW(pool, char, self.length + 1)};
    print_node(&self, node);
    return self.buffer;
}

bool zi_node_mentions(const zi_node *node, const char *name)
{
    for (const zi_node *child = node->first; child; child = child->next)
        if (zi_node_mentions(child, name))
            return true;
    return node->kind == ZI_NODE_NAME && strcmp(node->text, name) == 0;
}

const char *zi_pool_join(zi_pool *pool, const char *a, const char *b, const char *c)
{
    if (pool->failed)
        return NULL;
    char *joined = ZI_NEW_RAW(pool, char, (int64_t)(strlen(a) + strlen(b) + strlen(c)) + 1);
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, a), b), c);
    return joined;
}
