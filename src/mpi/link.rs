//! Sending, receiving and reducing.

use super::rsmpi::collective::{CommunicatorCollectives, Operation, SystemOperation};
use super::rsmpi::datatype::{Equivalence, SystemDatatype};
use super::rsmpi::topology::{Process, SimpleCommunicator};
use super::rsmpi::traits::{Communicator, Destination, Source};
use super::rsmpi::{Rank, Tag};
use super::wire::{Wire, takes_device_pointers};
use crate::reduce::Subtotal;
use crate::{BufferMut, BufferRef, Data, Element, Error, Queue, Result, Scalar};
use alpaka_frontend::lang::Words;
use std::fmt;

/// The largest tag that every MPI takes.
const MOST_TAG: Tag = 32767;

/// A communicator, and the queue that moves its messages to and from a device.
///
/// Each call takes a buffer or any part of one, and comes after the work that it would race with. It returns when MPI has
/// finished; the copy into a buffer may then still be queued.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub(super) communicator: &'a SimpleCommunicator,
    pub(super) queue: &'a Queue,
}

impl<'a> Link<'a> {
    /// Joins the two. It sends nothing.
    pub fn new(communicator: &'a SimpleCommunicator, queue: &'a Queue) -> Self {
        Self {
            communicator,
            queue,
        }
    }

    /// Whether MPI is given the device's own memory, as it is built and set up to take that. If not, it gets pinned memory.
    pub fn passes_device_pointers(&self) -> bool {
        takes_device_pointers(self.queue)
    }

    fn peer(&self, rank: Rank, tag: Tag) -> Result<Process<'a>> {
        let size = self.communicator.size();
        if !(0..size).contains(&rank) || !(0..=MOST_TAG).contains(&tag) {
            return Err(Error::Invalid(format!(
                "rank {rank} and tag {tag} must be within 0..{size} and 0..={MOST_TAG}"
            )));
        }
        Ok(self.communicator.process_at_rank(rank))
    }

    fn packed<T: Element, const D: usize>(&self, data: BufferRef<'_, T, D>) -> Result<Wire<T>> {
        let mut wire = Wire::new(self.queue, data.len())?;
        self.queue.copy(data, &mut wire.0).map(|()| wire)
    }

    /// Sends the elements as bytes, the last index fastest.
    pub fn send<'b, T: Element, const D: usize>(
        &self,
        data: impl Into<BufferRef<'b, T, D>>,
        to: Rank,
        tag: Tag,
    ) -> Result<()> {
        self.peer(to, tag)?
            .send_with_tag(&self.packed(data.into())?.outgoing(self.queue)?, tag);
        Ok(())
    }

    /// Receives what [`send`](Self::send) sent, from a buffer of any shape. A message of another size is an error, and stays unreceived.
    pub fn receive<'b, T: Element, const D: usize>(
        &self,
        data: impl Into<BufferMut<'b, T, D>>,
        from: Rank,
        tag: Tag,
    ) -> Result<()> {
        let (data, peer) = (data.into(), self.peer(from, tag)?);
        let mut wire = Wire::<T>::new(self.queue, data.len())?;
        let sent = peer.probe_with_tag(tag).count(u8::equivalent_datatype());
        if usize::try_from(sent) != Ok(wire.bytes()) {
            return Err(Error::Invalid(format!(
                "rank {from} has sent {sent} bytes with tag {tag}, and {data:?} has {}",
                wire.bytes()
            )));
        }
        peer.receive_into_with_tag(&mut wire.items::<u8>(self.queue)?, tag);
        self.queue.copy(&wire.0, data)
    }

    /// Replaces each element by that of all the ranks, combined by an operation such as `SystemOperation::sum()`.
    ///
    /// All the ranks must call it. If their sizes differ or one fails, all get an error, and keep their data.
    /// MPI chooses the order, so a sum of floats may change with the number of ranks. That of [`sum`](Self::sum) does not.
    pub fn all_reduce<'b, T, const D: usize>(
        &self,
        data: impl Into<BufferMut<'b, T, D>>,
        operation: impl Operation,
    ) -> Result<()>
    where
        T: Element + Equivalence<Out = SystemDatatype>,
    {
        let data = data.into();
        let mut wires = self
            .packed((&data).into())
            .and_then(|own| Ok((own, Wire::<T>::new(self.queue, data.len())?)));
        let items = match &mut wires {
            Ok((own, all)) => own
                .items::<T>(self.queue)
                .and_then(|own| Ok((own, all.items::<T>(self.queue)?))),
            Err(error) => Err(error.clone()),
        };
        let bytes = (data.len() * size_of::<T>()) as i64;
        let mut worst = [0i64; 3];
        self.communicator.all_reduce_into(
            &[bytes, -bytes, items.is_err().into()][..],
            &mut worst[..],
            SystemOperation::max(),
        );
        let (own, mut all) = items?;
        match worst {
            [_, _, 1] => {
                return Err(Error::Invalid(
                    "another rank has failed before an all-reduce".into(),
                ));
            }
            [most, least, _] if most != -least => {
                return Err(Error::Invalid(format!(
                    "the ranks of an all-reduce have from {} to {most} bytes",
                    -least
                )));
            }
            _ => self
                .communicator
                .all_reduce_into(&own.downgrade(), &mut all, operation),
        }
        self.queue.copy(&wires?.1.0, data)
    }

    /// The sum of the terms in all the ranks' subtotals, which come from [`PartialSum`](crate::reduce::PartialSum)s.
    ///
    /// Its bits do not depend on how the terms are cut among ranks, launches and devices. All the ranks must
    /// call it. If their types differ or one fails, all get an error.
    pub fn sum<'b, T: Scalar, const D: usize>(
        &self,
        subtotals: impl Into<BufferRef<'b, Subtotal<T>, D>>,
    ) -> Result<T> {
        // One size for every type, so that a mismatch is no error of MPI's.
        const WORDS: usize = 16;
        const FAILED: u64 = 0;
        const { assert!(Subtotal::<T>::__LEAVES < WORDS) };
        let kind = 1 + T::__TYPE.bits() as u64 * 2 + u64::from(T::__NUMBER.is_float());
        let own = self.queue.download(subtotals.into());
        let mut message = vec![FAILED];
        if let Ok(own) = &own {
            message[0] = kind;
            let own = own.iter().copied().fold(Subtotal::empty(), Subtotal::merge);
            own.__encode(&mut message);
        }
        message.resize(WORDS, 0);
        let mut all = vec![0; WORDS * self.communicator.size() as usize];
        self.communicator
            .all_gather_into(&message[..], &mut all[..]);
        own?;
        let mut total = Subtotal::<T>::empty();
        for (rank, message) in all.chunks(WORDS).enumerate() {
            if message[0] != kind {
                let cause = match message[0] {
                    FAILED => "has failed before",
                    _ => "has another type of number in",
                };
                return Err(Error::Invalid(format!("rank {rank} {cause} a sum")));
            }
            total = total.merge(Subtotal::__decode(&mut Words::new(&message[1..])));
        }
        Ok(total.value())
    }
}

impl fmt::Debug for Link<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} with {:?}", self.communicator.rank(), self.queue)
    }
}
