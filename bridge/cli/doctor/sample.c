/* ferry-sample FILE VALUE: writes an HDF5 file for ferry doctor, with the library that ferry-diff
 * links, and prints that library's release. */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("ferry-sample is a part of ferry doctor\n", stderr);
        return EXIT_FAILURE;
    }
    double value = strtod(argv[2], NULL);
    hid_t file = H5Fcreate(argv[1], H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t set =
        H5Dcreate2(file, "value", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    unsigned major, minor, release;
    bool written = H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value) >= 0 &&
                   H5Dclose(set) >= 0 && H5Sclose(space) >= 0 && H5Fclose(file) >= 0 &&
                   H5get_libversion(&major, &minor, &release) >= 0;
    if (written) {
        printf("HDF5 %u.%u.%u\n", major, minor, release);
    }
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
