# Writes term_tests.json: Type II and III tests by car's Anova on glm fits.
# Usage, from the checkout's root: Rscript tests/references/term_tests.R
students <- read.csv("examples/data/biochemists.csv", stringsAsFactors = TRUE)
students$kids <- factor(pmin(students$kid5, 2))
# Type III tests are of effects averaged over levels, at the means of covariates.
options(contrasts = c("contr.sum", "contr.poly"))
students$ment <- students$ment - mean(students$ment)

tests <- function(formula, type, statistic) {
  fit <- glm(formula, poisson, students, control = list(epsilon = 1e-13))
  table <- car::Anova(fit, type = type, test.statistic = statistic)
  table <- table[rownames(table) != "(Intercept)", ]
  list(
    formula = deparse1(formula), type = type, wald = statistic == "Wald", name = rownames(table),
    statistic = table[[grep("Chisq$", names(table))]], df = table$Df
  )
}
crossed <- art ~ fem * kids * ment
cases <- list(
  tests(crossed, 2, "LR"), tests(crossed, 2, "Wald"), tests(crossed, 3, "Wald"),
  tests(art ~ kids / ment + fem * kids, 3, "Wald"), tests(art ~ 0 + kids * fem, 3, "Wald")
)
jsonlite::write_json(cases, "tests/references/term_tests.json", digits = 8, auto_unbox = TRUE)
