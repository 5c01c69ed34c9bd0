sources += files(
  'bayes_options.c',
  'choice.c',
  'constants.c',
  'spec.c',
)

sources += custom_target(
  input: 'constants.py',
  output: 'constant_list.h',
  depfile: 'constants.d',
  command: [
    python3,
    '@INPUT@',
    meson.project_source_root() / 'include/zicount',
    '@OUTPUT@',
    '@DEPFILE@',
  ],
)
