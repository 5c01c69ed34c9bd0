/* Saved fits: what comes back, what damage does, and what a failed save leaves. */
#include "base/random.h"
#include "persist/saved.h"
#include "support/grid.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef zic_status (*writer)(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                             zic_error **error);

static char *text_of(writer write_text, const zic_fit *fit)
{
    int64_t size = 0;
    assert_ok(write_text(fit, NULL, 0, &size, &error));
    char *text = malloc((size_t)size);
    assert_ok(write_text(fit, text, size, &size, &error));
    return text;
}

static zic_fit *fitted(const char *term, int32_t method)
{
    zic_fit *fit = NULL;
    grid_case chosen = {{ZIC_FAMILY_NB, ZIC_ZEROS_INFLATED}, grid_term(term), method};
    assert_ok(grid_fit(&chosen, NULL, &fit, &error));
    return fit;
}

static const struct {
    const char *term;
    const char *file;
    int32_t method;
    int since; /* the first format with a sample, if not 1 */
} kinds[] = {{"none", "fixed", ZIC_METHOD_NEWTON},
             {"both parts", "correlated-quadrature", ZIC_METHOD_QUADRATURE},
             {"crossed", "crossed-nuts", ZIC_METHOD_NUTS},
             {"bym2", "bym2-inla", ZIC_METHOD_INLA},
             {"rw2", "rw2", ZIC_METHOD_LAPLACE},
             {"mesh", "matern", ZIC_METHOD_LAPLACE},
             {"knots", "knots", ZIC_METHOD_LAPLACE},
             {"exponential", "exponential", ZIC_METHOD_LAPLACE},
             {"car:ar1", "car-ar1", ZIC_METHOD_LAPLACE},
             {"crossed", "crossed-ep", ZIC_METHOD_EP, 2},
             {"matern:iid", "matern-iid", ZIC_METHOD_LAPLACE, 2},
             {"smooth and groups", "smooth-groups", ZIC_METHOD_LAPLACE, 2}};

static void a_loaded_fit_reports_and_saves_the_same(void **state)
{
    static const writer writers[] = {zic_fit_to_json, zic_fit_summary};
    for (int k = 0; k < ZI_LENGTH(kinds); k++) {
        zic_fit *fit = fitted(kinds[k].term, kinds[k].method), *loaded = NULL;
        char *saved = text_of(zic_fit_to_json, fit);
        assert_ok(zic_fit_from_json(saved, (int64_t)strlen(saved), &loaded, &error));
        for (int w = 0; w < ZI_LENGTH(writers); w++) {
            char *before = text_of(writers[w], fit), *after = text_of(writers[w], loaded);
            assert_string_equal(before, after);
            free(before);
            free(after);
        }
        free(saved);
        zic_fit_free(loaded);
        zic_fit_free(fit);
    }
}

enum {
    PREDICTED = 2 * GRID_NEW_ROWS
};

static void predict(const zic_fit *fit, double *values)
{
    zic_design *design = grid_new_rows(fit);
    assert_ok(zic_fit_predict(fit, design, ZIC_QUANTITY_COUNT_PREDICTOR, values,
                              values + GRID_NEW_ROWS, GRID_NEW_ROWS, &error));
    zic_design_free(design);
}

/* For the release that brings a new format: the fits, and what they predicted before saving. */
static void write_samples(const char *folder)
{
    char path[4096];
    json_t *predictions = json_object();
    for (int k = 0; k < ZI_LENGTH(kinds); k++) {
        double values[PREDICTED];
        zic_fit *fit = fitted(kinds[k].term, kinds[k].method);
        snprintf(path, sizeof path, "%s/%s.json", folder, kinds[k].file);
        assert_ok(zic_fit_save(fit, path, &error));
        predict(fit, values);
        zi_json_set(&predictions, kinds[k].file, zi_json_numbers(values, PREDICTED));
        zic_fit_free(fit);
    }
    snprintf(path, sizeof path, "%s/predictions.json", folder);
    assert_int_equal(json_dump_file(predictions, path, JSON_INDENT(1)), 0);
    json_decref(predictions);
}

