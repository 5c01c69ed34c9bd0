# Maps of the library's tables, by base graphics.

map_titles <- c(
  field = "Mean of the field", field_sd = "Standard deviation of the field",
  mean = "Predicted count", estimate = "Relative risk", exceedance = "Probability of a raised risk"
)
map_classes <- 7

# Breaks and colours. What has a neutral value gets two hues, with that value in the middle.
colour_scale <- function(column, values) {
  steps <- seq(-1, 1, length.out = map_classes + 1) * (1 + 1e-9)
  values <- values[is.finite(values)]
  breaks <- switch(column,
    field = steps * max(abs(values), .Machine$double.eps),
    estimate = exp(steps * max(abs(log(values[values > 0])), 0.01)),
    exceedance = c(0, 0.05, 0.1, 0.2, 0.8, 0.9, 0.95, 1),
    pretty(values, map_classes)
  )
  palette <- if (column %in% c("field_sd", "mean")) "viridis" else "Blue-Red 3"
  list(breaks = breaks, colours = grDevices::hcl.colors(length(breaks) - 1, palette))
}

# The right quarter of the panel is left for the key.
start_map <- function(places, column, scale) {
  across <- range(places$x)
  plot(
    NA, xlim = across + c(0, diff(across) / 3), ylim = range(places$y), asp = 1, axes = FALSE,
    main = map_titles[[column]], xlab = "", ylab = ""
  )
  ends <- signif(scale$breaks, 2)
  labels <- paste(utils::head(ends, -1), "to", ends[-1])
  graphics::legend("right", rev(labels), fill = rev(scale$colours), bty = "n", cex = 0.8)
}

draw_outlines <- function(vertices, fills = NULL) {
  for (outline in split(vertices, vertices$outline)) {
    # A missing point starts a new ring.
    rows <- unlist(lapply(split(seq_len(nrow(outline)), outline$ring), c, NA))
    rows <- utils::head(rows, -1)
    graphics::polypath(
      outline$x[rows], outline$y[rows], col = fills[outline$outline[1]] %||% NA,
      border = "grey40", lwd = 0.3, rule = "evenodd"
    )
  }
}

area_panels <- function(operation, columns, fit, newdata, outlines = original_data(fit), ...) {
  report <- zi_run(operation, fit, newdata, outlines = outlines, ...)
  lapply(columns, function(column) {
    function() {
      values <- report$areas[[column]]
      scale <- colour_scale(column, values)
      start_map(report$outlines, column, scale)
      classes <- findInterval(values, scale$breaks, all.inside = TRUE)
      draw_outlines(report$outlines, scale$colours[classes])
    }
  })
}

grid_panels <- function(fit, ...) {
  report <- zi_run("map", fit, ...)
  grid <- report$grid
  lapply(c("field", "field_sd"), function(column) {
    function() {
      scale <- colour_scale(column, grid[[column]])
      start_map(grid, column, scale)
      graphics::image(
        sort(unique(grid$x)), sort(unique(grid$y)), tapply(grid[[column]], grid[c("x", "y")], c),
        breaks = scale$breaks, col = scale$colours, add = TRUE
      )
      if (!is.null(report$outlines)) draw_outlines(report$outlines)
    }
  })
}
