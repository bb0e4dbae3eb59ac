//! Reads tables and matrices into a model's own types.

use std::ops::Deref;
use std::path::Path;

use krab_core::plugin::errors::fail;
use krab_core::plugin::front_end::warn_of_declaration;
use krab_core::plugin::memory::Memory;
use krab_core::plugin::space::Seal;
use krab_core::plugin::state::{Block, Part};
use krab_core::{Builder, Data, Error};

use super::matrix::Matrix;
use super::packed_rows::ReadPlan;
use super::table::Table;
use crate::layout::Layout;

/// The rows that [`read_table`] or [`read_matrix`] has read, in the order of the file. It
/// dereferences to a slice.
#[derive(Clone, Debug)]
pub struct Rows<T> {
    rows: Vec<T>,
    /// What was left out, such as unknown columns. Show it to the user.
    pub warnings: Vec<String>,
}

impl<T> Rows<T> {
    /// The rows, without the warnings.
    pub fn into_vec(self) -> Vec<T> {
        self.rows
    }
}

impl<T> Deref for Rows<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.rows
    }
}

/// Reads a table with a column for each field of `T`, in any form that `--init` takes.
///
/// Inside a model, use [`ReadFiles::read_table`], which makes the file one of the run's inputs.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Data)]
/// struct Day {
///     day: u32,
///     rain: Option<f64>,
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("weather.csv");
/// std::fs::write(&path, "Weather in May\nDay;Rain\n1;0,5\n2;\n")?;
/// let days = krab::files::read_table::<Day>(&path)?;
/// assert_eq!((days[0].rain, days[1].day, days[1].rain), (Some(0.5), 2, None));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_table<T: Data>(path: impl AsRef<Path>) -> Result<Rows<T>, Error> {
    let parts = [Part::value::<T>()];
    let layout = Layout::new(Vec::new(), &parts);
    let mut table = Table::open(path.as_ref(), &layout)?;
    let memory = Memory::new(None, 1);
    let block = table.read(ReadPlan::new(&parts, None, &memory))?.block;
    memory.claim(block.rows, size_of::<T>(), || format!("the rows of {}", table.path.display()))?;
    let rows = block.unpack(0).collect();
    Ok(Rows { rows, warnings: table.warnings })
}

/// Reads numbers in rows and columns, such as a contact matrix, in any form that `--layer` takes.
///
/// Inside a model, use [`ReadFiles::read_matrix`], which makes the file one of the run's inputs.
///
/// Labels above and to the left are passed over. A cell without data is an error.
pub fn read_matrix(path: impl AsRef<Path>) -> Result<Rows<Vec<f64>>, Error> {
    let Matrix { width, rows, warnings, .. } =
        Matrix::read(path.as_ref(), &Part::value::<f64>(), &Memory::new(None, 1))?;
    let unpack = |row| Block { rows: width, parts: vec![row] }.unpack(0).collect();
    Ok(Rows { rows: rows.into_iter().map(unpack).collect(), warnings })
}

/// Lets a model's build function read the files that its parameters name. A file that cannot be read
/// makes [`Model::build`](krab_core::Model::build) fail, and what is left out becomes a warning of the run.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Parameters, Clone)]
/// struct Params {
///     /// Daily contacts between age bands.
///     #[param(default = "contacts.csv")]
///     contacts: std::path::PathBuf,
/// }
///
/// #[derive(Constant)]
/// struct Contacts(Vec<Vec<f64>>);
///
/// let model = Model::new("mixing", |sim, params: &Params| {
///     let contacts = sim.read_matrix(&params.contacts);
///     sim.constant(Contacts(contacts));
/// });
/// # let folder = tempfile::tempdir()?;
/// # let contacts = folder.path().join("contacts.csv");
/// std::fs::write(&contacts, "8,2\n2,4\n")?;
/// let mut sim = model.params(Params { contacts }).build()?;
/// assert_eq!(sim.inspect(|contacts: Res<Contacts>| contacts.0[1][1])?, 4.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ReadFiles {
    #[doc(hidden)]
    const SEAL: Seal;

    /// The rows that [`read_table`] gives.
    fn read_table<T: Data>(&mut self, path: impl AsRef<Path>) -> Vec<T>;

    /// The rows that [`read_matrix`] gives.
    fn read_matrix(&mut self, path: impl AsRef<Path>) -> Vec<Vec<f64>>;
}

impl ReadFiles for Builder {
    const SEAL: Seal = Seal;

    fn read_table<T: Data>(&mut self, path: impl AsRef<Path>) -> Vec<T> {
        rows_or_fail(self, read_table(path))
    }

    fn read_matrix(&mut self, path: impl AsRef<Path>) -> Vec<Vec<f64>> {
        rows_or_fail(self, read_matrix(path))
    }
}

fn rows_or_fail<T>(builder: &mut Builder, read: Result<Rows<T>, Error>) -> Vec<T> {
    let Rows { rows, warnings } = read.unwrap_or_else(|error| fail(error));
    warnings.into_iter().for_each(|warning| warn_of_declaration(builder, warning));
    rows
}
