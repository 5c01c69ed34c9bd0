/* The tables that say what a fit's model is made of: its inputs, levels, terms and priors. */
#include "data/formula/memory.h"
#include "report/report.h"

static void add_input(zic_result *table, const char *name, const char *role)
{
    for (int64_t i = 0; i < zic_result_row_count(table) && !table->pool.failed; i++)
        if (strcmp(zic_result_text(table, 0, i), name) == 0 &&
            strcmp(zic_result_text(table, 1, i), role) == 0)
            return;
    zi_result_add_row(table);
    zi_result_set_text(table, "name", name);
    zi_result_set_text(table, "role", role);
}

static void add_inputs(const zi_recipe *recipe, const zi_node *node, const char *role,
                       zic_result *table)
{
    const zi_registry *constants = &recipe->memory[ZI_CONSTANTS];
    const zi_levels *dot = node->kind == ZI_NODE_DOT ? zi_registry_get(constants, ".") : NULL;
    for (int64_t k = 0; dot && dot->labels && k < dot->count; k++)
        add_input(table, dot->labels[k], role);
    if (node->kind == ZI_NODE_NAME &&
        (strcmp(node->text, "pi") != 0 || zi_registry_get(constants, "pi")))
        add_input(table, node->text, role);
    for (const zi_node *child = node->first; child; child = child->next) {
        /* The p of (1 |p| id) is no column. */
        bool is_tag = zi_node_is_barred(node) && child != node->first && child->next;
        if (!is_tag)
            add_inputs(recipe, child, role, table);
    }
}

zic_result *zi_fit_input_table(const zic_fit *fit, double level)
{
    const zi_recipe *recipe = fit->recipe;
    zic_result *table = zi_result_new("Columns that the formula names", 0);
    zi_result_strings(table, "name");
    zi_result_strings(table, "role");
    if (recipe == NULL)
        return table;
    if (recipe->syntax.response)
        add_inputs(recipe, recipe->syntax.response, "response", table);
    for (int32_t part = 0; part < ZI_DESIGN_PARTS && recipe->syntax.parts[part]; part++)
        add_inputs(recipe, recipe->syntax.parts[part], zic_choice_name(ZIC_CHOICE_PART, part),
                   table);
    if (recipe->weights)
        add_input(table, recipe->weights, "weights");
    if (recipe->trials)
        add_input(table, recipe->trials, "trials");
    return table;
}

zic_result *zi_fit_level_table(const zic_fit *fit, double level)
{
    zic_result *table = zi_result_new("Levels", 0);
    zi_result_strings(table, "variable");
    zi_result_strings(table, "level");
    zi_result_declare(table, "latent", ZIC_CELL_BOOLEAN);
    for (int role = 0; fit->recipe && role < ZI_ROLES; role++)
        for (int32_t k = 0; k < fit->recipe->memory[role].names.count; k++) {
            const zi_levels *levels = fit->recipe->memory[role].items[k];
            for (int64_t i = 0; levels->labels && i < levels->count; i++) {
                zi_result_add_row(table);
                zi_result_set_text(table, "variable", levels->name);
                zi_result_set_text(table, "level", levels->labels[i]);
                zi_result_set_boolean(table, "latent", role == ZI_ROLE_LATENT);
            }
        }
    return table;
}

static zic_result *label_parameters(const zic_fit *fit, const char *title, const char *column,
                                    const char *const *labels)
{
    zic_result *table = zi_fit_start_table(fit, title);
    const char **cells = zi_result_strings(table, column);
    for (int64_t j = 0; cells && labels && j < fit->size; j++)
        cells[j] = labels[j] ? zi_pool_string(&table->pool, labels[j]) : NULL;
    return table;
}

zic_result *zi_fit_term_table(const zic_fit *fit, double level)
{
    return label_parameters(fit, "The term of each coefficient", "term", fit->terms);
}

zic_result *zi_fit_prior_table(const zic_fit *fit, double level)
{
    return label_parameters(fit, "Priors", "prior", fit->priors);
}
