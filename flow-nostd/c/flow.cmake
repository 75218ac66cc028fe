# The C library and its models, for a CMake project. docs/c.md is the manual.

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.17)
  message(FATAL_ERROR "flow needs CMake 3.17 or later")
endif()

find_program(
  FLOW_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin"
  NO_CMAKE_FIND_ROOT_PATH DOC "Rust's cargo")
if(NOT FLOW_CARGO)
  message(FATAL_ERROR "flow needs Rust's cargo: install it, or set FLOW_CARGO")
endif()
set(FLOW_TRAIN "$ENV{FLOW_TRAIN}" CACHE FILEPATH "flow-train; if empty, the installed one")
find_program(
  FLOW_INSTALLED_TRAIN flow-train NO_CMAKE_FIND_ROOT_PATH
  DOC "The flow-train on the path; if there is none, the checkout's is built")

# Sets `command` to run a program of the checkout on the host. The project's own .cargo/config.toml
# may hold a target and flags for its chip, so both are overridden.
function(_flow_cargo_run command manifest)
  execute_process(COMMAND "${FLOW_CARGO}" -vV OUTPUT_VARIABLE version)
  if(NOT version MATCHES "host: ([^\r\n]+)")
    message(FATAL_ERROR "flow cannot run ${FLOW_CARGO}")
  endif()
  set(${command}
      "${CMAKE_COMMAND}" -E env CARGO_ENCODED_RUSTFLAGS=--cap-lints=allow
      "${FLOW_CARGO}" run --target "${CMAKE_MATCH_1}"
      --manifest-path "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${manifest}"
      PARENT_SCOPE)
endfunction()

# Adds the library `probe`, whose "object" is probe.c preprocessed as the sources of `target` are.
# Only the compiler knows what all the flags add up to.
function(_flow_add_probe probe target folder)
  get_target_property(sources ${target} SOURCES)
  set(source "${folder}/probe.c")
  string(REGEX MATCH "\\.c(;|$)" has_c "${sources}")
  string(REGEX MATCH "\\.(cc|cpp|cxx)(;|$)" has_cxx "${sources}")
  if((has_cxx AND NOT has_c) OR NOT CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/probe.cpp")
  endif()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/probe.c" "${source}" COPYONLY)
  add_library(${probe} OBJECT EXCLUDE_FROM_ALL "${source}")
  target_compile_options(
    ${probe} PRIVATE "SHELL:$<TARGET_PROPERTY:${target},COMPILE_FLAGS>"
    "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>" -E -P -g0)
  target_compile_definitions(${probe} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  target_include_directories(${probe} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
endfunction()

# Builds lib`name`.a for the flags that `target` is compiled with, and links it in. Any further
# arguments go to `cargo libflow`.
function(_flow_add_library target name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow")
  set(library "${folder}/lib${name}.a")
  set(probe ${target}_flow_probe)
  if(NOT TARGET ${probe})
    _flow_add_probe(${probe} ${target} "${folder}")
  endif()
  if(ARGN)
    set(header "${folder}/${name}.h")
  else()
    set(header "")
  endif()

  # It always runs, since cargo knows best what has changed. The terminal shows cargo's progress.
  _flow_cargo_run(libflow libflow/Cargo.toml)
  add_custom_target(
    ${target}_${name}_library
    COMMAND ${libflow} --quiet -- --probe "$<TARGET_OBJECTS:${probe}>" --out "${library}" ${ARGN}
    BYPRODUCTS "${library}" ${header}
    COMMENT "Building lib${name}.a for ${target}"
    USES_TERMINAL VERBATIM)
  add_dependencies(${target}_${name}_library ${probe})
  add_dependencies(${target} ${target}_${name}_library)

  # Unlike target_link_libraries, this suits a project that uses either of its signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "${library}")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${library}")
endfunction()

# Sets `name` to the value after NAME among a function's further arguments, if they have any.
function(_flow_parse_name name)
  if(NOT ARGN)
    set(${name} "" PARENT_SCOPE)
  elseif("${ARGN}" MATCHES "^NAME;([A-Za-z][A-Za-z0-9_]*)$")
    set(${name} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  else()
    message(FATAL_ERROR "After the model's file, flow takes NAME and an identifier, not: ${ARGN}")
  endif()
endfunction()

# Links the library into `target`, and lets it include "flow.h".
function(flow_link target)
  _flow_add_library(${target} flow)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include")
endfunction()

# With NAME pump, links the model in `file` and its code into `target`, which can include "pump.h".
function(flow_embed target file)
  _flow_parse_name(name ${ARGN})
  if(name STREQUAL "")
    message(FATAL_ERROR "flow_embed needs a NAME for the model's functions")
  endif()
  get_filename_component(model "${file}" ABSOLUTE)
  _flow_add_library(${target} ${name} --embed "${model}" --name ${name})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow")
endfunction()

# Lets `target` include the model in `file` as "model.h", or with NAME pump as "pump_model.h". The
# header is written again if the file changes.
function(flow_model target file)
  _flow_parse_name(name ${ARGN})
  set(stem model)
  set(naming "")
  if(NOT name STREQUAL "")
    set(stem ${name}_model)
    set(naming --name ${name})
  endif()
  get_filename_component(model "${file}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow")
  file(MAKE_DIRECTORY "${folder}")
  if(FLOW_TRAIN)
    set(flow_train "${FLOW_TRAIN}")
  elseif(FLOW_INSTALLED_TRAIN)
    set(flow_train "${FLOW_INSTALLED_TRAIN}")
  else()
    message(STATUS "flow-train is not installed, so the first build takes a minute or two more")
    _flow_cargo_run(flow_train ../../flow-train/Cargo.toml)
    list(APPEND flow_train --)
  endif()

  add_custom_command(
    OUTPUT "${folder}/${stem}.h"
    COMMAND ${flow_train} export "${model}" --c ${naming} --out "${folder}/${stem}.h"
    DEPENDS "${model}"
    USES_TERMINAL VERBATIM)
  add_custom_target(${target}_flow_${stem} DEPENDS "${folder}/${stem}.h")
  add_dependencies(${target} ${target}_flow_${stem})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
