//! Program control: branches, calls, barriers, `s_waitcnt`, clocks and the hardware registers.

use std::{sync::LazyLock, time::Instant};

use anyhow::{Context as _, Result, bail, ensure};

use super::{Action, Table, action, effect, nothing};
use crate::{
    mode::Mode,
    operand::{Operand, Place, Scalar, call, integer},
    statement::Statement,
    value::{Type, field, ones},
    waits::{Completion, Counter, Registers},
    wave::{EXEC, Flow, SCC, VCC, Wave},
    workgroup::TIME_SLICE,
};

/// These change no register and no memory. Most only tune timing, and `hazards` takes account of those that
/// separate a pair of instructions.
const HINTS: [&str; 16] = [
    "s_inst_prefetch",
    "s_wait_alu",
    "s_wait_expcnt",
    "s_barrier_signal",
    "s_nop",
    "s_clause",
    "s_delay_alu",
    "s_setprio",
    "s_set_inst_prefetch_distance",
    "s_waitcnt_depctr",
    "s_waitcnt_expcnt",
    "s_incperflevel",
    "s_decperflevel",
    "s_wakeup",
    "s_icache_inv",
    "v_nop",
];

pub(super) fn define(table: &mut Table) {
    branches(table);
    waits(table);
    hardware_registers(table);
    for name in HINTS {
        table.add(name, |statement| {
            statement.ignore_rest();
            nothing(statement)
        });
    }
    // HIP initialises the global wave sync (GWS) barrier before a cooperative launch. Only
    // `ds_gws_barrier` could observe that, and it is not emulated.
    table.add("ds_gws_init", |statement| {
        statement.used()?;
        statement.ignore_rest();
        nothing(statement)
    });
    table.add("s_sleep", |statement| {
        statement.ignore_rest();
        statement.delay = TIME_SLICE as u32;
        end_block(statement, |_| Flow::Next)
    });
    table.add("s_barrier", |statement| end_block(statement, |_| Flow::Barrier));
    // RDNA4 splits a barrier into a signal and a wait. Compiled code signals just before it waits,
    // so the wait does the work of both.
    table.add("s_barrier_wait", |statement| {
        statement.word().and(end_block(statement, |_| Flow::Barrier))
    });
    table.add("s_endpgm", |statement| end_block(statement, |_| Flow::End));
    for name in ["s_trap", "s_sethalt"] {
        table.add(name, |_| bail!("the kernel trapped"));
    }
    table.add("s_code_end", |_| bail!("the kernel ran past the end of its code"));
    table.add("s_sendmsg", |statement| {
        ensure!(statement.flag("sendmsg(MSG_DEALLOC_VGPRS)"), "this message is not emulated");
        nothing(statement)
    });
}

fn end_block(
    statement: &mut Statement,
    flow: impl Fn(&mut Wave) -> Flow + Send + Sync + 'static,
) -> Result<Action> {
    statement.ends_block = true;
    effect(move |context| context.flow = flow(context.wave))
}

/// Branches count 32-bit words from the next instruction.
fn target(statement: &mut Statement) -> Result<u64> {
    statement.word()?;
    Ok(statement.site.next.wrapping_add_signed(4 * i64::from(statement.site.immediate as i16)))
}

