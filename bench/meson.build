foreach source : run_command('sh', '-c', 'ls *.c 2>/dev/null; true', check: true).stdout().split()
  executable('bench_' + source.split('.')[0], source, dependencies: [zicount_internal_dep], build_by_default: false)
endforeach
