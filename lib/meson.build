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
  vector_maths = cc.find_library('mvec', required: false)
endif

dependency_packages = ['openblas', 'gsl', 'qhull_r', 'jansson', 'zlib']
# conda-forge has no lapacke.pc.
lapacke = dependency('lapacke', method: 'pkg-config', required: false)
if lapacke.found()
  dependency_packages += 'lapacke'
else
  lapacke = cc.find_library('lapacke', has_headers: 'lapacke.h')
endif

# OpenBLAS comes first, so that nothing binds to GSL's own slow BLAS.
library_dependencies = [
  dependency('openblas'),
  lapacke,
  dependency('gsl'),
  dependency('qhull_r'),
  jansson,
  zlib,
  cc.find_library('cholmod', has_headers: 'suitesparse/cholmod.h'),
  # Part of the C library, unless GNU's own header hides that one, as it does in conda-forge.
  dependency('iconv'),
  dependency('threads'),
  vector_maths,
  maths,
]
internal_headers = [public_headers, include_directories('.')]

# A parent project that says nothing is a debug build, in which fits take seven times as long.
optimisation = get_option('optimization')
if meson.is_subproject() and get_option('buildtype') == 'debug'
  optimisation = '2'
endif
overrides = optimisation == get_option('optimization') ? [] : ['optimization=' + optimisation]

# Loops over a few columns or derivatives must unroll fully, to stay in registers.
unrolling = optimisation == '2' ? ['-O3'] : []

isa_objects = []
foreach name, flags : instruction_sets
  isa_objects += static_library(
    name,
    isa_sources,
    c_args: flags + unrolling + '-ffp-contract=fast',
    include_directories: internal_headers,
    pic: true,
    override_options: overrides,
  ).extract_all_objects(recursive: false)
endforeach

export_arguments = '-Wl,--version-script=' + meson.current_source_dir() / 'zicount.map'
libzicount = both_libraries(
  'zicount',
  sources,
  objects: isa_objects,
  include_directories: internal_headers,
  dependencies: library_dependencies,
  override_options: overrides,
  link_args: export_arguments,
  link_depends: 'zicount.map',
  version: meson.project_version(),
  soversion: '1',
  install: get_option('binding') == 'none',
)

zicount_dep = declare_dependency(
  link_with: libzicount.get_shared_lib(),
  include_directories: public_headers,
)
zicount_static_dep = declare_dependency(
  link_with: libzicount.get_static_lib(),
  include_directories: public_headers,
)
# `dependency('zicount', static: true)` configures a subproject with static libraries as its default.
is_static = get_option('default_library') == 'static'
meson.override_dependency('zicount', is_static ? zicount_static_dep : zicount_dep)

zicount_internal_dep = declare_dependency(
  link_with: libzicount.get_static_lib(),
  include_directories: internal_headers,
  dependencies: library_dependencies,
)

# What the static library needs, as flags: a consumer need not have the packages' .pc files.
private_flags = run_command(
  find_program('pkg-config', 'pkgconf'),
  ['--static', '--libs', dependency_packages],
  check: true,
).stdout().split()
by_name = 'lapacke' in dependency_packages ? [] : ['-llapacke']
foreach name : ['cholmod', 'amd', 'camd', 'colamd', 'ccolamd', 'suitesparseconfig', 'iconv', 'mvec']
  if cc.find_library(name, required: false).found()
    by_name += '-l' + name
  endif
endforeach
private_flags = by_name + private_flags + ['-pthread', '-lm']
