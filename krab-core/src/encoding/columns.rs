//! Writes plain values straight into columns of numbers. That is several times quicker than packing and unpacking them.

use std::fmt::Error as NotPlain;

use serde::ser::{Impossible, SerializeStruct, SerializeTuple, SerializeTupleStruct};
use serde::{Serialize, Serializer};

/// One thing that a value's `Serialize` is expected to do. A list of these describes a type.
pub enum Slot<'a> {
    /// A flag or a number, and its column.
    Number(NumberType, Cells<'a>),
    /// A variant without content. Its column gets its index among these names, as an `i16`.
    Variant(&'a [&'static str], Cells<'a>),
    /// An `Option`, whose content has so many of the following slots.
    Optional(usize),
    /// The name of the field that follows.
    Field(&'static str),
}

/// What the cells of a column are.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberType {
    /// A byte that is 0 or 1.
    Flag,
    /// An integer of so many bytes, and whether it is signed.
    Integer(usize, bool),
    /// A float of so many bytes.
    Float(usize),
}

/// The rows of a column that some values go to.
pub struct Cells<'a> {
    /// Each cell, with its lowest byte first.
    pub bytes: &'a mut [u8],
    /// Set to 1 for each row that gets a value.
    pub is_filled: &'a mut [u8],
}

/// Writes a row for each of `values`, and says whether all did just what the `slots` expect.
#[inline]
pub(crate) fn write_columns<T: Serialize>(
    values: impl Iterator<Item = T>,
    slots: &mut [Slot<'_>],
) -> bool {
    values.enumerate().all(|(row, value)| {
        let mut writer = RowWriter { slots: slots.iter_mut(), row };
        value.serialize(&mut writer).is_ok() && writer.slots.len() == 0
    })
}

struct RowWriter<'s, 'a> {
    slots: std::slice::IterMut<'s, Slot<'a>>,
    row: usize,
}

type Written = Result<(), NotPlain>;

impl Cells<'_> {
    #[inline(always)]
    fn set<const N: usize>(&mut self, row: usize, bytes: [u8; N]) -> Written {
        *self.bytes.as_chunks_mut().0.get_mut(row).ok_or(NotPlain)? = bytes;
        self.is_filled.get_mut(row).map(|is_filled| *is_filled = 1).ok_or(NotPlain)
    }
}

impl RowWriter<'_, '_> {
    #[inline(always)]
    fn number<const N: usize>(&mut self, number_type: NumberType, bytes: [u8; N]) -> Written {
        match self.slots.next() {
            Some(Slot::Number(expected, cells)) if *expected == number_type => {
                cells.set(self.row, bytes)
            }
            _ => Err(NotPlain),
        }
    }

    /// Gives the number of slots inside the `Option`.
    #[inline(always)]
    fn optional(&mut self) -> Result<usize, NotPlain> {
        if let Some(&mut Slot::Optional(inside)) = self.slots.next() {
            Ok(inside)
        } else {
            Err(NotPlain)
        }
    }
}

#[inline(always)]
fn is_same(name: &'static str, other: &'static str) -> bool {
    std::ptr::eq(name, other) || name == other
}

macro_rules! numbers {
    ($($method:ident $number:ty: $number_type:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, value: $number) -> Written {
            self.number($number_type, value.to_le_bytes())
        }
    )*};
}

macro_rules! not_plain {
    ($($method:ident($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$output, NotPlain> {
            Err(NotPlain)
        }
    )*};
}

impl Serializer for &mut RowWriter<'_, '_> {
    type Ok = ();
    type Error = NotPlain;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeStruct = Self;
    type SerializeSeq = Impossible<(), NotPlain>;
    type SerializeMap = Impossible<(), NotPlain>;
    type SerializeTupleVariant = Impossible<(), NotPlain>;
    type SerializeStructVariant = Impossible<(), NotPlain>;

    numbers! {
        serialize_i8 i8: NumberType::Integer(1, true);
        serialize_i16 i16: NumberType::Integer(2, true);
        serialize_i32 i32: NumberType::Integer(4, true);
        serialize_i64 i64: NumberType::Integer(8, true);
        serialize_u8 u8: NumberType::Integer(1, false);
        serialize_u16 u16: NumberType::Integer(2, false);
        serialize_u32 u32: NumberType::Integer(4, false);
        serialize_u64 u64: NumberType::Integer(8, false);
        serialize_f32 f32: NumberType::Float(4);
        serialize_f64 f64: NumberType::Float(8);
    }

    not_plain! {
        serialize_char(char) -> ();
        serialize_str(&str) -> ();
        serialize_bytes(&[u8]) -> ();
        serialize_seq(Option<usize>) -> Self::SerializeSeq;
        serialize_map(Option<usize>) -> Self::SerializeMap;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Self::SerializeTupleVariant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self::SerializeStructVariant;
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Written {
        Err(NotPlain)
    }

    #[inline(always)]
    fn serialize_bool(self, flag: bool) -> Written {
        self.number(NumberType::Flag, [flag.into()])
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Written {
        match self.slots.next() {
            Some(Slot::Variant(names, cells))
                if names.get(index as usize).is_some_and(|one| is_same(one, name)) =>
            {
                cells.set(self.row, (index as i16).to_le_bytes())
            }
            _ => Err(NotPlain),
        }
    }

    #[inline(always)]
    fn serialize_none(self) -> Written {
        self.optional().map(|inside| self.slots.by_ref().take(inside).for_each(drop))
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.optional().and_then(|_| value.serialize(self))
    }

    fn serialize_unit(self) -> Written {
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        Ok(())
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Written {
        value.serialize(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, NotPlain> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, NotPlain> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, NotPlain> {
        Ok(self)
    }

    /// As when values are packed.
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! items {
    ($($list:ident $method:ident)*) => {$(
        impl $list for &mut RowWriter<'_, '_> {
            type Ok = ();
            type Error = NotPlain;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                value.serialize(&mut **self)
            }

            fn end(self) -> Written {
                Ok(())
            }
        }
    )*};
}
items!(SerializeTuple serialize_element SerializeTupleStruct serialize_field);

impl SerializeStruct for &mut RowWriter<'_, '_> {
    type Ok = ();
    type Error = NotPlain;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
        match self.slots.next() {
            Some(Slot::Field(expected)) if is_same(expected, name) => value.serialize(&mut **self),
            _ => Err(NotPlain),
        }
    }

    fn end(self) -> Written {
        Ok(())
    }
}
