//! Runs a random kernel as PTX defines it: each thread on its own, in a random order.
//!
//! A thread that comes to a collective or a barrier stops. It goes on when all that it waits for have
//! exited, or have stopped at the same operation with the same mask, wherever that is in the code.

use std::ops::Range;

use fastrand::Rng;

use super::language::*;

struct Frame {
    function: usize,
    next: usize,
    registers: Vec<u32>,
    locals: [u32; LOCAL_WORDS as usize],
}

/// What threads must have in common to meet.
#[derive(Clone, Copy, PartialEq)]
enum Meeting {
    Collective { kind: Collective, mask: u32 },
    Barrier { number: u32, threads: Option<u32> },
    Count,
}

#[derive(Clone, Copy)]
struct Wait {
    meeting: Meeting,
    result: Option<Register>,
    value: u32,
    source: u32,
}

struct Thread {
    /// Empty once the thread has exited.
    stack: Vec<Frame>,
    wait: Option<Wait>,
}

struct Machine<'a> {
    kernel: &'a Kernel,
    threads: Vec<Thread>,
    global: Vec<u32>,
    shared: Vec<u32>,
}

/// Returns the global memory.
pub fn run(kernel: &Kernel, mut schedule: Rng) -> Vec<u32> {
    let mut parameters = [0; PARAMETERS];
    parameters[ARGUMENT] = kernel.argument;
    let entry = || Frame::new(kernel, kernel.functions.len() - 1, &parameters);
    let mut machine = Machine {
        kernel,
        threads: (0..kernel.threads).map(|_| Thread { stack: vec![entry()], wait: None }).collect(),
        global: vec![0; kernel.global_words as usize],
        shared: vec![0; kernel.threads as usize],
    };
    let mut order = Vec::from_iter(0..machine.threads.len());
    while !order.is_empty() {
        schedule.shuffle(&mut order);
        let mut has_moved = false;
        for &id in &order {
            has_moved |= machine.meet(id);
            for _ in 0..schedule.u32(1..40) {
                has_moved |= machine.step(id);
            }
        }
        assert!(has_moved, "the kernel has a deadlock");
        order.retain(|&id| !machine.threads[id].stack.is_empty());
    }
    machine.global
}

impl Frame {
    fn new(kernel: &Kernel, function: usize, parameters: &[u32]) -> Self {
        let mut registers = parameters.to_vec();
        registers.resize(kernel.functions[function].registers, 0);
        Self { function, next: 0, registers, locals: Default::default() }
    }
}

