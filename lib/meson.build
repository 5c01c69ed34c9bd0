sources = []
# Compiled once for each instruction set; simd/isa.c chooses at run time.
isa_sources = []

# In the order of the layers: a folder includes only those before it.
subdir('base')
subdir('simd')
subdir('linalg')
subdir('optimise')
subdir('data')
subdir('tabular')
subdir('density')
subdir('geometry')
subdir('prior')
subdir('model')
subdir('likelihood')
subdir('terms')
subdir('latent')
subdir('criteria')
subdir('result')
subdir('method')
subdir('variance')
subdir('fitting')
subdir('predict')
subdir('check')
subdir('report')
subdir('persist')
subdir('analysis')
subdir('request')

instruction_sets = {'baseline': []}
vector_maths = []
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-DZI_TARGET_AVX2', '-mavx2', '-mfma'],
    'avx512': ['-DZI_TARGET_AVX512', '-mavx512f', '-mavx512dq', '-mfma'],
  }
  vector_maths = cc.find_library('mvec')
endif

# OpenBLAS comes first, so that nothing binds to GSL's own slow BLAS.
library_dependencies = [
  dependency('openblas'),
  dependency('lapacke'),
  dependency('gsl'),
  dependency('qhull_r'),
  jansson,
  zlib,
  cc.find_library('cholmod', has_headers: 'suitesparse/cholmod.h'),
  dependency('threads'),
  vector_maths,
  maths,
]
internal_headers = [public_headers, include_directories('.')]

# Loops over a few columns or derivatives must unroll fully, to stay in registers.
unrolling = get_option('optimization') == '2' ? ['-O3'] : []

isa_objects = []
foreach name, flags : instruction_sets
  isa_objects += static_library(
    name,
    isa_sources,
    c_args: flags + unrolling + '-ffp-contract=fast',
    include_directories: internal_headers,
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach

libzicount = both_libraries(
  'zicount',
  sources,
  objects: isa_objects,
  include_directories: internal_headers,
  dependencies: library_dependencies,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'zicount.map',
  link_depends: 'zicount.map',
  version: meson.project_version(),
  soversion: '1',
  install: true,
)

zicount_dep = declare_dependency(
  link_with: libzicount.get_shared_lib(),
  include_directories: public_headers,
)
meson.override_dependency('zicount', zicount_dep)

zicount_internal_dep = declare_dependency(
  link_with: libzicount.get_static_lib(),
  include_directories: internal_headers,
  dependencies: library_dependencies,
)
