//! Writes a kernel as PTX.

use std::fmt::Write;

use super::{FRAGMENTS, Index, Operand, Statement, TABLE};

impl Index {
    /// Puts it in `%index`. `%zero` is an argument.
    fn ptx(self) -> String {
        let Self { factors: [low, high, warp], constant, .. } = self;
        let mut text = "mov.u32 %index, %zero;".to_owned();
        for (part, factor) in
            [("%low", low), ("%high", high), ("%warp", warp)].into_iter().filter(|it| it.1 > 0)
        {
            write!(text, "mad.lo.u32 %index, {part}, {factor}, %index;").unwrap();
        }
        text += if self.swizzles {
            "and.b32 %word, %thread, 28; xor.b32 %index, %index, %word;"
        } else {
            ""
        };
        text += if self.is_hidden { "add.u32 %index, %index, %hidden_zero;" } else { "" };
        text + &format!("add.u32 %index, %index, {constant};\n")
    }
}

fn registers(first: usize, count: usize) -> String {
    format!("{{{}}}", Vec::from_iter((first..first + count).map(|it| format!("%r{it}"))).join(", "))
}

fn write_ptx(body: &[Statement], text: &mut String) {
    for statement in body {
        let label = text.len();
        let rest = match *statement {
            Statement::Product { ref sums, rows, ref columns, addend, depth } => {
                let tile = |(&to, &columns)| {
                    let start = addend.map_or("{0, 0, 0, 0}".into(), |it| {
                        registers((to + it) % (4 * FRAGMENTS), 4)
                    });
                    let [d, a, b] =
                        [registers(to, 4), registers(rows, 2 * depth), registers(columns, depth)];
                    format!(
                        "mma.sync.aligned.m16n8k{}.row.col.s32.s8.s8.s32 {d}, {a}, {b}, {start};\n",
                        16 * depth
                    )
                };
                sums.iter().zip(columns).map(tile).collect()
            }
            Statement::Arithmetic(name, ref steps) => {
                let step = |&(to, from, operand)| {
                    let read = match operand {
                        Operand::Register(it) => format!("mov.u32 %word, %r{it};"),
                        Operand::Index(it) => it.ptx() + "mov.u32 %word, %index;",
                        Operand::Load(it) => {
                            it.ptx()
                                + "mad.lo.u32 %index, %index, 4, %table; ld.shared.u32 %word, [%index];"
                        }
                        Operand::Butterfly(it, bits) => {
                            format!("shfl.sync.bfly.b32 %word, %r{it}, {bits}, 31, -1;")
                        }
                    };
                    format!("{read} {name} %r{to}, %r{from}, %word;\n")
                };
                steps.iter().map(step).collect()
            }
            Statement::LoadMatrices(to, index, transposes) => format!(
                "{} and.b32 %index, %index, 255; mad.lo.u32 %index, %index, 16, %table;
                ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {}, [%index];\n",
                index.ptx(),
                if transposes { ".trans" } else { "" },
                registers(to, 4)
            ),
            Statement::Overwrite(from) => {
                format!(
                    "bar.sync 0; mad.lo.u32 %index, %thread, 12, %table; st.shared.u32 [%index], %r{from}; bar.sync 0;\n"
                )
            }
            Statement::ThroughMemory(from, to) => {
                let loads: Vec<_> =
                    (to..to + 4).map(|it| format!("ld.shared.u32 %r{it}, [%own];")).collect();
                format!("st.shared.u32 [%own], %r{from}; {}\n", loads.concat())
            }
            Statement::Repeat(index, ref body) => {
                write!(
                    text,
                    "{} .reg .u32 %count{label}; rem.u32 %count{label}, %index, 3;",
                    index.ptx()
                )
                .unwrap();
                writeln!(
                    text,
                    "setp.eq.u32 %p, %count{label}, 0; @%p bra after{label}; round{label}:"
                )
                .unwrap();
                write_ptx(body, text);
                format!(
                    "sub.u32 %count{label}, %count{label}, 1; setp.ne.u32 %p, %count{label}, 0; @%p bra round{label}; after{label}:\n"
                )
            }
            Statement::Exit(index) => {
                index.ptx() + "and.b32 %index, %index, 3; setp.eq.u32 %p, %index, 0; @%p ret;\n"
            }
        };
        *text += &rest;
    }
}

/// The buffer has a zero for each thread, then the registers of each, and then the table.
pub fn ptx(body: &[Statement], block: [u32; 3], states_block: bool) -> String {
    let ([x, y, z], threads) = (block, block.iter().product::<u32>());
    let size = if states_block { format!(".reqntid {x}, {y}, {z}") } else { String::new() };
    let mut text = format!(
        ".version 8.7\n.target sm_80\n.address_size 64
        .entry kernel(.param .u64 buffer, .param .u32 zero) {size} {{
        .shared .align 16 .u32 table[{}];
        .reg .pred %p; .reg .b64 %buffer, %at, %slot;
        .reg .b32 %r<{}>, %thread, %low, %high, %warp, %zero, %hidden_zero, %index, %word, %table, %own;
        ld.param.u64 %buffer, [buffer]; ld.param.u32 %zero, [zero];
        mov.u32 %thread, %tid.z; mov.u32 %word, %tid.y; mad.lo.u32 %thread, %thread, {y}, %word;
        mov.u32 %word, %tid.x; mad.lo.u32 %thread, %thread, {x}, %word;
        and.b32 %low, %thread, 3; shr.u32 %high, %thread, 2; and.b32 %high, %high, 7; shr.u32 %warp, %thread, 5;
        mov.u32 %table, table; mad.lo.u32 %own, %thread, 4, %table; add.u32 %own, %own, {};
        mad.wide.u32 %slot, %thread, 4, %buffer; ld.global.u32 %hidden_zero, [%slot];
        mov.u32 %index, %thread;
        fill: mad.wide.u32 %at, %index, 4, %buffer; ld.global.u32 %word, [%at + {}];
        mad.lo.u32 %r0, %index, 4, %table; st.shared.u32 [%r0], %word;
        add.u32 %index, %index, {threads}; setp.lt.u32 %p, %index, {TABLE}; @%p bra fill; bar.sync 0;\n",
        TABLE + threads,
        4 * FRAGMENTS,
        4 * TABLE,
        4 * threads * (1 + 4 * FRAGMENTS as u32),
    );
    let places = || (0..4 * FRAGMENTS as u32).map(|it| (it, 4 * threads * (1 + it)));
    places().for_each(|(it, at)| writeln!(text, "ld.global.u32 %r{it}, [%slot + {at}];").unwrap());
    write_ptx(body, &mut text);
    places().for_each(|(it, at)| writeln!(text, "st.global.u32 [%slot + {at}], %r{it};").unwrap());
    text + "}"
}
