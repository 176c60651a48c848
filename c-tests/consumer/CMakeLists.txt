# A project that knows dropstat only as an installed package. scripts/check-install runs it.
cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C CXX)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
add_compile_options(-Wall -Wextra -pedantic -Werror)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(dropstat 0.1 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(dropstat_pc REQUIRED IMPORTED_TARGET dropstat>=0.1)

foreach(language c cc)
  foreach(library dropstat::shared dropstat::static PkgConfig::dropstat_pc)
    string(REGEX REPLACE ".*::" "${language}-" program ${library})
    add_executable(${program} main.${language})
    target_link_libraries(${program} PRIVATE ${library})
    add_test(NAME ${program} COMMAND ${program})
  endforeach()
endforeach()
