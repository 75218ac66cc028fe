# A project of a user's with five models: three embedded, and two that the library loads.
cmake_minimum_required(VERSION 3.17)
project(several C)

add_executable(several several.c ${FLOW}/examples/c/startup.c)
target_compile_options(several PRIVATE -std=c99 -pedantic -O2 -Wall -Wextra -Werror)
target_link_options(several PRIVATE -nostartfiles --specs=rdimon.specs -T${FLOW}/examples/c/link.ld)
target_link_options(several PRIVATE -Wl,--gc-sections,--fatal-warnings)

include(${FLOW}/flow-nostd/c/flow.cmake)
flow_embed(several flow.bin NAME pump)
flow_embed(several ${FLOW}/flow-nostd/tests/models/rings.bin NAME rings)
flow_embed(several ${FLOW}/flow-nostd/tests/models/pump.bin NAME rig)
flow_link(several)
flow_model(several flow.bin NAME first)
flow_model(several ${FLOW}/flow-nostd/tests/models/split-ring.bin NAME second)
