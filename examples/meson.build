plots = static_library('plot', run_command('sh', '-c', 'ls plot/*.c', check: true).stdout().split(), dependencies: [zicount_dep, maths])

foreach source : run_command('sh', '-c', 'ls *.c papers/*.c 2>/dev/null; true', check: true).stdout().split()
  executable(source.split('/')[-1].split('.')[0], source, link_with: plots, dependencies: [zicount_dep, maths])
endforeach

cli_sources = run_command('sh', '-c', 'ls cli/*.c 2>/dev/null; true', check: true).stdout().split()
if 'cli/input.c' in cli_sources
  zicount_command = executable('zicount', cli_sources, link_with: plots, dependencies: [zicount_dep, jansson, maths], install: true)
  custom_target(
    output: 'zicount.1',
    command: [zicount_command, '--manual'],
    capture: true,
    install: meson.can_run_host_binaries(),
    install_dir: get_option('mandir') / 'man1',
  )
endif

if import('fs').exists('mpi/meson.build')
  subdir('mpi')
endif
