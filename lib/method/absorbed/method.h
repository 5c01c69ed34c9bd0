/* Maximum likelihood with absorbed factors. */
#pragma once

#include "method/method.h"

extern const zi_method zi_absorbed_method;

/* Refuses what cannot be fitted beside absorbed factors, and fills fitting->model. */
zic_status zi_absorbed_prepare(zi_fitting *fitting, zic_error **error);
