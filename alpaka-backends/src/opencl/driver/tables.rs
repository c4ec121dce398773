//! Moves a kernel's constant tables to a buffer when they are too many for constant memory.

use super::discovery::DeviceId;
use super::ffi::{self, cl_uint, cl_ulong};
use alpaka_ir::{Function, Op, Reg, Result, Space, Stmt, Type, Value};

/// What OpenCL promises. A device with more would still take long to compile it.
const CONSTANT_BYTES: usize = 64 << 10;

/// What a kernel's tables may take of a device's constant memory.
#[derive(Clone, Copy)]
pub struct Room {
    bytes: usize,
    tables: usize,
}

impl Room {
    pub fn of(device: DeviceId) -> Result<Self> {
        let bytes: cl_ulong = device.value(ffi::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?;
        Ok(Self {
            // The compiler keeps its own constants there too.
            bytes: (bytes as usize).min(CONSTANT_BYTES) / 2,
            tables: device.value::<cl_uint>(ffi::CL_DEVICE_MAX_CONSTANT_ARGS)? as usize,
        })
    }

    pub fn holds(self, function: &Function) -> bool {
        let tables = function
            .regions
            .iter()
            .filter(|region| region.space == Space::Table);
        tables.count() <= self.tables && function.bytes_in(Space::Table) <= self.bytes
    }
}

/// Makes the function read its tables through a new last parameter, and gives the bytes for that.
pub fn move_to_buffer(function: &mut Function) -> Vec<u8> {
    let (mut bytes, mut places) = (Vec::new(), Vec::new());
    for region in std::mem::take(&mut function.regions) {
        if region.space == Space::Table {
            bytes.resize(bytes.len().next_multiple_of(region.align), 0);
            places.push(Place::Buffer(bytes.len()));
            bytes.extend(region.bytes);
        } else {
            places.push(Place::Region(function.regions.len()));
            function.regions.push(region);
        }
    }
    let buffer = function.reg(Type::Ptr(Space::ReadOnly));
    function.params.push(buffer);
    redirect(&mut function.body, buffer, &places);
    bytes
}

/// Where a region is now.
enum Place {
    /// At this offset.
    Buffer(usize),
    /// At this index.
    Region(usize),
}

fn redirect(body: &mut [Stmt], buffer: Reg, places: &[Place]) {
    let retype = |ty: &mut Type| {
        if *ty == Type::Ptr(Space::Table) {
            *ty = buffer.ty;
        }
    };
    for stmt in body {
        stmt.operands_mut(|value| {
            if let Value::Reg(reg) = value {
                retype(&mut reg.ty);
            }
        });
        if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = stmt {
            retype(&mut var.ty);
        }
        if let Stmt::Let(reg, op) = stmt {
            retype(&mut reg.ty);
            if let Op::Address(region) = op {
                match places[region.0] {
                    Place::Region(index) => region.0 = index,
                    Place::Buffer(offset) => {
                        *op = Op::Offset {
                            base: buffer.into(),
                            index: Value::index(offset),
                            stride: Value::index(1),
                            confined: false,
                        }
                    }
                }
            }
        }
        stmt.bodies_mut()
            .for_each(|body| redirect(body, buffer, places));
    }
}
