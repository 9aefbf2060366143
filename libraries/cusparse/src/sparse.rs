//! A sparse matrix in device memory, in any format.

use kernels::*;

/// An array of indices or offsets, which count from `base`. Kernels see them as `I64`s that count from zero.
#[derive(Clone, Copy)]
pub struct Indices {
    pub address: u64,
    pub ty: Type,
    pub base: i64,
}

impl Indices {
    /// The kind that the library uses for its own arrays: 64 bits, counted from zero.
    pub fn wide(address: u64) -> Self {
        Self { address, ty: Type::I64, base: 0 }
    }

    pub fn pass(self, pass: &mut Arguments) -> PassedIndices {
        PassedIndices { pointer: pass.pointer(self.address, self.ty), base: pass.long(self.base) }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct PassedIndices {
    pub pointer: Pointer,
    base: Value,
}

impl PassedIndices {
    pub fn get(self, index: impl Operand) -> Value {
        self.pointer.at(index) - self.base
    }

    pub fn set(self, index: impl Operand, value: Value) {
        self.pointer.set(index, value + self.base);
    }
}

/// The values of a matrix's entries, or other numbers without gaps.
#[derive(Clone, Copy)]
pub struct Values {
    pub address: u64,
    pub ty: Type,
    pub is_conjugated: bool,
}

impl Values {
    pub fn new(address: u64, ty: Type) -> Self {
        Self { address, ty, is_conjugated: false }
    }

    pub fn bytes(self, count: i64) -> u64 {
        count as u64 * u64::from(self.ty.bytes())
    }

    pub fn pass(self, pass: &mut Arguments) -> PassedValues {
        let is_conjugated = self.ty.is_complex().then(|| pass.flag(self.is_conjugated));
        PassedValues { pointer: pass.pointer(self.address, self.ty), is_conjugated }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct PassedValues {
    pub pointer: Pointer,
    is_conjugated: Option<Condition>,
}

impl PassedValues {
    /// Widens and conjugates a value that has been loaded.
    pub fn finish(self, value: Value) -> Value {
        let value = value.to(value.ty().widened());
        self.is_conjugated.map_or(value, |it| it.select(value.conj(), value))
    }

    pub fn get(self, index: impl Operand) -> Value {
        self.finish(self.pointer.at(index))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// CSR. CSC is its transpose.
    Compressed,
    /// COO.
    Coordinates,
    /// BSR, with the rows and columns of a block. The offsets and the columns count blocks.
    Blocks { sizes: [i64; 2], is_by_rows: bool },
}

#[derive(Clone, Copy)]
pub struct Sparse {
    /// The rows and columns as it is stored. These and the entries count numbers, not blocks.
    pub stored: [i64; 2],
    pub entries: i64,
    pub storage: Storage,
    pub is_transposed: bool,
    /// The offset of each row, or for coordinates the row of each entry.
    pub rows: Indices,
    pub columns: Indices,
    pub values: Values,
}

impl Sparse {
    pub fn csr(
        stored: [i64; 2],
        entries: i64,
        [rows, columns]: [Indices; 2],
        values: Values,
    ) -> Self {
        Self {
            stored,
            entries,
            storage: Storage::Compressed,
            is_transposed: false,
            rows,
            columns,
            values,
        }
    }

    pub fn sizes(self) -> [i64; 2] {
        if self.is_transposed { [self.stored[1], self.stored[0]] } else { self.stored }
    }

    pub fn t(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    pub fn conj(self) -> Self {
        Self { values: Values { is_conjugated: !self.values.is_conjugated, ..self.values }, ..self }
    }

    pub fn is_csr(self) -> bool {
        self.storage == Storage::Compressed && !self.is_transposed
    }

    /// The rows and columns of a block.
    pub fn block(self) -> [i64; 2] {
        if let Storage::Blocks { sizes, .. } = self.storage { sizes } else { [1; 2] }
    }

    /// Passes the pattern, which says where the entries are, without their values.
    pub fn pass(self, pass: &mut Arguments) -> Pattern {
        Pattern {
            row_count: (self.storage != Storage::Coordinates)
                .then(|| pass.long(self.stored[0] / self.block()[0])),
            blocks: match self.storage {
                Storage::Blocks { sizes, is_by_rows } => {
                    Some((sizes.map(|it| pass.long(it)), pass.flag(is_by_rows)))
                }
                _ => None,
            },
            is_transposed: pass.flag(self.is_transposed),
            rows: self.rows.pass(pass),
            columns: self.columns.pass(pass),
        }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct Pattern {
    /// The number of rows that have offsets, or `None` for coordinates.
    row_count: Option<Value>,
    blocks: Option<([Value; 2], Condition)>,
    is_transposed: Condition,
    pub rows: PassedIndices,
    pub columns: PassedIndices,
}

impl Pattern {
    /// The row and the column of an entry.
    pub fn place(self, entry: Value) -> [Value; 2] {
        let index = self.blocks.map_or(entry, |([height, width], _)| entry / (height * width));
        let row = match self.row_count {
            Some(count) => {
                partition_point(Type::I64.zero(), count, |row| self.rows.get(row + 1).le(index))
            }
            None => self.rows.get(index),
        };
        let mut place = [row, self.columns.get(index)];
        if let Some(([height, width], is_by_rows)) = self.blocks {
            let (within, run) = (entry - index * height * width, is_by_rows.select(width, height));
            let [slow, fast] = [within / run, within % run];
            place = [
                place[0] * height + is_by_rows.select(slow, fast),
                place[1] * width + is_by_rows.select(fast, slow),
            ];
        }
        [0, 1].map(|it| self.is_transposed.select(place[1 - it], place[it]))
    }
}
