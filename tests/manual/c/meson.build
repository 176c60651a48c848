project('app', 'c')
executable('app', 'main.c', 'sum.c')
