//! Moves columns in and out of Luau.
//!
//! In buffer mode the host gathers straight into the buffers that the script gets. In table mode
//! each column passes through one scratch buffer. From there [`arrays`] copies it to or from the table, or
//! else natively compiled Luau does, which is still an order of magnitude faster than an API call per element.

use super::arrays;
use super::arrays::Arrays;
use crate::call::Exchange;
use crate::call::mistakes::{Element, Failure, UnfitValue, store_text};
use crate::call::signature::{Call, ColumnSpec, Signature};
use crate::columns::aligned::AlignedBytes;
use crate::columns::scalar::{MAX_SAFE_INTEGER, ScalarRules};
use crate::error::{ErrorDetail, ErrorKind};
use crate::host::others::Others;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ecs::{ScalarType, ShortText};
use mlua::{Buffer, Function, Lua, Table, Value, ffi};
use std::ptr::NonNull;

/// The size of a Luau value in a table.
const TABLE_SLOT_BYTES: usize = 16;

/// That of a call in the worker pool, of the widest number.
const MAX_SPARE_BYTES: usize = 16 << 10;

/// A Luau buffer that Rust can borrow as bytes.
struct SharedBuffer {
    handle: Buffer,
    bytes: NonNull<[u8]>,
}

// SAFETY: `bytes` belongs to `handle`, which is `Send`.
unsafe impl Send for SharedBuffer {}

impl SharedBuffer {
    fn new(lua: &Lua, len: usize) -> mlua::Result<Self> {
        let handle = lua.create_buffer_with_capacity(len)?;
        let mut data = std::ptr::null_mut();
        // SAFETY: the closure only reads the one argument, and then pops it.
        unsafe {
            lua.exec_raw::<()>(&handle, |state| {
                data = ffi::lua_tobuffer(state, -1, std::ptr::null_mut());
                ffi::lua_pop(state, 1);
            })?;
        }
        let data = NonNull::new(data.cast()).expect("a buffer has data");
        Ok(Self { handle, bytes: NonNull::slice_from_raw_parts(data, len) })
    }

    /// Borrows the first `len` bytes, which are aligned to 8.
    ///
    /// # Safety
    /// The VM must be alive, and must not run, while the borrow lasts.
    unsafe fn bytes(&mut self, len: usize) -> &mut [u8] {
        // SAFETY: `handle` keeps the buffer from the collector, Luau never moves or resizes one,
        // and the caller rules out access from the VM.
        unsafe { &mut self.bytes.as_mut()[..len] }
    }
}

/// The copy loops of the host's Luau half for one element type.
struct Loops {
    fill: Function,
    drain: Function,
}

/// The columns of one VM.
pub(super) struct LuaColumns {
    /// Keeps the buffers' memory alive.
    lua: Lua,
    /// What `q` is built from, by column index plus one.
    in_vm: Table,
    /// The buffers of buffer mode, by column index.
    buffers: Vec<Option<SharedBuffer>>,
    /// Those of another length. In the worker pool a frame's last call is shorter than the rest.
    spares: Vec<Option<SharedBuffer>>,
    scratch: Option<SharedBuffer>,
    /// A column of integers or texts, on its way to or from Lua's values.
    converted: AlignedBytes,
    /// For `f32`, `f64` and `bool`.
    loops: [Loops; 3],
    table_for: Function,
    mend: Function,
    /// What `host.luau` returns.
    host: Table,
}

impl LuaColumns {
    pub fn new(lua: &Lua, host: &Table) -> mlua::Result<Self> {
        let (fill, drain): (Table, Table) = (host.get("fill")?, host.get("drain")?);
        let loops = |name: &str| mlua::Result::Ok(Loops { fill: fill.get(name)?, drain: drain.get(name)? });
        Ok(Self {
            lua: lua.clone(),
            in_vm: host.get("columns")?,
            buffers: Vec::new(),
            spares: Vec::new(),
            scratch: None,
            converted: AlignedBytes::default(),
            loops: [loops("f32")?, loops("f64")?, loops("bool")?],
            table_for: host.get("table_for")?,
            mend: host.get("mend")?,
            host: host.clone(),
        })
    }

