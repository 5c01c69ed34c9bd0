/* From a file's bytes to UTF-8 text. */
#include "data/csv/csv.h"
#include "data/number.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_BUFFER = 1 << 16
};

long long zi_csv_line(const char *begin, const char *at)
{
    long long line = 1;
    for (; begin < at; begin++)
        line += *begin == '\n' || (*begin == '\r' && begin[1] != '\n');
    return line;
}

zic_status zi_csv_refuse_line(const char *begin, const char *at, zic_error **error)
{
    return ZI_FAIL(error, ZIC_ERROR_DATA, "line %lld is longer than the limit of %d MiB",
                   zi_csv_line(begin, at), ZI_CSV_LONGEST_LINE >> 20);
}

static bool ends_overlong(const char *bytes, int64_t size)
{
    int64_t start = size;
    while (start > 0 && bytes[start - 1] != '\n' && bytes[start - 1] != '\r')
        start--;
    return size - start > ZI_CSV_LONGEST_LINE;
}

/* Makes `pool`, which holds one buffer, hold a larger one with the same start. */
static char *enlarge(zi_pool *pool, const char *bytes, int64_t size, int64_t capacity)
{
    zi_pool larger = {0};
    char *copy = ZI_NEW_RAW(&larger, char, capacity + ZI_CSV_PADDING);
    if (copy && size > 0)
        memcpy(copy, bytes, (size_t)size);
    zi_pool_free(pool);
    *pool = larger;
    return copy;
}

zic_status zi_check_gzip_stream(gzFile file, const char *name, zic_error **error)
{
    int code;
    gzerror(file, &code);
    return code == Z_OK          ? ZIC_OK
           : code == Z_MEM_ERROR ? ZI_OUT_OF_MEMORY(error)
           : code == Z_ERRNO     ? ZI_FAIL(error, ZIC_ERROR_IO, "cannot read %s: %m", name)
                             : ZI_FAIL(error, ZIC_ERROR_DATA, "%s is compressed by gzip, but %s",
                                       name, code == Z_BUF_ERROR ? "ends early" : "is damaged");
}

static zic_status read_stream(zi_pool *pool, gzFile file, int64_t expected, const char *name,
                              char **bytes, int64_t *size, zic_error **error)
{
    int64_t capacity = 0, surveyed = 0;
    *size = 0;
    for (int got = 1; got > 0; *size += got) {
        if (*size == capacity) {
            capacity = zi_max(expected ? expected + 1 : FIRST_BUFFER, 2 * capacity);
            if ((*bytes = enlarge(pool, *bytes, *size, capacity)) == NULL)
                return ZI_OUT_OF_MEMORY(error);
        }
        if (*size - surveyed > ZI_CSV_LONGEST_LINE && ends_overlong(*bytes, surveyed = *size))
            return zi_csv_refuse_line(*bytes, *bytes + *size - 1, error);
        got = gzread(file, *bytes + *size,
                     (unsigned)zi_min(capacity - *size, ZI_CSV_LONGEST_LINE + 1));
        ZI_CHECK(zi_check_gzip_stream(file, name, error));
    }
    memset(*bytes + *size, 0, ZI_CSV_PADDING);
    return ZIC_OK;
}

zic_status zi_csv_read_all(zi_pool *pool, int descriptor, const char *name, char **bytes,
                           int64_t *size, zic_error **error)
{
    struct stat found;
    int64_t expected = fstat(descriptor, &found) == 0 && S_ISREG(found.st_mode) ? found.st_size : 0;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return ZI_FAIL(error, ZIC_ERROR_IO, "cannot read %s: %m", name);
    gzFile file = gzdopen(copy, "rb");
    if (file == NULL) {
        close(copy);
        return ZI_OUT_OF_MEMORY(error);
    }
    zic_status status = read_stream(pool, file, expected, name, bytes, size, error);
    gzclose(file);
    return status;
}

