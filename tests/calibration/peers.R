# Answers a study's questions with pscl, glmmTMB and edgeR, and adds their columns to its table.
# Usage: Rscript peers.R FOLDER TABLE.md [MOST]
# FOLDER is what the study's --samples wrote, and TABLE.md what it printed. glmmTMB, which is slow,
# fits only the first MOST samples of each design.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
most <- if (length(arguments) > 2) as.numeric(arguments[3]) else Inf
least_log_probability <- log(1e-6) # as in record_excess_loss

read_rows <- function(number, ...) read.csv(file.path(folder, paste0(number, ".csv")), ...)
attempt <- function(value) {
  tryCatch(suppressMessages(suppressWarnings(value)), error = function(e) NULL)
}

# The count and zero parts of a formula, as text. Bars in parentheses belong to grouped terms.
split_formula <- function(text) {
  formula <- as.formula(text)
  right <- formula[[length(formula)]]
  words <- function(x) paste(deparse(x), collapse = "")
  if (is.call(right) && identical(right[[1]], as.name("|"))) {
    return(list(count = words(right[[2]]), zero = words(right[[3]])))
  }
  fixed <- grep("|", labels(terms(formula)), fixed = TRUE, value = TRUE, invert = TRUE)
  list(count = words(right), zero = paste(c("1", fixed), collapse = " + "))
}

# A peer's fit is a list of `table(part)`, with estimates and errors, `theta`, and `predict(rows,
# type)` for the count part's mean ("mu") or the zero part's probability ("pi").
by_pscl <- function(question, rows) {
  dist <- c(poisson = "poisson", nb = "negbin")[question$family]
  fitter <- list(inflated = pscl::zeroinfl, hurdle = pscl::hurdle)[[question$zeros]]
  if (is.na(dist) || is.null(fitter) || grepl("\\([^()]*\\|", question$formula)) {
    return(NA)
  }
  fit <- fitter(as.formula(question$formula), rows, dist = unname(dist))
  sign <- c(count = 1, zero = if (question$zeros == "hurdle") -1 else 1)
  list(
    table = function(part) {
      cbind(sign[part] * coef(fit, part), sqrt(diag(vcov(fit, part))))
    },
    theta = if (dist == "negbin") unname(fit$theta) else Inf,
    predict = function(rows, type) predict(fit, rows, c(mu = "count", pi = "zero")[type])
  )
}

by_glmmtmb <- function(question, rows) {
  families <- if (question$zeros == "hurdle") {
    list(poisson = glmmTMB::truncated_poisson, nb = glmmTMB::truncated_nbinom2)
  } else {
    list(poisson = poisson, nb = glmmTMB::nbinom2)
  }
  if (is.null(families[[question$family]])) {
    return(NA)
  }
  parts <- split_formula(question$formula)
  fit <- glmmTMB::glmmTMB(
    as.formula(paste(deparse(as.formula(question$formula)[[2]]), "~", parts$count)), rows,
    families[[question$family]],
    ziformula = as.formula(paste("~", if (question$zeros == "none") "0" else parts$zero))
  )
  types <- c(mu = "conditional", pi = "zprob", mean = "response", logit = "zlink")
  list(
    table = function(part) summary(fit)$coefficients[[c(count = "cond", zero = "zi")[part]]],
    theta = if (question$family == "nb") sigma(fit) else Inf,
    predict = function(rows, type) predict(fit, rows, type = types[type]),
    with_errors = function(rows, type) predict(fit, rows, type = types[type], se.fit = TRUE)
  )
}

is_within <- function(estimate, se, truth) (abs(estimate - truth) <= qnorm(0.975) * se) %in% TRUE

# One function for each kind of question. Each gives a value, or NA if the peer offers none.
kinds <- list(
  covers = function(fit, q, rows) {
    row <- fit$table(q$part)[q$name, ]
    is_within(row[1], row[2], q$truth)
  },
  rejects = function(fit, q, rows) {
    row <- fit$table(q$part)[q$name, ]
    (abs(row[1] / row[2]) > qnorm(0.975)) %in% TRUE
  },
  covers_mean = function(fit, q, rows) {
    found <- fit$with_errors(rows, "mean")
    mean(is_within(log(found$fit), found$se.fit / found$fit, log(rows[[q$name]])))
  },
  covers_pi = function(fit, q, rows) {
    found <- fit$with_errors(rows, "logit")
    mean(is_within(found$fit, found$se.fit, qlogis(rows[[q$name]])))
  },
  loss = function(fit, q, rows) {
    pi <- fit$predict(rows, "pi")
    f <- dnbinom(rows$y, mu = fit$predict(rows, "mu"), size = min(fit$theta, 1e8))
    mean(rows[[q$name]] - pmax(log(pi * (rows$y == 0) + (1 - pi) * f), least_log_probability))
  }
)