    /// The heap that the columns of `count` entities take.
    pub fn bytes_for(signature: &Signature, count: usize) -> usize {
        let table_row =
            signature.columns.iter().map(|spec| element_bytes(spec.scalar)).sum::<usize>() + size_of::<f64>();
        count * if signature.buffers { signature.row_bytes() } else { table_row }
    }

    pub fn copy_in(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        for (column, spec) in signature.present(call) {
            if signature.is_buffer(column) {
                self.fill_buffer(column, spec, call.count, host)?;
            } else {
                self.fill_table(column, spec.scalar, call.count, |values| host.provide(column, values))?;
            }
        }
        Ok(())
    }

    /// Fills the columns from `first` on, which are frozen tables in either mode. Returns the heap that they take, and
    /// where they lie.
    pub fn copy_others(&mut self, first: usize, others: &Others) -> Result<(usize, Arrays), Failure> {
        let (count, mut arrays) = (others.entities.len(), Arrays::default());
        for (column, (field, values)) in (first..).zip(others.query.columns.iter().zip(&others.values)) {
            self.in_vm.raw_get::<Option<Table>>(column + 1)?.inspect(|table| table.set_readonly(false));
            match self.fill_table(column, field.scalar(), count, |copy| copy.copy_from_slice(values.bytes())) {
                Err(Failure::Inexact(_, value)) => {
                    let name = &others.query.name;
                    let message = format!("`ctx.others.{name}` holds {value}, which a Lua number cannot hold exactly");
                    return Err(ErrorDetail::new(ErrorKind::BadValue, message).into());
                }
                filled => filled?,
            }
            let table: Table = self.in_vm.raw_get(column + 1)?;
            // SAFETY: `self.lua` is alive, and is not running.
            unsafe { arrays.add(&table) };
            table.set_readonly(true);
        }
        let row_bytes =
            others.query.columns.iter().map(|it| element_bytes(it.scalar())).sum::<usize>() + size_of::<f64>();
        Ok((count * row_bytes, arrays))
    }

    pub fn copy_out(&mut self, signature: &Signature, call: &Call, host: &mut dyn Exchange) -> Result<(), Failure> {
        let misfits: Option<Vec<[f64; 3]>> = if signature.buffers { self.host.raw_get("misfits")? } else { None };
        for [column, row, value] in misfits.unwrap_or_default() {
            host.reject(Element { column: column as usize - 1, row: row as usize - 1 }, UnfitValue::Number(value))?;
        }
        for (column, spec) in signature.writable() {
            match self.buffers.get_mut(column) {
                Some(Some(buffer)) => {
                    // SAFETY: `self.lua` is alive, and the host has no way into the VM.
                    host.collect(column, unsafe { buffer.bytes(call.count * spec.scalar.size()) })?;
                }
                _ if spec.scalar == ScalarType::Text => self.drain_texts(column, call.count, host)?,
                _ => self.drain_table(column, spec, call.count, host)?,
            }
        }
        Ok(())
    }

    fn fill_buffer(
        &mut self,
        column: usize,
        spec: ColumnSpec,
        count: usize,
        host: &mut dyn Exchange,
    ) -> mlua::Result<()> {
        let len = count * spec.scalar.size();
        if self.buffers.len() <= column {
            self.buffers.resize_with(column + 1, || None);
            self.spares.resize_with(column + 1, || None);
        }
        let (current, spare) = (&mut self.buffers[column], &mut self.spares[column]);
        if current.as_ref().is_some_and(|buffer| buffer.bytes.len() != len) {
            std::mem::swap(current, spare);
            spare.take_if(|buffer| buffer.bytes.len() > MAX_SPARE_BYTES);
            current.iter().try_for_each(|buffer| self.in_vm.raw_set(column + 1, &buffer.handle))?;
        }
        // An exact length makes Luau's own bounds check catch a loop that runs too far.
        let buffer = match &mut self.buffers[column] {
            Some(buffer) if buffer.bytes.len() == len => buffer,
            slot => {
                let buffer = SharedBuffer::new(&self.lua, len)?;
                self.in_vm.raw_set(column + 1, &buffer.handle)?;
                if let Some((least, most)) = spec.scalar.limits().filter(|_| spec.writable) {
                    let limits = [(column + 1) as f64, spec.scalar.size() as f64, least, most];
                    self.host.raw_get::<Table>("limits")?.raw_set(&buffer.handle, limits)?;
                }
                slot.insert(buffer)
            }
        };
        // SAFETY: `self.lua` is alive, and the host has no way into the VM.
        host.provide(column, unsafe { buffer.bytes(len) });
        Ok(())
    }