static void check_samples(int format)
{
    const char *folder = SOURCE_PATH("tests/data/saved");
    char path[4096];
    snprintf(path, sizeof path, "%s/format-%d/predictions.json", folder, format);
    json_t *predictions = json_load_file(path, 0, NULL);
    for (int k = 0; k < ZI_LENGTH(kinds); k++) {
        if (kinds[k].since > format)
            continue;
        double values[PREDICTED];
        zic_fit *fit = NULL;
        snprintf(path, sizeof path, "%s/format-%d/%s.json", folder, format, kinds[k].file);
        assert_ok(zic_fit_load(path, &fit, &error));
        predict(fit, values);
        const json_t *expected = json_object_get(predictions, kinds[k].file);
        for (size_t i = 0; i < PREDICTED; i++)
            if (i % GRID_NEW_ROWS < GRID_NEW_ROWS - 1)
                assert_near(values[i], json_number_value(json_array_get(expected, i)), 1e-6);
        zic_fit_free(fit);
    }
    json_decref(predictions);
}

static void files_of_every_format_still_predict_the_same(void **state)
{
    if (getenv("ZICOUNT_WRITE_SAMPLES"))
        write_samples(getenv("ZICOUNT_WRITE_SAMPLES"));
    for (int format = 1; format <= ZI_SAVED_VERSION; format++)
        check_samples(format);
}

static void a_cut_or_changed_file_is_refused(void **state)
{
    zic_fit *fit = fitted("none", ZIC_METHOD_NEWTON), *loaded = NULL;
    char *text = text_of(zic_fit_to_json, fit);
    int64_t length = (int64_t)strlen(text);
    for (int64_t cut = 0; cut < length; cut += 7)
        assert_fails(zic_fit_from_json(text, cut, &loaded, &error), ZIC_ERROR_DATA, "damaged");
    char *digit = strchr(strstr(text, "\"estimate\""), '.') + 3;
    *digit = *digit == '1' ? '2' : '1';
    assert_fails(zic_fit_from_json(text, length, &loaded, &error), ZIC_ERROR_DATA, "checksum");
    *strchr(strstr(text, "\"version\""), '2') = '3';
    assert_fails(zic_fit_from_json(text, length, &loaded, &error), ZIC_ERROR_UNSUPPORTED, "newer");
    assert_fails(zic_fit_from_json("[1]", 3, &loaded, &error), ZIC_ERROR_DATA, "not a model");
    assert_null(loaded);
    free(text);
    zic_fit_free(fit);
}

static json_t *odd_value(zi_random *random, const json_t *old)
{
    static const double reals[] = {0, -1, 1e-300, 1e300, -1e300, 0.5};
    static const json_int_t integers[] = {-1, 0, 1, 2, 3, 1000, INT32_MAX, INT64_MAX};
    static const char *const strings[] = {"",    "nan",  "inf",      "zero",    "grouped",
                                          "ar1", "nuts", "binomial", "product", "y ~ x + (1 | t)"};
    switch (zi_random_index(random, 8)) {
    case 0:
        return json_real(reals[zi_random_index(random, ZI_LENGTH(reals))]);
    case 1:
        return json_string(strings[zi_random_index(random, ZI_LENGTH(strings))]);
    case 2:
        return json_is_array(old) ? json_array() : json_boolean(!json_is_true(old));
    case 3:
        return NULL;
    case 4:
        return json_integer(json_integer_value(old) + 2 * zi_random_index(random, 2) - 1);
    default:
        return json_integer(integers[zi_random_index(random, ZI_LENGTH(integers))]);
    }
}

/* Walks down to a random member, and replaces or removes it. */
static void damage(json_t *node, zi_random *random)
{
    for (;;) {
        bool is_array = json_is_array(node);
        size_t size = is_array ? json_array_size(node) : json_object_size(node);
        size_t index = (size_t)zi_random_index(random, (int64_t)size);
        void *member = json_object_iter(node);
        for (size_t k = 0; member && k < index; k++)
            member = json_object_iter_next(node, member);
        json_t *child = is_array ? json_array_get(node, index) : json_object_iter_value(member);
        if (json_array_size(child) + json_object_size(child) > 0 && zi_random_index(random, 12)) {
            node = child;
            continue;
        }
        json_t *value = odd_value(random, child);
        if (is_array)
            value ? json_array_set_new(node, index, value) : json_array_remove(node, index);
        else
            value ? json_object_iter_set_new(node, member, value)
                  : json_object_del(node, json_object_iter_key(member));
        return;
    }
}

