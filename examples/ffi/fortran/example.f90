! gfortran zicount.f90 example.f90 $(pkg-config --libs zicount) && ./a.out biochemists.csv
program example
    use, intrinsic :: iso_c_binding, only: c_double
    use zicount
    implicit none
    integer, parameter :: rows = 915
    real(c_double) :: articles(rows), x(rows, 4)
    character(4096) :: path
    character(16) :: gender, marriage
    type(zicount_fit) :: fit
    integer :: file, i

    call get_command_argument(1, path)
    open (newunit=file, file=path, status="old", action="read")
    read (file, *)
    x(:, 1) = 1
    do i = 1, rows
        read (file, *) articles(i), gender, marriage, x(i, 2:4)
    end do
    close (file)

    fit = fit_arrays(articles, x, x(:, [1, 4]), family_nb, zeros_inflated)
    if (allocated(fit%message)) error stop fit%message
    print "(a, ', log-likelihood ', f0.4)", fit%outcome, fit%loglik
    print "(2f10.4)", (fit%estimate(i), fit%se(i), i=1, size(fit%se))
end program
