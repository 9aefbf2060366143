//! Runs random trees of branches, whose arms each compute a value and then meet at one of a few joins.
//!
//! Some arms only widen, pack or negate a value. LLVM's structuriser hoists those out of their arms, and
//! without a workaround gives them to the wrong lanes.

use std::array;

use carmine_tests::Gpu;
use fastrand::Rng;

use crate::random;

const THREADS: u32 = 64;
const JOINS: usize = 3;
const ARGUMENT: u32 = 0x89ab_cdef;
const SIGN: u64 = 1 << 63;

/// How an arm computes `value`. `t` is the thread's index, and `u` and `w` are computed from it.
type Value = (&'static str, fn(u32) -> u64);

const VALUES: [Value; 9] = [
    ("cvt.u64.u32 value, t", u64::from),
    ("cvt.u64.u32 value, u", |t| (!t).into()),
    ("ld.param.u32 bit, [argument]; cvt.u64.u32 value, bit", |_| ARGUMENT.into()),
    ("mov.b64 value, {t, u}", |t| u64::from(!t) << 32 | u64::from(t)),
    ("neg.f64 value, w", |t| wide(t) ^ SIGN),
    ("abs.f64 value, w", |t| wide(t) & !SIGN),
    ("mov.b64 value, w", wide),
    ("mul.wide.u32 value, t, u", |t| u64::from(t) * u64::from(!t)),
    ("mul.wide.u32 value, t, 77", |t| u64::from(t) * 77),
];

fn wide(thread: u32) -> u64 {
    f64::from(!thread as i32).to_bits()
}

struct Arm {
    value: Value,
    /// An arm without a join leaves the kernel.
    join: Option<usize>,
}

enum Tree {
    /// The second subtree is for the threads with this bit in their index.
    Branch(u32, Box<[Tree; 2]>),
    /// The index of an arm, which other leaves may share.
    Leaf(usize),
}

impl Tree {
    fn random(bits: u32, arms: usize, random: &mut Rng) -> Self {
        if bits > 3 || bits > 0 && random.bool() {
            Self::Branch(bits - 1, Box::new([(); 2].map(|()| Self::random(bits - 1, arms, random))))
        } else {
            Self::Leaf(if random.u8(..4) == 0 { 0 } else { random.usize(..arms) })
        }
    }

    fn arm_of(&self, thread: u32) -> usize {
        match self {
            Self::Branch(bit, sides) => sides[(thread >> bit & 1) as usize].arm_of(thread),
            Self::Leaf(arm) => *arm,
        }
    }

    /// `node` numbers the subtree as in a heap.
    fn ptx(&self, node: u32) -> String {
        match self {
            Self::Branch(bit, sides) => format!(
                "and.b32 bit, t, {}; setp.ne.u32 p, bit, 0; @p bra N{node};\n{}N{node}: {}",
                1 << bit,
                sides[0].ptx(2 * node),
                sides[1].ptx(2 * node + 1)
            ),
            Self::Leaf(arm) => format!("bra A{arm};\n"),
        }
    }
}

/// A volatile store keeps each arm apart from the others.
fn ptx(tree: &Tree, arms: &[Arm]) -> String {
    let arm = |(index, arm): (usize, &Arm)| {
        let end = arm.join.map_or("ret".into(), |join| format!("bra J{join}"));
        format!("A{index}: st.volatile.shared.u8 [marks + {index}], 1; {}; {end};\n", arm.value.0)
    };
    let join = |join| format!("J{join}: st.volatile.global.b64 [at + {}], value; ret;\n", 8 * join);
    let blocks: String = arms.iter().enumerate().map(arm).chain((0..JOINS).map(join)).collect();
    format!(
        ".version 8.0 .target sm_80 .address_size 64
         .entry test(.param .u64 out, .param .u32 argument) {{
            .reg .b32 t, u, bit; .reg .b64 at, w, value; .reg .pred p; .shared .b8 marks[{}];
            mov.u32 t, %tid.x; not.b32 u, t; cvt.rn.f64.s32 w, u;
            ld.param.u64 at, [out]; mad.wide.u32 at, t, {}, at;
            {}{blocks}
         }}",
        arms.len(),
        8 * JOINS,
        tree.ptx(1)
    )
}

#[test]
fn each_thread_takes_the_value_of_its_own_arm() {
    let (gpu, mut random) = (Gpu::get(), random::generator());
    for _ in 0..random::cases(100) {
        let count = random.usize(4..80);
        let arm = |index| Arm {
            value: random.choice(VALUES).unwrap(),
            join: (index % 8 != 0).then(|| random.usize(..2 * JOINS).min(JOINS - 1)),
        };
        let arms: Vec<_> = (0..count).map(arm).collect();
        let tree = Tree::random(THREADS.ilog2(), count, &mut random);
        let stored = |thread| -> [u64; JOINS] {
            let arm = &arms[tree.arm_of(thread)];
            array::from_fn(|join| if arm.join == Some(join) { arm.value.1(thread) } else { 0 })
        };
        let wanted: Vec<_> = (0..THREADS).flat_map(stored).collect();
        let (text, out) = (ptx(&tree, &arms), gpu.buffer(&vec![0u64; wanted.len()]));
        let arguments = [out.address(), ARGUMENT.into()];
        gpu.load(&*text).unwrap().launch("test", [1; 3], [THREADS, 1, 1], &arguments).unwrap();
        assert!(out.read::<u64>() == wanted, "{text}");
    }
}
