//! The instructions that `carmine doctor --self-test` tries. Each row has a few PTX instructions, and a Rust
//! function that computes the result which the PTX manual specifies. Together the rows use each
//! part of a GPU that Carmine relies on.
//!
//! A row reads the 64-bit registers `x`, `y` and `z`, or their upper halves `a`, `b` and `c`. It
//! leaves its result in `d` (32 bits) or `w` (64 bits).

use Want::*;

/// A row's PTX, and the model of its result for one thread.
pub struct Row(pub &'static str, pub fn(Thread) -> Want);

#[derive(Debug, Clone, Copy)]
pub enum Want {
    Bits(u64),
    F32(f32),
    F64(f64),
    /// An `f32`, and how far off it may be.
    Near(f64, f64),
}

/// One thread's inputs. It can also reach those of the other threads in its block.
#[derive(Clone, Copy)]
pub struct Thread<'a> {
    block: &'a [[u64; 4]],
    id: usize,
    x: u64,
    y: u64,
    z: u64,
    a: u32,
    b: u32,
    c: u32,
}

impl<'a> Thread<'a> {
    pub fn of(block: &'a [[u64; 4]], id: usize) -> Self {
        let [x, y, z, _] = block[id];
        let [a, b, c] = [x, y, z].map(|wide| (wide >> 32) as u32);
        Self { block, id, x, y, z, a, b, c }
    }

    fn lane(self, lane: usize) -> Self {
        Self::of(self.block, self.id & !31 | lane & 31)
    }

    fn warp(self) -> impl Iterator<Item = Self> {
        (0..32).map(move |lane| self.lane(lane))
    }

    fn all(self) -> impl Iterator<Item = Self> {
        (0..self.block.len()).map(move |id| Self::of(self.block, id))
    }
}

fn word(value: u32) -> Want {
    Bits(value.into())
}

