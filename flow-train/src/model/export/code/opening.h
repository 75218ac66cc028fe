#ifndef NAME_STANDALONE_H
#define NAME_STANDALONE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "a NaN reading would pass as normal: add -fno-finite-math-only after -ffast-math or -Ofast"
#endif

// An AVR would copy plain constants into its RAM.
#ifdef __AVR__
#include <avr/pgmspace.h>
#define NAME_IN_FLASH PROGMEM
#define NAME_FLOAT(cell) pgm_read_float(&(cell))
#define NAME_WORD(cell) pgm_read_dword(&(cell))
#define NAME_BYTE(cell) pgm_read_byte(&(cell))
#else
#define NAME_IN_FLASH
#define NAME_FLOAT(cell) (cell)
#define NAME_WORD(cell) (cell)
#define NAME_BYTE(cell) (cell)
#endif
