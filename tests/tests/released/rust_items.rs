//! The public Rust items of each release.
//!
//! A release's `rust.rs` lists its items with their signatures, as calls of the macros below. Each
//! macro expands to code that uses its item as a dependent crate could. That code is type-checked
//! and never run, so a removed or changed item shows as an error in compiling this suite.
//!
//! Square brackets hold the generic parameters of the line.

#![allow(warnings, unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]

use crate::listing;

/// Stands for a value of any type.
fn any<T>() -> T {
    unreachable!("this code is only type-checked")
}

/// Constants and statics of one type.
macro_rules! constants {
    ($type:ty: $($name:path),*) => {
        const _: fn() = || { $(let _: *const $type = &$name as &_;)* };
    };
}

/// A type alias, which must still mean the same type.
macro_rules! alias {
    ([$($generics:tt)*] $name:ty = $type:ty) => {
        const _: () = {
            fn check<$($generics)*>(value: *mut $name) -> *mut $type { value }
        };
    };
}

/// A function or a method, with `const` and `unsafe` after the brackets.
macro_rules! function {
    (
        $name:path: [$($generics:tt)*] $($qualifier:ident)*
        ($($parameter:ident: $type:ty),*) $(-> $result:ty)?
    ) => {
        const _: () = {
            $($qualifier)* fn check<$($generics)*>($($parameter: $type),*) $(-> $result)? {
                $name($($parameter),*)
            }
        };
    };
}

/// The public fields of a struct or a union. Unless `..` follows, the struct has no others, so a
/// program can build it from them.
macro_rules! fields {
    ([$($generics:tt)*] $name:ty { $($field:tt: $type:ty),* } ..) => {
        const _: () = {
            unsafe fn check<$($generics)*>(value: $name) {
                $(let _: *const $type = &raw const value.$field;)*
            }
        };
    };
    ([$($generics:tt)*] $name:ident $(<$($argument:tt),*>)? { $($field:tt: $type:ty),* }) => {
        const _: () = {
            fn check<$($generics)*>() -> $name $(<$($argument),*>)? {
                $name { $($field: any::<$type>()),* }
            }
        };
    };
}

/// The variants of an enum. Unless `..` follows, it has no others, so a program can match them all.
macro_rules! variants {
    (
        [$($generics:tt)*] $name:ident $(<$($argument:tt),*>)?
        { $($variant:ident $(($($part:ty),*))? $({ $($field:ident: $type:ty),* })?),* }
        $($is_open:tt)?
    ) => {
        const _: () = {
            fn check<$($generics)*>(mut value: $name $(<$($argument),*>)?) {
                $(value = $name::$variant $(($(any::<$part>()),*))? $({ $($field: any::<$type>()),* })?;)*
                match value {
                    $($name::$variant { .. } => {})*
                    $(_ => _ = $is_open,)?
                }
            }
        };
    };
}

/// Types that implement all of some traits.
macro_rules! implements {
    ($generics:tt $traits:tt for $($type:ty),*) => { $(implements!(@one $generics $traits $type);)* };
    (@one [$($generics:tt)*] ($($traits:tt)*) $type:ty) => {
        const _: () = {
            fn check<$($generics)*>(value: $type) -> impl $($traits)* { value }
        };
    };
}

/// A trait, which a program can implement with exactly these methods. The brackets may hold `unsafe`.
macro_rules! implementable {
    ([$($safety:ident)?] $name:path { $($($qualifier:ident)* ($($parameters:tt)*) $(-> $result:ty)?;)* }) => {
        const _: () = {
            struct Implementor;
            $($safety)? impl $name for Implementor {
                $($($qualifier)* ($($parameters)*) $(-> $result)? { any() })*
            }
        };
    };
}

macro_rules! releases {
    ($($module:ident = $commit:literal,)*) => {
        $(mod $module {
            use std::{ffi::*, fmt::Debug, hash::Hash};

            use super::any;

            include!(concat!($commit, "/rust.rs"));
        })*
        const COMMITS: &[&str] = &[$($commit),*];
    };
}

releases! {
    first = "cd38232",
}

#[test]
fn the_items_of_every_release_are_compiled() {
    for release in listing::releases() {
        let is_listed = COMMITS.iter().any(|commit| release.ends_with(commit));
        assert!(is_listed, "{} is missing from `releases!`", release.display());
    }
}