fn single(bits: u32) -> f32 {
    f32::from_bits(bits)
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn dot(a: u32, b: u32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.map(|(a, b)| i32::from(a as i8) * i32::from(b as i8)).sum::<i32>() as u32
}

/// The number from 1 to 2 that `approximate!` makes from `a` and gives to its instruction.
fn unit(thread: Thread) -> f64 {
    single(thread.a >> 9 | 0x3f80_0000).into()
}

fn towards_zero(exact: f64) -> Want {
    let nearest = exact as f32;
    F32(single(nearest.to_bits() - u32::from(f64::from(nearest).abs() > exact.abs())))
}

macro_rules! approximate {
    ($name:literal) => {
        concat!("shr.u32 e, a, 9; or.b32 e, e, 0x3f800000; ", $name, ".approx.f32 d, e")
    };
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("mad.lo.u32 d, a, b, c", |t| word(t.a.wrapping_mul(t.b).wrapping_add(t.c))),
    Row("mul.hi.u64 w, x, y", |t| Bits(((u128::from(t.x) * u128::from(t.y)) >> 64) as u64)),
    Row("or.b32 e, b, 1; div.u32 d, a, e", |t| word(t.a / (t.b | 1))),
    Row("or.b64 w, y, 1; rem.u64 w, x, w", |t| Bits(t.x % (t.y | 1))),
    Row("add.sat.s32 d, a, b", |t| word((t.a as i32).saturating_add(t.b as i32) as u32)),
    Row("add.cc.u32 e, a, b; addc.u32 d, c, 0", |t| word(t.c.wrapping_add(t.a.overflowing_add(t.b).1.into()))),
    Row("shl.b32 d, a, b", |t| word(t.a.unbounded_shl(t.b))),
    Row("clz.b64 d, x", |t| word(t.x.leading_zeros())),
    Row("brev.b32 d, a", |t| word(t.a.reverse_bits())),
    Row("prmt.b32 d, a, b, 0x4567", |t| word(t.b.swap_bytes())),
    Row("dp4a.s32.s32 d, a, b, c", |t| word(dot(t.a, t.b).wrapping_add(t.c))),

    Row("add.rn.f32 d, a, b", |t| F32(single(t.a) + single(t.b))),
    // MinGW's own `fma`, which `mul_add` calls, rounds twice.
    Row("fma.rn.f32 d, a, b, c", |t| F32(libm::fmaf(single(t.a), single(t.b), single(t.c)))),
    Row("div.rn.f32 d, a, b", |t| F32(single(t.a) / single(t.b))),
    Row("sqrt.rn.f32 d, a", |t| F32(single(t.a).sqrt())),
    Row("mul.rz.f32 d, a, b", |t| towards_zero(f64::from(single(t.a)) * f64::from(single(t.b)))),
    Row("add.ftz.f32 d, a, 0f00000000", |t| F32(if single(t.a).is_subnormal() { 0.0 } else { single(t.a) + 0.0 })),
    Row("fma.rn.f64 w, x, y, z", |t| F64(libm::fma(double(t.x), double(t.y), double(t.z)))),
    Row("div.rn.f64 w, x, y", |t| F64(double(t.x) / double(t.y))),
    Row("sqrt.rn.f64 w, x", |t| F64(double(t.x).sqrt())),
    Row("cvt.rz.f32.f64 d, x", |t| towards_zero(double(t.x))),
    Row("cvt.rzi.s32.f32 d, a", |t| word(single(t.a) as i32 as u32)),
    Row("cvt.rn.f32.u64 d, x", |t| F32(t.x as f32)),
    Row("cvt.rn.f16.f32 h, a; cvt.f32.f16 d, h", |t| F32(half::f16::from_f32(single(t.a)).into())),
    Row("cvt.rn.bf16.f32 h, a; mov.b32 d, {0, h}", |t| F32(half::bf16::from_f32(single(t.a)).into())),
    Row(approximate!("rcp"), |t| Near(unit(t).recip(), 1.2e-7)),
    Row(approximate!("rsqrt"), |t| Near(unit(t).sqrt().recip(), 1.3e-7)),
    Row(approximate!("ex2"), |t| Near(unit(t).exp2(), 6e-7)),
    Row(approximate!("lg2"), |t| Near(unit(t).log2(), 2.4e-7)),
    Row(approximate!("sin"), |t| Near(unit(t).sin(), 6.8e-7)),

    Row("shfl.sync.idx.b32 d, a, b, 31, -1", |t| word(t.lane(t.b as usize).a)),
    Row("shfl.sync.bfly.b32 d, a, 4, 31, -1", |t| word(t.lane(t.id ^ 4).a)),
    Row("shfl.sync.bfly.b32 d, a, 16, 31, -1", |t| word(t.lane(t.id ^ 16).a)),
    Row("shfl.sync.down.b32 d, a, 1, 31, -1", |t| word(t.lane((t.id % 32 + 1).min(31)).a)),
    Row("setp.lt.u32 p, a, b; vote.sync.ballot.b32 d, p, -1", |t| Bits(t.warp().map(|it| u64::from(it.a < it.b) << (it.id % 32)).sum())),
    Row("redux.sync.add.u32 d, a, -1", |t| word(t.warp().fold(0, |sum, it| it.a.wrapping_add(sum)))),
    Row("setp.lt.u32 p, a, b; bar.red.popc.u32 d, 0, p", |t| Bits(t.all().filter(|it| it.a < it.b).count() as u64)),
    Row("st.shared.b32 words[id], a; bar.sync 0; xor.b32 e, id, 127; ld.shared.b32 d, words[e]", |t| word(Thread::of(t.block, t.id ^ 127).a)),
    Row("st.shared.b32 words[id], a; bar.sync 1, 128; xor.b32 e, id, 32; ld.shared.b32 d, words[e]", |t| word(Thread::of(t.block, t.id ^ 32).a)),
    Row("st.shared.b32 words[id], 0; bar.sync 0; red.shared.max.u32 [words], a; bar.sync 0; ld.shared.b32 d, [words]", |t| word(t.all().fold(0, |most, it| it.a.max(most)))),
    Row("st.global.b32 [at+24], a; red.global.add.u32 [at+24], b; ld.volatile.global.b32 d, [at+24]", |t| word(t.a.wrapping_add(t.b))),
    Row("st.global.f32 [at+24], 1.5; cvt.rn.f32.u32 e, id; red.global.add.f32 [at+24], e; ld.volatile.global.b32 d, [at+24]", |t| F32(1.5 + t.id as f32)),
    Row("{ .local .b32 own[64]; and.b32 e, b, 63; st.volatile.local.b32 own[e], a; ld.volatile.local.b32 d, own[e]; } mov.b32 e, 0", |t| word(t.a)),
    Row("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {d, e, f, g}, {a, c}, {b}, {d, d, d, d}", |t| word((0..4).fold(0, |sum, k| dot(t.lane(t.id & !3 | k).a, t.lane(t.id % 4 * 8 + k).b).wrapping_add(sum)))),
];
