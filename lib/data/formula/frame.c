/* What every stage of building a design asks of its frame. */
#include "data/formula/frame.h"

#include <math.h>

static const zi_column *find_replaced(const zi_frame *frame, const char *name)
{
    if (frame->replaced && strcmp(frame->replaced->name, name) == 0)
        return frame->replaced;
    return frame->parent ? find_replaced(frame->parent, name) : NULL;
}

zic_status zi_frame_column(const zi_frame *frame, const zi_node *name, zi_role role,
                           const zi_column **column)
{
    *column = role == ZI_ROLE_FIXED || frame->in_trend ? find_replaced(frame, name->text) : NULL;
    if (*column == NULL)
        *column = zi_table_lookup(frame->table, name->text);
    if (*column && (*column)->fault)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "%s", (*column)->fault);
    /* A column named pi that was fitted must not turn into the constant in new data. */
    bool was_column = zi_registry_get(&frame->recipe->memory[ZI_CONSTANTS], "pi") != NULL;
    if (*column || (strcmp(name->text, "pi") == 0 && !was_column))
        return ZIC_OK;
    return ZI_FRAME_FAIL(frame, name, "%s",
                         zi_table_explain_absence(frame->table, name->text, frame->pool));
}

const char *zi_frame_find_absent(const zi_frame *frame, const zi_node *node)
{
    if (frame->references)
        return NULL;
    const char *absent = NULL;
    for (const zi_node *child = node->first; child && absent == NULL; child = child->next)
        absent = zi_frame_find_absent(frame, child);
    return node->kind == ZI_NODE_NAME && strcmp(node->text, "pi") != 0 &&
                   zi_table_lookup(frame->table, node->text) == NULL
               ? node->text
               : absent;
}

zic_status zi_frame_drop_row(zi_frame *frame, int64_t row)
{
    if (frame->incomplete == NULL)
        frame->incomplete = ZI_NEW(frame->pool, uint8_t, frame->rows);
    if (frame->incomplete == NULL)
        return ZI_OUT_OF_MEMORY(frame->error);
    frame->incomplete[row] = 1;
    return ZIC_OK;
}

zic_status zi_frame_drop_missing(zi_frame *frame, const zi_column *column)
{
    const double *numbers = column->numbers;
    const int32_t *codes = column->levels.codes;
    int64_t missing = 0;
    for (int64_t i = 0, rows = column->irregular ? frame->rows : 0; i < rows; i++)
        if (numbers ? isnan(numbers[i]) : codes[i] < 0) {
            ZI_CHECK(zi_frame_drop_row(frame, i));
            missing++;
        }
    if (frame->references && missing > 0 && missing == frame->rows)
        return ZI_FAIL(frame->error, ZIC_ERROR_DATA, "`%s` is missing in every row", column->name);
    return ZIC_OK;
}

zic_status zi_frame_arguments(const zi_frame *frame, const zi_node *call, const char *const *names,
                              int required, const zi_node **arguments)
{
    int count = 0;
    for (; names[count]; count++)
        arguments[count] = NULL;
    for (int named = 1; named >= 0; named--)
        for (const zi_node *given = call->first; given; given = given->next) {
            if ((given->keyword != NULL) != named)
                continue;
            int k = 0;
            while (k < count && (arguments[k] || (named && strcmp(names[k], given->keyword) != 0)))
                k++;
            if (k == count && named)
                return ZI_FRAME_FAIL(frame, given, "%s() takes no further argument `%s`",
                                     call->text, given->keyword);
            if (k == count)
                return ZI_FRAME_FAIL(frame, given, "%s() takes at most %d argument%s", call->text,
                                     count, count == 1 ? "" : "s");
            arguments[k] = given;
        }
    for (int k = 0; k < required; k++)
        if (arguments[k] == NULL)
            return ZI_FRAME_FAIL(frame, call, "%s() lacks its argument `%s`", call->text, names[k]);
    return ZIC_OK;
}
