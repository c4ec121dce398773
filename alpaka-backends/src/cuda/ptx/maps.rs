//! Tensor maps, which describe buffers to the bulk copy engine.
//!
//! The driver makes one from a launch's arguments. Each is a further parameter, followed by one that says whether the driver could.

use alpaka_ir::{Error, Function, Result, TensorMap, Value};

/// The size of a tensor map.
pub const MAP_BYTES: usize = 128;

/// A parameter that holds a tensor map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapParam {
    /// Its form.
    pub map: TensorMap,
    /// The positions of the kernel's own parameters that are its operands.
    pub operands: Vec<usize>,
}

impl MapParam {
    /// For a statement whose operands start with the map's.
    pub(super) fn new(function: &Function, map: TensorMap, operands: &[Value]) -> Result<Self> {
        let position = |&operand: &Value| {
            let found = function
                .params
                .iter()
                .position(|&param| operand == param.into());
            found.ok_or_else(|| {
                Error::Internal("a tensor map of something that is no parameter".into())
            })
        };
        let operands = operands[..map.operands()].iter().map(position);
        Ok(Self {
            map,
            operands: operands.collect::<Result<_>>()?,
        })
    }
}

/// The parameters for so many, to follow the kernel's own.
pub(super) fn declare(count: usize) -> String {
    let pair = |nth| {
        format!(",\n\t.param .align 64 .b8 map{nth}[{MAP_BYTES}],\n\t.param .u32 has_map{nth}")
    };
    (0..count).map(pair).collect()
}
