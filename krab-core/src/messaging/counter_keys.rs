//! Lists all values of a counter's key, so that a key has a row before it is first counted.

use crate::base::Data;
use crate::encoding::{Shape, Token, unpack_one};

/// A key with more values than this is treated like a number.
const MAX_KEYS: usize = 10_000;

/// All values of `T` if it is made only of flags and enums, and otherwise none.
pub(super) fn all_keys<T: Data>() -> impl Iterator<Item = T> {
    packed_values(&Shape::of::<T>())
        .into_iter()
        .flatten()
        .filter_map(|bytes| unpack_one(&bytes).ok())
}

fn packed(token: Token<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    token.put(&mut bytes);
    bytes
}

/// Each of `starts`, followed by each value of `shape`.
fn extended(starts: Vec<Vec<u8>>, name: Option<&str>, shape: &Shape) -> Option<Vec<Vec<u8>>> {
    let ends = packed_values(shape).filter(|ends| ends.len() * starts.len() <= MAX_KEYS)?;
    let name = name.map(|name| packed(Token::Text(name))).unwrap_or_default();
    let pairs = starts.iter().flat_map(|start| ends.iter().map(move |end| (start, end)));
    Some(pairs.map(|(start, end)| [&start[..], &name, end].concat()).collect())
}

fn packed_values(shape: &Shape) -> Option<Vec<Vec<u8>>> {
    let only = |token| vec![packed(token)];
    match shape {
        Shape::Unit => Some(only(Token::Nil)),
        Shape::Marker => Some(only(Token::List(0))),
        Shape::Flag => Some([false, true].map(|flag| packed(Token::Flag(flag))).into()),
        Shape::Optional(inner) => Some([only(Token::Nil), packed_values(inner)?].concat()),
        Shape::Tuple(items) => items
            .iter()
            .try_fold(only(Token::List(items.len())), |all, item| extended(all, None, item)),
        Shape::Struct(fields) => {
            fields.iter().try_fold(only(Token::Map(fields.len())), |all, field| {
                extended(all, Some(field.name), &field.shape)
            })
        }
        Shape::Enum(variants) => {
            let each = variants.iter().map(|(name, content)| match content {
                None => Some(only(Token::Text(name))),
                Some(content) => extended(only(Token::Map(1)), Some(name), content),
            });
            Some(each.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}
