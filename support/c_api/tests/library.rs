//! A small library built on `c_api`, called as a C program would call it: through its exported
//! symbols, with raw pointers.

use std::{cell::RefCell, ffi::c_char, fmt::Display, ptr};

use c_api::{ApiError, Handle, Table};

const OK: i32 = 0;
const BAD_POINTER: i32 = 1;
const PANICKED: i32 = 2;
const NOT_SERVED: i32 = 3;
const BAD_HANDLE: i32 = 4;

#[derive(Debug, PartialEq)]
struct Error(i32);

impl From<i32> for Error {
    fn from(status: i32) -> Self {
        Self(status)
    }
}

thread_local! {
    static LAST_CALL: RefCell<String> = RefCell::default();
}

impl ApiError for Error {
    type Status = i32;

    const SUCCESS: i32 = OK;
    const BAD_POINTER: i32 = BAD_POINTER;
    const PANICKED: i32 = PANICKED;

    fn not_served(_: &str) -> Self {
        Self(NOT_SERVED)
    }

    fn into_reported_status(self) -> i32 {
        self.0
    }

    fn trace(call: impl Display, status: i32) {
        LAST_CALL.set(format!("{call} = {status}"));
    }
}

type In<'a, T> = c_api::In<'a, T, Error>;
type Out<'a, T> = c_api::Out<'a, T, Error>;
type InOut<'a, T> = c_api::InOut<'a, T, Error>;

struct Api;

fn always() -> Result<(), Error> {
    Ok(())
}

c_api::implement! {
    impl[] Api, error = Error, before = always;

    fn sum(values: In<i32>[count], count: i32, sum: Out<i32>) {
        sum.set(values.get()?.iter().sum())
    }

    // It tries to write more than the caller has room for.
    fn count_up(values: Out<i32>[count.get().unwrap_or(0)], count: InOut<usize>) {
        values.fill(1..);
        values.at(values.capacity()).set(-1)
    }

    fn name(text: Out<c_char>[capacity], capacity: usize) {
        text.set_text("aé").map(drop)
    }

    fn divide(dividend: i32, divisor: i32, quotient: Out<i32>) {
        quotient.set(dividend / divisor)
    }
}

c_api::stub!(Error, missing);

mod symbols {
    c_api::export!(demoSum = super::Api::sum);
    c_api::export!(demoCountUp = super::Api::count_up);
    c_api::export!(demoName = super::Api::name);
    c_api::export!(demoDivide = super::Api::divide);
    c_api::export!(demoMissing = super::missing);
}

#[allow(clashing_extern_declarations)]
unsafe extern "system" {
    fn demoSum(values: *const i32, count: i32, sum: *mut i32) -> i32;
    fn demoCountUp(values: *mut i32, count: *mut usize) -> i32;
    fn demoName(text: *mut u8, capacity: usize) -> i32;
    fn demoDivide(dividend: i32, divisor: i32, quotient: *mut i32) -> i32;
    fn demoMissing(first: u64, second: f64) -> i32;
}

#[test]
fn an_input_array_has_its_declared_length_and_may_be_null_only_if_empty() {
    let sum = |values: *const i32, count| {
        let mut sum = -1;
        // SAFETY: each call below passes null, or at least `count` values.
        (unsafe { demoSum(values, count, &mut sum) }, sum)
    };
    let values = [1, 2, 4];
    assert_eq!(sum(values.as_ptr(), 2), (OK, 3));
    assert_eq!(sum(values.as_ptr(), -1), (OK, 0));
    assert_eq!(sum(ptr::null(), 0), (OK, 0));
    assert_eq!(sum(ptr::null(), 1), (BAD_POINTER, -1));
}

#[test]
fn nothing_is_written_past_the_end_of_an_output_array() {
    let mut values = [0; 4];
    // SAFETY: there is room for two values.
    assert_eq!(unsafe { demoCountUp(values.as_mut_ptr(), &mut 2) }, BAD_POINTER);
    assert_eq!(values, [1, 2, 0, 0]);
    // SAFETY: the array may be null.
    assert_eq!(unsafe { demoCountUp(ptr::null_mut(), &mut 2) }, BAD_POINTER);
}

#[test]
fn text_is_cut_between_characters_and_always_terminated() {
    let name = |capacity| {
        let mut text = [9; 5];
        // SAFETY: no capacity below is more than five.
        (unsafe { demoName(text.as_mut_ptr(), capacity) }, text)
    };
    assert_eq!(name(0), (BAD_POINTER, [9; 5]));
    assert_eq!(name(3), (OK, [b'a', 0, 9, 9, 9]));
    assert_eq!(name(4), (OK, [b'a', 0xc3, 0xa9, 0, 9]));
}

#[test]
fn a_panic_becomes_a_status() {
    // SAFETY: the quotient has a place to go.
    assert_eq!(unsafe { demoDivide(1, 0, &mut 0) }, PANICKED);
}

#[test]
fn a_call_is_traced_with_its_arguments_and_status() {
    // SAFETY: the quotient may be null.
    unsafe { demoDivide(6, 3, ptr::null_mut()) };
    assert_eq!(LAST_CALL.take(), "divide(dividend: 6, divisor: 3, quotient: 0x0) = 1");
}

#[test]
fn a_stub_names_itself_whatever_its_arguments() {
    // SAFETY: it takes no pointer.
    assert_eq!(unsafe { demoMissing(1, 2.0) }, NOT_SERVED);
    assert_eq!(LAST_CALL.take(), "missing() = 3");
}

#[test]
fn a_table_refuses_stale_foreign_and_null_handles() {
    let [table, other] = [1, 2].map(|kind| Table::<u64, Error>::new(kind, BAD_HANDLE));
    let add = |table: &Table<_, _>| Handle::from_bits(*table.insert(Handle::bits));
    let old = add(&table);
    table.remove(old).unwrap();
    let new = add(&table);
    assert_eq!(new.bits() as u32, old.bits() as u32, "the slot is reused");
    assert_eq!(*table.get(new).unwrap(), new.bits());
    for bad in [old, add(&other), Handle::NULL] {
        assert_eq!(table.get(bad), Err(Error(BAD_HANDLE)));
        assert_eq!(table.remove(bad), Err(Error(BAD_HANDLE)));
    }
}
