! The C API of ferry.h, for Fortran. Compile this file with the program, and link with -lferry.
! Strings end with c_null_char. ferry.h describes each call.
module ferry
    use, intrinsic :: iso_c_binding, only: c_char, c_int, c_ptr, c_size_t
    implicit none
    private :: c_char, c_int, c_ptr, c_size_t

    enum, bind(c)
        enumerator :: FERRY_OK = 0, FERRY_NOT_FOUND, FERRY_INVALID, FERRY_MISMATCH
        enumerator :: FERRY_UNSUPPORTED, FERRY_TOO_LARGE, FERRY_BUSY, FERRY_SYSTEM, FERRY_DRIVER
        enumerator :: FERRY_FAILED, FERRY_INTERRUPTED
    end enum

    interface
        integer(c_int) function ferry_kernels_load(path, kernels) bind(c)
            import :: c_char, c_int, c_ptr
            character(kind=c_char), intent(in) :: path(*)
            type(c_ptr), intent(out) :: kernels
        end function

        integer(c_int) function ferry_kernels_launch(kernels, kernel, grid, block, shared_bytes, &
                                                     stream, arguments, count) bind(c)
            import :: c_char, c_int, c_ptr, c_size_t
            type(c_ptr), value :: kernels, stream
            character(kind=c_char), intent(in) :: kernel(*)
            integer(c_int), intent(in) :: grid(3), block(3)
            integer(c_size_t), value :: shared_bytes, count
            type(c_ptr), intent(in) :: arguments(*)
        end function

        integer(c_int) function ferry_kernels_wait(kernels, stream) bind(c)
            import :: c_int, c_ptr
            type(c_ptr), value :: kernels, stream
        end function

        subroutine ferry_kernels_unload(kernels) bind(c)
            import :: c_ptr
            type(c_ptr), value :: kernels
        end subroutine
    end interface
end module
