# A whole project, to copy out of the checkout. docs/c.md has its commands.
cmake_minimum_required(VERSION 3.17)

# A vendor's SDK or toolchain file takes the place of these.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(motion C)

set(FLOW "${CMAKE_SOURCE_DIR}/../.." CACHE PATH "The checkout")
set(MODEL "${FLOW}/examples/qemu/motion.bin" CACHE FILEPATH "A model with two inputs")
set(CPU -mcpu=cortex-m0 CACHE STRING "The compiler's flags for the core")
separate_arguments(cpu NATIVE_COMMAND "${CPU}")

add_executable(motion motion.c startup.c)
target_compile_options(motion PRIVATE ${cpu} -O2 -Wall -Wextra -Werror)
target_link_options(motion PRIVATE ${cpu} "-T${CMAKE_SOURCE_DIR}/link.ld" -nostartfiles)
target_link_options(motion PRIVATE --specs=nano.specs --specs=rdimon.specs -u_printf_float)
target_link_options(motion PRIVATE -Wl,--gc-sections)

include("${FLOW}/flow-nostd/c/flow.cmake")
flow_link(motion)
flow_model(motion "${MODEL}")
