//! Prints a random kernel as PTX.

use std::fmt;

use super::language::{Instruction::*, *};

const SIGNATURE: [&str; 2] =
    ["(.param .align 4 .b8 out[20])", "(.param .b64 pointer, .param .align 4 .b8 in[28])"];

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Register(number) => write!(f, "r{number}"),
            Self::Constant(value) => write!(f, "{value}"),
            Self::Thread => f.write_str("thread"),
            Self::Lane => f.write_str("lane"),
        }
    }
}

pub fn module(kernel: &Kernel) -> String {
    let Kernel { threads, argument, .. } = kernel;
    let (entry, callees) = kernel.functions.split_last().unwrap();
    let head = |index| format!(".func {} f{index} {}", SIGNATURE[0], SIGNATURE[1]);
    let mut text = format!(
        "// {threads} threads, argument {argument}
         .version 8.0 .target sm_86 .address_size 64
         .shared .b32 tile[{threads}];\n"
    );
    (0..callees.len()).for_each(|index| text += &format!("{};\n", head(index)));
    for (index, function) in callees.iter().enumerate() {
        let start = each(PARAMETERS, |it, at| format!("ld.param.b32 r{it}, [in+{at}];"));
        let end = each(ARGUMENT, |it, at| format!("st.param.b32 [out+{at}], r{it};"));
        text += &format!("{} {}", head(index), body(function, &start, &end));
    }
    let size = if kernel.states_threads { format!(".reqntid {threads}") } else { String::new() };
    let body = body(entry, &format!("ld.param.b32 r{ARGUMENT}, [argument];"), "");
    text + &format!(".entry test(.param .b64 pointer, .param .b32 argument) {size} {body}")
}

/// A statement for each of the first registers, from its number and its offset.
fn each(count: usize, statement: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|it| statement(it, 4 * it)).collect()
}

fn body(function: &Function, start: &str, before_return: &str) -> String {
    let line = |it: &Instruction| match it {
        Return => format!("{before_return} ret;\n"),
        _ => instruction(*it) + "\n",
    };
    format!(
        "{{
         .reg .b32 r<{}>, thread, lane, t; .reg .b64 memory, at, other; .reg .pred p;
         .local .b32 own[{LOCAL_WORDS}];
         mov.u32 thread, %tid.x; mov.u32 lane, %laneid; ld.param.b64 memory, [pointer]; {start}\n{}}}\n",
        function.registers,
        function.code.iter().map(line).collect::<String>()
    )
}

fn instruction(instruction: Instruction) -> String {
    let test = |value: Operand| format!("setp.ne.u32 p, {value}, 0;");
    match instruction {
        Compute(operation, result, operands) => compute(operation, result, operands),
        Place(label) => format!("L{label}:"),
        Jump(label) => format!("bra L{label};"),
        JumpIfZero(value, true, label) => format!("{} @!p bra L{label};", test(value)),
        JumpIfZero(value, false, label) => format!("{} @p bra L{label};", test(value)),
        Call([first, second], _) if first == second => call("", &format!("f{first}"), ""),
        Call([first, second], choice) => {
            let choose = format!(
                "{} mov.u64 at, f{first}; mov.u64 other, f{second}; selp.b64 at, other, at, p;
                 shape: .callprototype (.param .align 4 .b8 _[20]) _ (.param .b64 _, .param .align 4 .b8 _[28]);",
                test(choice)
            );
            call(&choose, "at", ", shape")
        }
        Return | Exit => "exit;".into(),
        Load(space, access, result, word) => {
            let (find, space) = address(space, word);
            match access {
                Access::Plain => format!("{find} ld.{space}.b32 r{result}, [at];"),
                Access::Volatile => format!("{find} ld.volatile.{space}.b32 r{result}, [at];"),
                Access::Ordered => format!("{find} ld.acquire.cta.{space}.b32 r{result}, [at];"),
                Access::Atomic => format!("{find} atom.{space}.add.u32 r{result}, [at], 0;"),
            }
        }
        Store(space, access, word, value) => {
            let (find, space) = address(space, word);
            match access {
                Access::Plain => format!("{find} st.{space}.b32 [at], {value};"),
                Access::Volatile => format!("{find} st.volatile.{space}.b32 [at], {value};"),
                Access::Ordered => format!("{find} st.release.cta.{space}.b32 [at], {value};"),
                Access::Atomic => format!("{find} atom.{space}.exch.b32 t, [at], {value};"),
            }
        }
        TryLock(old, word) => {
            format!("{} atom.global.cas.b32 r{old}, [at], 0, 1;", address(Space::Global, word).0)
        }
        Fence => "membar.cta;".into(),
        Warp(kind, result, operands) => collective(kind, result, operands),
        Barrier(None) => "barrier.sync 0;".into(),
        Barrier(Some([number, threads])) => format!("barrier.sync {number}, {threads};"),
        Count(result, value) => format!("{} barrier.red.popc.u32 r{result}, 0, p;", test(value)),
    }
}

fn compute(operation: Operation, result: Register, [a, b]: [Operand; 2]) -> String {
    let name = match operation {
        Operation::Add => "add.u32",
        Operation::Sub => "sub.u32",
        Operation::Mul => "mul.lo.u32",
        Operation::And => "and.b32",
        Operation::Xor => "xor.b32",
        Operation::Shl => "shl.b32",
        Operation::Shr => "shr.u32",
        Operation::Rem => "rem.u32",
        Operation::Below => {
            return format!("setp.lo.u32 p, {a}, {b}; selp.b32 r{result}, 1, 0, p;");
        }
        Operation::HighestBit => return format!("bfind.u32 r{result}, {a};"),
    };
    format!("{name} r{result}, {a}, {b};")
}

fn collective(kind: Collective, result: Register, [mask, value, source]: [Operand; 3]) -> String {
    use super::language::Collective::*;
    let test = format!("setp.ne.u32 p, {value}, 0;");
    match kind {
        Synchronise => format!("bar.warp.sync {mask};"),
        Ballot => format!("{test} vote.sync.ballot.b32 r{result}, p, {mask};"),
        Any => format!("{test} vote.sync.any.pred p, p, {mask}; selp.b32 r{result}, 1, 0, p;"),
        Sum => format!("redux.sync.add.u32 r{result}, {value}, {mask};"),
        Match => format!("match.any.sync.b32 r{result}, {value}, {mask};"),
        ShuffleXor => format!("shfl.sync.bfly.b32 r{result}, {value}, {source}, 31, {mask};"),
        ShuffleFrom => format!("shfl.sync.idx.b32 r{result}, {value}, {source}, 31, {mask};"),
    }
}

/// The statements that put a word's address in `at`, and the name of its space.
fn address(space: Space, word: Operand) -> (String, &'static str) {
    let (base, name) = match space {
        Space::Global => ("memory", "global"),
        Space::Shared => ("tile", "shared"),
        Space::Local => ("own", "local"),
    };
    (format!("mov.u64 at, {base}; mad.wide.u32 at, {word}, 4, at;"), name)
}

fn call(prepare: &str, callee: &str, prototype: &str) -> String {
    format!(
        "{{ .param .b64 a; .param .align 4 .b8 b[28]; .param .align 4 .b8 c[20]; {prepare}
         st.param.b64 [a], memory; {} call (c), {callee}, (a, b){prototype}; {} }}",
        each(PARAMETERS, |it, at| format!("st.param.b32 [b+{at}], r{it};")),
        each(ARGUMENT, |it, at| format!("ld.param.b32 r{it}, [c+{at}];"))
    )
}
