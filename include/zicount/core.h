/* Conventions shared by every call: statuses, errors, progress and the version.
 *
 * Errors. A call that can fail returns a zic_status and takes `zic_error **error` last. Pass NULL,
 * or the address of a NULL pointer; after a failure it holds an error that the caller frees.
 *
 * Ownership. A handle that arrives through an out-pointer is the caller's, to release with its
 * `_free` function, which accepts NULL. A pointer that a getter returns is lent for as long as
 * its handle lives. A getter given NULL or an index out of range returns NULL, NaN or -1.
 *
 * Buffers. Results go into the caller's arrays, whose length in elements must be exact.
 * Strings are UTF-8. Indices start at 0; messages count rows from 1.
 */
#ifndef ZICOUNT_CORE_H
#define ZICOUNT_CORE_H

#include <stdint.h>

/* The version of these headers. zic_version gives that of the library. */
#define ZICOUNT_VERSION_MAJOR 1
#define ZICOUNT_VERSION_MINOR 1
#define ZICOUNT_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/* The outcome of a call: ZIC_OK or one of the ZIC_ERROR values. */
typedef int32_t zic_status;

enum {
    ZIC_OK = 0,
    ZIC_ERROR_ARGUMENT = 1,    /* NULL, a wrong length or a value out of range */
    ZIC_ERROR_DATA = 2,        /* the data cannot be read, or cannot be what the model needs */
    ZIC_ERROR_FORMULA = 3,     /* bad syntax, or a name that the table lacks */
    ZIC_ERROR_MEMORY = 4,      /* an allocation failed, or its size overflowed */
    ZIC_ERROR_IO = 5,          /* a file cannot be opened, read or written */
    ZIC_ERROR_UNSUPPORTED = 6, /* the combination of choices has no meaning */
    ZIC_ERROR_CANCELLED = 7,   /* a callback asked to stop */
    ZIC_ERROR_NUMERIC = 8      /* the result does not exist in floating point */
};

/* The parts of a model. The count, zero and dispersion parts each have a linear predictor. */
enum {
    ZIC_PART_ANY = -1,       /* all of them, where a call allows it */
    ZIC_PART_COUNT = 0,      /* log of the count family's mean */
    ZIC_PART_ZERO = 1,       /* link of the probability of a zero (structural, if inflated) */
    ZIC_PART_DISPERSION = 2, /* log theta */
    ZIC_PART_LATENT = 3      /* hyperparameters of latent terms */
};

/* Why a call failed. */
typedef struct zic_error zic_error;

/* The status that the failed call returned. */
zic_status zic_error_status(const zic_error *error);

/* One sentence naming the argument, column and row at fault. */
const char *zic_error_message(const zic_error *error);

/* Releases an error. */
void zic_error_free(zic_error *error);

/* Called on the calling thread during long work, at most every 20 ms. `fraction` lies in [0, 1],
 * or is NaN when the amount of work is unknown. Return non-zero to cancel. */
typedef int32_t (*zic_progress_callback)(void *payload, const char *stage, double fraction);

/* The library's version, as "major.minor.patch". */
const char *zic_version(void);

/* Every constant ZIC_KIND_NAME has a name: for the kind "statistic", ZIC_STATISTIC_P_LOO is
 * "p_loo". NULL if there is no such kind or value. */
const char *zic_constant_name(const char *kind, int32_t value);

/* The constant of a kind with a name, in either case and with - or _. The error for an unknown
 * name lists the known ones. */
zic_status zic_constant_parse(const char *kind, const char *name, int32_t *value,
                              zic_error **error);

/* The instruction set of the row kernel on this machine: "baseline", "avx2" or "avx512". */
const char *zic_instruction_set(void);

/* The name of the OpenBLAS kernel that assembles Hessians on this machine. */
const char *zic_blas_kernel(void);

#ifdef __cplusplus
}
#endif

#endif
