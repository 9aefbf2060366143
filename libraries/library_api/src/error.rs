//! A library's errors. A status alone does not say which argument was wrong, so an error also has a message,
//! which is printed once.

use std::{fmt::Display, marker::PhantomData};

use cuda_types::CUDA_ERROR_OUT_OF_MEMORY;

/// A value of the library's own enum. Zero is success in all of them.
#[repr(transparent)]
#[derive(Debug, Clone, Copy)]
pub struct Status(pub u32);

/// A library's name, and its status for each kind of failure.
pub trait Library {
    const NAME: &str;
    const INVALID: Status;
    const UNSUPPORTED: Status;
    const NO_MEMORY: Status;
    const NO_GPU: Status;
    const FAILED: Status;
    const INTERNAL: Status;

    /// Sees the status and the message of each call that fails, and gives the status that the program gets.
    fn report(status: Status, _message: Option<&str>) -> Status {
        status
    }
}

pub struct Error<L> {
    status: Status,
    message: Option<String>,
    library: PhantomData<fn() -> L>,
}

impl<L: Library> Error<L> {
    pub fn new(status: u32, message: impl Display) -> Self {
        Self { message: Some(message.to_string()), ..Status(status).into() }
    }

    /// An argument is wrong, and the manual has this status for it.
    pub fn given(status: u32, what: impl Display) -> Self {
        Self::new(status, format_args!("{} was given {what}", L::NAME))
    }

    pub fn invalid(what: impl Display) -> Self {
        Self::given(L::INVALID.0, what)
    }

    pub fn unsupported(what: impl Display) -> Self {
        Self::new(L::UNSUPPORTED.0, format_args!("{what} is not supported"))
    }

    /// The thread's context, in which a new handle is to work.
    pub fn context() -> Result<kernels::Context, Self> {
        kernels::Context::current().map_err(|error| {
            Self::new(L::NO_GPU.0, format_args!("{} cannot start: {error}", L::NAME))
        })
    }

    pub fn check_address(address: u64, alignment: u32) -> Result<(), Self> {
        match address {
            0 => Err(Self::invalid("a null pointer")),
            _ if address.is_multiple_of(alignment.into()) => Ok(()),
            _ => Err(Self::invalid("a pointer that is not aligned for its type")),
        }
    }
}

impl<L: Library> c_api::ApiError for Error<L> {
    type Status = Status;

    const SUCCESS: Status = Status(0);
    const BAD_POINTER: Status = L::INVALID;
    const PANICKED: Status = L::INTERNAL;

    fn not_served(function: &str) -> Self {
        Self::unsupported(function)
    }

    fn into_reported_status(self) -> Status {
        L::report(
            self.status,
            self.message.as_deref().inspect(|message| c_api::print_once(message)),
        )
    }

    fn trace(call: impl Display, status: Status) {
        log::trace!(target: L::NAME, "{call} = {}", status.0);
    }
}

impl<L> From<Status> for Error<L> {
    fn from(status: Status) -> Self {
        Self { status, message: None, library: PhantomData }
    }
}

impl<L: Library> From<kernels::Error> for Error<L> {
    fn from(error: kernels::Error) -> Self {
        let status = match &error {
            kernels::Error::Driver(it) if it.code == CUDA_ERROR_OUT_OF_MEMORY => L::NO_MEMORY,
            kernels::Error::Driver(_) => L::FAILED,
            kernels::Error::TooLarge => L::UNSUPPORTED,
            _ => L::NO_GPU,
        };
        Self::new(status.0, format_args!("in {}, {error}", L::NAME))
    }
}
