//! The bytes of one element as another.

use super::tree::mismatch;
use super::{Flow, Layout, Place, Stage, Tree};
use crate::ir::{BinaryOp, Op, Type, Value};

/// The scalars of a value, each with its offset, in the order of those.
type Leaves = Vec<(usize, Value)>;

impl Stage {
    /// `value`, which lies in memory as `from`, read as `to`. Both hold only numbers, and padding gives zeros.
    pub fn reinterpret(&mut self, value: &Tree, from: &Layout, to: &Layout) -> Flow<Tree> {
        let mut leaves = Vec::new();
        self.collect_leaves(Place::Value(value.clone()), from, 0, &mut leaves)?;
        leaves.sort_by_key(|leaf| leaf.0);
        self.assemble(&leaves, to, 0)
    }

    fn collect_leaves(
        &mut self,
        place: Place,
        layout: &Layout,
        offset: usize,
        leaves: &mut Leaves,
    ) -> Flow<()> {
        self.spend()?;
        let place = self.referent(place)?;
        match layout {
            Layout::Scalar(_) => leaves.push((offset, self.read(&place)?.scalar()?)),
            Layout::Record(record) => {
                for (name, within, layout) in &record.fields {
                    let field = self.field(&place, name)?;
                    self.collect_leaves(field, layout, offset + within, leaves)?;
                }
            }
            Layout::Array(layout, len) => {
                for nth in 0..*len {
                    let item = self.item(&place, Value::index(nth))?;
                    self.collect_leaves(item, layout, offset + nth * layout.size(), leaves)?;
                }
            }
            _ => return mismatch(),
        }
        Ok(())
    }

    fn assemble(&mut self, leaves: &Leaves, layout: &Layout, offset: usize) -> Flow<Tree> {
        self.spend()?;
        Ok(match layout {
            &Layout::Scalar(ty) => self.number_at(leaves, ty, offset).into(),
            Layout::Record(record) => {
                let fields = (record.fields.iter()).map(|(name, within, layout)| {
                    Ok((
                        name.clone(),
                        self.assemble(leaves, layout, offset + within)?,
                    ))
                });
                Tree::Record(record.kind, fields.collect::<Flow<_>>()?)
            }
            Layout::Array(layout, len) => {
                let items = (0..*len)
                    .map(|nth| self.assemble(leaves, layout, offset + nth * layout.size()));
                Tree::Array(items.collect::<Flow<_>>()?)
            }
            _ => return mismatch(),
        })
    }

    /// The number at `offset`, from the leaves that overlap it.
    fn number_at(&mut self, leaves: &Leaves, ty: Type, offset: usize) -> Value {
        let (ir, word) = (&mut self.ir, ty.unsigned());
        let first = leaves.partition_point(|(start, leaf)| start + leaf.ty().size() <= offset);
        let mut bits = Value::of(word, 0);
        for &(start, leaf) in leaves[first..]
            .iter()
            .take_while(|leaf| leaf.0 < offset + ty.size())
        {
            let [dropped, raised] = [offset.saturating_sub(start), start.saturating_sub(offset)]
                .map(|bytes| Value::of(Type::U32, 8 * bytes as u64));
            let own = ir.op(leaf.ty().unsigned(), Op::Bitcast(leaf));
            let part = ir.binary(BinaryOp::Shr, own, dropped);
            let part = ir.cast(part, word);
            let part = ir.binary(BinaryOp::Shl, part, raised);
            bits = ir.binary(BinaryOp::Or, bits, part);
        }
        ir.op(ty, Op::Bitcast(bits))
    }
}
