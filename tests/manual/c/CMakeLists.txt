cmake_minimum_required(VERSION 3.16)
project(app C)
add_executable(app main.c sum.c)
