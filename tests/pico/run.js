// Boots a UF2 file on an emulated Pico, with UART0 on standard input and output.
//
// usage: node run.js FILE [--no-noise] [--instructions]
//   --no-noise      the ring oscillator reads 0, so the seed is 0
//   --instructions  every instruction takes one cycle, so SysTick counts instructions
//
// In the input, Ctrl-A and a letter of FAULTS makes the UART flag the next byte.

import assert from "node:assert/strict";
import { readFileSync, readSync, writeSync } from "node:fs";
import { parseArgs } from "node:util";
import { BasePeripheral, ConsoleLogger, GPIOPinState, LogLevel, RP2040 } from "rp2040js";
import { blockSize, decodeBlock, familyID, UF2Flags } from "uf2";

const FLASH = 0x10000000;
const PAGE = 256;
const BAUD = 115200;
const ESCAPE = 0x01;
/** Framing, parity, break and overrun, as UARTDR has them. */
const FAULTS = { f: 1 << 8, p: 1 << 9, b: 1 << 10, o: 1 << 11 };

/** Does the boot ROM's work, which the emulator lacks, and refuses what the ROM would. */
function boot(chip, file) {
  const count = file.length / blockSize;
  for (let number = 0; number < count; number++) {
    const block = decodeBlock(file.subarray(number * blockSize, (number + 1) * blockSize));
    assert.deepEqual(
      [block.flags, block.boardFamily, block.blockNumber, block.totalBlocks, block.payload.length],
      [UF2Flags.familyIDPresent, familyID("Raspberry Pi RP2040"), number, count, PAGE],
    );
    // The ROM loses track of which sectors it has erased if there is a gap.
    assert.equal(block.flashAddress, FLASH + number * PAGE);
    chip.flash.set(block.payload, number * PAGE);
  }
  const checksum = chip.flashView.getUint32(PAGE - 4, true);
  assert.equal(mpegCrc(chip.flash.subarray(0, PAGE - 4)), checksum, "boot2's checksum is wrong");
  Object.assign(chip.core, { SP: 0x20042000, LR: 0, PC: FLASH });
}

function mpegCrc(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte << 24;
    for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  }
  return crc >>> 0;
}

/** The emulator has no ring oscillator. */
function addOscillator(chip, isNoisy) {
  const oscillator = new BasePeripheral(chip, "ROSC");
  oscillator.readUint32 = () => Number(isNoisy && Math.random() < 0.5);
  chip.peripherals[0x40060] = oscillator;
}

/** Waits for a byte of input, and exits at its end. */
function nextByte() {
  const byte = Buffer.alloc(1);
  if (readSync(0, byte) === 0) process.exit(0);
  return byte[0];
}

function connectSerial(chip) {
  const [uart] = chip.uart;
  const [tx, rx] = chip.gpio;
  let line = [];
  uart.onByte = (byte) => {
    // The emulated UART works however it is set up. A real one does not.
    const UART_FUNCTION = 2;
    assert.deepEqual([tx.functionSelect, rx.functionSelect], [UART_FUNCTION, UART_FUNCTION]);
    assert.equal(rx.value, GPIOPinState.InputPullUp);
    assert.ok(uart.enabled && uart.wordLength === 8 && Math.abs(uart.baudRate / BAUD - 1) < 0.01);
    line.push(byte);
    if (byte !== 0x0a) return;
    writeSync(1, Buffer.from(line));
    line = [];
  };

  // The emulator lacks this register too. Firmware reads it when it finds no byte waiting.
  const UARTRSR = 4;
  const read = uart.readUint32.bind(uart);
  uart.readUint32 = (offset) => {
    if (offset !== UARTRSR) return read(offset);
    const byte = nextByte();
    uart.feedByte(byte === ESCAPE ? FAULTS[String.fromCharCode(nextByte())] | nextByte() : byte);
    return 0;
  };
}

const { values, positionals } = parseArgs({
  options: { "no-noise": { type: "boolean" }, instructions: { type: "boolean" } },
  allowPositionals: true,
});
const chip = new RP2040();
chip.logger = new ConsoleLogger(LogLevel.Error);
boot(chip, readFileSync(positionals[0]));
addOscillator(chip, !values["no-noise"]);
connectSerial(chip);
while (!chip.core.waiting) {
  const cycles = chip.core.executeInstruction();
  chip.clock.tick(((values.instructions ? 1 : cycles) * 1e9) / chip.clkSys);
}
