//! A model's parameters: declared once, with a default, a range and a line of help each.

mod erased;
mod list;
mod param;
mod types;
mod value;

use bevy_ecs::component::Immutable;
use bevy_ecs::resource::Resource;

pub use self::erased::AnyParams;
pub use self::list::{list_item, split_list};
pub use self::param::Param;
use self::param::set_by_name;
pub use self::types::{ParamType, parse_default};
pub use self::value::{ParamShape, ParamValue, limit};
use crate::base::Error;

/// A model's parameters. Derive it; phases read them as `Res<Params>`.
///
/// A parameter is a number, a `bool`, an enum that derives `Choice`, a `String`, a [`Date`](crate::Date),
/// a `PathBuf`, or a `Vec` of one of these. A date or a path may also be an `Option`. The default of a
/// text, a date or a path may be written as a string.
///
/// A path names an input file, whose size and checksum a run records and a resumed run checks.
///
/// ```
/// # use krab::prelude::*;
/// #[derive(Parameters, Clone)]
/// struct Params {
///     /// The chance to infect a contact.
///     #[param(default = 0.1, range = 0.0..=1.0)]
///     contagion: f64,
/// }
///
/// let mut params = Params::default();
/// params.set("contagion", "0.3")?;
/// assert_eq!(params.contagion, 0.3);
/// assert!(params.set("contagion", "1.5").is_err());
/// # Ok::<(), krab::Error>(())
/// ```
#[doc(alias("slider", "chooser", "switch", "model_params"))]
pub trait Parameters: Resource<Mutability = Immutable> + Clone + Default {
    /// Each parameter, in the order written.
    #[doc(hidden)]
    fn declared() -> Vec<Param>;

    /// Sets a parameter from text, as `--set NAME=TEXT` does.
    fn set(&mut self, name: &str, text: &str) -> Result<(), Error> {
        set_by_name(&Self::declared(), self, name, text)
    }
}

/// The parameters of a model that has none.
#[derive(krab_macros::Parameters, Clone, Debug)]
pub struct NoParams {}
