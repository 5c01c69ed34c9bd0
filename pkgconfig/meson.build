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
