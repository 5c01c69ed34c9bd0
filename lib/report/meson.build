sources += files(
  'draw_tables.c',
  'fit_json.c',
  'fit_tables.c',
  'model_tables.c',
  'smooth_table.c',
  'summary.c',
)
