/* Fits as versioned JSON. A loaded fit reports and predicts bit for bit as the saved one did. */
#ifndef ZICOUNT_SAVE_H
#define ZICOUNT_SAVE_H

#include <zicount/fit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes a fit as JSON text, by the buffer rule of zic_fit_summary. */
zic_status zic_fit_to_json(const zic_fit *fit, char *buffer, int64_t capacity, int64_t *needed,
                           zic_error **error);

/* Reads a fit from `length` bytes of JSON text, without a final NUL. Damaged text is a
 * ZIC_ERROR_DATA, and text in a newer format a ZIC_ERROR_UNSUPPORTED. */
zic_status zic_fit_from_json(const char *text, int64_t length, zic_fit **fit, zic_error **error);

/* Writes a fit to a file, atomically: the path holds either its old contents or all the new. */
zic_status zic_fit_save(const zic_fit *fit, const char *path, zic_error **error);

/* Writes any `size` bytes to a file in the same way, such as a table of results. */
zic_status zic_write_file(const char *path, const char *bytes, int64_t size, zic_error **error);

/* Reads a fit from a file. */
zic_status zic_fit_load(const char *path, zic_fit **fit, zic_error **error);

#ifdef __cplusplus
}
#endif

#endif
