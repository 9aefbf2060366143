//! Generates random kernels with arbitrary control flow, including irreducible loops. Each runs on
//! the driver under test, and its results must equal those of an interpreter on the host.
//!
//! The threads do not communicate here. Those in `waits` and `layouts` do.

mod branch_trees;
mod layouts;
mod random;
mod waits;

use std::{array, fmt::Write, ops::Range};

use carmine_tests::Gpu;
use fastrand::Rng;

const REGISTERS: usize = 8;
const THREADS: usize = 96;

/// How large a kernel is, and how its threads end.
struct Shape {
    blocks: Range<usize>,
    /// One block in so many branches to a random block. The others only fall through.
    blocks_per_branch: u32,
    /// The most basic blocks that the first thread runs, so that every kernel ends.
    fuel: u32,
    /// How many more each later thread may run.
    extra_fuel: u32,
}

const SMALL: Shape = Shape { blocks: 2..12, blocks_per_branch: 1, fuel: 40, extra_fuel: 0 };

/// Every block has an early exit, so these nest deeply enough for the compiler to cut them. Threads
/// leave at every depth.
const DEEP: Shape = Shape { blocks: 170..200, blocks_per_branch: 60, fuel: 1, extra_fuel: 5 };

/// A thread's words of local, shared and global memory.
type Memory = [[u32; 4]; 3];

