//! Tests atomic operations in every address space, by checking that the values which the threads
//! saw fit some serial order.

use std::any::type_name;

use crate::support::{
    hip::{Buffer, kernels},
    rows::{Value, random},
};

kernels!("atomic.hip");

/// Two waves, the second of them partial.
const THREADS: usize = 40;

/// Checks that the threads' operations can be put in an order in which each sees what the one
/// before left, from the cell's first value to its last.
fn check_on<T: Value>(operands: &[T], operation: &str, apply: impl Fn(T, T) -> T) {
    let (first, operands) = (operands[0], &operands[1..=THREADS]);
    for space in ["global", "flat", "shared"] {
        let kernel = format!("{space}_{operation}_{}", type_name::<T>());
        let (cell, input) = (Buffer::from(&[first]), Buffer::from(operands));
        let seen = Buffer::<T>::fresh(THREADS);
        let arguments = [cell.address(), input.address(), seen.address()];
        KERNELS.launch(&kernel, 1, THREADS as u32).run(&arguments);
        let steps = seen.read().into_iter().zip(operands).map(|(old, &x)| (old, apply(old, x)));
        let mut steps: Vec<_> = steps.collect();
        // Hierholzer's algorithm finds a path that takes every step once, backwards.
        let (mut stack, mut path) = (vec![first], Vec::new());
        while let Some(&at) = stack.last() {
            match steps.iter().position(|step| step.0 == at) {
                Some(step) => stack.push(steps.swap_remove(step).1),
                None => path.extend(stack.pop()),
            }
        }
        assert_eq!(steps, [], "{kernel} saw values that the cell never had");
        assert_eq!(cell.read(), [path[0]], "{kernel}");
        let sorted = |values: Vec<T>| {
            let mut values: Vec<_> = values.iter().map(|value| format!("{value:?}")).collect();
            values.sort();
            values
        };
        assert_eq!(sorted(seen.read()), sorted(path.split_off(1)), "{kernel} lost an update");
    }
}

fn check<T: Value>(operation: &str, apply: impl Fn(T, T) -> T) {
    check_on(&random().take(THREADS + 1).collect::<Vec<_>>(), operation, apply);
}

macro_rules! integers {
    ($($U:ident $I:ident,)*) => {$(
        #[test]
        fn $U() {
            check("add", $U::wrapping_add);
            check("sub", $U::wrapping_sub);
            check::<$U>("and", |old, x| old & x);
            check::<$U>("or", |old, x| old | x);
            check::<$U>("xor", |old, x| old ^ x);
            check("min", <$U as Ord>::min);
            check("max", <$U as Ord>::max);
            check("min", <$I as Ord>::min);
            check("max", <$I as Ord>::max);
            check::<$U>("exchange", |_, x| x);
            check::<$U>("swap_loop", |old, x| old.wrapping_mul(3).wrapping_add(x));
            let limits: Vec<$U> = (0..=THREADS as $U).map(|n| 3 + n % 4).collect();
            check_on(&limits, "increment", |old, x| if old >= x { 0 } else { old + 1 });
            check_on(&limits, "decrement", |old, x| if old == 0 || old > x { x } else { old - 1 });
        }
    )*};
}

integers!(u32 i32, u64 i64,);

#[test]
fn floats_and_halves() {
    let singles: Vec<f32> = random::<i16>().map(|n| f32::from(n) / 7.0).take(THREADS + 1).collect();
    check_on(&singles, "add", |old, x| old + x);
    check_on(&singles, "native_add", |old, x| old + x);
    check_on(&singles, "min", f32::min);
    check_on(&singles, "max", f32::max);
    check_on(&singles.into_iter().map(f64::from).collect::<Vec<_>>(), "add", |old, x| old + x);
    check("add", u16::wrapping_add);
}

#[test]
fn workgroups_on_different_cores_lose_no_update() {
    let (in_device, in_host) = (Buffer::from(&[0u32; 2][..]), Buffer::pinned(&[0u64]));
    KERNELS.launch("count", 2000, 128).run(&[in_device.address(), in_host.address()]);
    assert_eq!(in_device.read(), [2000 * 64; 2]);
    assert_eq!(in_host.read(), [2000 * (0..128).sum::<u64>()]);
}
