//! Everything that the macros' output names, but for a kernel's launch. It is no part of the API.

pub use crate::ir::{Type, Value};
pub use crate::lang::clone::DataMethods;
pub use crate::lang::closure::{Captures, HostClosure, host_closure};
pub use crate::lang::compare::{DevicePartialEq, DevicePartialOrd};
pub use crate::lang::convert::{
    DeviceDefault, DeviceFrom, DeviceInto, DeviceTryFrom, DeviceTryInto,
};
pub use crate::lang::enums::{self, Enum};
pub use crate::lang::free::{self, same_function};
pub use crate::lang::iter::{
    DeviceDoubleEndedIterator, DeviceExactSizeIterator, DeviceIntoIterator, DeviceIterator,
    DeviceProduct, DeviceSum, GenericClone, iterate,
};
pub use crate::lang::lacking::{Absent, NoDeviceFunction};
pub use crate::lang::ops::*;
pub use crate::lang::order::{DeviceOrd, HasNoDeviceOrd, Ordered};
pub use crate::lang::result::{FromResidual, Try};
pub use crate::lang::subscripts::{DeviceIndex, DeviceIndexMut, Own, OwnPlace, Subscripts};
pub use crate::lang::{Atomics, Data, Element, End, Param, Params, Primitive, Struct, Words};
pub use crate::lang::{Float, Int, NumCastMethods, Scalar};
pub use crate::lang::{lookup, tables};
pub use crate::native::{
    At, Blame, FieldOf, Indexed, IndexedMut, KernelBody, Slot, Thread, replace_caller_checks,
};
pub use crate::stage::enums::Variant;
pub use crate::stage::{Floats, Kind, Layout, Stage, Tree};
pub use crate::twin::named::{AsPlain, NoFunction};
pub use crate::twin::probe::Probe;
pub use crate::twin::{Call, Callee, Hole, Link, Receiver, Twin, ast};

pub use crate::lang::{View, ViewMut};
pub use alpaka_macros::{check_lookup, device, device_closure, kernel};

/// The traits whose methods a body may call without importing them.
pub mod methods {
    pub use crate::lang::arrays::ArrayMethods as _;
    pub use crate::lang::bytes::Bytes as _;
    pub use crate::lang::characters::{Ascii as _, CharMethods as _};
    pub use crate::lang::clone::{DataMethods as _, ReferenceMethods as _};
    pub use crate::lang::compare::{DevicePartialEq as _, DevicePartialOrd as _};
    pub use crate::lang::complex::{
        arithmetic::ComplexArithmetic as _, functions::ComplexFunctions as _,
    };
    pub use crate::lang::control_flow::ControlFlowMethods as _;
    pub use crate::lang::convert::{
        DeviceDefault as _, DeviceFrom as _, DeviceInto as _, DeviceTryFrom as _,
        DeviceTryInto as _, ElementMethods as _,
    };
    pub use crate::lang::duration::DurationMethods as _;
    #[cfg(feature = "half")]
    pub use crate::lang::halves::Half as _;
    pub use crate::lang::int_rare::RareIntMethods as _;
    #[cfg(feature = "glam")]
    pub use crate::lang::linear::glam::methods::*;
    #[cfg(feature = "nalgebra")]
    pub use crate::lang::linear::nalgebra::methods::*;
    pub use crate::lang::math::Elementary as _;
    pub use crate::lang::order::{Cmp as _, OrdMethods as _, OrderingMethods as _};
    pub use crate::lang::result::{
        NestedResultMethods as _, ResultMethods as _, ResultOfOptionMethods as _,
        ResultOfReferenceMethods as _,
    };
    pub use crate::lang::slices::{
        ChunkMethods as _, NestedSliceMethods as _, SearchMethods as _, SliceMethods as _,
        SortMethods as _,
    };
    pub use crate::lang::subscripts::{Linked as _, Mixed as _};
    pub use crate::lang::text::{ByteSliceMethods as _, TextMethods as _};
    pub use crate::lang::wide::WideMethods as _;
    pub use crate::lang::wrappers::{
        NonZeroMethods as _, ReverseMethods as _, WrappingMethods as _,
    };

    pub use crate::lang::iter::methods::*;
    pub use crate::lang::lacking::methods::*;
    pub use crate::lang::ops::methods::*;
    pub use crate::lang::option::{
        BoolMethods as _, NestedOptionMethods as _, OptionMethods as _, OptionOfPairMethods as _,
        OptionOfReferenceMethods as _, OptionOfResultMethods as _,
    };
    pub use crate::lang::{
        Acc as _, BlockOps as _, Cast as _, Float as _, FloatConstants as _, Int as _, Scalar as _,
        TileOps as _, WarpOps as _,
    };
    pub use crate::native::{Indexed as _, IndexedMut as _, Reference as _, ReferenceMut as _};
    pub use crate::twin::probe::{
        GivesConstant as _, GivesOtherOption as _, GivesTable as _, HasIndexMut as _,
        HasNoIndexMut as _, IsConstant as _, IsData as _, IsNoConstant as _, IsNoData as _,
        IsOtherSubscript as _, IsOwnSubscript as _,
    };
}

/// A place to put an attribute on a closure, which stable Rust allows only among arguments.
#[inline(always)]
pub fn closure<F>(closure: F) -> F {
    closure
}
