sources += files(
  'columns.c',
  'delaunay.c',
  'geometry.c',
  'graph.c',
  'graph_table.c',
  'mesh.c',
  'nearest.c',
  'plane.c',
  'point_tables.c',
  'refine.c',
  'saved.c',
)
