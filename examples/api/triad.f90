! Loads a kernel file and launches its triad.
program triad
    use, intrinsic :: iso_c_binding
    use ferry
    implicit none

    interface
        integer(c_int) function cudaSetDevice(device) bind(c, name="cudaSetDevice")
            import :: c_int
            integer(c_int), value :: device
        end function

        integer(c_int) function cudaMallocManaged(at, bytes, flags) bind(c, name="cudaMallocManaged")
            import :: c_int, c_ptr, c_size_t
            type(c_ptr), intent(out) :: at
            integer(c_size_t), value :: bytes
            integer(c_int), value :: flags
        end function
    end interface

    integer(c_int), parameter :: threads = 256
    integer(c_int), target :: n = 1000
    real(c_double), target :: s = 3
    real(c_double), pointer :: values(:)
    type(c_ptr), target :: a, b, c
    type(c_ptr) :: kernels

    if (ferry_kernels_load("triad.ptx"//c_null_char, kernels) /= FERRY_OK) error stop
    if (cudaSetDevice(0) /= 0) error stop
    a = managed(0.0_c_double)
    b = managed(1.0_c_double)
    c = managed(2.0_c_double)
    if (ferry_kernels_launch(kernels, "triad"//c_null_char, [(n + threads - 1)/threads, 1, 1], &
                             [threads, 1, 1], 0_c_size_t, c_null_ptr, &
                             [c_loc(a), c_loc(b), c_loc(c), c_loc(s), c_loc(n)], &
                             5_c_size_t) /= FERRY_OK) error stop
    if (ferry_kernels_wait(kernels, c_null_ptr) /= FERRY_OK) error stop
    call c_f_pointer(a, values, [n])
    print '(a, f0.1)', "sum ", sum(values)
    call ferry_kernels_unload(kernels)

contains

    type(c_ptr) function managed(value)
        real(c_double), intent(in) :: value
        if (cudaMallocManaged(managed, n*c_sizeof(value), 1) /= 0) error stop
        call c_f_pointer(managed, values, [n])
        values = value
    end function
end program
