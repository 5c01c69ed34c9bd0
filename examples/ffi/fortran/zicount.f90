! libzicount from Fortran. Arrays go to the library as they are, in column-major order.
module zicount
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: zicount_fit, fit_arrays, family_poisson, family_nb, zeros_inflated, zeros_hurdle

    integer(c_int32_t), parameter :: family_poisson = 0, family_nb = 1
    integer(c_int32_t), parameter :: zeros_inflated = 1, zeros_hurdle = 2
    integer(c_int32_t), parameter :: part_count = 0, part_zero = 1, choice_outcome = 5
    integer(c_int32_t), parameter :: statistic_loglik = 0, values_estimate = 0, values_se = 1

    ! `message` is allocated only after a failure, and the rest only after a success.
    type :: zicount_fit
        character(:), allocatable :: message, outcome
        real(c_double) :: loglik = 0
        real(c_double), allocatable :: estimate(:), se(:)
    end type

    abstract interface
        subroutine releaser(handle) bind(c)
            import
            type(c_ptr), value :: handle
        end subroutine
    end interface
    procedure(releaser), bind(c) :: zic_error_free, zic_design_free, zic_spec_free, zic_fit_free

    interface
        integer(c_int32_t) function zic_design_new(rows, response, stride, design, error) bind(c)
            import
            integer(c_int64_t), value :: rows, stride
            type(c_ptr), value :: response
            type(c_ptr) :: design, error
        end function
        integer(c_int32_t) function zic_design_set_matrix(design, part, matrix, columns, &
                row_stride, column_stride, names, error) bind(c)
            import
            type(c_ptr), value :: design, matrix, names
            integer(c_int32_t), value :: part
            integer(c_int64_t), value :: columns, row_stride, column_stride
            type(c_ptr) :: error
        end function
        integer(c_int32_t) function zic_spec_new(family, zeros, spec, error) bind(c)
            import
            integer(c_int32_t), value :: family, zeros
            type(c_ptr) :: spec, error
        end function
        integer(c_int32_t) function zic_fit_new(spec, design, fit, error) bind(c)
            import
            type(c_ptr), value :: spec, design
            type(c_ptr) :: fit, error
        end function
        integer(c_int32_t) function zic_fit_outcome(fit) bind(c)
            import
            type(c_ptr), value :: fit
        end function
        integer(c_int64_t) function zic_fit_parameter_count(fit) bind(c)
            import
            type(c_ptr), value :: fit
        end function
        real(c_double) function zic_fit_statistic(fit, statistic) bind(c)
            import
            type(c_ptr), value :: fit
            integer(c_int32_t), value :: statistic
        end function
        integer(c_int32_t) function zic_fit_values(fit, kind, values, length, error) bind(c)
            import
            type(c_ptr), value :: fit
            integer(c_int32_t), value :: kind
            real(c_double) :: values(*)
            integer(c_int64_t), value :: length
            type(c_ptr) :: error
        end function
        type(c_ptr) function zic_choice_name(choice, which) bind(c)
            import
            integer(c_int32_t), value :: choice, which
        end function
        type(c_ptr) function zic_error_message(error) bind(c)
            import
            type(c_ptr), value :: error
        end function
        integer(c_size_t) function strlen(string) bind(c)
            import
            type(c_ptr), value :: string
        end function
    end interface

contains

    ! Fits counts y on the count part's columns x and the zero part's z.
    function fit_arrays(y, x, z, family, zeros) result(fit)
        real(c_double), intent(in), contiguous, target :: y(:), x(:, :), z(:, :)
        integer(c_int32_t), intent(in) :: family, zeros
        type(zicount_fit) :: fit
        type(c_ptr) :: design, spec, handle, error
        integer(c_int64_t), parameter :: one = 1
        integer(c_int64_t) :: rows, count

        design = c_null_ptr; spec = c_null_ptr; handle = c_null_ptr; error = c_null_ptr
        rows = size(y, kind=c_int64_t)
        if (size(x, 1, c_int64_t) /= rows .or. size(z, 1, c_int64_t) /= rows) then
            fit%message = "y, x and z must have the same number of rows"
            return
        end if
        calls: block
            if (zic_design_new(rows, c_loc(y), one, design, error) /= 0) exit calls
            if (zic_design_set_matrix(design, part_count, c_loc(x), size(x, 2, c_int64_t), &
                one, rows, c_null_ptr, error) /= 0) exit calls
            if (zic_design_set_matrix(design, part_zero, c_loc(z), size(z, 2, c_int64_t), &
                one, rows, c_null_ptr, error) /= 0) exit calls
            if (zic_spec_new(family, zeros, spec, error) /= 0) exit calls
            if (zic_fit_new(spec, design, handle, error) /= 0) exit calls
            count = zic_fit_parameter_count(handle)
            allocate (fit%estimate(count), fit%se(count))
            if (zic_fit_values(handle, values_estimate, fit%estimate, count, error) /= 0) exit calls
            if (zic_fit_values(handle, values_se, fit%se, count, error) /= 0) exit calls
            fit%outcome = from_c(zic_choice_name(choice_outcome, zic_fit_outcome(handle)))
            fit%loglik = zic_fit_statistic(handle, statistic_loglik)
        end block calls
        if (c_associated(error)) fit%message = from_c(zic_error_message(error))
        call zic_error_free(error)
        call zic_fit_free(handle)
        call zic_spec_free(spec)
        call zic_design_free(design)
    end function

    function from_c(string) result(copy)
        type(c_ptr), intent(in) :: string
        character(:), allocatable :: copy
        character(kind=c_char), pointer :: letters(:)

        call c_f_pointer(string, letters, [strlen(string)])
        copy = transfer(letters, repeat(" ", size(letters)))
    end function
end module
