//! Chooses the values that forms are tried on: every value of a narrow source, and otherwise edge
//! values and random ones.

use crate::{
    plan,
    types::{Format, Kind, Type, mask, power},
};
use fastrand::Rng;

/// Numbers at which conversions overflow, underflow or tie. `POWERS` has the exponents of more.
#[rustfmt::skip]
const LANDMARKS: [f64; 26] = [
    0.25, 0.5, 1.5, 2.5, 6.0, 7.5, 28.0, 127.5, 128.5, 255.5, 448.0, 464.0, 32767.5, 57344.0,
    61440.0, 65504.0, 65520.0, 65535.5, 2147483647.5, 2147483648.5, 4294967295.5, 3.3895313892515355e38,
    3.39617752923046e38, 3.4028235677973366e38, std::f64::consts::PI, std::f64::consts::FRAC_PI_2,
];
const POWERS: [i32; 20] =
    [-150, -149, -134, -133, -127, -126, -25, -24, -14, 7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 126];

/// How many cases it takes to try every value, if there is no source or only one of at most 16 bits.
pub fn exhaustive(sources: &[Type]) -> Option<usize> {
    match sources {
        [] => Some(1),
        [only] if only.width() <= 16 => Some(1 << only.width()),
        _ => None,
    }
}

/// `count` values for each source in turn.
pub fn columns(sources: &[Type], count: usize) -> Vec<u64> {
    if sources.is_empty() || exhaustive(sources) == Some(count) {
        return sources.iter().flat_map(|_| 0..count as u64).collect();
    }
    let mut random = plan::random();
    let edges: Vec<_> = sources.iter().map(|&source| edges(source)).collect();
    let mut values = vec![0; count * sources.len()];
    for index in 0..count {
        for lane in 0..sources.iter().map(|source| source.lanes).max().unwrap_or(1) {
            // An odd factor gives each lane the same cases in another order.
            let order = index * (2 * lane as usize + 1) % count;
            let elements = elements(sources, &edges, order, count, &mut random);
            let case = values[index..].iter_mut().step_by(count);
            for ((value, source), element) in case.zip(sources).zip(elements) {
                if lane < source.lanes {
                    *value |= (element & mask(source.bits)) << (lane * source.bits);
                }
            }
        }
    }
    values
}

/// First come all pairs of edge values in the first two sources, if there is room, then random values.
fn elements(
    sources: &[Type],
    edges: &[Vec<u64>],
    mut index: usize,
    count: usize,
    random: &mut Rng,
) -> Vec<u64> {
    if matches!(sources, [only] if only.bits <= count.ilog2()) {
        return vec![index as u64];
    }
    let pairs: usize = edges.iter().take(2).map(Vec::len).product();
    let paired = index < pairs && 2 * pairs <= count;
    let mut elements = Vec::new();
    for (position, (&source, edges)) in sources.iter().zip(edges).enumerate() {
        let element = match random.u8(..8) {
            _ if paired && position < 2 => edges[index % edges.len()],
            0 | 1 => edges[random.usize(..edges.len())],
            2 | 3 if position > 0 => related(&sources[..=position], &elements, random),
            _ => arbitrary(source, random),
        };
        index /= edges.len();
        elements.push(element & mask(source.bits));
    }
    elements
}

/// A value for the compiler to fold: half of the time an edge.
pub fn constant(source: Type, random: &mut Rng) -> u64 {
    let edges = edges(source);
    (0..source.lanes).fold(0, |value: u64, _| {
        let edge = edges[random.usize(..edges.len())];
        let element = if random.bool() { edge } else { arbitrary(source, random) };
        value.unbounded_shl(source.bits) | element & mask(source.bits)
    })
}

