#include "uses.h"

USE(use_scorer)
{
    enum {
        MOST_VARIABLES = 8
    };
    zic_status status;
    zic_scorer *scorer = NULL;
    ZI_TRY(zic_scorer_new(given->fit, &scorer, error));
    int64_t count = zic_scorer_variable_count(scorer);
    const char *labels[MOST_VARIABLES];
    for (int64_t k = 0; k < count; k++)
        labels[k] = strcmp(zic_scorer_variable_name(scorer, k), "arm") == 0 ? "tea" : "1";
    for (int32_t groups = ZIC_GROUPS_KNOWN; groups <= ZIC_GROUPS_NEW; groups++) {
        ZI_TRY(zic_scorer_set_groups(scorer, groups, error));
        DIGEST_NUMBERS(2, zic_scorer_score(scorer, NULL, labels, count, ZIC_QUANTITY_MEAN, 0,
                                           scene_numbers[0], 2, error));
    }
out:
    zic_scorer_free(scorer);
    return status;
}

USE(use_bad_rows)
{
    static const char csv[] = "x,arm,area,h,t,u,v,w\n0.5,tea,1,1,1,1,1,1\nmuch,tea,1,1,1,1,1,1\n"
                              "0.5,gin,99,1,1,1,1,1\n,tea,1,1,1,1,1,1\n";
    zic_status status;
    zic_table *table = NULL;
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_result *problems = NULL;
    ZI_TRY(zic_table_parse_csv(csv, sizeof csv - 1, NULL, &table, error));
    ZI_TRY(zic_design_from_usable_rows(table, given->fit, &design, error));
    ZI_TRY(zic_prediction_new(given->fit, design, spec, &prediction, error));
    ZI_TRY(zic_prediction_problems(prediction, ZIC_QUANTITY_MEAN, &problems, error));
    for (int64_t i = 0; i < zic_table_row_count(table); i++) {
        const char *problem = zic_result_text(problems, 0, i);
        digest_bytes(run, problem ? problem : "", problem ? strlen(problem) : 1);
    }
out:
    zic_result_free(problems);
    zic_prediction_free(prediction);
    zic_design_free(design);
    zic_table_free(table);
    return status;
}
