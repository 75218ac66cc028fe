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

# Builds libflow.a for the flags that `target` is compiled with, and links it in.
function(flow_link target)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(library "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow/libflow.a")
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow")

  # Only the compiler knows what all the flags add up to. This "object" is preprocessed text.
  set(probe ${target}_flow_probe)
  add_library(${probe} OBJECT EXCLUDE_FROM_ALL "${here}/probe.c")
  target_compile_options(${probe} PRIVATE "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>" -E -P -g0)
  target_include_directories(${probe} PRIVATE "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")

  # It always runs, since cargo knows best what has changed.
  add_custom_target(
    ${target}_flow_library
    COMMAND "${FLOW_CARGO}" run --quiet --manifest-path "${here}/libflow/Cargo.toml" --
            --probe "$<TARGET_OBJECTS:${probe}>" --out "${library}"
    BYPRODUCTS "${library}"
    COMMENT "Building libflow.a for ${target}"
    VERBATIM)
  add_dependencies(${target}_flow_library ${probe})
  add_dependencies(${target} ${target}_flow_library)

  # Unlike target_link_libraries, this suits a project that uses either of its signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "${library}")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${library}")
  target_include_directories(${target} PRIVATE "${here}/include")
endfunction()

# Lets `target` include the model in `file` as "model.h", which is written again if it changes.
function(flow_model target file)
  get_filename_component(model "${file}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}-flow")
  file(MAKE_DIRECTORY "${folder}")
  if(FLOW_TRAIN)
    set(flow_train "${FLOW_TRAIN}")
  elseif(FLOW_INSTALLED_TRAIN)
    set(flow_train "${FLOW_INSTALLED_TRAIN}")
  else()
    message(STATUS "flow-train is not installed, so the first build takes some minutes to make it")
    set(manifest "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../Cargo.toml")
    set(flow_train "${FLOW_CARGO}" run -q --manifest-path "${manifest}" -p flow-train --)
  endif()

  add_custom_command(
    OUTPUT "${folder}/model.h"
    COMMAND ${flow_train} export "${model}" --c --out "${folder}/model.h"
    DEPENDS "${model}"
    VERBATIM)
  add_custom_target(${target}_flow_model DEPENDS "${folder}/model.h")
  add_dependencies(${target} ${target}_flow_model)
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
