# Figures of the library's tables, by base graphics.

most_coefficients <- 24

draw_rootogram <- function(cells, title = "Hanging rootogram") {
  places <- seq_len(nrow(cells))
  top <- sqrt(cells$expected)
  bottom <- top - sqrt(cells$observed)
  plot(
    NA, xlim = range(places) + c(-0.5, 0.5), ylim = range(0, top, bottom), xaxt = "n",
    main = title, xlab = "Response", ylab = "Square root of frequency"
  )
  graphics::rect(places - 0.4, bottom, places + 0.4, top, col = "grey80", border = NA)
  graphics::lines(places, top, type = "o", col = 2, pch = 20)
  graphics::abline(h = 0)
  ends <- ifelse(
    cells$to == cells$from, "", ifelse(is.finite(cells$to), paste0("-", signif(cells$to, 3)), "+")
  )
  graphics::axis(1, places, paste0(signif(cells$from, 3), ends))
}

draw_residuals <- function(points) {
  plot(
    points$normal, points$residual, type = "n",
    main = "Quantile residuals", xlab = "Standard normal quantile", ylab = "Residual"
  )
  if (!is.null(points$lower)) draw_band(points$normal, points)
  graphics::abline(0, 1, col = 2)
  graphics::points(points$normal, points$residual, pch = 20, cex = 0.5)
}

draw_band <- function(x, rows, colour = "grey88") {
  graphics::polygon(c(x, rev(x)), c(rows$lower, rev(rows$upper)), col = colour, border = NA)
}

draw_coefficients <- function(rows, part) {
  title <- paste("The", part, "part")
  if (nrow(rows) > most_coefficients) {
    title <- sprintf("%s: first %d of %d", title, most_coefficients, nrow(rows))
    rows <- rows[seq_len(most_coefficients), ]
  }
  labels <- paste0(rows$name, ifelse(is.na(rows$flag), "", paste0(" (", rows$flag, ")")))
  margins <- graphics::par("mai")
  margins[2] <- min(0.3 + max(graphics::strwidth(labels, "inches")), graphics::par("fin")[1] / 2)
  before <- graphics::par(mai = margins)
  on.exit(graphics::par(before))
  places <- rev(seq_len(nrow(rows)))
  plot(
    rows$estimate, places, pch = 19, yaxt = "n", ylim = c(0.5, nrow(rows) + 0.5),
    xlim = range(0, rows$lower, rows$upper, finite = TRUE),
    main = title, xlab = "Estimate and interval", ylab = ""
  )
  graphics::segments(rows$lower, places, rows$upper)
  graphics::abline(v = 0, col = "grey60")
  graphics::axis(2, places, labels, las = 1)
}

draw_curve <- function(rows) {
  is_factor <- anyNA(rows$x)
  x <- if (is_factor) match(rows$level, unique(rows$level)) else rows$x
  plot(
    NA, xlim = range(x) + is_factor * c(-0.5, 0.5), xaxt = if (is_factor) "n" else "s",
    ylim = range(rows[c("estimate", "lower", "upper")], finite = TRUE),
    xlab = rows$variable[1], ylab = rows$quantity[1]
  )
  if (is_factor) graphics::axis(1, unique(x), unique(rows$level))
  series <- unique(rows$by_level)
  for (k in seq_along(series)) {
    own <- rows$by_level %in% series[k]
    if (is_factor) {
      shifted <- x[own] + 0.5 * ((k - 0.5) / length(series) - 0.5)
      graphics::segments(shifted, rows$lower[own], y1 = rows$upper[own], col = k)
      graphics::points(shifted, rows$estimate[own], col = k, pch = 19)
    } else {
      draw_band(x[own], rows[own, ], grDevices::adjustcolor(k, 0.15))
      graphics::lines(x[own], rows$estimate[own], col = k)
    }
  }
  if (length(series) > 1) {
    graphics::mtext(
      series, col = seq_along(series), adj = seq(0, 1, along.with = series), cex = 0.7
    )
  }
}

curve_panels <- function(fit, newdata, ...) {
  curves <- zi_curves(fit, newdata, ...)
  key <- paste(curves$variable, curves$quantity, curves$by)
  lapply(split(curves, factor(key, unique(key))), function(rows) function() draw_curve(rows))
}

fit_panels <- function(fit, newdata, ...) {
  slopes <- fit$coefficients[fit$coefficients$name != "(Intercept)", ]
  panels <- lapply(intersect(c("count", "zero"), slopes$part), function(part) {
    function() draw_coefficients(slopes[slopes$part == part, ], part)
  })
  if (is.null(newdata %||% fit$frame)) {
    return(panels)
  }
  checks <- zi_check(fit, newdata, plot_data = TRUE, ...)
  c(
    function() draw_rootogram(checks$rootogram), function() draw_residuals(checks$quantiles),
    panels
  )
}

draw_panels <- function(panels) {
  force(panels)
  before <- graphics::par(mfrow = grDevices::n2mfrow(min(length(panels), 9)), mar = c(4, 4, 2.5, 1))
  on.exit(graphics::par(before))
  for (draw in panels) draw()
}

plot.zicount <- function(x, which = c("fit", "curves", "field", "risk", "map"), newdata = NULL,
                         ...) {
  draw_panels(switch(match.arg(which),
    fit = fit_panels(x, newdata, ...),
    curves = curve_panels(x, newdata, ...),
    field = area_panels("field", c("field", "field_sd", "mean"), x, newdata, ...),
    risk = area_panels("risk", c("estimate", "exceedance"), x, newdata, ...),
    map = grid_panels(x, ...)
  ))
  invisible(x)
}

plot.zicount_comparison <- function(x, ...) {
  models <- attr(x, "models")
  if (!.Call(C_is_live, models[[1]]$fit)) refuse("a comparison from a file has no fits to plot")
  draw_panels(Map(function(model, name) {
    cells <- run("check", list(plot_data = TRUE), list(model))$tables$rootogram
    function() draw_rootogram(cells, name)
  }, models, x$models$name))
  invisible(x)
}
