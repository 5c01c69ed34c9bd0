#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const double gigabyte = 1e9;

/* Work below this is not worth the system calls. */
static const double small_work = 32e6;

/* The file is absent outside a container, and says "max" in one without a limit. */
static double container_limit(void)
{
    char text[32] = "";
    FILE *file = fopen("/sys/fs/cgroup/memory.max", "re");
    unsigned long long bytes =
        file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return bytes > 0 ? (double)bytes : INFINITY;
}

static double memory_limit(void)
{
    struct rlimit address_space = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(fmin(physical > 0 ? physical : INFINITY, (double)address_space.rlim_cur),
                container_limit());
}

zic_status zi_require_memory(double doubles, const char *work, const char *instead,
                             zic_error **error)
{
    double bytes = doubles * sizeof(double), limit = bytes > small_work ? memory_limit() : INFINITY;
    if (bytes <= limit)
        return ZIC_OK;
    return ZI_FAIL(error, ZIC_ERROR_MEMORY,
                   "%s needs about %.1f GB of memory, but this process can have %.1f GB; %s", work,
                   bytes / gigabyte, limit / gigabyte, instead);
}
