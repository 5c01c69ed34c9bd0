# Each ZIC_FAMILY_NAME of the public header is defined by name.isa.c here.
family_entries = []
public_list = import('fs').read(meson.project_source_root() / 'include/zicount/family.h')
foreach line : public_list.split('\n')
  if line.strip().startswith('ZIC_FAMILY_')
    constant = line.split()[0]
    family = constant.replace('ZIC_FAMILY_', '').to_lower()
    isa_sources += files(family + '.isa.c')
    family_entries += 'X(@0@, zi_family_@1@)'.format(constant, family)
  endif
endforeach
configure_file(output: 'list.h', configuration: {'FAMILIES(X)': ' '.join(family_entries)})
