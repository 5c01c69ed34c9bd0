# Writes the table of data_sets.py in SAS's own format, which pyreadstat cannot write. Run it from
# the repository's root.
visits <- data.frame(
  y = c(1, 3, 5, 7, 4, NA), age = c(20, 20, 30, 30, 98, 40),
  drink = c("café", "café", "tea", "tea", "", "tea"),
  day = as.Date("2020-02-01") + c(17, 17, 19, 19, 19, 20)
)
haven::write_sas(visits, "tests/data/files/visits.sas7bdat")
