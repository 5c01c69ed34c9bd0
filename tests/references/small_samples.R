# Writes small_samples.json and the simulated genes that it is about: the default estimator by
# optim, a hurdle with exposure by pscl, and TMM and quasi-likelihood tests by edgeR.
# Usage, from the checkout's root: Rscript tests/references/small_samples.R

# The penalty and the adjustment are written from their description in docs/statuses.md.
cliff <- read.csv("tests/data/simulated-cliff.csv")
x <- model.matrix(~ x1 + x2 + x3, cliff)
loglik <- function(b) {
  pi <- plogis(x %*% b[5:8])
  f <- dnbinom(cliff$y, mu = exp(x %*% b[1:4]), size = exp(b[9]))
  sum(log(pi * (cliff$y == 0) + (1 - pi) * f))
}
spread <- apply(x[, -1], 2, function(column) sqrt(mean((column - mean(column))^2)))
penalty <- function(b) {
  level <- mean(x %*% b[5:8]) - qlogis(mean(cliff$y == 0) / 2)
  (sum((b[6:8] * spread / 1.25)^2) + (level / 2.5)^2) / 2
}
typical <- mean(cliff$y[cliff$y > 0])
adjustment <- function(b) ncol(x) / 2 * log(typical + typical^2 / exp(b[9]))
loss <- function(b) penalty(b) - adjustment(b) - loglik(b)
exact <- list(reltol = 1e-14, maxit = 1000)
found <- optim(rep(0, 9), loss, method = "BFGS", hessian = TRUE, control = exact)
se <- sqrt(diag(solve(found$hessian)))
positives <- sum(cliff$y > 0)
half_width <- qt(0.975, positives - 4) * se * sqrt(positives / (positives - 4))
allowed <- max(
  qnorm(0.975)^2, (positives - 4) * log1p(qt(0.975, positives - 4)^2 / (positives - 4))
)
beyond <- function(value) {
  held <- optim(
    found$par[-3], function(b) loss(append(b, value, 2)),
    method = "BFGS", control = exact
  )
  2 * (held$value - found$value) - allowed
}
profile <- sapply(c(-1, 1), function(side) {
  uniroot(beyond, found$par[3] + c(0, side), tol = 1e-8)$root
})

exposure <- read.csv("tests/data/simulated-exposure.csv")
hurdle <- pscl::hurdle(
  y ~ t + offset(log(e)) | t + log(e), exposure,
  control = pscl::hurdle.control(reltol = 1e-14)
)

# The first 40 genes are six times as abundant in the second group, which inflates its totals.
set.seed(2027)
group <- rep(0:1, each = 3)
mu <- exp(rnorm(400, 4.5, 1.3)) %o% c(1, 1.3, 0.8, 1.1, 0.7, 1.2)
mu[1:40, group == 1] <- 6 * mu[1:40, group == 1]
counts <- matrix(
  rnbinom(length(mu), mu = mu, size = 10 * exp(rnorm(400, 0, 0.5))), 400,
  dimnames = list(paste0("g", 1:400), paste0("s", 1:6))
)
write.csv(
  data.frame(gene = rownames(counts), counts), "tests/data/simulated-genes.csv",
  quote = FALSE, row.names = FALSE
)
reference <- which.max(colSums(sqrt(counts)))
genes <- edgeR::calcNormFactors(edgeR::DGEList(counts), refColumn = reference)
sizes <- genes$samples$lib.size * genes$samples$norm.factors
design <- model.matrix(~group)
p <- edgeR::glmQLFTest(edgeR::glmQLFit(edgeR::estimateDisp(genes, design), design))$table$PValue

results <- list(
  cliff_estimate = found$par, cliff_se = se, cliff_upper = found$par + half_width,
  cliff_profile = profile, cliff_loglik = loglik(found$par),
  hurdle_loglik = hurdle$loglik,
  hurdle_mean = head(predict(hurdle), 3),
  first_gene_rate = log(sum(counts[1, ]) / sum(sizes)), gene_p = signif(p, 3)
)
rows <- sapply(results, function(values) paste(sprintf("%.8g", values), collapse = ", "))
lines <- paste0(' "', names(rows), '": [', rows, "]", collapse = ",\n")
writeLines(c("{", lines, "}"), "tests/references/small_samples.json")