    fn fill_table(
        &mut self,
        column: usize,
        scalar: ScalarType,
        count: usize,
        provide: impl FnOnce(&mut [u8]),
    ) -> Result<(), Failure> {
        if scalar == ScalarType::Text {
            let (table, texts): (Table, _) =
                (self.table_for.call((column + 1, count))?, self.converted.resize(count * scalar.size()));
            provide(texts);
            let mut texts = (1..).zip(texts.chunks(scalar.size()).map(ShortText::from_padded));
            return Ok(texts.try_for_each(|(row, text)| table.raw_set(row, text.as_str()))?);
        }
        let scratch = match &mut self.scratch {
            Some(scratch) if scratch.bytes.len() >= count * size_of::<f64>() => scratch,
            slot => {
                keep_columns_off_page_boundaries(count * TABLE_SLOT_BYTES);
                slot.insert(SharedBuffer::new(&self.lua, (count + count / 8) * size_of::<f64>())?)
            }
        };
        let (carrier, loops) = carrier(scalar, &self.loops);
        let table: Table = self.table_for.call((column + 1, count))?;
        // SAFETY: `self.lua` is alive, and the borrow ends before the call into the VM below.
        let bytes = unsafe { scratch.bytes(count * carrier.size()) };
        match conversions(scalar) {
            None => provide(bytes),
            Some(convert) => {
                let integers = self.converted.resize(count * scalar.size());
                provide(integers);
                (convert.widen)(integers, cast_slice_mut(bytes))
                    .map_err(|(row, value)| Failure::Inexact(Element { column, row }, value))?;
            }
        }
        // SAFETY: `self.lua` is alive, and runs only when we call it.
        let is_done = unsafe {
            match carrier {
                ScalarType::F32 => arrays::fill::<f32>(&table, cast_slice(bytes)),
                ScalarType::F64 => arrays::fill::<f64>(&table, cast_slice(bytes)),
                _ => false,
            }
        };
        Ok(if is_done { Ok(()) } else { loops.fill.call((table, &scratch.handle, count)) }?)
    }

    fn drain_texts(&mut self, column: usize, count: usize, host: &mut dyn Exchange) -> Result<(), Failure> {
        let (table, texts): (Table, _) =
            (self.in_vm.raw_get(column + 1)?, self.converted.resize(count * ShortText::CAPACITY));
        for (row, element) in texts.chunks_mut(ShortText::CAPACITY).enumerate() {
            let stored = match table.raw_get(row + 1)? {
                Value::String(text) => store_text(&text.to_string_lossy(), element),
                Value::Nil => Err(UnfitValue::Type("nil".to_owned())),
                Value::Integer(_) | Value::Number(_) => Err(UnfitValue::Type("a number".to_owned())),
                other => Err(UnfitValue::Type(format!("a {}", other.type_name()))),
            };
            stored.or_else(|value| host.reject(Element { column, row }, value))?;
        }
        host.collect(column, texts)
    }

