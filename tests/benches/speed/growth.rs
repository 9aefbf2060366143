//! Compiles kernels of awkward shapes at two sizes, to show how the compiler's costs grow.

use std::{fs, path::Path, time::Duration};

use carmine_tests::{dist, execute};

use crate::{clock, release};

/// A name, the smaller size, and a function that writes the PTX for a size.
type Case = (&'static str, usize, fn(usize) -> String);

const CASES: [Case; 5] = [
    ("Steps with a shuffle in both arms of a branch", 10, shuffles),
    ("Levels of calls above a lock, each with two calls", 12, lock_under_calls),
    ("Indirect calls, through a table of as many functions", 10, indirect_calls),
    ("Module variables", 200, variables),
    ("Conditional `trap` instructions", 100, traps),
];

/// Arguments for `prlimit`, which stops a compiler that has blown up.
const LIMITS: [&str; 3] = ["--cpu=60", "--data=4000000000", "--core=0"];

fn repeated(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// The body finds a thread's own data in `x` and `y`, and their address in `at`.
fn module(declarations: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_86\n.address_size 64\n{declarations}
         .entry kernel(.param .u64 data) {{
             .reg .b64 at, to; .reg .b32 x, y; .reg .pred p;
             ld.param.u64 at, [data]; mov.u32 x, %tid.x; mad.wide.u32 at, x, 8, at;
             ld.global.v2.u32 {{x, y}}, [at];
             {body}
             st.global.u32 [at], x;
         }}"
    )
}

fn shuffles(count: usize) -> String {
    let step = |n| {
        format!(
            "{{ setp.lo.u32 p, x, y; @p bra less;
                shfl.sync.idx.b32 y, y, {n}, 31, -1; xor.b32 x, x, y; bra join;
                less: shfl.sync.idx.b32 y, x, {n}, 31, -1; mad.lo.u32 x, x, y, {n};
                join: add.u32 x, x, {n}; }}\n"
        )
    };
    module("", &repeated(count, step))
}

fn lock_under_calls(depth: usize) -> String {
    let lock = ".global .u32 lock, count;
        .func f0(.reg .b32 x) {
            .reg .b32 old; .reg .pred p;
            spin: atom.cas.b32 old, [lock], 0, 1; setp.ne.u32 p, old, 0; @p bra spin;
            red.add.u32 [count], x; atom.exch.b32 old, [lock], 0;
        }\n";
    let level = |n| {
        format!(
            ".func f{}(.reg .b32 x) {{
                .reg .b32 y; .reg .pred p; sub.u32 y, x, 1;
                setp.gt.s32 p, x, 0; @p call f{n}, (y); setp.gt.s32 p, x, 100; @p call f{n}, (x);
            }}\n",
            n + 1
        )
    };
    module(&format!("{lock}{}", repeated(depth, level)), &format!("call f{depth}, (x);"))
}

fn indirect_calls(count: usize) -> String {
    let function =
        |n| format!(".func (.reg .b32 y) f{n}(.reg .b32 x) {{ mad.lo.u32 y, x, x, {n}; }}\n");
    let names: Vec<_> = (0..count).map(|n| format!("f{n}")).collect();
    let table = format!(".global .u64 table[] = {{{}}};", names.join(", "));
    let call = format!(
        "{{ rem.u32 y, x, {count}; mov.u64 to, table; mad.wide.u32 to, y, 8, to; ld.global.u64 to, [to];
            shape: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (x), to, (x), shape; }}\n"
    );
    module(&(repeated(count, function) + &table), &call.repeat(count))
}

fn variables(count: usize) -> String {
    let read = |n| format!("ld.global.u32 y, [v{n}]; mad.lo.u32 x, x, 3, y;\n");
    module(&repeated(count, |n| format!(".global .u32 v{n} = {n};\n")), &repeated(count, read))
}

fn traps(count: usize) -> String {
    let check = |n| {
        format!(
            "ld.global.u32 y, [at + 4 * {n}]; mad.lo.u32 x, x, y, {n}; setp.eq.u32 p, x, {n}; @p trap;\n"
        )
    };
    module("", &repeated(count, check))
}

/// The CPU time and the peak memory in MB, unless the compiler has been stopped.
fn cost(build: &Path, gpu: &str, ptx: &str) -> Option<(Duration, f64)> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.ptx"), ptx).unwrap();
    let mut command = crate::job(crate::PEAK);
    command.arg("prlimit").args(LIMITS).arg(build.join("carmine"));
    command.args(["compile", "kernel.ptx", "--arch", gpu, "-o", "code"]).current_dir(&folder);
    let mut peak = None;
    let times = clock::of(|| peak = execute(&mut command).stdout.parse::<f64>().ok());
    Some((times.cpu, peak? * 1024.0 / 1e6))
}

pub fn report() {
    let show = |cost: Option<(Duration, f64)>| match cost {
        Some((time, peak)) => format!("{:.2} s, {peak:.0} MB", time.as_secs_f64()),
        None => "Stopped".into(),
    };
    for gpu in release::GPUS {
        println!("\nCompiling for {gpu}. A compiler is stopped at 60 s of CPU time, or at 4 GB.\n");
        println!("| Kernel | Size | Cost | At ten times the size | Growth | The release |");
        println!("|---|---|---|---|---|---|");
        for (name, size, write) in CASES {
            let texts = [size, 10 * size].map(write);
            let costs = |build: &Path| texts.each_ref().map(|ptx| cost(build, gpu, ptx));
            let ([small, large], released) = (costs(&dist()), costs(&release::dist()));
            let (a, b) = small.zip(large).unwrap_or_else(|| panic!("{name}: the compiler failed"));
            println!(
                "| {name} | {size} | {} | {} | {:.1}, {:.1} | {} |",
                show(small),
                show(large),
                b.0.div_duration_f64(a.0),
                b.1 / a.1,
                released.map(show).join("; ")
            );
        }
    }
}
