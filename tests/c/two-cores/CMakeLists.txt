# A C++ project of a user's, for two cores that share a Rust target. Only one has an FPU.
cmake_minimum_required(VERSION 3.17)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(two_cores CXX)

include(${FLOW}/flow-nostd/c/flow.cmake)

function(add_firmware name flags)
  add_executable(${name} main.cpp)
  flow_link(${name})
  set_target_properties(${name} PROPERTIES COMPILE_FLAGS "${flags}" LINK_FLAGS "${flags}")
  target_compile_options(${name} PRIVATE -include ${CMAKE_SOURCE_DIR}/board.h -fno-exceptions)
  target_compile_definitions(${name} PRIVATE BOARD="${name}")
  target_link_options(${name} PRIVATE -nostdlib -Wl,--entry=main)
endfunction()

add_firmware(with_fpu "-mcpu=cortex-m33 -mfloat-abi=softfp")
add_firmware(without_fpu "-mcpu=cortex-m55+nofp -mfloat-abi=softfp")
