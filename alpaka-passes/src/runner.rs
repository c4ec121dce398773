//! Runs one pass after another, and on request checks and records what each did.

use alpaka_ir::{Error, Function, Result};
use std::time::Instant;

/// How passes are run. The default only runs them.
#[derive(Default)]
pub struct Runner {
    /// Whether the function is validated after each pass, so that an error names the pass that broke it.
    pub validates: bool,
    /// If set, each pass appends its name and time here, and also the function if it changed it.
    pub log: Option<String>,
}

/// A function on its way through the passes.
pub(crate) struct Run<'a> {
    runner: &'a mut Runner,
    pub function: Function,
}

impl Runner {
    pub(crate) fn start(&mut self, function: Function) -> Run<'_> {
        Run {
            runner: self,
            function,
        }
    }
}

impl Run<'_> {
    pub fn pass(&mut self, name: &str, pass: impl FnOnce(Function) -> Function) -> Result<()> {
        self.try_pass(name, |function| Ok(pass(function)))
    }

    /// Runs a pass that may refuse the kernel.
    pub fn try_pass(
        &mut self,
        name: &str,
        pass: impl FnOnce(Function) -> Result<Function>,
    ) -> Result<()> {
        self.run(name, Box::new(pass))
    }

    /// Not generic, so that it is compiled once and not for each pass.
    fn run(
        &mut self,
        name: &str,
        pass: Box<dyn FnOnce(Function) -> Result<Function> + '_>,
    ) -> Result<()> {
        let before = self.runner.log.is_some().then(|| self.function.clone());
        let start = Instant::now();
        self.function = pass(std::mem::take(&mut self.function))?;
        let time = start.elapsed();
        if let (Some(log), Some(before)) = (&mut self.runner.log, before) {
            let after = &self.function;
            *log += &if (&before.body, &before.regions) == (&after.body, &after.regions) {
                format!("// {name}: no change, in {time:.1?}\n")
            } else {
                format!("// {name}: changed, in {time:.1?}\n{after}")
            };
        }
        if self.runner.validates {
            (self.function.validate()).map_err(|invalid| {
                Error::Internal(format!("after the pass `{name}`: {invalid}"))
            })?;
        }
        Ok(())
    }
}
