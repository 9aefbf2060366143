//! Cases for `mbarrier`. Some follow its counts one instruction at a time, and others use it to
//! pass data between warps.

use crate::case::*;

/// An instruction, with `@` for the barrier, and what it must give in `%p` or `%word`.
type Step = (&'static str, Option<u64>);

const COUNTS: &[Step] = &[
    ("init.shared.b64 @, 5", None),
    ("test_wait.parity.shared.b64 %p, @, 0", Some(0)),
    ("test_wait.parity.shared.b64 %p, @, 1", Some(1)),
    ("arrive.noComplete.shared.b64 %state, @, 3", None),
    ("pending_count.b64 %word, %state", Some(5)),
    ("arrive_drop.noComplete.shared.b64 %state, @, 1", None),
    ("pending_count.b64 %word, %state", Some(2)),
    ("test_wait.shared.b64 %p, @, %state", Some(0)),
    ("arrive.shared::cta.b64 _, @", None),
    ("test_wait.shared.b64 %p, @, %state", Some(1)),
    ("test_wait.parity.shared.b64 %p, @, 0", Some(1)),
    ("test_wait.parity.shared.b64 %p, @, 1", Some(0)),
    // The next phase expects one less. The last arrival may be a drop too.
    ("arrive.noComplete.shared.b64 %state, @, 3", None),
    ("pending_count.b64 %word, %state", Some(4)),
    ("arrive_drop.shared.b64 %state, @", None),
    ("test_wait.b64 %p, [%address], %state", Some(1)),
    ("arrive.noComplete.b64 %state, [%address], 1", None),
    ("pending_count.b64 %word, %state", Some(3)),
    ("test_wait.shared.b64 %p, @, %state", Some(0)),
    ("inval.shared.b64 @", None),
    ("init.b64 [%address], 1048575", None),
    ("arrive.noComplete.shared.b64 %state, @, 1048574", None),
    ("pending_count.b64 %word, %state", Some(1048575)),
    ("test_wait.shared.b64 %p, @, %state", Some(0)),
    ("arrive.shared.b64 %state, @", None),
    ("test_wait.shared.b64 %p, @, %state", Some(1)),
];

const TRANSACTIONS: &[Step] = &[
    ("init.shared.b64 @, 3", None),
    ("arrive.release.cta.shared.b64 _, @, 2", None),
    ("arrive.expect_tx.relaxed.cta.shared.b64 %state, @, 1048575", None),
    ("try_wait.shared.b64 %p, @, %state, 10", Some(0)),
    ("complete_tx.relaxed.cta.shared.b64 @, 1048574", None),
    ("test_wait.relaxed.cta.shared.b64 %p, @, %state", Some(0)),
    ("complete_tx.shared.b64 @, 1", None),
    ("try_wait.acquire.cta.shared.b64 %p, @, %state", Some(1)),
    // Transactions may complete before they are expected.
    ("complete_tx.shared.b64 @, 1048575", None),
    ("arrive_drop.shared.b64 _, @, 2", None),
    ("test_wait.parity.shared.b64 %p, @, 1", Some(0)),
    ("expect_tx.shared.b64 @, 1048570", None),
    ("arrive.expect_tx.shared.b64 _, @, 5", None),
    ("try_wait.parity.shared.b64 %p, @, 1", Some(1)),
    ("arrive.shared.b64 _, @", None),
    ("try_wait.parity.shared.b64 %p, @, 0, 10", Some(1)),
];

pub fn cases() -> Vec<Case> {
    vec![
        steps("the counts of an mbarrier", SM_80, COUNTS),
        steps("the transactions of an mbarrier", SM_90, TRANSACTIONS),
        iterations(SM_80, "test_wait.shared.b64 %p, [barrier], %state"),
        iterations(SM_80, "test_wait.parity.shared.b64 %p, [barrier], %parity"),
        iterations(SM_90, "try_wait.shared.b64 %p, [barrier], %state"),
        hand_over("cp.async.mbarrier.arrive.noinc.shared.b64 [barrier];"),
        hand_over(
            "cp.async.mbarrier.arrive.shared.b64 [barrier]; mbarrier.arrive.shared.b64 _, [barrier];",
        ),
    ]
}

/// Each thread has a barrier of its own.
fn steps(title: &str, header: Header, steps: &[Step]) -> Case {
    let mut case = Case::new(title, header, 2);
    case.write(
        ".shared .align 8 .b64 barriers[2]; .reg .b64 %state;
        mov.u32 %shared, barriers; mad.lo.u32 %shared, %thread, 8, %shared;
        cvt.u64.u32 %address, %shared; cvta.shared.u64 %address, %address;",
    );
    for &(instruction, expected) in steps {
        case.write(format!("mbarrier.{};", instruction.replace('@', "[%shared]")));
        if let Some(expected) = expected {
            let result = case.output(32, |_| expected);
            case.write(match instruction.contains("%p") {
                true => format!("selp.b32 {result}, 1, 0, %p;"),
                false => format!("mov.b32 {result}, %word;"),
            });
        }
    }
    case
}

fn declare(count: usize) -> String {
    format!(
        ".shared .align 8 .b64 barrier;
        setp.eq.u32 %p, %thread, 0; @%p mbarrier.init.shared.b64 [barrier], {count}; bar.sync 0;"
    )
}

/// In each iteration, each thread passes a number to a thread of another warp. The last warp is not
/// full.
fn iterations(header: Header, test: &str) -> Case {
    const THREADS: usize = 100;
    const ITERATIONS: usize = 9;
    const DISTANCE: usize = 33;
    let mut case = Case::new(format!("iterations of mbarrier.{test}"), header, THREADS);
    let first = case.input(32, noise);
    let value = case.output(32, |thread| noise((thread + ITERATIONS * DISTANCE) % THREADS));
    let synchronise = |parity| {
        format!(
            "mov.u32 %parity, {parity}; mbarrier.arrive.shared.b64 %state, [barrier];
            wait{parity}: mbarrier.{test}; @!%p bra wait{parity};"
        )
    };
    case.write(format!(
        "{} .shared .align 4 .b32 slots[{THREADS}]; .reg .b32 %parity, %other; .reg .b64 %state;
        mov.u32 %word, slots; mad.lo.u32 %shared, %thread, 4, %word;
        add.u32 %other, %thread, {DISTANCE}; rem.u32 %other, %other, {THREADS}; mad.lo.u32 %other, %other, 4, %word;
        mov.b32 {value}, {first}; mov.u32 %index, 0;
        again:
        st.shared.b32 [%shared], {value}; {}
        ld.shared.b32 {value}, [%other]; {}
        add.u32 %index, %index, 1; setp.lt.u32 %p, %index, {ITERATIONS}; @%p bra again;",
        declare(THREADS),
        synchronise(0),
        synchronise(1),
    ));
    case
}

/// The second warp copies, and both wait for the copies.
fn hand_over(arrival: &str) -> Case {
    let mut case = Case::new(arrival, SM_80, 64);
    let bytes = noisy_bytes(32 * 8);
    let offset = case.region(&bytes, &bytes) as isize - 32 * 8;
    let value = case.output(64, |thread| u64::from_le_bytes(bytes.as_chunks().0[thread % 32]));
    case.write(format!(
        "{} .shared .align 8 .b64 slots[32];
        mov.u32 %shared, slots; and.b32 %index, %thread, 31; mad.lo.u32 %shared, %index, 8, %shared;
        setp.lt.u32 %p, %thread, 32; @%p bra wait;
        cp.async.ca.shared.global [%shared], [%slot + {offset}], 8; {arrival}
        wait: mbarrier.test_wait.parity.shared.b64 %p, [barrier], 0; @!%p bra wait;
        ld.shared.b64 {value}, [%shared];",
        declare(32),
    ));
    case
}
