cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

test_dependencies = [zicount_internal_dep, cmocka]
test_arguments = '-DTEST_SOURCE_DIR="@0@"'.format(meson.project_source_root())
support = static_library(
  'support',
  run_command('sh', '-c', 'ls support/*.c', check: true).stdout().split(),
  c_args: test_arguments,
  dependencies: [zicount_internal_dep.partial_dependency(includes: true, compile_args: true), cmocka],
  build_by_default: false,
)

foreach source : run_command('sh', '-c', 'ls test_*.c slow_*.c 2>/dev/null; true', check: true).stdout().split()
  name = source.split('.')[0]
  program = executable(name, source, c_args: test_arguments, link_with: support, dependencies: test_dependencies, build_by_default: false)
  test(name, program, protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}, suite: name.startswith('slow') ? 'slow' : 'quick', timeout: 1800)
endforeach
