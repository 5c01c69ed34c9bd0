/* libzicount: models for counts with excess zeros. This header includes all the others. */
#ifndef ZICOUNT_ZICOUNT_H
#define ZICOUNT_ZICOUNT_H

/* Conventions */
#include <zicount/core.h>
#include <zicount/request.h>
#include <zicount/result.h>

/* Data and models */
#include <zicount/arrow.h>
#include <zicount/design.h>
#include <zicount/formula.h>
#include <zicount/geometry.h>
#include <zicount/prior.h>
#include <zicount/spec.h>
#include <zicount/survey.h>
#include <zicount/table.h>

/* Fits */
#include <zicount/effects.h>
#include <zicount/family.h>
#include <zicount/field.h>
#include <zicount/fit.h>
#include <zicount/inla.h>
#include <zicount/posterior.h>
#include <zicount/save.h>

/* Analysis */
#include <zicount/check.h>
#include <zicount/compare.h>
#include <zicount/means.h>
#include <zicount/predict.h>
#include <zicount/scorer.h>
#include <zicount/stepwise.h>
#include <zicount/tests.h>
#include <zicount/uncertainty.h>
#include <zicount/validation.h>

/* Scale, and the lower layers */
#include <zicount/batch.h>
#include <zicount/distribution.h>
#include <zicount/likelihood.h>
#include <zicount/stream.h>

#endif
