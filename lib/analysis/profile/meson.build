sources += files(
  'latent.c',
  'profile.c',
)
