//! Tests the buffer instructions, whose descriptor makes the GPU check each access against a size.

use crate::machine::{Machine, line};

/// Runs four lanes on the words 100 to 115, of which the first six are the buffer `s[0:3]`. `v1` is eight
/// times the lane's number.
fn words_after(code: &str) -> Vec<u32> {
    let code =
        format!("s_mov_b32 s2, 24; s_mov_b32 s3, 0x31004000; v_lshlrev_b32 v1, 3, v0; {code}");
    let machine = Machine::new(&code, &[], &Vec::from_iter(100..116));
    machine.run(&line(4, 4)).unwrap_or_else(|fault| panic!("{code}: {fault}"));
    machine.words()
}

#[test]
fn a_load_gives_zero_for_each_word_beyond_the_size() {
    let load = |operands| {
        let code = format!(
            "buffer_load_b64 v[2:3], v1, s[0:3], {operands}; s_waitcnt 0
             global_store_b64 v1, v[2:3], s[0:1] offset:32"
        );
        words_after(&code).split_off(8)
    };
    assert_eq!(load("0 offen"), [100, 101, 102, 103, 104, 105, 0, 0]);
    assert_eq!(load("0 offen offset:4"), [101, 102, 103, 104, 105, 0, 0, 0]);
    assert_eq!(load("8 offen"), [102, 103, 104, 105, 0, 0, 0, 0]);
}

#[test]
fn a_store_or_an_atomic_beyond_the_size_is_dropped() {
    let first_eight = |code| words_after(code)[..8].to_vec();
    let store = "buffer_store_b64 v[0:1], v1, s[0:3], 0 offen offset:4";
    assert_eq!(first_eight(store), [100, 0, 0, 1, 8, 2, 106, 107]);
    let add = "buffer_atomic_add_u32 v1, v1, s[0:3], 0 offen";
    assert_eq!(first_eight(add), [100, 101, 110, 103, 120, 105, 106, 107]);
}

#[test]
fn a_buffer_that_is_larger_than_its_allocation_faults() {
    let code =
        "s_mov_b32 s2, -1; s_mov_b32 s3, 0x31004000; buffer_load_b32 v1, off, s[0:3], 0 offset:4";
    let fault = Machine::new(code, &[], &[0]).run(&line(1, 1)).unwrap_err().to_string();
    assert!(fault.contains("outside every allocation"), "{fault}");
}