    fn drain_table(
        &mut self,
        column: usize,
        spec: ColumnSpec,
        count: usize,
        host: &mut dyn Exchange,
    ) -> Result<(), Failure> {
        let scratch = self.scratch.as_mut().expect("filling the column made the scratch buffer");
        let (carrier, loops) = carrier(spec.scalar, &self.loops);
        let table: Table = self.in_vm.raw_get(column + 1)?;
        // SAFETY: `self.lua` is alive, and the borrow ends before the calls into the VM below.
        let is_done = unsafe {
            let bytes = scratch.bytes(count * carrier.size());
            match carrier {
                ScalarType::F32 => arrays::drain(&table, cast_slice_mut(bytes), |number| number as f32),
                ScalarType::F64 => arrays::drain(&table, cast_slice_mut(bytes), |number| number),
                _ => false,
            }
        };
        if !is_done && !loops.drain.call::<bool>((column + 1, &scratch.handle, count))? {
            let filler = if spec.scalar == ScalarType::Bool { Value::Boolean(false) } else { Value::Number(0.0) };
            let (rows, types): (Vec<usize>, Vec<String>) = self.mend.call((column + 1, count, filler))?;
            for (row, name) in rows.into_iter().zip(types) {
                let value = if name == "nil" { name } else { format!("a {name}") };
                host.reject(Element { column, row: row - 1 }, UnfitValue::Type(value))?;
            }
            loops.drain.call::<()>((column + 1, &scratch.handle, count))?;
        }
        // SAFETY: `self.lua` is alive, and the host has no way into the VM.
        let bytes = unsafe { scratch.bytes(count * carrier.size()) };
        let Some(convert) = conversions(spec.scalar) else {
            return host.collect(column, bytes);
        };
        let integers = self.converted.resize(count * spec.scalar.size());
        for (row, value) in (convert.narrow)(cast_slice(bytes), integers) {
            host.reject(Element { column, row }, UnfitValue::Number(value))?;
        }
        host.collect(column, integers)
    }
}

/// The most that an element of a table takes.
fn element_bytes(scalar: ScalarType) -> usize {
    TABLE_SLOT_BYTES + if scalar == ScalarType::Text { ShortText::CAPACITY } else { 0 }
}

/// glibc maps each big block to pages of its own, so that the same row of every column falls in one
/// cache set, and a loop over 16 columns takes over twice as long. Once a bigger block has been
/// freed, it packs them side by side instead.
fn keep_columns_off_page_boundaries(column_bytes: usize) {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 * column_bytes)));
}

/// The type in which a column crosses the scratch buffer, and its loops.
fn carrier(scalar: ScalarType, [singles, doubles, flags]: &[Loops; 3]) -> (ScalarType, &Loops) {
    match scalar {
        ScalarType::F32 => (scalar, singles),
        ScalarType::Bool => (scalar, flags),
        _ => (ScalarType::F64, doubles),
    }
}

/// The row and the text of an integer that no double holds.
type Inexact = (usize, String);

/// The rows and the values of the doubles that are no integer of the column's type.
type Misfits = Vec<(usize, f64)>;

/// Between an integer column and doubles, never changing a value.
struct Conversions {
    widen: fn(&[u8], &mut [f64]) -> Result<(), Inexact>,
    narrow: fn(&[f64], &mut [u8]) -> Misfits,
}

fn conversions(scalar: ScalarType) -> Option<Conversions> {
    fn of<T: Pod + Into<i128> + TryFrom<i64>>() -> Option<Conversions> {
        Some(Conversions { widen: widen::<T>, narrow: narrow::<T> })
    }
    match scalar {
        ScalarType::F32 | ScalarType::F64 | ScalarType::Bool | ScalarType::Entity | ScalarType::Text => None,
        ScalarType::I8 => of::<i8>(),
        ScalarType::U8 => of::<u8>(),
        ScalarType::I16 => of::<i16>(),
        ScalarType::U16 => of::<u16>(),
        ScalarType::I32 => of::<i32>(),
        ScalarType::U32 => of::<u32>(),
        ScalarType::I64 => of::<i64>(),
        ScalarType::U64 => of::<u64>(),
    }
}

fn widen<T: Pod + Into<i128>>(integers: &[u8], doubles: &mut [f64]) -> Result<(), Inexact> {
    for (row, (&integer, double)) in cast_slice::<u8, T>(integers).iter().zip(doubles).enumerate() {
        let integer: i128 = integer.into();
        if integer.abs() > MAX_SAFE_INTEGER as i128 {
            return Err((row, integer.to_string()));
        }
        *double = integer as i64 as f64;
    }
    Ok(())
}

fn narrow<T: Pod + TryFrom<i64>>(doubles: &[f64], integers: &mut [u8]) -> Misfits {
    let mut misfits = Vec::new();
    for (row, (&double, integer)) in doubles.iter().zip(cast_slice_mut::<u8, T>(integers)).enumerate() {
        match T::try_from(double as i64)
            .ok()
            .filter(|_| double.abs() <= MAX_SAFE_INTEGER && double as i64 as f64 == double)
        {
            Some(fitted) => *integer = fitted,
            None => misfits.push((row, double)),
        }
    }
    misfits
}
