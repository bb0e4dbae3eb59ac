//! Lists, maps and variants with content, which take one cell each, as JSON.
//!
//! JSON has only text keys and finite numbers, so other keys and numbers are written in quotes.

use std::collections::BTreeMap;

use krab_core::plugin::state::{MAX_DEPTH, Packed, Shape, Token};
use serde_json::value::RawValue;
use serde_json::{from_str, to_string};

use super::scalar::put_scalar;

fn bare(shape: &Shape) -> &Shape {
    if let Shape::Optional(inner) = shape { bare(inner) } else { shape }
}

fn item_of(shape: &Shape, index: usize) -> &Shape {
    match shape {
        Shape::List(item) => item,
        Shape::Tuple(items) => items.get(index).unwrap_or(&Shape::Any),
        _ => &Shape::Any,
    }
}

fn key_of(shape: &Shape) -> &Shape {
    if let Shape::Map(key, _) = shape { key } else { &Shape::Text }
}

/// The shape of the field, variant or map value under `key`; `None` if there is none by this name.
fn value_of<'a>(shape: &'a Shape, key: &str) -> Option<&'a Shape> {
    match shape {
        Shape::Map(_, value) => Some(value),
        Shape::Struct(fields) => {
            let field = fields.iter().find(|one| one.name == key || one.aliases.contains(&key));
            field.map(|field| &field.shape)
        }
        Shape::Enum(variants) => variants.iter().find(|one| one.0 == key)?.1.as_ref(),
        _ => Some(&Shape::Any),
    }
}

/// Appends the next value of `source` as JSON. The value must not be nested too deeply.
pub(super) fn write(source: &mut Packed<'_>, shape: &Shape, out: &mut String) -> Option<()> {
    let shape = bare(shape);
    let plain = match source.token()? {
        Token::Nil => to_string(&()),
        Token::Flag(flag) => to_string(&flag),
        Token::Integer(number) => to_string(&number),
        Token::F32(real) if real.is_finite() => to_string(&real),
        Token::F64(real) if real.is_finite() => to_string(&real),
        Token::F32(real) => to_string(&real.to_string()),
        Token::F64(real) => to_string(&real.to_string()),
        Token::Text(text) => to_string(text),
        Token::Bytes(bytes) => match (shape, bytes.try_into()) {
            (Shape::Integer { signed: true, .. }, Ok(wide)) => {
                to_string(&i128::from_be_bytes(wide))
            }
            (Shape::Integer { .. }, Ok(wide)) => to_string(&u128::from_be_bytes(wide)),
            _ => to_string(bytes),
        },
        Token::List(len) => {
            return write_all(len, ['[', ']'], out, |index, out| {
                write(source, item_of(shape, index), out)
            });
        }
        Token::Map(len) => {
            return write_all(len, ['{', '}'], out, |_, out| write_entry(source, shape, out));
        }
    };
    out.push_str(&plain.ok()?);
    Some(())
}

fn write_all(
    len: usize,
    [open, close]: [char; 2],
    out: &mut String,
    mut write_one: impl FnMut(usize, &mut String) -> Option<()>,
) -> Option<()> {
    out.push(open);
    for index in 0..len {
        out.extend((index > 0).then_some(','));
        write_one(index, out)?;
    }
    out.push(close);
    Some(())
}

fn write_entry(source: &mut Packed<'_>, shape: &Shape, out: &mut String) -> Option<()> {
    let mut key = String::new();
    if let Token::Text(text) = source.peek()? {
        key.push_str(text);
        source.token();
    } else {
        write(source, key_of(shape), &mut key)?;
    }
    out.push_str(&to_string(&key).ok()?);
    out.push(':');
    write(source, value_of(shape, &key).unwrap_or(&Shape::Any), out)
}

/// Packs the JSON in `text`. `None` if the text is not JSON, or not of this shape.
pub(super) fn put(text: &str, shape: &Shape, out: &mut Vec<u8>) -> Option<()> {
    put_within(from_str(text).ok()?, shape, MAX_DEPTH / 2, out)
}

/// Numbers stay text until their type is known, so that each is rounded once.
fn put_within(value: &RawValue, shape: &Shape, depth: usize, out: &mut Vec<u8>) -> Option<()> {
    let (text, shape, depth) = (value.get(), bare(shape), depth.checked_sub(1)?);
    match (text.bytes().next()?, shape) {
        (b'n', _) => Token::Nil.put(out),
        (b'[', _) => {
            let items: Vec<&RawValue> = from_str(text).ok()?;
            Token::List(items.len()).put(out);
            for (index, item) in items.into_iter().enumerate() {
                put_within(item, item_of(shape, index), depth, out)?;
            }
        }
        (b'{', _) => {
            let entries: BTreeMap<String, &RawValue> = from_str(text).ok()?;
            Token::Map(entries.len()).put(out);
            for (key, value) in entries {
                match bare(key_of(shape)) {
                    Shape::Enum(_) if !key.starts_with('{') => Token::Text(&key).put(out),
                    Shape::Text => Token::Text(&key).put(out),
                    other => put_within(from_str(&key).ok()?, other, depth, out)?,
                }
                put_within(value, value_of(shape, &key)?, depth, out)?;
            }
        }
        (b'"', Shape::F32 | Shape::F64) => put_scalar(from_str(text).ok()?, shape, out)?,
        (b'"', _) => Token::Text(&from_str::<String>(text).ok()?).put(out),
        (_, Shape::Any) => {
            let whole = |signed| Shape::Integer { bits: 64, signed };
            let guesses = match text {
                "true" | "false" => vec![Shape::Flag],
                _ if text.contains(['.', 'e', 'E']) => vec![Shape::F64],
                _ => vec![whole(true), whole(false)],
            };
            guesses.iter().find_map(|guess| put_scalar(text, guess, out))?;
        }
        _ => put_scalar(text, shape, out)?,
    }
    Some(())
}
