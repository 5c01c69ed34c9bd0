/* Reads an ESRI shapefile, through shapelib, as a table of outlines. */
#include "cli.h"

#include <shapefil.h>
#include <string.h>
#include <strings.h>

/* The caller words the error. */
static void keep_quiet(const char *message)
{
}

/* Each ring as a polygon of its own, which is all that neighbours and maps need. The caller frees
 * it. NULL for an empty shape. */
static char *polygon_text(const SHPObject *shape)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = shape->nVertices > 0 ? open_memstream(&text, &size) : NULL;
    if (stream == NULL)
        return NULL;
    for (int v = 0, part = 1; v < shape->nVertices; v++) {
        bool starts = part < shape->nParts && v >= shape->panPartStart[part];
        part += starts;
        fprintf(stream, "%s%.17g %.17g",
                v == 0   ? "MULTIPOLYGON ((("
                : starts ? ")),(("
                         : ",",
                shape->padfX[v], shape->padfY[v]);
    }
    fputs(")))", stream);
    if (fclose(stream) != 0)
        cli_fail("out of memory");
    return text;
}

static void free_cells(char **cells, int rows)
{
    for (int i = 0; i < rows; i++)
        free(cells[i]);
}

/* A column that is not UTF-8 is left out, as it could match none of the data's names. */
static void add_attributes(zic_table *table, DBFHandle attributes, char **cells, int rows)
{
    for (int field = 0; field < DBFGetFieldCount(attributes); field++) {
        char name[XBASE_FLDNAME_LEN_READ + 1];
        DBFGetFieldInfo(attributes, field, name, NULL, NULL);
        for (int i = 0; i < rows; i++) {
            const char *cell = DBFIsAttributeNULL(attributes, i, field)
                                   ? NULL
                                   : DBFReadStringAttribute(attributes, i, field);
            cells[i] = cell ? strdup(cell) : NULL;
        }
        if (zic_table_add_text(table, name, (const char *const *)cells, rows, NULL) ==
            ZIC_ERROR_MEMORY)
            cli_fail("out of memory");
        free_cells(cells, rows);
    }
}

zic_table *cli_read_shapefile(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot == NULL || strcasecmp(dot, ".shp") != 0)
        return NULL;
    SAHooks hooks;
    SASetupDefaultHooks(&hooks);
    hooks.Error = keep_quiet;
    SHPHandle shapes = SHPOpenLL(path, "rb", &hooks);
    DBFHandle attributes = DBFOpenLL(path, "rb", &hooks);
    if (shapes == NULL || attributes == NULL)
        cli_fail("cannot read %s as a shapefile, which needs its .shx and .dbf beside it", path);
    int rows = 0, type = 0;
    SHPGetInfo(shapes, &rows, &type, NULL, NULL);
    if (type != SHPT_POLYGON && type != SHPT_POLYGONZ && type != SHPT_POLYGONM)
        cli_fail("%s holds shapes of the type %s, but outlines are polygons", path,
                 SHPTypeName(type));
    char **cells = cli_allocate(rows + 1, sizeof *cells);
    for (int i = 0; i < rows; i++) {
        SHPObject *shape = SHPReadObject(shapes, i);
        if (shape == NULL || i >= DBFGetRecordCount(attributes))
            cli_fail("shape %d of %s is damaged, or has no row in its .dbf", i + 1, path);
        cells[i] = polygon_text(shape);
        SHPDestroyObject(shape);
    }
    zic_table *table = NULL;
    CHECK(zic_table_new(rows, &table, &error));
    CHECK(zic_table_add_text(table, "geometry", (const char *const *)cells, rows, &error));
    free_cells(cells, rows);
    add_attributes(table, attributes, cells, rows);
    free((void *)cells);
    DBFClose(attributes);
    SHPClose(shapes);
    return table;
}
