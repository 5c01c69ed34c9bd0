sources += files(
  'delaunay.c',
  'geometry.c',
  'graph.c',
  'mesh.c',
  'plane.c',
  'refine.c',
  'saved.c',
)
