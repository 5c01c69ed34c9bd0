sources += files(
  'arrow.c',
  'arrow_cell.c',
  'covariates.c',
  'date.c',
  'date_column.c',
  'design.c',
  'dictionary.c',
  'levels.c',
  'nearest.c',
  'number.c',
  'recipe.c',
  'statement.c',
  'subset.c',
  'survey.c',
  'table.c',
  'text_column.c',
)

subdir('csv')
subdir('formula')
