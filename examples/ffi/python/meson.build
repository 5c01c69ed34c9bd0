python = import('python').find_installation(pure: false)
folder = python.get_install_dir() / 'zicount'

# The package carries a library of its own, which ctypes loads.
shared_module(
  '_native',
  name_prefix: '',
  link_whole: libzicount.get_static_lib(),
  dependencies: library_dependencies,
  link_args: export_arguments,
  install: true,
  install_dir: folder,
  install_tag: 'python-runtime',
)

custom_target(
  input: 'signatures.py',
  output: '_signatures.py',
  command: [python, '@INPUT@', meson.project_source_root() / 'include/zicount', '@OUTPUT@'],
  build_always_stale: true,
  install: true,
  install_dir: folder,
  install_tag: 'python-runtime',
)

install_subdir(
  'src/zicount',
  install_dir: python.get_install_dir(),
  exclude_directories: '__pycache__',
  install_tag: 'python-runtime',
)
