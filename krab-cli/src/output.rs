//! What the program prints, and the code that it exits with.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use krab_core::{Error, ErrorKind};

const FAILED: u8 = 1;
pub(super) const BAD_ARGUMENTS: u8 = 2;
pub(super) const INTERRUPTED: u8 = 130;

/// Why the program ends early, and with which exit code.
pub(super) struct Failure {
    pub(super) code: u8,
    pub(super) message: String,
}

impl Failure {
    /// An error before the first step. It counts as bad arguments, unless the model or the output
    /// is at fault.
    pub(super) fn before_the_run(error: Error) -> Self {
        let is_model_or_output = matches!(error.kind(), ErrorKind::Model | ErrorKind::Output);
        let code = if is_model_or_output { FAILED } else { BAD_ARGUMENTS };
        Self { code, message: error.to_string() }
    }

    pub(super) fn new(cause: impl ToString) -> Self {
        Self { code: FAILED, message: cause.to_string() }
    }
}

pub(super) fn report_failure(Failure { code, message }: Failure) -> u8 {
    let label = if code == INTERRUPTED { "interrupted" } else { "error" };
    _ = writeln!(io::stderr(), "{label}: {message}");
    code
}

pub(super) fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| _ = writeln!(io::stderr(), "warning: {warning}"));
}

/// A progress bar on standard error, which shows only on a terminal.
pub(super) fn progress_bar(template: &str, count: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {template}"));
    ProgressBar::new(count)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

pub(super) fn print(text: &str) -> Result<(), Failure> {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has all it wanted.
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the results to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
