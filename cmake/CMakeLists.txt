# Builds dropstat with Cargo and installs it as an ordinary C library. See docs/linking.md.
cmake_minimum_required(VERSION 3.16)

get_filename_component(root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
file(STRINGS "${root}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/Cargo.toml")
project(dropstat VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(DROPSTAT_CARGO cargo HINTS ENV CARGO_HOME "$ENV{HOME}/.cargo" PATH_SUFFIXES bin
             DOC "The Cargo that builds dropstat")
if(NOT DROPSTAT_CARGO)
  message(FATAL_ERROR "Building dropstat needs Cargo. Install Rust, or set DROPSTAT_CARGO.")
endif()
execute_process(COMMAND "${DROPSTAT_CARGO}" --version --verbose
                WORKING_DIRECTORY "${root}" OUTPUT_VARIABLE about_cargo)
if(NOT about_cargo MATCHES "host: ([^\n]+)")
  message(FATAL_ERROR "${DROPSTAT_CARGO} does not run.")
endif()
set(cargo_host "${CMAKE_MATCH_1}")
set(DROPSTAT_RUST_TARGET "${cargo_host}" CACHE STRING "The Rust target to build for")
option(DROPSTAT_BUILD_COMMAND "Build and install the dropstat command" ON)

set(built "${PROJECT_BINARY_DIR}/cargo/${DROPSTAT_RUST_TARGET}/release")
set(staged "${PROJECT_BINARY_DIR}/lib")
set(soname libdropstat.so.0)
set(shared_file libdropstat.so.${PROJECT_VERSION})
# What the archive needs from a C library older than glibc 2.34.
set(system_libraries pthread dl)

if(DROPSTAT_BUILD_COMMAND)
  set(features --features cli)
  install(PROGRAMS "${built}/dropstat" TYPE BIN)
endif()

# Cargo knows what is out of date, so it always runs.
add_custom_target(dropstat-cargo
  COMMAND "${DROPSTAT_CARGO}" build --release --locked --no-default-features ${features}
          --target "${DROPSTAT_RUST_TARGET}" --target-dir "${PROJECT_BINARY_DIR}/cargo"
  BYPRODUCTS "${built}/libdropstat.a" "${built}/libdropstat.so"
  WORKING_DIRECTORY "${root}" USES_TERMINAL VERBATIM)

file(GLOB export_lists CONFIGURE_DEPENDS "${root}/abi/*.txt")
add_custom_command(OUTPUT "${staged}/libdropstat.a" "${staged}/${shared_file}"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${staged}"
  COMMAND "${CMAKE_COMMAND}" -E env "AR=${CMAKE_AR}" "CC=${CMAKE_C_COMPILER}" "LD=${CMAKE_LINKER}"
          "OBJCOPY=${CMAKE_OBJCOPY}" "READELF=${CMAKE_READELF}"
          sh "${root}/cmake/seal-archive" "${built}/libdropstat.a" "${staged}/libdropstat.a"
  COMMAND "${CMAKE_COMMAND}" -E copy "${built}/libdropstat.so" "${staged}/${shared_file}"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink ${shared_file} "${staged}/${soname}"
  COMMAND "${CMAKE_COMMAND}" -E create_symlink ${soname} "${staged}/libdropstat.so"
  DEPENDS "${built}/libdropstat.a" "${built}/libdropstat.so" seal-archive ${export_lists}
  COMMENT "Sealing libdropstat.a" VERBATIM)
add_custom_target(dropstat-libraries ALL DEPENDS "${staged}/libdropstat.a")
add_dependencies(dropstat-libraries dropstat-cargo)

# The command writes its own man pages and completions, so it must be able to run here.
if(DROPSTAT_BUILD_COMMAND AND DROPSTAT_RUST_TARGET STREQUAL cargo_host)
  set(help "${PROJECT_BINARY_DIR}/help")
  add_custom_target(dropstat-help ALL
    COMMAND "${built}/dropstat" man "${help}/man1"
    COMMAND "${built}/dropstat" completions bash > "${help}/dropstat"
    COMMAND "${built}/dropstat" completions zsh > "${help}/_dropstat"
    COMMAND "${built}/dropstat" completions fish > "${help}/dropstat.fish"
    VERBATIM)
  add_dependencies(dropstat-help dropstat-cargo)
  install(DIRECTORY "${help}/man1" TYPE MAN)
  install(FILES "${help}/dropstat" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  install(FILES "${help}/_dropstat" DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
  install(FILES "${help}/dropstat.fish" DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
endif()

# Installed files find each other by relative paths, so the tree can be moved.
file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " -l" system_flags)
configure_file(dropstat.pc.in dropstat.pc @ONLY)
configure_package_config_file(dropstatConfig.cmake.in dropstatConfig.cmake
  INSTALL_DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/dropstat"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(dropstatConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(PROGRAMS "${staged}/${shared_file}" TYPE LIB)
install(FILES "${staged}/libdropstat.a" "${staged}/${soname}" "${staged}/libdropstat.so" TYPE LIB)
install(DIRECTORY "${root}/include/" TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/dropstat.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${PROJECT_BINARY_DIR}/dropstatConfig.cmake"
              "${PROJECT_BINARY_DIR}/dropstatConfigVersion.cmake"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/dropstat")
install(FILES "${root}/LICENSE-APACHE" "${root}/LICENSE-MIT" TYPE DOC)