static zic_status refuse_bytes(const char *begin, const char *at, const char *encoding,
                               zic_error **error)
{
    static const char *const formats[][2] = {
        {"\x1F\x8B", "compressed by gzip; unpack it"},
        {"PK\x03\x04", "a spreadsheet or a zip archive; save its table as CSV"},
        {"\xD0\xCF\x11\xE0", "a spreadsheet; save it as CSV"},
        {"<stata_dta>", "a Stata data set"},
        {"$FL", "an SPSS data set"},
        {"HEADER RECORD*******LIB", "a SAS transport file"},
        {"PAR1", "a Parquet table; export it as CSV"}};
    for (int k = 0; k < ZI_LENGTH(formats); k++)
        if (strncmp(begin, formats[k][0], strlen(formats[k][0])) == 0)
            return ZI_FAIL(error, ZIC_ERROR_DATA, "the file is not text, but %s", formats[k][1]);
    return ZI_FAIL(error, ZIC_ERROR_DATA,
                   "line %lld is not %s text; name the file's encoding, such as windows-1252 or "
                   "UTF-16, by the option `encoding`",
                   zi_csv_line(begin, at), encoding ? encoding : "UTF-8");
}

static zic_status convert(zi_pool *pool, const char *encoding, const char **bytes, int64_t *size,
                          zic_error **error)
{
    /* No encoding that iconv knows takes more than four times the bytes in UTF-8, save TSCII. */
    size_t left = (size_t)*size, room = 4 * left + 16;
    char *begin = ZI_NEW_RAW(pool, char, (int64_t)room + ZI_CSV_PADDING);
    ZI_CHECK(ZI_POOL_STATUS(pool, error));
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? ZI_OUT_OF_MEMORY(error)
                               : ZI_FAIL(error, ZIC_ERROR_ARGUMENT,
                                         "iconv does not know the encoding \"%s\"", encoding);
    char *source = (char *)*bytes, *end = begin;
    bool converted = iconv(converter, &source, &left, &end, &room) != (size_t)-1 &&
                     iconv(converter, NULL, NULL, &end, &room) != (size_t)-1;
    iconv_close(converter);
    memset(end, 0, ZI_CSV_PADDING);
    *bytes = begin;
    *size = end - begin;
    return converted ? ZIC_OK : refuse_bytes(begin, end, encoding, error);
}

typedef int8_t byte_vector __attribute__((vector_size(16)));

/* Counts line ends, and finds whether every byte is ASCII other than NUL. */
static int64_t survey(const char *bytes, int64_t size, bool *ascii)
{
    enum {
        WIDTH = sizeof(byte_vector),
        RUN = 127 * WIDTH /* before a lane's count overflows */
    };
    int64_t lines = 0, at = 0, whole = size - size % WIDTH;
    byte_vector unusual = {0};
    while (at < whole) {
        byte_vector ends = {0}, here, next;
        for (int64_t stop = zi_min(whole, at + RUN); at < stop; at += WIDTH) {
            memcpy(&here, bytes + at, WIDTH);
            memcpy(&next, bytes + at + 1, WIDTH);
            ends -= (here == '\n') | ((here == '\r') & (next != '\n'));
            unusual |= here <= 0;
        }
        for (int lane = 0; lane < WIDTH; lane++)
            lines += ends[lane];
    }
    *ascii = true;
    for (int lane = 0; lane < WIDTH; lane++)
        *ascii &= !unusual[lane] && (at + lane >= size || (int8_t)bytes[at + lane] > 0);
    return lines + zi_csv_line(bytes + at, bytes + size);
}

zic_status zi_csv_decode(zi_pool *pool, const char *bytes, int64_t size, const char *encoding,
                         zi_csv_text *text, zic_error **error)
{
    static const char byte_order_mark[] = "\uFEFF";
    if (encoding)
        ZI_CHECK(convert(pool, encoding, &bytes, &size, error));
    const char *end = bytes + size;
    if (strncmp(bytes, byte_order_mark, strlen(byte_order_mark)) == 0)
        bytes += strlen(byte_order_mark);
    bool ascii;
    *text = (zi_csv_text){bytes, end, survey(bytes, end - bytes, &ascii)};
    const char *valid = ascii ? end : bytes + zi_utf8_prefix(bytes, end - bytes);
    return valid == end ? ZIC_OK : refuse_bytes(bytes, valid, encoding, error);
}
