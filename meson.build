project(
  'zicount',
  'c',
  version: '1.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 0.63',
  default_options: ['c_std=gnu11', 'buildtype=release', 'optimization=2', 'warning_level=2'],
)

cc = meson.get_compiler('c')

# Never -ffast-math: it drops NaN checks and can switch the host to flush-to-zero.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DZICOUNT_VERSION="@0@"'.format(meson.project_version()),
  '-fno-math-errno',
  '-Wconversion',
  '-Wshadow',
  '-Wno-unused-parameter',
  cc.get_supported_arguments('-fno-semantic-interposition', '-Wno-missing-field-initializers'),
  language: 'c',
)

public_headers = include_directories('include')
maths = cc.find_library('m')
jansson = dependency('jansson')
zlib = dependency('zlib')

subdir('lib')
subdir('pkgconfig')
install_subdir('include/zicount', install_dir: get_option('includedir'))

if not meson.is_subproject()
  subdir('examples')
  subdir('bench')
  if get_option('tests').allowed()
    subdir('tests')
  endif
endif
