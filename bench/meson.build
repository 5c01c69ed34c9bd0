benchmarks = [
  'analysis',
  'data',
  'distribution',
  'families',
  'fit',
  'kernel',
  'predict',
  'responses',
  'scorer',
  'stream',
  'survey',
]
foreach name : benchmarks
  executable(
    'bench_' + name,
    name + '.c',
    dependencies: zicount_internal_dep,
    build_by_default: false,
  )
endforeach