# A fit that fails is left out. pscl has no intervals for predictions, and neither has a Wald
# interval for a dispersion or a variance under these names.
answer <- function(questions, fitter) {
  fit <- attempt(fitter(questions[1, ], read_rows(questions$sample[1])))
  values <- vapply(seq_len(nrow(questions)), function(k) {
    q <- questions[k, ]
    value <- if (is.list(fit)) attempt(kinds[[q$kind]](fit, q, if (q$rows > 0) read_rows(q$rows)))
    if (length(value) == 1) as.numeric(value) else NA
  }, numeric(1))
  data.frame(questions[c("design", "measure")], value = values, weight = 1)
}

by_edger <- function(q) {
  samples <- read_rows(q$sample)
  counts <- as.matrix(read_rows(q$rows, header = FALSE))
  terms <- grep("offset|\\|", labels(terms(as.formula(q$formula))), value = TRUE, invert = TRUE)
  if (grepl("|", q$formula, fixed = TRUE)) {
    unit <- paste(samples$donor, samples$group)
    counts <- t(rowsum(t(counts), unit, reorder = FALSE))
    size <- rowsum(samples$size, unit, reorder = FALSE)[, 1]
    samples <- data.frame(samples[!duplicated(unit), c("donor", "group")], size)
    terms <- c("group", if (anyDuplicated(samples$donor)) "factor(donor)")
  }
  design <- model.matrix(reformulate(terms), samples)
  used <- rowSums(counts) > 0
  genes <- edgeR::DGEList(counts[used, ], lib.size = samples$size * mean(colSums(counts)))
  fit <- edgeR::glmQLFit(edgeR::estimateDisp(genes, design), design)
  p <- edgeR::glmQLFTest(fit, coef = q$name)$table$PValue
  changed <- (seq_along(used) - 1) %% q$truth == 0
  found <- p.adjust(p, "BH") <= 0.05
  null <- !changed[used]
  data.frame(
    design = q$design,
    measure = c(
      "Changed genes found", "Unchanged genes with p below 0.05", "Discoveries that are false"
    ),
    value = c(sum(found[!null]) / sum(changed), mean(p[null] <= 0.05), mean(null[found])),
    weight = c(1, 1, sum(found))
  )
}

answer_all <- function(questions, fitter, most = Inf) {
  place <- ave(questions$sample, questions$design, FUN = function(x) match(x, unique(x)))
  questions <- questions[place <= most, ]
  fits <- split(questions, do.call(paste, questions[c("sample", "formula", "family", "zeros")]))
  do.call(rbind, lapply(fits, answer, fitter))
}

add_column <- function(lines, name, answers) {
  answers <- answers[!is.na(answers$value), ]
  if (NROW(answers) == 0) {
    return(lines)
  }
  design <- ""
  for (k in grep("^\\|", lines)) {
    cells <- trimws(strsplit(lines[k], "|", fixed = TRUE)[[1]])[-1]
    design <- if (nzchar(cells[1])) cells[1] else design
    own <- answers[answers$design == design & answers$measure == cells[3], ]
    value <- weighted.mean(own$value, own$weight)
    text <- if (grepl("%", cells[5])) sprintf("%.1f%% ", 100 * value) else sprintf("%.3f ", value)
    lines[k] <- paste0(lines[k], switch(cells[1],
      "Design" = paste0(" ", name, " |"),
      "---" = "---|",
      paste0(" ", if (nrow(own) > 0) text, "|")
    ))
  }
  lines
}

questions <- read.delim(file.path(folder, "questions.tsv"), quote = "", na.strings = NULL)
lines <- readLines(arguments[2])
batches <- questions[questions$kind == "batch", ]
if (nrow(batches) > 0) {
  answers <- lapply(split(batches, seq_len(nrow(batches))), by_edger)
  lines <- add_column(lines, "edgeR", do.call(rbind, answers))
} else if (nrow(questions) > 0) {
  lines <- add_column(lines, "pscl", answer_all(questions, by_pscl))
  heading <- if (is.finite(most)) paste0("glmmTMB, first ", most) else "glmmTMB"
  lines <- add_column(lines, heading, answer_all(questions, by_glmmtmb, most))
}
writeLines(lines)
