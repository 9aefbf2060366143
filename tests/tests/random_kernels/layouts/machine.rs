//! Interprets a kernel, by the layouts in the PTX manual.

use std::array;

use super::{FRAGMENTS, Index, Operand, Statement};

/// The state of all threads of the block.
pub struct Machine {
    pub registers: Vec<[u32; 4 * FRAGMENTS]>,
    pub table: Vec<u32>,
    pub has_exited: Vec<bool>,
}

impl Index {
    fn of(self, thread: usize) -> u32 {
        let (thread, [low, high, warp]) = (thread as u32, self.factors);
        let sum = thread % 4 * low + thread % 32 / 4 * high + thread / 32 * warp;
        (if self.swizzles { sum ^ (thread & 28) } else { sum }) + self.constant
    }
}

impl Machine {
    pub fn run(&mut self, body: &[Statement], threads: &[usize]) {
        for statement in body {
            let threads: Vec<_> =
                threads.iter().copied().filter(|&it| !self.has_exited[it]).collect();
            match *statement {
                Statement::Product { ref sums, rows, ref columns, addend, depth } => {
                    for (&to, &columns) in sums.iter().zip(columns) {
                        let addend = addend.map(|it| (to + it) % (4 * FRAGMENTS));
                        self.set::<4>(&threads, to, |it, thread, at| {
                            let start = addend.map_or(0, |first| it.registers[thread][first + at]);
                            start.wrapping_add_signed(it.dot(thread, at, [rows, columns], depth))
                        });
                    }
                }
                Statement::Arithmetic(name, ref steps) => {
                    for &(to, from, operand) in steps {
                        self.set::<1>(&threads, to, |it, thread, _| {
                            let (a, b) = (it.registers[thread][from], it.operand(operand, thread));
                            match &name[..3] {
                                "add" => a.wrapping_add(b),
                                "xor" => a ^ b,
                                "mul" => a.wrapping_mul(b),
                                _ => a.max(b),
                            }
                        });
                    }
                }
                Statement::LoadMatrices(to, index, transposes) => {
                    self.set::<4>(&threads, to, |it, thread, matrix| {
                        let element = |row: usize, column: usize| {
                            let start =
                                index.of(thread / 32 * 32 + 8 * matrix + row) as usize % 256 * 4;
                            it.table[start + column / 2] >> (column % 2 * 16) & 0xffff
                        };
                        let (line, first) = (thread % 32 / 4, thread % 4 * 2);
                        let [low, high] = [first, first + 1].map(|at| {
                            if transposes { element(at, line) } else { element(line, at) }
                        });
                        low | high << 16
                    })
                }
                Statement::Overwrite(from) => {
                    threads.iter().for_each(|&it| self.table[3 * it] = self.registers[it][from])
                }
                Statement::ThroughMemory(from, to) => {
                    self.set::<4>(&threads, to, |it, thread, _| it.registers[thread][from])
                }
                Statement::Repeat(index, ref body) => {
                    for round in 0..2 {
                        self.run(
                            body,
                            &Vec::from_iter(
                                threads.iter().copied().filter(|&it| index.of(it) % 3 > round),
                            ),
                        );
                    }
                }
                Statement::Exit(index) => threads
                    .iter()
                    .for_each(|&it| self.has_exited[it] = index.of(it).is_multiple_of(4)),
            }
        }
    }

    /// All threads compute `N` values before any writes them.
    fn set<const N: usize>(
        &mut self,
        threads: &[usize],
        first: usize,
        value: impl Fn(&Self, usize, usize) -> u32,
    ) {
        let values: Vec<[u32; N]> =
            threads.iter().map(|&it| array::from_fn(|at| value(self, it, at))).collect();
        for (&thread, values) in threads.iter().zip(values) {
            self.registers[thread][first..][..N].copy_from_slice(&values);
        }
    }

    fn operand(&self, operand: Operand, thread: usize) -> u32 {
        match operand {
            Operand::Register(register) => self.registers[thread][register],
            Operand::Index(index) => index.of(thread),
            Operand::Load(index) => self.table[index.of(thread) as usize],
            Operand::Butterfly(register, bits) => self.registers[thread ^ bits as usize][register],
        }
    }

    /// One of a thread's four results, by the manual's layouts for `m16n8k16` and `m16n8k32` of `s8`.
    fn dot(&self, thread: usize, at: usize, [rows, columns]: [usize; 2], depth: usize) -> i32 {
        let (of_row, of_column) =
            (thread / 4 * 4, thread / 32 * 32 + 4 * (thread % 4 * 2 + at % 2));
        let bytes = |thread: usize, register: usize| {
            self.registers[thread][register].to_le_bytes().map(|it| i32::from(it.cast_signed()))
        };
        let words = (0..depth).flat_map(|step| (0..4).map(move |lane| (step, lane)));
        let pairs = words.flat_map(|(step, lane)| {
            bytes(of_row + lane, rows + 2 * step + at / 2)
                .into_iter()
                .zip(bytes(of_column + lane, columns + step))
        });
        pairs.map(|(a, b)| a * b).sum()
    }
}
