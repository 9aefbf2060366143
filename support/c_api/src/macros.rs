//! The macros that define entry points, stubs and exported symbols.

/// Defines C entry points as associated functions of a type.
///
/// The header gives the type, with its generic parameters in square brackets, the library's
/// [`ApiError`](crate::ApiError), and a function to call before each body, which may refuse the call.
/// Each body returns `Result<(), Error>`. `fn a | b(..)` defines two entry points that are alike.
///
/// A pointer followed by `[length]` is an array, as in C. The length may use the other parameters,
/// and is evaluated only if the pointer is not null. In the body such a parameter is an
/// [`InArray`](crate::InArray) or an [`OutArray`](crate::OutArray).
///
/// ```text
/// c_api::implement! {
///     impl[] Api, error = Error, before = check_initialised;
///
///     fn demoSum(values: In<i32>[count], count: u32, sum: Out<i32>) {
///         sum.set(values.get()?.iter().sum())
///     }
/// }
/// ```
#[macro_export]
macro_rules! implement {
    (
        impl $generics:tt $owner:ty, error = $error:ty, before = $before:path;
        $(fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*
    ) => {
        $($crate::implement!(
            @each ($generics $owner, $error, $before) [$($name)+] ($($parameters)*) $body
        );)*
    };
    (@each $header:tt [$($name:ident)+] $parameters:tt $body:block) => {
        $($crate::implement!(@one $header $name $parameters $body);)+
    };
    (
        @one ([$($generics:tt)*] $owner:ty, $error:ty, $before:path) $name:ident
        ($($parameter:ident: $type:ty $([$length:expr])?),* $(,)?) $body:block
    ) => {
        impl<$($generics)*> $owner {
            #[allow(non_snake_case)]
            pub(crate) unsafe extern "system" fn $name(
                $($parameter: $type),*
            ) -> <$error as $crate::ApiError>::Status {
                let arguments =
                    &[$((stringify!($parameter), &$parameter as &dyn ::std::fmt::Debug)),*];
                $crate::call::<$error>(stringify!($name), arguments, || {
                    $before()?;
                    $($(
                        let length = || $crate::declared_length($length);
                        // SAFETY: the C caller promises the length that the signature declares.
                        let $parameter = unsafe { $parameter.with_length(length) };
                    )?)*
                    $body
                })
            }
        }
    };
}

/// Defines a function that fails with [`ApiError::not_served`](crate::ApiError::not_served).
///
/// It takes no parameters whatever the C header says. That is sound on x86-64, where the caller
/// removes the arguments. The last argument is the name to report, if that is not the function's own.
#[macro_export]
macro_rules! stub {
    ($error:ty, $function:ident) => {
        $crate::stub!($error, $function, stringify!($function));
    };
    ($error:ty, $function:ident, $name:expr) => {
        #[allow(non_snake_case)]
        extern "system" fn $function() -> <$error as $crate::ApiError>::Status {
            $crate::call($name, &[], || Err(<$error as $crate::ApiError>::not_served($name)))
        }
    };
}

/// Exports a symbol that does nothing but jump to a function.
///
/// The library itself refers only to the function. So another library that interposes the symbol,
/// such as a tracer, sees the program's calls and never gets between two of ours. The symbol is
/// an identifier, or after `as` a string.
#[macro_export]
macro_rules! export {
    (as $symbol:expr, $function:path) => {
        const _: () = {
            // SAFETY: the name belongs to the interface that this library serves, and the jump leaves
            // the arguments and the return address as they came.
            #[unsafe(export_name = $symbol)]
            #[unsafe(naked)]
            extern "system" fn jump() {
                ::std::arch::naked_asm!("jmp {}", sym $function)
            }
        };
    };
    ($symbol:ident = $function:path) => {
        // SAFETY: the name belongs to the interface that this library serves, and the jump leaves the
        // arguments and the return address as they came.
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        extern "system" fn $symbol() {
            ::std::arch::naked_asm!("jmp {}", sym $function)
        }
    };
}
