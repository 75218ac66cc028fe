# make run [CORE=m0] [MODEL=flow.bin] [PROGRAM=alarm, motion or benchmark]
CORE ?= m4f
PROGRAM ?= sampler
MODEL ?= $(if $(filter motion,$(PROGRAM)),../qemu/motion.bin,../../flow-nostd/tests/models/split-ring.bin)
BUILD ?= ../target/c/$(CORE)
FLOW_TRAIN ?= cargo run -q --manifest-path ../../Cargo.toml -p flow-train --

LIBRARY := ../../flow-nostd/c
FIRMWARE := $(BUILD)/$(notdir $(PROGRAM)).elf

ifeq ($(CORE),m4f)
  TARGET := thumbv7em-none-eabihf
  CPU := -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard
  MACHINE := mps2-an386
else ifeq ($(CORE),m0)
  TARGET := thumbv6m-none-eabi
  CPU := -mcpu=cortex-m0
  MACHINE := microbit
else ifeq ($(CORE),m33)
  TARGET := thumbv8m.main-none-eabihf --cpu cortex-m33
  CPU := -mcpu=cortex-m33 -mfloat-abi=hard
  MACHINE := mps2-an505
else ifeq ($(CORE),m33-softfp)
  TARGET := thumbv8m.main-none-eabi --cpu cortex-m33
  CPU := -mcpu=cortex-m33 -mfloat-abi=softfp
  MACHINE := mps2-an505
else
  $(error CORE is m4f, m0, m33 or m33-softfp)
endif

CFLAGS := -std=c11 -O2 -Wall -Wextra -Werror -mthumb $(CPU) -I$(LIBRARY)/include -I$(BUILD)
LDFLAGS := -Tlink.ld -nostartfiles --specs=nano.specs --specs=rdimon.specs -u _printf_float \
  -Wl,--gc-sections,--fatal-warnings
ifeq ($(MACHINE),mps2-an505)
  LDFLAGS += -Wl,--defsym=flash_start=0x10000000
endif

.PHONY: run firmware

run: firmware
	qemu-system-arm -M $(MACHINE) -display none -semihosting-config enable=on,target=native \
	  -icount shift=7 -kernel $(FIRMWARE)

firmware:
	mkdir -p $(BUILD)
	cargo run -q --manifest-path $(LIBRARY)/libflow/Cargo.toml -- $(TARGET) --out $(BUILD)/libflow.a
	$(FLOW_TRAIN) export "$(MODEL)" --c --out $(BUILD)/model.h
	arm-none-eabi-gcc $(CFLAGS) $(LDFLAGS) startup.c $(PROGRAM).c $(BUILD)/libflow.a -lm -o $(FIRMWARE)
