//! The fields and the subscripts of other crates' vectors and matrices.
//!
//! All of nalgebra's types are a [`Kind::Matrix`], whose field `0` has the columns. So a point, a quaternion or a `Unit` is
//! the very matrix that it wraps, and their `Deref` changes nothing. glam's types are plain structs.

use super::memory::array_len;
use super::tree::mismatch;
use super::{Flow, Layout, Place, Stage, Tree};
use crate::ir::{BinaryOp, Value};
use crate::twin::ast::Site;

/// The row and the column of a field such as `y`, `k` or `m23`.
fn position(name: &str) -> Option<[usize; 2]> {
    match *name.as_bytes() {
        [b'm', row, column] => Some([row, column].map(|digit| usize::from(digit - b'1'))),
        _ => Some(["xyzwab".find(name).or_else(|| "ijk".find(name))?, 0]),
    }
}

impl Stage {
    /// A field of a matrix, other than its columns.
    pub(super) fn matrix_field(&mut self, matrix: &Place, name: &str) -> Flow<Place> {
        match position(name) {
            _ if name == "data" || name == "coords" => Ok(matrix.clone()),
            Some(position) => self.matrix_item(matrix, position.map(Value::index)),
            None => mismatch(),
        }
    }

    /// `matrix[(row, column)]`, or `matrix[position]` with the columns one after another.
    pub(super) fn matrix_subscript(
        &mut self,
        matrix: &Place,
        index: &Tree,
        site: Site,
    ) -> Flow<Place> {
        let columns = self.field(matrix, "0")?;
        let first = self.item(&columns, Value::index(0))?;
        let [rows, count] = [array_len(&first)?, array_len(&columns)?];
        let position = match index.leaves()[..] {
            [row, column] => {
                self.check_index(&[row, column], &[rows, count].map(Value::index), site)?;
                [row, column]
            }
            [position] => {
                self.check_index(&[position], &[Value::index(rows * count)], site)?;
                if count == 1 {
                    [position, Value::index(0)]
                } else {
                    [BinaryOp::Rem, BinaryOp::Div]
                        .map(|op| self.ir.binary(op, position, Value::index(rows)))
                }
            }
            _ => return mismatch(),
        };
        self.matrix_item(matrix, position)
    }

    fn matrix_item(&mut self, matrix: &Place, [row, column]: [Value; 2]) -> Flow<Place> {
        let columns = self.field(matrix, "0")?;
        let column = self.item(&columns, column)?;
        self.item(&column, row)
    }
}

/// One of glam's vectors, as an array of its components.
pub(super) fn components(vector: &Place) -> Flow<Place> {
    match vector {
        Place::Value(record) => Ok(Place::Value(Tree::Array(record.parts().cloned().collect()))),
        Place::Memory(pointer) if let Layout::Record(record) = &pointer.layout => {
            let layout = Layout::Array(record.fields[0].2.clone().into(), record.fields.len());
            Ok(Place::Memory(pointer.part(pointer.address, &layout)))
        }
        Place::Memory(_) => mismatch(),
    }
}
