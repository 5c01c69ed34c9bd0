# The mesh of a saved model's first term, with vertices numbered from 1 and corners anticlockwise.
saved_mesh <- function(path) {
  state <- jsonlite::read_json(path, TRUE, simplifyDataFrame = FALSE)$latent$terms[[1]]$state
  if (!is.null(state$space)) state <- state$space$state
  numbers <- function(array, columns) {
    values <- array$values
    if (is.character(values)) {
      values <- readBin(jsonlite::base64_dec(values), "double", array$count * 2, endian = "little")
    }
    matrix(values, ncol = columns, byrow = TRUE)
  }
  vertices <- numbers(state$vertices, 2)
  triangles <- t(apply(numbers(state$corners, 3) + 1, 1, function(corners) {
    if (det(cbind(1, vertices[corners, ])) > 0) corners else rev(corners)
  }))
  list(vertices = vertices, triangles = triangles, centre = state$centre$values)
}
