/* A locale named "comma", with a decimal comma, which need not be installed. */
#pragma once

#include "support.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* musl has no such locale, so there the tests with that word in their names are left out. */
#ifndef __GLIBC__
__attribute__((constructor)) static void leave_out_locales(void)
{
    cmocka_set_skip_filter("*locale*");
}
#endif

static inline void run_program(char *const *arguments)
{
    pid_t child;
    assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
}

/* Returns the folder that holds it. */
static inline char *comma_locale_new(void)
{
    static char folder[] = P_tmpdir "/zicount-XXXXXX";
    char path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/comma", folder);
    run_program((char *[]){"localedef", "-i", "de_DE", "-f", "ISO-8859-1", path, NULL});
    setenv("LOCPATH", folder, 1);
    return folder;
}

static inline void comma_locale_free(char *folder)
{
    run_program((char *[]){"rm", "-r", folder, NULL});
}
