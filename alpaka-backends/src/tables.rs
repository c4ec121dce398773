//! Constant tables, which PTX and OpenCL C initialise in the same words.

use alpaka_ir::{Region, Space};

/// Each table among `regions`, as what `declaration` gives for it and its bytes.
pub fn define(regions: &[Region], declaration: fn(usize, &Region) -> String) -> String {
    let mut text = String::new();
    for (id, region) in regions.iter().enumerate() {
        if region.space == Space::Table {
            let bytes: Vec<_> = region.bytes.iter().map(u8::to_string).collect();
            text += &format!(
                "{} = {{{}}};\n\n",
                declaration(id, region),
                bytes.join(", ")
            );
        }
    }
    text
}
