# Writes survey.json, and the files of schools, from the survey package's samples of Californian
# schools (the Academic Performance Index of 2000; Lumley 2004). Run it from the repository's root.
suppressMessages(library(survey))
data(api)
options(survey.lonely.psu = "adjust")

kept <- c("emer", "meals", "ell", "stype", "dnum", "snum", "cnum", "pw")
samples <- list(
  strata = apistrat[c(kept, "fpc")], districts = apiclus1[c(kept, "fpc")],
  stages = apiclus2[c(kept, "fpc1", "fpc2")]
)
samples$strata$share <- ave(samples$strata$fpc, samples$strata$stype, FUN = \(n) length(n) / n)
samples$strata$lonely <- replace(as.character(samples$strata$stype), 1, "alone")
samples$districts$ell[samples$districts$dnum == 637] <- NA
paths <- sprintf("tests/data/schools-%s.csv", names(samples))
names(paths) <- names(samples)
paths[["strata"]] <- "examples/data/schools.csv"
for (name in names(samples)) write.csv(samples[[name]], paths[[name]], row.names = FALSE)

case <- function(name, sample, args, ..., domain = NULL) {
  design <- svydesign(..., weights = ~pw, data = read.csv(paths[[sample]]), nest = TRUE)
  if (!is.null(domain)) design <- design[eval(str2lang(domain), design$variables), ]
  fit <- svyglm(
    emer ~ meals + ell, design,
    family = quasipoisson(), control = glm.control(epsilon = 1e-14, maxit = 100)
  )
  list(
    name = name, data = paths[[sample]],
    args = c(strsplit(args, " ")[[1]], if (!is.null(domain)) c("--domain", domain)),
    estimate = unname(coef(fit)), se = unname(SE(fit)), p = unname(coef(summary(fit))[, 4]),
    lower = unname(confint(fit)[, 1]), design_df = degf(fit$survey.design),
    joint_p = regTermTest(fit, ~ meals + ell)$p[1],
    design_effect = mean(diag(solve(fit$naive.cov, vcov(fit))))
  )
}

cases <- list(
  case("strata", "strata", "--strata stype", ~1, strata = ~stype),
  case("sizes", "strata", "--strata stype --fpc fpc", ~1, strata = ~stype, fpc = ~fpc),
  case("shares", "strata", "--strata stype --fpc share", ~1, strata = ~stype, fpc = ~share),
  case("nested clusters", "strata", "--strata stype --cluster dnum", ~dnum, strata = ~stype),
  case("a lonely cluster", "strata", "--strata lonely --cluster dnum", ~dnum, strata = ~lonely),
  case(
    "a domain across strata", "strata", "--strata stype --cluster cnum", ~cnum,
    strata = ~stype, domain = "meals > 40"
  ),
  case("a cluster of missing values", "districts", "--cluster dnum --fpc fpc", ~dnum, fpc = ~fpc),
  case("a domain", "stages", "--cluster dnum", ~dnum, domain = "stype == \"E\""),
  case(
    "two stages", "stages", "--cluster dnum --cluster snum --fpc fpc1 --fpc fpc2", ~ dnum + snum,
    fpc = ~ fpc1 + fpc2
  )
)
jsonlite::write_json(
  cases, "tests/references/survey.json",
  auto_unbox = TRUE, digits = 10, pretty = TRUE
)
