//! A model's parameters: declared once, with a default, a range and a line of help each.

mod erased;
mod param;
mod value;

use bevy_ecs::component::Immutable;
use bevy_ecs::resource::Resource;

pub use self::erased::AnyParams;
use self::param::set_by_name;
pub use self::param::{Param, limit};
pub use self::value::{ParamShape, ParamType, ParamValue, split_list};
use crate::base::Error;

/// A model's parameters. Derive it; phases read them as `Res<Params>`.
///
/// A parameter is a number, a `bool`, an enum that derives `Choice`, or a `Vec` of one of these.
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
