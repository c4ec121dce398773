//! Everything that the macros' output names. It is no part of the API.

pub use crate::host::{Arg, Arguments, Kernel, Launch};
pub use crate::ir::{Type, Value};
pub use crate::lang::clone::DataMethods;
pub use crate::lang::closure::{Captures, HostClosure, host_closure};
pub use crate::lang::compare::{DevicePartialEq, DevicePartialOrd};
pub use crate::lang::convert::{DeviceDefault, DeviceFrom};
pub use crate::lang::enums::{self, Enum};
pub use crate::lang::free::{self, same_function};
pub use crate::lang::iter::Iterable;
pub use crate::lang::lacking::{Absent, NoDeviceFunction};
pub use crate::lang::lookup;
pub use crate::lang::ops::*;
pub use crate::lang::{Data, Element, End, Param, Params, Primitive, Struct, Words};
pub use crate::native::{Blame, FieldOf, KernelBody, Slot, Thread, replace_caller_checks};
pub use crate::stage::{Floats, Kind, Layout, Stage, Tree};
pub use crate::twin::{Call, Callee, Hole, Link, Probe, Receiver, Twin, ast};

pub use alpaka_macros::check_lookup;

/// The traits whose methods a body may call without importing them.
pub mod methods {
    pub use crate::lang::arrays::{ArrayMethods as _, WholeArrayMethods as _};
    pub use crate::lang::clone::{DataMethods as _, ReferenceMethods as _};
    pub use crate::lang::compare::{DevicePartialEq as _, DevicePartialOrd as _};
    pub use crate::lang::complex::{
        arithmetic::ComplexArithmetic as _, functions::ComplexFunctions as _,
    };
    pub use crate::lang::convert::{
        DeviceDefault as _, DeviceFrom as _, DeviceInto as _, ElementMethods as _,
    };
    #[cfg(feature = "half")]
    pub use crate::lang::halves::Half as _;
    pub use crate::lang::math::Elementary as _;

    pub use crate::lang::iter::{Adaptors as _, Consumers as _, IntoIter as _, RangeMethods as _};
    pub use crate::lang::lacking::methods::*;
    pub use crate::lang::ops::methods::*;
    pub use crate::lang::option::{BoolMethods as _, OptionMethods as _, ResultMethods as _};
    pub use crate::lang::{
        Acc as _, BlockOps as _, Cast as _, Float as _, Int as _, Scalar as _, WarpOps as _,
    };
    pub use crate::native::{Indexed as _, IndexedMut as _, Reference as _, ReferenceMut as _};
    pub use crate::twin::{IsConstant as _, IsNoConstant as _};
}

/// A place to put an attribute on a closure, which stable Rust allows only among arguments.
#[inline(always)]
pub fn closure<F>(closure: F) -> F {
    closure
}

/// Pushes an argument whose type is that of its parameter, and has no name.
pub fn push_self<'a, T: Arg<'a, T>>(argument: T, arguments: &mut Arguments<'a>) {
    argument.__push(arguments);
}