impl Machine<'_> {
    /// Runs one instruction, if the thread can.
    fn step(&mut self, id: usize) -> bool {
        let Thread { stack, wait: wait @ None } = &mut self.threads[id] else { return false };
        let Some(Frame { function, next, registers, locals }) = stack.last_mut() else {
            return false;
        };
        let code = &self.kernel.functions[*function].code;
        let find = |label| {
            code.iter().position(|it| matches!(*it, Instruction::Place(own) if own == label))
        };
        let read = |operand| match operand {
            Operand::Register(register) => registers[register],
            Operand::Constant(value) => value,
            Operand::Thread => id as u32,
            Operand::Lane => id as u32 % 32,
        };
        let memories = [&mut self.global[..], &mut self.shared, locals];
        let mut stop = |meeting, result, value, source| {
            *wait = Some(Wait { meeting, result, value, source });
        };
        *next += 1;
        match code[*next - 1] {
            Instruction::Compute(op, result, operands) => {
                registers[result] = compute(op, operands.map(read))
            }
            Instruction::Place(_) | Instruction::Fence => {}
            Instruction::JumpIfZero(value, is_zero, _) if (read(value) == 0) != is_zero => {}
            Instruction::Jump(label) | Instruction::JumpIfZero(.., label) => {
                *next = find(label).unwrap()
            }
            Instruction::Call(callees, choice) => {
                let callee = callees[usize::from(read(choice) != 0)];
                let frame = Frame::new(self.kernel, callee, &registers[..PARAMETERS]);
                stack.push(frame);
            }
            Instruction::Return => {
                let results = stack.pop().unwrap().registers;
                if let Some(caller) = stack.last_mut() {
                    caller.registers[..ARGUMENT].copy_from_slice(&results[..ARGUMENT]);
                }
            }
            Instruction::Exit => stack.clear(),
            Instruction::Load(space, _, result, word) => {
                registers[result] = memories[space as usize][read(word) as usize];
            }
            Instruction::Store(space, _, word, value) => {
                memories[space as usize][read(word) as usize] = read(value);
            }
            Instruction::TryLock(old, word) => {
                let lock = &mut self.global[read(word) as usize];
                registers[old] = std::mem::replace(lock, 1.max(*lock));
            }
            Instruction::Warp(kind, result, operands) => {
                let [mask, value, source] = operands.map(read);
                assert!(mask >> (id % 32) & 1 == 1, "a lane is not in its own mask");
                let result = (kind != Collective::Synchronise).then_some(result);
                stop(Meeting::Collective { kind, mask }, result, value, source);
            }
            Instruction::Barrier(part) => {
                let (number, threads) = part.map(|it| (read(it[0]), read(it[1]))).unzip();
                stop(Meeting::Barrier { number: number.unwrap_or(0), threads }, None, 0, 0);
            }
            Instruction::Count(result, value) => stop(Meeting::Count, Some(result), read(value), 0),
        }
        true
    }

    /// Lets a thread and those that it waits for go on, if they have all come.
    fn meet(&mut self, id: usize) -> bool {
        let Some(Wait { meeting, .. }) = self.threads[id].wait else { return false };
        let wait = |id: usize| self.threads[id].wait.filter(|it| it.meeting == meeting);
        let living = |ids: Range<usize>| {
            ids.filter(|&it| self.threads.get(it).is_some_and(|it| !it.stack.is_empty()))
        };
        let (warp, block) = (id / 32 * 32..id / 32 * 32 + 32, 0..self.threads.len());
        let members: Option<Vec<_>> = match meeting {
            Meeting::Collective { mask, .. } => {
                let members = living(warp).filter(|it| mask >> (it % 32) & 1 == 1);
                members.map(|it| Some((it, wait(it)?))).collect()
            }
            Meeting::Barrier { threads: Some(threads), .. } => {
                let arrived = Vec::from_iter(block.filter_map(|it| Some((it, wait(it)?))));
                (arrived.len() == threads as usize).then_some(arrived)
            }
            _ => living(block).map(|it| Some((it, wait(it)?))).collect(),
        };
        let Some(members) = members else { return false };
        for &(id, own) in &members {
            let thread = &mut self.threads[id];
            thread.wait = None;
            if let Some(register) = own.result {
                thread.stack.last_mut().unwrap().registers[register] = result(id, own, &members);
            }
        }
        true
    }
}

fn compute(operation: Operation, [a, b]: [u32; 2]) -> u32 {
    match operation {
        Operation::Add => a.wrapping_add(b),
        Operation::Sub => a.wrapping_sub(b),
        Operation::Mul => a.wrapping_mul(b),
        Operation::And => a & b,
        Operation::Xor => a ^ b,
        Operation::Shl => a.unbounded_shl(b),
        Operation::Shr => a.unbounded_shr(b),
        Operation::Rem => a % b,
        Operation::Below => (a < b).into(),
        Operation::HighestBit => a.ilog2(),
    }
}

/// What one member of a meeting gets.
fn result(id: usize, own: Wait, members: &[(usize, Wait)]) -> u32 {
    let values = members.iter().map(|(id, wait)| (*id as u32 % 32, wait.value));
    let lanes_with = |test: &dyn Fn(u32) -> bool| {
        values.clone().filter(|it| test(it.1)).map(|(lane, _)| 1 << lane).sum::<u32>()
    };
    let from = |lane| values.clone().find(|it| it.0 == lane).expect("the source is no member").1;
    let Meeting::Collective { kind, .. } = own.meeting else {
        return values.filter(|it| it.1 != 0).count() as u32;
    };
    match kind {
        Collective::Synchronise => 0,
        Collective::Ballot => lanes_with(&|it| it != 0),
        Collective::Any => (lanes_with(&|it| it != 0) != 0).into(),
        Collective::Sum => values.fold(0, |sum, it| it.1.wrapping_add(sum)),
        Collective::Match => lanes_with(&|it| it == own.value),
        Collective::ShuffleXor => from((id as u32 % 32) ^ own.source),
        Collective::ShuffleFrom => from(own.source),
    }
}
