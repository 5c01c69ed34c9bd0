source("helpers.inc")

salamanders$day <- as.Date("2020-03-01") + salamanders$sample
start <- as.POSIXct("2020-03-01 10:00", tz = "America/Lima")
salamanders$moment <- start + 3600 * salamanders$sample^2
fit <- zicount(count ~ mined + day + moment + (1 | site) | 1, salamanders)
stopifnot(c("count_day", "count_moment") %in% names(coef(fit)))
score <- zi_scorer(fit)
expected <- zi_predict(fit, salamanders[30, ], add = "quantile=0.9")
near(score(salamanders[30, ], interval = TRUE), expected[1:4])
near(unserialize(serialize(score, NULL))(salamanders[30, ], "quantile", 0.9), expected$quantile_0.9)

row <- as.list(salamanders[30, ])
stopifnot(is.na(score(replace(row, "mined", NA))))
fails(score(replace(row, "mined", "maybe")), "a level that the model was not fitted to")
fails(score(row["mined"]), "one value of `day`")

halved <- function(x) x / 2
own <- zicount(art ~ fem + halved(ment) | 1, students)
near(zi_scorer(own)(list(fem = students$fem[5], ment = students$ment[5])), fitted(own)[5])

rows <- salamanders[1:2, ]
rows$mined <- c("no", "maybe")
marked <- zi_predict(fit, rows, mark_bad_rows = TRUE)
stopifnot(identical(is.na(marked$mean), c(FALSE, TRUE)), grepl("maybe", marked$problem[2]))
