/* Datasets, and transfers to and from them. */
#include "hdf.h"

#include <errno.h>

bool hdf_create_group(hid_t file, const char *name)
{
    hid_t group = H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return group >= 0 && hdf_close(group);
}

hid_t hdf_create_dataset(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape,
                         bool has_fill_value)
{
    static const int64_t unwritten = -1;
    hid_t space = H5Screate_simple(rank, shape, NULL), creation = H5Pcreate(H5P_DATASET_CREATE);
    bool ok = space >= 0 && creation >= 0 && H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) >= 0 &&
              H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0 &&
              (!has_fill_value || H5Pset_fill_value(creation, H5T_NATIVE_INT64, &unwritten) >= 0);
    hid_t dataset =
        ok ? H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT) : H5I_INVALID_HID;
    hdf_close(space);
    hdf_close(creation);
    if (dataset < 0 || !has_fill_value || hdf_put_number(dataset, "_FillValue", unwritten))
        return dataset;
    hdf_close(dataset);
    return H5I_INVALID_HID;
}

hid_t hdf_open_dataset(hid_t file, const char *name, size_t item_bytes, int rank, hsize_t *shape)
{
    /* HDF5 1.10.5 to 1.10.8 forget that a file asked for collective metadata reads, so each call asks again.
     */
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    hid_t dataset = access >= 0 && H5Pset_all_coll_metadata_ops(access, true) >= 0
                        ? H5Dopen2(file, name, access)
                        : H5I_INVALID_HID;
    hdf_close(access);
    if (dataset < 0)
        return dataset;
    hid_t space = H5Dget_space(dataset), type = H5Dget_type(dataset);
    bool fits = space >= 0 && type >= 0 && H5Tget_class(type) == H5T_INTEGER &&
                H5Tget_size(type) == item_bytes && H5Sget_simple_extent_ndims(space) == rank &&
                H5Sget_simple_extent_dims(space, shape, NULL) >= 0;
    hdf_close(space);
    hdf_close(type);
    if (fits)
        return dataset;
    hdf_close(dataset);
    return H5I_INVALID_HID;
}

bool hdf_transfer(HdfDirection direction, hid_t dataset, hid_t type, HdfBox box, void *values,
                  bool collective)
{
    hid_t in_file = H5Dget_space(dataset), transfer = collective ? H5Pcreate(H5P_DATASET_XFER) : H5P_DEFAULT;
    int rank = in_file < 0 ? -1 : H5Sget_simple_extent_ndims(in_file);
    hid_t in_memory = rank < 1 ? H5I_INVALID_HID : H5Screate_simple(rank, box.count, NULL);
    bool ok = in_memory >= 0 && (!collective || H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) >= 0);
    if (ok && H5Sget_simple_extent_npoints(in_memory) == 0)
        ok = H5Sselect_none(in_file) >= 0 && H5Sselect_none(in_memory) >= 0;
    else if (ok)
        ok = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, box.start, NULL, box.count, NULL) >= 0;
    errno = 0;
    ok = ok && (direction == HDF_READ ? H5Dread(dataset, type, in_memory, in_file, transfer, values)
                                      : H5Dwrite(dataset, type, in_memory, in_file, transfer, values)) >= 0;
    /* Open MPI can swallow the failure of a read or a write, and then only errno shows it. */
    if (ok && hdf_is_storage_fault(errno)) {
        hdf_note_fault(errno);
        ok = false;
    }
    hdf_close(in_file);
    hdf_close(in_memory);
    if (collective)
        hdf_close(transfer);
    return ok;
}

bool hdf_put_array(hid_t file, const char *name, hid_t type, int rank, const hsize_t *shape, void *values)
{
    hid_t dataset = hdf_create_dataset(file, name, type, rank, shape, false);
    bool ok =
        dataset >= 0 && (!values || hdf_transfer(HDF_WRITE, dataset, type,
                                                 (HdfBox){{0}, {shape[0], shape[rank - 1]}}, values, false));
    return hdf_close(dataset) && ok;
}

bool hdf_get_array(hid_t file, const char *name, void *values, int64_t bytes)
{
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT), type = H5Dget_type(dataset),
          space = H5Dget_space(dataset);
    bool ok = H5Sget_simple_extent_npoints(space) * (int64_t)H5Tget_size(type) == bytes &&
              H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    return hdf_close(space) && hdf_close(type) && hdf_close(dataset) && ok;
}