/// An operation as PTX and as a function for the interpreter. In the PTX, `D` is the result, and
/// `A`, `B` and `C` are the operands.
type Operation = (&'static str, fn([u32; 3], &mut Memory) -> u32);

const OPERATIONS: &[Operation] = &[
    ("add.u32 D, A, B", |[a, b, _], _| a.wrapping_add(b)),
    ("sub.s32 D, A, B", |[a, b, _], _| a.wrapping_sub(b)),
    ("mad.lo.u32 D, A, B, C", |[a, b, c], _| a.wrapping_mul(b).wrapping_add(c)),
    ("mul.hi.s32 D, A, B", |[a, b, _], _| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32),
    ("xor.b32 D, A, B", |[a, b, _], _| a ^ b),
    ("and.b32 D, A, B", |[a, b, _], _| a & b),
    ("min.s32 D, A, B", |[a, b, _], _| (a as i32).min(b as i32) as u32),
    ("shl.b32 D, A, B", |[a, b, _], _| a.unbounded_shl(b)),
    ("shr.s32 D, A, B", |[a, b, _], _| ((a as i32) >> b.min(31)) as u32),
    ("or.b32 t, B, 1; rem.u32 D, A, t", |[a, b, _], _| a % (b | 1)),
    ("setp.lo.u32 q, A, B; selp.b32 D, B, C, q", |[a, b, c], _| if a < b { b } else { c }),
    ("add.cc.u32 t, A, B; addc.u32 D, C, 0", |[a, b, c], _| c.wrapping_add(a.overflowing_add(b).1.into())),
    ("cvt.s32.s8 D, A", |[a, ..], _| a as i8 as u32),
    ("mov.b64 w, {A, B}; shr.u64 w, w, 13; cvt.u32.u64 D, w", |[a, b, _], _| a >> 13 | b << 19),
    ("mov.b64 w, {-1, A}; mov.b64 x, {B, C}; or.b64 w, w, x; shr.u64 w, w, 7; cvt.u32.u64 D, w", |[a, _, c], _| {
        u32::MAX >> 7 | (a | c) << 25
    }),
    ("cvt.rn.f32.s32 f, A; cvt.rn.f32.u32 g, B; fma.rn.f32 f, f, 0.5, g; cvt.rzi.u32.f32 D, f", |[a, b, _], _| {
        (a as i32 as f32).mul_add(0.5, b as f32) as u32
    }),
    ("call (D), mix, (A, B)", |[a, b, _], _| if a < b { a ^ 0x55 } else { b.wrapping_add(3) }),
    ("and.b32 t, A, 3; mad.wide.u32 w, t, 4, own; ld.local.u32 t, [w]; st.local.u32 [w], B; mov.b32 D, t", exchange::<0>),
    ("and.b32 t, A, 3; mad.wide.u32 w, t, 4, lds; ld.shared.u32 t, [w]; st.shared.u32 [w], B; mov.b32 D, t", exchange::<1>),
    ("and.b32 t, A, 3; mad.wide.u32 w, t, 4, dram; atom.global.exch.b32 D, [w], B", exchange::<2>),
    (
        "cvta.local.u64 w, own; cvta.shared.u64 x, lds; setp.lt.s32 q, A, 0; selp.b64 w, w, x, q;
         setp.lt.s32 q, C, 0; selp.b64 w, dram, w, q; ld.u32 t, [w+4]; st.u32 [w+4], B; mov.b32 D, t",
        |[a, b, c], memory| std::mem::replace(&mut memory[if c >> 31 == 1 { 2 } else { 1 - (a >> 31) as usize }][1], b),
    ),
];

fn exchange<const SPACE: usize>([a, b, _]: [u32; 3], memory: &mut Memory) -> u32 {
    std::mem::replace(&mut memory[SPACE][a as usize % 4], b)
}

/// A register and a bit number. The condition holds if that bit is set.
type Condition = (usize, u32);

struct Step {
    guard: Option<Condition>,
    operation: &'static Operation,
    /// The result, and then the operands.
    registers: [usize; 4],
}

struct Block {
    steps: Vec<Step>,
    condition: Condition,
    /// The next block if the condition holds, and if it does not. An index past the last block ends
    /// the thread.
    targets: [usize; 2],
}

fn generate(shape: &Shape, random: &mut Rng) -> Vec<Block> {
    let count = random.usize(shape.blocks.clone());
    let condition = |random: &mut Rng| (random.usize(..REGISTERS), random.u32(..32));
    let step = |random: &mut Rng| Step {
        guard: (random.u8(..4) == 0).then(|| condition(random)),
        operation: random.choice(OPERATIONS).unwrap(),
        registers: array::from_fn(|_| random.usize(..REGISTERS)),
    };
    let block = |index| Block {
        steps: (0..random.usize(..6)).map(|_| step(random)).collect(),
        condition: condition(random),
        targets: if shape.blocks_per_branch == 1 || random.u32(..shape.blocks_per_branch) == 0 {
            [random.usize(..=count), random.usize(index + 1..=count.min(index + 2))]
        } else {
            [index + 1; 2]
        },
    };
    (0..count).map(block).collect()
}

fn interpret(blocks: &[Block], fuel: u32, registers: &mut [u32]) {
    let holds = |(register, bit): Condition, registers: &[u32]| registers[register] >> bit & 1 == 1;
    let (mut memory, mut index) = (Memory::default(), 0);
    for _ in 0..fuel {
        let Some(block) = blocks.get(index) else { return };
        for &Step { guard, operation, registers: [result, operands @ ..] } in &block.steps {
            if guard.is_none_or(|guard| holds(guard, registers)) {
                registers[result] = operation.1(operands.map(|it| registers[it]), &mut memory);
            }
        }
        index = block.targets[usize::from(!holds(block.condition, registers))];
    }
}

fn ptx(blocks: &[Block], &Shape { fuel, extra_fuel, .. }: &Shape) -> String {
    let (end, mut body) = (blocks.len(), String::new());
    let test = |(register, bit): Condition| {
        format!("and.b32 t, r{register}, {}; setp.ne.u32 p, t, 0;", 1u32 << bit)
    };
    for (index, &Block { ref steps, condition, targets: [taken, other] }) in
        blocks.iter().enumerate()
    {
        writeln!(body, "L{index}: setp.eq.u32 p, fuel, 0; @p bra L{end}; sub.u32 fuel, fuel, 1;")
            .unwrap();
        for step in steps {
            let names = ['D', 'A', 'B', 'C'].into_iter().zip(step.registers);
            let text = names.fold(step.operation.0.to_owned(), |text, (name, it)| {
                text.replace(name, &format!("r{it}"))
            });
            body += &step.guard.map(test).unwrap_or_default();
            let guard = if step.guard.is_some() { "@p" } else { "" };
            text.split(';')
                .for_each(|instruction| writeln!(body, "{guard} {instruction};").unwrap());
        }
        writeln!(body, "{} @p bra L{taken}; bra L{other};", test(condition)).unwrap();
    }
    format!(
        ".version 8.0 .target sm_86 .address_size 64
         .func (.reg .b32 d) mix(.reg .b32 a, .reg .b32 b) {{
            .reg .pred p; setp.lo.u32 p, a, b; xor.b32 d, a, 0x55; @p ret; add.u32 d, b, 3; ret;
         }}
         .entry test(.param .u64 registers, .param .u64 zeros) {{
            .reg .b32 r<{REGISTERS}>, t, fuel; .reg .b64 w, x, at, own, lds, dram; .reg .f32 f, g; .reg .pred p, q;
            .local .align 16 .b32 stack[4]; .shared .align 16 .b32 tile[{THREADS}][4];
            mov.u32 t, %tid.x; mad.lo.u32 fuel, t, {extra_fuel}, {fuel};
            ld.param.u64 at, [registers]; mad.wide.u32 at, t, 32, at;
            ld.param.u64 dram, [zeros]; mad.wide.u32 dram, t, 16, dram;
            mov.u64 own, stack; mov.u64 lds, tile; mad.wide.u32 lds, t, 16, lds;
            st.local.v4.u32 [own], {{0, 0, 0, 0}}; st.shared.v4.u32 [lds], {{0, 0, 0, 0}};
            ld.global.v4.u32 {{r0, r1, r2, r3}}, [at]; ld.global.v4.u32 {{r4, r5, r6, r7}}, [at+16];
            {body}
            L{end}: st.global.v4.u32 [at], {{r0, r1, r2, r3}}; st.global.v4.u32 [at+16], {{r4, r5, r6, r7}};
         }}"
    )
}

#[test]
fn random_kernels_compute_what_an_interpreter_does() {
    compare(&SMALL, 100);
}

#[test]
fn deeply_nested_random_kernels_do_too() {
    compare(&DEEP, 3);
}

fn compare(shape: &Shape, count: u32) {
    let (gpu, mut random) = (Gpu::get(), random::generator());
    for number in 0..random::cases(count) {
        let blocks = generate(shape, &mut random);
        let value = |_| random.u32(..) >> random.choice([0, 0, 0, 16, 27]).unwrap();
        let mut wanted: Vec<_> = (0..THREADS * REGISTERS).map(value).collect();
        let (text, registers, zeros) =
            (ptx(&blocks, shape), gpu.buffer(&wanted), gpu.buffer(&[0u32; 4 * THREADS]));
        let (arguments, block) = ([registers.address(), zeros.address()], [THREADS as u32, 1, 1]);
        let run =
            gpu.load(&*text).and_then(|module| module.launch("test", [1; 3], block, &arguments));
        for (thread, registers) in (0..).zip(wanted.chunks_mut(REGISTERS)) {
            interpret(&blocks, shape.fuel + thread * shape.extra_fuel, registers);
        }
        assert!(
            run.is_ok() && registers.read::<u32>() == wanted,
            "kernel {number}: {run:?}\n{text}"
        );
    }
}