/* Whatever loads must be safe to use, though any call may fail. */
static void use(const zic_fit *fit, const zic_table *table)
{
    int64_t size = 0;
    double values[2][GRID_NEW_ROWS];
    zic_design *design = NULL;
    zic_prediction *prediction = NULL;
    zic_fit_summary(fit, NULL, 0, &size, NULL);
    zic_design_from_fit(table, fit, &design, NULL);
    zic_prediction_new(fit, design, NULL, &prediction, NULL);
    zic_prediction_values(prediction, ZIC_QUANTITY_MEAN, 0, values[0], values[1], NULL, NULL,
                          GRID_NEW_ROWS, NULL);
    zic_prediction_simulate(prediction, 0, 1, values[0], GRID_NEW_ROWS, NULL);
    zic_prediction_free(prediction);
    zic_design_free(design);
}

/* Without its checksum, a file's damage reaches the readers. ZICOUNT_FUZZ_ROUNDS runs more. */
static void any_damage_is_an_error_or_harmless(void **state)
{
    const char *asked = getenv("ZICOUNT_FUZZ_ROUNDS");
    long rounds = asked ? strtol(asked, NULL, 10) : 100, refused = 0;
    zic_table *table = grid_new_table();
    zi_random random;
    zi_random_init(&random, (uint64_t)rounds, 0);
    for (int k = 0; k < ZI_LENGTH(kinds); k++) {
        zic_fit *fit = fitted(kinds[k].term, kinds[k].method);
        char *text = text_of(zic_fit_to_json, fit);
        json_t *sound = json_loads(text, 0, NULL);
        json_object_del(sound, "checksum");
        for (long round = 0; round < rounds; round++) {
            json_t *document = json_deep_copy(sound);
            json_t *latent = json_object_get(document, "latent");
            damage(latent && round % 2 ? latent : document, &random);
            zic_fit *loaded = NULL;
            zic_error *error = NULL;
            zic_status status = zi_fit_from_document(document, &loaded, &error);
            assert_true(status == ZIC_OK ? loaded && !error : !loaded && error);
            refused += status != ZIC_OK;
            if (loaded)
                use(loaded, table);
            zic_error_free(error);
            zic_fit_free(loaded);
            json_decref(document);
        }
        json_decref(sound);
        free(text);
        zic_fit_free(fit);
    }
    assert_true(refused > rounds * ZI_LENGTH(kinds) / 3);
    zic_table_free(table);
}

static int count_files(const char *folder)
{
    int count = -2;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static int32_t saved_method(const char *path)
{
    zic_fit *fit = NULL;
    assert_ok(zic_fit_load(path, &fit, &error));
    int32_t method = zic_fit_choice(fit, ZIC_CHOICE_METHOD);
    zic_fit_free(fit);
    return method;
}

static void a_failed_save_leaves_the_earlier_file(void **state)
{
    char folder[] = "/tmp/zicount-test-XXXXXX", path[64], alias[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/model.json", folder);
    snprintf(alias, sizeof alias, "%s/alias.json", folder);
    zic_fit *first = fitted("none", ZIC_METHOD_NEWTON), *second = fitted("none", ZIC_METHOD_EM);
    assert_ok(zic_fit_save(first, path, &error));
    assert_int_equal(chmod(path, 0640), 0);

    /* A limit on the size of files stands in for a full disk. */
    struct rlimit usual;
    zic_error *full = NULL;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, usual.rlim_max});
    zic_status status = zic_fit_save(second, path, &full);
    setrlimit(RLIMIT_FSIZE, &usual);
    check_status(status, full, ZIC_ERROR_IO, "model.json", __FILE__, __LINE__);
    assert_int_equal(saved_method(path), ZIC_METHOD_NEWTON);
    assert_int_equal(count_files(folder), 1);

    struct stat found;
    assert_int_equal(symlink("model.json", alias), 0);
    assert_ok(zic_fit_save(second, alias, &error));
    assert_int_equal(saved_method(path), ZIC_METHOD_EM);
    assert_true(lstat(alias, &found) == 0 && S_ISLNK(found.st_mode));
    assert_true(stat(path, &found) == 0 && (found.st_mode & 0777) == 0640);
    assert_fails(zic_fit_save(first, folder, &error), ZIC_ERROR_IO, "cannot write");
    assert_int_equal(unlink(alias) | unlink(path) | rmdir(folder), 0);
    assert_fails(zic_fit_save(first, path, &error), ZIC_ERROR_IO, "cannot write");
    zic_fit_free(first);
    zic_fit_free(second);
}

TEST_MAIN(TEST(a_loaded_fit_reports_and_saves_the_same),
          TEST(files_of_every_format_still_predict_the_same),
          TEST(a_cut_or_changed_file_is_refused), TEST(any_damage_is_an_error_or_harmless),
          TEST(a_failed_save_leaves_the_earlier_file))
