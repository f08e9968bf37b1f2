/* Creates, opens, reads and writes datasets, and labels their axes. */
#include "call.h"

#include "base/arithmetic.h"

#include <errno.h>
#include <hdf5_hl.h>

/* The HDF5 type for a file or for memory, which the caller releases. Numbers in a file are little-endian. */
static hid_t make_type(HdfType type, bool is_for_memory)
{
    if (type > 0)
        return hdf_text_type((size_t)type);
    if (type == HDF_BYTE)
        return H5Tcopy(H5T_STD_U8LE);
    if (type == HDF_DOUBLE)
        return H5Tcopy(is_for_memory ? H5T_NATIVE_DOUBLE : H5T_IEEE_F64LE);
    if (type == HDF_UINT64)
        return H5Tcopy(is_for_memory ? H5T_NATIVE_UINT64 : H5T_STD_U64LE);
    return H5Tcopy(is_for_memory ? H5T_NATIVE_INT64 : H5T_STD_I64LE);
}

static int64_t item_bytes(HdfType type)
{
    return type > 0 ? type : type == HDF_BYTE ? 1 : 8;
}

static hid_t make_space(int dimensions, const int64_t *shape)
{
    hsize_t sides[3];
    for (int i = 0; i < dimensions; i++)
        sides[i] = (hsize_t)shape[i];
    return H5Screate_simple(dimensions, sides, NULL);
}