fn branches(table: &mut Table) {
    table.add("s_branch", |statement| {
        let target = target(statement)?;
        end_block(statement, move |_| Flow::Jump(target))
    });
    for (register, if_clear, if_set) in
        [(SCC, "scc0", "scc1"), (VCC, "vccz", "vccnz"), (EXEC, "execz", "execnz")]
    {
        for (condition, set) in [(if_clear, false), (if_set, true)] {
            table.add(format!("s_cbranch_{condition}"), move |statement| {
                let target = target(statement)?;
                let tested = Operand::plain(Place::Sgprs { first: register, count: 1 });
                statement.note(tested, Type::B32);
                end_block(statement, move |wave| {
                    let bits = if register == SCC {
                        wave.sgpr(SCC).into()
                    } else {
                        wave.whole_mask(register)
                    };
                    if (bits != 0) == set { Flow::Jump(target) } else { Flow::Next }
                })
            });
        }
    }
    table.add("s_getpc_b64", |statement| {
        let (destination, next) = (statement.scalar_destination()?, statement.site.next);
        effect(move |context| context.wave.write(destination, 2, next))
    });
    table.add("s_setpc_b64", |statement| {
        let target = statement.scalar(Type::U64)?;
        end_block(statement, move |wave| Flow::Jump(wave.read(target)))
    });
    table.add("s_swappc_b64", |statement| linked(statement, |rest| rest.scalar(Type::U64)));
    table.add("s_call_b64", |statement| {
        linked(statement, |rest| target(rest).map(Scalar::Constant))
    });
}

/// A jump that saves its return address.
fn linked(
    statement: &mut Statement,
    target: fn(&mut Statement) -> Result<Scalar>,
) -> Result<Action> {
    let (link, next) = (statement.scalar_destination()?, statement.site.next);
    let target = target(statement)?;
    end_block(statement, move |wave| {
        let target = wave.read(target);
        wave.write(link, 2, next);
        Flow::Jump(target)
    })
}

/// RDNA4's waits, with each counter's first bit in the immediate.
const SEPARATE_WAITS: [(&str, &[(Counter, u32)]); 8] = [
    ("loadcnt", &[(Counter::Vm, 0)]),
    ("dscnt", &[(Counter::Lgkm, 0)]),
    ("samplecnt", &[(Counter::Sample, 0)]),
    ("bvhcnt", &[(Counter::Bvh, 0)]),
    ("kmcnt", &[(Counter::Km, 0)]),
    ("loadcnt_dscnt", &[(Counter::Vm, 8), (Counter::Lgkm, 0)]),
    ("storecnt", &[(Counter::Vs, 0)]),
    ("storecnt_dscnt", &[(Counter::Vs, 8), (Counter::Lgkm, 0)]),
];

fn wait_for(
    statement: &mut Statement,
    counts: impl Iterator<Item = (Counter, u64)>,
) -> Result<Action> {
    let counts: Vec<_> = counts.collect();
    let of_stores = if statement.site.gpu.is_wave64() { Counter::Vm } else { Counter::Vs };
    let awaits_stores = counts.iter().any(|it| it.0 == of_stores);
    statement.awaits = counts;
    if awaits_stores { effect(|context| context.caches.await_stores()) } else { nothing(statement) }
}

/// Before RDNA4, `lgkmcnt` covers both LDS and scalar loads, which are separate counters here.
fn by_old_name(counter: Counter, count: u64) -> impl Iterator<Item = (Counter, u64)> {
    [counter]
        .into_iter()
        .chain((counter == Counter::Lgkm).then_some(Counter::Km))
        .map(move |it| (it, count))
}

fn waits(table: &mut Table) {
    const OLD: [Counter; 2] = [Counter::Vm, Counter::Lgkm];
    table.add("s_waitcnt", |statement| {
        let mut count = |name| statement.take(|word| call(word, name)?.parse::<u64>().ok());
        count("expcnt");
        let counts = OLD.map(|it| Some(by_old_name(it, count(it.name())?)));
        wait_for(statement, counts.into_iter().flatten().flatten())
    });
    for counter in [Counter::Vm, Counter::Lgkm, Counter::Vs] {
        table.add(format!("s_waitcnt_{}", counter.name()), move |statement| {
            ensure!(statement.place()? == Place::Nothing, "a count in a register is not emulated");
            let count = statement.word().map(|_| statement.site.immediate.into())?;
            wait_for(statement, by_old_name(counter, count))
        });
    }
    for (name, fields) in SEPARATE_WAITS {
        table.add(format!("s_wait_{name}"), move |statement| {
            let bits = statement.word().map(|_| u32::from(statement.site.immediate))?;
            let counts =
                fields.iter().map(|&(counter, first)| (counter, field(bits, first, 6).into()));
            wait_for(statement, counts)
        });
    }
}

fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// Takes `hwreg(NAME)` or `hwreg(NAME, first, count)`.
fn hardware_register<'a>(statement: &mut Statement<'a>) -> Result<(&'a str, u32, u32)> {
    let inside = call(statement.word()?, "hwreg").context("this register is not emulated")?;
    let mut parts = inside.split(", ");
    let name = parts.next().unwrap_or_default();
    let mut number = |default| parts.next().and_then(integer).map_or(default, |n| n as u32);
    Ok((name, number(0), number(32)))
}

fn set_mode(statement: &mut Statement, first: u32, count: u32) -> Result<Action> {
    let source = statement.scalar(Type::B32)?;
    let changed = (ones(count) << first) as u32;
    action(move |context| {
        let wave = &mut *context.wave;
        let new = (wave.read(source) as u32) << first;
        wave.mode = Mode::new(wave.mode.bits() & !changed | new & changed)?;
        Ok(())
    })
}

fn hardware_registers(table: &mut Table) {
    table.add("s_round_mode", |statement| set_mode(statement, 0, 4));
    table.add("s_denorm_mode", |statement| set_mode(statement, 4, 4));
    for name in ["s_setreg_b32", "s_setreg_imm32_b32"] {
        table.add(name, |statement| match hardware_register(statement)? {
            ("HW_REG_MODE" | "HW_REG_WAVE_MODE", first, count) => set_mode(statement, first, count),
            // The emulator finds a wave's scratch without these registers.
            ("HW_REG_FLAT_SCR_LO" | "HW_REG_FLAT_SCR_HI", ..) => {
                statement.used().and(nothing(statement))
            }
            (name, ..) => bail!("writing {name} is not emulated"),
        });
    }
    table.add("s_getreg_b32", |statement| {
        let destination = statement.scalar_destination()?;
        let (name, first, count) = hardware_register(statement)?;
        let read: fn(&Wave) -> u32 = match name {
            "HW_REG_MODE" | "HW_REG_WAVE_MODE" => |wave| wave.mode.bits(),
            // A 20-bit counter, of a 1 GHz clock here.
            "HW_REG_SHADER_CYCLES" => |_| field(nanoseconds() as u32, 0, 20),
            "HW_REG_SHADER_CYCLES_LO" => |_| nanoseconds() as u32,
            "HW_REG_SHADER_CYCLES_HI" => |_| (nanoseconds() >> 32) as u32,
            // Every wave reports the first slot of the first compute unit.
            "HW_REG_HW_ID" | "HW_REG_HW_ID1" | "HW_REG_WAVE_HW_ID1" | "HW_REG_XCC_ID" => |_| 0,
            _ => bail!("reading {name} is not emulated"),
        };
        effect(move |context| {
            context.wave.write(destination, 1, field(read(context.wave), first, count).into());
        })
    });
    let clocks = [
        ("s_sendmsg_rtn_b32", 1),
        ("s_sendmsg_rtn_b64", 2),
        ("s_memrealtime", 2),
        ("s_memtime", 2),
    ];
    for (name, words) in clocks {
        table.add(name, move |statement| {
            let destination = statement.scalar_destination()?;
            let real_time = 1_000_000_000 / statement.site.gpu.counter_hertz();
            let period = if name == "s_memtime" { 1 } else { real_time };
            statement.flag("sendmsg(MSG_RTN_GET_REALTIME)");
            let loaded = Registers::scalar(destination, words);
            // Instructions of one type return in order, except for scalar memory reads.
            let completion = match name.starts_with("s_sendmsg") {
                true => Completion::InOrder(&[Counter::Km]),
                false => Completion::Unordered,
            };
            statement.accesses(completion, Some(loaded));
            effect(move |context| context.wave.write(destination, words, nanoseconds() / period))
        });
    }
}
