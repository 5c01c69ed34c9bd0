# Formulas mean what they do to glm, which gives the expected values.
source("helpers.inc")

as_glm <- function(formula, data = students, newdata = data[5:9, ], same_names = TRUE) {
  ours <- zicount(formula, data, "poisson")
  theirs <- glm(formula, poisson, data, control = tight)
  near(coef(ours), coef(theirs))
  near(predict(ours, newdata), predict(theirs, newdata, type = "response"))
  stopifnot(!same_names || identical(names(coef(ours)), paste0("count_", names(coef(theirs)))))
}

as_glm(art ~ .)
as_glm(art ~ fem * log(ment + 1) + poly(phd, 2) + offset(log(phd)))
as_glm(art ~ splines::ns(ment, 3), same_names = FALSE)
local({
  degree <- 2
  centre <- 3.5
  damp <- function(x) x / (1 + x)
  log <- function(x) sqrt(x)
  as_glm(art ~ poly(ment, degree) + I(phd - centre), same_names = FALSE)
  as_glm(art ~ damp(ment):fem + log(kid5))
  as_glm(art ~ relevel(mar, "Single") + I(kid5 %in% c(1, 3)) + pnorm(phd), same_names = FALSE)
  y <- students$art
  x <- students$ment
  near(coef(zicount(y ~ x, family = "poisson")), coef(glm(y ~ x, poisson, control = tight)))
  near(coef(zicount(students$art ~ students$ment, family = "poisson")), coef(glm(y ~ x, poisson)))
})

coded <- transform(students, kids = factor(kid5), rank = ordered(kid5))
as_glm(art ~ rank + ment, coded)
contrasts(coded$kids) <- contr.sum(4)
suppressWarnings(as_glm(art ~ kids * ment, coded, same_names = FALSE))
contrasts(coded$kids) <- cbind(c(0, 1, 1, 1), c(0, 0, 1, 1), c(0, 0, 0, 1))
suppressWarnings(as_glm(art ~ kids + ment, coded, same_names = FALSE))
contrasts(coded$kids) <- contr.helmert(4)
suppressWarnings(as_glm(art ~ kids, coded))

# Weights, subsets and missing values.
gappy <- transform(students, ment = replace(ment, 2:3, NA), unused = NA, n = 1 + kid5)
ours <- zicount(art ~ ment, gappy, "poisson", n, phd > 2, na.exclude)
theirs <- glm(art ~ ment, poisson, gappy, n, phd > 2, na.exclude, control = tight)
near(logLik(ours), logLik(theirs))
stopifnot(isTRUE(all.equal(fitted(ours), fitted(theirs))), anyNA(residuals(ours)))
fails(zicount(art ~ ment, gappy, na.action = na.fail), "missing values")

# Dates, and text that is not ASCII.
days <- data.frame(
  y = c(1, 2, 4, 8), day = as.Date("2020-01-01") + 0:3, g = c("a", "a", "\u00e9", "\u00e9")
)
near(coef(zicount(y ~ day, days, "poisson"))[-1], log(2))
stopifnot(names(coef(zicount(y ~ g, days, "poisson")))[2] == "count_g\u00e9")

fails(zicount(art ~ mentt, students), "`ment`")
fails(zicount(art ~ nothing(ment), students), "nothing")
fails(zicount(art ~ ment, students, famly = 1), "famil|famly")
fails(zicount(art ~ ment, students, chains = 2), "`chains` needs")
fails(zicount(I(-art) ~ ment, students), "negative")

# Arguments as glm takes them, and logical and text columns as it codes them.
rows <- transform(students, senior = phd > 3, word = c("b", "A", NA, "a", "B"))
ours <- zicount(art ~ senior * word, rows, poisson, offset = log(phd))
theirs <- glm(art ~ senior * word, poisson, rows, offset = log(phd), control = tight)
stopifnot(identical(ours$coefficients$name, names(coef(theirs))))
near(coef(ours), coef(theirs))
near(predict(ours, rows[1:2, ]), predict(theirs, rows[1:2, ], "response"))
near(logLik(zicount(senior ~ ment, rows, binomial)), logLik(glm(senior ~ ment, binomial, rows)))
fails(zicount(art ~ ment, rows, poisson("sqrt")), "link")
fit_with <- function(...) zicount(art ~ fem, rows, "nb", ...)
near(vcov(zicount(art ~ fem, rows, "nb", cluster = ment)), vcov(fit_with(cluster = "ment")))