void hdf_create_group(HdfFile *file, const char *name)
{
    if (hdf_has_stopped(file))
        return;
    HdfHandler before = hdf_enter(file);
    hdf_release(H5Gcreate2(file->id, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    hdf_leave(before);
}

static HdfDataset create_dataset(HdfFile *file, const char *name, HdfType type, int dimensions,
                                 const int64_t *shape, bool is_allocated, const int64_t *chunk,
                                 const int64_t *fill_value)
{
    HdfDataset dataset = {H5I_INVALID_HID, type, dimensions, {0}, chunk != NULL};
    for (int i = 0; i < dimensions; i++)
        dataset.shape[i] = shape[i];
    if (hdf_has_stopped(file))
        return dataset;
    HdfHandler before = hdf_enter(file);
    hid_t stored_type = make_type(type, false), space = make_space(dimensions, shape);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE), link = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(link, true);
    if (is_allocated)
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    /* With a fill time of never, readers would get rubbish for a chunk that is left out. */
    if (chunk)
        H5Pset_chunk(creation, 2, (const hsize_t[]){chunk[0], chunk[1]});
    else
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (fill_value)
        H5Pset_fill_value(creation, H5T_NATIVE_INT64, fill_value);
    dataset.id = H5Dcreate2(file->id, name, stored_type, space, link, creation, H5P_DEFAULT);
    hdf_release(link);
    hdf_release(creation);
    hdf_release(space);
    hdf_release(stored_type);
    hdf_leave(before);
    if (fill_value)
        hdf_put_number_on(file, dataset.id, "_FillValue", *fill_value);
    return dataset;
}

HdfDataset hdf_create_dataset(HdfFile *file, const char *name, HdfType type, int dimensions,
                              const int64_t *shape, bool has_fill_value)
{
    return create_dataset(file, name, type, dimensions, shape, true, NULL,
                          has_fill_value ? &(int64_t){-1} : NULL);
}

HdfDataset hdf_create_unallocated(HdfFile *file, const char *name, HdfType type, const int64_t *shape,
                                  const int64_t *chunk)
{
    return create_dataset(file, name, type, 2, shape, false, chunk, NULL);
}

int64_t hdf_offset(HdfFile *file, const HdfDataset *dataset)
{
    HdfHandler before = hdf_enter(file);
    haddr_t offset = hdf_ok(file) ? H5Dget_offset(dataset->id) : HADDR_UNDEF;
    hdf_leave(before);
    return (int64_t)offset;
}

bool hdf_has_dataset(HdfFile *file, const char *name)
{
    if (hdf_has_stopped(file))
        return false;
    HdfHandler before = hdf_enter(file);
    bool exists = H5LTpath_valid(file->id, name, true) > 0;
    hdf_leave(before);
    return exists;
}

HdfDataset hdf_open_dataset(HdfFile *file, const char *name, HdfType type, int dimensions)
{
    HdfDataset dataset = {H5I_INVALID_HID, type, dimensions, {0}, false};
    if (hdf_has_stopped(file))
        return dataset;
    HdfHandler before = hdf_enter(file);
    /* HDF5 1.10.5 to 1.10.8 forget that a file asked for collective metadata reads, so ask again. */
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_all_coll_metadata_ops(access, true);
    dataset.id = H5Dopen2(file->id, name, access);
    hid_t space = H5Dget_space(dataset.id), found = H5Dget_type(dataset.id);
    hid_t creation = H5Dget_create_plist(dataset.id);
    dataset.is_chunked = H5Pget_layout(creation) != H5D_CONTIGUOUS;
    int64_t bytes = (int64_t)H5Tget_size(found);
    if (type == HDF_ANY_TEXT)
        dataset.type = (HdfType)clamp64(bytes, 1, INT32_MAX);
    hsize_t shape[3] = {0};
    H5T_class_t wanted = type == HDF_DOUBLE ? H5T_FLOAT : H5T_INTEGER;
    if (dataset.type > 0)
        wanted = H5T_STRING;
    if (H5Tget_class(found) == wanted && H5Tis_variable_str(found) == 0 &&
        bytes == item_bytes(dataset.type) && H5Sget_simple_extent_ndims(space) == dimensions)
        H5Sget_simple_extent_dims(space, shape, NULL);
    else
        hdf_reject(file, "/%s has the wrong type or shape", name);
    for (int i = 0; i < dimensions; i++)
        dataset.shape[i] = (int64_t)(shape[i] & INT64_MAX);
    hdf_release(creation);
    hdf_release(found);
    hdf_release(space);
    hdf_release(access);
    hdf_leave(before);
    return dataset;
}

void hdf_make_scale(HdfFile *file, const HdfDataset *scale, const char *name)
{
    HdfHandler before = hdf_enter(file);
    if (hdf_ok(file) && H5DSset_scale(scale->id, name) < 0)
        hdf_reject(file, "HDF5 cannot make a dimension scale");
    hdf_leave(before);
}

void hdf_attach_scale(HdfFile *file, const HdfDataset *dataset, int axis, const HdfDataset *scale)
{
    HdfHandler before = hdf_enter(file);
    if (hdf_ok(file) && H5DSattach_scale(dataset->id, scale->id, (unsigned)axis) < 0)
        hdf_reject(file, "HDF5 cannot attach a dimension scale");
    hdf_leave(before);
}

void hdf_name_axis(HdfFile *file, const HdfDataset *dataset, int axis, const char *name)
{
    bool is_new = !hdf_has_dataset(file, name);
    HdfDataset scale =
        is_new ? create_dataset(file, name, HDF_INT64, 1, &dataset->shape[axis], false, NULL, NULL)
               : hdf_open_dataset(file, name, HDF_INT64, 1);
    /* These exact words tell readers of netCDF that the scale has no values. */
    if (is_new)
        hdf_make_scale(file, &scale, "This is a netCDF dimension but not a netCDF variable.");
    hdf_attach_scale(file, dataset, axis, &scale);
}

/* Reads into `target` if that is not NULL, and otherwise writes from `source`. */
static void transfer(HdfFile *file, const HdfDataset *dataset, HdfBox box, void *target, const void *source)
{
    if (!hdf_ok(file))
        return;
    HdfHandler before = hdf_enter(file);
    hid_t type = make_type(dataset->type, true);
    hid_t in_file = H5Dget_space(dataset->id), in_memory = make_space(dataset->dimensions, box.count);
    if (H5Sget_simple_extent_npoints(in_memory) == 0) {
        H5Sselect_none(in_file);
        H5Sselect_none(in_memory);
    } else {
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET,
                            (const hsize_t[]){box.start[0], box.start[1], box.start[2]}, NULL,
                            (const hsize_t[]){box.count[0], box.count[1], box.count[2]}, NULL);
    }
    if (target)
        H5Dread(dataset->id, type, in_memory, in_file, H5P_DEFAULT, target);
    else
        H5Dwrite(dataset->id, type, in_memory, in_file, H5P_DEFAULT, source);
    /* Open MPI can swallow the failure of a read or a write, and then only errno shows it. */
    if (errno_is_from_storage(errno))
        hdf_fail_errno(file, errno);
    hdf_release(in_memory);
    hdf_release(in_file);
    hdf_release(type);
    hdf_leave(before);
}

void hdf_read(HdfFile *file, const HdfDataset *dataset, HdfBox box, void *values)
{
    if (values)
        transfer(file, dataset, box, values, NULL);
}

void hdf_write(HdfFile *file, const HdfDataset *dataset, HdfBox box, const void *values)
{
    transfer(file, dataset, box, NULL, values);
}

static HdfBox whole_of(const HdfDataset *dataset)
{
    return (HdfBox){{0}, {dataset->shape[0], dataset->shape[1], dataset->shape[2]}};
}

HdfDataset hdf_put_array(HdfFile *file, const char *name, HdfType type, int dimensions, const int64_t *shape,
                         const void *values)
{
    HdfDataset dataset = hdf_create_dataset(file, name, type, dimensions, shape, false);
    hdf_write(file, &dataset, whole_of(&dataset), values);
    return dataset;
}

void *hdf_get_array(HdfFile *file, const HdfDataset *dataset)
{
    int64_t count = 1;
    for (int i = 0; i < dataset->dimensions; i++)
        count = saturating_multiply(count, dataset->shape[i]);
    void *values = hdf_allocate(file, count, item_bytes(dataset->type));
    hdf_read(file, dataset, whole_of(dataset), values);
    return values;
}
