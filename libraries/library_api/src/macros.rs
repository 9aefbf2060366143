//! The macros that define and export entry points. They use the items that [`library!`](crate::library)
//! defines at the root of the calling crate.

#![allow(clippy::crate_in_macro_def)]

/// Starts a library, from its name and its statuses in the order of [`Library`](crate::Library). A
/// function of that trait may follow a semicolon.
#[macro_export]
macro_rules! library {
    ($name:literal, $($kind:ident: $status:ident),* $(,)? $(; $function:item)?) => {
        /// Holds the entry points.
        struct Api;

        impl $crate::Library for Api {
            const NAME: &str = $name;
            $(const $kind: $crate::Status = $crate::Status($crate::math_types::$status.0);)*
            $($function)?
        }

        type Error = $crate::Error<Api>;
        type Result<T = ()> = ::std::result::Result<T, Error>;
        type Out<'a, T> = $crate::c_api::Out<'a, T, Error>;
        #[allow(dead_code)]
        type In<'a, T> = $crate::c_api::In<'a, T, Error>;
        #[allow(dead_code)]
        type Number = $crate::Number<Api>;

        fn any_time() -> Result {
            Ok(())
        }

        /// Fails as a bad argument unless the condition holds. `otherwise` names that argument.
        fn valid(condition: bool, otherwise: &str) -> Result {
            if condition { Ok(()) } else { Err(Error::invalid(otherwise)) }
        }

        #[allow(dead_code)]
        fn supported(condition: bool, otherwise: &str) -> Result {
            if condition { Ok(()) } else { Err(Error::unsupported(otherwise)) }
        }

        #[allow(dead_code)]
        fn data_type(ty: $crate::math_types::cudaDataType_t) -> Result<$crate::kernels::Type> {
            let refusal = || Error::unsupported(format_args!("{} with data type {}", $name, ty.0));
            $crate::types::of_cuda(ty).ok_or_else(refusal)
        }
    };
}

/// Defines entry points, in the syntax of `c_api::implement!`.
#[macro_export]
macro_rules! implement {
    ($($functions:tt)*) => {
        $crate::c_api::implement! {
            impl[] crate::Api, error = crate::Error, before = crate::any_time;
            $($functions)*
        }
    };
}

/// Defines routines, each once for all its types and for both widths of integer.
///
/// Each name is followed by the letter of its element type, which the body finds in `call.ty`. The first
/// parameter stands for the handle, and is the library's `Call`. An `Int` is an `int`, or an `int64_t` in the
/// twin whose name ends in `_64`, and reaches the body as an `i64`. A `Real` or an `Element` is passed by value,
/// and reaches it in double precision. `narrow:` defines no twins, and `untyped:` has no letters either.
#[macro_export]
macro_rules! routines {
    (untyped: $(fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $($crate::routines!(@one ($($parameters)*) $body; $($name EX i32)+);)*
    };
    (narrow: $(fn $($name:ident: $ty:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $($crate::routines!(@one ($($parameters)*) $body; $($name $ty i32)+);)*
    };
    ($(fn $($name:ident: $ty:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $($crate::pastey::paste! {
            $crate::routines!(@one ($($parameters)*) $body; $($name $ty i32 [<$name _64>] $ty i64)+);
        })*
    };
    (@one $parameters:tt $body:block; $($name:ident $ty:tt $int:ident)+) => {
        #[allow(dead_code, clippy::too_many_arguments, clippy::useless_conversion)]
        const _: () = {
            type Int = i64;
            type Real = f64;
            type Element = $crate::types::Complex<f64>;
            $crate::routines!(@body routine $parameters $body);
            $($crate::routines!(@entry routine $name $ty $int $parameters);)+
        };
    };
    (@body $routine:ident ($call:pat, $($parameter:ident: $type:ty),* $(,)?) $body:block) => {
        fn $routine($call: &crate::call::Call, $($parameter: $type),*) -> crate::Result $body
    };
    (@entry $routine:ident $name:ident $ty:tt $int:ident ($call:pat, $($parameter:ident: $type:ty),* $(,)?)) => {
        const _: () = {
            type Int = $int;
            type Real = $crate::types::$ty::Real;
            type Element = $crate::types::$ty::Element;
            $crate::implement! {
                fn $name(handle: crate::handle::Handle, $($parameter: $type),*) {
                    let routine = |call: &_| $routine(call, $($parameter.into()),*);
                    crate::call::Call::run(handle, $crate::types::$ty, size_of::<Int>(), routine)
                }
            }
        };
    };
}

/// Defines narrow [`routines!`] for S, D, C and Z, whose names are the prefix, the letter and the rest.
/// In `orgqr / ungqr`, the part after the slash is the rest of the name for C and Z.
#[macro_export]
macro_rules! typed {
    ($prefix:ident: $(fn $($real:ident $(/ $complex:ident)?)|+ ($($parameters:tt)*) $body:block)*) => {
        $($crate::typed!(@each $prefix [$([$real $($complex)? $real])+] ($($parameters)*) $body);)*
    };
    (@each $prefix:ident [$([$real:ident $complex:ident $($_again:ident)?])+] $parameters:tt $body:block) => {
        $crate::pastey::paste! {
            $crate::routines!(@one $parameters $body; $(
                [<$prefix S $real>] S i32 [<$prefix D $real>] D i32
                [<$prefix C $complex>] C i32 [<$prefix Z $complex>] Z i32
            )+);
        }
    };
}

/// Exports each function of a library, as a symbol for the fronts to jump to.
///
/// Each name has a default in a trait. Rust prefers an inherent function of the same name, so `Api::name` is
/// the real function if there is one, and otherwise the stub.
#[macro_export]
macro_rules! exports {
    ($library:literal: $($name:ident)*) => {
        const _: () = {
            #[allow(dead_code)]
            trait Stubs {
                $($crate::c_api::stub!(crate::Error, $name);)*
            }

            impl Stubs for crate::Api {}

            $($crate::c_api::export!(
                as concat!("carmine_", $library, "_", stringify!($name)), crate::Api::$name
            );)*
        };
    };
}

/// Defines `Release<CUDA>` with the library's version in each release of CUDA, and exports the functions of it
/// that are listed.
///
/// Each release reports NVIDIA's last version that is known here, because programs refuse a library that is
/// older than their headers.
#[macro_export]
macro_rules! releases {
    ({ $($cuda:literal => $version:expr),* $(,)? } $exports:tt) => {
        struct Release<const CUDA: u32>;

        impl<const CUDA: u32> Release<CUDA> {
            /// The version as most libraries write it.
            const NUMBER: i32 = 1000 * Self::VERSION[0] + 100 * Self::VERSION[1] + Self::VERSION[2];
            const VERSION: [i32; 3] = match CUDA {
                $($cuda => $version,)*
                _ => unreachable!(),
            };
        }

        #[allow(dead_code)]
        const _: () = { $crate::c_api::implement! {
            impl[const CUDA: u32] Release<CUDA>, error = crate::Error, before = crate::any_time;

            fn number(version: crate::Out<i32>) {
                version.set(Self::NUMBER)
            }

            fn property(property: u32, value: crate::Out<i32>) {
                let part = Self::VERSION.get(property as usize);
                value.set(*part.ok_or_else(|| crate::Error::invalid("an unknown property"))?)
            }
        }};

        $($crate::releases!(@one $cuda $exports);)*
    };
    (@one $cuda:literal { $($library:literal $name:ident = $function:ident;)* }) => {
        $($crate::c_api::export!(
            as concat!("carmine_", $library, $cuda, "_", stringify!($name)), Release::<$cuda>::$function
        );)*
    };
}
