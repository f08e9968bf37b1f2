/* Writes and reads attributes that hold one number or one text. */
#include "call.h"

#include <string.h>

enum { LONGEST_TEXT = 1 << 28 };

hid_t hdf_text_type(size_t bytes)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

/* Writes an attribute with the text, or with the number if the text is NULL. */
static void put(HdfFile *file, hid_t object, const char *name, const char *text, int64_t number)
{
    if (hdf_has_stopped(file))
        return;
    HdfHandler before = hdf_enter(file);
    hid_t type = text ? hdf_text_type(strlen(text) + 1) : H5Tcopy(H5T_STD_I64LE);
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(object, name) > 0
                          ? H5Aopen(object, name, H5P_DEFAULT)
                          : H5Acreate2(object, name, type, scalar, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, text ? type : H5T_NATIVE_INT64, text ? (const void *)text : &number);
    hdf_release(attribute);
    hdf_release(scalar);
    hdf_release(type);
    hdf_leave(before);
}

void hdf_put_text(HdfFile *file, const char *name, const char *text)
{
    put(file, file->id, name, text, 0);
}

void hdf_put_number(HdfFile *file, const char *name, int64_t value)
{
    put(file, file->id, name, NULL, value);
}

void hdf_put_number_on(HdfFile *file, hid_t dataset, const char *name, int64_t value)
{
    put(file, dataset, name, NULL, value);
}

bool hdf_has_attribute(HdfFile *file, const char *name)
{
    if (hdf_has_stopped(file))
        return false;
    HdfHandler before = hdf_enter(file);
    bool exists = H5Aexists(file->id, name) > 0;
    hdf_leave(before);
    return exists;
}

/* Reads an attribute into *number. If `number` is NULL, it returns the attribute's text, which the caller
 * frees. */
static char *get(HdfFile *file, hid_t object, const char *name, int64_t *number)
{
    if (hdf_has_stopped(file))
        return NULL;
    HdfHandler before = hdf_enter(file);
    if (H5Aexists(object, name) == 0)
        hdf_reject(file, "its attribute '%s' is missing", name);
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute), type = H5Aget_type(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1 ||
        H5Tget_class(type) != (number ? H5T_INTEGER : H5T_STRING) || H5Tis_variable_str(type) != 0 ||
        H5Tget_size(type) >= LONGEST_TEXT)
        hdf_reject(file, "its attribute '%s' has the wrong type", name);
    char *text = number ? NULL : hdf_allocate(file, (int64_t)H5Tget_size(type), 1);
    if (hdf_ok(file))
        H5Aread(attribute, number ? H5T_NATIVE_INT64 : type, number ? (void *)number : text);
    hdf_release(type);
    hdf_release(space);
    hdf_release(attribute);
    hdf_leave(before);
    return text;
}

char *hdf_get_text(HdfFile *file, const char *name)
{
    return get(file, file->id, name, NULL);
}

int64_t hdf_get_number_on(HdfFile *file, hid_t dataset, const char *name)
{
    int64_t number = 0;
    get(file, dataset, name, &number);
    return number;
}

int64_t hdf_get_number(HdfFile *file, const char *name)
{
    return hdf_get_number_on(file, file->id, name);
}
