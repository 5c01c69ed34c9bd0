# R's generics and the command's operations. Expected values are pscl's, glmmTMB's and glm's.
source("helpers.inc")

fit <- zicount(
  art ~ fem + mar + kid5 + phd + ment | ment, students, family = "nb", zeros = "inflated"
)
near(logLik(fit), -1553.27119719)
near(AIC(fit), 2 * 1553.27119719 + 2 * 9)
near(fit$coefficients$estimate[2:3], c(-0.2119065, -0.1394619), 1e-5)
near(rowSums(predict(fit, students[1:3, ], "prob", at = 0:99)), rep(1, 3))
near(predict(fit), predict(fit, type = "count") * (1 - predict(fit, type = "zero")))
stopifnot(nobs(fit) == 915, any(grepl("5%", capture.output(summary(fit, level = 0.9)))))

ours <- zicount(art ~ fem * kid5 + ment, students, "poisson")
theirs <- glm(art ~ fem * kid5 + ment, poisson, students, control = tight)
near(vcov(ours), vcov(theirs))
near(confint(ours, level = 0.9), confint.default(theirs, level = 0.9))
near(residuals(ours), residuals(theirs, "pearson"))
near(predict(ours, se.fit = TRUE)$se.fit, predict(theirs, type = "response", se.fit = TRUE)$se.fit)
near(anova(ours)$Chisq[3:4], drop1(theirs, test = "LRT")$LRT[-1])
near(anova(update(ours, . ~ . - ment), ours)$Chisq[2], drop1(theirs, test = "LRT")$LRT[2])
near(logLik(update(ours, subset = phd > 3)), logLik(update(theirs, subset = phd > 3)))
stopifnot(
  deparse(
    formula(update(fit, . ~ . - phd - mar | . + fem))
  ) == "art ~ fem + kid5 + ment | ment + fem"
)

set.seed(1)
simulated <- simulate(ours, 20)
set.seed(1)
stopifnot(
  identical(simulated, simulate(ours, 20)), !identical(simulated$sim_1, simulate(ours)$sim_1)
)
near(mean(unlist(simulated)), mean(students$art), 0.03)

# A fit outlives its session, in R's format and in the library's.
path <- tempfile()
saveRDS(fit, path)
stopifnot(identical(residuals(readRDS(path)), residuals(fit)))
stopifnot(identical(format(summary(readRDS(path)), "latex"), format(summary(fit), "latex")))
zi_save(fit, path)
stopifnot(identical(predict(zi_load(path), students), predict(fit, students)))
fails(predict(zi_load(path)), "newdata")

mixed <- zicount(count ~ mined + (1 | site), salamanders, "poisson", method = "laplace")
near(fixef(mixed), c(0.7591, -2.2644), 1e-3)
stopifnot(identical(dim(ranef(mixed)[[1]]), c(23L, 1L)), "VF-1" %in% rownames(ranef(mixed)[[1]]))
near(predict(mixed, data.frame(mined = "no"), re.form = NA), exp(fixef(mixed)[1]))

fails(predict(mixed, re.form = ~ (1 | site)), "re.form")
stopifnot(identical(coef(fit, model = "zero"), coef(fit)[7:8]))

# Each of the command's operations has a function.
operations <- setdiff(zi_options(NULL)$name, c("fit", "design"))
stopifnot(length(operations) > 18, paste0("zi_", operations) %in% getNamespaceExports("zicount"))

# A fit borrows its columns, which must outlive their data frame.
borrowed <- zi_analyse(zicount(art ~ x, transform(students, x = phd + 0), "nb"), robust = TRUE)
invisible(c(gc(), replicate(50, rnorm(915))))
near(sum(zi_residuals(borrowed)$loglik), logLik(borrowed))
near(vcov(borrowed), vcov(zicount(art ~ phd, students, "nb", robust = TRUE)))

cells <- zicount(art ~ fem, students, "poisson")
near(zi_total(cells, by = "fem")$total, tapply(students$art, students$fem, sum))
near(sum(zi_total(cells, by = ~mar)$total), sum(students$art))
near(zi_means(cells, by = "fem")$means$estimate, tapply(students$art, students$fem, mean))
near(zi_margins(cells)$estimate[2], diff(tapply(students$art, students$fem, mean)))
stopifnot(
  zi_compare(art ~ ment, students, models = c("poisson", "nb"))$models$rank == 2:1,
  !"phd" %in% all.vars(formula(zi_step(art ~ phd + ment, students, "nb"))),
  grepl("$-1553.3$", format(zi_table(A = cells, B = fit), "latex"), fixed = TRUE)
)
near(mean(zi_generate(~1, data.frame(x = 1:9999), log(3), family = "poisson")$sim_1), 3, 0.03)

samples <- data.frame(arm = c("a", "b"), id = 1:40, row.names = paste0("s", 1:40))
counts <- matrix(rpois(120, 3), 3, dimnames = list(c("x", "y", "z"), row.names(samples)))
ratios <- log(rowSums(counts[, samples$arm == "b"]) / rowSums(counts[, samples$arm == "a"]))
near(zi_batch(~arm, counts[, 40:1], samples, "poisson")$count_armb, ratios)
if (requireNamespace("Matrix")) {
  near(
    zi_batch(~arm, Matrix::Matrix(counts[, 40:1], sparse = TRUE), samples, "poisson")$count_armb,
    ratios
  )
}

stopifnot(
  inherits(
    tryCatch(zicount(y ~ 1, list(y = c(1, 2, 1, 2)), "nb"), warning = identity), "zicount_warning"
  )
)

pdf(path)
stopifnot(identical(plot(fit), fit), identical(plot(fit, "curves", variable = "ment"), fit))
plot(zi_compare(art ~ ment, students))
invisible(dev.off())
