! Prints the least CPU seconds of a fit from Fortran. Usage: timing ROWS < DATA.csv
program timing
    use, intrinsic :: iso_c_binding, only: c_double
    use zicount
    implicit none
    real(c_double), allocatable :: articles(:), x(:, :), z(:, :)
    real(c_double) :: started, ended, least = huge(least)
    character(16) :: word
    type(zicount_fit) :: fit
    integer :: rows, i

    call get_command_argument(1, word)
    read (word, *) rows
    allocate (articles(rows), x(rows, 4))
    x(:, 1) = 1
    read (*, *)
    do i = 1, rows
        read (*, *) articles(i), word, word, x(i, 2:4)
    end do
    z = x(:, [1, 4])
    do i = 1, 5 + 300000 / rows
        call cpu_time(started)
        fit = fit_arrays(articles, x, z, family_nb, zeros_inflated)
        call cpu_time(ended)
        least = min(least, ended - started)
    end do
    print "(es12.5)", least
end program
