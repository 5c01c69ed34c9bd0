/* Refusing work that cannot fit. The kernel lends memory that it does not have, and kills the
 * process when that is touched, so a failed allocation comes too late or not at all. */
#pragma once

#include "base/error.h"

/* Fails if so many doubles exceed the machine's memory, or a limit on the process or its container.
 * The message is "<work> needs about ..., but ...; <instead>". */
zic_status zi_require_memory(double doubles, const char *work, const char *instead,
                             zic_error **error);
