//! Marsaglia's XORWOW: a shift register of five words, plus a counter.
//!
//! The register's step is linear. So `n` steps are a sum of the next 160 states, whose coefficients are those
//! of `x^n` modulo the step's characteristic polynomial.

use std::{array, sync::LazyLock};

use kernels::*;

const INCREMENT: u32 = 362_437;

/// The step's characteristic polynomial, without its leading term, and with the lowest word first.
const CHARACTERISTIC: Polynomial =
    [0x0006_0001, 0x0861_0030, 0x0006_2121, 0x0f3c_0035, 0x0000_0f0e];

/// 4096 threads cannot fill a GPU, so a long run of a sequence is cut into segments of this many words.
pub const SEGMENT: u32 = 256;
pub const MOST_SEGMENTS: u32 = 256;

type Polynomial = [u32; 5];

fn coefficients(polynomial: Polynomial) -> impl DoubleEndedIterator<Item = bool> {
    (0..160).map(move |bit| polynomial[bit / 32] >> (bit % 32) & 1 == 1)
}

fn add_if(condition: bool, a: [u32; 5], b: [u32; 5]) -> [u32; 5] {
    array::from_fn(|word| a[word] ^ (b[word] * u32::from(condition)))
}

fn times_x(a: Polynomial) -> Polynomial {
    let shifted =
        array::from_fn(|word| a[word] << 1 | word.checked_sub(1).map_or(0, |it| a[it] >> 31));
    add_if(a[4] >> 31 == 1, shifted, CHARACTERISTIC)
}

fn multiply(a: Polynomial, b: Polynomial) -> Polynomial {
    coefficients(b).rfold([0; 5], |sum, is_set| add_if(is_set, times_x(sum), a))
}

fn power_of_x(exponent: u128) -> Polynomial {
    (0..128).rfold([1, 0, 0, 0, 0], |power, bit| {
        let square = multiply(power, power);
        if exponent >> bit & 1 == 1 { times_x(square) } else { square }
    })
}

fn step([a, b, c, d, e]: [u32; 5]) -> [u32; 5] {
    let t = a ^ a >> 2;
    [b, c, d, e, e ^ e << 4 ^ t ^ t << 1]
}

fn jumped(register: [u32; 5], by: Polynomial) -> [u32; 5] {
    let add = |(sum, register), is_set| (add_if(is_set, sum, register), step(register));
    coefficients(by).fold(([0; 5], register), add).0
}

/// The state of each sequence after `rounds` steps. The first `ahead` sequences take one more step. Sequences
/// start 2^67 steps apart. The constants are those of cuRAND's seeding.
pub fn states(seed: u64, rounds: u64, ahead: u64) -> impl Iterator<Item = Vec<u32>> {
    let low = (seed as u32 ^ 0xaad2_6b49).wrapping_mul(1_099_087_573);
    let high = ((seed >> 32) as u32 ^ 0xf7dc_efdd).wrapping_mul(2_591_861_531);
    let first = [
        low.wrapping_add(123_456_789),
        low ^ 362_436_069,
        high.wrapping_add(521_288_629),
        high ^ 88_675_123,
        low.wrapping_add(5_783_321),
    ];
    let counter = low.wrapping_add(high).wrapping_add(6_615_241);
    let (first, apart) = (jumped(first, power_of_x(rounds.into())), power_of_x(1 << 67));
    (0..).zip(std::iter::successors(Some(first), move |&it| Some(jumped(it, apart)))).map(
        move |(lane, register)| {
            let (register, steps) =
                if lane < ahead { (step(register), rounds + 1) } else { (register, rounds) };
            [&register[..], &[counter.wrapping_add(INCREMENT.wrapping_mul(steps as u32))]].concat()
        },
    )
}

/// For each segment, the polynomial that jumps from the start of the run to the start of that segment.
pub static JUMPS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let one = power_of_x(SEGMENT.into());
    let all = std::iter::successors(Some(power_of_x(0)), |&it| Some(multiply(it, one)));
    all.take(MOST_SEGMENTS as usize).flatten().collect()
});

pub fn next(state: &mut [Value]) -> Value {
    let t = state[0] ^ state[0].shr_unsigned(2);
    state[..5].rotate_left(1);
    state[4] = state[3] ^ (state[3] << 4) ^ t ^ (t << 1);
    state[5] = state[5] + INCREMENT;
    state[4] + state[5]
}

/// Moves a state to the start of a segment, which is the same for the whole block.
pub fn jump(state: &[Var], jumps: Pointer, segment: Value) {
    let sums = [(); 5].map(|()| var(Type::I32.zero()));
    let counter = state[5].get() + segment * SEGMENT.wrapping_mul(INCREMENT);
    rolled_loop(0, 5, 1, |word| {
        let (coefficients, mut register) =
            (jumps.at(segment * 5 + word), Vec::from_iter(state.iter().map(|it| it.get())));
        for bit in 0..32 {
            let mask = coefficients << (31 - bit) >> 31;
            sums.iter().zip(&register).for_each(|(sum, &it)| sum.update(|sum| sum ^ (it & mask)));
            next(&mut register);
        }
        state.iter().zip(register).for_each(|(to, it)| to.set(it));
    });
    state
        .iter()
        .zip(sums.map(Var::get).into_iter().chain([counter]))
        .for_each(|(to, it)| to.set(it));
}
