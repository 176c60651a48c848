! Gives many passes something to count.
subroutine multiply(a, b, c, n)
  integer, intent(in) :: n
  real, intent(in) :: a(n, n), b(n, n)
  real, intent(out) :: c(n, n)
  integer :: i, j
  do j = 1, n
    do i = 1, n
      c(i, j) = sum(a(i, :) * b(:, j))
      if (c(i, j) < 0) c(i, j) = 0
    end do
  end do
end subroutine