fn edges(source: Type) -> Vec<u64> {
    let mut edges = match source.kind {
        Kind::Predicate => vec![0, 1],
        Kind::Count => {
            vec![0, 1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 256, 257, 1 << 31, !0]
        }
        Kind::Unsigned | Kind::Signed => {
            let limits = [1, 7, 8, 15, 16, 23, 24, 31, 32, 63].map(|bit| 1u64 << bit);
            let around = |limit: u64| [limit - 1, limit, limit.wrapping_neg(), !limit];
            limits.into_iter().flat_map(around).chain([0, !0, !0 / 3, !0 / 255 * 128]).collect()
        }
        Kind::Float(format) => {
            let (normal, largest) = (1 << format.fraction, format.largest());
            let one = format.bias() as u64 * normal;
            let small = [0, 1, 2, normal / 2, normal - 1, normal, normal + 1, 2 * normal];
            let middle = [one - normal, one - 1, one, one + 1, one + normal, one + normal * 3 / 2];
            // Past the largest come infinity, a signalling NaN and a quiet one.
            let large = [largest - normal, largest, largest + 1, largest + 2, largest + normal];
            let codes = small.into_iter().chain(middle).chain(large);
            codes.flat_map(|code| [code, code | format.sign()]).collect()
        }
    };
    edges.iter_mut().for_each(|edge| *edge &= mask(source.bits));
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// Random bits that end in a run of zeros, give or take one: ties and their neighbours.
fn sparse(bits: u32, random: &mut Rng) -> u64 {
    nudge(random.u64(..) & !mask(random.u32(..=bits)), random) & mask(bits)
}

fn nudge(bits: u64, random: &mut Rng) -> u64 {
    bits.wrapping_add_signed(random.i64(-1..=1))
}

fn arbitrary(source: Type, random: &mut Rng) -> u64 {
    match (source.kind, random.u8(..8)) {
        (Kind::Predicate, _) | (_, 0) => random.u64(..),
        (Kind::Count, 1) => random.u64(..600),
        (Kind::Count, 2) => random.i64(-34..0) as u64,
        (Kind::Count, 3) => random.u64(32..66),
        (Kind::Count, _) => random.u64(..32),
        (Kind::Float(format), choice) => {
            let (bias, top) = (format.bias(), mask(format.exponent) as i32);
            let exponent = match choice {
                1 => return landmark(format, random),
                2 => random.i32(0..=format.fraction as i32),
                3 => bias + random.i32(-30..70),
                4 => [bias / 2, top - 2, random.i32(0..top)][random.usize(..3)] + random.i32(-2..2),
                _ => bias + random.i32(-8..9),
            };
            let fraction = match random.bool() {
                true => sparse(format.fraction, random),
                false => random.u64(..) & mask(format.fraction),
            };
            let sign = random.u64(..) & format.sign();
            sign | (exponent.clamp(0, top) as u64) << format.fraction | fraction
        }
        (_, 1 | 2) => random.u64(..),
        (_, 3) => u64::from_le_bytes([0; 8].map(|_| [0, 1, 127, 128, 255][random.usize(..5)])),
        (_, choice) => {
            let bits = random.u32(1..=source.bits);
            let value = if choice < 6 { sparse(bits, random) } else { random.u64(..) & mask(bits) };
            if random.bool() { value } else { value.wrapping_neg() }
        }
    }
}

fn landmark(format: Format, random: &mut Rng) -> u64 {
    let number = match random.bool() {
        true => LANDMARKS[random.usize(..LANDMARKS.len())],
        false => power(POWERS[random.usize(..POWERS.len())]),
    };
    nudge(format.code_below(number), random) ^ random.u64(..) & format.sign()
}

/// A value for the last source that nearly equals or cancels those before it.
fn related(sources: &[Type], before: &[u64], random: &mut Rng) -> u64 {
    let formats: Option<Vec<_>> = sources.iter().map(|source| source.format()).collect();
    let last = before[before.len() - 1];
    let near = match formats {
        Some(formats) => {
            let format = formats[before.len()];
            let product: f64 =
                formats.iter().zip(before).map(|(f, &bits)| f.decode(bits)).product();
            format.code_below(product.abs()) | random.u64(..) & format.sign()
        }
        None if random.bool() => last,
        None => !last,
    };
    nudge(near, random)
}
