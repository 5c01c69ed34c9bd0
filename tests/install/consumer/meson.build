project('consumer', 'c')

executable('consumer', 'consumer.c', dependencies: dependency('zicount', version: '>= 1.0'))
