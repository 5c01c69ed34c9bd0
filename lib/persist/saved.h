/* The JSON document of a saved fit. docs/saving.md describes it. */
#pragma once

#include "base/json.h"
#include "result/fit.h"

#define ZI_SAVED_FORMAT "zicount-model"

/* The newest format that this library reads, and the one that it writes. */
enum {
    ZI_SAVED_VERSION = 2
};

zic_status zi_fit_to_document(const zic_fit *fit, json_t **document, zic_error **error);
zic_status zi_fit_from_document(json_t *document, zic_fit **fit, zic_error **error);

/* A hash of the document's values but its checksum, whatever their layout and the order of keys. */
uint64_t zi_document_checksum(json_t *document);

/* The names of the ZI_RANGE values, ending with NULL. */
extern const char *const zi_range_names[];

/* A small number in decimal, as the key of an object. */
#define ZI_NUMBER_KEY(k)                                                                           \
    (&(const char[]){(char)('0' + (k) / 10), (char)('0' + (k) % 10), 0}[(k) < 10])
