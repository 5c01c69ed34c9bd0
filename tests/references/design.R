# Writes design.json: R's model.matrix on a simulated table, and on new rows with the fitted
# levels and constants. Each column is summed against sin(row), which keeps the file short.
invisible(Sys.setlocale("LC_COLLATE", "C"))
library(splines)
set.seed(4)

simulate <- function(n) {
  data.frame(
    y = rpois(n, 2), x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 1),
    year = sample(2001:2012, n, TRUE), k = sample(c(2, 10, -1), n, TRUE),
    f = sample(c("b", "a", "C"), n, TRUE), g = sample(c("u", "v"), n, TRUE),
    h = sample(c("p", "q", "r s"), n, TRUE), `odd name` = rpois(n, 5), check.names = FALSE
  )
}
fitted <- simulate(30)
fresh <- subset(simulate(12), f != "C" & k != 2)

formulas <- c(
  "1", "x + z", "0 + x", "x - 1", "-1 + f + g", "0 + x + g + f", "f", "f * g", "f:g", "0 + f:g",
  "x:f", "f:x + x", "f + f:x", "g:f + f + g", "x * z * f", "f * g * h", "f:g:h + f:g", "f:g + f:h",
  "0 + x:f + g", "(f + g + x)^2", "(x + z + f + g)^3 - x:z", "f * g - f", "f / g", "f / x",
  "(f + g) / x", "f / g / h", "x + g %in% f", "(x + z):(f + g)", "x + x + z:z", "x - (x - z)",
  "0 + x + 1", ".", ". - year - h", "(. - year - h - k - `odd name`)^2", "`odd name` * g",
  "factor(k)", "factor(k):x + as.factor(k > 0)", "relevel(factor(f), ref = \"b\") * x",
  "factor(f, levels = c(\"b\", \"C\", \"a\"))", "log(z) + sqrt(z) + exp(-x) + log(z, 2)",
  "I(x^2 / 10) + I((year - 2009)/10) + I(-x^2) + I(2^-x) + I(x*z-1) + I(2^x^2)",
  "I(x > 0) * z + I(f == \"a\" | !g != 'u' & z <= 5)", "as.numeric(f %in% c(\"a\", \"C\"))",
  "I(year %% 4) + I(k %/% 3) + abs(x) + floor(x) + round(z) + sin(2 * pi * z)",
  "ifelse(x > 0, z, -1) + pmin(x, 0) + pmax(x, z - 4) + log1p(z) + log10(z)",
  "scale(x) + scale(year):g", "scale(z, scale = FALSE) + scale(z, center = FALSE)",
  "poly(year, 3)", "poly(x, 1) + poly(z, 2, raw = TRUE)", "poly(x, 2) * f", "f * poly(x, 2)",
  "g:poly(x, 2):f:z", "poly(x, 2):poly(z, degree = 2)", "x + offset(log(z)) + offset(x / 2)",
  "ns(x, 3)", "ns(x) + ns(z, df = 2)", "ns(year, df = 6) * g", "ns(x, 4, intercept = TRUE) - 1",
  "ns(z, knots = c(3, 5), Boundary.knots = c(2, 7))", "ns(z, 3, Boundary.knots = c(2, 7))",
  "ns(pmax(x, -0.1), 5)", "ns(x, knots = quantile(x, c(0.2, 0.7)))", "bs(x)", "bs(z, df = 7):g",
  "bs(z, 4, degree = 1, Boundary.knots = c(2, 7))", "bs(z, df = 5, Boundary.knots = c(3, 6))",
  "bs(year, knots = seq(2003, 2009, by = 3), degree = 2, intercept = TRUE)",
  "cut(x, c(-Inf, 0, 0.5, Inf))", "cut(z, seq(0, 9, 3), include.lowest = TRUE) * x",
  "cut(year, c(2001, 2005, 2012), right = FALSE, include.lowest = TRUE)",
  "cut(z, c(0, 5, 10), labels = c(\"low\", \"high\"))", "C(factor(h), sum)",
  "C(factor(h), contr.sum) * C(factor(g), sum)", "0 + C(factor(g), sum) + C(factor(h), helmert):x",
  "ordered(f) * x", "C(factor(g), poly)", "ordered(h, levels = c(\"q\", \"p\", \"r s\"))"
)

probe <- function(x) unname(drop(sin(seq_len(nrow(x))) %*% x))
describe <- function(right) {
  frame <- model.frame(as.formula(paste("y ~", right)), fitted)
  terms <- terms(frame)
  x <- model.matrix(terms, frame)
  # R warns of B-splines beyond their boundary, and of contrasts that it is about to be given.
  new_frame <- suppressWarnings(model.frame(terms, fresh, xlev = .getXlevels(terms, frame)))
  later <- model.matrix(terms, new_frame, contrasts.arg = attr(x, "contrasts"))
  offset <- if (is.null(model.offset(frame))) 0 else probe(cbind(model.offset(frame)))
  list(
    formula = paste("y ~", right), names = I(colnames(x)), fitted = I(probe(x)),
    fresh = I(probe(later)), offset = offset
  )
}
as_text <- function(rows) paste(capture.output(write.csv(rows, row.names = FALSE)), collapse = "\n")
as_json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, digits = I(13))

cases <- paste(vapply(formulas, function(right) as_json(describe(right)), ""), collapse = ",\n")
writeLines(
  sprintf(
    "{\"fitted\": %s,\n\"fresh\": %s,\n\"cases\": [\n%s]}",
    as_json(as_text(fitted)), as_json(as_text(fresh)), cases
  ),
  "tests/references/design.json"
)
