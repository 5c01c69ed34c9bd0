# Estimated marginal means and their contrasts by emmeans, for tests/cli/test_means.py.
# Run from the checkout's root: Rscript tests/references/means.R
#
# It also writes tests/data/owls.csv: the begging of barn owl nestlings (Roulin and Bersier 2007,
# Animal Behaviour 74, 1099-1106), from the R package glmmTMB.
library(glmmTMB)
library(emmeans)

owls <- with(Owls, data.frame(
  calls = SiblingNegotiation, food = FoodTreatment, parent = SexParent, arrival = ArrivalTime,
  brood = BroodSize, nest = Nest
))
write.csv(owls, "tests/data/owls.csv", row.names = FALSE, quote = FALSE)
salamanders <- read.csv("examples/data/salamanders.csv", stringsAsFactors = TRUE)
students <- read.csv("examples/data/biochemists.csv", stringsAsFactors = TRUE)

# Ratios are of means that were averaged on the response's scale, so the logs are taken last.
numbers <- function(grid, ...) {
  found <- as.data.frame(summary(grid, infer = TRUE, ...))
  se <- match("SE", names(found))
  list(
    estimate = found[[se - 1]], se = found$SE, lower = found[[se + 2]], upper = found[[se + 3]],
    p = found$p.value
  )
}
means <- function(grid) numbers(regrid(grid, "log"), type = "response")[1:4]
ratios <- function(grid, method, ...) {
  numbers(contrast(regrid(grid, "log"), method), type = "response", ...)
}

owl_fit <- glmmTMB(calls ~ food * parent + arrival + offset(log(brood)) + (1 | nest),
  ziformula = ~food, family = nbinom2, data = owls
)
owl_grid <- function(specs, ...) emmeans(owl_fit, specs, component = "response", ...)
cells <- owl_grid(~ parent * food)

salamander_fit <- glmmTMB(count ~ spp + mined + cover + (1 | site),
  ziformula = ~mined, family = poisson, data = salamanders
)
species <- emmeans(salamander_fit, ~spp, component = "response")
linear <- emmeans(salamander_fit, ~spp, component = "cond")

hurdle_fit <- pscl::hurdle(art ~ fem + mar + kid5 + ment, data = students, dist = "poisson")
children <- emmeans(hurdle_fit, ~kid5, at = list(kid5 = 0:2, ment = 10), df = Inf)

cases <- expand.grid(q = c(1, 3.5, 6), count = c(2, 5, 40), df = c(3, 20, Inf))
writeLines(jsonlite::toJSON(list(
  owls = means(cells),
  owl_pairs = numbers(pairs(cells)),
  owl_within = ratios(owl_grid(~ food | parent, at = list(arrival = 23, brood = 1)), "pairwise"),
  species = means(species),
  species_ratios = ratios(species, "pairwise"),
  species_control = numbers(contrast(species, "trt.vs.ctrl", ref = "GP"), adjust = "holm"),
  species_linear = numbers(pairs(linear)),
  children = means(children),
  range = c(
    as.list(cbind(cases[1:2], df = pmin(cases$df, 1e9))),
    list(tail = with(cases, ptukey(q, count, df, lower.tail = FALSE)))
  )
), digits = 8), "tests/references/means.json")
