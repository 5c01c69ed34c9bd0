# Writes moving.json: each recipe of docs/moving.md as its R package runs it, translated by the
# rule that the page states. Run it from the repository's root.
suppressMessages({
  library(pscl)
  library(glmmTMB)
})

paths <- c(
  articles = "examples/data/biochemists.csv", salamanders = "examples/data/salamanders.csv",
  days = "tests/data/files/simulated-days.csv"
)
tables <- lapply(paths, read.csv, stringsAsFactors = TRUE)
articles <- tables$articles
salamanders <- tables$salamanders
days <- tables$days
tight <- zeroinfl.control(reltol = 1e-14)
tight_hurdle <- hurdle.control(reltol = 1e-14)

recipe <- function(name, table, formula, args, fit, ...) {
  list(
    name = name, data = paths[[table]], formula = formula, args = I(strsplit(args, " ")[[1]]),
    loglik = as.numeric(logLik(fit)), ...
  )
}
first_rows <- function(values) unname(head(values, 5))
errors <- function(covariance) unname(sqrt(diag(covariance)))

zinb <- zeroinfl(art ~ kid5 | ment, articles, dist = "negbin", control = tight)
zip <- zeroinfl(art ~ kid5 | ment, articles, control = tight)
zap <- hurdle(art ~ kid5 | ment, articles, control = tight_hurdle)
cloglog <- hurdle(art ~ kid5 | ment, articles, link = "cloglog", control = tight_hurdle)
exposed <- hurdle(art ~ kid5 | ment + offset(log(phd)), articles, control = tight_hurdle)
barless <- zeroinfl(art ~ kid5 + offset(log(phd)), articles, control = tight)
geometric <- zeroinfl(
  count ~ cover | mined, salamanders,
  dist = "geometric", link = "probit", control = tight
)
nb <- MASS::glm.nb(art ~ kid5 + offset(log(phd)), articles, control = glm.control(1e-12))
clustered <- zeroinfl(count ~ cover | mined, salamanders, control = tight)
vuong_line <- grep("^Raw", capture.output(vuong(zip, zap)), value = TRUE)
vuong_fields <- strsplit(vuong_line, " +")[[1]]

from_pscl <- list(
  recipe(
    "zeroinfl", "articles", "art ~ kid5 | ment", "--family zinb --penalty 0", zinb,
    zero = unname(coef(zinb, "zero")), dispersion = I(log(zinb$theta)),
    predicted = list(
      count_mean = first_rows(predict(zinb, type = "count")),
      p_structural = first_rows(predict(zinb, type = "zero"))
    )
  ),
  recipe(
    "hurdle", "articles", "art ~ kid5 | ment", "--family zap", zap,
    zero = -unname(coef(zap, "zero")),
    predicted = list(
      count_mean = first_rows(predict(zap, type = "count")),
      p_structural = first_rows(predict(zap, type = "prob")[, 1]),
      mean = first_rows(predict(zap, type = "zero") * predict(zap, type = "count"))
    )
  ),
  recipe(
    "cloglog hurdle", "articles", "art ~ kid5 | ment", "--family zap --link loglog", cloglog,
    zero = -unname(coef(cloglog, "zero"))
  ),
  recipe(
    "hurdle with a zero offset", "articles", "art ~ kid5 | ment + offset(-log(phd))",
    "--family zap", exposed,
    zero = -unname(coef(exposed, "zero"))
  ),
  recipe(
    "offset without a bar", "articles", "art ~ kid5 + offset(log(phd)) | kid5 + offset(log(phd))",
    "--family zip --penalty 0", barless
  ),
  recipe(
    "geometric", "salamanders", "count ~ cover | mined",
    "--family geometric --zeros inflated --link probit --penalty 0", geometric
  ),
  recipe("glm.nb", "articles", "art ~ kid5 + offset(log(phd))", "--family nb", nb),
  recipe(
    "sandwich", "articles", "art ~ kid5 | ment", "--family zip --penalty 0 --robust", zip,
    se = errors(sandwich::sandwich(zip)),
    vuong = -as.numeric(vuong_fields[2]), vuong_p = 2 * as.numeric(tail(vuong_fields, 1))
  ),
  recipe(
    "vcovCL", "salamanders", "count ~ cover | mined",
    "--family zip --penalty 0 --cluster site --sandwich hc0", clustered,
    se = errors(sandwich::vcovCL(clustered, salamanders$site))
  )
)

# glmmTMB drops a term whose group is the constant 1, so it needs a factor with one level.
days$one <- factor(1)
days$time <- numFactor(days$t)
salamanders$one <- factor(1)
salamanders$time <- factor(salamanders$sample)
days$place <- numFactor(days$t %% 8, days$t %/% 8)
mixed <- glmmTMB(count ~ mined + (1 | site), salamanders, nbinom2, ~mined, ~cover)
nb1 <- glmmTMB(count ~ mined, salamanders, nbinom1)
positive <- glmmTMB(count ~ mined, salamanders, truncated_nbinom2, ~mined)
laplace <- "--method laplace --penalty 0"

from_glmmtmb <- list(
  recipe(
    "nbinom2", "salamanders", "count ~ mined + (1 | site) | mined | cover",
    paste("--family zinb", laplace), mixed,
    dispersion = unname(fixef(mixed)$disp),
    typical = first_rows(predict(mixed, re.form = NA, type = "response"))
  ),
  recipe(
    "nbinom1", "salamanders", "count ~ mined", "--family nb1", nb1,
    dispersion = I(-unname(fixef(nb1)$disp))
  ),
  recipe("truncated_nbinom2", "salamanders", "count ~ mined | mined", "--family zanb", positive),
  recipe(
    "ar1", "salamanders", "count ~ mined + ar1(sample)", paste("--family poisson", laplace),
    glmmTMB(count ~ mined + ar1(time + 0 | one), salamanders, poisson)
  ),
  recipe(
    "ou", "days", "y ~ x + ar1(t) | 1", paste("--family zip", laplace),
    glmmTMB(y ~ x + ou(time + 0 | one), days, poisson, ~1)
  ),
  recipe(
    "exp", "days", "y ~ x + exponential(t %% 8, t %/% 8) | 1", paste("--family zip", laplace),
    glmmTMB(y ~ x + exp(place + 0 | one), days, poisson, ~1)
  )
)

jsonlite::write_json(
  c(from_pscl, from_glmmtmb), "tests/references/moving.json",
  auto_unbox = TRUE, digits = 10, pretty = TRUE
)
