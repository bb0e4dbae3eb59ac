//! The formats that tables are written in.

use krab_core::Error;
use serde::{Deserialize, Serialize};

use crate::base::input_error;

/// The format of a run's tables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// Text with commas, in UTF-8.
    #[default]
    Csv,
    /// Typed and compressed columns. It needs the feature `parquet`.
    Parquet,
}

impl Format {
    /// The ending of its files, without the dot.
    #[doc(hidden)]
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Parquet => "parquet",
        }
    }

    /// Refuses a format that this build cannot write.
    #[doc(hidden)]
    pub fn require(self) -> Result<(), Error> {
        if self == Self::Parquet && cfg!(not(feature = "parquet")) {
            return Err(input_error(
                "this program cannot write Parquet; build it with `--features parquet`",
            ));
        }
        Ok(())
    }
}
