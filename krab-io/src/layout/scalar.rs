//! Parses flags, numbers and the names of variants, as people write them.

use std::borrow::Cow;

use krab_core::plugin::front_end::{ParamShape, ParamValue};
use krab_core::plugin::state::{Shape, Token};

/// Whether `text` is a number with either decimal mark.
pub(crate) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.replace(',', ".").replace('−', "-").parse::<f64>().is_ok()
}

/// Reads `12`, `12.0` or `1.2e1`.
pub fn whole_number(text: &str) -> Option<i128> {
    text.parse().ok().or_else(|| match ParamShape::Integer(i128::MIN, i128::MAX).parse(text) {
        Some(ParamValue::Integer(number)) if !text.contains('_') => Some(number),
        _ => None,
    })
}

/// Keeps track of a file's decimal marks, as `1,234` alone may be either of two numbers.
pub(crate) struct DecimalMarks {
    /// The mark that goes with the file's delimiter, and needs no proof.
    usual: char,
    /// The file's mark, once an unambiguous number has shown it.
    proven: Option<char>,
    /// The marks seen in ambiguous numbers like `1,234`.
    unproven: Vec<char>,
}

impl DecimalMarks {
    pub(crate) fn new(usual: char) -> Self {
        Self { usual, proven: None, unproven: Vec::new() }
    }

    /// `text` with a point for its mark, and a plain minus. An error if the file has used the other mark.
    pub(crate) fn with_point<'a>(&mut self, text: &'a str) -> Result<Cow<'a, str>, String> {
        if let Some(size) = text.strip_prefix('−').filter(|size| !size.starts_with('−')) {
            return Ok(format!("-{}", self.with_point(size)?).into());
        }
        let Some(index) = text.find(['.', ',']) else { return Ok(text.into()) };
        let (mark, whole, fraction) =
            (text.as_bytes()[index].into(), &text[..index], &text[index + 1..]);
        if self.proven != Some(mark) && is_number(text) {
            if self.proven.is_some() || self.unproven.iter().any(|&other| other != mark) {
                return Err(format!(
                    "the file has numbers with points and, like `{text}`, with commas, or the \
                     reverse; use one decimal mark, and none between thousands"
                ));
            }
            let whole = whole.trim_start_matches(['-', '+']);
            let may_be_thousands = (1..=3).contains(&whole.len())
                && !whole.starts_with('0')
                && fraction.len() == 3
                && fraction.bytes().all(|digit| digit.is_ascii_digit());
            if !may_be_thousands {
                self.proven = Some(mark);
            } else if self.unproven.is_empty() {
                self.unproven.push(mark);
            }
        }
        Ok(if mark == ',' { text.replace(',', ".").into() } else { text.into() })
    }

    /// Whether the numbers so far could mean thousands as well as decimals.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.proven.is_none() && self.unproven.iter().any(|&mark| mark != self.usual)
    }
}

/// Packs the flag or number in `text`, whose decimal mark is a point. `None` if it does not fit
/// `shape`.
pub(super) fn put_scalar(text: &str, shape: &Shape, out: &mut Vec<u8>) -> Option<()> {
    // A number beyond the type's range would be read as infinite.
    let fits = |is_finite: bool| is_finite || !text.contains(|c: char| c.is_ascii_digit());
    let wide: [u8; 16];
    let token = match *shape {
        Shape::Flag => match text.to_lowercase().as_str() {
            "true" | "t" | "yes" | "1" | "1.0" => Token::Flag(true),
            "false" | "f" | "no" | "0" | "0.0" => Token::Flag(false),
            _ => return None,
        },
        Shape::Integer { bits: 128, signed } => {
            let huge = || text.parse::<u128>().ok().filter(|_| !signed).map(u128::to_be_bytes);
            let number = whole_number(text).filter(|&number| signed || number >= 0);
            wide = number.map(i128::to_be_bytes).or_else(huge)?;
            Token::Bytes(&wide)
        }
        Shape::Integer { bits, signed } => {
            let (least, most) = limits(bits, signed);
            Token::Integer(whole_number(text).filter(|number| (least..=most).contains(number))?)
        }
        Shape::F32 => Token::F32(text.parse().ok().filter(|real: &f32| fits(real.is_finite()))?),
        Shape::F64 => Token::F64(text.parse().ok().filter(|real: &f64| fits(real.is_finite()))?),
        _ => return None,
    };
    token.put(out);
    Some(())
}

fn limits(bits: u8, signed: bool) -> (i128, i128) {
    if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

/// The variant without content that `text` names. Failing an exact match, letter case, spaces and
/// underscores are ignored, if just one variant then matches.
pub(super) fn plain_variant(
    text: &str,
    variants: &[(&'static str, Option<Shape>)],
) -> Option<&'static str> {
    let names = variants.iter().filter(|variant| variant.1.is_none()).map(|variant| variant.0);
    names.clone().find(|&name| name == text).or_else(|| {
        let loosely = |name: &str| name.replace(['_', ' '], "").to_lowercase();
        let mut alike = names.filter(|&name| loosely(name) == loosely(text));
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// What a cell of this shape may hold, in words.
pub(super) fn accepted(shape: &Shape) -> String {
    match shape {
        Shape::Flag => "true or false".to_owned(),
        &Shape::Integer { bits: bits @ ..128, signed } => {
            let (least, most) = limits(bits, signed);
            format!("a whole number from {least} to {most}")
        }
        Shape::Integer { .. } => "a whole number".to_owned(),
        Shape::F32 | Shape::F64 => "a number".to_owned(),
        Shape::Enum(variants) => {
            let names = variants.iter().map(|(name, content)| match content {
                None => (*name).to_owned(),
                Some(_) => format!("{{\"{name}\": …}}"),
            });
            format!("one of {}", names.collect::<Vec<_>>().join(", "))
        }
        Shape::List(_) => "a list as JSON, such as [1, 2]".to_owned(),
        _ => "its value as JSON".to_owned(),
    }
}

/// The limit that a refused number breaks, where [`accepted`] does not show it.
pub(super) fn hidden_limit(text: &str, shape: &Shape) -> String {
    match (shape, text.parse::<f64>()) {
        (Shape::F32, Ok(_)) => format!(" within ±{:e}", f32::MAX),
        (Shape::F64, Ok(_)) => format!(" within ±{:e}", f64::MAX),
        (&Shape::Integer { bits: 64, signed }, Ok(_)) => {
            let (least, most) = limits(64, signed);
            ParamShape::Integer(least, most).hidden_limit(text)
        }
        _ => String::new(),
    }
}
