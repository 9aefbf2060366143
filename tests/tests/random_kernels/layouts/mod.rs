//! Random kernels around `mma`, in which the compiler chooses a layout for each value. They mix products with
//! arithmetic, loads, shuffles and stores, in loops and in branches that part the lanes or the warps.

mod generator;
mod machine;
mod ptx;

use std::array;

use carmine_tests::Gpu;

use self::{generator::Generator, machine::Machine, ptx::ptx};
use crate::random;

const FRAGMENTS: usize = 6;
/// The words of a table in shared memory. A word for each thread follows it.
const TABLE: u32 = 1024;
const BLOCKS: [[u32; 3]; 6] =
    [[64, 1, 1], [128, 1, 1], [32, 4, 1], [32, 2, 2], [96, 1, 1], [16, 4, 1]];

/// A number that each thread computes from its own.
#[derive(Clone, Copy)]
struct Index {
    /// The factors of the lane's low two bits, of its other three, and of the warp.
    factors: [u32; 3],
    constant: u32,
    swizzles: bool,
    /// Whether it passes through memory, so that the compiler cannot compute it for another lane.
    is_hidden: bool,
}

#[derive(Clone, Copy)]
enum Operand {
    Register(usize),
    Index(Index),
    /// That word of the table.
    Load(Index),
    /// The same register of another lane.
    Butterfly(usize, u32),
}

enum Statement {
    /// One `mma` for each of `sums`, which share their A. Each operand is named by its first register.
    Product {
        /// The D of each `mma`.
        sums: Vec<usize>,
        /// A.
        rows: usize,
        /// The B of each `mma`.
        columns: Vec<usize>,
        /// How many registers C lies after D. Without it, C is zero.
        addend: Option<usize>,
        /// The instruction's k, in units of 16.
        depth: usize,
    },
    /// An opcode, and for each use of it the destination, the register of the first source and the second source.
    Arithmetic(&'static str, Vec<(usize, usize, Operand)>),
    /// Loads a fragment with `ldmatrix`, from the rows of the table that the index gives. `true` transposes them.
    LoadMatrices(usize, Index, bool),
    /// Changes the table, between two barriers.
    Overwrite(usize),
    /// Stores a register to the thread's own word, and loads that into a fragment.
    ThroughMemory(usize, usize),
    /// Runs as often as the index says, modulo three.
    Repeat(Index, Vec<Statement>),
    /// Ends the threads whose index is a multiple of four.
    Exit(Index),
}

#[test]
fn values_keep_their_meaning_in_any_layout() {
    let mut generator = Generator(random::generator());
    for case in 0..random::cases_or(40, 1000) {
        let (body, block) = (generator.kernel(), generator.0.choice(BLOCKS).unwrap());
        let (text, threads) =
            (ptx(&body, block, generator.0.bool()), block.iter().product::<u32>() as usize);
        let mut words = vec![0; threads];
        words.extend((0..4 * FRAGMENTS * threads + TABLE as usize).map(|_| generator.0.u32(..)));

        let place = |thread: usize, register: usize| (1 + register) * threads + thread;
        let mut machine = Machine {
            registers: (0..threads)
                .map(|thread| array::from_fn(|it| words[place(thread, it)]))
                .collect(),
            table: words[words.len() - TABLE as usize..].into(),
            has_exited: vec![false; threads],
        };
        machine.run(&body, &Vec::from_iter(0..threads));
        let buffer = Gpu::get().buffer(&words);
        for thread in (0..threads).filter(|&it| !machine.has_exited[it]) {
            (0..)
                .zip(machine.registers[thread])
                .for_each(|(register, value)| words[place(thread, register)] = value);
        }

        let outcome = Gpu::get()
            .load(&*text)
            .and_then(|it| it.launch("kernel", [1; 3], block, &[buffer.address(), 0]));
        assert!(
            outcome.is_ok() && buffer.read::<u32>() == words,
            "case {case} in {block:?}: {outcome:?}\n{text}"
        );
    }
}
