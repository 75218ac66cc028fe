# A project of a user's, which the tests copy out of the checkout.
cmake_minimum_required(VERSION 3.17)
project(transcript C)

add_executable(transcript transcript.c)
target_compile_options(transcript PRIVATE -O2 -Wall -Wextra -Werror -ffreestanding ${LATE_FLAGS})
target_link_options(transcript PRIVATE -nostartfiles ${LATE_FLAGS})
target_link_options(transcript PRIVATE -Wl,--gc-sections,--fatal-warnings)

include(${FLOW}/flow-nostd/c/flow.cmake)
flow_link(transcript)
flow_model(transcript flow.bin)

if(CMAKE_C_COMPILER MATCHES riscv)
  # With no C library and no libgcc, this also shows that libflow.a needs neither.
  target_sources(transcript PRIVATE rv32.c)
  target_link_options(transcript PRIVATE -nostdlib -T${CMAKE_SOURCE_DIR}/rv32.ld)
else()
  target_sources(transcript PRIVATE ${FLOW}/examples/c/startup.c)
  target_link_options(transcript PRIVATE --specs=rdimon.specs -T${FLOW}/examples/c/link.ld)
  if(CMAKE_C_FLAGS MATCHES m33)
    target_link_options(transcript PRIVATE -Wl,--defsym=flash_start=0x10000000)
  endif()
endif()
