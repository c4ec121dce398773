//! Reads back the faults and the prints of a queue's kernels.

use super::compile::Compiled;
use super::coordinates;
use crate::backend::{Argument, Driver, Memory, Stream};
use crate::ir::{Const, Type};
use crate::passes::report::{log, record};
use crate::{Error, Fault, Result};
use std::collections::HashMap;
use std::sync::Arc;

/// A queue's fault record and log, and the modules that may have written there.
#[derive(Default)]
pub struct Reports {
    record: Option<Box<dyn Memory>>,
    log: Option<Box<dyn Memory>>,
    /// Also keeps the modules alive until their work is done.
    running: HashMap<u64, Arc<Compiled>>,
}

const WORD: usize = size_of::<u64>();

fn clear(stream: &mut dyn Stream, memory: &dyn Memory, words: usize) -> Result<()> {
    // SAFETY: the memory is this queue's own and is long enough, and the queue outlives its work.
    unsafe { stream.zero(memory, words * WORD) }
}

fn read(stream: &mut dyn Stream, memory: &dyn Memory, words: usize) -> Result<Vec<u64>> {
    let mut copy = vec![0; words];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut copy);
    // SAFETY: as in `clear`.
    unsafe { stream.download(memory, bytes.as_mut_ptr(), bytes.len()) }?;
    Ok(copy)
}

impl Reports {
    /// Notes a launch of `compiled`, and gives the arguments that follow the kernel's own.
    pub fn arguments(
        &mut self,
        driver: &dyn Driver,
        stream: &mut dyn Stream,
        compiled: &Arc<Compiled>,
    ) -> Result<Vec<Argument<'_>>> {
        self.running
            .entry(compiled.tag)
            .or_insert_with(|| compiled.clone());
        let mut arguments = Vec::new();
        for (is_needed, buffer, words) in [
            (compiled.may_fault, &mut self.record, record::WORDS),
            (compiled.prints, &mut self.log, log::WORDS),
        ] {
            if is_needed {
                let memory = match buffer {
                    Some(memory) => memory,
                    None => {
                        let memory = driver.allocate(words * WORD)?;
                        clear(stream, &*memory, words)?;
                        buffer.insert(memory)
                    }
                };
                arguments.extend([
                    Argument::Memory(&**memory),
                    Argument::Scalar(Const::new(Type::U64, compiled.tag)),
                ]);
            }
        }
        Ok(arguments)
    }

    /// Prints what the queued kernels print, and gives their fault.
    pub fn collect(&self, stream: &mut dyn Stream) -> Result<()> {
        if let Some(log) = self
            .log
            .as_deref()
            .filter(|_| self.running.values().any(|module| module.prints))
        {
            self.print(stream, log)?;
        }
        let Some(memory) = self
            .record
            .as_deref()
            .filter(|_| self.running.values().any(|module| module.may_fault))
        else {
            return Ok(());
        };
        let words = read(stream, memory, record::WORDS)?;
        if words[record::CLAIMED] == 0 {
            return Ok(());
        }
        clear(stream, memory, record::WORDS)?;
        let (module, message) = self.message(words[record::TAG], words[record::MESSAGE])?;
        Err(Error::Fault(Box::new(Fault {
            kernel: module.name.into(),
            location: message.site,
            message: message.render(&words[record::VALUES..]),
            block: words[record::BLOCK..][..module.threads.len()]
                .iter()
                .map(|&index| index as usize)
                .collect(),
            thread: coordinates(words[record::THREAD] as usize, module.threads.clone()),
        })))
    }

    /// Forgets the modules, once their work is done.
    pub fn release(&mut self) {
        self.running.clear();
    }

    fn print(&self, stream: &mut dyn Stream, memory: &dyn Memory) -> Result<()> {
        let header = read(stream, memory, log::ENTRIES)?;
        let used = header[log::USED] as usize;
        let words = read(stream, memory, (log::ENTRIES + used).min(log::WORDS))?;
        clear(stream, memory, log::ENTRIES)?;
        let mut position = 0;
        while position < used.min(log::CAPACITY) {
            let entry = &words[log::ENTRIES + position..];
            let (_, message) = self.message(entry[0], entry[1])?;
            print!("{}", message.render(&entry[2..]));
            position += 2 + message.types.len();
        }
        if header[log::OVERFLOWED] != 0 {
            eprintln!(
                "alpaka: kernels printed more than {} KiB between two waits, and the rest is lost",
                log::CAPACITY * WORD / 1024
            );
        }
        Ok(())
    }

    fn message(&self, tag: u64, message: u64) -> Result<(&Compiled, &crate::stage::Message)> {
        let found = self
            .running
            .get(&tag)
            .and_then(|module| Some((&**module, module.messages.get(message as usize)?)));
        found.ok_or_else(|| {
            Error::Internal(format!(
                "a kernel reported the unknown message {message} of module {tag}"
            ))
        })
    }
}
