/* libzicount: models for counts with excess zeros. This header includes all the others. */
#ifndef ZICOUNT_ZICOUNT_H
#define ZICOUNT_ZICOUNT_H

#include <zicount/arrow.h>
#include <zicount/batch.h>
#include <zicount/check.h>
#include <zicount/compare.h>
#include <zicount/core.h>
#include <zicount/design.h>
#include <zicount/distribution.h>
#include <zicount/effects.h>
#include <zicount/field.h>
#include <zicount/fit.h>
#include <zicount/formula.h>
#include <zicount/geometry.h>
#include <zicount/inla.h>
#include <zicount/likelihood.h>
#include <zicount/posterior.h>
#include <zicount/predict.h>
#include <zicount/prior.h>
#include <zicount/save.h>
#include <zicount/spec.h>
#include <zicount/stepwise.h>
#include <zicount/stream.h>
#include <zicount/table.h>
#include <zicount/tests.h>
#include <zicount/uncertainty.h>

#endif
