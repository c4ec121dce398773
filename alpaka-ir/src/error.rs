//! What can go wrong.

use crate::ApiKind;
use std::fmt;
use std::panic::Location;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of the library. Its message names the thing, the values and the way out.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A back end is not compiled in, its driver does not start, or it lacks the device asked for.
    #[non_exhaustive]
    Unavailable {
        /// The back end.
        api: ApiKind,
        /// Why, and what to do.
        reason: String,
    },
    /// A value given to the library makes no sense, such as a length that does not match a shape.
    Invalid(String),
    /// Memory could not be allocated.
    #[non_exhaustive]
    Allocation {
        /// The size that was asked for.
        what: String,
        /// The device's name.
        device: String,
        /// What refused it.
        reason: String,
    },
    /// A kernel does something that kernels cannot do, or needs more than the device has.
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// What it does or needs, with the source line where there is one.
        reason: String,
    },
    /// A check failed while a kernel ran.
    Fault(Box<Fault>),
    /// Work read a buffer that holds the output of work that failed, for this reason.
    Spoiled(Box<Error>),
    /// Work on the host failed, such as a host function or a user event.
    #[non_exhaustive]
    Host {
        /// Which, with its own message.
        reason: String,
    },
    /// Several pieces of a queue's work failed, each in its own way. The oldest is first.
    Several(Vec<Error>),
    /// A call into a driver failed.
    #[non_exhaustive]
    Driver {
        /// The back end.
        api: ApiKind,
        /// The driver's function.
        call: &'static str,
        /// The driver's name for the code, and its log if it gave one.
        reason: String,
    },
    /// A bug in this library.
    Internal(String),
}

impl Error {
    /// The first fault behind this error, also where it is one of several or has spoiled a buffer.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) => Some(fault),
            Self::Spoiled(cause) => cause.fault(),
            Self::Several(errors) => errors.iter().find_map(Self::fault),
            _ => None,
        }
    }
}

#[doc(hidden)]
impl Error {
    pub fn unavailable(api: ApiKind, reason: impl Into<String>) -> Self {
        Self::Unavailable {
            api,
            reason: reason.into(),
        }
    }

    pub fn unsupported(kernel: &str, reason: impl Into<String>) -> Self {
        Self::Unsupported {
            kernel: kernel.into(),
            reason: reason.into(),
        }
    }

    pub fn allocation(what: String, device: &str, reason: String) -> Self {
        Self::Allocation {
            what,
            device: device.into(),
            reason,
        }
    }

    pub fn host(reason: String) -> Self {
        Self::Host { reason }
    }

    /// One error for all of these, if there are any.
    pub fn gather(mut errors: Vec<Self>) -> Result<()> {
        match errors.len() {
            0 | 1 => errors.pop().map_or(Ok(()), Err),
            _ => Err(Self::Several(errors)),
        }
    }

    pub fn driver(api: ApiKind, call: &'static str, reason: impl Into<String>) -> Self {
        Self::Driver {
            api,
            call,
            reason: reason.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable { api, reason } => write!(f, "{api} is not available: {reason}"),
            Self::Invalid(reason) | Self::Host { reason } => f.write_str(reason),
            Self::Allocation {
                what,
                device,
                reason,
            } => write!(f, "cannot allocate {what} on {device}: {reason}"),
            Self::Unsupported { kernel, reason } => {
                write!(f, "kernel `{kernel}` cannot run: {reason}")
            }
            Self::Fault(fault) => fault.fmt(f),
            Self::Spoiled(cause) => write!(
                f,
                "a buffer holds the output of work that failed; overwrite it, or call `Queue::clear_error`. The cause: {cause}"
            ),
            Self::Several(errors) => {
                write!(f, "{} errors:", errors.len())?;
                errors.iter().try_for_each(|error| write!(f, "\n- {error}"))
            }
            Self::Driver { api, call, reason } => write!(f, "{api}: {call} failed: {reason}"),
            Self::Internal(reason) => write!(f, "bug in alpaka, please report it: {reason}"),
        }
    }
}

impl std::error::Error for Error {}

// `main` and `unwrap` print an error with `Debug`, and their readers want the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A failed check in a kernel: a bad index, a division by zero, an assertion. On Sim it may also be
/// what the checker found, such as a data race.
///
/// Where several threads fail, this is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel's name.
    pub kernel: String,
    /// The place in the source.
    pub location: &'static Location<'static>,
    /// For a race, the place of the other access. For threads that wait in vain, where the others wait.
    pub other_location: Option<&'static Location<'static>>,
    /// What failed, with the values.
    pub message: String,
    /// The block in the grid.
    pub block: Vec<usize>,
    /// The thread in the block.
    pub thread: Vec<usize>,
}

impl Fault {
    #[doc(hidden)]
    pub fn new(
        kernel: &str,
        location: &'static Location<'static>,
        message: String,
        [block, thread]: [Vec<usize>; 2],
    ) -> Self {
        Self {
            kernel: kernel.into(),
            location,
            other_location: None,
            message,
            block,
            thread,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "kernel `{}` faulted at {}: {} (block {:?}, thread {:?})",
            self.kernel, self.location, self.message, self.block, self.thread
        )
    }
}

impl std::error::Error for Fault {}
