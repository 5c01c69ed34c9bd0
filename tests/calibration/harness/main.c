/* Runs a study's designs, and prints their results as Markdown. */
#include "harness.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

typedef struct kept {
    void *object;
    void (*release)(void *);
    struct kept *earlier;
} kept;

static kept *latest;
static const char *running_design = "";
static int64_t running_replicate;

void study_fail(const char *file, int line, const char *message)
{
    fprintf(stderr, "%s:%d: %s, replicate %lld: %s\n", file, line, running_design,
            (long long)running_replicate, message);
    exit(2);
}

void trial_keep(void *object, void (*release)(void *))
{
    kept *entry = malloc(sizeof *entry);
    REQUIRE(entry && object, "out of memory");
    *entry = (kept){object, release, latest};
    latest = entry;
}

void *trial_memory(size_t size)
{
    void *memory = calloc(1, size + 1);
    trial_keep(memory, free);
    return memory;
}

static void release_all(void)
{
    while (latest) {
        kept *entry = latest;
        latest = entry->earlier;
        entry->release(entry->object);
        free(entry);
    }
}

static uint64_t seed_of(const char *name)
{
    uint64_t seed = 0;
    for (; *name; name++)
        seed = zi_mix_bits(seed + (unsigned char)*name);
    return seed;
}

static int run_design(const study_design *design, int replicates)
{
    running_design = design->name;
    for (running_replicate = 0; running_replicate < replicates; running_replicate++) {
        trial t = {.settings = design->settings, .replicate = running_replicate};
        zi_random_init(&t.random, seed_of(design->name), (uint64_t)t.replicate);
        design->run(&t);
        measures_end_replicate();
        release_all();
    }
    return measures_report(design->name, replicates);
}

typedef struct {
    bool full;
    int replicates; /* for every design, or 0 */
    const char *only, *samples;
} options;

static options read_options(int count, char **arguments)
{
    static const struct option known[] = {{"full", no_argument, NULL, 'f'},
                                          {"replicates", required_argument, NULL, 'r'},
                                          {"design", required_argument, NULL, 'd'},
                                          {"samples", required_argument, NULL, 's'},
                                          {NULL}};
    options chosen = {.only = ""};
    for (int code; (code = getopt_long(count, arguments, "", known, NULL)) != -1;) {
        REQUIRE(code != '?', "options: --full, --replicates N, --design WORDS, --samples FOLDER");
        if (code == 'f')
            chosen.full = true;
        else if (code == 'r')
            chosen.replicates = (int)strtol(optarg, NULL, 10);
        else if (code == 'd')
            chosen.only = optarg;
        else
            chosen.samples = optarg;
    }
    return chosen;
}

int study_main(const char *title, const char *description, const study_design *designs, int count,
               char **arguments)
{
    options chosen = read_options(count, arguments);
    printf("## %s\n\n%s\n\n| Design | Samples | Measure | Target | libzicount |\n"
           "|---|---|---|---|---|\n",
           title, description);
    int misses = 0;
    for (const study_design *design = designs; design->name; design++) {
        int replicates = chosen.full ? design->full : design->quick;
        replicates = chosen.replicates ? chosen.replicates : replicates;
        if (replicates <= 0 || !strstr(design->name, chosen.only))
            continue;
        peers_direct(design->peers ? chosen.samples : NULL, design->name);
        misses += run_design(design, replicates);
        fflush(stdout);
    }
    peers_direct(NULL, NULL);
    return misses > 0;
}
