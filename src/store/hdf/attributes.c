#include "hdf.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 1 << 28 };

static bool put(hid_t object, const char *name, hid_t file_type, hid_t memory_type, const void *value)
{
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(object, name) > 0
                          ? H5Aopen(object, name, H5P_DEFAULT)
                          : H5Acreate2(object, name, file_type, scalar, H5P_DEFAULT, H5P_DEFAULT);
    bool ok = attribute >= 0 && H5Awrite(attribute, memory_type, value) >= 0;
    hdf_close(scalar);
    return hdf_close(attribute) && ok;
}

bool hdf_put_number(hid_t object, const char *name, int64_t value)
{
    return put(object, name, H5T_STD_I64LE, H5T_NATIVE_INT64, &value);
}

/* Of fixed length: a flipped bit in a variable-length string can crash or hang the library. */
bool hdf_put_text(hid_t object, const char *name, const char *text)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    bool ok = type >= 0 && H5Tset_size(type, strlen(text) + 1) >= 0 &&
              H5Tset_cset(type, H5T_CSET_UTF8) >= 0 && put(object, name, type, type, text);
    hdf_close(type);
    return ok;
}

/* Negative unless it holds one value of this class. */
static hid_t open_single(hid_t object, const char *name, H5T_class_t wanted, hid_t *type)
{
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    hid_t space = attribute < 0 ? H5I_INVALID_HID : H5Aget_space(attribute);
    *type = attribute < 0 ? H5I_INVALID_HID : H5Aget_type(attribute);
    bool fits =
        space >= 0 && *type >= 0 && H5Sget_simple_extent_npoints(space) == 1 && H5Tget_class(*type) == wanted;
    hdf_close(space);
    if (fits)
        return attribute;
    hdf_close(attribute);
    return H5I_INVALID_HID;
}

bool hdf_get_number(hid_t object, const char *name, int64_t *value)
{
    hid_t type, attribute = open_single(object, name, H5T_INTEGER, &type);
    bool ok = attribute >= 0 && H5Aread(attribute, H5T_NATIVE_INT64, value) >= 0;
    hdf_close(type);
    hdf_close(attribute);
    return ok;
}

char *hdf_get_text(hid_t object, const char *name)
{
    hid_t type, attribute = open_single(object, name, H5T_STRING, &type);
    char *text = NULL;
    if (attribute >= 0 && H5Tis_variable_str(type) == 0 && H5Tget_size(type) < LONGEST_TEXT) {
        text = calloc(H5Tget_size(type) + 1, 1);
        if (!text)
            hdf_note_fault(ENOMEM);
    }
    if (text && H5Aread(attribute, type, text) < 0) {
        free(text);
        text = NULL;
    }
    hdf_close(type);
    hdf_close(attribute);
    return text;
}
