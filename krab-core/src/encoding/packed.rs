//! Walks through packed values without knowing their types.

use rmp::{Marker, encode};

/// The deepest nesting of a packed value. Decoders recurse, and must not run out of stack.
pub const MAX_DEPTH: usize = 200;

/// A plain value, or the start of a list or map with its length.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "they are MessagePack's own")]
pub enum Token<'a> {
    Nil,
    Flag(bool),
    Integer(i128),
    F32(f32),
    F64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    List(usize),
    Map(usize),
}

/// A cursor over packed values. Its methods give `None` where the bytes are not what was asked for.
#[derive(Clone, Copy)]
pub struct Packed<'a>(pub &'a [u8]);

impl<'a> Packed<'a> {
    /// Reads the next token.
    #[inline(always)]
    pub fn token(&mut self) -> Option<Token<'a>> {
        let text = |bytes| str::from_utf8(bytes).ok().map(Token::Text);
        Some(match Marker::from_u8(*self.0.split_off_first()?) {
            Marker::Null => Token::Nil,
            Marker::True => Token::Flag(true),
            Marker::False => Token::Flag(false),
            Marker::FixPos(number) => Token::Integer(number.into()),
            Marker::FixNeg(number) => Token::Integer(number.into()),
            Marker::U8 => Token::Integer(u8::from_be_bytes(self.array()?).into()),
            Marker::U16 => Token::Integer(u16::from_be_bytes(self.array()?).into()),
            Marker::U32 => Token::Integer(u32::from_be_bytes(self.array()?).into()),
            Marker::U64 => Token::Integer(u64::from_be_bytes(self.array()?).into()),
            Marker::I8 => Token::Integer(i8::from_be_bytes(self.array()?).into()),
            Marker::I16 => Token::Integer(i16::from_be_bytes(self.array()?).into()),
            Marker::I32 => Token::Integer(i32::from_be_bytes(self.array()?).into()),
            Marker::I64 => Token::Integer(i64::from_be_bytes(self.array()?).into()),
            Marker::F32 => Token::F32(f32::from_be_bytes(self.array()?)),
            Marker::F64 => Token::F64(f64::from_be_bytes(self.array()?)),
            Marker::FixStr(len) => text(self.0.split_off(..usize::from(len))?)?,
            Marker::Str8 => text(self.length_prefixed::<1>()?)?,
            Marker::Str16 => text(self.length_prefixed::<2>()?)?,
            Marker::Str32 => text(self.length_prefixed::<4>()?)?,
            Marker::Bin8 => Token::Bytes(self.length_prefixed::<1>()?),
            Marker::Bin16 => Token::Bytes(self.length_prefixed::<2>()?),
            Marker::Bin32 => Token::Bytes(self.length_prefixed::<4>()?),
            Marker::FixArray(len) => Token::List(len.into()),
            Marker::Array16 => Token::List(self.length::<2>()?),
            Marker::Array32 => Token::List(self.length::<4>()?),
            Marker::FixMap(len) => Token::Map(len.into()),
            Marker::Map16 => Token::Map(self.length::<2>()?),
            Marker::Map32 => Token::Map(self.length::<4>()?),
            _ => return None,
        })
    }

    /// Moves past the next token if that is this `text`, and says whether it was.
    #[inline]
    pub fn skip_text(&mut self, text: &str) -> bool {
        let (mut ahead, len) = (*self, text.len());
        // A short text is compared in place, which saves checking that it is UTF-8.
        let is_next = match ahead.0.split_off(..=len).filter(|_| len < 32) {
            Some([marker, bytes @ ..]) => {
                *marker == Marker::FixStr(len as u8).to_u8()
                    && bytes.iter().copied().eq(text.bytes())
            }
            _ => {
                ahead = *self;
                ahead.token() == Some(Token::Text(text))
            }
        };
        if is_next {
            *self = ahead;
        }
        is_next
    }

    /// The next token, without moving past it.
    pub fn peek(mut self) -> Option<Token<'a>> {
        self.token()
    }

    /// Reads the next whole value, and gives its bytes.
    pub fn value(&mut self) -> Option<&'a [u8]> {
        self.values(1)
    }

    pub(crate) fn values(&mut self, count: usize) -> Option<&'a [u8]> {
        let all = self.0;
        self.skip(count, MAX_DEPTH)?;
        Some(&all[..all.len() - self.0.len()])
    }

    /// Whether the remaining bytes are exactly `count` values, none nested too deeply.
    pub fn holds(mut self, count: usize) -> bool {
        self.skip(count, MAX_DEPTH).is_some() && self.0.is_empty()
    }

    fn skip(&mut self, count: usize, depth: usize) -> Option<()> {
        for _ in 0..count {
            match self.token()? {
                Token::List(len) => self.skip(len, depth.checked_sub(1)?)?,
                Token::Map(len) => self.skip(len.checked_mul(2)?, depth.checked_sub(1)?)?,
                _ => {}
            }
        }
        Some(())
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn length<const N: usize>(&mut self) -> Option<usize> {
        Some(self.array::<N>()?.iter().fold(0, |len, &byte| len << 8 | usize::from(byte)))
    }

    fn length_prefixed<const N: usize>(&mut self) -> Option<&'a [u8]> {
        let len = self.length::<N>()?;
        self.0.split_off(..len)
    }
}

impl Token<'_> {
    /// Appends the packed token to `out`. An integer must fit in 64 bits.
    pub fn put(self, out: &mut Vec<u8>) {
        let written = match self {
            Self::Nil => encode::write_nil(out).is_ok(),
            Self::Flag(flag) => encode::write_bool(out, flag).is_ok(),
            Self::Integer(number @ 0..) => encode::write_uint(out, number as u64).is_ok(),
            Self::Integer(number) => encode::write_sint(out, number as i64).is_ok(),
            Self::F32(real) => encode::write_f32(out, real).is_ok(),
            Self::F64(real) => encode::write_f64(out, real).is_ok(),
            Self::Text(text) => encode::write_str(out, text).is_ok(),
            Self::Bytes(bytes) => encode::write_bin(out, bytes).is_ok(),
            Self::List(len) => encode::write_array_len(out, len as u32).is_ok(),
            Self::Map(len) => encode::write_map_len(out, len as u32).is_ok(),
        };
        assert!(written, "writing to memory cannot fail");
    }
}
