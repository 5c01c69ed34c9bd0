sources += files(
  'group_weights.c',
  'groups.c',
  'assembly.c',
  'column_summary.c',
  'confounding.c',
  'crossed.c',
  'folding.c',
  'joint_prior.c',
  'latent.c',
  'prior_choice.c',
)

subdir('geometry')
subdir('terms')
