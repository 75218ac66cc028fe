// Preprocessed with a project's own flags, this leaves the Rust target that matches them, and
// perhaps a CPU. Without one, Rust would not use the FPU for softfp.

#if defined __ARM_BIG_ENDIAN
#error "flow: there is no big-endian build"
#elif defined __ARM_PCS_VFP && !defined __ARM_FP
// A core with integer vectors alone has the registers, but Rust's hard-float targets compute there.
#error "flow: this core has no FPU; use -mfloat-abi=softfp or soft"

#elif defined __ARM_ARCH_6M__
"thumbv6m-none-eabi"
#elif defined __ARM_ARCH_7M__
"thumbv7m-none-eabi"
#elif defined __ARM_ARCH_8M_BASE__
"thumbv8m.base-none-eabi"

#elif defined __ARM_ARCH_7EM__
#if defined __ARM_PCS_VFP
"thumbv7em-none-eabihf"
#elif defined __ARM_FP
"thumbv7em-none-eabi cortex-m4"
#else
"thumbv7em-none-eabi"
#endif

#elif defined __ARM_ARCH_8M_MAIN__ || defined __ARM_ARCH_8_1M_MAIN__
#if defined __ARM_PCS_VFP && defined __ARM_FEATURE_DSP
"thumbv8m.main-none-eabihf cortex-m33"
#elif defined __ARM_PCS_VFP
"thumbv8m.main-none-eabihf"
#elif defined __ARM_FP && defined __ARM_FEATURE_DSP
"thumbv8m.main-none-eabi cortex-m33"
#elif defined __ARM_FP
#error "flow: softfp needs the DSP extension; use -mfloat-abi=hard or soft"
#else
"thumbv8m.main-none-eabi"
#endif

#elif defined __riscv && __riscv_xlen == 32 && !defined __riscv_32e
#if defined __riscv_float_abi_double
#error "flow: Rust has no bare-metal target for -mabi=ilp32d"
#elif defined __riscv_float_abi_single
#if defined __riscv_mul && defined __riscv_compressed && defined __riscv_atomic
"riscv32imafc-unknown-none-elf"
#else
#error "flow: -mabi=ilp32f needs the M, A and C extensions; use -mabi=ilp32"
#endif
#elif defined __riscv_mul && defined __riscv_compressed && defined __riscv_atomic
"riscv32imac-unknown-none-elf"
#elif defined __riscv_mul && defined __riscv_compressed
"riscv32imc-unknown-none-elf"
#elif defined __riscv_mul
"riscv32im-unknown-none-elf"
#else
"riscv32i-unknown-none-elf"
#endif

#else
#error "flow: these compiler flags are for neither a Cortex-M nor an RV32 core"
#endif
