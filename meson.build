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

python3 = find_program('python3')

subdir('lib')
if get_option('binding') == 'python'
  subdir('examples/ffi/python')
elif get_option('binding') == 'r'
  configure_file(output: 'link_flags', command: ['echo', private_flags], capture: true)
endif
if get_option('binding') != 'none'
  subdir_done()
endif

# Installed files find each other by relative paths, so that any prefix works and may be moved.
relative_paths = run_command(
  python3,
  '-c',
  'import os, sys; b, l, i = sys.argv[1:]; print(os.path.relpath(l, b), os.path.relpath(i, l), sep="\\n")',
  get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'),
  get_option('prefix') / get_option('includedir'),
  check: true,
).stdout().split('\n')
library_from_command = relative_paths[0]
include_from_library = relative_paths[1]

subdir('pkgconfig')
install_subdir('include/zicount', install_dir: get_option('includedir'))

if not meson.is_subproject()
  subdir('examples')
  subdir('bench')
  if get_option('tests').allowed()
    subdir('tests')
  endif
endif
