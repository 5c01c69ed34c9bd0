# The dependencies are flags and not packages, which every consumer would need the .pc files of.
private_flags = run_command(
  find_program('pkg-config', 'pkgconf'),
  ['--static', '--libs', dependency_packages],
  check: true,
).stdout().split()
by_name = 'lapacke' in dependency_packages ? [] : ['-llapacke']
foreach name : ['cholmod', 'amd', 'camd', 'colamd', 'ccolamd', 'suitesparseconfig', 'mvec']
  if cc.find_library(name, required: false).found()
    by_name += '-l' + name
  endif
endforeach
private_flags = by_name + private_flags + ['-pthread', '-lm']

import('pkgconfig').generate(
  name: 'zicount',
  description: 'Zero-inflated and hurdle models for counts: fixed, mixed, Bayesian and spatial',
  libraries: ['-L${libdir}', '-lzicount'],
  libraries_private: ' '.join(private_flags),
)

cmake = configuration_data(
  {
    'VERSION': meson.project_version(),
    'INCLUDE_FROM_LIBRARY': include_from_library,
    'PRIVATE_FLAGS': ';'.join(private_flags),
  },
)
foreach name : ['zicountConfig.cmake', 'zicountConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake,
    format: 'cmake@',
    install_dir: get_option('libdir') / 'cmake/zicount',
  )
endforeach
