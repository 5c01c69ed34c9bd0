/* How the example programs handle errors. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <zicount/zicount.h>

/* Takes a call whose last argument is `&error`, and ends the program if it fails. */
#define CHECK(call)                                                                                \
    do {                                                                                           \
        zic_error *error = NULL;                                                                   \
        if ((call) != ZIC_OK) {                                                                    \
            fprintf(stderr, "%s\n", zic_error_message(error));                                     \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)
