//! A cursor over Minecraft's NBT that borrows what it reads and never allocates.
//!
//! `fastnbt` recurses without a limit, even through values that it ignores, so a few kilobytes of nested
//! lists can overflow the stack. That aborts the process, and no caller can catch it.

/// The deepest nesting in a skipped value. Minecraft refuses more than 512 levels.
const MAX_DEPTH: usize = 1024;

/// Bytes that are not the NBT that was expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NbtError {
    #[error("it ends in the middle of a value")]
    Truncated,
    #[error("{0} is not a tag type")]
    UnknownTag(u8),
    #[error("a length is negative")]
    NegativeLength,
    #[error("it nests deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("found {found:?} where {expected:?} belongs")]
    WrongTag { expected: Tag, found: Tag },
    #[error("a name is not UTF-8")]
    NotText,
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    End,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    ByteArray,
    String,
    List,
    Compound,
    IntArray,
    LongArray,
}

/// A place in a document. Each value is to be read or skipped before the next.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// A reader at the first field of a document's root compound.
    pub fn document(bytes: &'a [u8]) -> Result<Self, NbtError> {
        let mut reader = Self(bytes);
        reader.tag()?.require(Tag::Compound)?;
        reader.string_bytes()?;
        Ok(reader)
    }

    /// A reader at a value that [`Reader::raw`] cut out.
    pub fn value(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The name and type of a compound's next field, or `None` at its end.
    pub fn field(&mut self) -> Result<Option<(&'a [u8], Tag)>, NbtError> {
        match self.tag()? {
            Tag::End => Ok(None),
            tag => Ok(Some((self.string_bytes()?, tag))),
        }
    }

    /// Enters a list, and returns the type and the number of its items.
    pub fn list(&mut self, tag: Tag) -> Result<(Tag, usize), NbtError> {
        tag.require(Tag::List)?;
        Ok((self.tag()?, self.length()?))
    }

    /// A byte, a short or an int, since writers disagree on widths and Minecraft takes any.
    pub fn int(&mut self, tag: Tag) -> Result<i32, NbtError> {
        match tag {
            Tag::Byte => Ok(i8::from_be_bytes(self.array()?).into()),
            Tag::Short => Ok(i16::from_be_bytes(self.array()?).into()),
            Tag::Int => Ok(i32::from_be_bytes(self.array()?)),
            found => Err(NbtError::WrongTag { expected: Tag::Int, found }),
        }
    }

    pub fn string(&mut self, tag: Tag) -> Result<&'a str, NbtError> {
        tag.require(Tag::String)?;
        text(self.string_bytes()?)
    }

    /// An array of longs, still big-endian.
    pub fn longs(&mut self, tag: Tag) -> Result<&'a [[u8; 8]], NbtError> {
        tag.require(Tag::LongArray)?;
        Ok(self.counted(8)?.as_chunks().0)
    }

    pub fn bytes(&mut self, tag: Tag) -> Result<&'a [u8], NbtError> {
        tag.require(Tag::ByteArray)?;
        self.counted(1)
    }

    /// Skips a value, and returns its length if it is a list of compounds or else 0.
    pub fn count_compounds(&mut self, tag: Tag) -> Result<u64, NbtError> {
        Ok(match Self(self.raw(tag)?).list(tag) {
            Ok((Tag::Compound, length)) => length as u64,
            _ => 0,
        })
    }

    /// Skips a value and returns its bytes.
    pub fn raw(&mut self, tag: Tag) -> Result<&'a [u8], NbtError> {
        let start = self.0;
        self.skip(tag)?;
        Ok(&start[..start.len() - self.0.len()])
    }

    pub fn skip(&mut self, tag: Tag) -> Result<(), NbtError> {
        self.skip_at(tag, 0)
    }

    fn skip_at(&mut self, tag: Tag, depth: usize) -> Result<(), NbtError> {
        match tag {
            Tag::List | Tag::Compound if depth == MAX_DEPTH => return Err(NbtError::TooDeep),
            Tag::List => {
                let item = self.tag()?;
                match item.fixed_bytes() {
                    Some(item_bytes) => _ = self.counted(item_bytes)?,
                    // Each of these items takes at least a byte, so the input's size bounds the loop.
                    None => (0..self.length()?).try_for_each(|_| self.skip_at(item, depth + 1))?,
                }
            }
            Tag::Compound => {
                while let Some((_, tag)) = self.field()? {
                    self.skip_at(tag, depth + 1)?;
                }
            }
            Tag::String => _ = self.string_bytes()?,
            Tag::ByteArray => _ = self.counted(1)?,
            Tag::IntArray => _ = self.counted(4)?,
            Tag::LongArray => _ = self.counted(8)?,
            number => _ = self.take(number.fixed_bytes().unwrap_or(0))?,
        }
        Ok(())
    }

    fn tag(&mut self) -> Result<Tag, NbtError> {
        let [id] = self.array()?;
        Tag::BY_ID.get(usize::from(id)).copied().ok_or(NbtError::UnknownTag(id))
    }

    fn string_bytes(&mut self) -> Result<&'a [u8], NbtError> {
        let length = u16::from_be_bytes(self.array()?);
        self.take(length.into())
    }

    fn counted(&mut self, item_bytes: usize) -> Result<&'a [u8], NbtError> {
        let length = self.length()?;
        self.take(length.saturating_mul(item_bytes))
    }

    fn length(&mut self) -> Result<usize, NbtError> {
        i32::from_be_bytes(self.array()?).try_into().map_err(|_| NbtError::NegativeLength)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], NbtError> {
        let (head, rest) = self.0.split_first_chunk().ok_or(NbtError::Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    fn take(&mut self, bytes: usize) -> Result<&'a [u8], NbtError> {
        self.0.split_off(..bytes).ok_or(NbtError::Truncated)
    }
}

impl Tag {
    /// In the order of declaration, so `tag as u8` is a tag's id.
    const BY_ID: [Self; 13] = [
        Self::End,
        Self::Byte,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::ByteArray,
        Self::String,
        Self::List,
        Self::Compound,
        Self::IntArray,
        Self::LongArray,
    ];

    pub fn require(self, expected: Self) -> Result<(), NbtError> {
        if self == expected { Ok(()) } else { Err(NbtError::WrongTag { expected, found: self }) }
    }

    fn fixed_bytes(self) -> Option<usize> {
        match self {
            Self::End => Some(0),
            Self::Byte => Some(1),
            Self::Short => Some(2),
            Self::Int | Self::Float => Some(4),
            Self::Long | Self::Double => Some(8),
            _ => None,
        }
    }
}

/// NBT holds Java's variant of UTF-8, which differs only in characters that no identifier has.
pub(crate) fn text(bytes: &[u8]) -> Result<&str, NbtError> {
    str::from_utf8(bytes).map_err(|_| NbtError::NotText)
}
